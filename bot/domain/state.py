"""All that a story keeps track of at one moment."""

import zlib
from collections.abc import Callable, Iterable

from bot.domain.base_value import Value
from bot.domain.names import name_key
from bot.domain.safety.filter import Topic
from bot.domain.state_relationships import Pair, Relationship

# Each field of the world: what players call it, and how many items it keeps.
LABELS = {
    "location": "Location",
    "time": "Time",
    "present": "Present",
    "possessions": "Possessions",
    "threads": "Open threads",
    "events": "What has happened",
}
KEPT = {"location": 1, "time": 1, "present": 16, "possessions": 12, "threads": 6, "events": 6}


def fingerprint(text: str) -> int:
    """Names an item without repeating it, so that erasing its source leaves no copy."""
    return zlib.crc32(name_key(text).rstrip(".").encode("utf-8", "replace"))


class Item(Value):
    text: str
    depth: int  # where it came from, which says who witnessed it
    by_hand: bool = False

    @property
    def key(self) -> int:
        return fingerprint(self.text)


class State(Value):
    world: dict[str, tuple[Item, ...]] = {}  # by the fields in LABELS, oldest first
    relationships: tuple[Relationship, ...] = ()
    strayed: Topic | None = None  # what took the latest beat past its rating

    def items(self, field: str) -> tuple[Item, ...]:
        return self.world.get(field, ())

    def texts(self, field: str) -> list[str]:
        return [item.text for item in self.items(field)]

    def relationship(self, pair: Pair) -> Relationship:
        found = (each for each in self.relationships if each.pair == pair)
        return next(found, None) or Relationship(pair=pair)

    def with_relationship(self, relationship: Relationship) -> "State":
        by_pair = {each.pair: each for each in (*self.relationships, relationship)}
        return self.but(relationships=tuple(by_pair.values()))

    def with_items(self, field: str, items: Iterable[Item]) -> "State":
        """A full list lets go of its oldest item, and of what a player set last of all."""
        kept = list({item.key: item for item in items}.values())
        while len(kept) > KEPT[field]:
            kept.remove(next((item for item in kept[:-1] if not item.by_hand), kept[0]))
        world = {**self.world, field: tuple(kept)}
        return self.but(world={name: world[name] for name in LABELS if world.get(name)})

    def seen(self, witnessed: Callable[[int], bool]) -> "State":
        """Only what came from the depths that someone was there for."""
        return State(
            world={
                field: tuple(item for item in items if witnessed(item.depth))
                for field, items in self.world.items()
            },
            relationships=tuple(
                each.but(reasons=tuple(why for why in each.reasons if witnessed(why.depth)))
                for each in self.relationships
            ),
        )
