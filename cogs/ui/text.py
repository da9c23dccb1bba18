"""Text that Discord shows as written and within its limits, and private answers to commands."""

import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any, Protocol, runtime_checkable

import discord
from discord import app_commands
from discord.utils import MISSING

from bot.domain.message_splitting import message_length

MESSAGE_LIMIT = 2000
CHOICE_COUNT = 25
CHOICE_LENGTH = 100
NO_MENTIONS = discord.AllowedMentions.none()

Edit = Callable[..., Awaitable[object]]

_MARKUP = re.compile(
    r"""
      (?P<address>https?://[\w./%?=&\#:+~-]+)   # a backslash would break it
    | [\\*_~|`]
    | (?<![^\s-])\#(?=\#{0,2}\s)                # headings and subtext
    | (?<!\S)>(?=>{0,2}\s)                      # quotes
    | <(?=[@\#:/]|\w{1,2}:)                     # mentions, emoji and timestamps
    """,
    re.VERBOSE,
)
_BULLET = re.compile(r"\A(\d{1,9}(?=\.)|(?=-))([.-])(?= )")
# What could hide a link, name somebody or look like a notice. Italics and bold are the player's.
_POSING = re.compile(r"[\\\[]|<(?=\S)|(?<![^\s-])#(?=#{0,2}\s)|(?<!\S)>(?=>{0,2}\s)")


@runtime_checkable
class EditsItsMessage(Protocol):
    """A view that wants to change its message later, which only the sender knows how to do."""

    def attach(self, edit_message: Edit) -> None: ...


def plain(text: str) -> str:
    """Escape `text`, so that it formats nothing, hides no link and mentions nobody."""
    escaped = _MARKUP.sub(lambda match: match["address"] or "\\" + match[0], text)
    if "\n" not in escaped:  # longer texts may keep their lists
        escaped = _BULLET.sub(r"\1\\\2", escaped)
    if "](" in escaped:
        escaped = escaped.replace("[", "\\[")
    return discord.utils.escape_mentions(escaped)


def with_emphasis(text: str) -> str:
    """Like `plain`, for words of a story, which keep their italics and bold."""
    return discord.utils.escape_mentions(_POSING.sub(r"\\\g<0>", text))


def clip(text: str, limit: int) -> str:
    """Shorten `text` to `limit` as Discord counts it, where an emoji may count twice."""
    if message_length(text) <= limit:
        return text
    if limit < 1:
        return ""
    kept = text.encode("utf-16-le", "replace")[: 2 * (limit - 1)].decode("utf-16-le", "ignore")
    return kept.rstrip().rstrip("\\") + "…"


def plain_within(text: str, limit: int) -> str:
    """Escaping can double a text, so it is clipped afterwards."""
    return clip(plain(text[: limit + 1]), limit)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def choices(names: Iterable[str]) -> list[app_commands.Choice[str]]:
    """The first of `names` as autocomplete choices, within Discord's limits."""
    labels = {name[:CHOICE_LENGTH]: clip(name, CHOICE_LENGTH) for name in names if name.strip()}
    return [
        app_commands.Choice(name=label, value=value)
        for value, label in list(labels.items())[:CHOICE_COUNT]
    ]


async def respond(
    interaction: discord.Interaction,
    content: str | None = None,
    *,
    embed: discord.Embed | None = None,
    view: discord.ui.View | None = None,
    file: discord.File | None = None,
) -> Edit:
    """Answer an interaction privately, whether or not it has been deferred or answered already.

    Returns the function that edits the answer.
    """
    content = clip(content, MESSAGE_LIMIT) if content else None
    parts: dict[str, Any] = {
        "embed": MISSING if embed is None else embed,
        "view": view or MISSING,
        "allowed_mentions": NO_MENTIONS,
    }
    edit: Edit = interaction.edit_original_response
    if not interaction.response.is_done():
        await interaction.response.send_message(
            content, file=file or MISSING, ephemeral=True, **parts
        )
    elif await _thinking_in_private(interaction):
        await edit(content=content, attachments=[file] if file else MISSING, **parts)
    else:
        sent = await interaction.followup.send(
            content or MISSING, file=file or MISSING, ephemeral=True, wait=True, **parts
        )
        edit = sent.edit
    interaction.extras["answered"] = True  # only now, so that a failed answer's error replaces it
    if isinstance(view, EditsItsMessage):
        view.attach(edit)
    return edit


async def _thinking_in_private(interaction: discord.Interaction) -> bool:
    """Whether "is thinking" waits to be replaced. One that everybody sees is deleted instead."""
    deferred = interaction.response.type is discord.InteractionResponseType.deferred_channel_message
    if not deferred or interaction.extras.get("answered"):
        return False
    thinking = False
    with suppress(discord.NotFound):
        flags = (await interaction.original_response()).flags
        if flags.loading and not flags.ephemeral:
            await interaction.delete_original_response()
        thinking = flags.loading and flags.ephemeral
    return thinking
