"""What the chronicler asks a model."""

import json
from collections.abc import Sequence
from typing import Any, get_args

from bot.domain.chat import ChatRequest, Message, Sampling
from bot.domain.chat_tokens import clip_tokens, estimate_tokens
from bot.domain.safety import filter
from bot.domain.state import LABELS, State
from bot.domain.state_readings import Beat, MemoryKind
from bot.prompt import budget
from bot.prompt.wording import render

STEPS = {"same": 0, "more": 1, "much more": 2, "less": -1, "much less": -2}
ANSWER_TOKENS = 600
PASSAGE_TOKENS = 3000
LEAST_PASSAGE_TOKENS = 60
FRAME_TOKENS = 85  # headings, and what a chat template adds
SUMMARY_WORDS = 50
SUMMARY_TOKENS = 160

_EXACT = Sampling(temperature=0.2)
_TEXT = {"type": "string"}


def reading_request(beat: Beat, known: State, context_tokens: int) -> ChatRequest:
    names = {
        "characters": [character.name for character in beat.setup.acquaintances],
        "players": [player.name for player in beat.setup.players],
    }
    rules = render(
        "chronicle_rules",
        **names,
        steps=list(STEPS),
        kinds=get_args(MemoryKind),
        language=beat.timeline.settings.language,
    )
    answer = min(ANSWER_TOKENS, context_tokens // 5)
    # Where a server refuses the schema, it is written into the prompt.
    schema = estimate_tokens(json.dumps(reading_schema(beat)))
    room = context_tokens - answer - estimate_tokens(rules) - schema - FRAME_TOKENS
    # Without a worked example, a small model copies lines of the passage into every field.
    example = [
        Message("user", render("chronicle_example_passage")),
        Message("assistant", render("chronicle_example_answer", **names)),
    ]
    size = sum(estimate_tokens(each.content) + budget.MESSAGE_TOKENS for each in example)
    example, room = (example, room - size) if room > 3 * size else ([], room)
    room = max(LEAST_PASSAGE_TOKENS, min(PASSAGE_TOKENS, room))
    records = clip_tokens(_records(known), room // 3)
    lines = {str(n): f"{n}. {render('post', turn=turn)}" for n, turn in enumerate(beat.turns, 1)}
    fitted = budget.shrink(lines, room - estimate_tokens(records))
    passage = render(
        "chronicle_passage", **names, records=records, lines=[fitted[key] for key in lines]
    )
    return ChatRequest(
        (Message("system", rules), *example, Message("user", passage)), answer, (), _EXACT
    )


def _records(known: State) -> str:
    """Past events are left out, since a small model reports them again."""
    return "\n".join(
        f"{label}: {'; '.join(known.texts(field))}"
        for field, label in LABELS.items()
        if field != "events" and known.items(field)
    )


def reading_schema(beat: Beat) -> dict[str, Any]:
    """Names are asked for only where there is a choice, since every word of an answer is slow."""
    character = _choice("character", [each.name for each in beat.setup.acquaintances])
    player = _choice("player", [each.name for each in beat.setup.players])
    step = {"type": "string", "enum": list(STEPS)}
    feeling = _object(**character, **player, reason=_TEXT, warmth=step, trust=step, tension=step)
    memory = _object(
        **player,
        text=_TEXT,
        kind={"type": "string", "enum": list(get_args(MemoryKind))},
        feeling=_TEXT,
        upcoming_in_days={"type": ["integer", "null"]},
        replaces=_TEXT,
    )
    flag = _object(line={"type": "integer"}, label={"type": "string", "enum": list(filter.LABELS)})
    return _object(
        happened=_TEXT,
        location=_TEXT,
        time=_TEXT,
        present=_list(_TEXT, 12),
        gained=_list(_TEXT, 3),
        lost=_list(_TEXT, 3),
        new_threads=_list(_TEXT, 2),
        closed_threads=_list(_TEXT, 2),
        feelings=_list(feeling, min(4, len(beat.setup.acquaintances) * len(beat.setup.players))),
        memories=_list(memory, 3),
        flags=_list(flag, 3),
    )


def _choice(field: str, names: list[str]) -> dict[str, Any]:
    return {field: {"type": "string", "enum": list(dict.fromkeys(names))}} if len(names) > 1 else {}


def _object(**fields: Any) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields)}


def _list(items: dict[str, Any], most: int) -> dict[str, Any]:
    return {"type": "array", "items": items, "maxItems": most}


def condensing_request(texts: Sequence[str], context_tokens: int) -> ChatRequest:
    each = (context_tokens - SUMMARY_TOKENS - 2 * FRAME_TOKENS) // len(texts)
    rules = Message("system", render("chronicle_condense", words=SUMMARY_WORDS))
    events = Message("user", "\n".join(clip_tokens(text, each) for text in texts))
    return ChatRequest((rules, events), SUMMARY_TOKENS, (), _EXACT)
