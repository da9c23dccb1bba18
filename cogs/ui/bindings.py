"""What an admin is shown of a bound channel."""

import discord

from bot.domain.names import matching
from bot.domain.timelines import Binding
from bot.engine.stories.bindings import Channel
from bot.errors import Refusal
from cogs.ui.autocomplete import Choices
from cogs.ui.context import actor_of, engine_of, here
from cogs.ui.text import choices, plain

_ANSWERS: dict[Binding, str] = {
    "everything": "{} answers every message here.",
    "when addressed": "{} answers whoever speaks to them by name or replies to them.",
    "when it fits": "{} answers whoever speaks to them by name or replies to them, and now and "
    "then joins in unasked, which the server's budget pays for.",
}
_STORED: dict[Binding | None, str] = {
    "everything": "Every message here is stored.",
    "when addressed": "A mention of me works too. Other messages are not stored.",
    "when it fits": "A mention of me works too. Other messages are read, but not stored.",
}


def who_answers(channel: Channel) -> str:
    binding, lines = channel.timeline.binding, []
    for character in channel.setup.cast:
        answers = channel.answers[character.id]
        crowded_out = answers == "when it fits" and binding == "everything"
        lines.append(
            _ANSWERS["when addressed" if crowded_out else answers].format(plain(character.name))
        )
        lines += ["Nobody joins in unasked while another answers everything."] * crowded_out
    return "\n".join([*dict.fromkeys(lines), _STORED[binding]])


async def bound_characters(interaction: discord.Interaction, typed: str) -> Choices:
    bindings = engine_of(interaction).stories.bindings
    try:
        cast = await bindings.characters(actor_of(interaction), here(interaction))
    except Refusal:
        return []
    return choices(matching((each.name for each in cast), typed, str))
