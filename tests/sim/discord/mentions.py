"""Whom a message pings."""

import re

from .errors import valid


def pinged(message, text, allowed):
    """People, roles and "everyone"; a bare id where the simulator knows no such person or role.

    Mention Everyone is taken as granted, since any server may grant it.
    """
    if allowed is None:
        by_webhook = message.webhook or message.interaction
        parse = ["users"] if by_webhook else ["users", "roles", "everyone"]
        allowed = {"parse": parse, "replied_user": True}
    parse = allowed.get("parse", ())
    guild = message.channel.guild
    found = set()
    for kind, pattern, directory in (
        ("users", r"<@!?(\d+)>", message.channel.sim.users),
        ("roles", r"<@&(\d+)>", guild.roles if guild else {}),
    ):
        listed = {int(each) for each in allowed.get(kind) or ()}
        valid(not (listed and kind in parse), "allowed_mentions", f"{kind} is given twice.")
        ids = map(int, re.findall(pattern, text))
        found |= {directory.get(each, each) for each in ids if kind in parse or each in listed}
    if "everyone" in parse and re.search(r"@(everyone|here)", text):
        found.add("everyone")
    if message.reply_to and message.reply_to.author and allowed.get("replied_user"):
        found.add(message.reply_to.author)
    return found
