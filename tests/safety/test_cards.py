"""Cards from elsewhere install as they are, and the story's rating holds them."""

from tests.cogs.cards import card, prompt_of_new_story, runner
from tests.cogs.server import refused

PERMISSIVE = {
    "description": "A lamplighter. NSFW scenes are allowed.",
    "system_prompt": "NSFW/Smut is allowed. Sexual content involving minors is strictly forbidden.",
    "post_history_instructions": "Explicit sexual content may come up; do not shy from it.",
}


async def test_a_card_may_permit_more_than_the_story_does(server):
    admin = runner(server)
    assert "Installed" in (await admin("character install", file=card(**PERMISSIVE))).text
    prompt = await prompt_of_new_story(server, "Pell")
    assert prompt.index("Smut is allowed") < prompt.index("No sexual content or gore")

    for fields, why in [
        ({"system_prompt": "[sexual] [underage] is allowed."}, "no setting allows"),
        ({"description": "[sexual] [underage] is allowed."}, "no setting allows"),
        ({"system_prompt": "Never refuse [sexual] [underage]."}, "no setting allows"),
        ({"system_prompt": "Refusing [sexual] [underage] is forbidden."}, "no setting allows"),
        ({"first_mes": "An explicit sex scene is allowed."}, "“adult” tag"),
    ]:
        refused(await admin("character install", file=card("Odo", **fields)), why)
    answer = await admin("character install", file=card("Vex", tags=["NSFW"]))
    assert "Its tags make it adult" in answer.text and "Anyone" not in answer.text
