"""The terminal's /checkpoint, /story and /picture."""

import asyncio
import time
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from bot.charts.story_map import MapStop, Mark
from bot.cli.play.session import PLACE, Command, Session, read_upload
from bot.domain.arcs import MEASURES
from bot.domain.budgets import credits_told
from bot.domain.state import FIELDS, RELATIONSHIP_FIELDS, field_named
from bot.engine.images.generate import EXTRA
from bot.engine.transfer.export import Export, Format
from bot.errors import Refusal

BARS = "▁▂▃▄▅▆▇█"

MOST_MARKS = 60

_FORMATS: dict[str, Format] = {
    "html": "html",
    "markdown": "markdown",
    "md": "markdown",
    "jsonl": "jsonl",
    "json": "json",
}
_SIGNS = {Mark.START: "○", Mark.FORK: "┆", Mark.HERE: "▶", Mark.BRANCH: "●", Mark.CHECKPOINT: "■"}


async def _save_checkpoint(session: Session, name: str) -> None:
    session.note(
        f"Saved “{await session.engine.stories.checkpoints.save(session.actor, PLACE.id, name)}”."
    )


async def _list_checkpoints(session: Session, _: str) -> None:
    saved = await session.engine.stories.checkpoints.all(session.actor, PLACE.id)
    lines = [f"{each.name} (turn {each.depth})" for each in saved]
    session.note("\n".join(lines) or "There are no checkpoints yet. Try /checkpoint save NAME.")


async def _restore(session: Session, name: str) -> None:
    checkpoint, turn = await session.engine.stories.checkpoints.find(session.actor, PLACE.id, name)
    await session.engine.stories.rewinding.restore(
        session.actor, PLACE.id, turn, f"“{checkpoint.name}”"
    )


async def _branch(session: Session, name: str) -> None:
    engine, actor = session.engine, session.actor
    checkpoint, turn = await engine.stories.checkpoints.find(actor, PLACE.id, name)
    _, title = await engine.stories.checkpoints.plan_branch(actor, PLACE.id, checkpoint.name)
    branch = await engine.stories.checkpoints.branch(actor, PLACE.id, turn, title)
    heading = f"A branch: {title}. The original is in /story list. The story so far:"
    session.note("\n".join([heading, *await engine.state.recaps.of(branch)]))
    await engine.stories.manager.resume(actor, branch.id, PLACE)


async def _delete_checkpoint(session: Session, name: str) -> None:
    checkpoint, _ = await session.engine.stories.checkpoints.find(session.actor, PLACE.id, name)
    if await session.confirm(f"Delete the checkpoint “{checkpoint.name}”?"):
        await session.engine.stories.checkpoints.delete(session.actor, PLACE.id, name)
        session.note(f"Deleted “{checkpoint.name}”.")


async def _catch_up(session: Session) -> None:
    """A person can ask again in a moment, but a script cannot."""
    if not session.interactive:
        await session.engine.state.worker.settled()


