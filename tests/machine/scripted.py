"""The engine's outer edges: scripted models, and a surface that records what it is shown."""

import asyncio
import re
from collections import defaultdict
from contextlib import asynccontextmanager
from types import SimpleNamespace

from bot.domain.chat import Chunk, Limits
from bot.errors import ModelError
from bot.providers.images.http import Drawn
from tests.machine.marks import marks_in, text_of
from tests.sim.images import png

CONTEXT_TOKENS = 1600  # so small that the history is trimmed every few exchanges
RECORDS_TOKENS = 3000


def honest(request):
    """A reading that repeats the passage's marks in every record that it can reach."""
    marks = sorted(marks_in(text_of(request).rpartition("New passage")[2]))
    last = marks[-1] if marks else "nowhere"
    named = re.search(r"leaves (.*) feeling about (.*?)\. ", text_of(request))
    characters, players = (re.split(", | or ", named[n]) if named else [] for n in (1, 2))
    return {
        "happened": f"They spoke of {' '.join(marks)}.",
        "location": f"room {last}",
        "gained": [f"key {last}"],
        "feelings": [
            {
                **{"reason": f"Because of {last}.", "warmth": "more", "trust": "much more"},
                **{"wants": f"more of {last}", "holds_back": f"a fear of {last}"},
                "turning_point": "milestone" if len(marks) % 2 else "none",
                **{"character": character, "player": player},
            }
            for character in characters
            for player in players
        ],
    }


def failing(request):
    raise ModelError("A scripted failure.", "")


class Gate:
    """Once shut, it keeps the next call waiting until it is opened."""

    def __init__(self):
        self.shut()
        self._armed = False

    def shut(self):
        self._armed, self.reached, self.opened = True, asyncio.Event(), asyncio.Event()

    def open(self):
        self._armed = False
        self.opened.set()

    async def enter(self):
        if self._armed:
            self._armed = False
            self.reached.set()
            await self.opened.wait()


class Models:
    embedded = takes_pictures = False

    def __init__(self):
        self.reply = ""  # what a reply will say
        self.read = honest  # what the state worker will be told
        self.reply_gate, self.background_gate = Gate(), Gate()
        self.asked = {}  # the latest request, by the reply that it got
        self.requests = []

    async def limits(self, model=None):
        return Limits(CONTEXT_TOKENS)

    known_limits = limits

    async def records_context(self):
        return RECORDS_TOKENS

    async def is_embedded(self, model):
        return False

    async def records_are_rough(self):
        return False

    async def chosen(self, work):
        return SimpleNamespace(id="scripted", purse="operator")

    async def stream(self, request):
        self.requests.append(request)
        reply = self.reply
        self.asked[reply] = request
        await self.reply_gate.enter()
        yield Chunk(reply)

    async def complete_json(self, request, schema, work):
        self.requests.append(request)
        read = self.read
        await self.background_gate.enter()
        return read(request)

    async def complete(self, request, work):
        if await self.complete_json(request, None, work) is None:
            return "{ nonsense"
        marks = sorted(marks_in(text_of(request)))
        return f"Long ago, {' '.join(marks[:2] + marks[-2:])}."


class Painter:
    model, max_references = "scripted", 4

    def __init__(self):
        self.gate, self.prompts = Gate(), []

    async def draw(self, prompt, references, on_progress):
        self.prompts.append(prompt)
        await self.gate.enter()
        return Drawn(png(size=(8, 8)))


class _Draft:
    shown = False

    def __init__(self, surface, timeline):
        self._surface, self._timeline = surface, timeline

    def update(self, text):
        self.shown = True

    async def finish(self, said):
        await self._surface.show(self._timeline, said)


class RecordingSurface:
    def __init__(self):
        self.in_view = defaultdict(set)  # by place: the turns that stand below its latest cut
        self.failures = []

    @asynccontextmanager
    async def stream_reply(self, timeline, speaker):
        yield _Draft(self, timeline)

    async def only_read_by(self, timeline, user_ids):
        return timeline.place.private

    async def have_left(self, timeline, user_ids):
        return set()

    async def show_waiting(self, timeline, names, until):
        pass

    async def show(self, timeline, said):
        self.in_view[timeline.place.id].add(said.turn.id)

    async def replace(self, timeline, old, said):
        await self.strike(timeline, [old])
        await self.show(timeline, said)

    async def strike(self, timeline, turns):
        self.in_view[timeline.place.id] -= {turn.id for turn in turns}

    async def require_pictures(self, timeline):
        pass

    async def show_picture(self, timeline, speaker, turn, drawing):
        self.in_view[timeline.place.id].add(turn.id)

    async def tell(self, timeline, text, *, cut=False, aloud=False):
        if cut:
            self.in_view[timeline.place.id].clear()

    async def announce_whisper(self, timeline, whisper, to):
        self.in_view[timeline.place.id].add(whisper.id)

    async def offer_memories(self, timeline, offer):
        pass

    async def fail(self, timeline, error, pending):
        self.failures.append(error)
