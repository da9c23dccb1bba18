"""The application, its commands and emoji; users and servers."""

import re

from ..cdn import decode_image
from ..commands import SLASH, check_registration
from ..errors import Refused, known, valid
from .table import route


@route("GET", "/users/@me")
def current_user(sim, request):
    return sim.bot.payload()


@route("GET", "/users/{user_id}")
def get_user(sim, request, user_id):
    return known(sim.users.get(int(user_id)), 10013, "User").payload()


@route("POST", "/users/@me/channels")
def open_dm(sim, request):
    return known(sim.users.get(int(request.body["recipient_id"])), 10013, "User").dm.payload()


@route("GET", "/users/@me/guilds")
def list_guilds(sim, request):
    return [{"id": str(guild.id), "name": guild.name} for guild in sim.guilds.values()]


@route("GET", "/applications/@me")
@route("GET", "/oauth2/applications/@me")
def current_application(sim, request):
    return sim.application()


@route("GET", "/gateway", needs_token=False)
@route("GET", "/gateway/bot")
def gateway(sim, request):
    remaining = 1000 - sim.gateway.identifies
    limit = {"total": 1000, "remaining": remaining, "reset_after": 0, "max_concurrency": 1}
    return {"url": sim.gateway_url, "shards": 1, "session_start_limit": limit}


def _guild(sim, guild_id):
    return known(sim.guilds.get(int(guild_id)), 10004, "Guild")


@route("GET", "/guilds/{guild_id}")
def get_guild(sim, request, guild_id):
    return _guild(sim, guild_id).payload()


@route("GET", "/guilds/{guild_id}/members/{user_id}")
def get_member(sim, request, guild_id, user_id):
    return known(_guild(sim, guild_id).members.get(int(user_id)), 10007, "Member").payload()


@route("GET", "/guilds/{guild_id}/threads/active")
def active_threads(sim, request, guild_id):
    threads = _guild(sim, guild_id).active_threads
    return {"threads": [thread.payload() for thread in threads], "members": []}


@route("GET", "/applications/{application_id}/commands")
@route("GET", "/applications/{application_id}/guilds/{guild_id}/commands")
def list_commands(sim, request, application_id, guild_id=None):
    if int(application_id) != sim.bot.id:
        raise Refused(403, 50001, "Missing Access")
    if guild_id is None:
        return sim.commands
    return sim.guild_commands.setdefault(_guild(sim, guild_id).id, [])


@route("PUT", "/applications/{application_id}/commands")
@route("PUT", "/applications/{application_id}/guilds/{guild_id}/commands")
def overwrite_commands(sim, request, application_id, guild_id=None):
    registered = list_commands(sim, request, application_id, guild_id)
    check_registration(request.body)
    ids = {(command["type"], command["name"]): command["id"] for command in registered}
    registered.clear()
    for given in request.body:
        command = {"type": SLASH, "description": "", "application_id": application_id} | given
        command["id"] = ids.get((command["type"], command["name"])) or str(sim.new_id())
        command["version"] = str(sim.new_id())
        if command.get("default_member_permissions") is not None:
            command["default_member_permissions"] = str(command["default_member_permissions"])
        registered.append(command | ({"guild_id": guild_id} if guild_id else {}))
    sim.command_syncs += 1
    return registered


@route("GET", "/applications/{application_id}/emojis")
def list_emojis(sim, request, application_id):
    return {"items": list(sim.emojis.values())}


@route("POST", "/applications/{application_id}/emojis")
def create_emoji(sim, request, application_id):
    name = request.body["name"]
    data, _ = decode_image(request.body["image"], "image")
    valid(re.fullmatch(r"[A-Za-z0-9_]{2,32}", name), "name", "Must be 2 to 32 word characters.")
    valid(all(each["name"] != name for each in sim.emojis.values()), "name", "Is already taken.")
    valid(len(data) <= 256 * 1024, "image", "File cannot be larger than 256.0 kb.")
    if len(sim.emojis) >= 2000:
        raise Refused(400, 30008, "Maximum number of emojis reached (2000)")
    emoji_id = str(sim.new_id())
    sim.cdn.files[f"/emojis/{emoji_id}.png"] = sim.cdn.files[f"/emojis/{emoji_id}.webp"] = data
    sim.emojis[emoji_id] = {"id": emoji_id, "name": name, "animated": False, "available": True}
    return sim.emojis[emoji_id]


@route("DELETE", "/applications/{application_id}/emojis/{emoji_id}")
def delete_emoji(sim, request, application_id, emoji_id):
    known(sim.emojis.pop(emoji_id, None), 10014, "Emoji")
    del sim.cdn.files[f"/emojis/{emoji_id}.png"], sim.cdn.files[f"/emojis/{emoji_id}.webp"]
