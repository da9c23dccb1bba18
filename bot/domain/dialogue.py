"""Which parts of a turn are speech, and which tell what happens.

Writers mark one or the other: actions in italics, or speech in quotation marks or after a dash.
What has neither mark goes by the rest of the turn, and by its own words if they are English.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex

BLANK = "\0"  # stands for a character that has been taken out, so that places hold

Span = tuple[int, int]

_MARKUP = r"""
      \|\|.*?(?:\|\||\Z) | <!--.*?(?:-->|\Z)               # spoilers, comments
    | \[(?=[^\[\]\n]*\]\(<?https?:) | \]\(<?https?:[^\s)]*\)
    | <(?:[@\#:]|\w{1,2}:|/[\w\ -]{1,100}:)[^<>\n]*>      # mentions, emoji, times
    | (?:<?https?://|\bwww\.)[^\s*"”]*
    | :(?:[+-]1|100|(?<!\d:)(?=\d*[a-zA-Z])\w{2,32}):
    | [\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\uFE0F\u200D\u20E3]
"""
_ASIDES = r"""
      ```.*?(?:```|\Z) | ~~[^\n]*?~~                       # code, and what is struck out
    | </?[a-z]{1,10}\ ?/?>
    | \(\([^\n]{0,2000}?\)\)                               # out of character
    | \[[^\[\]\n]*\](?!\()                                 # guidance, and stage directions
    | ^[ \t]{0,8}(?:(?:-?\#{1,3}|>{1,3}|[-*•])[ \t]+)+ | ^[-=*_]{3,}$
"""
_FLAGS = regex.VERBOSE | regex.DOTALL | regex.MULTILINE
_NO_WORDS = regex.compile(_MARKUP, _FLAGS)
_NO_PART = regex.compile(f"{_MARKUP}|{_ASIDES}", _FLAGS)
_LEANING = regex.compile(
    r"""
      (?<![*\\])\*(?:\*\*)?+(?![\s*]) (?:[^*]|\*\*[^*\n]+\*\*)+? (?:\*(?:\*\*)?(?!\*)|\n\n|\Z)
    | (?<![\w\\])_(?![\s_]) [^_\n]+ _(?!\w)
    """,
    regex.VERBOSE,
)
_MOST_STRESSED_WORDS = 3

_SINGLE = r"(?<![\w.,!?…'’])['‘](?!(?:em|tis|twas|cause|til|bout|round|ere|n)\b|[\s\d])"
_QUOTED = regex.compile(
    rf"""
      (?<!\d)["＂] (?: [^"＂]++(?<!\s)["＂](?!\w) | [^"＂\n]*+(?:["＂]|$) )
    | [“„] (?: [^“„”]++(?<!\s)[“”](?!\w) | [^“„”"\n]*+(?:[“”"]|$) )
    | «[^«»\n]*+(?:»|$) | »[^«»\n]*+[«»] | ”[^”\n]*+” | ‹[^‹›\n]*+› | ›[^‹›\n]*+‹ | ‚[^‚‘\n]*+‘
    | 「[^「」]*+」 | 『[^『』]*+』 | [「『][^「」『』\n]*+$
    | {_SINGLE} (?:(?!{_SINGLE})[^\n])+? (?: (?<=[,.!?…—-][*_]?)['’](?!\w) | ['’](?=[,.]|$) )
    """,
    regex.VERBOSE | regex.MULTILINE,
)
_CLOSERS = "\"＂“”«»‹›」』'’‘"
_CLOSED_BY = dict(zip('"＂“„«「『', '"＂”“»」』', strict=True))
_ENDS_AS_SPEECH = regex.compile(rf"[,.!?…—。！？，؟।-][*_ \u00a0\u202f]?[{_CLOSERS}]?\Z")
_BREAK = regex.compile(rf"(?:\A|[\n.!?…。！？؟।*_{BLANK}{_CLOSERS}])[ \t]*\Z")
_LEAD_IN = regex.compile(r"[,:，：、—–][ \u00a0]*\Z")

# "— Come in, — she said. — Sit", and "—Pasa —dijo ella—. Siéntate."
_DASHED = regex.compile(
    rf"(?<=^[ {BLANK}]{{0,12}}|{BLANK} )[—–―]"
    r"(?= ?[\p{Lu}\p{Lo}¿¡…])(?=[^\n]{0,1000}[.!?…])[^\n]+",
    regex.MULTILINE,
)
_LIST = regex.compile(r"[a-z]:\n+–")
_DASHED_ASIDE = regex.compile(
    r"""
    (?: (?<=[,.!?…])\ [—–―] | \ [—–―](?=\p{Ll})
      | \ [—–―](?=\ (?:\p{Ll}+ła?|disse|diz|dijo|dice|mówi|pyta|\p{Ll}+(?:ou|eu|iu|ó)|s?he)\b) )
    [^—–―]*+ (?:[—–―][.,:]?|$)
    """,
    regex.VERBOSE,
)

_SENTENCE = regex.compile(rf"[^\s{BLANK}][^\n.!?…。！？{BLANK}]*+[.!?…。！？]*+")
_SAYING = (
    "sa(?:ys?|id)|ask|repl[yi]|answer|add|whisper|murmur|mutter|mumbl|call|shout|cr[yi]|snap|growl"
    "|hiss|admit|insist|continu|explain|repeat|offer|warn|breath|drawl|declar|exclaim"
)
_DOING = (
    "smil|grin|smirk|laugh|chuckl|giggl|nod|shrug|sigh|frown|scowl|blush|blink|wink|gasp|snort|wav"
    "|glanc|look|star|gaz|peer|squint|watch|turn|lean|step|walk|stand|stood|sit|sat|ris|rose|kneel"
    "|paus|hesitat|reach|point|gestur|beckon|shak|shook|tilt|rais|lift|lower|fold|cross|rub|tap"
    "|pour|set|slid|push|pull|open|clos|shut|pick|hand|wip|stir|roll|clear|straighten|bow|toss"
)
_VERB = rf"(?:\w+ly )?(?:{_SAYING}|{_DOING})(?:[dnpt]?(?:ed|es)|e|s)?\b"
_SOMEONE = r"(?:She|He|They|(?!(?:You|We|And|But|So|Now|Just|Please|Then|Never|Go)\b)\p{Lu}\p{Ll}+)"
_STAGED = regex.compile(
    rf"\W*(?:(?:{_SOMEONE} ){{1,2}}{_VERB}(?<=[sd]|sat|ose|ook)(?!.*\b(?:I|me|my|we|us|our)\b)"
    rf"|I {_VERB}(?! (?:you|that|so|it|this|again|forward|like)\b)"
    r"|(?:Her|His) (?:eyes|gaze|voice|face|hands?|fingers|lips|smile|brow|tone|expression) )"
)
_SAYS = regex.compile(rf"\b(?:{_SAYING})\w* (?:\w+ly )?\Z")
_PAST = regex.compile(r"\W*(?:\w+ ){1,3}?(?:\w+ed|said|stood|sat|rose|shook|slid)\b")
_RETOLD = regex.compile(
    r"\W*(?:(?:my|our|your) (?!voice|tone|words|eyes|hand)|(?:is|was) (?:what|all|not|the|a)\b"
    r"|(?:or|but)\b|and\W*(?:\Z|['‘“\"])"
    r"|(?:you|we) (?:said|told)"
    r"|.{0,40}\b(?:always|used to|once|told (?:me|us))\b)",
    regex.IGNORECASE,
)
_TAG_START = regex.compile(
    rf"[,，、]? ?(?:[—–] ?)?(?:\p{{Ll}}|と|っ|라고|하고|(?:I|\p{{Lu}}\p{{Ll}}+) {_VERB})"
)
_CONVERSING = regex.compile(
    r"""[?？؟] | [!！](?<=\b(?:I|me|my|you|your)\b.{0,80})
    | \b(?:I['’](?:m|ll|ve|d)|I\ (?:am|know|think|mean|told|never|don['’]t|won['’]t|can['’]t)
        |[Yy]ou\ know|(?:you|[Ww]e)['’](?:re|ll)
        |[Ll]et['’]s|told\ me|[Mm]y\ \w+\ (?:said|says|always|used))\b
    | \A\W*(?:Well|Oh|Ah|Yes|No|Aye|Look|Listen|Hello|Hi|Hey|Thanks|Sorry|Fine|Right|Anyway)[,.!]
    """,
    regex.VERBOSE,
)
_UNBLANKED = regex.compile(rf"[^{BLANK}]+")
_SMALL_TALK = regex.compile(
    r"\W*(?:\w+(?: \w+)?\W*\Z(?<!s\W*)|(?:Good \w+|Thank|Please|Do not|Don['’]t|Tell me|Come)\b"
    r"|I (?:want|need|like|love|hate|hope|wish|have|had|was|will|would|do|did|can|could)\b)",
    regex.IGNORECASE,
)


@dataclass(frozen=True)
class Parts:
    italics: Sequence[Span]  # those that are actions, with any speech that is quoted inside
    quotes: Sequence[Span]
    told: Sequence[Span]  # all that is not speech
    marked: bool  # otherwise it is all taken for speech, though nothing says so


def blanked(text: str, spans: Sequence[Span]) -> str:
    letters = list(text)
    for start, end in spans:
        letters[start:end] = BLANK * (end - start)
    return "".join(letters)


def without_markup(text: str) -> str:
    """With BLANK for spoilers, links, mentions and emoji."""
    return _NO_WORDS.sub(lambda match: BLANK * len(match[0]), text)


def story_only(text: str) -> str:
    """With BLANK for all that is neither said nor done: that markup, code and asides."""
    return _NO_PART.sub(lambda match: BLANK * len(match[0]), text)


def parts_of(text: str) -> Parts:
    """Takes what `story_only` gives."""
    quotes = [match.span() for match in _QUOTED.finditer(text)]
    italics = list(_actions(text, blanked(text, quotes)))
    speech = [
        (start, end + text.startswith((",", "."), end))  # as in „Nein“, sagt sie
        for start, end in quotes
        if _is_dialogue(text, start, end)
    ]
    asides = []
    for line in () if _LIST.search(text) else _DASHED.finditer(blanked(text, italics)):
        speech.append(line.span())
        asides += [each.span() for each in _DASHED_ASIDE.finditer(text, *line.span())]
    unquoted = blanked(text, speech)
    told = []
    for span in italics:  # less any speech inside, unless it is inside speech itself
        told += [each.span() for each in _UNBLANKED.finditer(unquoted, *span)] or [span]
    if speech:
        actions = " ".join(text[start:end] for start, end in italics)
        told += _narration(blanked(unquoted, italics), speech, actions)
    return Parts(italics, quotes, sorted(told + asides), bool(speech or italics))


def closing_mark(line: str) -> str:
    """The one that its last quotation lacks, if any."""
    last = ["", *_QUOTED.findall(line)][-1]
    return "" if last[1:].endswith(tuple(_CLOSERS)) else _CLOSED_BY.get(last[:1], "")


def sentences_told(text: str) -> list[str]:
    """Of a text with no marks, those that may tell of something to be seen."""
    found = [each for each in _SENTENCE.findall(text) if not _CONVERSING.search(each)]
    return [each for each in found if _STAGED.match(each) or not _SMALL_TALK.match(each)]


def _actions(text: str, unquoted: str) -> Iterator[Span]:
    """Italics, unless they stress a few words in the middle of speech."""
    for match in _LEANING.finditer(text):
        start, end = match.span()
        before, after = text[max(0, start - 4) : start].rstrip(" "), text[end : end + 4].lstrip(" ")
        quoted = unquoted[start] == unquoted[end - 1] == BLANK
        runs_on = after[:1].islower() or after[:1] in tuple(",.!?…—'’")
        mid_sentence = before[-1:].isalnum() and (quoted or runs_on or after[:2] == "I ")
        short = len(match[0].split()) <= _MOST_STRESSED_WORDS
        whole_quote = quoted and before[-1:] in tuple("\"“„«「‘'") and after[:1] in tuple(_CLOSERS)
        if not (whole_quote or (short and (mid_sentence or (quoted and runs_on)))):
            yield start, end


def _is_dialogue(text: str, start: int, end: int) -> bool:
    """Rather than a word or a title in quotation marks, in the middle of a sentence."""
    before, after = text[max(0, start - 120) : start], text[end : end + 2]
    whole = _ENDS_AS_SPEECH.search(text[max(start, end - 3) : end]) or text[start] in "「『"
    if _BREAK.search(before[-8:]) or _LEAD_IN.search(before[-8:]):
        return bool(whole) or after[:1] in ("", "\n", ",", ".") or after in (" *", " —")
    opening = "".join(_SENTENCE.findall(before)[-1:])
    says = _STAGED.match(opening) and _SAYS.search(opening)
    return bool(whole and (says or not opening.replace("’", "").isascii()))


def _narration(rest: str, speech: Sequence[Span], actions: str) -> list[Span]:
    """`rest` is what is neither dialogue nor in italics.

    It is all speech, as in "*She shrugs.* My mother said: "Never." And here I am", if the actions
    have marks of their own and none of it is plainly narration, or if it mostly sounds like talk.
    """
    ends = {end for _, end in speech}
    reminisces = actions and not _PAST.match(actions)  # so the past tense is not the narrator's
    plainly, talk, unsure = [], 0, []
    for sentence in _SENTENCE.finditer(rest):
        words, start = sentence[0], sentence.start()
        follows = start in ends or (start - 1 in ends and rest[start - 1] == " ")
        staged = _STAGED.match(words) and not (reminisces and _PAST.match(words))
        if follows and _RETOLD.match(words):
            talk += 1
        elif staged or (follows and _TAG_START.match(words)):
            plainly.append(sentence.span())
        elif _CONVERSING.search(words):
            talk += 1
        else:
            unsure.append(sentence.span())
    speaks = talk > 2 * len(plainly) or (actions and not plainly)
    return plainly if speaks else plainly + unsure
