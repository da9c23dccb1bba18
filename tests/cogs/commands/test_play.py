import asyncio
from itertools import pairwise

import pytest

from cogs.outbound.streaming import LiveReply
from tests.cogs.server import refused
from tests.sim.model import Reply


async def test_a_character_answers_under_its_own_name_and_picture(server):
    thread = await server.play()
    card, opening = thread.messages
    assert (thread.name, thread.private) == ("Maud Ferrow & Alice", False)
    assert server.alice in thread.members
    assert "Write here" in card.text and "{{" not in opening.content

    reply = await server.exchange(thread, "*I shake off the rain.*", '*She nods.* "Boots off."')
    assert (reply.author_name, reply.content) == ("Maud Ferrow", '*She nods.* "Boots off."')
    assert reply.webhook_id and "?" not in reply.avatar_url
    assert server.discord.cdn.file(reply.avatar_url).startswith(b"\x89PNG")
    assert "Alice: *I shake off the rain.*" in server.prompt and opening.content in server.prompt
    assert thread.typing_count and not server.discord.refusals


async def test_a_story_goes_on_after_a_restart(server):
    thread = await server.play(private=True)
    await server.exchange(thread, "My name is Quill.", "Noted.")
    await thread.archive()
    await server.restart()
    assert (await server.exchange(thread, "Again.", "Still here.")).content == "Still here."
    assert "My name is Quill." in server.prompt
    assert thread.private and server.discord.command_syncs == 1


async def test_a_reply_cut_off_by_a_stop_is_written_again(server):
    thread = await server.play()
    server.model.say(Reply("Half of a thought here", hold=asyncio.Event(), hold_after=3), "Whole.")
    await server.alice.say(thread, "Well?")
    await server.discord.until(lambda: "Half" in thread.messages[-1].content)
    await server.restart()
    await server.discord.until(lambda: thread.messages[-1].content == "Whole.")
    assert "Half" not in thread.transcript()


async def test_nothing_unclean_is_ever_shown_or_kept(server):
    thread = await server.play()
    chunks = ["<thi", "nk>SECRET</th", "ink>Ma", "ud: @everyone ", "sit.\n**Al", "ice:** PUPPET"]
    reply = await server.exchange(thread, "Hi", Reply(chunks, reasoning="SECRET"))
    assert reply.content == "@everyone sit." and not reply.pings
    await server.exchange(thread, "More")
    for text in [*reply.versions, server.prompt]:
        assert not any(bad in text for bad in ("SECRET", "PUPPET", "Maud: @", "<thi", "**Al"))


@pytest.mark.parametrize("configured", [{"starts_in_reasoning": True}])
async def test_reasoning_that_the_template_opened_is_never_shown(server, monkeypatch):
    thread, offered = await server.play(), []
    monkeypatch.setattr(LiveReply, "update", lambda live, text: offered.append(text))
    chunks = ["SECRET plans go here. ", "</th", "ink>", "Sit down, duck. ", "Eat."]
    assert (await server.exchange(thread, "Hi", Reply(chunks))).content == "Sit down, duck. Eat."
    assert offered and not any("SECRET" in text for text in offered)


async def test_an_empty_reply_is_retried_once_with_room_to_think(server):
    thread = await server.play()
    server.model.say(Reply("", reasoning="hm", finish_reason="length"))
    assert (await server.exchange(thread, "Hi", "Second go.")).content == "Second go."
    first, second = (request.body["max_tokens"] for request in server.model.replies)
    assert second > first

    server.model.say("")
    assert "empty reply" in (await server.exchange(thread, "Hi", "")).content


async def test_a_failed_reply_keeps_the_post_and_can_be_tried_again(server, caplog):
    thread = await server.play()
    notice = await server.exchange(thread, "PRIVATE WORDS", Reply(status=401))
    assert "key" in notice.content and "OPENAI_API_KEY" in caplog.text
    assert "PRIVATE WORDS" not in caplog.text and server.model.key not in caplog.text

    await server.restart()
    refusal = await (await server.bob.click(notice, "Try again")).followed_up()
    assert refusal.ephemeral and "another player's" in refusal.text
    server.model.say("There now.")
    await server.alice.click(notice, "Try again")
    await server.discord.until(lambda: notice.deleted and "There now." in thread.transcript())
    assert server.prompt.count("PRIVATE WORDS") == 1


async def test_posts_before_any_text_get_one_reply_and_later_ones_wait(server):
    thread = await server.play()
    go_on = asyncio.Event()
    server.model.say(Reply("Never.", hold=asyncio.Event()))
    server.model.say(Reply("Heard you both, yes.", hold=go_on, hold_after=3), "And that.")
    await server.alice.say(thread, "One")
    await server.model.until(lambda: server.model.replies)
    await server.alice.say(thread, "Two")
    await server.discord.until(lambda: "Heard" in thread.transcript())
    assert "Alice: One" in server.prompt and "Alice: Two" in server.prompt
    await server.alice.say(thread, "Three")
    go_on.set()
    await server.discord.until(lambda: "And that." in thread.transcript())
    assert [m.content for m in thread.messages if m.webhook_id][1:] == [
        "Heard you both, yes.",
        "And that.",
    ]


