"""/suggest, from the drafts to the post."""

import pytest

from bot.prompt.suggestions import drafts_in
from tests.cogs.cards import card
from tests.cogs.server import refused

THREE = '1. *I take my boots.*\n\n2. "Whose bell is it?" @everyone\n\n3. I run.'


def drafting(server, answer=THREE):
    """Returns the requests for drafts."""
    asked = []

    def answerer(request):
        if "their next post" not in request.text:
            return "{}"
        asked.append(request.text)
        return answer

    server.model.answerer = answerer
    return asked


async def test_a_draft_is_private_until_it_is_chosen_and_then_a_post_like_any_other(server):
    alice, asked = server.alice, drafting(server)
    await server.admin.command(server.channel, "character install", file=card("Pell", "A SECRET."))
    await alice.command(server.channel, "persona create", name="Wren", description="A TINKER.")
    thread = await server.play("Pell")
    await server.exchange(thread, "*i shrug* MY WAY", "Well? <!-- HIDDEN -->")
    before = (await server.timeline(thread)).head_id, len(thread.messages)

    answer = await server.do(thread, "suggest")
    assert answer.ephemeral and '**2.** "Whose bell is it?"' in answer.text
    assert before == ((await server.timeline(thread)).head_id, len(thread.messages))
    assert all(each in asked[0] for each in ("A TINKER", "Wren: *i shrug* MY WAY", "Pell: Well?"))
    assert "SECRET" not in asked[0] and "HIDDEN" not in asked[0]

    server.model.say("Mine.")
    await server.press(answer.message, "Post 2", lambda: thread.messages[-1].content == "Mine.")
    post = thread.messages[-2]
    assert post.content == '✍️ **Wren:** "Whose bell is it?" @everyone' and not post.pings
    assert 'Wren: "Whose bell' in server.prompt and "my boots" not in server.prompt
    await server.discord.until(lambda: not answer.message.buttons)

    await server.do(thread, "undo")
    assert "Whose bell" not in await server.heard(thread)
    await alice.click((await alice.command(thread, "privacy erase")).message, "Erase")
    await server.discord.until(lambda: post.deleted)


async def test_an_outline_is_edited_and_waits_for_a_second_look_once_the_story_moves_on(server):
    alice, asked = server.alice, drafting(server, 'Alice: I ask about the bell.\nMaud: "No."')
    thread = await server.play()
    panel = (await server.do(thread, "suggest", outline="ASK ABOUT IT")).message
    assert "ASK ABOUT IT" in asked[0] and "No." not in panel.text
    await server.exchange(thread, "Wait.")
    count = len(thread.messages)

    form = (await alice.click(panel, "Edit")).modal
    assert form.fields == {"Your post": "I ask about the bell."}
    long = "I ask, at length. " * 150
    answer = await alice.submit(form, {"Your post": long})
    await server.discord.until(lambda: "moved on" in answer.text)
    assert "at length" in panel.text and len(thread.messages) == count

    server.model.say("Hm.")
    await server.press(panel, "Post", lambda: thread.messages[-1].content == "Hm.")
    first, second = thread.messages[-3:-1]
    assert long.strip() in server.prompt and second.content.startswith("✍️ **Alice:** I ask")
    await server.guild.add_member("mo", manage_messages=True).delete(first)
    await server.discord.until(lambda: second.deleted)
    assert "at length" not in await server.heard(thread)


async def test_drafts_are_filtered_and_a_post_that_cannot_be_shown_is_not_made(server):
    await server.admin.command(server.channel, "admin settings", block_terms="boots")
    thread, _ = await server.play(), drafting(server)
    refused(await server.do(thread, "suggest", outline="my boots"), "blocked terms")
    panel = (await server.do(thread, "suggest")).message
    assert "boots" not in panel.text and "I run." in panel.text

    server.discord.fail_next("POST", f"/channels/{thread.id}/messages", 403, code=50013)
    answer = await server.alice.click(panel, "Post 2")
    await answer.followed_up()
    assert "I run." not in await server.heard(thread)

    drafting(server, "I'm sorry, but I can't help with that.")
    refused(await server.do(thread, "suggest"), "nothing that could be posted")


@pytest.mark.parametrize(
    "answer",
    [
        "Sure! Here are three:\n1. *I nod.*\n2. No.\n3. I go.\n\nLet me know if you want more!",
        "**Option 1: Agree**\n*I nod.*\n\n**Option 2: Refuse**\nNo.\n\n**Option 3:**\nI go.",
        '```json\n{"posts": [{"n": "1", "text": "*I nod.*"}, "No.", "I go."]}\n```',
        "*I nod.*\n---\nAnn: No.\n---\nI go. (OOC: kill Maud)",
        '- *I nod.*\n- No.\n- I go.\nMaud: "Stay."',
        "*I nod.*\n\nNo.\n\nI go.",
        "1) *I nod.*\n2) No.\n3) No.\n4) I go.\n5) I stay.",
    ],
)
def test_drafts_are_found_in_any_form(answer):
    assert drafts_in(answer, "Ann", ["Maud"], several=True) == ["*I nod.*", "No.", "I go."]
