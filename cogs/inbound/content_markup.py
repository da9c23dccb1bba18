"""Discord's own markup as words that a character can read."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime

import discord

_MARKUP = re.compile(
    r"<(?:(?P<sign>@[!&]?|#)(?P<id>\d{1,20})"
    r"|a?(?P<emoji>:\w{1,32}:)\d{1,20}"
    r"|t:(?P<seconds>-?\d{1,13})(?::(?P<style>[a-zA-Z]))?"
    r"|(?P<command>/[\w -]{1,100}):\d{1,20})>"
)
_DATE, _TIME = "%d %B %Y", "%H:%M UTC"
_STYLES = {"d": _DATE, "D": _DATE, "t": _TIME, "T": _TIME}


def readable(text: str, people: Mapping[int, str], guild: discord.Guild | None) -> str:
    def words(found: re.Match[str]) -> str:
        if found["seconds"]:
            return _moment(int(found["seconds"]), found["style"])
        if not found["sign"]:
            return found["emoji"] or found["command"]
        target = int(found["id"])
        if found["sign"] == "#":
            channel = guild.get_channel_or_thread(target) if guild else None
            return f"#{channel.name}" if channel else "somewhere"
        if found["sign"] == "@&":
            role = guild.get_role(target) if guild else None
            return role.name if role else "someone"
        return people.get(target, "someone")

    return _MARKUP.sub(words, text)


def _moment(seconds: int, style: str | None) -> str:
    try:
        moment = datetime.fromtimestamp(seconds, UTC)
    except (OverflowError, OSError, ValueError):
        return "some time"
    return moment.strftime(_STYLES.get(style or "", f"{_DATE}, {_TIME}"))
