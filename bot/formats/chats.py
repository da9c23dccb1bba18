"""SillyTavern's chat logs: an optional header, then one message a line."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from bot.domain.chat_log import ChatLog, LoggedMessage
from bot.errors import BadFile
from bot.formats import files
from bot.formats.documents import (
    Fields,
    as_flag,
    as_integer,
    as_list,
    as_number,
    as_text,
    check_values,
    one_line,
    parse_json,
)
from bot.formats.files import ChatFile
from bot.formats.stories.file import DATA_URL

ATTACHMENTS_LEFT_OUT = "Pictures and files attached to messages are left out."

_HEADER_FIELDS = {"user_name", "character_name", "chat_metadata"}
_CHAT_LINE = re.compile(r'\s*\{.*?"(mes|chat_metadata|character_name)"\s*:')
# Not splitlines(), which also breaks at characters that JSON allows inside a string.
_LINE = re.compile(r"[^\r\n]+")

_LATEST = 32_503_680_000  # the year 3000
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_STAMP = re.compile(r"(\d{4})-(\d\d?)-(\d\d?) ?@(\d\d?)h ?(\d\d?)m ?(\d\d?)s ?(?:(\d{1,3})ms)?")
# Not strptime, whose month names follow the machine's locale.
_SPOKEN_DATE = re.compile(r"([a-z]{3})[a-z]* (\d\d?), (\d{4}),? (\d\d?):(\d\d)\s?(?:([ap])m)?")


def looks_like_chat(text: str) -> bool:
    return any(_CHAT_LINE.match(line[0]) for line in islice(_LINE.finditer(text.lstrip()), 3))


def is_chat_record(record: Any) -> bool:
    return isinstance(record, dict) and ("mes" in record or not _HEADER_FIELDS.isdisjoint(record))


def read_lines(text: str) -> ChatFile:
    return read_records(_records(text), "line")


def read_records(records: Iterable[tuple[int, Any]], unit: str) -> ChatFile:
    header = Fields(None)
    messages: list[LoggedMessage] = []
    attachments = False
    for count, (number, record) in enumerate(records):
        if isinstance(record, dict) and ("mes" in record or "swipes" in record):
            messages.append(_read_message(Fields(record)))
            files.check_count(len(messages), files.MAX_MESSAGES, "messages")
            extra = Fields(record.get("extra"))
            if messages[-1].picture is None:
                attachments |= bool(extra.take("image", "file", "media", "files"))
        elif count == 0 and is_chat_record(record):
            header = Fields(record)
        else:
            raise BadFile(
                f'This chat is damaged at {unit} {number}: that is not a message (no "mes"). '
                f"Mend or delete the {unit}."
            )
    warnings = [ATTACHMENTS_LEFT_OUT] * attachments
    if header.child("chat_metadata").take("note_prompt"):
        warnings.append("The chat's author's note is left out.")
    log = ChatLog(
        character_name=_name(header.text("character_name"), messages, from_user=False),
        user_name=_name(header.text("user_name"), messages, from_user=True),
        messages=tuple(messages),
    )
    return ChatFile(format="sillytavern-jsonl", warnings=tuple(warnings), log=log)


def write_records(log: ChatLog) -> Iterator[dict[str, Any]]:
    yield {"user_name": log.user_name, "character_name": log.character_name, "chat_metadata": {}}
    for message in log.messages:
        date = {} if message.sent_at is None else {"send_date": write_date(message.sent_at)}
        record: dict[str, Any] = {
            "name": message.name,
            "is_user": message.from_user,
            "is_system": message.hidden,
            **date,
            "mes": message.text,
            "extra": {} if message.picture is None else _as_media(message.picture, message.text),
        }
        if len(message.takes) > 1:
            record["swipes"], record["swipe_id"] = message.takes, message.chosen
            record["swipe_info"] = [{**date, "extra": {}}] * len(message.takes)
        yield record


def _as_media(picture: Mapping[str, str], title: str) -> dict[str, Any]:
    details = dict(picture)
    jpeg = details.pop("jpeg", "")
    media = [{"type": "image", "url": DATA_URL + jpeg, "title": title}] if jpeg else []
    return {"media": media, "inline_image": True, "greenroom_picture": details}


def _our_picture(extra: Any) -> dict[str, str] | None:
    match extra:
        case {"greenroom_picture": dict(details), "media": [{"url": str(url)}, *_]} if (
            url.startswith(DATA_URL)
        ):
            return details | {"jpeg": url.removeprefix(DATA_URL)}
        case {"greenroom_picture": dict()}:
            return {}
    return None


def _records(text: str) -> Iterator[tuple[int, Any]]:
    ending = "\n" if "\n" in text else "\r"
    files.check_count(text.count(ending), 3 * files.MAX_MESSAGES, "lines")
    check_values(text, files.MAX_CHAT_VALUES)
    for number, line in enumerate(text.split(ending), 1):
        if line := line.strip(" \t\r\0\x1a\ufeff"):
            yield number, parse_json(line, first_line=number)


def _read_message(own: Fields) -> LoggedMessage:
    takes = [_take_text(take) for take in as_list(own.take("swipes"))] or [""]
    chosen = as_integer(own.take("swipe_id"))
    # `mes` is what was on screen: an edit may not have reached its swipe.
    if own.rest.get("mes") is not None:
        shown = _take_text(own.take("mes"))
        if chosen is None or chosen >= len(takes):
            chosen = takes.index(shown) if shown in takes else len(takes) - (takes == [""])
        takes[chosen : chosen + 1] = [shown]
    return LoggedMessage(
        name=one_line(own.text("name")),
        from_user=bool(as_flag(own.take("is_user"))),
        takes=tuple(takes),
        chosen=min(chosen or 0, len(takes) - 1),
        hidden=bool(as_flag(own.take("is_system"))),
        sent_at=read_date(own.take("send_date")),
        picture=_our_picture(own.rest.get("extra")),
    )


def _take_text(text: Any) -> str:
    return as_text(text.get("message") if isinstance(text, dict) else text)  # Chub wraps it


def _name(stated: str, messages: list[LoggedMessage], from_user: bool) -> str:
    if stated != "unused" and (name := one_line(stated)):
        return name
    speakers = (each.name for each in messages if each.from_user == from_user and not each.hidden)
    return next(filter(None, speakers), "User" if from_user else "Character")


def read_date(value: Any) -> float | None:
    """Unix seconds, from any way that these programs write a date. No zone means UTC."""
    if (number := as_number(value)) is not None:
        seconds = number / 1000 if number > _LATEST else number
    else:
        try:
            moment = _parse_date(value.strip() if isinstance(value, str) else "")
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            return None
    return seconds if 0 <= seconds <= _LATEST else None


def write_date(seconds: float) -> str:
    moment = datetime.fromtimestamp(seconds, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _parse_date(text: str) -> datetime:
    if stamp := _STAMP.fullmatch(text):
        year, month, day, hour, minute, second, milliseconds = map(int, stamp.groups("0"))
        return datetime(year, month, day, hour, minute, second, milliseconds * 1000)
    if spoken := _SPOKEN_DATE.fullmatch(text.lower()):
        day, year, hour, minute = map(int, spoken.group(2, 3, 4, 5))
        if spoken[6]:
            hour = hour % 12 + (12 if spoken[6] == "p" else 0)
        return datetime(year, _MONTHS.index(spoken[1]) + 1, day, hour, minute)
    return datetime.fromisoformat(text)
