"""Which realms are this process's to play in, when several processes share a database."""

from dataclasses import dataclass

from bot.domain.realms import Realm


@dataclass(frozen=True)
class Shards:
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
