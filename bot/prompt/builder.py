"""The second half of building a prompt: a layout and what was fetched for it become messages."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, groupby, pairwise

from bot.domain.base import HOUR, time_span
from bot.domain.chat import (
    MESSAGE_TOKENS,
    ChatRequest,
    Message,
    Repeats,
    Sampling,
    clip_tokens,
    estimate_tokens,
)
from bot.domain.exchanges import rounds
from bot.domain.lore import Position
from bot.domain.story_settings import Mode
from bot.prompt import token_budget
from bot.prompt.cleanup.own_lines import stop_sequences
from bot.prompt.instructions import brief_names, opening_notes
from bot.prompt.layout import Layout
from bot.prompt.render import render
from bot.prompt.story import (
    EARLIER,
    INSTRUCTIONS,
    MEMORIES,
    UNSPOKEN,
    Knowledge,
    Part,
    Prompt,
    Story,
)
from bot.prompt.system_message import lore_slot
from bot.prompt.wording import Frame, frame
from bot.prompt.writing_first import marks, marks_cost, without_reason

NOTICED_ABSENCE = 6 * HOUR
OLD_WHISPERS_SHARE = 300  # the least share of old ones, where the context has that much unused
WHISPER_TOKENS = 150
PAUSES_COUNTED, LATEST_PAUSES = 30, 6

# Balanced sends nothing, and leaves it to the card, the preset or the server.
_MODES: Mapping[Mode, dict[str, float]] = {
    "precise": {"temperature": 0.4},
    "balanced": {},
    "creative": {"temperature": 1.1, "top_p": 0.95},
}


def build_prompt(story: Story, layout: Layout, knowledge: Knowledge) -> Prompt:
    shares, definition, scale = layout.shares, layout.definition, story.token_scale
    shown = clip_tokens(knowledge.state, shares.state)
    unspoken = clip_tokens(knowledge.unspoken, max(0, shares.state - estimate_tokens(shown) - 1))
    state = f"{shown}\n{unspoken}".strip()
    lasting = token_budget.fitting(knowledge.memories.lasting, layout.lasting_tokens)
    room = shares.memories - token_budget.cost(lasting)
    memories = token_budget.fitting(knowledge.memories.passing, room)
    summaries = token_budget.fitting(reversed(knowledge.summaries), shares.summaries)[::-1]
    unused = shares.total - estimate_tokens(state)
    unused -= token_budget.cost([*lasting, *memories, *summaries])
    unused -= sum(estimate_tokens(each.content) + MESSAGE_TOKENS for each in layout.history)
    in_window = [turn for turn in story.witnessed if turn.depth >= layout.carried.window_start]
    firsts = marks(in_window)
    unused -= marks_cost(in_window)
    facts = _facts(story, knowledge, unused)
    unused -= estimate_tokens(facts)
    whispered = _whispered(knowledge, min(max(shares.recalled // 2, OLD_WHISPERS_SHARE), unused))
    unused -= token_budget.cost(whispered)
    recalled = _recalled(story, knowledge, max(0, min(shares.recalled, unused)))
    late_lore = [
        entry.text
        for entry in layout.lore
        if lore_slot(entry) is None and entry.position not in (Position.IN_CHAT, Position.OUTLET)
    ]
    notes = render(
        "scene_notes",
        **brief_names(story),
        state=state,
        lore=late_lore,
        memories=memories,
        recalled=recalled,
        whispered=whispered,
        chat=layout.chat_notes,
        away="" if layout.chat_notes else _absence(story),
    )
    start = render(
        "start",
        **brief_names(story),
        trimmed=layout.carried.window_start > 0,
        came_later=not story.setup.was_present(story.character_id, 0),
        sequel=bool(story.setup.follows),
        narrates=story.setup.is_narrator(story.character_id),
    )
    around = frame(
        definition,
        layout.wording,
        lore=layout.lore,
        remembered=render("remembered", **brief_names(story), memories=lasting),
        summaries=summaries,
        start=start,
    )
    last_words = "\n".join(filter(None, [facts, layout.closing]))
    settled, passing = _conversation(
        replace(layout, closing=last_words), around, notes, _latest_round(story, layout), firsts
    )
    messages = _alternate([*around.before, *settled, *passing])
    # Where roles meet, the last settled message has passing text joined to it.
    repeated = _alternate([*around.before, *settled])
    end = len(repeated) - (repeated[-1].role == next(m.role for m in passing if m.content))
    history = range(len(_alternate(around.before)), end)

    bare = replace(definition, examples=(), fields={**definition.fields, "earlier": ""})
    rules = [m.content for m in frame(bare, layout.wording).messages]
    parts = (
        _part("Rules, character and persona", [*rules, facts], private=True),
        _part("Examples", definition.examples, private=True),
        _part("Lore", [entry.text for entry in layout.lore], private=True),
        _part(EARLIER, [definition.fields["earlier"]]),
        _part("Summaries", summaries),
        _part("Recent turns", list(_as_seen(story, layout))),
        _part("State", [shown]),
        _part(UNSPOKEN, [unspoken], private=True),
        _part(MEMORIES, [*lasting, *memories]),
        _part("Recalled turns", recalled),
        _part("Time and reactions", [layout.chat_notes]),
        _part(
            INSTRUCTIONS, [without_reason(story, layout.closing)], private=_has_cards_notes(story)
        ),
    )
    chosen, size = story.settings.reasoning, sum(map(_tokens, messages))
    room = token_budget.reply_room(
        story.context_tokens, story.spare_tokens, size, story.head.carried.token_scale
    )
    return Prompt(
        request=ChatRequest(
            messages=tuple(messages),
            max_tokens=min(layout.reply_tokens, room),
            stops=stop_sequences(story.others),
            sampling=_sampling(story),
            model=story.model,
            reasoning=story.preset.reasoning if chosen == "auto" or story.aloud else chosen,
            scale=scale,
            repeats=Repeats(f"{story.head.story_id}/{story.character_id}", history, _pause(story)),
        ),
        tokens=round(size * scale),
        context_tokens=story.context_tokens,
        carried=layout.carried,
        parts=tuple(replace(p, tokens=round(p.tokens * scale)) for p in parts if p.text),
        lore=layout.lore,
        rules=story.rules,
        preset=story.preset.name,
        style=layout.style,
        needs_words=layout.needs_words,
        cuts=layout.cuts,
        lore_stopped=layout.lore_stopped,
        player_ids=frozenset(each.user_id for each in story.setup.players),
        has_whispers=story.has_whispers,
        has_overheard=story.overheard is not None,
    )


def _facts(story: Story, knowledge: Knowledge, tokens: int) -> str:
    """As many as fit, with the best last."""
    for count in range(len(knowledge.facts), 0, -1):
        text = render("card_facts", **brief_names(story), facts=knowledge.facts[:count][::-1])
        if estimate_tokens(text) <= tokens:
            return text
    return ""


def _whispered(knowledge: Knowledge, tokens: int) -> list[str]:
    """No summary or search holds an old whisper, so its own words are given. Oldest first."""
    tokens = max(0, tokens)
    longest = min(WHISPER_TOKENS, tokens // 2)
    times = {clip_tokens(render("old_whisper", turn=t), longest): t.at for t in knowledge.whispered}
    return sorted(token_budget.fitting(filter(None, times), tokens), key=times.__getitem__)


def _recalled(story: Story, knowledge: Knowledge, tokens: int) -> list[str]:
    """The best that fit, in the order they happened, so that a later fact reads as the newer."""
    depths = {
        clip_tokens(render("passage", passage=passage, now=story.now), tokens // 2): passage.depth
        for passage in knowledge.recalled
    }
    return sorted(token_budget.fitting(filter(None, depths), tokens), key=depths.__getitem__)


def _absence(story: Story) -> str:
    """The gap before the posts that are now being answered."""
    gap = 0.0
    for before, after in pairwise(story.conversation):
        gap = max(gap, after.at - before.at) if after.by_player else 0
    return time_span(gap) if gap >= NOTICED_ABSENCE else ""


def _pause(story: Story) -> float | None:
    """The longest of the recent waits for a reply that a cache could outlast, if many are such."""
    times = [turn.at for turn in story.conversation if story.is_own(turn)][-PAUSES_COUNTED:]
    waits = [later - earlier for earlier, later in pairwise([*times, story.now])]
    latest = [wait < HOUR for wait in waits[-LATEST_PAUSES:]]
    if len(latest) > 2 and 2 * sum(latest) < len(latest):
        return None
    return max((wait for wait in waits if wait < HOUR), default=0)


def _latest_round(story: Story, layout: Layout) -> int:
    """Where its posts begin in the history. A narrator's last words may lie far before that."""
    turns = [turn for turn in story.witnessed if turn.depth >= layout.carried.window_start]
    if story.privately:
        return len(turns) - 1
    posts = rounds(turns)[-1].posts
    return sum(turn.depth < posts[0].depth for turn in turns) if posts else 0


