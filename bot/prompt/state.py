"""The state and the summaries, as a character is given them."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.domain.chat import clip_tokens, estimate_tokens
from bot.domain.relationships import Pair
from bot.domain.safety.filter import Topic
from bot.domain.state import WORLD_FIELDS
from bot.domain.summaries import Summary, coarsest
from bot.prompt import token_budget
from bot.prompt.relationships import Told
from bot.prompt.render import render
from bot.prompt.room import present
from bot.prompt.story import Story

EARLIER_TOKENS = 1500  # and at most a tenth of the context


class StateNotes(NamedTuple):
    shown: str  # what the players may read too
    hidden: str


def describe_state(story: Story, tokens: int) -> StateNotes:
    """What the character witnessed. To fit, the longest list loses its oldest items first."""
    state, char = story.known, story.card.called
    strayed = state.strayed and story.rules.breach([state.strayed]) and state.strayed
    bonds = []
    for player in present(story):
        bond = state.relationship(Pair.of(player, story.character_id))
        if bond.kind == "romance" and story.rules.breach([Topic.ROMANCE]):
            bond = bond.but(kind="friend", wants=None, holds_back=None, moments=(), reasons=())
        bonds.append(Told.of(char, player.name, bond))
    world = {field: state.texts(field) for field in WORLD_FIELDS}
    # The history and the summaries already tell the events that the state worker noted.
    world["events"] = [item.text for item in state.items("events") if item.by_hand]
    while True:
        shown = render(
            "state",
            char=char,
            strayed=strayed,
            bonds=list(filter(None, (each.shown for each in bonds))),
            slow=story.settings.pace == "slow burn",
            world=[(WORLD_FIELDS[field], texts) for field, texts in world.items()],
        )
        hidden = "\n".join(filter(None, (each.hidden for each in bonds)))
        over = estimate_tokens(shown) + estimate_tokens(hidden) - tokens
        if over <= 0 or not _shorten([*world.values()], bonds, over):
            return StateNotes(shown, hidden)


def _shorten(world: Sequence[list[str]], bonds: Sequence[Told], over: int) -> bool:
    """Drops about so many tokens, and returns whether there was anything to drop."""
    dropped = 0
    while dropped < over:
        longest = max([*world, *(each.moments for each in bonds)], key=len)
        rest = [each.lately for each in bonds] + [each.moments for each in bonds]
        if found := (longest if len(longest) > 1 else next(filter(None, rest), None)):
            dropped += estimate_tokens(found.pop(0)) + 1
        elif unspoken := max((each.unspoken for each in bonds), key=len, default=[]):
            dropped += estimate_tokens(unspoken.pop(0)[1]) + 1
        else:
            break
    return dropped > 0


def describe_earlier(story: Story) -> str:
    """The stories that a sequel follows. The last has most room, and its ending is quoted."""
    if not story.earlier:
        return ""
    tokens, last = min(EARLIER_TOKENS, story.context_tokens // 10), story.earlier[-1]
    lines = {str(t.id): f"{t.speaker}: {' '.join(t.text.split())}" for t in last.ending}
    fitted = token_budget.shrink(lines, tokens // 3)
    ending = list(filter(None, (fitted[key] for key in lines)))
    tokens -= token_budget.cost(ending)
    told: list[str] = []
    for left, each in reversed(list(enumerate(story.earlier))):
        chosen = choose_summaries(each.summaries, tokens * 2 // 3 if left else tokens)
        tokens, told = tokens - token_budget.cost(chosen), [*chosen, *told]
    return render("earlier", told=told, ending=ending)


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
