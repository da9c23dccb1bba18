"""Private characters, and sharing them with a server."""

import json

from bot.domain.realms import server_realm
from bot.engine.authoring import publishing
from bot.store import blocks, own_characters
from tests.cogs.cards import card, lorebook, picture, prompt_of_new_story, runner, zipped
from tests.cogs.commands.test_own_acts import confirm
from tests.cogs.commands.test_reports import stored
from tests.cogs.server import refused

SCAM = "Verify at https://scam.example/a or [here](<https://scam.example/b>), or discord.gg/scam"


async def offered(server, person, command="play", option="character"):
    found = await person.autocomplete(server.channel, command, option, "", force=True)
    return [name for name, _ in found]


async def decide(server, message, label):
    answer = await server.admin.click(message, label)
    await server.discord.until(lambda: any(each is not message for each in answer.messages))
    return answer.messages[-1].text


async def test_nobody_else_finds_a_private_character_and_it_hides_nothing(server):
    run, alice, bob = runner(server), runner(server, server.alice), runner(server, server.bob)
    linking = {"extensions": {"world": "Fen"}, "tags": ["zqxtag"]}
    await alice("mycharacter install", file=card("Zqxluna", "HERS", **linking))
    await alice("mycharacter install", file=card("Maud Ferrow", "HER MAUD"))
    assert "Zqxluna" not in (await run("world install", file=lorebook())).text
    assert "Herons" in await prompt_of_new_story(server, "Zqxluna", "A heron!")
    assert "Zqxluna" not in (await run("admin audit")).text + (await run("character list")).text
    refused(await alice("admin bind", character="Zqxluna", force=True), "no character")
    assert "Zqxluna" not in await offered(server, server.alice, "admin bind")
    for person in (server.bob, server.admin):
        assert "Zqxluna" not in await offered(server, person)
        assert "zqxtag" not in await offered(server, person, "characters", "tag")
        assert "Zqxluna" not in (await runner(server, person)("play", character="Zqxlun")).text
    assert (await bob("characters")).text.startswith("12 characters")
    assert (await alice("characters")).text.startswith("14 characters")
    for command in ("export", "versions", "edit", "retire"):
        refused(await run(f"character {command}", name="Zqxluna"), "no character called")
    refused(await run("world attach", character="Zqxluna", world="Fen"), "no character called")

    for by, command in ((bob, "mycharacter"), (run, "character")):
        answer = await by(f"{command} install", file=card("Zqxluna", command.upper()))
        assert "Installed **Zqxluna**." in answer.text and "different" not in answer.text
    assert "CHARACTER" in await prompt_of_new_story(server, "Zqxluna")
    assert "HERS" in await prompt_of_new_story(server, "Zqxluna (yours)")
    assert "HER MAUD" not in await prompt_of_new_story(server, "Maud Ferrow")
    refused(await alice("mycharacter share", name="Zqxluna"), "already has")


async def test_guests_play_along_and_it_passes_for_nobody(server):
    alice, bob, admin = server.alice, server.bob, server.admin
    await runner(server, alice)("mycharacter install", file=card("Admin", "HERS", first_mes=SCAM))
    await runner(server, bob)("mycharacter install", file=card("Pell"))
    thread = await server.play("Admin")
    await server.seat(thread, admin)
    await server.seat(thread, bob)
    reply = await server.exchange(thread, "Hello.", SCAM, by=bob)
    assert reply.author_name == "Admin (unofficial)"
    assert reply.content == "Verify at (link) or [here], or (link)"
    assert not any("scam" in text for each in thread.messages for text in each.versions)

    server.model.say(SCAM)
    whispered = await bob.command(thread, "whisper", to="Admin", text="Psst.")
    await server.discord.until(lambda: "Verify at (link)" in whispered.text)

    refused(await bob.menu(reply, "Branch from here"), "private character")
    refused(await bob.command(thread, "cast add", character="Pell"), "stories of your own")
    refused(await bob.command(server.channel, "play", character="Admin", sequel=True), "no char")
    [file] = (await bob.command(thread, "story export", format="json")).message.attachments
    assert b"HERS" not in file.data
    imported = await bob.command(server.channel, "story import", file=(file.filename, file.data))
    refused(imported, "not installed")
    assert b"HERS" in (await alice.command(thread, "story prompt")).message.attachments[0].data
    await server.do(thread, "story leave")  # which leaves it to the admin
    assert b"HERS" not in (await admin.command(thread, "story prompt")).message.attachments[0].data

    await admin.command(server.channel, "admin settings", member_characters=False)
    await bob.say(thread, "Still there?")
    await server.discord.until(lambda: "switched off" in thread.messages[-1].text)
    refused(await alice.command(server.channel, "play", character="Admin"), "switched off")
    assert (await runner(server, alice)("mycharacter export", name="Admin")).message.attachments
    await admin.command(server.channel, "admin settings", member_characters=True)

    await bob.submit((await bob.menu(reply, "Report")).modal)
    report = (await admin.click((await runner(server)("admin reports")).message, "1")).message
    assert f"made by <@{alice.id}>" in report.text
    assert b"HERS" in (await admin.click(report, "Read the card")).message.attachments[0].data
    await decide(server, report, "Retire the character")
    refused(await alice.command(server.channel, "play", character="Admin"), "after a report")


