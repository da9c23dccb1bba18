"""Invariant 9: prompts fit their budget, and keep their prefix between trims."""

from dataclasses import dataclass

from hypothesis.stateful import invariant

from bot.domain.chat import estimate_tokens
from bot.domain.turns import Carried
from tests.machine.base import Base
from tests.machine.marks import marks_in, text_of
from tests.machine.scripted import CONTEXT_TOKENS, RECORDS_TOKENS


@dataclass
class _Asked:
    prefix: str  # all but the last message, which holds the notes
    grounds: tuple
    trimmed: bool


class Prompting(Base):
    def __init__(self):
        super().__init__()
        self.asked = {}  # by reply

    @invariant()
    def every_request_fits(self):
        for request in self.driver.models.requests:
            size = sum(estimate_tokens(message.content) for message in request.messages)
            assert size + request.max_tokens <= (
                CONTEXT_TOKENS if request.repeats else RECORDS_TOKENS
            )
        del self.driver.models.requests[:-1]

    def replied(self, node, request, hint):
        super().replied(node, request, hint)
        tables = self.tables()
        now, before = (
            Carried.model_validate_json(tables.turns[each.id]["carried"])
            for each in (node, node.parent)
        )
        window = [
            each for each in node.parent.path[now.window_start :] if each.spoken or each.shown
        ]
        assert set().union(*(each.marks for each in window)) <= marks_in(text_of(request))

        def grounds(reply):
            """Only a trim, a new setup, a correction or a new summary may change the prefix."""
            texts = [each.text for each in reply.path]
            old = [each.id for each in node.path]
            told = [
                tuple(row)
                for turn_id in old
                for row in tables.summaries[turn_id]
                if row["first_depth"] < now.window_start
            ]
            return now.window_start, now.story_steps, node.setup, texts, told

        trimmed = now.window_start > before.window_start
        prefix = "\n\n".join(message.content for message in request.messages[:-1])
        self.asked[node] = _Asked(prefix, grounds(node), trimmed)
        self.met["a trim"] += trimmed
        if earlier := [each for each in node.parent.path if each in self.asked]:
            last = self.asked[earlier[-1]]
            if last.grounds == grounds(earlier[-1]):
                assert prefix.startswith(last.prefix)
                self.met["a prefix kept after a trim"] += now.window_start > 0
            if last.trimmed and last.grounds[2:4] == grounds(earlier[-1])[2:4]:
                assert not trimmed, "history is trimmed in blocks"
