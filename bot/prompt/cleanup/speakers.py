"""Finds a paragraph of prose that plainly puts words in another's mouth.

Cutting a good reply is worse than letting a line through, so whatever is in doubt stays.
The verbs are English; in other languages only labels stop a reply.
"""

from functools import cached_property

import regex

from bot.domain.markup import FENCE
from bot.prompt.cleanup.speakers_labels import Labels, Naming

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


class Attribution:
    def __init__(self, labels: Labels, *, aloud: bool = False) -> None:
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
