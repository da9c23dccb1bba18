"""Keeps the lines of a reply that are the character's own."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile

import regex

from bot.domain.markup import escaped_name
from bot.domain.message_splitting import FENCE
from bot.prompt.cleanup.chat_templates import HEADING
from bot.prompt.cleanup.status_rows import is_row

MAX_STOPS = 4  # OpenAI's limit
# A label alone would also stop a status block, so each has the beginning of speech.
_STOPS = ('\n{}: "', '\n**{}:** "', "\n{}: “", "\n{}: I ")

_ANY_PLAYER = {"user", "human", "you"}
_ANY_CHARACTER = {"assistant"}
_BIDI = r"\u200e\u200f\u202a-\u202e\u2066-\u2069"  # unseen marks around right-to-left names
_ARTICLES = {"a", "an", "the"}
_TITLES = {"captain", "doctor", "dr", "lady", "lord", "miss", "mr", "mrs", "ms", "professor", "sir"}

_LEAD = regex.compile(rf"(?:[^\S\n]|[{_BIDI}>#*_\[【])*+")  # all that may stand before a name

_NOTE = regex.compile(
    r"[^\S\n]*+[*_]{0,3}(?P<bracket>\[)(?:direction|note|scene note)s?(?P<next>\W)",
    regex.IGNORECASE,
)
_BRACKETED = regex.compile(r"\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\][*_]*+[^\S\n]*+")
# A model that is asked what it is may answer in the form of our notes.
_OWNS_UP = regex.compile(r"\bI(?: am|['’]m) (?:\w+ ){0,2}(?:AI|language model)\b")

LONGEST_HOLD = 300  # a paragraph is judged by so many characters, and shown if still in doubt
FIRST_HOLD = 100  # the same for the first, while the player is waiting for any text at all
FIRST_SPEECH_HOLD = 32  # if that opens with a quotation mark, as many good replies do

_SAYS = (
    r"(?:says|said|asks|asked|repl(?:ies|ied)|snap(?:s|ped)"
    r"|(?:answer|whisper|mutter|murmur|shout|add|call|growl)(?:s|ed))"
)
_GESTURES = (
    r"(?:(?:grin|nod|shrug)(?:s|[ndg]ed)|(?:smil|chuckl)e[sd]|shakes|shook|clears|cleared"
    r"|(?:laugh|sigh|frown|smirk|snort|lean|scoff|scowl|roll)(?:s|ed))"
)
_MANNER = r"(?: \w+ly)?"
_SPEECH = regex.compile(r'[ *_]*+["“][^"“”\n]++(?<=[,?!…—])["”] [*_]*+')
_VERB = regex.compile(_SAYS, regex.IGNORECASE)


class Naming:
    """A pattern that opens with one of some names.

    Each new set of names takes milliseconds to compile, so that waits for a line that could match.
    """

    def __init__(self, names: Iterable[str], pattern: str) -> None:
        self.pattern = pattern
        self._beginnings = {_beginning(name, 0) for name in names}

    def match(self, text: str, at: int = 0, *, partial: bool = False) -> regex.Match[str] | None:
        said = _beginning(text, at)
        if any(said.startswith(each) or each.startswith(said) for each in self._beginnings):
            return self._compiled.match(text, at, partial=partial)
        return None

    @cached_property
    def _compiled(self) -> regex.Pattern[str]:
        return regex.compile(self.pattern, regex.IGNORECASE)


def _beginning(text: str, at: int) -> str:
    """Only as far as it is ASCII, since how other letters match is the pattern's to say."""
    lead = _LEAD.match(text, at)
    start = lead.end() if lead else at
    return "".join(takewhile(str.isascii, text[start : start + 4])).lower()


class SpeakerLabels:
    """The "Name:" labels by which a model marks who is speaking.

    Patterns that match a label at the start of a line.
    """

    def __init__(self, speaker_names: Sequence[str], other_names: Sequence[str]) -> None:
        # Where two speakers answer to one label, a full name beats a first name.
        own = {name.strip().lower() for name in speaker_names}
        others = {name.strip().lower() for name in other_names} - own
        own |= (_first_names(own) | _ANY_CHARACTER) - others
        others |= _first_names(others) - own
        own_last, others_last = _last_names(own), _last_names(others)
        own, others = (
            own | (own_last - others - others_last),
            others | (others_last - own - own_last),
        )
        own, others = (names | set(map(escaped_name, names)) for names in (own, others))
        self.own_name, self.other_name = _either(own), _either(others)
        self.own = _label(own)
        self.other = _label(others | (_ANY_PLAYER - own))
        self.others = others

    @cached_property
    def other_in_code(self) -> Naming:
        return _label(self.others)  # "user:" is an ordinary line of YAML


