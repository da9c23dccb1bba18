"""Realms, the people acting in them, their places, and which process each belongs to."""

from dataclasses import dataclass
from typing import NewType

from bot.domain.base import Value
from bot.domain.safety.ratings import Rating

Realm = NewType("Realm", str)

TERMINAL = Realm("terminal")
SHARED = Realm("*")  # holds the bundled cast and the operator's cards, and nothing else


def server_realm(server_id: int) -> Realm:
    return Realm(f"server:{server_id}")


def dm_realm(user_id: int) -> Realm:
    return Realm(f"dm:{user_id}")


def is_server(realm: Realm) -> bool:
    return realm.startswith("server:")


class RealmSettings(Value):
    member_characters: bool = True
    author_role_id: int | None = None  # shares characters without asking
    share_over_mcp: bool = False
    rating: Rating = "general"
    platonic: bool = False
    blocked_terms: tuple[str, ...] = ()
    admin_role_id: int | None = None
    report_channel_id: int | None = None
    play_channels: tuple[int, ...] = ()  # where stories may be opened; none means anywhere
    preset: str = ""  # blank: the operator's
    lore_everywhere: tuple[int, ...] = ()  # the worlds whose lore is in every story
    keys_required: bool = False  # members must bring their own


@dataclass(frozen=True)
class Actor:
    """Who is asking, and what the surface can vouch for about them."""

    realm: Realm
    user_id: int
    name: str
    manages_realm: bool = False
    moderates: bool = False
    role_ids: frozenset[int] = frozenset()
    age_restricted: bool = False  # the channel that they are asking in


@dataclass(frozen=True)
class Place:
    """A thread, a DM or the terminal."""

    id: int
    audience: int  # the channel of a public thread; a private place is its own audience
    private: bool


@dataclass(frozen=True)
class Shards:
    """Which realms are this process's to play in, when several processes share a database."""

    ids: frozenset[int] = frozenset({0})
    count: int = 1

    @property
    def are_all(self) -> bool:
        return len(self.ids) == self.count

    @property
    def first(self) -> int:
        """It names the process, since no other runs that shard."""
        return min(self.ids)

    @property
    def lead(self) -> bool:
        """What is done once for the whole bot falls to the process with shard 0."""
        return 0 in self.ids

    def share_of(self, whole: int) -> int:
        return max(1, whole * len(self.ids) // self.count)

    def owns(self, realm: Realm) -> bool:
        """Discord picks a server's shard by its id. DMs, and all else, fall to shard 0."""
        kind, _, number = realm.partition(":")
        return ((int(number) >> 22) % self.count if kind == "server" else 0) in self.ids


UNSHARDED = Shards()
