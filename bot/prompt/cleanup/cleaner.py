"""Turns a model's stream into the text that players may see."""

import re
from collections.abc import Sequence

from bot.domain.markup import (
    CODE,
    escape_names,
    escaped_name,
    readable,
    readable_so_far,
    without_half_markup,
)
from bot.domain.message_splitting import FENCE, SENTENCE_END, close_actions, close_markup
from bot.domain.quotes import closing_quotes
from bot.domain.reasoning import without_reasoning
from bot.domain.story_settings import Style
from bot.domain.styles import in_style
from bot.prompt.cleanup.chat_templates import without_template_tokens
from bot.prompt.cleanup.loops import before_last_loop, before_loop
from bot.prompt.cleanup.own_lines import Attribution, LineFilter, SpeakerLabels
from bot.prompt.cleanup.placeholders import Placeholders

_LINE_OR_ACTION_END = re.compile(r"\n|(?<=[^\s*])\*{1,3}(?=\s|\Z)|(?<=[。！？])\*+|[」』]")
_EMPTY_BLOCK = re.compile(r"[\w+#-]*")
_CODE_SPAN = re.compile(r"`{3,}|``.+?``|`[^`]+`|(?P<open>`+)")
_LONGEST_CODE = 120  # that is held back
_WORD = re.compile(r"(\w+)[^\w\s]*")
_COMMENT = re.compile(rf"{CODE}|(?P<comment>[ \n]{{0,2}}<!--.*?-->)", re.DOTALL)


class ReplyCleaner:
    """Cleans one reply.

    The whole text is read again after each chunk, and an ending that may yet become a tag or a
    label is held back. So it does not matter where the chunks were split.
    """

    def __init__(
        self,
        speaker_names: Sequence[str],
        other_names: Sequence[str],
        *,
        aloud: bool = False,
        style: Style = "as written",
    ) -> None:
        labels = SpeakerLabels(speaker_names, other_names)
        self._lines = LineFilter(labels)
        self._attribution = Attribution(labels, aloud=aloud)
        self._placeholders = Placeholders(speaker_names[0], next(iter(other_names), "you"))
        names = (*speaker_names, *other_names)
        self._marked_names = [name for name in names if escaped_name(name) != name]
        self._aloud = aloud
        self._style = style
        self._raw = ""
        self._source = ""  # the model's own turn, with its markup
        self._probed = 0  # so much is known to hold no loop
        self.stopped = False
        """The character's turn is over, so the caller should end the stream."""

    def feed(self, text: str) -> str:
        """Take the next chunk, and return the whole text that is safe to show so far."""
        if not self.stopped:
            self._raw += text
        text = self._clean(complete=False, last=False)
        if self._aloud:
            text = close_actions(text)  # or its speech would go unsaid
        return in_style(text, self._style, whole=False)

    def finish(self, cut: bool) -> str:
        """The final reply, which may be empty. `cut` says that the token limit ended it."""
        self._probed = 0
        text = self._clean(complete=not cut, last=True)
        if cut and not self.stopped:
            text = before_last_loop(text) or _whole_sentences(text)
        if text.count(FENCE) % 2 == 0:
            text += closing_quotes(text)
        return in_style(close_markup(text), self._style)

    def with_comments(self, reply: str) -> str:
        """The finished `reply` with its HTML comments put back, or blank if it had none."""
        if "<" not in self._source:
            return ""
        whole = _with_comments(reply, readable(self._source, comments=True))
        return whole if whole != reply else ""

    def _clean(self, *, complete: bool, last: bool) -> str:
        text = self._raw.replace("\r", "")
        end = "\n" * complete  # no tag or label goes on past a line's end, so nothing stays held
        text, turn_ended = without_template_tokens(without_reasoning(text + end) + end)
        complete = complete or turn_ended
        text = self._readable(text, complete=complete, last=last)
        text, other_spoke = self._lines.own_lines(
            text + "\n" if complete else text, complete=complete
        )
        text, other_quoted = self._attribution.own_paragraphs(text + "\n" if last else text)
        text = text.strip()
        unlooped = before_loop(text, self._probed)
        if unlooped is None:
            self._probed = len(text)
        self.stopped = turn_ended or other_spoke or other_quoted or unlooped is not None
        return _without_empty_block(unlooped or text)

    def _readable(self, text: str, *, complete: bool, last: bool) -> str:
        if not last and "`" in text[-_LONGEST_CODE:]:
            text = _before_half_code(text)
        text = self._placeholders.filled(text, complete=complete)
        if self._marked_names:
            text = escape_names(text, self._marked_names)
            text = text if complete else _before_half_name(text, self._marked_names)
        self._source = text
        # In a call, what has been said must keep its place, so no tag comes back at the end.
        if complete and not self._aloud:
            return readable(without_half_markup(text, surely=True))
        return readable_so_far(text, last=last and not self._aloud)


def _before_half_code(text: str) -> str:
    """Until a code span has closed, what is in it would be taken for markup."""
    start = max(text.rfind("\n") + 1, len(text) - _LONGEST_CODE)
    for span in _CODE_SPAN.finditer(text, start):
        if span["open"]:
            return text[: span.start()]
    return text


def _before_half_name(text: str, names: Sequence[str]) -> str:
    """Only a whole name is escaped, so one that has begun waits."""
    begun = (name[:size] for name in names for size in range(2, len(name)))
    held = max((part for part in begun if text.endswith(part)), key=len, default="")
    return text if escaped_name(held) == held else text.removesuffix(held)


def _without_empty_block(text: str) -> str:
    before, fence, after = text.rpartition(FENCE)
    is_empty = fence and before.count(FENCE) % 2 == 0 and _EMPTY_BLOCK.fullmatch(after)
    return before.rstrip() if is_empty else text


def _whole_sentences(text: str) -> str:
    """Drop the unfinished last sentence, unless it is the only one."""
    if text.count(FENCE) % 2:
        return _without_empty_block(text.rpartition("\n")[0]) or text
    if text.endswith(FENCE):
        return text
    ends = [
        found.end() for end in (SENTENCE_END, _LINE_OR_ACTION_END) for found in end.finditer(text)
    ]
    kept = text[: max(ends, default=len(text))].rstrip()
    kept = re.sub(r"\n+\d+\.\Z", "", kept)  # a list item's number is no sentence
    if kept.endswith("。*") and kept.count("*") % 2:
        kept = kept[:-1]  # that star opened the next action
    if kept.endswith(" »") and "»" not in closing_quotes(kept[:-2]):
        kept = kept[:-2]  # and that mark the next speech
    return kept


def _with_comments(reply: str, source: str) -> str:
    """Cleaning only takes words out, so each comment's place is found by counting them off."""
    words = list(_WORD.finditer(reply))
    parts: list[str] = []
    passed = done = read = 0
    for found in _COMMENT.finditer(source):
        if not found["comment"]:
            continue
        for word in _WORD.findall(source, read, found.start()):
            if passed == len(words):
                return "".join(parts) + reply[done:]  # it belongs to what was cut
            passed += word == words[passed][1]
        end = len(reply) if passed == len(words) else words[passed - 1].end() if passed else 0
        parts += [reply[done:end], found[0] if end else found[0].lstrip() + "\n"]
        done, read = end, found.end()
    return "".join(parts) + reply[done:]
