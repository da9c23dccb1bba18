"""What a story knows depends on its path alone: invariants 1, 2, 3, 8 and 11."""

from hypothesis.stateful import invariant

from tests.machine.base import Base
from tests.machine.marks import marks_in, text_of


class Knowing(Base):
    def __init__(self):
        super().__init__()
        self.known = {}

    @invariant()
    def paths_equal_the_parent_walk(self):
        tables = self.tables()
        for thread in self.threads:
            self.compare(thread, tables)

    @invariant()
    def no_turn_was_added_twice_or_late(self):
        assert self.tables().turns.keys() == {node.id for node in self.nodes}

    @invariant()
    def threads_show_what_their_characters_know(self):
        for thread in self.threads:
            said = [node.id for node in thread.head.path if node.by_character]
            shown = [node.id for node in thread.head.path if node.shown]
            assert {said[-1]} <= self.driver.surface.in_view[thread.place] <= set(shown)

    @invariant()
    def the_same_path_knows_the_same(self):
        """Whatever has been undone since, done on a sibling or published, in whichever thread."""
        tables = self.tables()
        for thread in self.threads:
            prompt, state, recap = self.driver.run_only(self.driver.knowledge(thread.place))
            held = marks_in(text_of(prompt.request), state.to_json(), *recap)
            assert held <= thread.head.knowable

            path = tuple((node, node.text, tables.hanging_on(node)) for node in thread.head.path)
            now = prompt.request, prompt.carried, state, recap  # lore timers are carried
            assert self.known.setdefault(path, now) == now
            self.met["a lore timer"] += any(prompt.carried.lore_timers.values())
            self.met.update(f"a prompt with {part.name.lower()}" for part in prompt.parts)

    def replied(self, node, request, hint):
        super().replied(node, request, hint)
        held = marks_in(text_of(request))
        assert marks_in(hint, *node.setup.values()) <= held <= node.parent.knowable | marks_in(hint)