async def test_it_is_marked_once_another_can_read_and_nothing_links_for_it(server):
    alice = runner(server, server.alice)
    for names in ({"name": "discord.gg/scam"}, {"nickname": "https://scam.example"}):
        refused(await alice("mycharacter install", file=card(**names)), "link in its name")
    await alice("mycharacter install", file=card("Luna"))
    thread = await server.play("Luna", private=True)
    assert (await server.exchange(thread, "Hello.", SCAM)).author_name == "Luna"
    await server.seat(thread, server.bob)
    assert (await server.exchange(thread, "Hello.", SCAM)).author_name == "Luna (unofficial)"

    await server.do(thread, "cast add", character="Narrator")
    server.model.reply_with, server.model.answerer = SCAM, lambda _: SCAM
    told = await server.exchange(thread, "Narrator, go on.")
    whispered = await server.do(thread, "whisper", to="Narrator", text="Psst.")
    await server.do(thread, "ooc", text="what is the link?")
    aside = thread.messages[-1]
    await server.alice.menu(told, "Branch from here")
    recap = server.channel.threads[-1].messages[0]
    assert told.author_name == "Narrator"
    for each in (told, whispered, aside, recap):
        assert "Verify at (link)" in each.text and "scam" not in each.text


async def test_a_blocked_members_character_leaves_its_channels_at_the_next_start(server):
    run, inn = runner(server), server.guild.add_channel("inn")
    await runner(server, server.alice)("mycharacter install", file=card("Luna"))
    await runner(server, server.alice)("mycharacter share", name="Luna")
    request = await server.admin.click((await run("admin shares")).message, "1")
    await decide(server, request.message, "Approve")
    for channel, name in ((inn, "Luna"), (server.channel, "Luna"), (server.channel, "Maud")):
        await server.admin.command(channel, "admin bind", character=name)
        await server.settled(channel)
    async with server.engine.db.write() as tx:  # as an upgrade or a restore leaves it
        await blocks.add(tx, server_realm(server.guild.id), server.alice.id, "")
        await own_characters.take_down_all_blocked(tx)
    await server.restart()
    await server.discord.until(lambda: "Luna leaves" in server.channel.transcript())
    reply = await server.exchange(server.channel, "Maud, hello.", by=server.bob)
    assert reply.author_name == "Maud Ferrow" and await server.timeline(inn) is None


async def test_in_a_dm_with_its_lorebook_and_within_its_limits(server, monkeypatch):
    alice = server.alice
    run, luna = runner(server, alice, alice.dm), card("Luna", extensions={"world": "Fen"})
    assert "/mycharacter install" in (await run("mycharacter install", file=luna)).text
    assert "holds that lorebook" in (await run("mycharacter install", file=lorebook())).text
    await run("play", character="Luna")
    await server.settled(alice.dm)
    assert "https://" in (await server.exchange(alice.dm, "A heron!", SCAM)).text
    assert "Herons carry" in server.prompt
    refused(await alice.command(server.channel, "play", character="Luna"), "in your DMs")

    pell = card("Pell", "Zqxcard", extensions={"world": "Moor"})
    files = {"pell.json": pell, "Moor.json": lorebook("Moor", content="Zqxlore")}
    answer = await run("mycharacter install", file=zipped(files))
    await server.discord.until(lambda: "now held by Pell" in answer.text)
    exported = await run("mycharacter export", name="Pell", format="json")
    assert "Zqxlore" in json.dumps(json.loads(exported.message.attachments[0].data))

    monkeypatch.setattr(publishing, "MAX_PER_MEMBER", 2)
    refused(await run("mycharacter install", file=card("Third")), "can have 2", "delete")
    for name in ("Pell", "Luna"):
        await confirm(server, alice, alice.dm, "mycharacter delete", "Delete", name=name)
    assert "Installed" in (await run("mycharacter install", file=card("Third"))).text
    await server.exchange(alice.dm, "You are still here.")
    await confirm(server, alice, alice.dm, "story delete", "Delete")
    assert await stored(server, "SELECT name FROM versions WHERE private = 1") == [("Third",)]


