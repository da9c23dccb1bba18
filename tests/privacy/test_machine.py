"""Erasure among joins, rewinds and branches: erased words are in no file, export or prompt."""

import io
import re
import tempfile
import time
import zipfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from hypothesis import seed
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from bot.domain.cards import Card
from bot.domain.messages import Content, Posted, Repost
from bot.domain.realms import Actor, Place
from bot.errors import NotAllowed, NotFound, Refusal
from bot.store import messages, timelines
from tests.machine.base import ANY, pick
from tests.machine.driver import ANN, Driver
from tests.machine.marks import mark, marks_in, text_of
from tests.machine.test_machine import LONG_RUN, play
from tests.privacy.traces import on_disk

PEOPLE = (ANN, Actor(ANN.realm, 2, "Bo"), Actor(ANN.realm, 3, "Cy"))
MARK = re.compile(rb"zq\d{4}x")


@seed(7)
class ErasureMachine(RuleBasedStateMachine):
    """It does not model who may do what. A refused act is simply not done."""

    def __init__(self):
        super().__init__()
        self._folder = tempfile.TemporaryDirectory()
        self.folder, self.numbers = Path(self._folder.name), count(1000)
        self.driver = Driver(self.folder)
        self.driver.run(self.driver.start())
        self.engine, self.models, self.places = self.driver.engine, self.driver.models, []
        self.words, self.erased = {person: set() for person in PEOPLE}, set()
        self.entry = self.run(self.driver.publish(Card(name="Mira", greetings=("Hello.",))))
        self.begin(0)
        for who in range(len(PEOPLE)):  # so that any erasure has something to remove
            self.post(0, who)
        self.be_reminded(0, 1)
        assert any(reply.startswith("Time for") for reply in self.models.asked)
        self.react(0, 1)
        self.whisper(0, 1, 0)
        self.update_state()
        self.sequel(0)
        assert self.words[PEOPLE[1]] & marks_in(text_of(self.models.asked["We meet again."]))

    def teardown(self):
        try:
            for who in range(len(PEOPLE)):
                self.erase(who, in_flight=False)
                self.nothing_erased_is_asked_about()
        finally:
            self.driver.close()
            self._folder.cleanup()

    def mark(self, person):
        self.words[person].add(made := mark(next(self.numbers)))
        return made

    async def timelines(self):
        async with self.engine.db.read() as tx:
            found = [await timelines.at_place(tx, ANN.realm, place) for place in self.places]
        return list(filter(None, found))

    def run(self, work):
        async def and_settle():
            result = None
            with suppress(Refusal, NotAllowed, NotFound):
                result = await work
            for timeline in await self.timelines():
                await self.engine.workers.settled(timeline.id)
            await self.engine.memories.cleanup.settled()
            return result

        return self.driver.run_only(and_settle())

    def new_place(self):
        self.places.append(place := len(self.places) + 1)
        return Place(place, 99, False)

    def seated(self, at, who):
        """A person and a place where they play."""
        if not self.run(self.timelines()):
            self.begin(who)
        person, place = pick(PEOPLE, who), pick(self.run(self.timelines()), at).place.id
        self.run(self.engine.stories.players.join(person, place))
        return person, place

    @rule(who=ANY)
    def begin(self, who):
        person, place, engine = pick(PEOPLE, who), self.new_place(), self.engine
        self.run(engine.stories.personas.create(person, self.mark(person), self.mark(person)))
        plan = self.run(engine.stories.starter.plan(person, self.entry))
        self.run(engine.stories.starter.begin(person, plan, place))
        self.run(engine.stories.manager.adjust(person, place.id, {"joining": "open"}))

    @rule(who=ANY)
    def sequel(self, who):
        person, place, stories = pick(PEOPLE, who), self.new_place(), self.engine.stories
        self.models.reply = "We meet again."
        if plan := self.run(stories.starter.plan(person, self.entry, sequel=True)):
            self.run(stories.starter.begin(person, plan, place))
            self.run(stories.manager.adjust(person, place.id, {"joining": "open"}))

    @rule(at=ANY, who=ANY)
    def post(self, at, who):
        person, place = self.seated(at, who)
        text = f"I hid {self.mark(person)}. (OOC: {self.mark(person)})"
        self.models.reply = f"I think of {self.mark(person)}."
        self.run(self.engine.reply.intake.hear(person, place, next(self.numbers), text))
        self.models.reply = "Go on."

    @rule(at=ANY, who=ANY, whom=ANY)
    def whisper(self, at, who, whom):
        (person, place), whispers = self.seated(at, who), self.engine.stories.whispers
        if listeners := self.run(whispers.listeners(person, place)):
            self.models.reply = f"I will keep {self.mark(person)}."
            self.run(
                whispers.whisper(person, place, pick(listeners, whom).typed, self.mark(person))
            )
            self.models.reply = "Go on."

    @rule(at=ANY, who=ANY)
    def be_reminded(self, at, who):
        """After another's post, so that it does not pass for an answer to their own."""
        (person, place), schedule = self.seated(at, who), self.engine.writing_first.schedule
        timeline = next(each for each in self.run(self.timelines()) if each.place.id == place)
        owner = next(each for each in PEOPLE if each.user_id == timeline.owner_id)
        self.run(self.engine.stories.manager.adjust(owner, place, {"writes_first": "on"}))
        text = f"Remind me in 0.01 seconds about {(word := self.mark(person))}."
        self.run(self.engine.reply.intake.hear(person, place, next(self.numbers), text))
        self.post(at, who + 1)
        self.models.reply = f"Time for {word}."
        self.run(schedule.settled())
        self.models.reply = "Go on."

    @rule(at=ANY, who=ANY)
    def post_by_proxy(self, at, who):
        (person, place), name = self.seated(at, who), self.mark(pick(PEOPLE, who))
        texts = (self.mark(person) for _ in ("name", "description", "boundaries"))
        self.run(self.engine.stories.personas.create(person, *texts, proxy=name))
        repost = Repost(next(self.numbers), name, True)
        posted = Posted(next(self.numbers), Content(self.mark(person)), time.time(), repost=repost)
        self.run(self.engine.reply.intake.receive(person, place, posted))

    @rule(at=ANY, who=ANY, act=st.sampled_from(["note", "set", "edit", "undo", "redo", "leave"]))
    def act(self, at, who, act):
        (person, place), engine = self.seated(at, who), self.engine
        acts = {
            "note": lambda: engine.stories.standing_notes.add(person, place, self.mark(person)),
            "set": lambda: engine.state.status.set(person, place, "location", self.mark(person)),
            "edit": lambda: engine.stories.edits.edit_reply(person, place, None, self.mark(person)),
            "undo": lambda: engine.stories.rewinding.undo(person, place),
            "redo": lambda: engine.stories.rewinding.redo(person, place),
            "leave": lambda: engine.stories.players.leave(person, place),
        }
        self.run(acts[act]())

    @rule(at=ANY, who=ANY)
    def save_and_branch(self, at, who):
        (person, place), checkpoints = self.seated(at, who), self.engine.stories.checkpoints

        async def branch():
            name = await checkpoints.save(person, place, self.mark(person))
            _, turn = await checkpoints.find(person, place, name)
            _, title = await checkpoints.plan_branch(person, place, name)
            made = await checkpoints.branch(person, place, turn, title)
            await self.engine.stories.manager.resume(person, made.id, self.new_place())

        self.run(branch())
        self.react(at, who)

    def react(self, at, who):
        (person, place), stories = self.seated(at, who), self.engine.stories

        async def react():
            timeline = await stories.manager.here(person, place)
            owner = next(each for each in PEOPLE if each.user_id == timeline.owner_id)
            await stories.manager.adjust(owner, place, {"style": "chat"}, lasts=False)
            shown = messages.ShownMessage(next(self.numbers), None, timeline.id, timeline.head_id)
            await self.engine.db.writing(messages.save, [shown])
            await stories.reactions.added(person, shown.message_id, f":{self.mark(person)}:")

        self.run(react())

    @rule()
    def update_state(self):
        self.run(self.driver.update_state())

    @rule(who=ANY, in_flight=st.booleans())
    def erase(self, who, in_flight):
        person = pick(PEOPLE, who)
        if in_flight:
            self.post(0, who)
            self.run(self.driver.delay_state_worker())
        self.nothing_erased_is_asked_about()

        async def erase():
            done = await self.engine.privacy.erasing.erase(person.user_id)
            # Until it ends, a story that it has yet to reach is still read.
            self.nothing_erased_is_asked_about()
            self.erased |= self.words[person]
            return done

        assert self.run(erase()).purged
        self.update_state()
        left = on_disk(self.folder, MARK) & self.erased
        assert not left
        for each in PEOPLE:
            (file,) = self.run(self.engine.privacy.data_export.export(each.user_id)).files
            with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
                copy = b"".join(map(archive.read, archive.namelist())).decode()
            assert not marks_in(copy) & self.erased

    @invariant()
    def nothing_erased_is_asked_about(self):
        assert not self.driver.surface.failures
        assert not marks_in(*map(text_of, self.models.requests)) & self.erased
        self.models.requests.clear()


@pytest.mark.timeout(0 if LONG_RUN else 600)
def test_erased_words_stay_erased(either_database):
    play(ErasureMachine, either_database, 3, stateful_step_count=25)
