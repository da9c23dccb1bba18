"""Who the players are: their personas, and the other names that they write under."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from bot.domain.names import name_key
from bot.domain.proxies import is_called
from bot.domain.setups import Persona, Player, Setup
from bot.domain.turns import Turn

NAMES_TOLD = 12  # of proxies, the latest


@dataclass
class Role:
    """Someone in the story whom a user plays."""

    persona: Persona
    beside: str = ""  # the same user's own persona, if this is another
    also_called: list[str] = field(default_factory=list)


def roles(setup: Setup, turns: Sequence[Turn]) -> list[Role]:
    """In an order that posts do not change, since this is part of the prompt's prefix."""
    cast = {name_key(each.name) for each in setup.cast}
    posts = (turn for turn in reversed(turns) if turn.by_player and turn.speaker)
    posted = dict.fromkeys((p.author_id, p.speaker) for p in posts)
    known = cast | {name_key(each.name) for player in setup.players for each in player.personas}
    names = [each for each in posted if name_key(each[1]) not in known][:NAMES_TOLD]
    return [
        role
        for player in setup.players
        for role in _roles(player, sorted(name for user, name in names if user == player.user_id))
    ]


def _roles(player: Player, names: Iterable[str]) -> list[Role]:
    own = player.own
    found = [Role(each, "" if each.id == own.id else own.name) for each in player.personas]
    for name in names:
        if same := next((role for role in found if _goes_by(role.persona, name)), None):
            same.also_called.append(name)
        else:
            found.append(Role(Persona(name=name), own.name))
    return found


def _goes_by(persona: Persona, name: str) -> bool:
    return any(is_called(name, each) for each in (persona.proxy, persona.name, persona.formerly))


def renamed(memory: str, player: Player, setup: Setup) -> str:
    """One from before a player's first persona has the name that they went by then."""
    now, then = player.name, player.persona.formerly
    taken = [each.name for each in setup.cast] + [each.name for each in setup.players]
    if not then or name_key(then) in map(name_key, taken):
        return memory
    old_name = re.compile(rf"(?<!\w){re.escape(then)}(?!\w)")
    return now.join(now.join(old_name.split(part)) for part in memory.split(now))


def as_recorded(turn: Turn, setup: Setup) -> Turn:
    """For the state worker, which knows players only by their personas' names."""
    player = setup.player(turn.author_id) if turn.by_player else None
    if player is None or turn.speaker == player.name:
        return turn
    return replace(turn, speaker=f"{player.name} (as {turn.speaker})")
