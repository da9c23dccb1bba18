"""Who is at a timeline's table."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from bot.domain.setups import Player, Setup
from bot.domain.setups_personas import Persona

MAX_PLAYERS = 10


class Standing(StrEnum):
    OFFERED = "offered"  # has been shown the Join button, and is not shown it again
    ASKING = "asking"
    DECLINED = "declined"  # or removed: only an invitation seats them now
    INVITED = "invited"
    SEATED = "seated"


@dataclass(frozen=True)
class Seat:
    user_id: int
    standing: Standing
    persona: Persona | None  # whom they come as, until the path says otherwise
    since: float


def at_table(setup: Setup, owner_id: int, seats: Sequence[Seat]) -> Setup:
    """The setup with the players who are seated now, wherever the path has been rewound to."""
    seated = {seat.user_id: seat for seat in seats if seat.standing is Standing.SEATED}
    staying = [each for each in setup.players if each.user_id in (owner_id, *seated)]
    arriving = [
        Player(user_id=seat.user_id, persona=seat.persona)
        for seat in seated.values()
        if seat.persona and not setup.player(seat.user_id)
    ]
    return setup.but(players=(*staying, *arriving) or setup.players)
