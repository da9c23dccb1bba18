"""The part of a character or a world that search looks at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bot.domain.cards_card import Card, World
from bot.prompt.macros import Macros
from bot.recall import words

OPENING = 800  # characters. Players can probe what is searched, so the rest is left alone
SENTENCES = 10

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？\n])")


@dataclass
class Gist:
    texts: Sequence[str]
    terms: frozenset[int]
    vectors: NDArray[np.float16] | None = None  # one for each text


def gist_of(definition: Card | World) -> Gist:
    if isinstance(definition, Card):
        tags, texts = definition.tags, [definition.description, definition.personality]
        names = [definition.name, definition.called, *definition.name.split()[:1]]
    else:
        entries = definition.lore.entries[:100] if definition.lore else ()
        keys = ", ".join(key for entry in entries if entry.enabled for key in entry.keys)
        tags, texts, names = (), [definition.setting, definition.rules, keys], []
    opening = Macros("Someone", "you").expand("\n".join(texts).strip()[:OPENING])[:OPENING]
    face = f"{definition.tagline} {', '.join(tags)}"[:OPENING].strip()
    whole = f"{definition.name}. {face} {opening}"
    # A short query is nearer to the one sentence that answers it. Names attract nonsense.
    for name in filter(words.words, names):
        opening = re.sub(rf"\b{re.escape(name)}\b", "Someone", opening)
    sentences = [each.strip() for each in _SENTENCE_END.split(opening) if len(each) > 10]
    embedded = [whole, *filter(None, (face, *sentences[:SENTENCES]))]
    return Gist(embedded, frozenset(words.terms(whole)))
