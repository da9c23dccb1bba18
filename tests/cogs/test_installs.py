"""Servers that the bot is not in, or that Discord has not yet told it about."""

import pytest

from bot.errors import Outage
from tests.cogs.inbound.support import quiet, stalled_reply
from tests.cogs.server import refused, said
from tests.sim.discord import ClientRefusal


async def test_a_users_own_install_offers_no_commands(server):
    elsewhere = server.discord.add_guild("Elsewhere", installed=None)
    channel, alice = elsewhere.add_channel("general"), elsewhere.add_member(server.alice)
    with pytest.raises(ClientRefusal):
        await alice.command(channel, "play", character="Maud")
    assert {tuple(each["integration_types"]) for each in server.discord.commands} == {(0,)}
    with pytest.raises(ClientRefusal):
        await server.admin.command(server.admin.dm, "admin settings")


async def test_a_server_that_has_the_commands_but_not_the_bot_is_given_the_link(server):
    elsewhere = server.discord.add_guild("Elsewhere", installed="commands")
    channel, alice = elsewhere.add_channel("general"), elsewhere.add_member(server.alice)
    answer = await alice.command(channel, "play", character="Maud")
    refused(answer, "not a member of this server", "https://discord.com/oauth2/authorize?client_id")
    assert "Privacy policy" in (await alice.command(channel, "privacy policy")).text


async def test_an_owed_reply_waits_for_its_server_to_load(server):
    thread = await server.play()
    await stalled_reply(server, thread, "Hello?")
    await server.stop()
    server.guild.loading = True
    server.model.say("At last.")
    await server.start()
    await quiet(server, thread)
    assert len(server.model.replies) == 1
    refused(await server.alice.command(thread, "play", character="Maud"), "still loading")
    with pytest.raises(Outage):
        await server.engine.surface.age_restricted(await server.timeline(thread))

    await server.guild.load()
    await quiet(server, thread)
    assert said(thread) == ["At last."] and len(server.model.replies) == 2
    assert "Nothing you wrote is lost" not in thread.transcript()
