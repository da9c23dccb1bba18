"""Joins, casts, whispers and sequels, among rewinds: nobody is told what they did not witness."""

import re
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import count, takewhile
from pathlib import Path

import pytest
from hypothesis import seed
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from bot.domain.cards import Card
from bot.domain.realms import Actor, Place
from bot.domain.setups import NARRATOR
from bot.errors import NotFound, Refusal
from tests.machine.base import ANY, pick
from tests.machine.driver import ANN, Driver
from tests.machine.marks import mark, marks_in, text_of
from tests.machine.test_machine import LONG_RUN, is_brief, play

PEOPLE = (ANN, Actor(ANN.realm, 2, "Bo"), Actor(ANN.realm, 3, "Cy"))
NAMES = ("Mira", "Odo", "Pell", NARRATOR)
MOST_SCENES = 4
MET = Counter()


@dataclass(frozen=True)
class Step:
    """What one undo takes back."""

    cast: frozenset
    marks: frozenset = frozenset()
    whisper: tuple = ()  # who whispered, and the name of whoever heard

    def known_to(self, name):
        return name == self.whisper[1] if self.whisper else name in self.cast or name == NARRATOR

    def is_kept_from(self, person):
        return bool(self.whisper) and person != self.whisper[0] and person.name != self.whisper[1]


@dataclass
class Scene:
    place: int
    path: tuple
    seated: list  # the owner first
    saved: dict = field(default_factory=dict)
    follows: tuple | None = None  # of a sequel: whose it is, the scene before, and its path then

    @property
    def cast(self):
        return self.path[-1].cast

    def past(self):
        """What still stands of the stories before it."""
        if self.follows is None:
            return ()
        _, before, then = self.follows
        stands = takewhile(lambda pair: pair[0] is pair[1], zip(then, before.path, strict=False))
        return (*before.past(), *(step for step, _ in stands))


async def _records(tx):
    tables = ("chronicles", "summaries", "tellings", "setups")
    return repr([tuple(row) for each in tables for row in await tx.all(f"SELECT * FROM {each}")])


