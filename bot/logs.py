"""The log, as plain or JSON lines. Whatever library writes to it, it holds no text or secret."""

import json
import logging
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Literal

from bot.errors import log_fault, trace_of

Style = Literal["bare", "plain", "json"]

OURS = ("bot", "cogs")
WITHHELD = "[withheld]"
SHORTEST_SECRET = 8  # a key such as "none" is a placeholder, and would be found in every line
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}
_PLACEHOLDER = re.compile(r"%[-#0 +]*\d*(?:\.\d+)?[a-z%]")

log = logging.getLogger(__name__)
_subject: ContextVar[Mapping[str, object] | None] = ContextVar("subject", default=None)


@contextmanager
def about(**ids: object) -> Iterator[None]:
    """Adds these fields to every line that is logged inside."""
    token = _subject.set(ids)
    try:
        yield
    finally:
        _subject.reset(token)


def log_to_stderr(level: int | str, style: Style, secrets: Iterable[str] = ()) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Lines(style, secrets))
    logging.basicConfig(handlers=[handler])
    for package in OURS:
        logging.getLogger(package).setLevel(level)
    # Libraries stay at WARNING or above: below it they quote every request.
    logging.getLogger().setLevel(max(logging.WARNING, logging.getLogger("bot").level))
    # Python would print these itself, each with its message.
    logging.captureWarnings(True)
    logging.raiseExceptions = False
    sys.unraisablehook = lambda lost: _stray("a clean-up", lost.exc_value)
    threading.excepthook = lambda lost: _stray("a thread", lost.exc_value)


def _stray(what: str, error: BaseException | None) -> None:
    if error:
        log_fault(log, what, error)


class Lines(logging.Formatter):
    def __init__(self, style: Style, secrets: Iterable[str] = ()) -> None:
        super().__init__()
        self._kind = style
        self._secrets = [each for each in secrets if len(each) >= SHORTEST_SECRET]

    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.partition(".")[0] in OURS
        message = record.getMessage() if ours else _without_values(record)
        if record.exc_info and (error := record.exc_info[1]):
            message += f": {trace_of(error)}"
        for secret in self._secrets:
            message = message.replace(secret, WITHHELD)
        if self._kind == "bare":
            return message
        headline, _, trace = message.partition("\n")
        fields = _fields(record) if ours else {"event": "library"}
        event = fields.pop("event", "notice")
        if self._kind == "json":
            time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
            head = {"time": time, "level": record.levelname.lower(), "logger": record.name}
            fields |= {"trace": trace} if trace else {}
            return json.dumps({**head, "event": event, "message": headline, **fields}, default=str)
        line = [self.formatTime(record, "%Y-%m-%d %H:%M:%S"), record.levelname, headline]
        line += [f"{name}={value}" for name, value in fields.items()]
        return f"{' '.join(line)}\n{trace}".rstrip()


def _fields(record: logging.LogRecord) -> dict[str, object]:
    # Ids are strings, since most readers of JSON round a 64-bit number.
    fields: dict[str, object] = {name: str(id_) for name, id_ in (_subject.get() or {}).items()}
    for name, value in vars(record).items():
        if name not in _STANDARD and value is not None:
            fields[name] = round(value, 3) if isinstance(value, float) else value
    return fields


def _without_values(record: logging.LogRecord) -> str:
    """A library's own words and numbers. What it quotes may be a post, or a URL with a token."""
    library, template = record.name.partition(".")[0], str(record.msg)
    if library == "asyncio":  # it has already filled in each callback's arguments
        return f"asyncio: {re.split(r'[^A-Za-z .]', template)[0].strip()}"
    if not (record.args or library == "discord"):  # so nothing tells its words from the quoted
        return f"{record.name}: {WITHHELD}, from {record.filename} line {record.lineno}"
    values = iter(record.args if isinstance(record.args, tuple) else ())

    def fill(placeholder: re.Match[str]) -> str:
        if placeholder[0] == "%%":
            return "%"
        value = next(values, None)
        if isinstance(value, float):
            return f"{value:.2f}"
        return str(value) if isinstance(value, int) else WITHHELD

    return f"{record.name}: {_PLACEHOLDER.sub(fill, template)}"
