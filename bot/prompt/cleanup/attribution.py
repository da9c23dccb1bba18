"""Finds a paragraph of prose that plainly puts words in another's mouth.

Cutting a good reply is worse than letting a line through, so whatever is in doubt stays.
The verbs are English; in other languages only labels stop a reply.
"""

import regex

from bot.domain.markup import FENCE
from bot.prompt.cleanup.labels import Labels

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


class Attribution:
    def __init__(self, labels: Labels, *, aloud: bool = False) -> None:
        self._first_speech_hold = 0 if aloud else FIRST_SPEECH_HOLD  # a call has no narration
        other = rf"(?-i:(?!\p{{Ll}})){labels.other_name}"
        # "Run," says Tolly.
        self._tagged = regex.compile(
            r'[ *_]*+["“][^"“”\n]++(?<=[,?!…—])["”] [*_]*+'
            rf"(?:{_SAYS} {other}(?=[^\w'’-])|{other} {_SAYS}{_MANNER}[.,*_\n])",
            regex.IGNORECASE,
        )
        # Tolly grins. "Run."
        self._led = regex.compile(
            rf"[ *_]*+{other}[*_]*+{_MANNER} (?:{_SAYS}{_MANNER}[,:.]|{_GESTURES}\b"
            r'(?P<beat>[^"“.!?\n]*+)[.!]?)[*_]*+ ?["“](?P<speech>[^"”\n]*+)["”]?(?P<tag>[^\n]*+)\n',
            regex.IGNORECASE,
        )
        self._own = regex.compile(rf"\b(?:{labels.own_name}|I|me|my)\b", regex.IGNORECASE)
        self._other = regex.compile(rf"\b{other}\b", regex.IGNORECASE)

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
            found = self._tagged.match(line, partial=True) or self._led.match(line, partial=True)
            if found and text.count(FENCE, 0, at) % 2 == 0:
                if not found.partial and not self._may_be_own(found):
                    if not opening:
                        return text[start:at], True
                    start = end
                if found.partial and len(line) < hold and not line.endswith("\n"):
                    return text[start:at], False
            at = end
        return text[start:], False

    def _first_hold(self, line: str) -> int:
        return self._first_speech_hold if line.lstrip(" *_").startswith(('"', "“")) else FIRST_HOLD

    def _may_be_own(self, found: regex.Match[str]) -> bool:
        """As in `Tolly grins. "Stop that, Tolly."` or `Tolly grins. "Stop," she says.`"""
        if found.re is self._tagged:
            return False
        return bool(
            self._own.search(f"{found['beat'] or ''} {found['tag']}")
            or self._other.search(found["speech"])
            or regex.match(rf"[ *_]*(?:he|she|they) {_SAYS}\b", found["tag"], regex.IGNORECASE)
        )
