"""Channels and the bot's own messages."""

import time

from ..errors import Refused, sized, valid
from ..limits import COMPONENTS_V2, SUPPRESS_EMBEDS
from ..messages import Message
from .table import channel_for, message_in, route

TYPING_SECONDS = 10


def require_sending(channel, body=None, files=()):
    channel.require(
        "send_messages_in_threads" if channel.parent else "send_messages",
        *(["embed_links"] if body and body.get("embeds") else []),
        *(["attach_files"] if files else []),
    )
    if channel.locked and not channel.allows(channel.sim.bot, "manage_threads"):
        raise Refused(403, 160005, "Thread is locked")


@route("GET", "/channels/{channel_id}")
def get_channel(sim, request, channel_id):
    return channel_for(sim, channel_id).payload()


@route("POST", "/channels/{channel_id}/typing")
def typing(sim, request, channel_id):
    channel = channel_for(sim, channel_id)
    require_sending(channel)
    channel.typing_count += 1
    channel.typing_until = time.monotonic() + TYPING_SECONDS


@route("GET", "/channels/{channel_id}/messages")
def history(sim, request, channel_id):
    channel, query = channel_for(sim, channel_id), request.query
    limit = int(query.get("limit", 50))
    valid(1 <= limit <= 100, "limit", "Must be from 1 to 100.")
    messages = channel.listed if channel.allows(sim.bot, "read_message_history") else []
    if "after" in query:
        page = [each for each in messages if each.id > int(query["after"])][:limit]
    elif "around" in query:
        start = max(0, sum(each.id < int(query["around"]) for each in messages) - limit // 2)
        page = messages[start : start + limit]
    else:
        page = [each for each in messages if each.id < int(query.get("before", 2**64))][-limit:]
    gateway_only = ("member", "guild_id")
    return [
        {key: value for key, value in each.payload().items() if key not in gateway_only}
        for each in reversed(page)
    ]


@route("GET", "/channels/{channel_id}/messages/{message_id}")
def get_message(sim, request, channel_id, message_id):
    return message_in(channel_for(sim, channel_id, "read_message_history"), message_id).payload()


@route("POST", "/channels/{channel_id}/messages")
def create_message(sim, request, channel_id):
    channel, body = channel_for(sim, channel_id), request.body
    if channel.kind == "forum":
        raise Refused(400, 50008, "Cannot send messages in a non-text channel")
    require_sending(channel, body, request.files)
    nonce = str(body.get("nonce") or "")
    sized(nonce, "nonce", 25)
    if nonce and body.get("enforce_nonce"):
        for earlier in channel.messages:
            if earlier.nonce == nonce:
                return earlier.payload()
    message = Message(channel, author=sim.bot, reply_to=_replied_to(channel, body))
    message.nonce = nonce
    message.write(body, request.files, (body.get("flags") or 0) & (COMPONENTS_V2 | SUPPRESS_EMBEDS))
    channel.typing_until = 0  # a webhook's message does not end it
    return channel.publish(message).payload()


def _replied_to(channel, body):
    if not (reference := body.get("message_reference")):
        return None
    if not channel.allows(channel.sim.bot, "read_message_history"):
        raise Refused(403, 160002, "Cannot reply without permission to read message history")
    target = next((m for m in channel.messages if m.id == int(reference["message_id"])), None)
    optional = not reference.get("fail_if_not_exists", True)
    valid(target or optional, "message_reference", "Unknown message")
    return target


@route("PATCH", "/channels/{channel_id}/messages/{message_id}")
def edit_message(sim, request, channel_id, message_id):
    message = message_in(channel_for(sim, channel_id), message_id)
    if message.author is not sim.bot:
        raise Refused(403, 50005, "Cannot edit a message authored by another user")
    if request.files:
        message.channel.require("attach_files")
    return message.edit(request.body, request.files).payload()


@route("DELETE", "/channels/{channel_id}/messages/{message_id}")
def delete_message(sim, request, channel_id, message_id):
    message = message_in(channel_for(sim, channel_id), message_id)
    if message.author is not sim.bot:
        message.channel.require("manage_messages")
    message.remove()
