"""The "Name:" labels by which a model marks who is speaking."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import takewhile

import regex

MAX_STOPS = 4  # OpenAI's limit

_ANY_PLAYER = {"user", "{{user}}", "<user>", "human", "you"}
_ANY_CHARACTER = {"assistant", "{{char}}", "<bot>"}
_BIDI = r"\u200e\u200f\u202a-\u202e\u2066-\u2069"  # unseen marks around right-to-left names
_ARTICLES = {"a", "an", "the"}
_TITLES = {"captain", "doctor", "dr", "lady", "lord", "miss", "mr", "mrs", "ms", "professor", "sir"}

_LEAD = regex.compile(rf"(?:[^\S\n]|[{_BIDI}>#*_\[【])*+")  # all that may stand before a name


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


class Labels:
    """Patterns that match a label at the start of a line."""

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
    stops = [form.format(name) for form in ("\n{}:", "\n**{}:", "\n**{}**:") for name in names]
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
