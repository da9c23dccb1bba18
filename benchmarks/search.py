"""How well and how quickly the catalogue is searched, with the configured embedding model.

The queries were written and labelled by a model, against the bundled cast.
"""

import asyncio
import json
import statistics
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.table import Table

from bot.domain.cards import Card, World
from bot.domain.catalogue import Entry
from bot.domain.realms import TERMINAL
from bot.engine.catalogue.browse import Catalogue
from bot.engine.catalogue.bundled import sync_bundled_cards
from bot.engine.catalogue.search import CatalogueSearch, stored_definition
from bot.engine.catalogue.versions import Versions
from bot.recall.index import make_embedder
from bot.settings import load_settings
from bot.store.db.open import open_database
from bot.tasks import Tasks

CARDS = 1000
LABELLED = {
    "a gruff innkeeper": "Maud",
    "goose": "Maud",
    "someone to teach me cooking": "Oh",
    "chef": "Oh",
    "reformed villain": "Ulgrim",
    "evil wizard": "Ulgrim",
    "aviator": "Ines",
    "friendly android": "Tolly",
    "detective": "Ziba",
    "gardening": "Winston",
    "tabletop RPG": "Mister",
    "art heist": "Florian",
    "something scary in the woods": "Lorna",
    "spaceship mechanic": "Bisi",
    "musician to fall in love with": "Idris",
    "talking bird": "Mister",
}
NONSENSE = ("zzz", "asdfghjkl", "qwxz vbnm plok", "xyzzy plugh", "12345", "???", "blorf")
NONSENSE += ("quarterly tax spreadsheet", "kubernetes ingress controller", "lorem ipsum dolor")
NONSENSE += ("Vesper", "Luna", "Zara", "Dmitri")  # names that nobody has


async def ready(search: CatalogueSearch, entries: list[Entry]) -> None:
    async with asyncio.timeout(600):
        while not (await search.find(entries, "anyone there")).by_meaning:  # noqa: ASYNC110
            await asyncio.sleep(0.5)


async def measure(folder: Path) -> dict[str, float]:
    embedder = make_embedder(load_settings())
    async with open_database(folder / "greenroom.db") as db, Tasks() as tasks:
        await sync_bundled_cards(db, None)
        cast = await Catalogue(db).search(TERMINAL, "character")
        stored = partial(stored_definition, Versions(db))

        async def load(entry: Entry) -> Card | World:
            return await stored(next(each for each in cast if each.id == entry.id))

        search = CatalogueSearch(embedder, load, tasks)
        await ready(search, cast)
        first = among = 0
        for query, name in LABELLED.items():
            found = [entry.name.split()[0] for entry in (await search.find(cast, query)).entries]
            first, among = first + (found[:1] == [name]), among + (name in found)
        empty = sum([not (await search.find(cast, query)).entries for query in NONSENSE])

        crowd = [replace(cast[at % len(cast)], version_id=at) for at in range(CARDS)]
        began = time.perf_counter()
        await search.find(crowd, "a first search")
        first_search = time.perf_counter() - began
        await ready(search, crowd)
        indexing, times = time.perf_counter() - began, []
        for query in [*LABELLED] * 3:
            began = time.perf_counter()
            await search.find(crowd, query)
            times.append(time.perf_counter() - began)
    await embedder.aclose()
    return {
        "queries": len(LABELLED),
        "first": first,
        "found": among,
        "nonsense": len(NONSENSE),
        "empty": empty,
        "first_s": round(first_search, 1),
        "index_s": round(indexing),
        "p50_ms": round(statistics.median(times) * 1000),
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        figures = asyncio.run(measure(Path(folder)))
    table = Table(*figures, title=f"The bundled cast, then timings with {CARDS:,} cards")
    table.add_row(*map(str, figures.values()))
    Console(width=100).print(table)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
