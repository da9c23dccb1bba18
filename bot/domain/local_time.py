"""A player's time zone, from what they type, and the time there."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from bot.domain.base import DAY, HOUR, time_span
from bot.domain.names import matching, name_key
from bot.errors import Refusal

MAX_TYPED = 60
_NO_ZONE = ("", "auto", "none", "off")
_OFFSET = re.compile(r"(?:utc|gmt)? ?([+-]) ?(\d\d?)(?:[:.]?(00|30|45)|[.,](5))?", re.IGNORECASE)
# fmt: off
# What people call a zone, where the database has no such name, or one with no summer time.
_ALSO_CALLED = {
    "America/Los_Angeles": "pst, pdt, pt, pacific, california, san francisco, seattle",
    "America/Denver": "mst, mdt, mt, mountain",
    "America/Chicago": "cst, cdt, ct, central, texas, houston, dallas",
    "America/New_York": "est, edt, et, eastern, nyc, boston, miami, atlanta, florida",
    "America/Mexico_City": "mexico",
    "America/Sao_Paulo": "brazil, brt, brasilia, rio de janeiro",
    "America/Argentina/Buenos_Aires": "argentina",
    "Europe/London": "uk, bst, britain, england, scotland, wales, united kingdom",
    "Europe/Berlin": "cet, cest, germany, munich, hamburg",
    "Europe/Athens": "eet, eest, greece",
    "Europe/Dublin": "ireland", "Europe/Paris": "france", "Europe/Madrid": "spain, barcelona",
    "Europe/Rome": "italy, milan", "Europe/Amsterdam": "netherlands", "Europe/Kyiv": "ukraine",
    "Europe/Stockholm": "sweden", "Europe/Moscow": "msk",
    "Asia/Kolkata": "ist, india, delhi, new delhi, mumbai, bangalore",
    "Asia/Shanghai": "china, beijing", "Asia/Tokyo": "jst, japan, osaka",
    "Asia/Seoul": "kst, korea, south korea", "Asia/Manila": "philippines",
    "Australia/Sydney": "aest, aedt", "Pacific/Auckland": "nzst, nzdt, new zealand",
    "UTC": "utc, gmt",
}
COMMON = (
    "America/Los_Angeles", "America/Denver", "America/Chicago", "America/New_York",
    "America/Mexico_City", "America/Sao_Paulo", "Europe/London", "Europe/Berlin", "Europe/Athens",
    "Europe/Moscow", "Africa/Lagos", "Asia/Dubai", "Asia/Kolkata", "Asia/Jakarta", "Asia/Shanghai",
    "Asia/Manila", "Asia/Tokyo", "Australia/Sydney", "Pacific/Auckland", "UTC",
)
# fmt: on


def zone_named(typed: str) -> str:
    """As it is stored: a name such as “Europe/Berlin”, an offset such as “UTC+2”, or blank."""
    typed = " ".join(typed[:MAX_TYPED].replace("\N{MINUS SIGN}", "-").split())
    if typed.lower() in _NO_ZONE:
        return ""
    if found := _exactly(typed):
        return found
    near = " or ".join(zones_like(typed)[:3])
    raise Refusal(
        f"There is no time zone “{typed}”. "
        + (f"Did you mean {near}?" if near else "Give a large city near you, or one such as UTC+2.")
    )


def zones_like(typed: str) -> list[str]:
    """For an autocomplete, the likeliest first."""
    if not (typed := typed[:MAX_TYPED].strip()):
        return list(COMMON)
    names = _names()
    found = [_exactly(typed), *(names[key] for key in matching(names, _key(typed), str))]
    return [each for each in dict.fromkeys(found) if each]


def zone_of(name: str) -> tzinfo:
    """UTC for a blank one, or one that is not known."""
    if (offset := _offset(name)) is not None:
        return timezone(offset)
    return ZoneInfo(known) if name and (known := _exactly(name)) else UTC


def local(at: float, zone: str) -> datetime:
    return datetime.fromtimestamp(at, zone_of(zone))


def real_span(seconds: float) -> str:
    """As a model is told it. In hours up to two days, since "1 day" may be the day before
    yesterday, and in days up to two weeks, so that it can work out the weekday."""
    if seconds < 1.5 * HOUR:
        return f"{round(seconds / 60)} minutes" if seconds >= 90 else ""
    if seconds < 2 * DAY:
        return f"{round(seconds / HOUR)} hours"
    return f"{round(seconds / DAY)} days" if seconds < 14 * DAY else time_span(seconds)


def _exactly(typed: str) -> str | None:
    if (offset := _offset(typed)) is None:
        return None if _OFFSET.fullmatch(typed) else _names().get(_key(typed))
    hours, minutes = divmod(abs(int(offset.total_seconds())) // 60, 60)
    sign = "-" if offset < timedelta() else "+"
    return f"UTC{sign}{hours}{f':{minutes}' if minutes else ''}" if offset else "UTC"


def _offset(typed: str) -> timedelta | None:
    if not (found := _OFFSET.fullmatch(typed)):
        return None
    sign, hours, minutes, half = found.groups()
    offset = timedelta(hours=int(hours), minutes=30 if half else int(minutes or 0))
    offset = -offset if sign == "-" else offset
    return offset if timedelta(hours=-12) <= offset <= timedelta(hours=14) else None


def _key(name: str) -> str:
    letters = unicodedata.normalize("NFD", name.replace("_", " "))
    return name_key(re.sub("[\u0300-\u036f]", "", letters)).removesuffix(" time")


@cache
def _names() -> dict[str, str]:
    """By whole name and by city. The Etc zones are left out, since their signs are reversed."""
    listed = files("tzdata").joinpath("zones").read_text().split()
    zones = sorted(each for each in listed if not re.match("Etc/|GMT|Factory", each))
    zones = [*COMMON, *zones]
    names: dict[str, str] = {}
    for zone, called in _ALSO_CALLED.items():
        names |= dict.fromkeys(called.split(", "), zone)
    for zone in zones:
        names.setdefault(_key(zone.rpartition("/")[2]), zone)
    for zone in zones:
        names.setdefault(_key(zone), zone)
    return names
