"""A copy of every story's rows, and what the players' manual lets one act change."""

from dataclasses import dataclass
from types import SimpleNamespace

KEYS = {
    "turns": ("id",),
    "timelines": ("id",),
    "checkpoints": ("id",),
    "chronicles": ("turn_id",),
    "summaries": ("turn_id", "level"),
    "seats": ("timeline_id", "user_id"),
    "editors": ("turn_id", "user_id"),
    "unrecallable": ("turn_id",),
    "setups": ("id",),
    "tellings": ("id",),
    "memories": ("id",),
}


async def copy_rows(tx):
    tables = {}
    for table, key in KEYS.items():
        rows = [SimpleNamespace(**dict(row)) for row in await tx.all(f"SELECT * FROM {table}")]
        keys = [tuple(getattr(row, column) for column in key) for row in rows]
        tables[table] = {k[0] if len(k) == 1 else k: row for k, row in zip(keys, rows, strict=True)}
    return Rows(**tables)


class Rows(SimpleNamespace):
    def path(self, turn_id):
        """From that turn back to the first."""
        while turn_id is not None:
            yield (turn := self.turns[turn_id])
            turn_id = turn.parent_id

    def home(self, turn):
        first = min(t.id for t in self.timelines.values() if t.story_id == turn.story_id)
        return self.timelines.get(turn.written_in or first)

    def plays(self, user, timeline):
        seat = self.seats.get((timeline.id, user))
        return timeline.owner_id == user or (seat is not None and seat.standing == "seated")

    def is_at_table(self, user, turn):
        return f'"user_id":{user},' in self.setups[turn.setup_id].setup

    def answers(self, user, turn):
        """Whether it is a reply to a run of posts that holds one of theirs, or to them alone."""
        if turn.kind not in ("reply", "opening"):
            return False
        if self.setups[turn.setup_id].setup.count('"user_id"') == 1 and self.is_at_table(
            user, turn
        ):
            return True
        posters = []
        for earlier in self.path(turn.id):
            if earlier.kind == "post":
                posters.append(earlier.author_id)
            elif posters and earlier.kind == "reply":
                break
        return user in posters

    def is_theirs(self, user, turn):
        return turn.author_id == user or (turn.id, user) in self.editors or self.answers(user, turn)

    def came_before(self, user, turn):
        return any(self.is_at_table(user, t) or self.is_theirs(user, t) for t in self.path(turn.id))


@dataclass
class Act:
    user: int
    name: str
    before: Rows
    after: Rows
    saved_in: dict  # the timeline of each checkpoint, as the test saw it saved

    def __post_init__(self):
        def words(rows, turn):
            return turn.text, turn.direction, turn.id in rows.unrecallable

        self.changed = [
            turn
            for turn in self.before.turns.values()
            if turn.id in self.after.turns
            and words(self.before, turn) != words(self.after, self.after.turns[turn.id])
        ]

    def check(self):
        self.check_words()
        self.check_deleted_turns()
        self.check_timelines()
        self.check_records()
        self.check_memories()
        self.check_checkpoints()

    def check_words(self):
        before, user = self.before, self.user
        for turn in self.changed:
            if self.name == "edit_reply":
                home = before.home(turn)
                assert home is None or home.owner_id == user or self._guest_may_edit(turn, home)
            elif self.name == "erase" and not before.is_theirs(user, turn):
                assert before.came_before(user, turn) and turn.kind == "reply"
                assert self.after.turns[turn.id].text.split()[-1] == turn.text.split()[-1]
            else:
                assert self.name in ("erase", "forget", "edit_post") and before.is_theirs(
                    user, turn
                )

    def _guest_may_edit(self, turn, home):
        path = list(self.before.path(home.head_id))
        later = {each.author_id for each in path if each.depth >= turn.depth}
        return self.before.plays(self.user, home) and turn in path and later <= {None, self.user}

    def check_deleted_turns(self):
        for turn in self.before.turns.values():
            if turn.id not in self.after.turns:
                home = self.before.home(turn)
                assert self.name in ("delete", "erase")
                assert home is None or (home.owner_id == self.user and self._is_gone(home))

    def _is_gone(self, timeline):
        return timeline.id not in self.after.timelines

    def check_timelines(self):
        for old in self.before.timelines.values():
            if old.owner_id == self.user:
                continue
            new = self.after.timelines[old.id]
            assert new.owner_id == old.owner_id
            kept = {turn.id for turn in self.after.path(new.head_id)}
            lost = [turn for turn in self.before.path(old.head_id) if turn.id not in kept]
            assert {turn.author_id for turn in lost} <= {None, self.user}
            assert not lost or self.before.plays(self.user, old)
            for (timeline_id, user), seat in self.before.seats.items():
                if timeline_id == old.id and (user != self.user or seat.standing == "declined"):
                    assert self.after.seats[timeline_id, user].standing == seat.standing

    def _reaches(self, turn_id, first_depth=0):
        """Whether the act may change what tells of a path from that depth to that turn."""
        if turn_id not in self.after.turns:
            return True
        if self.name == "erase":
            return self.before.came_before(self.user, self.before.turns[turn_id])
        told = [turn for turn in self.before.path(turn_id) if turn.depth >= first_depth]
        return any(turn in self.changed or self._barred_again(turn) for turn in told)

    def _barred_again(self, turn):
        barred = self.name == "forget" and turn.id in self.before.unrecallable
        return barred and self.before.is_theirs(self.user, turn)

    def check_records(self):
        for turn_id, old in self.before.chronicles.items():
            new = self.after.chronicles.get(turn_id)
            if new is None or new.reading != old.reading:
                assert self._reaches(turn_id, self.before.turns[turn_id].beat_start)
            elif old.state is not None and new.state != old.state:
                assert self._reaches(turn_id)
        for key, old in self.before.summaries.items():
            assert self.after.summaries.get(key) == old or self._reaches(key[0], old.first_depth)

    def check_memories(self):
        for old in self.before.tellings.values():
            memory, new = self.before.memories[old.memory_id], self.after.tellings.get(old.id)
            if memory.user_id == self.user or (new and new.text == old.text):
                continue
            assert new is None and old.turn_id is not None
            if old.turn_id in self.after.turns:
                assert self._reaches(old.turn_id, self.before.turns[old.turn_id].beat_start)
                assert self.name != "forget"
            else:
                assert not (memory.kept and old.held)

    def check_checkpoints(self):
        stories = {each.story_id for each in self.after.timelines.values()}
        for old in self.before.checkpoints.values():
            if old.saved_by != self.user and old.story_id in stories:
                if new := self.after.checkpoints.get(old.id):
                    assert (new.name, new.turn_id) == (old.name, old.turn_id)
                    assert new.turn_id in self.after.turns
                else:
                    assert self.name == "delete_checkpoint"
                    there = self.before.timelines.get(self.saved_in.get(old.id))
                    assert there is None or there.owner_id == self.user