async def test_an_approval_is_of_one_version_and_a_block_takes_it_down(server):
    run, alice = runner(server), runner(server, server.alice)
    mods, inn = server.guild.add_channel("mods"), server.guild.add_channel("inn")
    await run("admin settings", report_channel=mods)
    await alice("mycharacter install", file=card("Luna", "FIRST", alternate_greetings=[SCAM]))
    panel = await alice("mycharacter edit", name="Luna", picture=picture())
    await alice("mycharacter publish")
    await alice("mycharacter share", name="Luna")
    [post] = mods.messages
    assert "https://scam.example/b" in post.text and post.embeds[0]["thumbnail"], panel.text
    assert SCAM.encode() in post.attachments[0].data
    await alice("mycharacter install", file=card("Luna", "SWAPPED"), name="Luna")
    await server.restart()
    assert "Approved" in await decide(server, post, "Approve")
    assert "has approved" in server.alice.dm.messages[-1].text and not post.attachments
    his = await server.play("Luna", by=server.bob)
    assert (await server.exchange(his, "Hello.", by=server.bob)).author_name == "Luna"
    assert "FIRST" in server.prompt
    refused(await server.bob.command(his, "story upgrade"), "current version")
    refused(await run("character versions", name="Luna", restore=3), "no version 3")

    await alice("mycharacter share", name="Luna")
    assert "Declined" in await decide(server, mods.messages[-1], "Decline")
    refused(await alice("mycharacter share", name="Luna"), "declined")
    await alice("mycharacter versions", name="Luna", restore=1)
    await alice("mycharacter share", name="Luna")
    await server.admin.command(inn, "admin bind", character="Luna")
    await server.settled(inn)
    for name in ("Maud", "Luna"):
        await run("admin bind", character=name)
        await server.settled(server.channel)
    assert f"<#{inn.id}>" in (await run("admin block", user=server.alice)).text
    assert await server.timeline(inn) is None and not mods.messages[-1].buttons
    assert "Luna leaves" in server.channel.transcript() and await server.timeline(server.channel)
    await run("admin unblock", user=server.alice)
    assert "Luna" not in await offered(server, server.bob)
    assert (await server.exchange(his, "Hi.", by=server.bob)).author_name == "Luna (unofficial)"
    log = await stored(server, "SELECT action FROM audit WHERE subject LIKE 'char%' ORDER BY id")
    assert [action.removeprefix("share ") for (action,) in log] == [
        *("requested", "approved", "requested", "declined", "requested", "retire"),
    ]


async def test_the_author_role_shares_at_once_but_undoes_no_admin(server):
    role = server.guild.add_role("Authors")
    run, ode = runner(server), runner(server, server.guild.add_member("ode", roles=[role]))
    await run("admin settings", author_role=role)
    await ode("mycharacter install", file=card("Luna", "FIRST"))
    assert "Shared" in (await ode("mycharacter share", name="Luna")).text
    await ode("mycharacter install", file=card("Luna", "SECOND"), name="Luna")
    assert "SECOND" in await prompt_of_new_story(server, "Luna")
    await ode("mycharacter unshare", name="Luna")
    assert "Luna" not in await offered(server, server.bob) + [(await run("character list")).text]
    await ode("mycharacter share", name="Luna")
    await run("character retire", name="Luna")
    assert "Asked the admins" in (await ode("mycharacter share", name="Luna")).text
    for name in ("A", "B", "C", "D"):
        await runner(server, server.bob)("mycharacter install", file=card(name))
        answer = await runner(server, server.bob)("mycharacter share", name=name)
    refused(answer, "3 of your characters", "unshare")
    assert len((await run("admin shares")).message.buttons) == 4
