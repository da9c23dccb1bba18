"""What the story should be: a tree in memory, whose every question is answered by a walk."""

from dataclasses import dataclass, field

from bot.domain.turns import BEAT_TURNS, LONGEST_BEAT
from tests.machine.marks import marks_in


@dataclass(eq=False)
class Node:
    parent: "Node | None" = field(repr=False)
    kind: str
    text: str = ""
    direction: str = ""
    sets: dict = field(default_factory=dict)  # of the setup: version, persona, note
    unprompted: bool = False
    id: int | None = None  # learned from the database

    @property
    def path(self):
        walk = [self]
        while walk[-1].parent:
            walk.append(walk[-1].parent)
        return walk[::-1]

    @property
    def by_character(self):
        return self.kind in ("opening", "reply")

    @property
    def spoken(self):
        return self.by_character or self.kind == "post"

    @property
    def shown(self):
        """Whether the bot posts it."""
        return self.by_character or self.kind == "picture"

    @property
    def before_pictures(self):
        return next(node for node in reversed(self.path) if node.kind != "picture")

    @property
    def marks(self):
        return marks_in(self.text, self.direction)

    @property
    def setup(self):
        return {name: value for node in self.path for name, value in node.sets.items()}

    @property
    def knowable(self):
        """The only marks that the story may hold at this turn."""
        return marks_in(*self.setup.values()).union(*(node.marks for node in self.path))

    @property
    def awaits_reply(self):
        said = [node for node in self.path if node.spoken and node.marks]
        return bool(said) and said[-1].kind == "post"

    @property
    def beats(self):
        """The closed ones, each a list of turns."""
        beats = [[]]
        for node in self.path:
            beats[-1].append(node)
            closes = node.kind in ("change", "edit", "memory")
            enough = BEAT_TURNS if node.by_character else 1 if closes else LONGEST_BEAT
            if len(beats[-1]) >= enough:
                beats.append([])
        return beats[:-1]

    @property
    def last_action(self):
        """The first turn that one undo takes back, if there is any."""
        if not self.spoken:
            return self
        asking = [node for node in self.path if node.kind == "post" or node.unprompted]
        return asking[-1] if asking else None


@dataclass(eq=False)
class Thread:
    """A timeline, known by its place."""

    place: int
    head: Node
    redo: list = field(default_factory=list)

    def move(self, head, redo=()):
        self.head, self.redo = head, list(redo)