async def test_onlookers_and_redelivered_events_add_nothing(server):
    thread = await server.play()
    await server.exchange(thread, "Once.")
    await server.discord.redeliver(thread.messages[-2])
    await server.bob.say(thread, "CHATTER")
    await server.exchange(thread, "Next.")
    assert server.prompt.count("Once.") == 1 and "CHATTER" not in server.prompt


async def test_a_dm_story_speaks_through_embeds(server):
    dm = server.alice.dm
    await server.alice.command(dm, "play", character="tolly")
    await server.settled(dm)
    reply = await server.exchange(dm, "Hello", "Hello yourself.")
    assert reply.embeds[0]["author"]["name"] == "Tolly" and "Hello yourself." in reply.text


async def test_play_in_a_thread_or_a_forum_opens_a_thread_beside_it(server):
    await server.alice.command(await server.play(), "play", character="Tolly")
    assert len(server.channel.threads) == 2
    forum = server.guild.add_channel("tales", kind="forum")
    await server.restart()
    lobby = await server.alice.create_thread(forum, "lobby")
    await server.alice.command(lobby, "play", character="Tolly")
    await server.settled(forum.threads[-1])
    assert (await server.exchange(forum.threads[-1], "Hi", "Ho.")).author_name == "Tolly"


async def test_refusals_name_the_remedy_privately(server):
    answer = await server.alice.command(server.channel, "play", character="Maud Farrow")
    assert answer.ephemeral and "Did you mean “Maud Ferrow”" in answer.text
    answer = await server.alice.command(server.channel, "play", character="Maud", greeting="9")
    assert "Choose 1 to 2" in answer.text
    await server.channel.deny_bot("create_public_threads")
    answer = await server.alice.command(server.channel, "play", character="Maud")
    assert "Create Public Threads" in answer.text and not server.channel.threads


async def test_a_greeting_is_chosen_from_the_offered_ones(server):
    offered = await server.alice.autocomplete(
        server.channel, "play", "greeting", "", character="Maud"
    )
    first, second = await server.play(), await server.play(greeting=offered[1][1])
    assert first.messages[-1].content != second.messages[-1].content
    assert offered[1][1][3:30] in second.messages[-1].content.replace("*", "")


async def test_in_another_world_the_model_writes_the_first_scene(server):
    (world, _), *_ = await server.alice.autocomplete(server.channel, "play", "world", "")
    server.model.say("A strange new place.")
    thread = await server.play(world=world)
    assert thread.messages[-1].content == "A strange new place."
    assert f"The world: {world}" in server.prompt and "Write the first scene" in server.prompt


async def test_a_story_keeps_its_persona_until_it_is_changed_there(server):
    alice, channel = server.alice, server.channel
    form = await alice.command(channel, "persona create", name="Wren")
    await alice.submit(form.modal, {"Background": "A mapmaker.", "Boundaries": "No spiders."})
    thread = await server.play()
    await alice.command(channel, "persona create", name="Ash", description="A smith.")
    await alice.command(
        channel, "persona edit", name="Wren", description="X!", boundaries="No bees."
    )
    await server.exchange(thread, "Hi")
    assert all(text in server.prompt for text in ("Wren: Hi", "A mapmaker.", "No bees."))

    question = (await alice.command(thread, "persona use", name="ash")).message
    assert "Play this story as Ash instead of Wren?" in question.text
    await alice.click(question, "Switch")
    await server.discord.until(lambda: "You are **Ash** in this story" in question.text)
    await server.exchange(thread, "Ho")
    assert all(text in server.prompt for text in ("Wren: Hi", "Ash: Ho", "A smith."))
    assert "A mapmaker." not in server.prompt

    assert (
        "already have"
        in (await alice.command(channel, "persona create", name="ASH", description="x")).text
    )
    assert "Wren" not in (await server.bob.command(channel, "persona list")).text
    question = await alice.command(channel, "persona delete", name="Ash")
    await alice.click(question.message, "Delete")
    await server.discord.until(lambda: "Deleted" in question.message.text)
    assert "You go by Alice" in (await alice.command(channel, "persona list")).text


@pytest.mark.parametrize("configured", [{"context_tokens": 2048}])
async def test_the_prompt_stays_in_budget_and_keeps_its_prefix_between_trims(server):
    thread = await server.play()
    for number in range(16):
        await server.exchange(thread, f"Post {number}. " + "The river runs on. " * 6)
    requests = [request.messages for request in server.model.replies]
    assert "Post 0." not in str(requests[-1][:-1])
    assert max(len(request.text) for request in server.model.replies) < 2048 * 3.5
    kept = [new[: len(old) - 1] == old[:-1] for old, new in pairwise(requests)]
    assert sum(kept) >= 9


async def test_a_dm_with_no_story_points_to_play_once(server):
    dm = server.alice.dm
    await server.alice.say(dm, "Hello?")
    await server.discord.until(lambda: "/play" in dm.transcript())
    await server.alice.say(dm, "Anyone?")
    await server.alice.command(dm, "play", character="Maud")
    assert dm.transcript().count("no story here") == 1


async def test_a_name_that_cannot_be_seen_is_no_name(server):
    create = server.alice.command(server.channel, "persona create", name="\u200b", description="x")
    refused(await create, "needs a name")
