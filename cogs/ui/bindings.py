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
    crowded_out = binding == "everything" and "when it fits" in channel.answers.values()
    for character in channel.setup.cast:
        answers = channel.answers[character.id]
        if crowded_out and answers == "when it fits":
            answers = "when addressed"
        lines.append(_ANSWERS[answers].format(plain(character.name)))
    if crowded_out:
        lines.append("Nobody joins in unasked while another answers everything.")
    return "\n".join([*lines, _STORED[binding]])


async def bound_characters(interaction: discord.Interaction, typed: str) -> Choices:
    bindings = engine_of(interaction).stories.bindings
    try:
        cast = await bindings.characters(actor_of(interaction), here(interaction))
    except Refusal:
        return []
    return choices(matching((each.name for each in cast), typed, str))
