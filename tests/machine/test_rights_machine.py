"""Whatever one user does, another's turns, state, summaries, memories and checkpoints change only
where the documented rights allow. Everybody tries everything, everywhere, and writes alike."""

import os
import re
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

import pytest
from hypothesis import seed
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from bot.domain.cards import Card
from bot.domain.realms import Actor, Place
from bot.errors import Refusal
from bot.store import memories, messages, turns
from tests.machine.base import ANY, pick
from tests.machine.driver import ANN, Driver
from tests.machine.marks import mark, text_of
from tests.machine.rights import Act, copy_rows
from tests.machine.scripted import honest
from tests.machine.test_machine import LONG_RUN, is_brief, play

PEOPLE = (Actor(ANN.realm, 1, "Ann"), Actor(ANN.realm, 2, "Rose"), Actor(ANN.realm, 3, "Cy Ash"))
NAMES = ("fork", "dawn", "Before restore")
MET = Counter()
SITUATIONS = (
    *(f"{act} changed words" for act in ("forget", "erase", "edit_reply", "edit_post")),
    *(f"{act} refused" for act in ("edit_reply", "delete_checkpoint", "restore")),
    "delete took turns from a shared story",
)


def noting_a_memory(request):
    said = re.findall(r"(Ann|Rose|Cy Ash): .*?(zq\d+x)", text_of(request).rpartition("New pass")[2])
    noted = [{"player": who, "text": f"{who} met Rose, {word}."} for who, word in said[-1:]]
    return honest(request) | {"memories": noted}


