"""What the prompt builder is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from bot.domain.cards import Card, World
from bot.domain.chat import ChatRequest, Message
from bot.domain.chatter import Overheard
from bot.domain.earlier import Earlier, carried_on
from bot.domain.memories import RecalledPassage
from bot.domain.presets import NO_PRESET, Preset
from bot.domain.reactions import Reaction
from bot.domain.reminders import Reminder
from bot.domain.safety.filter import FilterRules
from bot.domain.setups import Setup
from bot.domain.state import State
from bot.domain.story_settings import StorySettings, Style
from bot.domain.timelines import Binding
from bot.domain.turns import Carried, Kind, Turn
from bot.domain.writing_first import Occasion
from bot.prompt.lore.entries import FiredLore
from bot.prompt.lore.select import LoreIndex
from bot.prompt.players import Role, roles

# Names of parts that their readers single out.
INSTRUCTIONS = "Instructions"
EARLIER = "The story before this one"
MEMORIES = "Memories"
UNSPOKEN = "What the character wants and holds back"

ANY_PLAYER = "any player"

LIGHT_TURNS, LIGHT_CHARACTERS = 100, 20_000
ARRIVAL_TURNS = 3  # after more, a character who has kept quiet is simply there


@dataclass(frozen=True)
class Story:
    """The story as one character is about to answer it."""

    character_id: int
    card: Card
    world: World | None
    lore: LoreIndex
    setup: Setup
    settings: StorySettings
    turns: Sequence[Turn]  # the end of the path, up to the turn to be answered
    now: float
    context_tokens: int
    spare_tokens: int = 0  # beyond the context, for a long reply
    preset: Preset = NO_PRESET
    own_preset: bool = False  # the story chose it, so it goes before the card's choices
    model: str | None = None  # the card's or the preset's, if the operator allows it
    retake: bool = False
    hint: str = ""
    aloud: bool = False  # the reply is to be said in a live call
    rules: FilterRules = field(default_factory=FilterRules)
    similar_lore: frozenset[str] = frozenset()
    keys_meant: Mapping[int, Sequence[str]] = field(default_factory=dict)  # by post, in English
    memory_tokens: int = 0  # what all that the character remembers would take
    quoted: Mapping[int, Turn] = field(default_factory=dict)  # what posts reply to, by post
    pictures: Sequence[tuple[int, bytes]] = ()  # with their turns, the newest first
    reactions: Sequence[Reaction] = ()  # the players' latest, in a chat
    state: State = field(default_factory=State)  # all of it; `known` is what the character may use
    earlier: Sequence[Earlier] = ()  # the stories that a sequel follows, oldest first
    # What it was whispered before `turns`. None: it is given no whisper at all, old or new.
    whispered: Sequence[Turn] | None = None
    occasion: Occasion | None = None  # why the character writes first, if it does
    reminders: Sequence[Reminder] = ()  # that the posts being answered ask for
    privately: bool = False  # the head is a whisper, and only its author will hear the reply
    binding: Binding | None = None  # of a channel, where people come and go
    overheard: Overheard | None = None

    @property
    def head(self) -> Turn:
        return self.turns[-1]

    @property
    def is_light(self) -> bool:
        """Whether laying it out takes less than handing that to a thread would."""
        fields = (*self.card, *(self.world or ()))
        written = sum(len(each) for _, each in fields if isinstance(each, str))
        written += sum(len(each.text) for each in self.preset.prompts if each.enabled)
        return self.lore.is_light and len(self.turns) <= LIGHT_TURNS and written <= LIGHT_CHARACTERS

    @property
    def token_scale(self) -> float:
        return self.head.carried.token_scale or 1

    @cached_property
    def witnessed(self) -> list[Turn]:
        """What the character heard or was shown. Of what came before it, a narrator is given
        what the players saw, without hidden comments."""
        return [
            replace(turn, for_model="")
            if turn.for_model and not self.setup.was_present(self.character_id, turn.depth)
            else turn
            for turn in self.turns
            if turn.kind.traits.in_prompt and (turn.text or turn.direction)
            if self.setup.witnessed(self.character_id, turn.depth)
            if not turn.is_private or self._hears(turn)
        ]

    def _hears(self, whisper: Turn) -> bool:
        return self.whispered is not None and whisper.character_id == self.character_id

    @cached_property
    def known(self) -> State:
        return carried_on(self.state.seen_by(self.setup, self.character_id), self.earlier)

    @cached_property
    def conversation(self) -> list[Turn]:
        """What lore, macros and recall go by. They leave traces that others share, so a whisper
        counts only for the reply to it, of which none are kept."""
        said = [turn for turn in self.witnessed if turn.spoken]
        return [*said, replace(self.head, kind=Kind.POST)] if self.privately else said

    @property
    def has_whispers(self) -> bool:
        return bool(self.whispered) or any(turn.is_private for turn in self.witnessed)

    @property
    def is_arriving(self) -> bool:
        """Whether the character has just come in, or come back, and has yet to speak."""
        stays = self.setup.stays_known(self.character_id)
        if not (stays and stays[-1].first):
            return False
        since = [turn for turn in self.conversation if turn.depth >= stays[-1].first]
        fresh = len(since) <= ARRIVAL_TURNS and self.head.carried.window_start <= stays[-1].first
        return fresh and not any(map(self.is_own, since))

    @cached_property
    def roles(self) -> list[Role]:
        return roles(self.setup, self.conversation)

    @property
    def players(self) -> list[str]:
        """Everyone whom a user plays. The first is {{user}}, whichever proxy posted last."""
        names = [player.own.name for player in self.setup.players]
        return names + [each.persona.name for each in self.roles if each.persona.name not in names]

    @property
    def other_characters(self) -> list[str]:
        return [each.name for each in self.setup.cast if each.id != self.character_id]

    @property
    def others(self) -> list[str]:
        """Everyone whose lines are not this character's to write."""
        return [*self.players, *self.other_characters]

    @property
    def in_channel(self) -> bool:
        return self.binding is not None

    @property
    def players_told(self) -> list[str]:
        """As the rules name them. A channel's go unnamed, so that arrivals change no prefix."""
        return [ANY_PLAYER] if self.in_channel else self.players

    @property
    def others_told(self) -> list[str]:
        return [*self.players_told, *self.other_characters]

    @property
    def joins_in(self) -> bool:
        return bool(self.overheard and (self.overheard.cause or self.overheard.earlier_take))

    def is_own(self, turn: Turn) -> bool:
        return turn.by_character and turn.character_id == self.character_id


