"""Tells being spoken to from being talked about.

Each mention is judged by the few words around it, so the time taken grows with the text's length.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import regex

from bot.domain import addressing_words as w
from bot.domain.addressing_mentions import Mention, mentions, plain

_REACH = 80


def _ending(pattern: str) -> regex.Pattern[str]:
    """For `match` on the text before a name: it is matched backwards from the end."""
    return regex.compile(pattern, regex.REVERSE)


_SPANS = regex.compile(
    r'(?P<speech>"[^"\n]*+"?|“[^“”\n]*+”?|「[^「」\n]*+」?|«[^«»\n]*+»?|„[^„“\n]*+“?)'
    r'|(?P<action>\*[^*"“「\n]++\*?)'
)
_PAUSE = r"""[\n,.!?;:"“”„«»「」『』()*~—–、。،؟।¿¡>\p{Extended_Pictographic}\ufe0f]| -|- """
_TITLE = rf"(?:(?:{w.ENDEARMENT}|{w.COURTESY}\.?|{w.RANK}) ){{0,3}}"
_OPENS = _ending(
    rf"(?:\A|{_PAUSE}|(?<!\w)')(?<!\b(?:mrs?|ms|dr)\.) *(?:{w.GREETING} ?){{0,3}}"
    rf"{_TITLE}(?:\w-){{0,3}}"
)
_CLOSES = regex.compile(rf"(?: {w.ENDEARMENT}){{0,2}} *(?:\Z|{_PAUSE}|-(?!\w)|'(?![\w ]))")
_HAILED = _ending(rf"(?:\A|{_PAUSE}) *{w.HAIL} ?{_TITLE}|\bيا ")
_TO_YOU = regex.compile(rf" {w.TO_YOU}\b|{w.TO_YOU_UNSPACED}")
_FROM_YOU = _ending(rf"\b{w.FROM_YOU} {_TITLE}")
_INTRODUCED = _ending(rf"\b{w.INTRODUCES}, ")
_PRESENTED = _ending(rf"\b{w.PRESENTS} {w.INTRODUCES}, ")
_PREDICATE = regex.compile(rf", {w.PREDICATE}\b[^?.!]*+(?!\?)")
_ECHOED = regex.compile(r"\? (?:s?he|never heard)\b|, who (?:had|has|was)\b[^?.!]*+(?!\?)")
_NOT_YOU = _ending(r"\bnot you,? ")
_HEADED = _ending(r"(?:\A|[\n(\[*])(?:to|at) ")  # "To Maud:", "(to Maud)"
_EXCEPT = regex.compile(rf",? {w.EXCEPT} ")
_QUOTED_LINE = regex.compile(r"^> .*\n(?=\s*+[^>\s])", regex.MULTILINE)
_MY_TOUCH = _ending(rf"\b{w.TOUCHES} ")
_TOUCHED = regex.compile(rf"'s {w.TOUCHED}\b")
_POSSESSIVE = regex.compile(r"'s\b|(?<=s)' |的")
_PRONOUN = regex.compile(r" (?:you|u|i|we)\b")  # "Will you come?"
_AND = regex.compile(rf",? ?{w.AND} ?{_TITLE}")
_COMMA = regex.compile(rf"[,、،] ?{_TITLE}")

_THE = rf"(?:the )?{_TITLE}"
_ON_THE_WAY = r"(?: (?!and\b|from\b|about\b)[\w']+){0,3}"
_SPEAKS = _ending(rf"\b(?:{w.SPEAKS_TO}|{w.TURNS}{_ON_THE_WAY} {w.TOWARDS}) {_THE}")
_GLANCES = _ending(rf"\b(?:{w.GLANCES}{_ON_THE_WAY} {w.TOWARDS}|{w.NEARS}) {_THE}")
_NOT_NOW = _ending(rf"\b{w.NOT_NOW} (?:(?!and\b)\w+ )?")
_NO_SUBJECT = _ending(rf"(?:\A|{_PAUSE}|\b(?:go|please|just|let's) ) *")
_BARE_VERB = regex.compile(r"[a-z]++(?<!s|ed|ing)")
_ANOTHER_TIME = regex.compile(rf"(?: \w+){{0,3}} {w.ANOTHER_TIME}\b(?! \w+ing| more| again)")
_TURNS_UNSPACED = _ending(w.TURNS_UNSPACED)
_TURNED_UNSPACED = regex.compile(w.TURNED_UNSPACED)
_ALL_OF_YOU = regex.compile(rf"\b(?<!{w.GIVES} ){w.ALL_OF_YOU}\b|{w.ALL_OF_YOU_UNSPACED}")


@dataclass(frozen=True)
class _Place:
    """One name, or a list of them, with the words around it."""

    ids: tuple[int, ...]
    before: str
    after: str
    kind: str  # "speech" in quotes, "action" in stars, or "bare"


def addressed(text: str, names: Mapping[int, Sequence[str]]) -> list[int]:
    """The characters that `text` speaks to, in order. `names` has each one's name and nickname."""
    cased = _QUOTED_LINE.sub("", plain(text))  # what a post answers is not its own speech
    text = cased.lower()
    kinds = _kinds(text)
    found = (each for each in mentions(text, names) if not _is_common_word(each, cased, text))
    places = [
        _Place(
            run.ids,
            text[max(run.start - _REACH, 0) : run.start],
            text[run.end : run.end + _REACH],
            kinds[run.start],
        )
        for run in _lists(list(found), text)
    ]
    # The plainest sign wins: one may glance at Maud while speaking to Tolly.
    chosen = [place for place in places if _is_called(place) or _is_acted_on(place, _SPEAKS)]
    if not chosen and _ALL_OF_YOU.search(text):
        return list(names)
    chosen = chosen or [place for place in places if _is_noticed(place)]
    return list(dict.fromkeys(each for place in chosen for each in place.ids))


def _is_common_word(mention: Mention, cased: str, text: str) -> bool:
    word = cased[mention.start : mention.end]
    if word.lower() not in w.COMMON_WORDS or text.endswith("@", 0, mention.start):
        return False
    return bool(_PRONOUN.match(text, mention.end)) or (word.islower() and cased != text)


def _kinds(text: str) -> list[str]:
    """What each character of the text is a part of."""
    kinds = ["bare"] * len(text)
    for span in _SPANS.finditer(text):
        kinds[span.start() : span.end()] = [span.lastgroup or "bare"] * len(span[0])
    return kinds


def _lists(found: Sequence[Mention], text: str) -> Iterator[Mention]:
    """Joins "Maud, Tolly and Brann" into one mention. "Maud, Tolly" stays two."""
    pending: list[Mention] = []
    listed = 0  # how many of `pending` lead up to an "and"
    for mention in found:
        gap = text[pending[-1].end : mention.start] if pending else ""
        if pending and (_AND.fullmatch(gap) or gap == " "):
            listed = len(pending) + 1
        elif _EXCEPT.fullmatch(gap) and len(pending[-1].ids) > 1:
            everyone = pending.pop()
            rest = tuple(each for each in everyone.ids if each not in mention.ids)
            mention = Mention(rest, everyone.start, mention.end)
        elif not _COMMA.fullmatch(gap):
            yield from _joined(pending, listed)
            pending, listed = [], 0
        pending.append(mention)
    yield from _joined(pending, listed)


def _joined(run: Sequence[Mention], listed: int) -> Iterable[Mention]:
    if not listed:
        return run
    ids = tuple(each for mention in run[:listed] for each in mention.ids)
    return [Mention(ids, run[0].start, run[listed - 1].end), *run[listed:]]


def _is_called(place: _Place) -> bool:
    before, after = place.before, place.after
    if regex.search(r"(?<![a-z\d])@\Z", before[-2:]):
        return True
    if _HEADED.match(before) and after.startswith((":", ")", "]", "*")):
        return True
    if place.kind == "action" or _POSSESSIVE.match(after):
        return False
    if _ECHOED.match(after) or _NOT_YOU.match(before):
        return False
    if _PRESENTED.match(before) or (_INTRODUCED.match(before) and _PREDICATE.match(after)):
        return False
    if _HAILED.match(before):
        return True
    if _CLOSES.match(after):
        return bool(_OPENS.match(before) or _FROM_YOU.match(before))
    return bool(_TO_YOU.match(after) and _OPENS.match(before))


def _is_noticed(place: _Place) -> bool:
    touched = (
        place.kind != "speech" and _TOUCHED.match(place.after) and _MY_TOUCH.match(place.before)
    )
    return bool(touched) or _is_acted_on(place, _GLANCES)


def _is_acted_on(place: _Place, verbs: regex.Pattern[str]) -> bool:
    before, after = place.before, place.after
    if place.kind == "speech" or _POSSESSIVE.match(after) or _ANOTHER_TIME.match(after):
        return False
    if _TURNS_UNSPACED.match(before) or _TURNED_UNSPACED.match(after):
        return True
    if before.endswith(("对", "對", "向", "跟")) and after.startswith(("说", "說", "问", "問")):
        return True
    verb = verbs.match(before)
    if not verb or _NOT_NOW.match(before, 0, verb.start()):
        return False
    return place.kind == "action" or not _is_order(before[: verb.start()], verb[0])


def _is_order(before: str, verb: str) -> bool:
    """A bare "Ask Maud" sends someone else to her; "I ask Maud" and "asks Maud" do not."""
    return bool(_NO_SUBJECT.match(before) and _BARE_VERB.match(verb))
