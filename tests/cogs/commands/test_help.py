import re

import pytest


async def offered(server, person, place):
    text = (await person.command(place, "help")).text
    ids = {each["name"]: str(each["id"]) for each in server.discord.commands}
    named = dict(re.findall(r"</([a-z ]+):(\d+)>", text))
    assert all(ids[name.split()[0]] == number for name, number in named.items())
    runnable = (c for c in server.client.tree.walk_commands() if not hasattr(c, "commands"))
    assert named.keys() <= {each.qualified_name for each in runnable} and "`/" not in text
    return named.keys()


@pytest.mark.parametrize("configured", [{"key_providers": ["none"]}])
async def test_help_offers_only_what_the_reader_can_use_here(server):
    alice, channel = server.alice, server.channel
    usual = await offered(server, alice, channel)
    assert {"play", "suggest", "story invite"} <= usual
    assert not usual & {"picture", "voice say", "key set", "admin settings"}
    assert "story invite" not in await offered(server, alice, alice.dm)
    assert "admin settings" in await offered(server, server.admin, channel)
    await server.admin.command(channel, "admin block", user=alice)
    assert {name.split()[0] for name in await offered(server, alice, channel)} == {
        "usage",
        "privacy",
    }


async def test_help_offers_what_is_switched_on_even_without_the_commands_ids(server):
    server.engine.image_server.configured = True
    server.discord.fail_next("GET", "/applications/.*/commands", 403)
    text = (await server.alice.command(server.channel, "help")).text
    assert "`/picture`" in text and "`/key set`" in text