def stop_sequences(other_names: Sequence[str]) -> tuple[str, ...]:
    """Stops that save a server from writing others' lines. Earlier names come first."""
    names = [name.strip() for name in other_names if name.strip()]
    stops = [form.format(name) for form in _STOPS for name in names]
    return tuple(dict.fromkeys(stops))[:MAX_STOPS]


def _first_names(names: Iterable[str]) -> set[str]:
    found = set()
    for name in names:
        words = regex.findall(r"\w[\w'’-]*", name)
        if words and words[0] in _ARTICLES:
            found.add(" ".join(words[1:]))
        else:
            found.update([word for word in words if word not in _TITLES][:1])
    return found


def _last_names(names: Iterable[str]) -> set[str]:
    """The second of two words, and the short forms of a name written without spaces."""
    found = set()
    for name in names:
        words = regex.findall(r"\w[\w'’-]*", name)
        if len(words) == 2:
            found.add(words[1])
        if regex.fullmatch(r"\p{Han}{3,4}|\p{Hangul}{3}", joined := "".join(words)):
            found.update((joined, joined[-2:]))
    return found


def _either(names: set[str]) -> str:
    # Python lowers İ to two characters, which no longer match it.
    either = "|".join(regex.escape(name).replace("i̇", "[iİ]") for name in sorted(names) if name)
    return f"(?:{either or '(?!)'})"


def _label(names: set[str]) -> Naming:
    return Naming(
        names,
        rf"(?:[^\S\n]|[{_BIDI}])*+(?:(?:>|#{{1,4}}) ?)?(?P<opener>[*_]{{0,3}})"
        rf"[\[【]?{_either(names)}[\]】]?[{_BIDI}]?"
        r"(?P<closer>[*_]{0,3})(?: ?\([^()\n]{0,40}\)(?P<late_closer>[*_]{0,3}))?"
        r" ?(?:[:：]|(?<=】)|(?=「))",
    )


class LineFilter:
    def __init__(self, labels: SpeakerLabels) -> None:
        self._labels = labels
        self._prose: set[str] = set()  # whole lines already judged, since each chunk asks again

    def own_lines(self, text: str, *, complete: bool) -> tuple[str, bool]:
        """The text up to another speaker's line, and whether there was one.

        The character's own labels and echoes of the prompt's notes are dropped, but a status
        block keeps its rows. A last line that could still become any of these is held back.
        """
        kept: list[str] = []
        in_code = False
        opener = ""  # markup that began before a dropped label and goes on after it
        at = 0
        while at < len(text):
            line_end = text.find("\n", at) + 1 or len(text)
            line = text[at:line_end]
            other = self._labels.other_in_code if in_code else self._labels.other
            if line in self._prose or self._is_prose(line, other, in_code=in_code):
                if line.strip() or in_code or (kept and kept[-1].strip()):
                    kept.append(opener + line)
                if line.endswith("\n") and not in_code:
                    self._prose.add(line)
                in_code ^= line.count(FENCE) % 2 == 1
                at, opener = line_end, ""
            elif label := (theirs := other.match(text, at)) or self._labels.own.match(text, at):
                row = is_row(
                    text, label.end(), kept, self._is_named, in_code=in_code, complete=complete
                )
                if row:
                    kept.append(opener + line)
                    in_code ^= line.count(FENCE) % 2 == 1
                    at, opener = line_end, ""
                elif row is None or theirs:
                    return "".join(kept), row is not None
                else:
                    at, opener = _after_label(text, label)
            elif heading := HEADING.match(text, at):
                if not heading["own"] or "".join(kept).strip():
                    return "".join(kept), True
                at = heading.end()
            elif note := _NOTE.match(text, at):
                end = _after_note(text, note, line_end, complete=complete)
                if _OWNS_UP.search(text, at, end):
                    kept.append(text[at:end])
                at = end
            else:
                break
        return "".join(kept), False

    def _is_prose(self, line: str, other: Naming, *, in_code: bool) -> bool:
        if not in_code and HEADING.match(line, partial=True):
            return False
        starts = (other, self._labels.own, _NOTE)
        return not any(start.match(line, partial=True) for start in starts)

    def _is_named(self, line: str) -> bool:
        return bool(self._labels.other.match(line) or self._labels.own.match(line))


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


