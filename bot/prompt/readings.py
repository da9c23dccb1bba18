"""Which of a model's answer about a beat is believed. What is not plainly valid is dropped."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeVar, get_args

from bot.domain.arcs import ARCS, MEASURES, Arc, Start
from bot.domain.names import name_key
from bot.domain.relationships import MAX_STEPS, MENDING, Pair, Shift, TurningPoint
from bot.domain.safety.filter import TOPIC_LABELS
from bot.domain.setups import Character, Player
from bot.domain.state import (
    ITEMS_KEPT,
    Beat,
    Label,
    MemoryKind,
    ProposedMemory,
    Reading,
    State,
    fingerprint,
)
from bot.prompt.extraction import ATTITUDES, CLOSENESS, STEPS, real_dates

Named = TypeVar("Named", Character, Player)

MAX_SENTENCES = 300
MAX_PHRASE = 120
MAX_REASON = 160
MAX_NEW = 3  # of each list, in one beat
MAX_DAYS = 366
NAME_WORDS = 6
_BLANKS = {"none", "null", "n/a", "unknown", "unchanged", "same", "no change", "nothing", "empty"}
_BLANKS |= {"string", "not specified", "not mentioned", "unspecified"}


def reading_of(answer: Mapping[str, Any], beat: Beat, known: State) -> Reading:
    """`known` is what the model was shown, so that to repeat it is no change."""
    proposed = {
        "location": _phrases([answer.get("location")], 1),
        "time": [each for each in _phrases([answer.get("time")], 1) if not _is_today(each, beat)],
        "present": _names(answer.get("present")),
        "possessions": _phrases(answer.get("gained"), MAX_NEW),
        "threads": _phrases(answer.get("new_threads"), MAX_NEW),
    }
    added = {
        field: tuple(text for text in texts if fingerprint(text) not in _keys(known, field))
        for field, texts in proposed.items()
    }
    here = set(map(fingerprint, proposed["present"]))
    removed = {
        "present": tuple(key for key in _keys(known, "present") if here and key not in here),
        "possessions": _meant(answer.get("lost"), known.texts("possessions")),
        "threads": _meant(answer.get("closed_threads"), known.texts("threads")),
    }
    happened = tidy(answer.get("happened"), MAX_SENTENCES)
    return Reading(
        depth=beat.turns[0].depth,
        pace=beat.timeline.settings.pace,
        may_fall=True,
        happened=happened,
        added={field: texts for field, texts in added.items() if texts},
        removed={field: keys for field, keys in removed.items() if keys},
        shifts=_shifts(answer, beat, known, shared=bool(happened)),
        memories=tuple(_memories(answer.get("memories"), beat))[:MAX_NEW],
    )


def labels_of(answer: Mapping[str, Any], beat: Beat) -> list[Label]:
    """An unknown label is none. A known one on no line of the passage goes to the last."""
    flags, found = answer.get("flags"), []
    lines = {str(number): turn for number, turn in enumerate(beat.turns, 1)}
    for flag in flags if isinstance(flags, list) else [flags]:
        entry = flag if isinstance(flag, dict) else {"label": flag}
        name = re.sub(r"[ -]", "_", tidy(entry.get("label"), MAX_PHRASE).lower())
        if topic := TOPIC_LABELS.get(name):
            found.append(Label(lines.get(str(entry.get("line")), beat.turns[-1]), topic))
    return found


def tidy(value: object, limit: int) -> str:
    """One storable line, or nothing if it is not text that says something."""
    if not isinstance(value, str):
        return ""
    text = " ".join(value.replace("\0", "").encode("utf-8", "ignore").decode().split())
    if not any(map(str.isalnum, text)) or text.lower().rstrip(".") in _BLANKS:
        return ""
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def _phrases(value: object, most: int) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return list(dict.fromkeys(filter(None, (tidy(each, MAX_PHRASE) for each in values))))[:most]


def _is_today(text: str, beat: Beat) -> bool:
    """A small model gives the players' date as the story's."""
    return any(
        month in text and year in text and not any(year in turn.text for turn in beat.turns)
        for *_, month, year in map(str.split, real_dates(beat))
    )


def _names(value: object) -> list[str]:
    """A whole sentence is nobody's name."""
    return [
        each for each in _phrases(value, ITEMS_KEPT["present"]) if len(each.split()) <= NAME_WORDS
    ]


def _entries(value: object) -> list[dict[str, Any]]:
    values = value if isinstance(value, list) else [value]
    return [each for each in values if isinstance(each, dict)]


def _keys(state: State, field: str) -> list[int]:
    return [item.key for item in state.items(field)]


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", name_key(text))) - {"a", "an", "the"}


def _meant(value: object, listed: Sequence[str]) -> tuple[int, ...]:
    """The listed items that the model named, in full or by words that only one of them has."""
    keys = []
    for text in _phrases(value, MAX_NEW):
        exact = [each for each in listed if fingerprint(each) == fingerprint(text)]
        found = exact or [each for each in listed if set() < _words(text) <= _words(each)]
        if len(found) == 1:
            keys.append(fingerprint(found[0]))
    return tuple(keys)


