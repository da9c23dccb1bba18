"""Realms, the people acting in them, and the places where stories are played."""

from dataclasses import dataclass
from typing import NewType

from bot.domain.base_value import Value
from bot.domain.safety.ratings import Rating

Realm = NewType("Realm", str)

TERMINAL = Realm("terminal")
SHARED = Realm("*")  # holds the bundled cast and the operator's cards, and nothing else


def server_realm(server_id: int) -> Realm:
    return Realm(f"server:{server_id}")


def dm_realm(user_id: int) -> Realm:
    return Realm(f"dm:{user_id}")


class RealmSettings(Value):
    member_characters: bool = False
    share_over_mcp: bool = False
    rating: Rating = "general"
    platonic: bool = False
    blocked_terms: tuple[str, ...] = ()
    admin_role_id: int | None = None
    report_channel_id: int | None = None
    play_channels: tuple[int, ...] = ()  # where stories may be opened; none means anywhere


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
