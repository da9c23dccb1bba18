"""Discord's Markdown: closing what a text leaves open, and splitting it into messages."""

import re
from collections.abc import Iterator
from itertools import pairwise

import regex

from bot.domain import quotes

FENCE = "```"
_MARK_CHARACTERS = "*_|~`"
_TOKEN = re.compile(r"https?://[^\s*|`]*[^\s*|`_~]|\*+|_+|\|+|~+|`+|\n")
_LANGUAGE = re.compile(r"[\w+#-]{0,20}(?=\n)", re.ASCII)

SENTENCE_END = re.compile(
    r"(?<!\b[DM]r)(?<!\bMrs)(?<!\bMs)(?<!\bSt)[.!?…‼⁉؟۔।॥։።။។\u037e]"
    rf"(?:[{quotes.MARKS})\]*_~|]|[ \xa0\u202f][»›]){{0,8}}(?=\s|\Z)"  # French spaces its marks
    r"|[。！？｡]+[」』｣》〞〟”’）]*"
)
# Where an action that was never closed must have ended: at speech, or with its paragraph.
_ACTION_END = regex.compile(
    rf"""
      (?<=[.!?…,:;—–)])\ ++(?=[*_]{{0,3}}[{quotes.OPENERS}]|[—–]\ ?\p{{Lu}})
    | (?<=[。！？，：、])(?=[“「『"])
    | (?<=\w)(?=[「『][^」』\n]{{0,300}}+(?:(?<=[。！？…])|[」』]?(?:\n|\Z)))
    | (?<=\S)\ ++(?=["“„«»]\ ?\p{{Lu}}[^"“”«»\n]{{0,300}}+(?:(?<=[.!?…,—]\ ?)|\Z))
    | (?<=\S)\ *+(?=\n\ *+[\n{quotes.OPENERS}—–*`])
    """,
    regex.VERBOSE,
)
_FIRST_WORD = re.compile(r"[\w'’-]+")
# Markdown that counts only at the start of a line. A list's item goes on without its bullet.
_LINE_LEAD = re.compile(r"(?P<carried>(?:>>> |> )?(?:-# |#{1,3} )?)(?:[-*] |\d{1,9}\. )?")
_QUOTE_TO_END = re.compile(r"```.*?(?:```|\Z)|^ *(>>> )", re.DOTALL | re.MULTILINE)
_BLANK_QUOTE_LINES = regex.compile(r"(?:\n>[ \t]*+(?=\n|\Z))++")
_BREAKS = (re.compile(r"\n[ \t\r]*\n"), re.compile(r"\n"), SENTENCE_END, re.compile(r"\s"))
_GRAPHEME = regex.compile(r"\X")
_EMPTY_BLOCK = re.compile(r"```[\w+#-]*\s*```[*_|~]*\Z")
_STARS = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`?|\\.|https?://[^\s*]*|(?P<stars>\*+)", re.DOTALL)
_ROOM_FOR_CLOSERS = 16
_LONGEST_SPEECH, _MOST_MENDED = 1000, 50


def message_length(text: str) -> int:
    """The length in UTF-16 units, which is the strictest way that Discord counts."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def close_markup(text: str) -> str:
    """Close any italics, bold, underline, strike, spoiler or code that `text` leaves open."""
    return _closed_at_end(close_actions(text))


def close_actions(text: str) -> str:
    """Close each action whose last asterisk is missing, before the speech that follows it."""
    unclosed = _unclosed_stars(text)
    for (start, run), (limit, _) in reversed(list(pairwise([*unclosed, (len(text), "")]))):
        words = start + len(run)
        if text[words] in '"“„«':
            text = text[:start] + text[words:]  # there is no action at all
            continue
        if quotes.closing_quotes(text[max(0, start - _LONGEST_SPEECH) : words + 1]):
            stressed = _FIRST_WORD.match(text, words)
            end = stressed.end() if stressed else 0
        else:
            ending = _ACTION_END.search(text, words + 1, limit + 1)
            end = ending.start() if ending else 0
        if end and text[end - 1] not in "*\\" and text[end:].strip("*"):
            text = text[:end] + run + text[end:]
    return text


def _unclosed_stars(text: str) -> list[tuple[int, str]]:
    """The place of each run of asterisks that opens something and is never closed."""
    opened: list[tuple[int, str]] = []
    for token in _STARS.finditer(text):
        if not (run := token["stars"]):
            continue
        start, end = token.span()
        before, after = text[start - 1 : start] or " ", text[end : end + 1] or "\n"
        begins = before.isspace() or (before in '"“„(' and text[start - 2 : start - 1] in " \n")
        if opened and _can_close(run[:2], before, after) and not (begins and after.strip()):
            left = len(run)
            while opened and left > 0:
                at, stars = opened.pop()
                opened += [(at, stars[left:])] if len(stars) > left else []
                left -= len(stars)
        elif len(run) <= 3 and _can_open("*", before, after):
            opened.append((start, run))
    return opened[-_MOST_MENDED:]


def _closed_at_end(text: str) -> str:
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
        opening, rest = _carried_over(opening + rest[:end], rest[end:], limit // 3)
    return [part for part in parts if part.strip()]


def _carried_over(done: str, rest: str, room: int) -> tuple[str, str]:
    """The markup that the next part opens with, and the text that follows it."""
    marks = _open_marks(done.rstrip())
    in_code = bool(marks) and marks[-1].startswith(FENCE)
    text = rest.lstrip("\r\n" if in_code else None)
    lead, taken = "", 0
    if not in_code and "\n" in done[len(done.rstrip()) :] + rest[: len(rest) - len(text)]:
        if blank := _BLANK_QUOTE_LINES.match(f"\n{text[:40]}x"):
            text = text[blank.end() :].lstrip()
        lead = found[0] if (found := _LINE_LEAD.match(text)) else ""
        taken = len(lead)  # the marks go after it
    elif not in_code and (found := _LINE_LEAD.match(done.rpartition("\n")[2].lstrip(" "))):
        lead = found["carried"]
    if not lead.startswith(">>> ") and any(found[1] for found in _QUOTE_TO_END.finditer(done)):
        lead = ">>> " + lead
    opening = lead + "".join(marks) + ("\n" if in_code else "")
    # A tiny limit has no room for both markup and text.
    return (opening, text[taken:]) if len(opening) <= room else ("", text)


def _first_part(opening: str, rest: str, limit: int) -> tuple[int, str]:
    room = limit - len(opening) - min(_ROOM_FOR_CLOSERS, limit // 4)
    window = rest[:room]
    while (excess := message_length(window) - room) > 0:
        window = window[: -((excess + 1) // 2)]
    for end in _break_points(window):
        part = window[:end].rstrip()
        while part.endswith("\n>"):  # a quote's blank line
            part = part[:-2].rstrip()
        part = _closed_at_end(opening + part)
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
    if _strays_into_markup(window, end):
        return False
    pair = window[end - 1 : end + 1]
    return any(map(str.isspace, pair)) or not set(pair) & {*_MARK_CHARACTERS, "\\"}


def _strays_into_markup(window: str, end: int) -> bool:
    """Whether a break within a line would strand its bullet, or make one of a dash."""
    line = window[window.rfind("\n", 0, end) + 1 : end]
    if not line.strip() or window[end] == "\n":
        return False
    following = window[end : end + 16].lstrip(" ")
    lead = _LINE_LEAD.match(following + " ")
    return bool(not following or (lead and lead[0]) or _LINE_LEAD.fullmatch(line.strip() + " "))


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