@dataclass(frozen=True)
class Insert:
    """Text that its author wants `depth` messages from the end."""

    depth: int
    message: Message


@dataclass(frozen=True)
class Reminders:
    """Memories as lines of a prompt, oldest first."""

    lasting: Sequence[str] = ()  # the same until the next trim
    passing: Sequence[str] = ()


@dataclass(frozen=True)
class Knowledge:
    """What the story knows beyond its recent turns. Each list is cut to its share."""

    recalled: Sequence[RecalledPassage] = ()  # best first
    memories: Reminders = Reminders()
    summaries: Sequence[str] = ()  # oldest first
    state: str = ""
    unspoken: str = ""  # what the character wants and holds back
    facts: Sequence[str] = ()  # of the card, to say again to a small model; best first
    whispered: Sequence[Turn] = ()  # before the window; best first


@dataclass(frozen=True)
class Part:
    """One line of the account that /story prompt gives."""

    name: str
    tokens: int
    text: str
    private: bool = False  # it holds a card's own words


@dataclass(frozen=True)
class Cut:
    """Something that the request had no room for, or only for part of."""

    what: str  # such as "the description"
    sent: int  # tokens
    whole: int
    lore: FiredLore | None = None
    of_post: bool = False


@dataclass(frozen=True)
class Prompt:
    request: ChatRequest
    tokens: int
    context_tokens: int
    carried: Carried  # to store on the reply
    parts: tuple[Part, ...]
    lore: tuple[FiredLore, ...]
    rules: FilterRules = field(default_factory=FilterRules)
    preset: str = ""
    style: Style = "as written"  # the one that the reply is held to
    needs_words: bool = False  # an emoji alone would be no answer
    cuts: tuple[Cut, ...] = ()
    lore_stopped: bool = False  # it would have set off more lore
    player_ids: frozenset[int] = frozenset()  # whose memories and relationships it may hold
    has_whispers: bool = False  # then no person may be shown it
    has_overheard: bool = False  # then it may not be kept
