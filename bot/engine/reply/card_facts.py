"""The card's sentences that bear on the latest post, for a model too small to find them itself."""

import re

from bot.prompt.layout import Layout
from bot.prompt.story import Story
from bot.recall.service import Recall
from bot.store.recall_index import HeldText

FACTS = 3
LEAST_SCORE = 0.12  # low, since a fact that is not needed does little harm
READ_CHARACTERS = 6000  # of a field
LONGEST = 240  # characters of a sentence

_BREAK = re.compile(r"(?<=[.!?])(?<!\bMr\.)(?<!\bMrs\.)(?<!\bDr\.)\s|[\n。！？]")


async def card_facts(recall: Recall, story: Story, layout: Layout) -> list[str]:
    """Best first. Only what the system message already holds, so none gives away a secret."""
    character, said = story.setup.character(story.character_id), story.conversation
    if not (character and said and said[-1].by_player):
        return []
    facts = _sentences(story, layout)
    held = [[HeldText("version", character.version, written)] for written in facts.values()]
    found = await recall.relevant(held, said[-1:], FACTS, LEAST_SCORE)
    return [list(facts)[at] for at, _ in found]


def _sentences(story: Story, layout: Layout) -> dict[str, str]:
    """As sent, and as the author wrote it: that one is indexed, so it holds nothing of a player."""
    found = {}
    for name in ("description", "scenario"):
        sent = layout.definition.fields[name]
        for written in map(str.strip, _BREAK.split(getattr(story.card, name)[:READ_CHARACTERS])):
            fact = written.replace("{{char}}", story.card.called)
            fact = fact.replace("{{user}}", story.players[0])
            if len(fact.split()) > 1 and len(fact) <= LONGEST and fact in sent:
                found[fact] = written
    return found
