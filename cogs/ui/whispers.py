"""Whispers as those at their ends see them, and the line that tells a player of one."""

import discord
from discord import ui

from bot.domain.reports import Shown
from bot.domain.turns import Kind
from bot.engine.authoring.fields import Field
from bot.engine.stories.whispers import MAX_WHISPER, Exchange, Whispered
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.forms import Form
from cogs.ui.permissions import require_thread_posting
from cogs.ui.reporting import ask_for_report
from cogs.ui.text import clip, plain, respond, with_emphasis
from cogs.ui.views import action, row

DESCRIPTION_LIMIT = 4000
ECHO_LENGTH = 200


def announcement(to: str) -> tuple[str, ui.View]:
    return f"-# 🤫 Someone whispers to **{plain(to)}**.", row(read.button(label="Read"))


def heading(each: Whispered) -> str:
    return f"**{plain(each.turn.speaker)}** whispers to {plain(each.to)}"


def _embed(each: Whispered) -> discord.Embed:
    words = f"🤫 {heading(each)}\n>>> {with_emphasis(each.turn.text)}"
    return discord.Embed(description=clip(words, DESCRIPTION_LIMIT))


def _buttons(each: Whispered, user_id: int) -> ui.View:
    turn = each.turn
    own, answered = turn.author_id == user_id, turn.kind is Kind.PRIVATE_REPLY
    label = "Whisper again" if own and not answered else "Whisper back"
    buttons = [whisper_back.button(turn.id, label=label, style=discord.ButtonStyle.primary)]
    if turn.character_id:
        buttons.append(retake.button(turn.id, label="Another take" if answered else "Try again"))
    if own:
        buttons.append(undo.button(turn.id, label="Undo"))
    if answered or not own:
        buttons.append(report.button(turn.id, label="Report"))
    return row(*buttons)


async def show(interaction: discord.Interaction, exchange: Exchange, *, over: bool = False) -> None:
    """`over`: in place of the message whose button was pressed."""
    whisper, last = exchange.whisper, exchange.reply or exchange.whisper
    lines = [plain(note) for note in exchange.notes]
    if exchange.reply:
        echo = clip(" ".join(whisper.turn.text.split()), ECHO_LENGTH)
        lines.insert(0, f"-# You whisper: {with_emphasis(echo)}")
    elif not lines:
        lines = [f"-# {plain(whisper.to)} can read it with the button that I have posted here."]
    text, view = "\n".join(lines), _buttons(last, interaction.user.id)
    if over:
        await interaction.edit_original_response(content=text, embed=_embed(last), view=view)
    else:
        await respond(interaction, text, embed=_embed(last), view=view)


async def send(interaction: discord.Interaction, to: str, text: str) -> None:
    require_thread_posting(interaction)
    await interaction.response.defer(ephemeral=True, thinking=True)
    whispers = engine_of(interaction).stories.whispers
    await show(
        interaction, await whispers.whisper(actor_of(interaction), here(interaction), to, text)
    )


@action("whisper-read")
async def read(interaction: discord.Interaction) -> None:
    found = await engine_of(interaction).stories.whispers.announced_by(
        actor_of(interaction),
        here(interaction),
        interaction.message.id if interaction.message else 0,
    )
    await respond(interaction, embed=_embed(found), view=_buttons(found, interaction.user.id))


@action("whisper-back")
async def whisper_back(interaction: discord.Interaction, turn_id: int) -> None:
    whispers = engine_of(interaction).stories.whispers
    other = (await whispers.get(actor_of(interaction), here(interaction), turn_id)).other

    async def submit(interaction: discord.Interaction, values: dict[str, str]) -> None:
        await send(interaction, other.typed, values["text"])

    box = Field("text", "Your whisper", long=True, required=True, max_length=MAX_WHISPER)
    await Form(f"Whisper to {other.name}", [box], submit).open(interaction)


@action("whisper-retake")
async def retake(interaction: discord.Interaction, turn_id: int) -> None:
    require_thread_posting(interaction)
    await interaction.response.defer()
    whispers = engine_of(interaction).stories.whispers
    exchange = await whispers.retry(actor_of(interaction), here(interaction), turn_id=turn_id)
    await show(interaction, exchange, over=True)


@action("whisper-undo")
async def undo(interaction: discord.Interaction, turn_id: int) -> None:
    require_thread_posting(interaction)
    await interaction.response.defer()
    rewinding = engine_of(interaction).stories.rewinding
    notice = await rewinding.undo(actor_of(interaction), here(interaction), whisper_id=turn_id)
    await interaction.edit_original_response(content=notice or "Undone.", embed=None, view=None)


@action("whisper-report")
async def report(interaction: discord.Interaction, turn_id: int) -> None:
    await ask_for_report(interaction, Shown(here(interaction), 0), whisper_id=turn_id)
