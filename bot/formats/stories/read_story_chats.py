"""Between a story's tree and a chat log's list of messages. A reply's takes are its swipes."""

import re
from collections import defaultdict
from collections.abc import Collection

from pydantic import ValidationError

from bot.domain.chat_log import ChatLog, LoggedMessage
from bot.domain.messages import parse_post
from bot.domain.names import name_key
from bot.domain.turns import Kind
from bot.errors import BadFile
from bot.formats import files
from bot.formats.stories.file import (
    MAX_CAST,
    MAX_TURN_TEXT,
    MAX_TURNS,
    Named,
    SavedPersona,
    SavedSetup,
    SavedTimeline,
    SavedTurn,
    StoryFile,
)
from bot.formats.stories.file_story_pictures import SavedPicture

_PLACEHOLDER = re.compile(r"\{\{(user|char)\}\}", re.IGNORECASE)


def as_chat(story: StoryFile) -> ChatLog:
    replies: dict[int | None, list[SavedTurn]] = defaultdict(list)
    for turn in story.turns:
        if turn.kind in (Kind.OPENING, Kind.REPLY) and turn.text:
            replies[turn.parent].append(turn)
    path, messages = story.path(), []
    for turn in path:
        if turn.kind is Kind.POST and (turn.text or turn.direction):
            text = f"{turn.text} (OOC: {turn.direction})".strip() if turn.direction else turn.text
            messages.append(LoggedMessage(turn.speaker, True, (text,), sent_at=turn.at))
        elif turn.kind in (Kind.OPENING, Kind.REPLY) and turn.text:
            takes = [each for each in replies[turn.parent] if each.speaker == turn.speaker]
            texts, chosen = tuple(take.text for take in takes), takes.index(turn)
            messages.append(LoggedMessage(turn.speaker, False, texts, chosen, sent_at=turn.at))
        elif turn.kind is Kind.PICTURE and turn.text:
            # Hidden from the model, which would otherwise take it for the character's words.
            picture = turn.picture.model_dump() if turn.picture else {}
            messages.append(
                LoggedMessage(turn.speaker, False, (turn.text,), 0, True, turn.at, picture)
            )
    setup = [turn.setup for turn in path if turn.setup][-1]
    return ChatLog(setup.cast[0].name, setup.persona.name, tuple(messages))


def as_story(log: ChatLog, installed: Collection[str]) -> StoryFile:
    """Hidden messages are left out. In a group chat, others whose name key is in `installed`
    join the cast; the rest keep their lines, as bit parts."""
    shown = [(n, m) for n, m in enumerate(log.messages, 1) if is_kept(m) and m.text.strip()]
    if not shown:
        raise BadFile("This chat has no messages to play on from. Begin a story with /play.")
    files.check_count(sum(len(m.takes) for _, m in shown), MAX_TURNS - 1, "messages and swipes")
    cast = _cast(log, [message for _, message in shown], installed)
    setup = SavedSetup(
        cast=tuple(Named(name=name) for name in dict.fromkeys(cast.values())),
        persona=SavedPersona(name=log.user_name),
    )
    # A blank root, so that the greeting's swipes can be takes like any others.
    turns = [SavedTurn(id=0, kind=Kind.OPENING, character=log.character_name, setup=setup)]
    head = 0
    for number, message in shown:
        parent = head
        for at, take in enumerate(message.takes):
            text = _named(take, log).strip()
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
                character = cast.get(name_key(speaker), "")
                turn = turn.but(speaker=speaker, character=character, text=text)
                turns.append(turn if message.picture is None else _picture(turn, message, number))
    title = f"{log.character_name} & {log.user_name}"
    return StoryFile(timelines=(SavedTimeline(title=title, head=head),), turns=tuple(turns))


def is_kept(message: LoggedMessage) -> bool:
    return not message.hidden or message.picture is not None


def _picture(turn: SavedTurn, message: LoggedMessage, number: int) -> SavedTurn:
    try:
        picture = SavedPicture.model_validate(message.picture) if message.picture else None
    except ValidationError:
        raise BadFile(f"The picture in message {number} is damaged or too large.") from None
    return turn.but(kind=Kind.PICTURE, picture=picture)


def _cast(log: ChatLog, shown: list[LoggedMessage], installed: Collection[str]) -> dict[str, str]:
    """Characters' names, by the key of the name on their messages. The chat's own is first."""
    lead = log.character_name
    speakers = {name_key(m.name or lead): m.name or lead for m in shown if not m.from_user}
    called = name_key(lead)
    if called not in speakers:  # it may go by a nickname
        called = next(iter(speakers), called)
    others = [key for key in speakers if key != called and key in installed]
    return {called: lead} | {key: speakers[key] for key in others[: MAX_CAST - 1]}


def _named(text: str, log: ChatLog) -> str:
    names = {"user": log.user_name, "char": log.character_name}
    return _PLACEHOLDER.sub(lambda match: names[match[1].casefold()], text)


def _post(turn: SavedTurn, speaker: str, text: str) -> SavedTurn:
    turn, post = turn.but(kind=Kind.POST, speaker=speaker, text=text), parse_post(text)
    if post.directions or post.questions:
        return turn.but(text=post.speech, direction=" ".join(post.directions + post.questions))
    return turn
