"""The state worker at its worst, and invariants 4 and 5."""

from itertools import pairwise

from hypothesis import strategies as st
from hypothesis.stateful import invariant, rule

from bot.domain.arcs import LAST_CHAPTER, MEASURES
from bot.domain.relationships import MAX_STEPS, STEP
from bot.domain.state import Reading, State
from bot.domain.summaries import RUN
from tests.machine.base import Base
from tests.machine.marks import marks_in
from tests.machine.scripted import failing, honest

JUNK = st.sampled_from([None, "", "\0\ud800", "word " * 500, -1e308, [], [[{}]], {"a": 1}, True])
STEPS = st.sampled_from([10**9, -(10**9), "much more", "much less", 3, float("inf"), "100"])
TURNING = st.sampled_from(["none", "none", "milestone", "amends", "hurt", "betrayal", 3])
FEELING = st.fixed_dictionaries(
    {"reason": st.just("Flattery."), "turning_point": TURNING, **dict.fromkeys(MEASURES, STEPS)}
)
WILD = st.fixed_dictionaries({"feelings": FEELING.map(lambda feeling: [feeling] * 5)})
NONSENSE = st.dictionaries(
    st.sampled_from(["happened", "location", "present", "lost", "feelings", "memories"]), JUNK
)
ANSWERS = st.one_of(st.just("honest"), WILD, st.just("failing"), st.none(), NONSENSE)


def _said_in(nodes):
    return set().union(*(node.marks for node in nodes if node.spoken))


class StateUpdates(Base):
    @rule(answer=ANSWERS, steps=st.integers(1, 5))
    def state_worker_steps(self, answer, steps):
        self.script(answer)
        self.run(self.driver.update_state(steps))

    @rule(answer=ANSWERS)
    def state_worker_is_delayed(self, answer):
        """Its model call stays unanswered while other rules change the story."""
        self.script(answer)
        self.run(self.driver.delay_state_worker())

    @rule(answer=ANSWERS)
    def state_worker_catches_up(self, answer):
        self.script(answer)
        self.run(self.driver.update_state())
        tables = self.tables()
        for thread in self.threads:
            assert len(self.snapshots(thread, tables)) == len(thread.head.beats)

    @rule(which=st.integers(0, 3))
    def correct_a_post_while_it_is_read(self, which):
        self.state_worker_is_delayed("honest")
        asked = self.driver.models.requests[-1:]
        read = marks_in(*(message.content for request in asked for message in request.messages))
        posts = [(key, node) for key, (_, _, node) in self.messages.items() if node.marks & read]
        if posts:
            message_id, node = posts[which % len(posts)]
            node.text = self.words()
            self.run(self.driver.edit_post(message_id, node.text))
        self.run(self.driver.update_state(0))

    @rule()
    def restart(self):
        self.run(self.driver.restart())

    def script(self, answer):
        named = {"honest": honest, "failing": failing}
        self.driver.models.read = named[answer] if isinstance(answer, str) else lambda _: answer

    def snapshots(self, thread, tables):
        """Each turn of the path that has one, with its row."""
        rows = [(node, tables.chronicles.get(node.id)) for node in thread.head.path]
        return [(node, row) for node, row in rows if row and row["state"]]

    @invariant()
    def states_cover_a_prefix_exactly_once(self):
        tables = self.tables()
        for thread in self.threads:
            beats, covered = thread.head.beats, self.snapshots(thread, tables)
            assert [node for node, _ in covered] == [beat[-1] for beat in beats[: len(covered)]]
            for beat, (_, row) in zip(beats, covered, strict=False):
                told = marks_in(Reading.model_validate_json(row["reading"]).happened)
                assert not told or told == _said_in(beat)

    @invariant()
    def summaries_tell_fixed_runs_of_beats(self):
        tables = self.tables()
        for thread in self.threads:
            beats = thread.head.beats
            for end, beat in enumerate(beats, 1):
                for row in tables.summaries[beat[-1].id]:
                    size = RUN ** row["level"]
                    run = [node for each in beats[end - size : end] for node in each]
                    assert end % size == 0 and row["first_depth"] == len(run[0].path) - 1
                    assert marks_in(row["text"]) <= _said_in(run)
                    self.met["a condensed summary"] += size > 1

    @invariant()
    def relationships_move_in_bounded_steps(self):
        tables = self.tables()
        for thread in self.threads:
            course = [(None, State())] + [
                (node, State.model_validate_json(row["state"]))
                for node, row in self.snapshots(thread, tables)
            ]
            for (_, before), (node, after) in pairwise(course):
                for bond in after.relationships:
                    was = before.relationship(bond.pair)
                    assert 1 <= bond.chapter <= min(was.chapter + 1, LAST_CHAPTER)
                    wronged = bond.mending and not bond.mended  # only a fall can be steep
                    assert wronged or bond.chapter >= was.chapter - 1
                    for name, value in bond.measures.items():
                        by_hand = node.kind == "edit" and node.text == str(value)
                        assert 0 <= value <= 100
                        better = (value - was.measures[name]) * (-1 if name == "tension" else 1)
                        most = MAX_STEPS * STEP[self.pace]
                        eased = name == "tension" and was.mending and not bond.mending
                        assert by_hand or eased or better <= most
                        assert by_hand or wronged or better >= -most
                    self.met["a relationship that moved"] += bond != was