class Attribution:
    """Finds a paragraph of prose that plainly puts words in another's mouth.

    Cutting a good reply is worse than letting a line through, so whatever is in doubt stays.
    The verbs are English; in other languages only labels stop a reply.
    """

    def __init__(self, labels: SpeakerLabels, *, aloud: bool = False) -> None:
        self._first_speech_hold = 0 if aloud else FIRST_SPEECH_HOLD  # a call has no narration
        self._labels = labels
        self._name = rf"(?-i:(?!\p{{Ll}})){labels.other_name}"
        self._named = Naming(labels.others, rf"[ *_]*+{self._name}")

    # These take ten milliseconds to compile for each set of names, and most replies need none.
    @cached_property
    def _tagged(self) -> regex.Pattern[str]:
        """As in `"Run," says Tolly.`"""
        other = self._name
        return regex.compile(
            rf"{_SPEECH.pattern}(?:{_SAYS} {other}(?=[^\w'’-])|{other} {_SAYS}{_MANNER}[.,*_\n])",
            regex.IGNORECASE,
        )

    @cached_property
    def _led(self) -> regex.Pattern[str]:
        """As in `Tolly grins. "Run."`"""
        return regex.compile(
            rf"{self._named.pattern}[*_]*+{_MANNER} (?:{_SAYS}{_MANNER}[,:.]|{_GESTURES}\b"
            r'(?P<beat>[^"“.!?\n]*+)[.!]?)[*_]*+ ?["“](?P<speech>[^"”\n]*+)["”]?(?P<tag>[^\n]*+)\n',
            regex.IGNORECASE,
        )

    def own_paragraphs(self, text: str) -> tuple[str, bool]:
        """The text up to such a paragraph, and whether there was one.

        An unfinished paragraph that may become one is held back. Those that open the text are
        passed over instead, since the character's own words may follow.
        """
        start = at = 0
        while at < len(text):
            end = text.find("\n", at) + 1 or len(text)
            opening = not text[start:at].strip()
            hold = self._first_hold(text[at:end]) if opening else LONGEST_HOLD
            line = text[at:end][:hold]
            found = self._as_tagged(line) or self._as_led(line)
            if found and text.count(FENCE, 0, at) % 2 == 0:
                if not found.partial and not self._may_be_own(found):
                    if not opening:
                        return text[start:at], True
                    start = end
                if found.partial and len(line) < hold and not line.endswith("\n"):
                    return text[start:at], False
            at = end
        return text[start:], False

    def _as_tagged(self, line: str) -> regex.Match[str] | None:
        speech = _SPEECH.match(line, partial=True)
        if speech is None or speech.partial:
            return speech
        begun = any(start.match(line, speech.end(), partial=True) for start in (_VERB, self._named))
        return self._tagged.match(line, partial=True) if begun else None

    def _as_led(self, line: str) -> regex.Match[str] | None:
        return self._named.match(line, partial=True) and self._led.match(line, partial=True)

    def _first_hold(self, line: str) -> int:
        return self._first_speech_hold if line.lstrip(" *_").startswith(('"', "“")) else FIRST_HOLD

    def _may_be_own(self, found: regex.Match[str]) -> bool:
        """As in `Tolly grins. "Stop that, Tolly."` or `Tolly grins. "Stop," she says.`"""
        if "speech" not in found.re.groupindex:
            return False
        own = rf"\b(?:{self._labels.own_name}|I|me|my)\b"
        return bool(
            regex.search(own, f"{found['beat'] or ''} {found['tag']}", regex.IGNORECASE)
            or regex.search(rf"\b{self._name}\b", found["speech"], regex.IGNORECASE)
            or regex.match(rf"[ *_]*(?:he|she|they) {_SAYS}\b", found["tag"], regex.IGNORECASE)
        )
