"""The state and the summaries, as a character is given them."""

from bisect import bisect_right
from collections.abc import Sequence

from bot.domain.chat import clip_tokens, estimate_tokens
from bot.domain.relationships import Pair, Relationship
from bot.domain.state import BY_HAND, WORLD_FIELDS, State
from bot.domain.summaries import Summary, coarsest
from bot.prompt import token_budget
from bot.prompt.render import render
from bot.prompt.story import Story

BANDS = (10, 35, 55, 80)  # where a measure begins to read as the next manner


def describe_state(story: Story, state: State, tokens: int) -> str:
    """What the character witnessed. To fit, the longest list loses its oldest items first."""
    strayed = state.strayed and story.rules.breach([state.strayed]) and state.strayed
    state = state.seen_by(story.setup, story.character_id)
    bonds = [
        (player.name, bond)
        for player in story.setup.players
        if _has_moved(bond := state.relationship(Pair.of(player, story.character_id)))
    ]
    world = {field: state.texts(field) for field in WORLD_FIELDS}
    # The history and the summaries already tell the events that the state worker noted.
    world["events"] = [item.text for item in state.items("events") if item.by_hand]
    while True:
        text = render(
            "state",
            char=story.card.called,
            strayed=strayed,
            bonds=bonds,
            band=lambda value: bisect_right(BANDS, value),
            by_hand=BY_HAND,
            slow=story.settings.pace == "slow burn",
            world=[(WORLD_FIELDS[field], texts) for field, texts in world.items()],
        )
        longest = max(world.values(), key=len)
        if estimate_tokens(text) <= tokens or len(longest) < 2:
            return text
        del longest[0]


def _has_moved(bond: Relationship) -> bool:
    """Until then the card alone says how they stand: it may make them old friends."""
    return bond.chapter > 1 or bond.measures != Relationship(pair=bond.pair).measures


def choose_summaries(summaries: Sequence[Summary], tokens: int) -> list[str]:
    """The coarsest that fit, with the last of them in finer parts. Oldest first."""
    chosen = coarsest(summaries)
    by_span = {summary.span: summary for summary in summaries}
    while chosen and chosen[-1].span.level:
        parts = [by_span.get(span) for span in chosen[-1].span.parts]
        finer = [*chosen[:-1], *(part for part in parts if part and part.text)]
        if None in parts or token_budget.cost(each.text for each in finer) > tokens:
            break
        chosen = finer
    # Short of room, the latest goes in first, and then those that tell of most.
    by_worth = [*chosen[-1:], *sorted(chosen[-2::-1], key=lambda each: -each.span.level)]
    texts = {clip_tokens(each.text, tokens // 2): each.depth for each in by_worth}
    return sorted(token_budget.fitting(filter(None, texts), tokens), key=texts.__getitem__)