@seed(int(os.environ.get("MACHINE_SEED", 1)))
class RightsMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self._folder = tempfile.TemporaryDirectory()
        self.driver, self.numbers = Driver(Path(self._folder.name)), count(1000)
        self.driver.run(self.driver.start())
        self.engine, self.saved_in, self.messages = self.driver.engine, {}, []
        self.driver.models.read = noting_a_memory
        self.entry = self.driver.run(self.driver.publish(Card(name="Mira", greetings=("Hello.",))))
        self.rows = self.copy()
        self.begin(0, private=False)
        for who in (0, 0, 1, 0, 2, 1):  # a shared story and a guest's branch, to begin with
            self.seat(0, who)
            self.post(0, who)
            self.save(0, who, NAMES[who])
        self.branch(0, 1, -2, private=False)

    def teardown(self):
        self.driver.close()
        self._folder.cleanup()

    def copy(self):
        return self.driver.run_only(self.engine.db.reading(copy_rows))

    def act(self, person, name, work):
        async def and_settle():
            try:
                await work
            except Refusal:
                MET[f"{name} refused"] += 1
            for timeline_id in (await self.engine.db.reading(copy_rows)).timelines:
                await self.engine.workers.settled(timeline_id)
            await self.driver.update_state()
            await self.engine.memories.cleanup.settled()

        self.driver.models.reply = f"Rose petals for a sailor, {mark(next(self.numbers))}"
        self.driver.run_only(and_settle())
        before, self.rows = self.rows, self.copy()
        done = Act(person.user_id, name, before, self.rows, self.saved_in)
        done.check()
        assert not self.driver.surface.failures
        MET[f"{name} changed words"] += bool(done.changed)
        stories = {each.story_id for each in self.rows.timelines.values()}
        MET[f"{name} took turns from a shared story"] += any(
            t.id not in self.rows.turns and t.story_id in stories for t in before.turns.values()
        )
        return before

    def spot(self, at, who):
        """Any person and any place, whether or not they play there."""
        if not self.rows.timelines:
            self.begin(who, private=False)
        timeline = pick(sorted(self.rows.timelines.values(), key=lambda each: each.id), at)
        return pick(PEOPLE, who), timeline.place_id, timeline

    def new_place(self, private):
        number = next(self.numbers)
        return Place(number, number if private else 99, private)

    def shown(self, timeline, back):
        """A turn of that path, and a message that shows it."""
        turn_id = pick(list(self.rows.path(timeline.head_id)), abs(back)).id
        post = messages.ShownMessage(next(self.numbers), None, timeline.id, turn_id)
        self.driver.run_only(self.engine.db.writing(messages.save, [post]))
        return self.driver.run_only(self.engine.db.reading(turns.get, turn_id)), post.message_id

    def begin(self, who, private):
        person = pick(PEOPLE, who)

        async def begin():
            plan = await self.engine.stories.starter.plan(person, self.entry)
            await self.engine.stories.starter.begin(person, plan, self.new_place(private))

        self.act(person, "begin", begin())

    @rule(at=ANY, who=ANY)
    def seat(self, at, who):
        guest, place, timeline = self.spot(at, who)
        owner = PEOPLE[timeline.owner_id - 1]
        self.act(owner, "invite", self.engine.stories.players.invite(owner, place, guest.user_id))
        self.act(guest, "join", self.engine.stories.players.join(guest, place))

    @rule(at=ANY, who=ANY, whom=ANY)
    def unseat(self, at, who, whom):
        person, place, _ = self.spot(at, who)
        leave = self.engine.stories.players.leave(person, place, pick(PEOPLE, whom).user_id)
        self.act(person, "leave", leave)

    @rule(at=ANY, who=ANY)
    def post(self, at, who):
        (person, place, _), message_id = self.spot(at, who), next(self.numbers)
        self.messages.append((person, message_id))
        text = f"My sister Rose is a sailor, {mark(message_id)}"
        self.act(person, "post", self.engine.reply.intake.hear(person, place, message_id, text))

    @rule(which=ANY)
    def edit_post(self, which):
        person, message_id = pick(self.messages, which)
        edit = self.engine.stories.edits.message_edited(message_id, mark(next(self.numbers)))
        self.act(person, "edit_post", edit)

    @rule(at=ANY, who=ANY, back=ANY)
    def edit_reply(self, at, who, back):
        person, place, timeline = self.spot(at, who)
        _, message_id = self.shown(timeline, back)
        edit = self.engine.stories.edits.edit_reply(person, place, message_id, mark(message_id))
        self.act(person, "edit_reply", edit)

    @rule(at=ANY, who=ANY, name=st.sampled_from(["undo", "redo", "retry"]))
    def rewind(self, at, who, name):
        person, place, _ = self.spot(at, who)
        use_case = (
            self.engine.stories.steering if name == "retry" else self.engine.stories.rewinding
        )
        self.act(person, name, getattr(use_case, name)(person, place))

    @rule(at=ANY, who=ANY, back=ANY)
    def restore(self, at, who, back):
        person, place, timeline = self.spot(at, who)
        turn, _ = self.shown(timeline, back)
        self.saving(
            person,
            "restore",
            timeline,
            self.engine.stories.rewinding.restore(person, place, turn, ""),
        )

    @rule(at=ANY, who=ANY, name=st.sampled_from(NAMES))
    def save(self, at, who, name):
        person, place, timeline = self.spot(at, who)
        self.saving(
            person, "save", timeline, self.engine.stories.checkpoints.save(person, place, name)
        )

    def saving(self, person, name, timeline, work):
        before = self.act(person, name, work)
        self.saved_in |= dict.fromkeys(
            self.rows.checkpoints.keys() - before.checkpoints, timeline.id
        )

    @rule(at=ANY, who=ANY, name=st.sampled_from(NAMES))
    def delete_checkpoint(self, at, who, name):
        person, place, _ = self.spot(at, who)
        self.act(
            person, "delete_checkpoint", self.engine.stories.checkpoints.delete(person, place, name)
        )

    @rule(at=ANY, who=ANY, back=st.integers(0, 5), private=st.booleans())
    def branch(self, at, who, back, private):
        person, place, timeline = self.spot(at, who)
        turn, _ = self.shown(timeline, back)

        async def branch():
            made = await self.engine.stories.checkpoints.branch(person, place, turn, "A branch")
            await self.engine.stories.manager.resume(person, made.id, self.new_place(private))

        self.act(person, "branch", branch())
        self.post(-1, who)

    @rule(at=ANY, who=ANY)
    def delete(self, at, who):
        person, _, timeline = self.spot(at, who)
        self.act(person, "delete", self.engine.stories.deletion.delete(person, timeline.id))

    @rule(
        at=ANY,
        who=ANY,
        owner_does=st.sampled_from(["unseat", "undo", "retry"]),
        guest_deletes=st.booleans(),
    )
    def part_ways(self, at, who, owner_does, guest_deletes):
        """Chance seldom lines these up: a branch is left holding what its source has let go."""
        _, _, timeline = self.spot(at, who)
        at, owner = sorted(self.rows.timelines).index(timeline.id), timeline.owner_id - 1
        who = owner + 1 + who % 2
        self.seat(at, who)
        self.post(at, who)
        self.branch(at, who, 0, private=False)
        if owner_does == "unseat":
            self.unseat(at, owner, who)
        else:
            self.rewind(at, owner, owner_does)
        if guest_deletes:
            self.delete(-1, who)
        else:
            for back in (2, 3):  # the shared reply, with or without a change of players since
                self.edit_reply(-1, who, back)

    @rule(who=ANY)
    def forget(self, who):
        person = pick(PEOPLE, who)

        async def add_and_forget():
            added = await self.engine.memories.manual.add(
                person, 0, f"{person.name} is a sailor", "Mira"
            )
            await self.engine.memories.forgetting.forget(person, added.memory_id)

        self.act(person, "forget", add_and_forget())

    @rule(who=ANY)
    def keep(self, who):
        person = pick(PEOPLE, who)

        async def keep_all(tx):
            for each in await memories.of_user(tx, person):
                await memories.keep(tx, each.memory_id)

        self.act(person, "keep", self.engine.db.writing(keep_all))

    @rule(who=ANY)
    def erase(self, who):
        person = pick(PEOPLE, who)
        self.act(person, "erase", self.engine.privacy.erasing.erase(person.user_id))


@pytest.mark.timeout(0 if LONG_RUN else 600)
def test_one_users_act_reaches_only_what_is_theirs(either_database):
    MET.clear()
    play(RightsMachine, either_database, 14, stateful_step_count=30)
    print(dict(MET))
    if not is_brief(either_database):
        assert not [situation for situation in SITUATIONS if not MET[situation]]
