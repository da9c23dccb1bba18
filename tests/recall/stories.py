"""Stories written straight into the store."""

from bot.domain.base import new_id
from bot.domain.memories import Owner, Telling
from bot.domain.realms import TERMINAL
from bot.domain.story_settings import StorySettings
from bot.domain.turns import Kind, TurnContent, first_turn, next_turn
from bot.store import recall_index, timelines, trees, turns

NO_SETUP = 0  # recall never reads one
SMALL_TALK = [
    "The rain keeps drumming on the roof.",
    "*She stirs the pot and hums a little.*",
    "We walk on along the dusty road.",
    "*He nods slowly and looks at the horizon.*",
    "Another cart rattles past the gate.",
]
FACT = "My sister Odile breeds racing pigeons in Marseille."
BY_WORD = "Do you remember anything about Odile?"
BY_MEANING = "Which relative raises birds in France?"  # shares no word with FACT


def small_talk(count):
    return [SMALL_TALK[at % len(SMALL_TALK)] for at in range(count)]


def told(*texts):
    return [
        Telling(n, Owner(TERMINAL, 7, 0), 1, text, 0, kept=True) for n, text in enumerate(texts)
    ]


class Story:
    def __init__(self, db, timeline, path):
        self.db, self.timeline, self.path = db, timeline, path

    @classmethod
    async def begin(cls, db, texts=()):
        async with db.write() as tx:
            await tx.run(
                "INSERT INTO entries VALUES (1, '*', 'character', NULL) ON CONFLICT DO NOTHING"
            )
            await trees.add_story(tx, story_id := new_id(), TERMINAL, 1)
            opening = TurnContent(Kind.OPENING, "Maud", "Come in out of the cold.", 0)
            head = first_turn(story_id, NO_SETUP, opening)
            await turns.add(tx, [head])
            timeline = await timelines.add(tx, TERMINAL, 7, "Test", head, StorySettings())
        story = cls(db, timeline, [head])
        await story.say(*texts)
        return story

    async def say(self, *texts, kind=None):
        start = len(self.path)
        for text in texts:
            usual, speaker = (Kind.POST, "Alice") if len(self.path) % 2 else (Kind.REPLY, "Maud")
            line = TurnContent(kind or usual, speaker, text, len(self.path) * 30.0)
            self.path.append(next_turn(self.path[-1], line))
        async with self.db.write() as tx:
            await turns.add(tx, self.path[start:])
            await self._move(tx)

    async def rewind(self, depth):
        del self.path[depth + 1 :]
        async with self.db.write() as tx:
            await self._move(tx)

    async def branch(self, depth):
        async with self.db.write() as tx:
            timeline = await timelines.add(
                tx, TERMINAL, 7, "Branch", self.path[depth], StorySettings()
            )
        return Story(self.db, timeline, self.path[: depth + 1])

    async def correct(self, depth, text):
        async with self.db.write() as tx:
            await turns.correct(tx, self.path[depth], text)
            await recall_index.forget_turns(tx, [self.path[depth]])

    def scene(self, text):
        return [next_turn(self.path[-1], TurnContent(Kind.POST, "Alice", text, 1e6))]

    async def ask(self, recall, text, *, before=None, limit=5):
        end = len(self.path) if before is None else before
        return [p.text for p in await recall.find(self.timeline, self.scene(text), end, limit)]

    async def _move(self, tx):
        current = await timelines.get(tx, self.timeline.id)
        self.timeline = await timelines.move(tx, current, self.path[-1])
