"""Reports, and what moderators decide about them."""

from dataclasses import dataclass
from enum import StrEnum

from bot.domain.realms import Realm

MAX_REASON = 500
THE_BOT = 0  # as the reporter of what a label has found


class Decision(StrEnum):
    DISMISS = "dismiss"
    REMOVE = "remove"
    BLOCK = "block"
    RETIRE = "retire"


ENDS_A_STOP = (Decision.DISMISS, Decision.REMOVE)


@dataclass(frozen=True)
class Shown:
    """A message, as much as it takes to find and delete it."""

    place_id: int
    message_id: int
    ours: bool = False  # the bot sent it, itself or by one of its webhooks
    webhook_id: int | None = None


@dataclass(frozen=True)
class Ruling:
    decision: Decision
    user_id: int
    at: float


@dataclass(frozen=True)
class Report:
    id: int
    realm: Realm
    user_id: int  # the reporter, or THE_BOT
    at: float
    reason: str
    shown: Shown
    turn_id: int | None
    accused_id: int | None  # who wrote the message, or prompted the reply
    character_id: int | None  # who spoke it
    posted: Shown | None = None  # the copy in the moderators' channel
    rulings: tuple[Ruling, ...] = ()
    undeleted: bool = False  # Remove left a message that the bot could not delete
    maker_id: int | None = None  # the member whose character spoke it, in a server

    @property
    def from_dm(self) -> bool:
        return self.realm.startswith("dm:")

    @property
    def automatic(self) -> bool:
        return self.user_id == THE_BOT

    @property
    def choices(self) -> list[Decision]:
        """What can still be decided. One message may call for several, and dismissal ends it."""
        made = {ruling.decision for ruling in self.rulings}
        offered = {
            Decision.DISMISS: Decision.REMOVE not in made if self.automatic else not made,
            Decision.REMOVE: True,
            # A DM has no catalogue of its own, and nobody to block but the reporter.
            Decision.BLOCK: self.accused_id and not self.from_dm,
            Decision.RETIRE: self.character_id and not self.from_dm,
        }
        if Decision.DISMISS in made:
            return []
        return [each for each in Decision if offered[each] and each not in made]
