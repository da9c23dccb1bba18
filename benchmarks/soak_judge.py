"""Judges a soak from what was sent, what the model wrote, Discord's screen and the database file.

It imports nothing from the bot.
"""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

POST, REPLY = re.compile(r"\bpost(\d+)\b"), re.compile(r"\breply(\d+)\b")
FAULTS = (
    *("lost", "doubled", "out of order", "unanswered", "answered twice", "not whole"),
    *("wrong on screen", "stale buttons", "extra title cards", "database"),
)


@dataclass(frozen=True)
class Written:
    """One answer of the model's, and the posts that its prompt held."""

    text: str
    saw: frozenset[int]


@dataclass(frozen=True)
class Seen:
    """A place at the end."""

    id: int
    sent: Sequence[int]  # the numbers of its posts
    words: Sequence[str]  # the characters' messages
    buttons: Sequence[int]  # which of those have any
    title_cards: int


def judge(database: Path, places: Sequence[Seen], written: Mapping[int, Written]) -> Counter[str]:
    with closing(sqlite3.connect(database)) as db:
        faults = Counter(fault for place in places for fault in _in_place(db, place, written))
        sound = db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        faults["database"] += (not sound) + len(db.execute("PRAGMA foreign_key_check").fetchall())
        unfinished = """SELECT id FROM timelines WHERE owed IS NOT NULL OR undelivered = 1
                        UNION ALL SELECT message_id FROM inbox WHERE waiting = 1"""
        faults["unanswered"] += len(db.execute(unfinished).fetchall())
    return +faults


def _in_place(db: sqlite3.Connection, place: Seen, written: Mapping[int, Written]) -> Iterator[str]:
    story = db.execute(
        """WITH RECURSIVE walk (id) AS (
               SELECT head_id FROM timelines WHERE place_id = ?
               UNION ALL SELECT parent_id FROM turns JOIN walk USING (id))
           SELECT kind, text FROM turns JOIN walk USING (id)
           WHERE kind <> 'change' ORDER BY depth""",
        [place.id],
    ).fetchall()
    everywhere = db.execute(
        """SELECT text FROM turns JOIN timelines USING (story_id)
           WHERE place_id = ? AND kind = 'post'""",
        [place.id],
    ).fetchall()
    heard = [_number(POST, text) for kind, text in story if kind == "post"]
    yield from ("lost" for each in place.sent if each not in heard)
    counts = Counter(_number(POST, text) for (text,) in everywhere)
    yield from ("doubled" for each, n in counts.items() if n > 1 or each not in place.sent)
    yield from ("out of order" for before, after in pairwise(heard) if before > after)
    yield from _in_replies(story, written)
    told = " ".join(text for kind, text in story if kind != "post")
    if " ".join(place.words).split() != told.split():
        yield "wrong on screen"
    if heard and list(place.buttons) != [len(place.words) - 1]:  # a first scene may have its own
        yield "stale buttons"
    yield from ["extra title cards"] * (place.title_cards - 1)


def _in_replies(story: list[tuple[str, str]], written: Mapping[int, Written]) -> Iterator[str]:
    waiting: list[int] = []
    for kind, text in story:
        if kind == "post":
            waiting.append(_number(POST, text))
        elif kind == "reply":
            reply = written.get(_number(REPLY, text), Written("", frozenset()))
            if not waiting:
                yield "answered twice"
            if reply.text.split() != text.split():
                yield "not whole"
            yield from ("unanswered" for each in waiting if each not in reply.saw)
            waiting = []
    yield from ["unanswered"] * len(waiting)


def _number(mark: re.Pattern[str], text: str) -> int:
    return int(found[1]) if (found := mark.search(text)) else -1