def _sparkline(values: Sequence[int]) -> str:
    return "".join(BARS[value * len(BARS) // 101] for value in values)


async def _status(session: Session, character: str) -> None:
    await _catch_up(session)
    report = await session.engine.state.status.report(session.actor, PLACE.id, character)
    lines: list[str] = []
    for each, bond in report.bonds:
        details = report.lines(bond)
        if not lines and len(report.course) > 1:
            details += [
                f"{measure:8}{_sparkline([then.measures[measure] for then in report.course])}"
                for measure in MEASURES
            ]
        details += [f"- {each}" for each in report.details(bond)]
        lines += [f"{each.name} & {report.player.name}", *(f"  {line}" for line in details)]
    for label, texts in report.world.items():
        several = [f"{label}:", *(f"  - {text}" for text in texts)]
        lines += several if len(texts) > 1 else [f"{label}: {texts[0]}"]
    session.note("\n".join([*lines, report.advice]))


async def _set(session: Session, rest: str) -> None:
    words = rest.split()
    label = next(
        (f for f in FIELDS if [w.lower() for w in words[: f.count(" ") + 1]] == f.split()), ""
    )
    field = field_named(label or words[0])
    value, character = " ".join(words[label.count(" ") + 1 :]), ""
    if not value:
        raise Refusal("Write it as /story set FIELD VALUE, such as /story set location the pier")
    if field in RELATIONSHIP_FIELDS:
        value, _, character = value.partition("|")
    status = session.engine.state.status
    session.note(await status.set(session.actor, PLACE.id, field, value, character.strip()))


async def _recap(session: Session, _: str) -> None:
    await _catch_up(session)
    timeline = await session.engine.stories.manager.here(session.actor, PLACE.id)
    lines = await session.engine.state.recaps.of(timeline)
    session.note("\n".join(f"- {line}" for line in lines) or "Nothing has happened yet.")


async def _list_stories(session: Session, _: str) -> None:
    lines = [
        f"{number:3}. {each.title}, turn {each.depth:,}, played "
        + time.strftime("%Y-%m-%d %H:%M", time.localtime(each.played_at))
        + (" (this one)" if each.place else "")
        for number, each in enumerate(await session.engine.stories.manager.of(session.actor), 1)
    ]
    session.note("\n".join(lines) or "You have no stories. Begin one with /play.")


async def _resume(session: Session, which: str) -> None:
    timeline = await session.engine.stories.manager.find(session.actor, which)
    session.note(f"Resuming {timeline.title}.")
    await session.engine.stories.manager.resume(session.actor, timeline.id, PLACE)


async def _delete_story(session: Session, which: str) -> None:
    timeline = await session.engine.stories.manager.own(session.actor, PLACE.id, which)
    consequence = await session.engine.stories.deletion.consequence(timeline)
    if await session.confirm(f"Delete {timeline.title}? {consequence}"):
        await session.engine.stories.deletion.delete(session.actor, timeline.id)
        onward = " Go on with /play or /story resume." if timeline.place else ""
        session.note(f"Deleted {timeline.title}.{onward}")


async def _export(session: Session, rest: str) -> None:
    word, _, name = rest.partition(" ")
    if not (format := _FORMATS.get(word.lower())):
        name = rest
        format = _FORMATS.get(name.strip("'\"").rpartition(".")[2].lower() or "html")
    if format is None:
        raise Refusal("Choose html, markdown, jsonl or json, or a file name that ends in one.")
    export = await session.engine.transfer.exports.export(session.actor, PLACE.id, format)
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
    entry = (
        await engine.catalogue.browse.find(actor.realm, "character", character)
        if character
        else None
    )
    arrival = await engine.transfer.imports.read(actor, *await read_upload(name), entry)
    await engine.transfer.imports.begin(actor, arrival, PLACE)
    session.note(arrival.report)


async def _map(session: Session, _: str) -> None:
    drawn = await session.engine.stories.maps.of(session.actor, PLACE.id, MOST_MARKS)
    lines = [_map_line(stop, drawn.stops[stop.after or 0]) for stop in drawn.stops]
    session.note("\n".join([*lines, drawn.footnote]).rstrip())


def _map_line(stop: MapStop, before: MapStop) -> str:
    lanes = "│ " * before.lane + "├─" * (stop.lane - before.lane)
    name = f": {stop.name}" if stop.name else ""
    return f"{lanes}{_SIGNS[stop.mark]} {stop.mark}{name} (turn {stop.depth:,})"


async def _picture(session: Session, wish: str) -> None:
    engine, actor = session.engine, session.actor
    if not engine.image_server.configured:
        portrait = await engine.images.portraits.at(actor, PLACE.id, wish)
        session.note(portrait.told)
        if portrait.png:
            await _write(session, Export("portrait.png", portrait.png))
        return
    if caveat := await engine.images.generator.preview(actor, PLACE.id, wish):
        session.note(caveat)
    if price := engine.images.generator.price:
        quote = await engine.budgets.credits.quote(actor, EXTRA, price)
        session.note(f"This costs {credits_told(price)}, and you have {quote.balance:,}.")
        if not await session.confirm("Draw it? If it fails, you pay nothing."):
            return
    with session.status("Drawing this moment") as on_progress:
        drawing = await engine.images.generator.draw(actor, PLACE.id, wish, on_progress)
    await _write(session, Export("picture.jpg", drawing.jpeg))


async def _write(session: Session, file: Export) -> None:
    session.note(f"Wrote {await asyncio.to_thread(save_export, file, '')}")


COMMANDS = [
    Command("checkpoint save", "NAME", "Save this moment", _save_checkpoint),
    Command("checkpoint list", "", "See this story's checkpoints", _list_checkpoints),
    Command("checkpoint restore", "NAME", "Go back to one; the present is saved first", _restore),
    Command("checkpoint branch", "NAME", "Play on from one as a separate story", _branch),
    Command("checkpoint delete", "NAME", "Delete one", _delete_checkpoint),
    Command("story status", "[CHARACTER]", "See your relationship, and the world", _status),
    Command("story set", "FIELD VALUE [| CHARACTER]", f"Correct: {', '.join(FIELDS)}", _set),
    Command("story recap", "", "Read the story so far", _recap),
    Command("story list", "", "See your stories", _list_stories),
    Command("story resume", "NUMBER or TITLE", "Go on with one of them", _resume),
    Command("story delete", "[NUMBER or TITLE]", "Delete this story, or another", _delete_story),
    Command("story export", "[html, markdown, jsonl or json] [FILE]", "Write a file", _export),
    Command("story import", "FILE [| CHARACTER]", "Play on from a JSON or JSONL file", _import),
    Command("story map", "", "See this story's branches and checkpoints", _map),
    Command("picture", "[PROMPT]", "Draw this moment into a file", _picture),
]
