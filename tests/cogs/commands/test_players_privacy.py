"""What one player, branch or audience must not learn of another."""

from tests.cogs.server import refused, said


async def branch_off(server, thread, by):
    await server.do(thread, "checkpoint save", by=by, name="fork")
    await server.do(thread, "checkpoint branch", by=by, name="fork")
    await server.settled(server.channel.threads[-1])
    return server.channel.threads[-1]


async def test_a_private_branch_keeps_its_takes_and_checkpoints(server):
    thread, alice, bob = await server.play(private=True), server.alice, server.bob
    await server.seat(thread, bob)
    await server.exchange(thread, "Evening.", "Shared.")
    branch = await branch_off(server, thread, bob)
    assert "yours alone" in (await bob.command(branch, "memory mode")).text
    server.model.say("SECRET one.", "SECRET two.", "Again.")
    await server.do(branch, "retry", by=bob)
    await server.do(branch, "retry", by=bob)
    await server.do(branch, "checkpoint save", by=bob, name="hideaway")

    assert "hideaway" not in (await alice.command(thread, "checkpoint list")).text
    for command in ("checkpoint restore", "checkpoint branch"):
        refused(await alice.command(thread, command, name="hideaway"), "/checkpoint list")
    export = await alice.command(thread, "story export", format="json")
    assert b"SECRET" not in export.message.attachments[0].data
    await server.do(thread, "retry")
    await server.press(thread.messages[-1], "Previous", lambda: said(thread) != ["Again."])
    assert said(thread) == ["Shared."]

    await server.do(thread, "story leave", user=bob)
    await server.exchange(thread, "He is gone.")
    await server.do(thread, "checkpoint save", name="afterwards")
    listed = (await bob.command(branch, "checkpoint list")).text
    assert "afterwards" not in listed and "fork" in listed and "hideaway" in listed


async def test_a_private_thread_that_another_can_read_is_not_yours_alone(server):
    alice, bob = server.alice, server.bob
    await alice.command(server.channel, "memory add", text="Alice fears HERONS.", character="Maud")
    await alice.command(server.channel, "memory pin", memory="1")
    thread = await server.play(private=True)
    assert "HERONS" in await server.heard(thread)
    await server.do(thread, "story invite", user=bob)
    assert "HERONS" not in await server.heard(thread)
    await server.do(thread, "story join", by=bob)
    await server.do(thread, "story leave", by=bob)
    assert "HERONS" not in await server.heard(thread)
    await server.do(thread, "memory mode", share_here=True)
    assert "HERONS" in await server.heard(thread)


async def test_a_guest_in_a_private_story(server):
    thread, alice, bob = await server.play(private=True), server.alice, server.bob
    await server.seat(thread, bob)
    assert "91" in (await server.do(thread, "story set", by=bob, field="trust", value="91")).text
    assert "91" in (await bob.command(thread, "story status")).text
    await server.do(thread, "ooc", by=bob, text="It rains.", standing=True)
    assert "Bob" in thread.messages[-1].content

    await server.exchange(thread, "I regret this.")
    await server.do(thread, "undo")
    refused(await bob.command(thread, "redo"), "another player's words")
    assert "Redone" in (await server.do(thread, "redo")).text

    await server.do(thread, "story settings", turns="wait for all")
    await alice.say(thread, "Anyone?")
    await server.held(thread)
    server.model.say("No more waiting.")
    await alice.command(thread, "story settings", turns="answer each post")
    await server.discord.until(lambda: said(thread)[-1] == "No more waiting.")
    await server.settled(thread)

    await server.do(thread, "pause", by=bob)
    await thread.lock()
    listed = (await alice.command(server.channel, "story list")).message
    await alice.choose(listed, next(iter(listed.selects[0].options)))
    await server.exchange(server.channel.threads[-1], "Back again.", by=bob)
    assert bob in server.channel.threads[-1].members


async def test_a_bound_channel_is_run_by_admins_who_need_not_play(server):
    channel, admin, bob = server.channel, server.admin, server.bob
    successor = server.guild.add_member("successor", manage_guild=True)
    await server.do(channel, "admin bind", by=admin, character="Maud", answers="everything")
    await server.exchange(channel, "Hello.", by=bob)
    refused(await bob.command(channel, "cast add", character="Narrator"), "admin", "/play")
    refused(await bob.command(channel, "cast remove", character="Maud"), "admin")
    refused(await bob.command(channel, "ooc", text="Be rude.", standing=True), "admin")
    await server.do(channel, "cast add", by=successor, character="Narrator")
    await server.do(channel, "story settings", by=successor, length="short")
    assert (await server.timeline(channel)).settings.length == "short"

    assert "Bob" not in (await admin.command(channel, "story status")).text
    await server.do(channel, "roll", by=admin, dice="d6")
    assert "Admin rolls" in channel.transcript()
