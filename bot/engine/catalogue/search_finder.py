"""Search by meaning and by keyword, among entries that the caller may see."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from bot.domain.cards_card import Card, World
from bot.domain.catalogue import Entry
from bot.domain.names import name_key
from bot.engine.catalogue.browse import searchable, worded
from bot.engine.catalogue.search import Index, Load
from bot.engine.catalogue.search_gist import Gist
from bot.engine.catalogue.versions import Versions
from bot.errors import Refusal
from bot.providers.embeddings import Embedder, Vectors, above
from bot.recall import words

MAX_QUERY = 500
KEYWORDS = 0.3  # what holding every word of the query adds to a cosine
LEAST = 0.24  # nonsense scores less
LEAST_FOR_A_WORD = 0.28  # and so does a name that nobody has
NEAR_BEST = 0.7


class Found(NamedTuple):
    entries: list[Entry]
    by_meaning: bool  # False if some or all could be matched by keywords only


async def stored_definition(versions: Versions, entry: Entry) -> Card | World:
    if entry.kind == "character":
        return (await versions.load(Card, entry.version_id)).definition
    return (await versions.load(World, entry.version_id)).definition


class Finder:
    def __init__(self, embedder: Embedder, load: Load) -> None:
        self._index = Index(embedder, load)

    async def find(self, entries: Sequence[Entry], query: str) -> Found:
        """Best first. A blank query finds them all."""
        if len(query) > MAX_QUERY:
            raise Refusal(
                f"That query has {len(query):,} characters, and the most is {MAX_QUERY}. "
                "Shorten it."
            )
        key = name_key(query)
        if not key or not entries:
            return Found(list(entries), True)
        plain = await asyncio.to_thread(_plain_matches, entries, query)
        if plain and name_key(plain[0].name) == key:  # as when autocomplete gave the query
            return Found(plain, True)
        gists = await self._index.of(entries)
        meaning = await self._index.meaning_of(query) if words.words(query) else None
        floor = self._index.floor or 0
        related = await asyncio.to_thread(_related, gists, query, meaning, floor)
        taken = {entry.version_id for entry in plain}
        return Found(
            [*plain, *(entries[at] for at in related if entries[at].version_id not in taken)],
            meaning is not None and all(_comparable(gist, meaning) for gist in gists),
        )

    async def prepare(self, entries: Sequence[Entry]) -> None:
        await self._index.of(entries)

    def forget(self) -> None:
        self._index.clear()

    async def close(self) -> None:
        await self._index.close()


def _plain_matches(entries: Sequence[Entry], query: str) -> list[Entry]:
    return worded([searchable(entry) for entry in entries], query)


def _comparable(gist: Gist | None, meaning: Vectors) -> bool:
    return gist is not None and gist.vectors is not None and gist.vectors.shape[1] == len(meaning)


def _related(
    gists: Sequence[Gist | None], query: str, meaning: Vectors | None, floor: float
) -> list[int]:
    """Their positions, best first."""
    asked = words.topics(query) or set(words.terms(query))
    least = LEAST if len(asked) > 1 else LEAST_FOR_A_WORD
    scores, shares = {}, {}
    for at, gist in enumerate(gists):
        if gist is None:
            continue
        shares[at] = share = len(asked & gist.terms) / max(len(asked), 1)
        if meaning is not None and gist.vectors is not None and _comparable(gist, meaning):
            cosine = float(above(floor, gist.vectors @ meaning).max())
        else:
            cosine = least if share >= 0.5 else 0
        scores[at] = cosine + KEYWORDS * share
    least = max(least, NEAR_BEST * max(scores.values(), default=0))
    found = [at for at, score in scores.items() if score >= least or shares[at] == 1]
    return sorted(found, key=lambda at: -scores[at])
