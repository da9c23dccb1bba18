"""Who is in a scene, and what it is played with."""

from bot.domain.base_value import Value
from bot.domain.setups_personas import Persona

MAX_CAST = 8
NARRATOR = "Narrator"


class Character(Value):
    id: int  # its catalogue entry
    version: int
    name: str  # what the story calls it


class Player(Value):
    user_id: int
    persona: Persona

    @property
    def name(self) -> str:
        return self.persona.name


class Stay(Value):
    """The depths for which a character was in the scene, both included."""

    character_id: int
    first: int = 0
    last: int | None = None


class Setup(Value):
    """Turns share one until a CHANGE turn brings another."""

    cast: tuple[Character, ...]  # never empty
    players: tuple[Player, ...]  # never empty; the longest seated, who is {{user}}, comes first
    stays: tuple[Stay, ...]  # of all who have been in the cast on this path
    world_version: int | None = None
    greeting: int | None = 0  # None: the model wrote the first scene
    standing_note: str = ""

    @classmethod
    def for_two(cls, character: Character, player: Player) -> "Setup":
        return cls(cast=(character,), players=(player,), stays=(Stay(character_id=character.id),))

    @property
    def acquaintances(self) -> tuple[Character, ...]:
        """Those whom players have relationships with, which a narrator beside them is not."""
        return tuple(each for each in self.cast if each.name != NARRATOR) or self.cast

    def character(self, character_id: int | None) -> Character | None:
        return next((each for each in self.cast if each.id == character_id), None)

    def player(self, user_id: int | None) -> Player | None:
        return next((each for each in self.players if each.user_id == user_id), None)

    def witnessed(self, character_id: int, first: int, last: int | None = None) -> bool:
        """Whether the character was present for every turn from depth `first` to `last`."""
        last = first if last is None else last
        return any(
            stay.first <= first and (stay.last is None or last <= stay.last)
            for stay in self.stays
            if stay.character_id == character_id
        )

    def with_player(self, player: Player) -> "Setup":
        """Seats a player, or changes the persona of one who is seated."""
        by_user = {each.user_id: each for each in (*self.players, player)}
        return self.but(players=tuple(by_user.values()))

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