def _conversation(
    layout: Layout, around: Frame, notes: str, earliest: int, firsts: Mapping[int, str]
) -> tuple[list[Message], list[Message]]:
    """From the history on: what the next request will repeat, and what it will not."""
    history = layout.history
    # The notes go before the player's latest words, which a small model must read last.
    unanswered = len(history)
    while unanswered > earliest and history[unanswered - 1].role == "user":
        unanswered -= 1

    added: dict[int, list[Message]] = {}
    for insert in sorted((*around.inserts, *layout.inserts), key=lambda each: -each.depth):
        added.setdefault(max(0, len(history) - max(0, insert.depth)), []).append(insert.message)
    moving = min([unanswered, *filter(None, added)])  # one deeper than the history stays at its top
    added.setdefault(unanswered, []).append(Message("user", notes))
    for at, mark in firsts.items():
        added.setdefault(at, []).append(Message("user", mark))
    runs = [[*added.get(at, ()), *history[at : at + 1]] for at in range(len(history) + 1)]
    settled, passing = (list(chain(*part)) for part in (runs[:moving], runs[moving:]))
    return settled, [*passing, *around.after, Message("user", layout.closing)]


def _alternate(messages: Iterable[Message]) -> list[Message]:
    runs = groupby((message for message in messages if message.content), lambda m: m.role)
    return [_merged(list(run)) for _, run in runs]