def _who(name: object, everyone: Sequence[Named]) -> Named | None:
    if not (text := tidy(name, MAX_PHRASE)):
        return everyone[0] if len(everyone) == 1 else None
    exact = [each for each in everyone if name_key(each.name) == name_key(text)]
    found = exact or [each for each in everyone if _words(text) & _words(each.name)]
    return found[0] if len(found) == 1 else None


def _steps(value: object) -> int:
    if isinstance(value, str):
        return STEPS.get(name_key(value.replace("_", " ")), 0)
    return max(-MAX_STEPS, min(MAX_STEPS, value)) if type(value) is int else 0


def _shifts(
    answer: Mapping[str, Any], beat: Beat, known: State, *, shared: bool
) -> tuple[Shift, ...]:
    """Only a player who took part is judged, once for each character."""
    shifts = {pair: Shift(pair=pair) for pair in beat.pairs if shared}
    for pair, entry in _by_pair(answer.get("feelings"), beat).items():
        if (shift := _shift(pair, entry)) != Shift(pair=pair):
            shifts[pair] = shift
    for pair, entry in _by_pair(answer.get("before"), beat).items():
        if (start := _start(entry)) and not known.relationship(pair).started:
            shifts[pair] = shifts.get(pair, Shift(pair=pair)).but(start=start)
    return tuple(shifts.values())


def _by_pair(value: object, beat: Beat) -> dict[Pair, dict[str, Any]]:
    found: dict[Pair, dict[str, Any]] = {}
    for entry in _entries(value):
        player = _who(entry.get("player"), beat.setup.players)
        character = _who(entry.get("character"), beat.setup.acquaintances)
        if player and character and (pair := Pair.of(player, character.id)) in beat.pairs:
            found.setdefault(pair, entry)
    return found


def _shift(pair: Pair, entry: Mapping[str, Any]) -> Shift:
    """Nothing moves without a reason. Small models call any rudeness a betrayal, but give it
    small steps, so a wrong counts only with a large one."""
    wants, holds_back = (tidy(entry.get(key), MAX_REASON) for key in ("wants", "holds_back"))
    shift = Shift(pair=pair, wants=wants, holds_back=holds_back)
    steps = {measure: _steps(entry.get(measure)) for measure in MEASURES}
    turning = _one_of(entry.get("turning_point"), get_args(TurningPoint)) or "none"
    felt = (steps["warmth"], steps["trust"])
    if turning in MENDING and not (min(felt) == -MAX_STEPS and max(felt) <= 0):
        turning = "none"
    reason = tidy(entry.get("reason"), MAX_REASON)
    if not (reason and (any(steps.values()) or turning != "none")):
        return shift
    return shift.but(reason=reason, turning_point=turning, kind=_kind(entry), **steps)


def _start(entry: Mapping[str, Any]) -> Start | None:
    if not (closeness := _one_of(entry.get("closeness"), CLOSENESS)):
        return None
    named, kind = _one_of(entry.get("attitude"), list(ATTITUDES)) or "neutral", _kind(entry)
    start, attitude = (
        Start(kind=kind or "open", chapter=CLOSENESS.index(closeness) + 1),
        ATTITUDES[named],
    )
    if named == "hostile" or (kind == "enemy" and named != "warm"):  # however well they are known
        once = start.first_chapter if kind in ("friend", "romance", "family") else 1
        start = start.but(chapter=1, best_chapter=once)
    return start.but(**{k: max(0, min(100, v + attitude[k])) for k, v in start.measures.items()})


def _kind(entry: Mapping[str, Any]) -> Arc | None:
    named = _one_of(entry.get("kind"), ARCS)
    return next((each for each in ARCS if each == named and each != "open"), None)


def _one_of(value: object, choices: Sequence[str]) -> str:
    key = name_key(value.replace("_", " ")) if isinstance(value, str) else ""
    return key if key in choices else ""


def _memories(value: object, beat: Beat) -> Iterator[ProposedMemory]:
    for entry in _entries(value):
        player = _who(entry.get("player"), beat.setup.players)
        text = tidy(entry.get("text"), MAX_SENTENCES)
        if player is None or not text or _only_of_a_character(text, beat):
            continue
        posts = [t for t in beat.turns if t.by_player and t.author_id == player.user_id]
        if not posts:
            continue
        shared_words = [len(_words(text) & _words(post.text)) for post in posts]
        kind, days = entry.get("kind", "fact"), entry.get("upcoming_in_days")
        yield ProposedMemory(
            player=player.user_id,
            text=text,
            kind=kind if kind in get_args(MemoryKind) else "fact",
            feeling=tidy(entry.get("feeling"), 40),
            turn_id=posts[shared_words.index(max(shared_words))].id,
            upcoming_in_days=days if type(days) is int and 0 <= days <= MAX_DAYS else None,
            replaces=tidy(entry.get("replaces"), MAX_SENTENCES),
            situations="; ".join(_phrases(entry.get("situations"), MAX_NEW)),
        )


def _only_of_a_character(text: str, beat: Beat) -> bool:
    """A small model offers the character's every gesture as a memory of the player."""
    words = _words(text)
    of_player = any(words & _words(each.name) for each in beat.setup.players)
    return not of_player and any(text.startswith(f"{each.name} ") for each in beat.setup.cast)
