"""Pictures, which are drawn while the story goes on and then rewind with it."""

from hypothesis import strategies as st
from hypothesis.stateful import rule

from tests.machine.base import THREADS
from tests.machine.marks import marks_in
from tests.machine.rewinding import Rewinding


class Picturing(Rewinding):
    @rule(on=THREADS, meanwhile=st.sampled_from(["nothing", "undo", "a post", "undo and redo"]))
    def picture(self, on, meanwhile):
        thread, wish = self.thread(on), f"Show {self.mark()}."
        moment = thread.head.before_pictures
        self.driver.run_only(self.driver.begin_picture(thread.place, wish))
        assert marks_in(self.driver.painter.prompts[-1]) <= moment.knowable | marks_in(wish)
        assert not marks_in(self.driver.painter.prompts[-1]) & marks_in(*moment.setup.values())

        if meanwhile == "a post":
            self.exchange(thread, "road")
        if meanwhile.startswith("undo"):
            self.undo(on, 1)
        if meanwhile == "undo and redo":
            self.redo(on)

        if moment not in thread.head.path:
            self.refuse(self.driver.finish_picture())
            self.met["a picture of a moment that was undone"] += 1
            return
        self.run(self.driver.finish_picture())
        told = self.tables().parent_walk(thread.place)[-1]["text"]
        assert marks_in(wish) <= marks_in(told) <= moment.knowable | marks_in(wish)
        self.grow(thread, "picture", told)
        self.compare(thread)
        assert thread.head.id in self.driver.surface.in_view[thread.place]
        self.met["a picture"] += 1
