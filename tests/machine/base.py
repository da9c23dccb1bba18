"""What all rules and invariants share: one story, as the engine has it and as it should be."""

import logging
import tempfile
from collections import Counter
from itertools import count
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import ClassVar

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant

from bot.domain.cards import Card
from bot.domain.lore import Lorebook, LoreEntry
from bot.errors import Refusal
from tests.machine.driver import Driver
from tests.machine.marks import mark
from tests.machine.naive import Node, Thread
from tests.machine.tables import Tables

MAX_THREADS = 3
THREADS = st.integers(0, MAX_THREADS - 1)
ANY = st.integers(0, 99)  # see `pick`
TOPICS = ("lantern", "harbour", "orchard", "bell")  # two are keys of timed lore
RARE_WORDS = ("heron", "otter", "badger", "marten", "plover", "stoat", "curlew", "vole", "lynx")
LORE = (
    LoreEntry(keys=("lantern",), content="The glass is green.", sticky=5, cooldown=3),
    LoreEntry(keys=("bell",), content="It rings for wrecks.", cooldown=7),
)


def pick(items, number):
    """Small numbers, which Hypothesis favours, choose the latest."""
    return list(items)[-1 - number % len(items)]


class Base(RuleBasedStateMachine):
    met: ClassVar = Counter()  # how often a whole run came to each situation that matters

    def __init__(self):
        super().__init__()
        self._folder = tempfile.TemporaryDirectory()
        self._faults = BufferingHandler(10_000)
        self._faults.setLevel(logging.ERROR)
        logging.getLogger("bot").addHandler(self._faults)
        self.numbers = count(1)
        self.nodes, self.threads = [], []
        self.messages = {}  # id: the place, the words first sent, and the turn
        self.driver = Driver(Path(self._folder.name))
        self.run = self.driver.run
        self.run(self.driver.start())
        self._tables = Tables(Path(self._folder.name))

    def teardown(self):
        self._tables.close()
        self.driver.close()
        logging.getLogger("bot").removeHandler(self._faults)
        self._folder.cleanup()

    @initialize(
        pace=st.sampled_from(["fast", "natural", "slow burn"]),
        exchanges=st.sampled_from([16, 0, 7, 12]),
        state_updated=st.sampled_from([True, False]),
    )
    def begin(self, pace, exchanges, state_updated):
        self.personas = {name: f"Known as {self.mark()}." for name in ("Bea", "Ann")}
        for name, description in self.personas.items():
            self.run(self.driver.add_persona(name, description))
        self.greeting = self.words()
        self.run(self.driver.begin(self.publish(), 1, pace))
        sets = {"version": self.version, "persona": self.personas["Ann"], "note": ""}
        self.pace, self.nodes = pace, [Node(None, "opening", self.greeting, sets=sets)]
        self.threads.append(Thread(1, self.nodes[0]))
        self.compare(self.threads[0])
        for number in range(exchanges):
            self.exchange(self.threads[0], TOPICS[number % len(TOPICS)])
        if state_updated:
            self.run(self.driver.update_state())

    def mark(self):
        return mark(next(self.numbers))

    def words(self, topic="road"):
        number = next(self.numbers)
        rare = pick(RARE_WORDS, number)  # something for keyword recall to find again
        return f"I tell you {mark(number)} by the {topic}, and wait in the rain for the {rare}."

    def thread(self, number):
        return pick(self.threads, number)

    def tables(self):
        return self._tables.refresh()

    def publish(self):
        self.version = f"A keeper, born in {self.mark()}."
        card = Card(name="Mira", description=self.version, greetings=(self.greeting,))
        return self.run(self.driver.publish(card.but(lore=Lorebook(entries=LORE))))

    def grow(self, thread, kind, text="", **details):
        """Adds a turn to the naive story only."""
        self.nodes.append(Node(thread.head, kind, text, **details))
        thread.move(self.nodes[-1])
        return thread.head

    def new_post(self, thread, topic):
        message_id, text = next(self.numbers), self.words(topic)
        self.messages[message_id] = thread.place, text, self.grow(thread, "post", text)
        return message_id, text

    def exchange(self, thread, topic, times=1):
        post = self.driver.post(thread.place, *self.new_post(thread, topic), times)
        self.do(thread, post, replies=True)

    def do(self, thread, work, *, replies=False, unprompted=False, hint=""):
        """The engine does what the naive story has just done, and a reply follows if one is due."""
        reply = self.driver.models.reply = self.words()
        result = self.run(work)
        if replies or thread.head.awaits_reply:
            node = self.grow(thread, "reply", reply, unprompted=unprompted)
            self.compare(thread)
            self.replied(node, self.driver.models.asked[reply], hint)
        else:
            self.compare(thread)
        return result

    def refuse(self, work):
        with pytest.raises(Refusal):
            self.run(work)

    def replied(self, node, request, hint):
        """Extend this to check the request behind each reply."""

    def compare(self, thread, tables=None):
        """Invariant 1."""
        tables = tables or self.tables()
        walk, path = tables.parent_walk(thread.place), thread.head.path
        assert tables.path(thread.place) == list(enumerate(row["id"] for row in walk))
        assert [row["kind"] for row in walk] == [node.kind for node in path]
        for row, node in zip(walk, path, strict=True):
            node.id = node.id or row["id"]
            assert row["id"] == node.id
            if node.kind != "change":  # whose text is only a notice
                assert (row["text"], row["direction"]) == (node.text, node.direction)

    @invariant()
    def nothing_went_wrong_out_of_sight(self):
        assert not [record.getMessage() for record in self._faults.buffer]
        assert not self.driver.surface.failures