@seed(1)
class SharedSceneMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self._folder = tempfile.TemporaryDirectory()
        self.driver, self.numbers = Driver(Path(self._folder.name)), count(1)
        self.driver.run(self.driver.start())
        self.engine, self.tables = self.driver.engine, []
        self.whispered = set()  # on any path
        self.limits = {person: self.mark() for person in PEOPLE}
        for person, limit in self.limits.items():
            self.run(
                self.engine.stories.personas.create(person, person.name, "", f"Never {limit}.")
            )
        cards = [Card(name=name, greetings=("Hello.",)) for name in NAMES]
        entries = [self.run(self.driver.publish(card)) for card in cards]
        self.first = entries[0]
        self.run(self.driver.begin(self.first, 1, "fast"))
        self.run(self.engine.stories.manager.adjust(ANN, 1, {"joining": "open"}))
        self.tables.append(Scene(1, (Step(frozenset(NAMES[:1])),), [ANN]))
        # Every story begins with something missed, and enough after it to leave the window.
        self.post(0, 0, 0, 3)
        self.change_cast(0, 1)
        self.join_or_leave(0, 1)
        self.undo_behind_anothers_whisper(self.tables[0])
        self.whisper(0, 1, 0)
        self.post(0, 0, 0, 9)
        self.update_state()

    def teardown(self):
        self.driver.close()
        self._folder.cleanup()

    def mark(self):
        return mark(next(self.numbers))

    def run(self, work):
        async def and_settle():
            result = await work
            for table in self.tables:
                timeline = await self.engine.stories.manager.here(table.seated[0], table.place)
                await self.engine.workers.settled(timeline.id)
            return result

        return self.driver.run(and_settle())

    def refused(self, work):
        with pytest.raises(Refusal):
            self.run(work)

    def answered(self, table, name, work, *marks, whisper=()):
        reply = self.mark()
        self.driver.models.reply = f"I think of {reply} by the harbour. " + "The rain goes on. " * 9
        self.run(work)
        table.path += (Step(table.cast, frozenset({reply, *marks}), whisper),)
        self.whispered |= {reply, *marks} if whisper else set()
        text = text_of(self.driver.models.asked[self.driver.models.reply])
        assert re.match(r"You are (\w+)", text)[1] == name

        # Every place is private, so a sequel's past is told only while its player is alone.
        alone = table.follows and table.seated == [table.follows[0]]
        past = table.past() if alone else ()
        known = [step for step in past + table.path if step.known_to(name)]
        witnessed = {each for step in known for each in step.marks}
        limits = {self.limits[person] for person in table.seated}
        # The place is in plain sight of all, but it too must lie on this path.
        assert (
            marks_in(text) <= {each for step in past + table.path for each in step.marks} | limits
        )
        assert (
            limits | set(marks) <= marks_in(re.sub(r"room zq\w+", "", text)) <= witnessed | limits
        )
        assert marks_in(text) & self.whispered <= witnessed  # even as the name of a place
        MET["an old whisper"] += "Whispered earlier" in text
        MET["another's whisper"] += any(s.whisper and s not in known for s in table.path)
        MET["a sequel's past"] += any(step.marks & marks_in(text) for step in past)
        MET["a sequel with a guest"] += bool(table.follows and not alone)
        if any(step.marks and name not in step.cast for step in table.path):
            MET.update(layer for layer in LAYERS if layer in text)

    @rule(at=ANY, who=ANY, whom=ANY, times=st.sampled_from([3, 1, 6]))
    def post(self, at, who, whom, times):
        table, person = pick(self.tables, at), pick(PEOPLE, who)
        person = person if person in table.seated else table.seated[0]
        name = pick(sorted(table.cast), whom)
        for _ in range(times):
            said = self.mark()
            text = (
                f"{name}, I hid {said} at the {pick(['mill', 'well', 'forge'], int(said[2:-1]))}."
            )
            work = self.engine.reply.intake.hear(person, table.place, next(self.numbers), text)
            self.answered(table, name, work, said)

    @rule(at=ANY, who=ANY, whom=ANY)
    def whisper(self, at, who, whom):
        table, said, whispers = pick(self.tables, at), self.mark(), self.engine.stories.whispers
        person = pick(table.seated, who)
        name = pick([*sorted(table.cast), *(p.name for p in table.seated if p != person)], whom)
        work = whispers.whisper(person, table.place, name, f"I hid {said} at the well.")
        if name in table.cast:
            self.answered(table, name, work, said, whisper=(person, name))
        else:
            self.run(work)
            self.whispered.add(said)
            table.path += (Step(table.cast, frozenset({said}), (person, name)),)
            MET["a whisper to a player"] += 1

    def undo_behind_anothers_whisper(self, table):
        guest = table.seated[1]
        self.post(0, -1 - PEOPLE.index(guest), 0, 1)
        self.whisper(0, -1, 1)  # by the owner
        self.run(self.engine.stories.rewinding.undo(guest, table.place))
        table.path = (*table.path[:-2], table.path[-1])

    @rule(at=ANY, who=ANY)
    def read_all_that_a_player_can(self, at, who):
        table, engine = pick(self.tables, at), self.engine
        person, here = pick(table.seated, who), (table.seated[0], table.place)
        own = [s for s in table.path if s.whisper and not s.is_kept_from(person)]
        own = {each for step in own for each in step.marks}
        listed = self.run(engine.stories.whispers.all(person, table.place))
        assert marks_in(" ".join(each.turn.text for each in listed)) == own
        page = self.run(engine.transfer.exports.export(person, table.place, "markdown"))
        assert marks_in(page.data.decode()) & self.whispered == own

        timeline = self.run(engine.stories.manager.here(*here))
        shared = [
            self.run(engine.stories.prompt_reports.latest(*here)),
            self.run(engine.state.recaps.for_player(timeline, person.user_id)),
            self.run(engine.reply.context.prompt_about(timeline, person, "What is at the well?")),
        ]
        assert not marks_in(repr(shared)) & self.whispered

    @rule(at=ANY, whom=ANY)
    def give_the_word(self, at, whom):
        table = pick(self.tables, at)
        name = pick(sorted(table.cast), whom)
        self.answered(
            table, name, self.engine.stories.cast.speak(table.seated[-1], table.place, name)
        )

    @rule(at=ANY)
    def retry_the_first_of_a_round(self, at):
        table, said, stories = pick(self.tables, at), self.mark(), self.engine.stories
        names, owner = sorted(table.cast)[:2], table.seated[0]
        text = f"{' and '.join(names)}, I hid {said}."
        post = self.engine.reply.intake.hear(owner, table.place, next(self.numbers), text)
        self.answered(table, names[-1], post, said)
        table.path = table.path[:-1]  # the later reply is written again too
        retry = stories.steering.retry(owner, table.place, character=names[0])
        self.answered(table, names[-1], retry, said)
        MET["a round retried"] += len(names) > 1

    @rule(at=ANY)
    def play_a_sequel(self, at):
        owner, stories = pick(self.tables, at).seated[0], self.engine.stories
        if len(self.tables) == MOST_SCENES:
            return
        try:
            plan = self.run(stories.starter.plan(owner, self.first, sequel=True))
        except Refusal:  # they have only been a guest
            return
        before, place = self.tables[plan.follows.timeline.place.id - 1], len(self.tables) + 1
        table = Scene(place, (Step(frozenset(NAMES[:1])),), [owner])
        table.follows = owner, before, before.path
        self.tables.append(table)
        self.answered(
            table, NAMES[0], stories.starter.begin(owner, plan, Place(place, place, True))
        )
        table.path = table.path[1:]  # a first scene is never undone
        self.run(stories.manager.adjust(owner, place, {"joining": "open"}))
        for _ in range(2):  # a guest comes, and goes again
            self.join_or_leave(place - 1, PEOPLE.index(owner) + 1)
            self.post(place - 1, 0, 0, 1)

    @rule(at=ANY, who=ANY)
    def join_or_leave(self, at, who):
        table, person = pick(self.tables, at), pick(PEOPLE, who)
        if person not in table.seated:
            table.seated.append(person)
            self.run(self.engine.stories.players.join(person, table.place))
        elif len(table.seated) == 1:
            self.refused(self.engine.stories.players.leave(person, table.place))
        else:
            table.seated.remove(person)
            self.run(self.engine.stories.players.leave(person, table.place))
            self.run(
                self.engine.reply.intake.hear(person, table.place, next(self.numbers), self.mark())
            )
            MET["a departure"] += 1

    @rule(at=ANY, whom=ANY)
    def change_cast(self, at, whom):
        table, name = pick(self.tables, at), pick(NAMES, whom)
        change = (
            self.engine.stories.cast.remove if name in table.cast else self.engine.stories.cast.add
        )
        work = change(table.seated[-1], table.place, name)
        if table.cast == {name}:
            self.refused(work)
        else:
            self.run(work)
            table.path += (Step(table.cast ^ {name}),)

    @rule(at=ANY)
    def undo(self, at):
        table = pick(self.tables, at)
        work = self.engine.stories.rewinding.undo(table.seated[0], table.place)
        if len(table.path) == 1:
            self.refused(work)
        else:
            self.run(work)
            table.path = table.path[:-1]

    @rule(at=ANY)
    def save(self, at):
        table, name = pick(self.tables, at), self.mark()
        self.run(self.engine.stories.checkpoints.save(table.seated[-1], table.place, name))
        table.saved[name] = table.path

    @rule(at=ANY, which=ANY, branch=st.booleans())
    def restore_or_branch(self, at, which, branch):
        table, engine = pick(self.tables, at), self.engine
        if not table.saved:
            return
        name, owner = pick(table.saved, which), table.seated[0]
        try:
            _, turn = self.run(engine.stories.checkpoints.find(owner, table.place, name))
        except NotFound:  # it lies in a private branch where they have no seat
            assert not all(owner in each.seated for each in self.tables)
            return
        if branch and len(self.tables) < MOST_SCENES:
            maker, place = table.seated[-1], len(self.tables) + 1
            made = self.run(engine.stories.checkpoints.branch(maker, table.place, turn, name))
            self.run(engine.stories.manager.resume(maker, made.id, Place(place, place, True)))
            self.tables.append(Scene(place, table.saved[name], [maker], table.saved, table.follows))
        elif self.run(engine.stories.manager.here(owner, table.place)).head_id != turn.id:
            self.run(engine.stories.rewinding.restore(owner, table.place, turn, name))
            table.path = table.saved[name]

    @rule()
    def update_state(self):
        self.run(self.driver.update_state())
        stored = self.run(self.engine.db.reading(_records))
        assert not marks_in(stored) & self.whispered

    @invariant()
    def the_table_is_as_it_should_be(self):
        assert not self.driver.surface.failures
        for table in self.tables:
            owner = table.seated[0]
            scene = self.run(self.engine.stories.cast.scene(owner, table.place))
            assert {each.name for each in scene.cast} == table.cast
            assert {each.user_id for each in scene.players} == {p.user_id for p in table.seated}
            assert (
                self.run(self.engine.stories.manager.here(owner, table.place)).owner_id
                == owner.user_id
            )


# What must have stood in the prompt of a character who had missed something, or little was proved.
LAYERS = ("The story so far", "Earlier in this story", "key zq", "more of zq")
EVENTS = ("a departure", "a round retried", "a sequel's past", "a sequel with a guest")
EVENTS += ("an old whisper", "another's whisper", "a whisper to a player")


@pytest.mark.timeout(0 if LONG_RUN else 600)
def test_the_table_holds(either_database):
    play(SharedSceneMachine, either_database, 5)
    assert is_brief(either_database) or all(MET[each] for each in (*LAYERS, *EVENTS)), MET
