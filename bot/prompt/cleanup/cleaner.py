"""Turns a model's stream into the text that players may see."""

import re
from collections.abc import Sequence

from bot.domain.markup import FENCE, SENTENCE_END, close_markup
from bot.prompt.cleanup.cleaner_tags import without_reasoning, without_template_tokens
from bot.prompt.cleanup.speakers import Attribution
from bot.prompt.cleanup.speakers_labels import Labels
from bot.prompt.cleanup.speakers_lines import LineFilter

_LINE_OR_ACTION_END = re.compile(r"\n|(?<=[^\s*])\*{1,3}(?=\s|\Z)|(?<=[。！？])\*+|[」』]")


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
        starts_in_reasoning: bool = False,
        aloud: bool = False,
    ) -> None:
        labels = Labels(speaker_names, other_names)
        self._lines = LineFilter(labels)
        self._attribution = Attribution(labels, aloud=aloud)
        self._starts_in_reasoning = starts_in_reasoning
        self._raw = ""
        self.stopped = False
        """The character's turn is over, so the caller should end the stream."""
        self.saw_unopened_reasoning = False
        """This model's template opens the reasoning: pass `starts_in_reasoning` next time."""

    def feed(self, text: str) -> str:
        """Take the next chunk, and return the whole text that is safe to show so far."""
        if not self.stopped:
            self._raw += text
        return self._clean(complete=False, last=False)

    def finish(self, cut: bool) -> str:
        """The final reply, which may be empty. `cut` says that the token limit ended it."""
        text = self._clean(complete=not cut, last=True)
        return close_markup(_whole_sentences(text) if cut and not self.stopped else text)

    def _clean(self, *, complete: bool, last: bool) -> str:
        text = self._raw.replace("\r", "")
        if complete:
            text += "\n"  # no tag or label goes on past a line's end, so nothing stays held
        text, self.saw_unopened_reasoning = without_reasoning(
            text, hold=self._starts_in_reasoning and not complete
        )
        text, turn_ended = without_template_tokens(text)
        text, other_spoke = self._lines.own_lines(
            text + "\n" if turn_ended else text, complete=complete or turn_ended
        )
        text, other_quoted = self._attribution.own_paragraphs(text + "\n" if last else text)
        self.stopped = turn_ended or other_spoke or other_quoted
        return text.strip()


def _whole_sentences(text: str) -> str:
    """Drop the unfinished last sentence, unless it is the only one."""
    if text.count(FENCE) % 2:
        return text.rpartition("\n")[0] or text
    if text.endswith(FENCE):
        return text
    ends = [
        found.end() for end in (SENTENCE_END, _LINE_OR_ACTION_END) for found in end.finditer(text)
    ]
    kept = text[: max(ends, default=len(text))].rstrip()
    kept = re.sub(r"\n+\d+\.\Z", "", kept)  # a list item's number is no sentence
    if kept.endswith("。*") and kept.count("*") % 2:
        kept = kept[:-1]  # that star opened the next action
    return kept + _closing_quote(kept.rpartition("\n")[2])


def _closing_quote(line: str) -> str:
    for opener, closer in ("“”", "「」", "『』"):
        if line.rfind(opener) > line.rfind(closer):
            return closer
    return '"' if line.count('"') % 2 and re.search(r'(?<!\w)"[^"]+\Z', line) else ""
