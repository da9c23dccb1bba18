"""The definition of a character or a world, whatever file it came from."""

from typing import Any

from bot.domain.base_value import Value
from bot.domain.cards_voices import Voice
from bot.domain.chat import Role, Sampling
from bot.domain.lore import Lorebook


class DepthPrompt(Value):
    text: str
    depth: int = 4
    role: Role = "system"


class Card(Value):
    name: str
    nickname: str = ""
    tagline: str = ""  # one line for the catalogue; never in a prompt
    description: str = ""
    personality: str = ""
    speaking_style: str = ""
    boundaries: str = ""
    scenario: str = ""
    greetings: tuple[str, ...] = ()  # the first message, then the alternates; none is blank
    examples: str = ""
    system_prompt: str = ""
    post_history: str = ""
    depth_prompt: DepthPrompt | None = None
    lore: Lorebook | None = None
    tags: tuple[str, ...] = ()
    creator: str = ""
    creator_notes: str = ""
    model: str | None = None
    sampling: Sampling = Sampling()
    voice: Voice | None = None  # read it through `voice_of`, which has a default
    appearance: str = ""  # for pictures, like the next; never in a chat prompt
    art_style: str = ""
    unread: dict[str, Any] = {}  # what the file held besides, kept for export

    @property
    def called(self) -> str:
        """The name that stands for {{char}}."""
        return self.nickname or self.name


class World(Value):
    name: str
    tagline: str = ""
    rules: str = ""
    setting: str = ""  # where a story in this world opens
    lore: Lorebook | None = None
