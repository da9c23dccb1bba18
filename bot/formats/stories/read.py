"""Reads what /story import is given, and turns stories into chat logs and back.

Raises only BadFile.
"""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, assert_never

from pydantic import ValidationError

from bot.domain.chat_log import ChatLog, LoggedMessage
from bot.domain.messages import parse_post
from bot.domain.names import name_key
from bot.domain.turns import Kind
from bot.errors import BadFile
from bot.formats import documents, files, other_files
from bot.formats.archive import Archive, is_zip
from bot.formats.cards.read import holds_one_card
from bot.formats.documents import decode, one_line
from bot.formats.files import ChatFile
from bot.formats.read import read_chat
from bot.formats.stories.file import (
    FORMAT,
    MAX_CAST,
    MAX_TURN_TEXT,
    MAX_TURNS,
    VERSION,
    Named,
    SavedPersona,
    SavedPicture,
    SavedSetup,
    SavedTimeline,
    SavedTurn,
    StoryFile,
)

MAX_STORY_BYTES = files.MAX_TEXT_BYTES
MAX_SETUPS = 2_000
MAX_ENTRANCES = 200  # on one path; every stored setup repeats those before it
MAX_PATH_TURNS = 2_000_000  # over all timelines, each of which stores its whole path

_STORY_MARK = re.compile(rf'"format"\s*:\s*"{FORMAT}"'.encode())
_UNNAMED = "Character"
_JSON_GAP = re.compile(r"[\s,:]*")
_PLACEHOLDER = re.compile(r"\{\{(user|char)\}\}", re.IGNORECASE)

Location = Sequence[int | str]


def check_story_size(size: int) -> None:
    files.check_size(size, MAX_STORY_BYTES, "This file")


def is_story_file(data: bytes) -> bool:
    return bool(_STORY_MARK.search(data.replace(b"\0", b"")))  # UTF-16 too


def read_story(data: bytes, filename: str) -> StoryFile | ChatFile:
    check_story_size(len(data))
    if is_zip(data):
        archive = Archive(data)
        names = [name for name in archive.names if not name.startswith("__MACOSX/")]
        if len(names) == 1:
            data, filename = archive.read(names[0], MAX_STORY_BYTES), names[0]
        elif not (holds_one_card(archive) or other_files.of_zip(names)):
            raise BadFile(f"This zip holds {len(names)} files. Import one story at a time.")
    if is_story_file(data):
        return _read_story_file(documents.unwrap(decode(data)[0]))
    if filename.lower().endswith((".md", ".html")):
        raise BadFile("That export is for reading. Export the story as JSON, and import that.")
    return read_chat(data, filename)


def _read_story_file(text: str) -> StoryFile:
    document = documents.parse_json(text)
    if not isinstance(document, dict):
        raise _damaged(text, (), "it should be one JSON object")
    version = document.get("version")
    if isinstance(version, int) and version > VERSION:
        raise BadFile("A newer Greenroom wrote this story file. Update this one to import it.")
    if version not in range(1, VERSION + 1):
        raise _damaged(text, ["version"], f"it should be from 1 to {VERSION}")
    try:
        story = StoryFile.model_validate(document)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        if first["type"] == "too_long" and len(first["loc"]) == 1:
            most = first["ctx"]["max_length"]
            files.check_count(most + 1, most, str(first["loc"][0]))
        raise _damaged(text, first["loc"], first["msg"].replace("Tuple", "it")) from None
    for location, problem in _broken_links(story):
        raise _damaged(text, location, problem)
    _check_entrances(story)
    return story


def _check_entrances(story: StoryFile) -> None:
    so_far: dict[int | None, tuple[set[str], int]] = {None: (set(), 0)}
    for turn in story.turns:
        cast, entrances = so_far[turn.parent]
        if turn.setup:
            before, cast = cast, {each.name for each in turn.setup.cast}
            entrances += len(cast - before)
            files.check_count(entrances, MAX_ENTRANCES, "entrances of characters")
        so_far[turn.id] = cast, entrances


