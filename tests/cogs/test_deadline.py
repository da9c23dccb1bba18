"""The guard on Discord's three seconds can fail, and what it makes the forms do."""

import discord
import pytest
from discord import app_commands

from bot.domain.budgets import Payer, paid_by
from bot.domain.chat import ChatRequest, Message
from bot.domain.setups import Persona
from bot.engine.authoring.fields import Field
from cogs.ui import views
from cogs.ui.context import actor_of, engine_of
from cogs.ui.forms import Form
from cogs.ui.text import respond
from cogs.ui.views import OwnedView
from tests.cogs.cards import card
from tests.cogs.rights.world import message_with_button, press

HELLO = (Message("system", "Be brief."), Message("user", "Hello."))


async def the_write_lock(interaction):
    async with engine_of(interaction).db.write():
        pass


async def the_network(interaction):
    await interaction.client.fetch_channel(interaction.channel_id)


async def a_model(interaction):
    actor = actor_of(interaction)
    with paid_by(Payer(actor.realm, actor.user_id)):
        await engine_of(interaction).models.complete(ChatRequest(HELLO, max_tokens=8))


async def a_model_that_filters(interaction):
    await engine_of(interaction).safety.filters.persona(actor_of(interaction), Persona(name="Ann"))


@pytest.mark.parametrize("slow", [the_write_lock, the_network, a_model, a_model_that_filters])
@pytest.mark.parametrize("defers", [False, True])
async def test_the_guard_catches_every_kind_of_handler(server, monkeypatch, slow, defers):
    alice, channel = server.alice, server.channel

    async def handler(interaction: discord.Interaction):
        if defers:
            await interaction.response.defer(ephemeral=True, thinking=True)
        await slow(interaction)
        await respond(interaction, "Done.")

    async def open_form(interaction):
        await Form("Form", [Field("a", "A")], lambda i, _: handler(i)).open(interaction)

    async def open_select(interaction):
        select = discord.ui.Select(options=[discord.SelectOption(label="One")])
        select.callback = handler
        await respond(interaction, "Choose.", view=OwnedView(alice.id).add_item(select))

    async def pressed(name, handler):
        monkeypatch.setitem(views._handlers, name, handler)
        return await press(alice, message_with_button(channel, f"gr:{name}"), f"gr:{name}")

    async def submit():
        return await alice.submit((await pressed("form", open_form)).modal)

    async def choose():
        return await alice.choose((await pressed("select", open_select)).message, "One")

    command = app_commands.Command(name="slow", description="Slow", callback=_plain(handler))
    server.client.tree.add_command(command)
    await server.client.tree.sync()
    what = " ".join(slow.__name__.split("_")[:2])
    for use in (
        lambda: alice.command(channel, "slow"),
        lambda: pressed("slow", handler),
        submit,
        choose,
    ):
        assert (await use()).text == "Done."
        assert any(f"waits for {what}" in each for each in server.late) != defers
        assert defers != bool(server.late)
        server.late.clear()


def _plain(handler):
    async def callback(interaction: discord.Interaction):
        await handler(interaction)

    return callback


async def test_an_offence_fails_the_test(server):
    server.late.append("'slow' waits for the network")
    with pytest.raises(AssertionError, match="Defer first"):
        await server.stop()
    server.late.clear()


async def test_a_characters_form_opens_while_the_writer_is_busy(server):
    admin, channel = server.admin, server.channel
    async with server.engine.db.write():
        new = await admin.command(channel, "character create", name="Quill")
        old = await admin.command(channel, "character edit", name="Maud")
    assert (new.modal.fields["Name"], old.modal.fields["Name"]) == ("Quill", "Maud Ferrow")
    for opened in (new, old):
        assert (
            "Very tall." in (await admin.submit(opened.modal, {"Description": "Very tall."})).text
        )
    assert (await admin.command(channel, "character list")).text.count("your draft") == 2


async def test_a_form_left_open_does_not_undo_a_version_published_meanwhile(server):
    admin, channel = server.admin, server.channel
    await admin.command(channel, "character install", file=card("Pell", "Old looks."))
    opened = await admin.command(channel, "character edit", name="Pell")
    await admin.command(channel, "character install", file=card("Pell", "New looks."))
    panel = await admin.submit(opened.modal, {"Personality": "Shy."})
    assert "New looks." in panel.text and "Shy." in panel.text
