"""Who is in a scene, as whom, and what it is played with."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from bot.domain.base import Value
from bot.domain.sequels import Follows

MAX_DESCRIPTION = 2000
MAX_BOUNDARIES = 1000
MAX_PERSONAS = 25

NO_PERSONA = 0  # the id of a player who goes by their display name

MAX_CAST = 8
NARRATOR = "Narrator"

MAX_PLAYERS = 10
CHANNEL_SEATS = 25


class Persona(Value):
    id: int = NO_PERSONA
    name: str
    description: str = ""
    boundaries: str = ""
    appearance: str = ""  # for pictures; never in a chat prompt
    proxy: str = ""  # the PluralKit or Tupperbox name whose posts are its own
    formerly: str = ""  # of a user's first persona: the name that they went by without one

    @property
    def identity(self) -> int:
        """Whose relationships and memories it has. A first persona goes on with the user's."""
        return NO_PERSONA if self.formerly else self.id


class Character(Value):
    id: int  # its catalogue entry
    version: int
    name: str  # what the story calls it
    lorebook: int | None = None  # the version of the world that its card links to


class Player(Value):
    user_id: int
    persona: Persona  # whom they last posted as
    parts: tuple[Persona, ...] = ()  # once they post as others by proxy: their own, then those
    lorebook: int | None = None  # the version of one of their own
    follows: Follows | None = None  # the story of theirs that this is a sequel to

    @property
    def name(self) -> str:
        return self.persona.name

    @property
    def personas(self) -> tuple[Persona, ...]:
        return self.parts or (self.persona,)

    @property
    def own(self) -> Persona:
        """Whom they are when they post without a proxy."""
        return self.personas[0]

    def updated(self, persona: Persona) -> "Player":
        """With a newer text of one of their personas."""
        worn, *parts = (persona if p.id == persona.id else p for p in (self.persona, *self.parts))
        return self.but(persona=worn, parts=tuple(parts))


class Stay(Value):
    """The depths for which a character was in the scene, both included."""

    character_id: int
    first: int = 0
    last: int | None = None

    def covers(self, first: int, last: int) -> bool:
        return self.first <= first and (self.last is None or last <= self.last)


class Setup(Value):
    """Turns share one until a CHANGE turn brings another."""

    cast: tuple[Character, ...]  # never empty
    players: tuple[Player, ...]  # never empty; the longest seated, who is {{user}}, comes first
    stays: tuple[Stay, ...]  # of all who have been in the cast on this path
    world_version: int | None = None
    server_lore: tuple[int, ...] = ()  # versions of the worlds whose lore is in every story
    greeting: int | None = 0  # None: the model wrote the first scene
    standing_note: str = ""  # all the notes in force, one to a line, the oldest first

    @classmethod
    def for_two(cls, character: Character, player: Player) -> "Setup":
        return cls(cast=(character,), players=(player,), stays=(Stay(character_id=character.id),))

    @property
    def acquaintances(self) -> tuple[Character, ...]:
        """Those whom players have relationships with, which a narrator beside them is not."""
        return tuple(each for each in self.cast if each.name != NARRATOR) or self.cast

    @property
    def lore_versions(self) -> tuple[int, ...]:
        """Of the worlds and lorebooks whose entries every character is given, once each."""
        brought = (each.lorebook for each in self.players)
        return tuple(dict.fromkeys(filter(None, (self.world_version, *self.server_lore, *brought))))

    @property
    def standing_notes(self) -> list[str]:
        return [line for line in self.standing_note.split("\n") if line.strip()]

    def with_notes(self, notes: Iterable[str]) -> "Setup":
        return self.but(standing_note="\n".join(notes))

    @property
    def follows(self) -> Follows | None:
        return next((each.follows for each in self.players if each.follows), None)

    def character(self, character_id: int | None) -> Character | None:
        return next((each for each in self.cast if each.id == character_id), None)

    def player(self, user_id: int | None) -> Player | None:
        return next((each for each in self.players if each.user_id == user_id), None)

    def is_narrator(self, character_id: int | None) -> bool:
        return any(each.id == character_id and each.name == NARRATOR for each in self.cast)

    def stays_known(self, character_id: int) -> list[Stay]:
        """What a character knows of the story. A narrator knows it all, whenever it came."""
        if self.is_narrator(character_id):
            return [Stay(character_id=character_id)]
        return [stay for stay in self.stays if stay.character_id == character_id]

    def witnessed(self, character_id: int, first: int, last: int | None = None) -> bool:
        """Whether the character knows every turn from depth `first` to `last`."""
        last = first if last is None else last
        return any(stay.covers(first, last) for stay in self.stays_known(character_id))

    def was_present(self, character_id: int, depth: int) -> bool:
        """Whether it was in the cast then, which a narrator need not have been to know of it."""
        return any(s.covers(depth, depth) for s in self.stays if s.character_id == character_id)

    def with_player(self, player: Player) -> "Setup":
        """Seats a player, or changes the persona of one who is seated."""
        if seated := self.player(player.user_id):
            player = seated.but(persona=player.persona, parts=())
        return self._with(player)

    def with_proxy(self, user_id: int, persona: Persona) -> "Setup":
        """A seated player speaks as that persona for now, and keeps their own."""
        player = self.player(user_id) or self.players[0]
        own, *others = {each.id: each for each in (*player.personas, persona)}.values()
        return self._with(player.but(persona=persona, parts=(own, *others[-MAX_PERSONAS:])))

    def with_persona_updated(self, user_id: int, persona: Persona) -> "Setup":
        player = self.player(user_id)
        return self._with(player.updated(persona)) if player else self

    def _with(self, player: Player) -> "Setup":
        by_user = {each.user_id: each for each in (*self.players, player)}
        return self.but(players=tuple(by_user.values()))

    def with_lorebook(self, user_id: int, version: int | None) -> "Setup":
        players = (p.but(lorebook=version) if p.user_id == user_id else p for p in self.players)
        return self.but(players=tuple(players))

    def with_character(self, character: Character, depth: int) -> "Setup":
        """Brings a character in at that depth, or changes the version of one who is there."""
        by_id = {each.id: each for each in (*self.cast, character)}
        arrival = (
            () if self.character(character.id) else (Stay(character_id=character.id, first=depth),)
        )
        return self.but(cast=tuple(by_id.values()), stays=self.stays + arrival)

    def without_character(self, character_id: int, depth: int) -> "Setup":
        return self.but(
            cast=tuple(each for each in self.cast if each.id != character_id),
            stays=tuple(
                stay.but(last=depth)
                if stay.character_id == character_id and stay.last is None
                else stay
                for stay in self.stays
            ),
        )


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


def with_seated(setup: Setup, owner_id: int, seats: Sequence[Seat]) -> Setup:
    """The setup with the players who are seated now, wherever the path has been rewound to."""
    seated = {seat.user_id: seat for seat in seats if seat.standing is Standing.SEATED}
    staying = [each for each in setup.players if each.user_id in (owner_id, *seated)]
    arriving = [
        Player(user_id=seat.user_id, persona=seat.persona)
        for seat in seated.values()
        if seat.persona and not setup.player(seat.user_id)
    ]
    return setup.but(players=(*staying, *arriving) or setup.players)
