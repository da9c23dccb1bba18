"""Rules that move a timeline's head, and that branch."""

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from bot.store.timelines import Stale
from tests.machine.base import ANY, MAX_THREADS, THREADS, Base, pick
from tests.machine.naive import Thread


class Rewinding(Base):
    def __init__(self):
        super().__init__()
        self.saved = {}  # turns, by the names of their checkpoints

    @rule(on=THREADS, hinted=st.booleans())
    def retry(self, on, hinted):
        thread, hint = self.thread(on), f"More {self.mark()}." if hinted else ""
        path, work = thread.head.path, self.driver.retry(thread.place, hint)
        last = [node for node in path if node.spoken][-1]
        if last.kind == "opening":
            self.refuse(work)
            return
        if last.kind == "reply":
            thread.move(last.parent)
            for since in path[len(last.path) :]:  # settings move in front of the new take
                if since.kind != "picture":
                    self.grow(thread, since.kind, since.text, sets=since.sets)
        self.do(thread, work, replies=True, unprompted=last.unprompted, hint=hint)

    @rule(on=THREADS, step=st.sampled_from([-1, 1]))
    def step_take(self, on, step):
        thread = self.thread(on)
        head, work = thread.head.before_pictures, self.driver.step_take(thread.place, step)
        takes = [n for n in self.nodes if n.parent is head.parent and n.by_character]
        if head in takes and 0 <= takes.index(head) + step < len(takes):
            thread.move(takes[takes.index(head) + step])
            self.do(thread, work)
        else:
            self.refuse(work)

    @rule(on=THREADS, times=st.integers(1, 3))
    def undo(self, on, times):
        thread = self.thread(on)
        for _ in range(times):
            if action := thread.head.last_action:
                thread.move(action.parent, [*thread.redo, thread.head])
                self.do(thread, self.driver.undo(thread.place))
            else:
                self.refuse(self.driver.undo(thread.place))

    @rule(on=THREADS)
    def redo(self, on):
        thread = self.thread(on)
        if thread.redo:
            thread.move(thread.redo[-1], thread.redo[:-1])
            self.do(thread, self.driver.redo(thread.place))
        else:
            self.refuse(self.driver.redo(thread.place))

    @rule(on=THREADS)
    def commit_against_a_stale_revision(self, on):
        """Undo and redo leave the same head, so only the revision can tell."""
        thread = self.thread(on)
        if thread.head.last_action:
            before = self.run(self.driver.timeline(thread.place))
            self.undo(on, 1)
            self.redo(on)
            with pytest.raises(Stale):
                self.run(self.driver.commit_reply(before))

    @rule(on=THREADS, name=st.sampled_from(["Gate", "Tower", "Cellar"]))
    def save(self, on, name):
        thread = self.thread(on)
        if name in self.saved:
            self.refuse(self.driver.save(thread.place, name))
        else:
            self.saved[name] = thread.head
            self.do(thread, self.driver.save(thread.place, name))

    @rule(on=THREADS, which=ANY, by_name=st.booleans())
    def restore(self, on, which, by_name):
        thread = self.thread(on)
        node, turn = self.destination(thread, which, by_name)
        left, work = thread.head, self.driver.restore(thread.place, turn)
        if node is left:
            self.refuse(work)
        else:
            thread.move(node)
            name = self.do(thread, work)
            assert self.saved.setdefault(name, left) is left

    @precondition(lambda self: len(self.threads) < MAX_THREADS)
    @rule(on=THREADS, which=ANY, by_name=st.booleans())
    def branch(self, on, which, by_name):
        source = self.thread(on)
        node, turn = self.destination(source, which, by_name)
        branch = Thread(len(self.threads) + 1, node)
        self.threads.append(branch)
        self.do(branch, self.driver.branch(source.place, turn, branch.place))

    def destination(self, thread, which, by_name):
        """A checkpoint, or any turn that a message may show."""
        if by_name and self.saved:
            name = pick(self.saved, which)
            return self.saved[name], self.run(self.driver.saved_turn(thread.place, name))
        node = pick([node for node in self.nodes if node.spoken or node.shown], which)
        return node, self.run(self.driver.turn(node.id))
