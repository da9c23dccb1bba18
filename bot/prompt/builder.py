"""The second half of building a prompt: a layout and what was fetched for it become messages."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, pairwise

from bot.domain.base import HOUR, time_span
from bot.domain.chat import ChatRequest, Message, Sampling, clip_tokens, estimate_tokens
from bot.domain.lore import Position
from bot.domain.story_settings import Mode
from bot.prompt import token_budget
from bot.prompt.cleanup.own_lines import stop_sequences
from bot.prompt.layout import Layout, brief_names
from bot.prompt.render import render
from bot.prompt.story import INSTRUCTIONS, MEMORIES, Knowledge, Part, Prompt, Story
from bot.prompt.system_message import lore_slot, wellbeing_note
from bot.prompt.token_budget import MESSAGE_TOKENS

NOTICED_ABSENCE = 6 * HOUR

# Balanced sends nothing, and leaves it to the card or the server.
_MODES: Mapping[Mode, dict[str, float]] = {
    "precise": {"temperature": 0.4},
    "balanced": {},
    "creative": {"temperature": 1.1, "top_p": 0.95},
}


def build_prompt(story: Story, layout: Layout, knowledge: Knowledge) -> Prompt:
    shares, definition = layout.shares, layout.definition
    state = clip_tokens(knowledge.state, shares.state)
    memories = token_budget.fitting(knowledge.memories, shares.memories)
    summaries = token_budget.fitting(reversed(knowledge.summaries), shares.summaries)[::-1]
    unused = shares.state + shares.memories + shares.summaries + shares.history
    unused -= estimate_tokens(state) + token_budget.cost([*memories, *summaries])
    unused -= sum(
        estimate_tokens(each.content) + token_budget.MESSAGE_TOKENS for each in layout.history
    )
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
        away=_absence(story),
    )
    with_examples = not layout.carried.crowded
    system = definition.render(examples=with_examples, lore=layout.lore, summaries=summaries)
    messages = (Message("system", system), *_alternate(_conversation(layout, notes)))

    parts = (
        _part("Rules, character and persona", [definition.render()], private=True),
        _part("Examples", definition.examples if with_examples else (), private=True),
        _part("Lore", [entry.text for entry in layout.lore], private=True),
        _part("Summaries", summaries),
        _part("Recent turns", [_named(story, message) for message in layout.history]),
        _part("State", [state]),
        _part(MEMORIES, memories),
        _part("Recalled turns", recalled),
        _part(INSTRUCTIONS, [layout.closing], private=bool(story.card.post_history)),
    )
    return Prompt(
        request=ChatRequest(
            messages=messages,
            max_tokens=layout.reply_tokens,
            stops=stop_sequences(story.others),
            sampling=_sampling(story),
            model=story.card.model,
        ),
        tokens=sum(map(_tokens, messages)),
        context_tokens=story.context_tokens,
        carried=layout.carried,
        parts=tuple(part for part in parts if part.text),
        lore=layout.lore,
        rules=story.rules,
        player_ids=frozenset(each.user_id for each in story.setup.players),
    )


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


def _conversation(layout: Layout, notes: str) -> Iterable[Message]:
    history = layout.history
    # The notes go before the player's latest words, which a small model must read last.
    unanswered = len(history)
    while unanswered and history[unanswered - 1].role == "user":
        unanswered -= 1

    yield Message("user", render("start", trimmed=layout.carried.window_start > 0))
    for position in range(len(history) + 1):
        for insert in layout.inserts:
            if position == max(0, len(history) - max(0, insert.depth)):
                yield insert.message
        if position == unanswered:
            yield Message("user", notes)
        yield history[position] if position < len(history) else Message("user", layout.closing)


def _alternate(messages: Iterable[Message]) -> list[Message]:
    runs = groupby((message for message in messages if message.content), lambda m: m.role)
    return [_merged(list(run)) for _, run in runs]


def _merged(run: Sequence[Message]) -> Message:
    pictures = tuple(jpeg for message in run for jpeg in message.pictures)
    return Message(run[0].role, "\n\n".join(message.content for message in run), pictures)


def _tokens(message: Message) -> int:
    pictures = len(message.pictures) * token_budget.PICTURE_TOKENS
    return estimate_tokens(message.content) + token_budget.MESSAGE_TOKENS + pictures


def _sampling(story: Story) -> Sampling:
    return story.card.sampling.but(**_MODES[story.settings.mode])


def _named(story: Story, message: Message) -> str:
    return (
        f"{story.card.called}: {message.content}"
        if message.role == "assistant"
        else message.content
    )


def _part(name: str, texts: Sequence[str], *, private: bool = False) -> Part:
    text = "\n".join(texts)
    return Part(name, estimate_tokens(text), text, private)


def aside_request(prompt: Prompt, question: str) -> ChatRequest:
    """Built from what players can see, so that no question can draw out a card's secrets."""
    rules = f"{render('aside_rules')}\n{render('policy', rules=prompt.rules)}"
    asking = f"{render('aside_question', question=question)}\n{wellbeing_note([question])}".strip()
    room = prompt.context_tokens - prompt.request.max_tokens - 3 * MESSAGE_TOKENS
    room -= estimate_tokens(rules) + estimate_tokens(asking)
    known = "\n\n".join(
        f"# {part.name}\n{part.text}"
        for part in prompt.parts
        if not part.private and part.name != INSTRUCTIONS
    )
    messages = (
        Message("system", rules),
        Message("user", f"{clip_tokens(known, room)}\n\n{asking}"),
    )
    return ChatRequest(messages, prompt.request.max_tokens)
