"""What the prompt builder is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.domain.card import Card, World
from bot.domain.chat import ChatRequest
from bot.domain.recalled import Passage
from bot.domain.timelines import StorySettings
from bot.domain.turns import Carried, Setup, Turn
from bot.prompt.lore import FiredLore, LoreIndex


@dataclass(frozen=True)
class Story:
    card: Card
    world: World | None
    lore: LoreIndex
    setup: Setup
    settings: StorySettings
    turns: Sequence[Turn]  # the end of the path, up to the turn to be answered
    now: float
    context_tokens: int
    hint: str = ""
    similar_lore: frozenset[str] = frozenset()

    @property
    def head(self) -> Turn:
        return self.turns[-1]

    @property
    def conversation(self) -> list[Turn]:
        return [turn for turn in self.turns if turn.spoken and (turn.text or turn.direction)]


@dataclass(frozen=True)
class Knowledge:
    """What the story knows beyond its recent turns. Each list is cut to its share."""

    recalled: Sequence[Passage] = ()  # best first
    memories: Sequence[str] = ()  # best first
    summaries: Sequence[str] = ()  # oldest first
    state: str = ""


@dataclass(frozen=True)
class Part:
    """One line of the account that /story prompt gives."""

    name: str
    tokens: int
    text: str
    private: bool = False  # it holds a card's own words


@dataclass(frozen=True)
class Prompt:
    request: ChatRequest
    tokens: int
    context_tokens: int
    carried: Carried  # to store on the reply
    parts: tuple[Part, ...]
    lore: tuple[FiredLore, ...]
