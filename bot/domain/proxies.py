"""Which persona a post is under, when a proxy bot has given it a name."""

import re
from collections.abc import Sequence

from bot.domain.names import name_key
from bot.domain.setups import Persona, Player
from bot.domain.turns import ROLL, Turn, TurnContent

REPOST_SECONDS = 3  # the longest that a reply waits for a proxy bot
_TAG = re.compile(r" [^\w\s]")  # begins what PluralKit adds for a system: "Vex | The Crew"


def is_called(speaker: str, name: str) -> bool:
    speaker, name = name_key(speaker), name_key(name)
    tagged = speaker.startswith(name) and _TAG.match(speaker, len(name))
    return bool(name and (speaker == name or tagged))


def persona_for(speaker: str, player: Player, saved: Sequence[Persona]) -> Persona:
    """The one that is tied to that name, or else has it, or else the player's own in the story.

    `saved` are all their personas as they are now. A story keeps those that it has met.
    """
    if name_key(speaker) == name_key(player.own.name):
        return player.own
    ties = [(each.proxy, each) for each in saved]
    ties += [(each.name, each) for each in (*saved, *player.personas)]
    found = [each for name, each in ties if name_key(name) == name_key(speaker)]
    found += [each for name, each in ties if is_called(speaker, name)]
    if not found:
        return player.own
    return next((each for each in player.personas if each.id == found[0].id), found[0])


def is_in_character(post: Turn | TurnContent) -> bool:
    """Unlike a roll or a direction, which a player makes as whoever they last were."""
    return bool(post.text) and post.field != ROLL
