"""The bot's own reactions."""

from urllib.parse import unquote

import regex

from ..errors import Refused
from .table import channel_for, message_in, route

OWN = "/channels/{channel_id}/messages/{message_id}/reactions/{emoji}/@me"
MOST_KINDS = 20
_EMOJI = regex.compile(r"(?=[\p{Emoji_Presentation}\p{Regional_Indicator}]|.\uFE0F)\X")


def _target(sim, channel_id, message_id, emoji, *permissions):
    message = message_in(channel_for(sim, channel_id, *permissions), message_id)
    if message.channel.archived:
        raise Refused(400, 50083, "Thread is archived")
    if not _EMOJI.fullmatch(emoji := unquote(emoji)):  # the strict reading: fully qualified
        raise Refused(400, 10014, "Unknown Emoji")
    return message, emoji


@route("PUT", OWN)
def add(sim, request, channel_id, message_id, emoji):
    message, emoji = _target(sim, channel_id, message_id, emoji, "read_message_history")
    if emoji not in message.reactions:
        message.channel.require("add_reactions")
        if len(message.reactions) >= MOST_KINDS:
            raise Refused(403, 30010, "Maximum number of reactions reached (20)")
    message.react(sim.bot, emoji)


@route("DELETE", OWN)
def remove(sim, request, channel_id, message_id, emoji):
    message, emoji = _target(sim, channel_id, message_id, emoji)
    message.unreact(sim.bot, emoji)
