"""`greenroom inspect`: what a card, lorebook or chat file holds."""

import textwrap
from json import dumps
from pathlib import Path
from typing import Any

import typer

from bot.domain.cards import EXPRESSION, REFERENCE, voice_in_words
from bot.errors import BadFile
from bot.formats.bulk import is_bundle, read_bundle
from bot.formats.documents import printable
from bot.formats.files import AnyFile, CardFile, ChatFile, LorebookFile
from bot.formats.read import load, read_file
from bot.formats.stories.file import FORMAT, StoryFile
from bot.formats.stories.read import is_story_file, read_story
from bot.prompt.rehearsal import how_it_will_play

Summary = dict[str, Any]
_EXCERPT = 400


def inspect(file: Path, json: bool = False) -> None:
    data = load(file)
    if is_bundle(data):
        summary = _of_bundle(data)
    else:
        summary = _of_file((read_story if is_story_file(data) else read_file)(data, file.name))
    typer.echo(dumps(summary) if json else _for_people(summary))


def _of_bundle(data: bytes) -> Summary:
    files = [
        {"file": name} | ({"error": str(file)} if isinstance(file, BadFile) else _of_file(file))
        for name, file in read_bundle(data)
    ]
    if all("error" in each for each in files):
        raise BadFile(f"Nothing in this zip can be read. {files[0]['file']}: {files[0]['error']}")
    return {"kind": "bundle", "format": "zip", "warnings": [], "files": files}


def _of_story(story: StoryFile) -> Summary:
    first = story.setups[0]
    return {
        "kind": "chat",
        "format": FORMAT,
        "character": first.cast[0].name,
        "user": first.persona.name,
        "messages": sum(turn.kind.traits.spoken and bool(turn.text) for turn in story.path()),
        "timelines": len(story.timelines),
        "checkpoints": len(story.checkpoints),
        "warnings": [],
    }


def _of_file(file: AnyFile | StoryFile) -> Summary:
    if isinstance(file, StoryFile):
        return _of_story(file)
    details: Summary
    warnings = list(file.warnings)
    if not isinstance(file, ChatFile):
        warnings += how_it_will_play(file.definition, None)
    if isinstance(file, CardFile):
        kind, card = "card", file.card
        details = {
            "name": card.name,
            "description": file.written_description or card.description,
            "greetings": len(card.greetings),
            "lore_entries": len(card.lore.entries) if card.lore else 0,
            "picture": file.picture is not None,
            "reference": REFERENCE in file.gallery,
            "expressions": sum(role.startswith(EXPRESSION) for role in file.gallery),
            "voice": voice_in_words(card.voice) if card.voice else "",
            "creator": card.creator,
            "creator_notes": card.creator_notes,
            "tags": list(card.tags),
        }
    elif isinstance(file, LorebookFile):
        kind, lore = "lorebook", file.world.lore
        details = {"name": file.world.name, "entries": len(lore.entries) if lore else 0}
    else:
        kind, log = "chat", file.log
        details = {
            "character": log.character_name,
            "user": log.user_name,
            "messages": len(log.messages),
        }
    return {"kind": kind, "format": file.format, **details, "warnings": warnings}


def _for_people(summary: Summary) -> str:
    rows = [(key, value) for key, value in summary.items() if key not in ("warnings", "files")]
    rows += [("warning", warning) for warning in summary.get("warnings", ())]
    table = "\n".join(_row(key, value) for key, value in rows if value not in ("", []))
    return "\n\n".join([table, *map(_for_people, summary.get("files", ()))])


def _row(key: str, value: Any) -> str:
    if isinstance(value, bool):
        value = "yes" if value else "no"
    text = " ".join(printable(", ".join(value) if isinstance(value, list) else str(value)).split())
    if len(text) > _EXCERPT:
        text = text[:_EXCERPT] + "..."
    label = key.replace("_", " ").capitalize().ljust(15)
    lines = textwrap.wrap(text, 100, initial_indent=label, subsequent_indent=" " * len(label))
    return "\n".join(lines)
