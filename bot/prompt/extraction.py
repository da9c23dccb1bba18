"""What a model is asked about a beat. `readings.py` decides which of its answer is believed."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, get_args

from bot.domain.arcs import ARCS
from bot.domain.cards import Card
from bot.domain.chat import (
    MESSAGE_TOKENS,
    ChatRequest,
    Message,
    Sampling,
    clip_tokens,
    estimate_tokens,
)
from bot.domain.local_time import local
from bot.domain.relationships import Pair, TurningPoint
from bot.domain.safety.filter import TOPIC_LABELS
from bot.domain.state import WORLD_FIELDS, Beat, MemoryKind, State
from bot.prompt import token_budget
from bot.prompt.macros import Macros, fields_of
from bot.prompt.macros.variables import Variables
from bot.prompt.players import as_recorded
from bot.prompt.render import render

STEPS = {"same": 0, "more": 1, "much more": 2, "less": -1, "much less": -2}
CLOSENESS = ("strangers", "acquainted", "familiar", "close", "devoted")  # a chapter each
ATTITUDES = {  # what each adds to the values of that chapter
    "neutral": {"warmth": 0, "trust": 0, "tension": 0},
    "warm": {"warmth": 6, "trust": 2, "tension": -5},
    "wary": {"warmth": -4, "trust": -8, "tension": 25},
    "hostile": {"warmth": -15, "trust": -12, "tension": 55},
}

ANSWER_TOKENS = 700
PAIR_TOKENS = 120  # more, for each pair after the first
MOST_PAIRS = 4
FULL_CONTEXT = 3000  # in less, the questions would leave no room for the passage
PASSAGE_TOKENS = 3000
CARD_TOKENS, CAST_TOKENS = 400, 1000  # for one character, and for them all
PREMISE_TOKENS = 600
LEAST_PASSAGE_TOKENS = 60
FRAME_TOKENS = 110  # headings, the date, and what a chat template adds
SUMMARY_WORDS = 50
SUMMARY_TOKENS = 160

_EXACT = Sampling(temperature=0.2)
_TEXT = {"type": "string"}


def reading_request(
    beat: Beat, known: State, cards: Mapping[int, Card], context_tokens: int, *, rough: bool
) -> tuple[ChatRequest, dict[str, Any]]:
    """With the schema of its answer. Macros may take long, so not for the event loop.

    `rough`: the model is so small that it gives the player's wishes as the character's.
    """
    full = context_tokens >= FULL_CONTEXT and not rough
    unstarted = [pair for pair in beat.pairs if full and not known.relationship(pair).started]
    names = {
        "characters": [character.name for character in beat.setup.acquaintances],
        "players": [player.name for player in beat.setup.players],
        "unstarted": bool(unstarted),
        "full": full,
    }
    rules = render(
        "extraction_rules",
        **names,
        steps=list(STEPS),
        kinds=get_args(MemoryKind),
        closeness=CLOSENESS,
        attitudes=list(ATTITUDES),
        language=beat.timeline.settings.language,
    )
    answer = ANSWER_TOKENS + PAIR_TOKENS * (min(max(len(beat.pairs), 1), MOST_PAIRS) - 1)
    answer = min(answer, context_tokens // 5)
    # Where a server refuses the schema, it is written into the prompt.
    schema = reading_schema(beat, full=full, before=bool(unstarted))
    room = context_tokens - answer - FRAME_TOKENS
    room -= estimate_tokens(rules) + estimate_tokens(json.dumps(schema))
    # Without a worked example, a small model copies lines of the passage into every field.
    example = [
        Message("user", render("extraction_example_passage")),
        Message("assistant", render("extraction_example_answer", **names)),
    ]
    size = sum(estimate_tokens(each.content) + MESSAGE_TOKENS for each in example)
    example, room = (example, room - size) if room > 3 * size else ([], room)
    share = max(0, room - 4 * LEAST_PASSAGE_TOKENS) // 3
    cast = _cast(beat, cards, min(share, CAST_TOKENS, CARD_TOKENS * len(cards)))
    premise = _premise(beat, cards, unstarted, min(share // 2, PREMISE_TOKENS))
    room -= estimate_tokens(cast) + estimate_tokens(premise)
    room = max(LEAST_PASSAGE_TOKENS, min(PASSAGE_TOKENS, room))
    records = clip_tokens("\n".join([*_records(known), *_relationships(beat, known)]), room // 3)
    said = (as_recorded(turn, beat.setup) for turn in beat.turns)
    lines = {str(n): f"{n}. {render('post', turn=turn)}" for n, turn in enumerate(said, 1)}
    fitted = token_budget.shrink(lines, room - estimate_tokens(records))
    passage = render(
        "extraction_passage",
        **names,
        premise=premise,
        records=records,
        dates=real_dates(beat),
        lines=[fitted[key] for key in lines],
    )
    system = Message("system", f"{rules}\n\n{cast}".strip())
    return ChatRequest((system, *example, Message("user", passage)), answer, (), _EXACT), schema


def real_dates(beat: Beat) -> dict[str, int]:
    """The days on which its players wrote, each with the number of its first line."""
    lines = list(enumerate(beat.turns, 1))
    dates: dict[str, int] = {}
    for number, turn in [each for each in lines if each[1].by_player] or lines[-1:]:
        day = local(turn.at, beat.timeline.zone_of(turn.author_id))
        dates.setdefault(f"{day:%A %d %B %Y}", number)
    return dates


def _macros(beat: Beat, card: Card) -> Macros:
    variables, user = Variables(beat.turns[0].carried.variables), beat.setup.players[0].name
    seed = beat.last.story_id
    return Macros(card.called, user, seed, seed, variables=variables, fields=fields_of(card))


def _cast(beat: Beat, cards: Mapping[int, Card], tokens: int) -> str:
    """Without lore, which may hold what nobody has earned yet."""
    described = []
    for card in cards.values():
        texts = {key: getattr(card, key) for key in ("description", "personality", "boundaries")}
        texts = {key: " ".join(_macros(beat, card).expand(t).split()) for key, t in texts.items()}
        fitted = token_budget.shrink(texts, tokens // len(cards))
        if text := " ".join(filter(None, (fitted[key] for key in texts))):
            described.append((card.called, text))
    return render("extraction_cast", described=described)


def _premise(beat: Beat, cards: Mapping[int, Card], pairs: Sequence[Pair], tokens: int) -> str:
    """What else says how they stood at first."""
    setup, texts = beat.setup, []
    for character_id, card in cards.items():
        if setup.was_present(character_id, 0) and any(
            p.character_id == character_id for p in pairs
        ):
            texts.append(_macros(beat, card).expand(card.scenario))
            if beat.turns[0].depth and (number := setup.greeting) is not None:
                texts += map(_macros(beat, card).expand, card.greetings[number : number + 1])
    for player in setup.players:
        if player.persona.description and any(p.user_id == player.user_id for p in pairs):
            texts.append(f"{player.name}: {player.persona.description}")
    fitted = token_budget.shrink({text: " ".join(text.split()) for text in texts}, tokens)
    return "\n".join(filter(None, (fitted[text] for text in dict.fromkeys(texts))))


def _relationships(beat: Beat, known: State) -> Iterator[str]:
    for pair in beat.pairs:
        bond, player = known.relationship(pair), beat.setup.player(pair.user_id)
        character = beat.setup.character(pair.character_id)
        if player and character and (bond.started or bond.mending or bond.wants):
            yield render("extraction_bond", char=character.name, user=player.name, bond=bond)


def _records(known: State) -> list[str]:
    """Past events are left out, since a small model reports them again."""
    return [
        f"{label}: {'; '.join(known.texts(field))}"
        for field, label in WORLD_FIELDS.items()
        if field != "events" and known.items(field)
    ]


def reading_schema(beat: Beat, *, full: bool = True, before: bool = True) -> dict[str, Any]:
    """Names are asked for only where there is a choice, since every word of an answer is slow."""
    character = _choice("character", [each.name for each in beat.setup.acquaintances])
    player = _choice("player", [each.name for each in beat.setup.players])
    most = min(MOST_PAIRS, len(beat.setup.acquaintances) * len(beat.setup.players))
    step, kind = _one_of(STEPS), _one_of(ARCS)
    start = _object(
        **character, **player, closeness=_one_of(CLOSENESS), attitude=_one_of(ATTITUDES), kind=kind
    )
    feeling = _object(
        **character,
        **player,
        reason=_TEXT,
        warmth=step,
        trust=step,
        tension=step,
        turning_point=_one_of(get_args(TurningPoint)),
        **({"kind": kind, "wants": _TEXT, "holds_back": _TEXT} if full else {}),
    )
    memory = _object(
        **player,
        text=_TEXT,
        kind=_one_of(get_args(MemoryKind)),
        feeling=_TEXT,
        upcoming_in_days={"type": ["integer", "null"]},
        replaces=_TEXT,
        situations=_list(_TEXT, 2),
    )
    flag = _object(line={"type": "integer"}, label=_one_of(TOPIC_LABELS))
    return _object(
        **({"before": _list(start, most)} if before else {}),
        happened=_TEXT,
        location=_TEXT,
        time=_TEXT,
        present=_list(_TEXT, 12),
        gained=_list(_TEXT, 3),
        lost=_list(_TEXT, 3),
        new_threads=_list(_TEXT, 2),
        closed_threads=_list(_TEXT, 2),
        feelings=_list(feeling, most),
        memories=_list(memory, 3),
        flags=_list(flag, 3),
    )


def _choice(field: str, names: list[str]) -> dict[str, Any]:
    return {field: _one_of(names)} if len(names) > 1 else {}


def _one_of(choices: Iterable[str]) -> dict[str, Any]:
    return {"type": "string", "enum": list(dict.fromkeys(choices))}


def _object(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields)}


def _list(items: dict[str, Any], most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most}


def summary_request(texts: Sequence[str], context_tokens: int) -> ChatRequest:
    each = (context_tokens - SUMMARY_TOKENS - 2 * FRAME_TOKENS) // len(texts)
    rules = Message("system", render("summary_rules", words=SUMMARY_WORDS))
    events = Message("user", "\n".join(clip_tokens(text, each) for text in texts))
    return ChatRequest((rules, events), SUMMARY_TOKENS, (), _EXACT)
