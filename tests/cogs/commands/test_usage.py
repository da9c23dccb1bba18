import io

import discord
import pytest
from PIL import Image

from cogs.ui.context import actor_of
from cogs.ui.text import respond
from cogs.ui.views import agrees_to_pay
from tests.cogs.server import refused
from tests.sim.model import Reply


@pytest.mark.parametrize("configured", [{"price_input": 10, "price_output": 30}])
async def test_a_limit_is_met_lifted_and_shown(server):
    admin, channel = server.admin, server.channel
    await admin.command(channel, "admin budget", scope="each member", daily_money=0.01)
    role = server.guild.add_role("Patron")
    patron = server.guild.add_member("cy", roles=[role])
    budget = await admin.command(channel, "admin budget", role=role, daily_money=2.5)
    assert "0.01 USD daily" in budget.text and "2.50 USD daily" in budget.text
    theirs = await server.play(by=patron)
    await server.exchange(theirs, "Hello", Reply("Welcome.", usage=(1000, 500)), by=patron)
    usage = await patron.command(channel, "usage")
    assert usage.ephemeral and "1,500 of 3,000,000 tokens; 0.03 USD, of 2.50 USD" in usage.text

    thread = await server.play()
    await server.alice.say(thread, "KEPT WORDS")
    await server.discord.until(lambda: "Your daily limit of 0.01 USD" in thread.messages[-1].text)
    await server.settled(thread)
    notice = thread.messages[-1]
    assert "00:00 UTC" in notice.text and len(server.model.replies) == 1
    await admin.command(channel, "admin budget", scope="each member", reset=True)
    await server.press(notice, "Try again", lambda: len(server.model.replies) == 2)
    assert "KEPT WORDS" in server.prompt

    stats = await admin.command(channel, "admin stats")
    assert f"{patron.mention} 1,500 tokens" in stats.text
    assert Image.open(io.BytesIO(stats.message.attachments[0].data)).format == "PNG"
    for command in ("admin stats", "admin budget", "admin credits"):
        refused(await server.alice.command(channel, command, force=True), "Manage Server")


async def test_a_price_is_shown_before_it_is_paid(server):
    @server.client.tree.command(description="An extra")
    async def sketch(interaction: discord.Interaction):
        await interaction.response.defer(ephemeral=True)
        if await agrees_to_pay(interaction, "sketch", 4):
            async with server.engine.budgets.credits.spending(actor_of(interaction), "sketch", 4):
                pass
            await respond(interaction, "Drawn.")

    await server.client.tree.sync()
    alice, channel = server.alice, server.channel
    refused(await alice.command(channel, "sketch"), "costs 4 credits, and you have 0")
    await server.admin.command(channel, "admin credits", user=alice, amount=5)
    await alice.click((await alice.command(channel, "sketch")).message, "Cancel")
    offer = await alice.command(channel, "sketch")
    assert "costs 4 credits, and you have 5" in offer.text
    await alice.click(offer.message, "Spend 4 credits")
    await server.discord.until(lambda: "Drawn." in offer.text)
    usage = (await alice.command(channel, "usage")).text
    assert "1 credit" in usage and "`-4` sketch" in usage and "`+5` granted" in usage


@pytest.mark.parametrize("configured", [{"allowed_servers": "1,dm"}])
async def test_a_server_that_is_not_allowed_is_told_so(server):
    answer = await server.alice.command(server.channel, "play", character="Maud")
    refused(answer, "operator allows", str(server.guild.id))
    assert not server.channel.threads
    await server.alice.command(server.alice.dm, "play", character="Maud")
    await server.settled(server.alice.dm)
    assert "Welcome." in (await server.exchange(server.alice.dm, "Hello", "Welcome.")).text
