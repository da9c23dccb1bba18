"""Keeps the lines of a reply that are the character's own."""

import regex

from bot.domain.markup import FENCE
from bot.prompt.cleanup.speakers_labels import Labels, Naming

_NOTE = regex.compile(
    r"[^\S\n]*+[*_]{0,3}(?P<bracket>\[)(?:direction|note|scene note)s?(?P<next>\W)",
    regex.IGNORECASE,
)
_BRACKETED = regex.compile(r"\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\][*_]*+[^\S\n]*+")


class LineFilter:
    def __init__(self, labels: Labels) -> None:
        self._labels = labels
        self._prose: set[str] = set()  # whole lines already judged, since each chunk asks again

    def own_lines(self, text: str, *, complete: bool) -> tuple[str, bool]:
        """The text up to another speaker's line, and whether there was one.

        The character's own labels and echoes of the prompt's notes are dropped. A last line that
        could still become any of these is held back.
        """
        kept: list[str] = []
        in_code = False
        opener = ""  # markup that began before a dropped label and goes on after it
        at = 0
        while at < len(text):
            line_end = text.find("\n", at) + 1 or len(text)
            line = text[at:line_end]
            other = self._labels.other_in_code if in_code else self._labels.other
            if line in self._prose or self._is_prose(line, other):
                if line.strip() or in_code or (kept and kept[-1].strip()):
                    kept.append(opener + line)
                if line.endswith("\n") and not in_code:
                    self._prose.add(line)
                in_code ^= line.count(FENCE) % 2 == 1
                at, opener = line_end, ""
            elif other.match(text, at):
                return "".join(kept), True
            elif label := self._labels.own.match(text, at):
                at, opener = _after_label(text, label)
            elif note := _NOTE.match(text, at):
                at = _after_note(text, note, line_end, complete=complete)
            else:
                break
        return "".join(kept), False

    def _is_prose(self, line: str, other: Naming) -> bool:
        starts = (other, self._labels.own, _NOTE)
        return not any(start.match(line, partial=True) for start in starts)


def _after_label(text: str, label: regex.Match[str]) -> tuple[int, str]:
    at = label.end()
    opener = "" if label["closer"] or label["late_closer"] else label["opener"]
    if opener[::-1].startswith(text[at : at + len(opener)]):
        at, opener = at + len(opener), ""
    while text[at : at + 1] in (" ", "\t", "\u3000"):
        at += 1
    return at, opener


def _after_note(text: str, note: regex.Match[str], line_end: int, *, complete: bool) -> int:
    if note["next"] == "]":
        return line_end  # a heading, whose note is the rest of the line
    if whole := _BRACKETED.match(text, note.start("bracket")):
        return whole.end() + text.startswith("\n", whole.end())
    return line_end if complete else len(text)