def _broken_links(story: StoryFile) -> Iterator[tuple[Location, str]]:
    """What stops it being one tree. Only the first problem may be taken."""
    root = story.turns[0]
    if root.parent is not None or root.kind is not Kind.OPENING or root.setup is None:
        yield ("turns", 0), "the first turn should be an opening, with a setup and no parent"
    files.check_count(len(story.setups), MAX_SETUPS, "changes of cast or persona")
    cast = {each.name for setup in story.setups for each in setup.cast} | {""}
    earlier = {root.id}
    for at, turn in enumerate(story.turns):
        if turn.character not in cast:
            yield ("turns", at, "character"), "no setup has that character in its cast"
        if turn is root:
            continue
        if turn.id in earlier:
            yield ("turns", at, "id"), "an earlier turn has the same id"
        if turn.parent not in earlier:
            yield ("turns", at, "parent"), "it should be the id of an earlier turn"
        if turn.kind is Kind.OPENING:
            yield ("turns", at, "kind"), "only the first turn is an opening"
        earlier.add(turn.id)
    for at, checkpoint in enumerate(story.checkpoints):
        if checkpoint.turn not in earlier:
            yield ("checkpoints", at, "turn"), "no turn has that id"
    for at, timeline in enumerate(story.timelines):
        if timeline.head not in earlier:
            yield ("timelines", at, "head"), "no turn has that id"
    files.check_count(story.path_turns, MAX_PATH_TURNS, "turns, counted along each timeline")


def _damaged(text: str, location: Location, problem: str) -> BadFile:
    field = next((f"{one_line(step)}: " for step in location[::-1] if isinstance(step, str)), "")
    return BadFile(
        f"This story file is damaged at line {_line_of(text, location)} "
        f"({field}{problem[:1].lower()}{problem[1:200]}). Mend it there, or export the story again."
    )


def _line_of(text: str, location: Location) -> int:
    """Where a value stands in valid JSON; for a missing one, where its holder does."""
    at = _skip(text, 0)
    for step in location:
        at = next((start for key, start in _members(text, at) if key == step), at)
    return text.count("\n", 0, at) + 1


def _members(text: str, start: int) -> Iterator[tuple[Any, int]]:
    """Each key or index of the object or array at `start`, and where its value begins."""
    parse = json.JSONDecoder(strict=False).raw_decode
    at, index = _skip(text, start + 1), 0
    while text[start] in "[{" and text[at] not in "]}":
        key, at = parse(text, at) if text[start] == "{" else (index, at)
        at = _skip(text, at)
        yield key, at
        at, index = _skip(text, parse(text, at)[1]), index + 1


def _skip(text: str, at: int) -> int:
    gap = _JSON_GAP.match(text, at)
    return gap.end() if gap else at


def as_chat(story: StoryFile) -> ChatLog:
    """The first timeline. A reply's takes are its swipes."""
    replies: dict[int | None, list[SavedTurn]] = defaultdict(list)
    for turn in story.turns:
        if turn.kind.traits.by_character and turn.text:
            replies[turn.parent].append(turn)
    path = story.path()
    messages = [each for turn in path if (each := _as_message(turn, replies[turn.parent]))]
    setup = [turn.setup for turn in path if turn.setup][-1]
    return ChatLog(setup.cast[0].name, setup.persona.name, tuple(messages))


def _as_message(turn: SavedTurn, siblings: Sequence[SavedTurn]) -> LoggedMessage | None:
    if not (turn.text or (turn.kind.traits.by_player and turn.direction)):
        return None
    match turn.kind:
        case Kind.POST:
            text = f"{turn.text} (OOC: {turn.direction})".strip() if turn.direction else turn.text
            return LoggedMessage(turn.speaker, True, (text,), sent_at=turn.at)
        case Kind.OPENING | Kind.REPLY:
            takes = [each for each in siblings if each.speaker == turn.speaker]
            texts, chosen = tuple(take.text for take in takes), takes.index(turn)
            return LoggedMessage(turn.speaker, False, texts, chosen, sent_at=turn.at)
        case Kind.PICTURE:
            # Hidden from the model, which would otherwise take it for the character's words.
            picture = turn.picture.model_dump() if turn.picture else {}
            return LoggedMessage(turn.speaker, False, (turn.text,), 0, True, turn.at, picture)
        case Kind.WHISPER | Kind.PRIVATE_REPLY:  # hidden too: such a chat has no private turns
            text = f"(Whispered to {turn.to}) {turn.text}"
            return LoggedMessage(turn.speaker, turn.kind is Kind.WHISPER, (text,), 0, True, turn.at)
        case Kind.CHANGE | Kind.EDIT | Kind.MEMORY:
            return None
        case _:
            assert_never(turn.kind)


