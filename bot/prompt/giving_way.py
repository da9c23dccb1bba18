"""What of an author's text is sent when it does not all fit. docs/admins/context.md has the rules.

Nothing here depends on the latest post, so the prefix holds still until the story takes a step.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from bot.domain.chat import estimate_tokens
from bot.prompt import token_budget
from bot.prompt.authored import PASSING, Authored
from bot.prompt.examples import fitting_examples
from bot.prompt.lore import room
from bot.prompt.lore.entries import FiredLore
from bot.prompt.story import Story

# What a story that has grown that long keeps of the prompt, before each of these is cut for it.
STORY_BEFORE_CARD, STORY_BEFORE_LORE = 0.25, 0.45
STORY_BEFORE_EXAMPLES = 4000  # tokens, if that is more
SMALL_STORY, SMALL_STORY_TOKENS = 0.38, 1200  # a quarter of a small context is too little
KEYED_LORE = 0.1  # kept besides, so that nothing that is always sent can shut it out

HINT_TOKENS = 100
EXAMPLES_HEADING_TOKENS = 20


@dataclass(frozen=True)
class _Room:
    tokens: int  # of the whole prompt
    wanted: int  # by the story
    keyed: int

    def share(self, part: float) -> int:
        return int(self.tokens * part)

    def beside_story(self, keeping: int) -> int:
        """What is left once the story has all that it wants, up to so many tokens."""
        least = min(self.share(SMALL_STORY), SMALL_STORY_TOKENS)
        return self.tokens - min(self.wanted, max(least, keeping + self.keyed))


def leaving_room(authored: Authored, story: Story, tokens: int, wanted: int) -> Authored:
    """In a prompt of which the story wants so many tokens. Of the lore, only constant entries."""
    prompt = _Room(tokens, wanted, min(story.lore.keyed_tokens, int(tokens * KEYED_LORE)))
    definition, wording = authored.definition, authored.wording
    constants = [entry for entry in authored.lore if entry.constant]
    needs = {
        "definition": definition.tokens,
        "wording": wording.tokens if wording else 0,
        "steering": authored.steering_tokens + min(tokens // 20, HINT_TOKENS),
        "lore": sum(map(room.size, constants)),
    }
    headings = authored.frame_tokens(examples=False) - needs["definition"] - needs["wording"]
    free = prompt.beside_story(prompt.share(STORY_BEFORE_CARD)) - headings
    given = token_budget.share_out(needs, _weights(authored), free)
    if given["definition"] < needs["definition"]:
        definition = definition.within(given["definition"])
    if wording and given["wording"] < needs["wording"]:
        wording = wording.within(given["wording"])
    spare = min(max(0, free - sum(given.values())), tokens // 10)
    steering = _steering(authored, given["steering"], needs["steering"], spare)

    for_card = headings + sum(given.values()) - given["lore"]
    lore = _constant_lore(constants, prompt, for_card, given["lore"])
    examples = fitting_examples(
        definition.examples,
        story.players[0],
        _for_examples(prompt, for_card, sum(map(room.size, lore))),
        wording.examples_heading if wording else "",
    )
    definition = replace(definition, examples=examples)
    return replace(authored, definition=definition, wording=wording, steering=steering, lore=lore)


def _weights(authored: Authored) -> Mapping[str, float]:
    holds_card = bool(authored.wording and "description" not in authored.wording.used)
    return {
        "definition": token_budget.DEFINITION,
        "wording": token_budget.WORDING + token_budget.DEFINITION * holds_card,
        "steering": token_budget.INSTRUCTIONS,
        "lore": token_budget.LORE,
    }


def _steering(authored: Authored, given: int, needed: int, spare: int) -> dict[str, str]:
    """The texts of this reply alone have what the lasting ones leave, and `spare` besides."""
    lasting = {name: text for name, text in authored.steering.items() if name not in PASSING}
    texts = token_budget.shrink(lasting, given * authored.steering_tokens // needed)
    left = given + spare - sum(map(estimate_tokens, texts.values()))
    return texts | token_budget.shrink({name: authored.steering[name] for name in PASSING}, left)


def _constant_lore(
    entries: Sequence[FiredLore], prompt: _Room, for_card: int, given: int
) -> list[FiredLore]:
    unused = prompt.beside_story(prompt.share(STORY_BEFORE_LORE)) - for_card
    tokens = min(given, max(prompt.share(token_budget.LORE), unused))
    return room.fit(entries, tokens, least_part=max(room.LEAST_PART, prompt.share(0.1)))


def _for_examples(prompt: _Room, for_card: int, for_lore: int) -> int:
    """They have a share that lore does not take, where the card leaves the story enough."""
    used = for_card + for_lore + EXAMPLES_HEADING_TOKENS
    own = min(
        prompt.share(token_budget.EXAMPLES),
        prompt.tokens - for_card - STORY_BEFORE_EXAMPLES,
        prompt.beside_story(prompt.share(STORY_BEFORE_CARD)) - used,
    )
    keeping = max(prompt.share(STORY_BEFORE_LORE), STORY_BEFORE_EXAMPLES)
    return max(own, prompt.beside_story(keeping) - used)
