"""Discord's Markdown: closing what a text leaves open, and splitting it into messages."""

import re
from collections.abc import Iterator

import regex

FENCE = "```"
_MARK_CHARACTERS = "*_|~`"
_TOKEN = re.compile(r"https?://[^\s*|`]*[^\s*|`_~]|\*+|_+|\|+|~+|`+|\n")
_LANGUAGE = re.compile(r"[\w+#-]{0,20}(?=\n)", re.ASCII)

SENTENCE_END = re.compile(
    r"""(?<!\b[DM]r)(?<!\bMrs)(?<!\bMs)(?<!\bSt)[.!?…؟।]["'”’»)\]*_~|]{0,8}(?=\s|\Z)"""
    r"|[。！？]+[」』”’）]*"
)
_BREAKS = (re.compile(r"\n[ \t\r]*\n"), re.compile(r"\n"), SENTENCE_END, re.compile(r"\s"))
_GRAPHEME = regex.compile(r"\X")
_EMPTY_BLOCK = re.compile(r"```[\w+#-]*\s*```[*_|~]*\Z")
_ROOM_FOR_CLOSERS = 16


def message_length(text: str) -> int:
    """The length in UTF-16 units, which is the strictest way that Discord counts."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def close_markup(text: str) -> str:
    """Close any italics, bold, underline, strike, spoiler or code that `text` leaves open."""
    marks = _open_marks(text)
    if not marks:
        return text
    if marks[-1].startswith(FENCE):
        return re.sub(r"(?<!`)`{1,2}\Z", "", text).rstrip() + _closers(marks)
    if not marks[-1].startswith("`"):
        # Half a closer, or an opener with nothing after it, would fuse with the closers.
        text = regex.sub(r"(?r)(?:(?<!\\)[*_|~]|\s)+\Z", "", text)
        marks = _open_marks(text)
    text = text.rstrip()
    return text + ("\\" if marks and _is_escaped(text, len(text)) else "") + _closers(marks)


def split_message(text: str, limit: int = 2000) -> list[str]:
    """Split `text` into parts that each fit `limit` and render alone.

    A break depends only on the text before the limit, so parts that are full stay as they are
    while a streamed text grows.
    """
    if limit < 2:
        raise ValueError("A part needs room for at least one character.")
    parts = []
    opening, rest = "", text.strip()
    while rest:
        if len(rest) <= limit and message_length(last := close_markup(opening + rest)) <= limit:
            parts.append(last)
            break
        end, part = _first_part(opening, rest, limit)
        parts.append(part)
        marks = _open_marks(opening + rest[:end].rstrip())
        in_code = bool(marks) and marks[-1].startswith(FENCE)
        rest = rest[end:].lstrip("\r\n" if in_code else None)
        opening = "".join(marks) + ("\n" if in_code else "")
        if len(opening) > limit // 3:
            opening = ""  # a tiny limit has no room for both markup and text
    return [part for part in parts if part.strip()]


def _first_part(opening: str, rest: str, limit: int) -> tuple[int, str]:
    room = limit - len(opening) - min(_ROOM_FOR_CLOSERS, limit // 4)
    window = rest[:room]
    while (excess := message_length(window) - room) > 0:
        window = window[: -((excess + 1) // 2)]
    for end in _break_points(window):
        part = close_markup(opening + window[:end].rstrip())
        if message_length(part) <= limit and not _strands_a_fence(part, rest[end:]):
            return end, part
    return max(len(window), 1), window or rest[0]


def _break_points(window: str) -> Iterator[int]:
    """Where a part may end, best first. An early break would waste most of a message."""
    for pattern in _BREAKS:
        ends = [found.end() for found in pattern.finditer(window, len(window) // 3)]
        yield from (end for end in reversed(ends) if _is_clean_break(window, end))
    starts = [found.start() for found in _GRAPHEME.finditer(window)]
    yield from (end for end in reversed(starts[1:]) if _is_clean_break(window, end))


def _is_clean_break(window: str, end: int) -> bool:
    if end == len(window):
        return False  # what follows is unknown
    pair = window[end - 1 : end + 1]
    return any(map(str.isspace, pair)) or not set(pair) & {*_MARK_CHARACTERS, "\\"}


def _strands_a_fence(part: str, rest: str) -> bool:
    """Whether a break would leave an empty code block on either side."""
    if FENCE not in part[-16:]:
        return False
    return bool(_EMPTY_BLOCK.search(part[-48:])) or rest[:4].lstrip().startswith(FENCE)


def _closers(marks: list[str]) -> str:
    return "".join(f"\n{FENCE}" if mark.startswith(FENCE) else mark for mark in reversed(marks))


def _open_marks(text: str) -> list[str]:
    """The marks still open at the end of `text`, outermost first. A fence has its language."""
    marks: list[str] = []
    for token in _TOKEN.finditer(text):
        run, (start, end) = token[0], token.span()
        code = marks[-1] if marks and marks[-1].startswith("`") else ""
        if code:
            if run.startswith(FENCE) if code.startswith(FENCE) else run in (code, "\n"):
                marks.pop()
            continue
        if _is_escaped(text, start):
            run, start = run[1:], start + 1
        if run.startswith(FENCE):
            language = _LANGUAGE.match(text, end)
            marks.append(FENCE + (language[0] if language else ""))
        elif run and run[0] in _MARK_CHARACTERS:
            before, after = text[start - 1 : start] or " ", text[end : end + 1] or "\n"
            for mark in _marks_in(run):
                if mark in marks:
                    if _can_close(mark, before, after):
                        marks.remove(mark)
                elif _can_open(mark, before, after):
                    marks.append(mark)
    return marks


def _marks_in(run: str) -> tuple[str, ...]:
    if run in ("***", "___"):
        return run[:2], run[0]
    return (run,) if len(run) <= 2 and run not in ("|", "~") else ()


def _can_open(mark: str, before: str, after: str) -> bool:
    if after.isspace():
        return False  # "2 * 3", or a bullet
    if mark[0] == "_":
        return not before.isalnum() and (after.isalnum() or not after.isascii() or after in '*|~"')
    # "2*3" and "f*ck" are plain text, but CJK puts no space before an action.
    return not (before.isascii() and before.isalnum())


def _can_close(mark: str, before: str, after: str) -> bool:
    if mark[0] == "_":
        return not before.isspace() and not after.isalnum()
    if mark == "*":
        is_product = before.isdigit() and after.isdigit()
        return not is_product and (not before.isspace() or (before == " " and after == "\n"))
    return True


def _is_escaped(text: str, index: int) -> bool:
    start = index
    while start and text[start - 1] == "\\":
        start -= 1
    return (index - start) % 2 == 1
