"""Rules for memories, across realms, players, personas, audiences and casts."""

import re
import tempfile
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import ClassVar

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from bot.domain.cards import Card
from bot.domain.realms import Actor, Place, server_realm
from bot.errors import Refusal
from bot.formats.write import write_card
from tests.machine.base import ANY, pick
from tests.machine.driver import Driver
from tests.machine.marks import mark, marks_in, text_of
from tests.machine.tables import Tables
from tests.machine.world import Fact, Spot, World

ANN, BO = (Actor(server_realm(1), n, name, True) for n, name in ((1, "Ann"), (2, "Bo")))
ANN_ABROAD = Actor(server_realm(2), 1, "Ann", True)
CAST = ("Mira", "Tam")
CHANNELS = st.sampled_from([1001, None, 1002])  # None: a private thread
MAX_SPOTS = 5
# Every reply, so that posts soon grow old.
RAMBLE = "".join(f"And so long day {day:03} wore on. " for day in range(14)) + "Hm."
TOPICS = ("lantern", "harbour", "orchard")


class Remembering(RuleBasedStateMachine):
    met: ClassVar = Counter()

    def __init__(self):
        super().__init__()
        self._folder = tempfile.TemporaryDirectory()
        self.numbers, self.world, self.read = count(1), World(), set()
        self.driver = Driver(Path(self._folder.name))
        self.driver.run_only(self.driver.start())
        self.engine, self.tables = self.driver.engine, Tables(Path(self._folder.name))
        self.driver.models.reply, self.driver.models.read = RAMBLE, self.reading
        self.driver.surface.offer_memories = self.driver.surface.tell = self.shown_to_all

    def teardown(self):
        self.tables.close()
        self.driver.close()
        self._folder.cleanup()

    async def shown_to_all(self, timeline, what, **_):
        assert marks_in(str(what)) <= self.world.said.keys()  # posts, never memories

    def reading(self, request):
        posts = re.findall(r"^\d+\. (\w+): I confide (zq\d+x)", text_of(request), re.MULTILINE)
        told = [(name, said, self.world.said[said][1].mark) for name, said in posts]
        return {
            "happened": f"Talk of {' '.join(said for _, said, _ in told)}.",
            "memories": [
                {"player": name, "text": f"{fact} clue{said[2:-1]}"} for name, said, fact in told
            ],
        }

    def do(self, work):
        """Has the engine do something, and follows the paths as they then are."""

        async def settled():
            result = await work
            for timeline in self.tables.refresh().timelines.values():
                await self.engine.workers.settled(timeline["id"])
            return result

        result = self.driver.run_only(settled())
        self.tables.refresh()
        for spot in self.world.spots:
            spot.path = [row["id"] for row in self.tables.parent_walk(spot.place.id)]
            spot.setup = self.driver.run_only(
                self.engine.stories.cast.scene(spot.owner, spot.place.id)
            )
        return result

    def update_state(self):
        self.driver.run_only(self.engine.state.worker.settled())
        for spot in self.world.spots:
            for turn in (self.tables.turns[each] for each in spot.path):
                if turn["closes_beat"] and turn["id"] not in self.read:
                    self.read.add(turn["id"])
                    beat = spot.path[turn["beat_start"] : turn["depth"] + 1]
                    for fact in self.world.facts:
                        if fact.post in beat and fact.post not in fact.hung:
                            fact.hung[turn["id"]] = spot.place.audience

    def attempt(self, work):
        with suppress(Refusal):
            self.do(work)
        self.update_state()

    def spot(self, number):
        self.touched = pick(self.world.spots, number)
        return self.touched

    def seated(self, spot, number):
        player = pick(spot.setup.players, number)
        return (spot.owner if player.user_id == spot.owner.user_id else self.guest(spot)), player

    def guest(self, spot):
        other = BO if spot.owner.user_id == ANN.user_id else ANN
        return Actor(spot.owner.realm, other.user_id, other.name)

    def place(self, channel):
        number = next(self.numbers)
        return Place(number, channel or number, channel is None)

    def opened(self, actor, place, work):
        self.world.spots.append(spot := Spot(actor, place, 0))
        self.touched = spot
        spot.story = self.do(work).story_id
        self.update_state()

    def memory_id(self, fact):
        return self.do(self.engine.memories.manager.find(fact.actor, 0, fact.mark)).id

    @initialize(channel=CHANNELS, posts=st.sampled_from([10, 2, 4]))
    def begin(self, channel, posts):
        for actor in (ANN, ANN_ABROAD):
            for name in CAST:
                card = write_card(Card(name=name, greetings=("Hello.",)), None, "json", 0)
                self.do(self.engine.authoring.installer.install_card(actor, card, "card.json"))
        for name in ("Cleo", "Ann"):
            self.do(self.engine.stories.personas.create(ANN, name))
        self.play(ANN, CAST[0], channel)
        self.post(0, 0, posts)
        self.keep(0, pin=False)
        self.play(ANN, CAST[0], 1001)

    @rule(
        actor=st.sampled_from([ANN, ANN_ABROAD, ANN, BO]), name=st.sampled_from(CAST), at=CHANNELS
    )
    def play(self, actor, name, at):
        if len(self.world.spots) < MAX_SPOTS:
            entry = self.do(self.engine.catalogue.browse.find(actor.realm, "character", name))
            plan, place = self.do(self.engine.stories.starter.plan(actor, entry)), self.place(at)
            self.opened(actor, place, self.engine.stories.starter.begin(actor, plan, place))

    @rule(on=ANY, by=ANY, times=st.integers(1, 3))
    def post(self, on, by, times):
        spot = self.spot(on)
        for _ in range(times):
            (actor, player), number = self.seated(spot, by), next(self.numbers)
            text = f"I confide {mark(number)}, clue{number}, {TOPICS[number % len(TOPICS)]}."
            self.do(self.engine.reply.intake.hear(actor, spot.place.id, number, text))
            post = next(t for t in spot.path if self.tables.turns[t]["text"] == text)
            fact = self.new_fact(actor, player.persona.identity, spot, post=post)
            self.world.said[mark(number)] = post, fact
            self.replied(spot)
            self.update_state()

    def replied(self, spot):
        """Extend this to check the requests behind a post's replies."""

    def new_fact(self, actor, persona, spot, **details):
        witnesses = {each.id for each in spot.setup.cast}
        fact = Fact(mark(next(self.numbers)), actor, persona, witnesses, spot.story, **details)
        self.world.facts.append(fact)
        return fact

    @rule(on=ANY, by=ANY)
    def add_by_hand(self, on, by):
        spot = self.spot(on)
        actor, player = self.seated(spot, by)
        fact = self.new_fact(actor, player.persona.identity, spot, kept=True)
        self.do(self.engine.memories.manual.add(actor, spot.place.id, fact.mark))
        fact.hung[spot.path[-1]] = spot.place.audience
        self.update_state()

    @rule(which=ANY, pin=st.booleans())
    def keep(self, which, pin):
        if waiting := self.world.live(kept=False):
            fact = pick(waiting, which)
            if pin and sum(each.pinned for each in self.world.facts) < 2:
                fact.pinned = bool(
                    self.do(
                        self.engine.memories.manager.toggle_pin(fact.actor, self.memory_id(fact))
                    )
                )
            else:
                self.do(self.engine.memories.manager.keep(fact.actor, [self.memory_id(fact)]))
            self.world.keep(fact)

    @rule(which=ANY)
    def discard_or_forget(self, which):
        if live := self.world.live():
            fact, forgetting = pick(live, which), self.engine.memories.forgetting
            memory_id, fact.gone = self.memory_id(fact), True
            self.attempt(
                forgetting.forget(fact.actor, memory_id)
                if fact.kept
                else forgetting.discard(fact.actor, [memory_id])
            )

    @rule(on=ANY, by=ANY, given=st.sampled_from([True, True, False]))
    def consent(self, on, by, given):
        spot = self.spot(on)
        actor, _ = self.seated(spot, by)
        self.do(self.engine.memories.manager.choose(actor, spot.place.id, None, given))
        (spot.consents.add if given else spot.consents.discard)(actor.user_id)

    @rule(on=ANY, how=st.lists(st.sampled_from(["undo", "undo", "redo"]), min_size=1, max_size=3))
    def rewind(self, on, how):
        spot = self.spot(on)
        for name in how:
            self.attempt(getattr(self.engine.stories.rewinding, name)(spot.owner, spot.place.id))

    @rule(on=ANY, which=ANY, at=CHANNELS)
    def branch(self, on, which, at):
        source, place = self.spot(on), self.place(at)
        if len(self.world.spots) < MAX_SPOTS:
            turn = self.do(self.driver.turn(pick(source.path, which)))
            made = self.do(
                self.engine.stories.checkpoints.branch(source.owner, source.place.id, turn, "B")
            )
            self.opened(
                source.owner,
                place,
                self.engine.stories.manager.resume(source.owner, made.id, place),
            )
            self.world.spots[-1].had_guest = len(source.setup.players) > 1  # they are invited

    @rule(on=ANY, name=st.sampled_from(CAST))
    def a_character_comes_or_goes(self, on, name):
        spot, cast = self.spot(on), self.engine.stories.cast
        there = name in [each.name for each in spot.setup.cast]
        self.attempt((cast.remove if there else cast.add)(spot.owner, spot.place.id, name))

    @rule(on=ANY)
    def a_player_comes_or_goes(self, on):
        spot, seating = self.spot(on), self.engine.stories.players
        guest = self.guest(spot)
        if spot.setup.player(guest.user_id):
            self.attempt(seating.leave(guest, spot.place.id))
        else:
            self.do(seating.invite(spot.owner, spot.place.id, guest.user_id))
            spot.had_guest = True
            self.attempt(seating.join(guest, spot.place.id))

    @rule(on=ANY, name=st.sampled_from(["Cleo", "Ann"]))
    def change_persona(self, on, name):
        self.attempt(self.engine.stories.personas.use(ANN, name, self.spot(on).place.id))