def with_names(log: ChatLog, character: str, player: str) -> ChatLog:
    """Gives a chat the names that it lacks. `character` is blank if the importer chose none."""
    if not (log.character_name or character):
        raise BadFile(
            "This chat does not say which character it is with. Import it again, and name one "
            "with the character option."
        )
    return replace(
        log, character_name=log.character_name or character, user_name=log.user_name or player
    )


def as_story(log: ChatLog, installed: Collection[str]) -> StoryFile:
    """Hidden messages are left out. In a group chat, others whose name key is in `installed`
    join the cast; the rest keep their lines, as bit parts."""
    shown = [(n, m) for n, m in enumerate(log.messages, 1) if is_kept(m) and m.text.strip()]
    if not shown:
        raise BadFile("This chat has no messages to play on from. Begin a story with /play.")
    files.check_count(sum(len(m.takes) for _, m in shown), MAX_TURNS - 1, "messages and swipes")
    lead = log.character_name or _UNNAMED
    cast = _cast(lead, [message for _, message in shown], installed)
    setup = SavedSetup(
        cast=tuple(Named(name=name) for name in dict.fromkeys(cast.values())),
        persona=SavedPersona(name=log.user_name),
    )
    # A blank root, so that the greeting's swipes can be takes like any others.
    turns = [SavedTurn(id=0, kind=Kind.OPENING, character=lead, setup=setup)]
    head = 0
    for number, message in shown:
        parent = head
        for at, take in enumerate(message.takes):
            text = _with_names(take, log).strip()
            if len(text) > MAX_TURN_TEXT:
                raise BadFile(
                    f"Message {number} of this chat has more than {MAX_TURN_TEXT:,} characters. "
                    "Shorten it."
                )
            if at == message.chosen:
                head = len(turns)
            elif message.from_user or not text:
                continue
            turn = SavedTurn(id=len(turns), parent=parent, kind=Kind.REPLY, at=message.sent_at)
            if message.from_user:
                turns.append(_post(turn, message.name or log.user_name, text))
            else:
                speaker = message.name or log.character_name
                character = cast.get(name_key(speaker or lead), "")
                turn = turn.but(speaker=speaker, character=character, text=text)
                turns.append(turn if message.picture is None else _picture(turn, message, number))
    title = " & ".join(filter(None, (log.character_name, log.user_name)))
    return StoryFile(timelines=(SavedTimeline(title=title, head=head),), turns=tuple(turns))


def is_kept(message: LoggedMessage) -> bool:
    return not message.hidden or message.picture is not None


def _picture(turn: SavedTurn, message: LoggedMessage, number: int) -> SavedTurn:
    try:
        picture = SavedPicture.model_validate(message.picture) if message.picture else None
    except ValidationError:
        raise BadFile(f"The picture in message {number} is damaged or too large.") from None
    return turn.but(kind=Kind.PICTURE, picture=picture)


def _cast(lead: str, shown: list[LoggedMessage], installed: Collection[str]) -> dict[str, str]:
    """Characters' names, by the key of the name on their messages. The chat's own is first."""
    speakers = {name_key(m.name or lead): m.name or lead for m in shown if not m.from_user}
    called = name_key(lead)
    if called not in speakers:  # it may go by a nickname
        called = next(iter(speakers), called)
    others = [key for key in speakers if key != called and key in installed]
    return {called: lead} | {key: speakers[key] for key in others[: MAX_CAST - 1]}


def _with_names(text: str, log: ChatLog) -> str:
    names = {"user": log.user_name, "char": log.character_name}
    return _PLACEHOLDER.sub(lambda match: names[match[1].casefold()] or match[0], text)


def _post(turn: SavedTurn, speaker: str, text: str) -> SavedTurn:
    turn, post = turn.but(kind=Kind.POST, speaker=speaker, text=text), parse_post(text)
    if post.asides:
        return turn.but(text=post.speech, direction=" ".join(post.asides))
    return turn
