"""How long a character option's autocomplete takes in a server with 1,000 characters.

It times the catalogue search on a real database, without Discord's round trip. The first
search after any change to the catalogue is slower, and is reported by itself.
"""

import asyncio
import json
import random
import statistics
import tempfile
import time
from pathlib import Path

from rich.console import Console
from rich.table import Table

from bot.domain.cards import Card
from bot.domain.realms import Realm, server_realm
from bot.engine.catalogue.browse import Catalogue
from bot.store import catalogue
from bot.store.db.interface import Database
from bot.store.db.open import open_database

CHARACTERS = 1000
KEYSTROKES = 300
SYLLABLES = ("ka", "mor", "el", "thi", "ran", "zu", "bé", "ny", "os", "wick", "da", "lo")


def word(rng: random.Random) -> str:
    return "".join(rng.choices(SYLLABLES, k=3))


async def stock(db: Database, realm: Realm, rng: random.Random) -> list[str]:
    names = [f"{word(rng)} {word(rng)}".title() for _ in range(CHARACTERS)]
    async with db.write() as tx:
        for name in names:
            card = Card(
                name=name,
                tagline=" ".join(word(rng) for _ in range(10)),
                tags=tuple(word(rng) for _ in range(5)),
                description=word(rng) * 1000,
            )
            entry_id = await catalogue.add_entry(tx, realm, "character")
            version_id = await catalogue.add_version(tx, realm, entry_id, catalogue.freeze(card))
            await catalogue.make_current(tx, realm, entry_id, version_id)
    return names


async def measure(folder: Path) -> dict[str, float]:
    rng, realm = random.Random(1), server_realm(1)
    wall, cpu = [], []
    async with open_database(folder / "greenroom.db") as db:
        names = await stock(db, realm, rng)
        await stock(db, server_realm(2), rng)
        catalogue = Catalogue(db)
        for _ in range(KEYSTROKES):
            name = rng.choice(names)
            typed = name[: rng.randrange(8)]
            began, began_cpu = time.perf_counter(), time.process_time()
            found = await catalogue.search(realm, "character", typed)
            wall.append(time.perf_counter() - began)
            cpu.append(time.process_time() - began_cpu)
            assert name in (entry.name for entry in found)
    first = {"first_ms": round(wall[0] * 1000, 1), "first_cpu_ms": round(cpu[0] * 1000, 1)}
    return first | {
        f"{prefix}p{percent}_ms": round(statistics.quantiles(times, n=100)[percent - 1] * 1000, 1)
        for prefix, times in (("", wall), ("cpu_", cpu))
        for percent in (50, 95)
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        figures = asyncio.run(measure(Path(folder)))
    table = Table(*figures, title=f"{CHARACTERS:,} characters, {KEYSTROKES} keystrokes")
    table.add_row(*map(str, figures.values()))
    Console(width=100).print(table)
    print(json.dumps({"characters": CHARACTERS, **figures}))


if __name__ == "__main__":
    main()
