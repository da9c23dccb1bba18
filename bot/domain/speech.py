"""Which of a reply's words are said aloud."""

from collections.abc import Iterator

import regex

SILENT = "\0"  # stands for a character that is not said

_NEVER_SAID = regex.compile(
    r"""
      ```.*?(?:```|\Z) | \|\|.*?(?:\|\||\Z) | ~~[^\n]*?~~  # code, spoilers, what is struck out
    | \(\([^\n]*?\)\)                                      # out of character
    | \[(?=[^\[\]\n]*\]\(<?https?:) | \]\(<?https?:[^\s)]*\)
    | \[[^\[\]\n]*\](?!\()                                 # guidance, and stage directions
    | <(?:[@\#:/]|\w{1,2}:)[^<>\n]*> | </?[a-z]{1,10}\ ?/?>  # mentions, emoji, times, tags
    | <?https?://[^\s*"”]*
    | ^[ \t]{0,8}(?:(?:-?\#{1,3}|>{1,3}|[-*•])[ \t]+)+ | ^[-=*_]{3,}$
    | :[a-z_]{2,32}:
    | [\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\uFE0F\u200D\u20E3]
    """,
    regex.VERBOSE | regex.DOTALL | regex.MULTILINE,
)
_LEANING = regex.compile(
    r"""
      (?<![*\\])\*(?:\*\*)?+(?![\s*]) (?:[^*]|\*\*[^*\n]+\*\*)+? (?:\*(?:\*\*)?(?!\*)|\n\n|\Z)
    | (?<![\w\\])_(?![\s_]) [^_\n]+ _(?!\w)
    """,
    regex.VERBOSE,
)
_QUOTED = regex.compile(r'"[^"\n]*(?:"|$)|[“„«「][^“”»」\n]*(?:[“”»」]|$)', regex.MULTILINE)
_DIALOGUE_END = regex.compile(r'[,.!?…—。！？-][*_ ]?["“”»」]?\Z')
_MARKS = regex.compile(r'[*_`~|\\\[\]"“”„«»「」]')
_WORD = regex.compile(r"\w")
_MOST_STRESSED_WORDS = 3


def speakable(text: str, narrate: bool = False) -> str:
    """Without markup, and without actions unless they are to be narrated. It may be empty."""
    return words_of(voiced(text, narrate))


def voiced(text: str, narrate: bool) -> str:
    """`text`, place for place, with SILENT for whatever is not said."""
    text = _NEVER_SAID.sub(lambda match: SILENT * len(match[0]), text)
    sounds = list(text)
    actions = list(_actions(text))
    for start, end in actions:
        if not narrate:
            sounds[start:end] = SILENT * (end - start)
        elif _WORD.match(text[start:end].rstrip("*_")[-1:]):
            sounds[end - 1] = "." if text[end - 1] in "*_" else text[end - 1]
    if not narrate:
        for start, end in _narration("".join(sounds)):
            sounds[start:end] = SILENT * (end - start)
    return _MARKS.sub(lambda match: " " if match[0] == "_" else SILENT, "".join(sounds))


def words_of(sounds: str) -> str:
    """A stretch of `voiced`, as plain text."""
    joined = regex.sub(rf"(?<=[\w,.!?…;:]){SILENT}{{3,}}(?=\w)", " ", sounds).replace(SILENT, "")
    words = regex.sub(r" (?=[,.;](?: |$))", "", " ".join(joined.split()))
    return words if _WORD.search(words) else ""


def _actions(text: str) -> Iterator[tuple[int, int]]:
    """Italics, unless they stress a few words in the middle of speech."""
    quotes = [match.span() for match in _QUOTED.finditer(text)]
    for match in _LEANING.finditer(text):
        start, end = match.span()
        before, after = text[max(0, start - 4) : start].rstrip(" "), text[end : end + 4].lstrip(" ")
        quoted = any(first < start and end < last for first, last in quotes)
        runs_on = after[:1].islower() or after[:1] in tuple(",.!?…—'’")
        mid_sentence = before[-1:].isalnum() and (quoted or runs_on or after[:2] == "I ")
        short = len(match[0].split()) <= _MOST_STRESSED_WORDS
        whole_quote = quoted and before[-1:] in tuple('"“') and after[:1] in tuple('"”')
        if not (whole_quote or (short and (mid_sentence or (quoted and runs_on)))):
            yield start, end


def _narration(text: str) -> Iterator[tuple[int, int]]:
    """Where a reply puts its dialogue in quotes, all the rest is narration."""
    quotes = list(_QUOTED.finditer(text))
    if any(_DIALOGUE_END.search(quote[0]) for quote in quotes):
        edges = [0, *(edge for quote in quotes for edge in quote.span()), len(text)]
        yield from zip(edges[::2], edges[1::2], strict=True)