def _merged(run: Sequence[Message]) -> Message:
    pictures = tuple(jpeg for message in run for jpeg in message.pictures)
    return Message(run[0].role, "\n\n".join(message.content for message in run), pictures)


def _tokens(message: Message) -> int:
    pictures = len(message.pictures) * token_budget.PICTURE_TOKENS
    return estimate_tokens(message.content) + MESSAGE_TOKENS + pictures


def _sampling(story: Story) -> Sampling:
    cards, presets = story.card.sampling, story.preset.sampling
    chosen = presets.over(cards) if story.own_preset else cards.over(presets)
    return chosen.but(**_MODES[story.settings.mode])


def _as_seen(story: Story, layout: Layout) -> Iterator[str]:
    """Without hidden comments: players read the parts, and so does the narrator."""
    turns = (turn for turn in story.witnessed if turn.depth >= layout.carried.window_start)
    for turn, message in zip(turns, layout.history, strict=False):
        if turn.for_model:
            yield f"{turn.speaker}: {turn.text}"
        else:
            yield f"{story.card.called}: " * (message.role == "assistant") + message.content


def _has_cards_notes(story: Story) -> bool:
    return bool(story.card.post_history or opening_notes(story))


def _part(name: str, texts: Sequence[str], *, private: bool = False) -> Part:
    text = "\n".join(filter(None, texts))
    return Part(name, estimate_tokens(text), text, private)
