import asyncio
import socket

import discord
import pytest
from pydantic import SecretStr

from bot.errors import SetupError
from cogs.gateway import INTENTS, run_client, sync_if_changed
from cogs.ui.errors import ErrorTree


async def failure(settings, **changes):
    client = discord.Client(intents=INTENTS)
    with pytest.raises(SetupError) as caught:
        await run_client(client, settings.model_copy(update=changes), asyncio.Event())
    return str(caught.value)


@pytest.fixture
def dead_address():
    with socket.socket() as held:  # Bound but not listening, so nobody else can answer there.
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


async def test_stopping_closes_the_client(connect):
    async with connect() as client:
        assert client.is_ready()
    assert client.is_closed()


@pytest.mark.parametrize("token", [None, SecretStr("wrong.secret"), SecretStr("wrong\n.secret…")])
async def test_a_bad_token_says_where_to_get_one(settings, token):
    message = await failure(settings, discord_token=token)
    assert "Reset Token" in message
    assert "secret" not in message


async def test_a_missing_intent_names_the_switch(sim, settings):
    sim.message_content_intent = False
    assert "switch on Message Content Intent" in await failure(settings)


async def test_an_unreachable_api_names_its_setting(settings, dead_address):
    message = await failure(settings, discord_api_url=f"http://{dead_address}/api/v10")
    assert "GREENROOM_DISCORD_API_URL" in message


async def test_an_unreachable_gateway_names_its_setting(settings, dead_address, caplog):
    message = await failure(settings, discord_gateway_url=f"ws://{dead_address}")
    assert "GREENROOM_DISCORD_GATEWAY_URL" in message
    assert "Traceback" not in caplog.text


async def test_commands_are_sent_only_when_they_change(sim, client, tmp_path):
    tree, stamp = ErrorTree(client), tmp_path / "new" / "commands"

    async def nothing(interaction: discord.Interaction):
        """Does nothing."""

    tree.command(name="first")(nothing)
    assert [await sync_if_changed(tree, stamp) for _ in range(2)] == [True, False]
    tree.command(name="second")(nothing)
    assert await sync_if_changed(tree, stamp)
    assert sim.command_syncs == 2
