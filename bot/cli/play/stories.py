"""Listing, resuming, deleting, exporting, importing and mapping stories."""

import asyncio
import time
from itertools import count
from pathlib import Path

from bot.charts.story_map import Mark, Stop
from bot.cli.play.session import PLACE, Command, Session, read_upload
from bot.engine.transfer.export import Export, Format
from bot.errors import Refusal

MOST_MARKS = 60

_FORMATS: dict[str, Format] = {
    "html": "html",
    "markdown": "markdown",
    "md": "markdown",
    "jsonl": "jsonl",
    "json": "json",
}
_SIGNS = {Mark.START: "○", Mark.FORK: "┆", Mark.HERE: "▶", Mark.BRANCH: "●", Mark.CHECKPOINT: "■"}


async def _list(session: Session, _: str) -> None:
    lines = [
        f"{number:3}. {each.title}, turn {each.depth:,}, played "
        + time.strftime("%Y-%m-%d %H:%M", time.localtime(each.played_at))
        + (" (this one)" if each.place else "")
        for number, each in enumerate(await session.engine.stories.of(session.actor), 1)
    ]
    session.note("\n".join(lines) or "You have no stories. Begin one with /play.")


async def _resume(session: Session, which: str) -> None:
    timeline = await session.engine.stories.find(session.actor, which)
    session.note(f"Resuming {timeline.title}.")
    await session.engine.stories.resume(session.actor, timeline.id, PLACE)


async def _delete(session: Session, which: str) -> None:
    timeline = await session.engine.stories.own(session.actor, PLACE.id, which)
    consequence = await session.engine.removal.consequence(timeline)
    if await session.confirm(f"Delete {timeline.title}? {consequence}"):
        await session.engine.removal.delete(session.actor, timeline.id)
        onward = " Go on with /play or /story resume." if timeline.place else ""
        session.note(f"Deleted {timeline.title}.{onward}")


async def _export(session: Session, rest: str) -> None:
    word, _, name = rest.partition(" ")
    if not (format := _FORMATS.get(word.lower())):
        name = rest
        format = _FORMATS.get(name.strip("'\"").rpartition(".")[2].lower() or "html")
    if format is None:
        raise Refusal("Choose html, markdown, jsonl or json, or a file name that ends in one.")
    export = await session.engine.exports.export(session.actor, PLACE.id, format)
    path = await asyncio.to_thread(save_export, export, name.strip())
    session.note(f"Wrote {path}\n{export.note}".strip())


def save_export(export: Export, name: str) -> Path:
    """Never over another file: a name that is taken gets a number."""
    wanted = Path(name.strip("'\"")).expanduser()
    path = wanted = wanted / export.filename if wanted.is_dir() else wanted
    numbers = count(2)
    while True:
        try:
            with path.open("xb") as file:
                file.write(export.data)
            return path.resolve()
        except FileExistsError:
            path = wanted.with_stem(f"{wanted.stem}-{next(numbers)}")
        except OSError as error:
            raise Refusal(f"Cannot write {path}: {error.strerror}.") from None


async def _import(session: Session, rest: str) -> None:
    engine, actor = session.engine, session.actor
    name, _, character = (part.strip() for part in rest.partition("|"))
    character = character.removeprefix("character ")
    entry = await engine.catalogue.find(actor.realm, "character", character) if character else None
    arrival = await engine.imports.read(actor, *await read_upload(name), entry)
    await engine.imports.begin(actor, arrival, PLACE)
    session.note(arrival.report)


async def _map(session: Session, _: str) -> None:
    drawn = await session.engine.maps.of(session.actor, PLACE.id, MOST_MARKS)
    lines = [_line(stop, drawn.stops[stop.after or 0]) for stop in drawn.stops]
    session.note("\n".join([*lines, drawn.footnote]).rstrip())


def _line(stop: Stop, before: Stop) -> str:
    lanes = "│ " * before.lane + "├─" * (stop.lane - before.lane)
    name = f": {stop.name}" if stop.name else ""
    return f"{lanes}{_SIGNS[stop.mark]} {stop.mark}{name} (turn {stop.depth:,})"


COMMANDS = [
    Command("story list", "", "See your stories", _list),
    Command("story resume", "NUMBER or TITLE", "Go on with one of them", _resume),
    Command("story delete", "[NUMBER or TITLE]", "Delete this story, or another", _delete),
    Command("story export", "[html, markdown, jsonl or json] [FILE]", "Write a file", _export),
    Command("story import", "FILE [| CHARACTER]", "Play on from a JSON or JSONL file", _import),
    Command("story map", "", "See this story's branches and checkpoints", _map),
]
