"""Channel webhooks, and interaction follow-ups, which share their routes."""

from ..errors import Refused, known
from ..limits import COMPONENTS_V2, check_url, check_webhook_name
from ..messages import Message
from ..webhooks import Webhook
from .table import channel_for, message_in, route
from .threads import open_post


def _webhook_channel(sim, channel_id):
    channel = channel_for(sim, channel_id)
    if channel.kind not in ("text", "forum", "voice"):
        raise Refused(400, 50024, "Cannot execute action on this channel type")
    channel.require("manage_webhooks")
    return channel


def _webhook(sim, webhook_id, token):
    webhook = known(sim.webhooks.get(int(webhook_id)), 10015, "Webhook")
    if token is None:
        webhook.channel.require("manage_webhooks")
    elif token != webhook.token:
        raise Refused(401, 50027, "Invalid Webhook Token")
    return webhook


def _interaction(sim, webhook_id, token):
    if int(webhook_id) != sim.bot.id:
        return None
    interaction = known(sim.interactions.get(token), 10015, "Webhook")
    interaction.check_token()
    return interaction


def _destination(webhook, request):
    if "thread_id" not in request.query:
        return webhook.channel
    wanted = int(request.query["thread_id"])
    thread = next((each for each in webhook.channel.threads if each.id == wanted), None)
    if thread is None:
        raise Refused(400, 10003, "Unknown Channel")
    return thread


@route("GET", "/channels/{channel_id}/webhooks")
def list_webhooks(sim, request, channel_id):
    return [webhook.payload() for webhook in _webhook_channel(sim, channel_id).webhooks]


@route("POST", "/channels/{channel_id}/webhooks")
def create_webhook(sim, request, channel_id):
    channel = _webhook_channel(sim, channel_id)
    if len(channel.webhooks) >= 15:
        raise Refused(400, 30007, "Maximum number of webhooks reached (15)")
    return Webhook(channel, request.body).payload()


@route("GET", "/webhooks/{webhook_id}")
@route("GET", "/webhooks/{webhook_id}/{token}", needs_token=False)
def get_webhook(sim, request, webhook_id, token=None):
    return _webhook(sim, webhook_id, token).payload()


@route("PATCH", "/webhooks/{webhook_id}")
@route("PATCH", "/webhooks/{webhook_id}/{token}", needs_token=False)
def edit_webhook(sim, request, webhook_id, token=None):
    webhook = _webhook(sim, webhook_id, token)
    webhook.update(request.body)
    return webhook.payload()


@route("DELETE", "/webhooks/{webhook_id}")
@route("DELETE", "/webhooks/{webhook_id}/{token}", needs_token=False)
def delete_webhook(sim, request, webhook_id, token=None):
    _webhook(sim, webhook_id, token).remove()


@route("POST", "/webhooks/{webhook_id}/{token}", needs_token=False)
def execute(sim, request, webhook_id, token):
    body = request.body
    if interaction := _interaction(sim, webhook_id, token):
        return interaction.follow_up(body, request.files).payload()
    webhook = _webhook(sim, webhook_id, token)
    if body.get("username") is not None:
        check_webhook_name(body["username"], "username")
    if body.get("avatar_url"):
        check_url(body["avatar_url"], "avatar_url")
    channel = _posting_place(webhook, request)
    message = Message(channel, webhook=webhook)
    if body.get("thread_name"):
        message.id = channel.id
    message.author_name = (body.get("username") or webhook.name).strip()
    message.avatar_url = body.get("avatar_url") or webhook.avatar_url
    message.write(body, request.files, (body.get("flags") or 0) & COMPONENTS_V2)
    channel.publish(message)
    return message.payload() if request.query.get("wait", "").lower() in ("1", "true") else None


def _posting_place(webhook, request):
    channel, name = _destination(webhook, request), request.body.get("thread_name")
    if name and channel.parent:
        raise Refused(400, 220002, "Webhooks cannot have both a thread_name and a thread_id")
    if name and channel.kind != "forum":
        raise Refused(400, 220003, "Webhooks can only create threads in forum channels")
    if channel.kind == "forum":
        if not name:
            raise Refused(400, 220001, "Webhooks in forums need a thread_name or a thread_id")
        return open_post(channel, {"name": name}, request.body, request.files)
    if channel.locked:
        raise Refused(403, 160005, "Thread is locked")
    return channel


def _message(sim, request, webhook_id, token, message_id):
    if interaction := _interaction(sim, webhook_id, token):
        return interaction.find(message_id)
    webhook = _webhook(sim, webhook_id, token)
    message = message_in(_destination(webhook, request), message_id)
    return known(message if message.webhook is webhook else None, 10008, "Message")


@route("GET", "/webhooks/{webhook_id}/{token}/messages/{message}", needs_token=False)
def get_message(sim, request, *address):
    return _message(sim, request, *address).payload()


@route("PATCH", "/webhooks/{webhook_id}/{token}/messages/{message}", needs_token=False)
def edit_message(sim, request, *address):
    return _message(sim, request, *address).edit(request.body, request.files).payload()


@route("DELETE", "/webhooks/{webhook_id}/{token}/messages/{message}", needs_token=False)
def delete_message(sim, request, *address):
    _message(sim, request, *address).remove()
