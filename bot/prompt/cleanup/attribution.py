"""Finds a paragraph of prose that plainly puts words in another's mouth.

Cutting a good reply is worse than letting a line through, so whatever is in doubt stays.
The verbs are English; in other languages only labels stop a reply.
"""

import regex

from bot.domain.markup import FENCE
from bot.prompt.cleanup.labels import Labels

LONGEST_HOLD = 300  # a paragraph is judged by so many characters, and shown if still in doubt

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
    def __init__(self, labels: Labels) -> None:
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

        An unfinished paragraph that may become one is held back. The first is always kept,
        since without it there would be no reply.
        """
        at = text.find("\n", len(text) - len(text.lstrip())) + 1
        while 0 < at < len(text):
            end = text.find("\n", at) + 1 or len(text)
            line = text[at:end][:LONGEST_HOLD]
            found = self._tagged.match(line, partial=True) or self._led.match(line, partial=True)
            if found and text.count(FENCE, 0, at) % 2 == 0:
                if not found.partial and not self._may_be_own(found):
                    return text[:at], True
                if found.partial and len(line) < LONGEST_HOLD and not line.endswith("\n"):
                    return text[:at], False
            at = end
        return text, False

    def _may_be_own(self, found: regex.Match[str]) -> bool:
        """As in `Tolly grins. "Stop that, Tolly."` or `Tolly grins. "Stop," she says.`"""
        if found.re is self._tagged:
            return False
        return bool(
            self._own.search(f"{found['beat'] or ''} {found['tag']}")
            or self._other.search(found["speech"])
            or regex.match(rf"[ *_]*(?:he|she|they) {_SAYS}\b", found["tag"], regex.IGNORECASE)
        )
