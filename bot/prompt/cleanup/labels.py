"""The "Name:" labels by which a model marks who is speaking."""

from collections.abc import Iterable, Sequence

import regex

MAX_STOPS = 4  # OpenAI's limit

_ANY_PLAYER = {"user", "{{user}}", "<user>", "human", "you"}
_ANY_CHARACTER = {"assistant", "{{char}}", "<bot>"}
_ARTICLES = {"a", "an", "the"}
_TITLES = {"captain", "doctor", "dr", "lady", "lord", "miss", "mr", "mrs", "ms", "professor", "sir"}


class Labels:
    """Patterns that match a label at the start of a line."""

    def __init__(self, speaker_names: Sequence[str], other_names: Sequence[str]) -> None:
        # Where two speakers answer to one label, a full name beats a first name.
        own = {name.strip().lower() for name in speaker_names}
        others = {name.strip().lower() for name in other_names} - own
        own |= (_first_names(own) | _ANY_CHARACTER) - others
        others |= _first_names(others) - own
        self.own = _label(own)
        self.other = _label(others | (_ANY_PLAYER - own))
        self.other_in_code = _label(others)  # "user:" is an ordinary line of YAML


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


def _label(names: set[str]) -> regex.Pattern[str]:
    # Python lowers İ to two characters, which no longer match it.
    either = "|".join(regex.escape(name).replace("i̇", "[iİ]") for name in sorted(names) if name)
    return regex.compile(
        rf"[^\S\n]*+(?:(?:>|#{{1,4}}) ?)?(?P<opener>[*_]{{0,3}})\[?(?:{either or '(?!)'})\]?"
        r"(?P<closer>[*_]{0,3})(?: ?\([^()\n]{0,40}\)(?P<late_closer>[*_]{0,3}))? ?[:：]",
        regex.IGNORECASE,
    )
