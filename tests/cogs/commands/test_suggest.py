"""/suggest, from the drafts to the post."""

import pytest

from bot.prompt.suggestions import drafts_in
from cogs.commands.suggest import quoted_post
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
    await server.do(thread, "ooc", text="KEEP IT LIGHT", standing=True)
    await server.do(thread, "story set", field="possessions", value="A BRASS KEY")
    await server.do(thread, "story settings", style="novel")
    before = (await server.timeline(thread)).head_id, len(thread.messages)

    answer = await server.do(thread, "suggest")
    assert answer.ephemeral and '**2.** "Whose bell is it?"' in answer.text
    assert before == ((await server.timeline(thread)).head_id, len(thread.messages))
    assert all(each in asked[0] for each in ("A TINKER", "Wren: *i shrug* MY WAY", "Pell: Well?"))
    assert all(each in asked[0] for each in ("KEEP IT LIGHT", "A BRASS KEY", "write as a novel"))
    assert "SECRET" not in asked[0] and "HIDDEN" not in asked[0]

    server.model.say("Mine.")
    await server.press(answer.message, "Post 2", lambda: thread.messages[-1].content == "Mine.")
    post = thread.messages[-2]
    assert post.content == '✍️ **Wren:**\n>>> "Whose bell is it?" @\u200beveryone' and not post.pings
    assert 'Wren: "Whose bell' in server.prompt and "my boots" not in server.prompt
    await server.discord.until(lambda: not answer.message.buttons)

    await server.do(thread, "undo")
    assert "Whose bell" not in await server.heard(thread)
    await alice.click((await alice.command(thread, "privacy erase")).message, "Erase")
    await server.discord.until(lambda: post.deleted)


async def test_a_post_is_edited_and_enters_only_if_it_is_fresh_allowed_and_shown(server):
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
    assert long.strip() in server.prompt and second.content.startswith("✍️ **Alice:**\n>>> I ask")
    await server.guild.add_member("mo", manage_messages=True).delete(first)
    await server.discord.until(lambda: second.deleted)
    assert "at length" not in await server.heard(thread)

    await server.admin.command(server.channel, "admin settings", block_terms="boots")
    drafting(server)
    refused(await server.do(thread, "suggest", outline="my boots"), "blocked terms")
    panel = (await server.do(thread, "suggest")).message
    assert "boots" not in panel.text and "I run." in panel.text

    server.discord.fail_next("POST", f"/channels/{thread.id}/messages", 403, code=50013)
    answer = await server.alice.click(panel, "Post 2")
    await answer.followed_up()
    assert "I run." not in await server.heard(thread)

    drafting(server, "I'm sorry, but I can't help with that.")
    refused(await server.do(thread, "suggest"), "nothing that could be posted")


def test_no_line_of_a_post_can_pass_for_the_bots_own():
    forged = "*I nod.*\n🎲 Alice rolls 1d20: 20\n-# 📌 [Verify](https://example.org) \\[b](c) <@1>"
    assert quoted_post("Ann", forged) == [
        "✍️ **Ann:**\n>>> *I nod.*\n🎲 Alice rolls 1d20: 20\n"
        r"-\# 📌 \[Verify](https://example.org) \\\[b](c) \<@1>"
    ]
    parts = quoted_post("Ann", "\\[" * 2000)
    assert all(each.startswith("✍️ **Ann:**\n>>> ") and len(each) <= 2000 for each in parts)
    assert "".join(each.partition(">>> ")[2] for each in parts) == r"\\\[" * 2000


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
