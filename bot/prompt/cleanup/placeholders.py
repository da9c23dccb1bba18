"""The {{macros}} that a model copies from a card into its reply."""

import time

import regex

from bot.domain.markup import CODE
from bot.prompt.macros import Macros

LONGEST_MACRO = 400  # after so many characters, braces that are still open are a slip

_NAME = r"(?i:\{\{ ?(?P<name>user|char|bot) ?\}\}?+|<(?P<name>user|char|bot)>)"
_IN_CODE = regex.compile(_NAME)
_PIECE = regex.compile(
    rf"(?P<code>{CODE})|{_NAME}|\{{\{{++|(?P<stray>\}}\}})",
    regex.DOTALL,
)
_BRACES = regex.compile(r"\{\{|\}\}")
_BEGUN = regex.compile(r"(?r)(?:\{\{? ?[a-z]{0,4} ?\}?|<[a-z]{0,4})\Z", regex.IGNORECASE)


class Placeholders:
    def __init__(self, char: str, user: str) -> None:
        self._macros = Macros(char, user, now=time.time())

    def filled(self, text: str, *, complete: bool) -> str:
        """`text` without braces. Unless it is complete, a macro that has begun is held back."""
        if not any(sign in text for sign in "{}<"):
            return text
        if not complete and (begun := _BEGUN.match(text)):
            text = text[: begun.start()]
        parts = []
        done = 0
        while piece := _PIECE.search(text, done):
            parts.append(text[done : piece.start()])
            done = piece.end()
            if piece["code"]:
                parts.append(_IN_CODE.sub(self._name, piece[0]))
            elif piece["name"]:
                parts.append(self._name(piece))
            elif piece["stray"]:
                parts.append(piece[0] if '{"' in text else "")  # JSON's are its own
            elif end := _end_of_macro(text, piece.start()):
                parts.append(self._macros.for_readers(text[piece.start() : end]))
                done = end
            elif not complete and len(text) - done < LONGEST_MACRO:
                return "".join(parts)
        return "".join(parts) + text[done:]

    def _name(self, found: regex.Match[str]) -> str:
        return self._macros.user if found["name"].lower() == "user" else self._macros.char


def _end_of_macro(text: str, start: int) -> int | None:
    depth = 0
    for braces in _BRACES.finditer(text, start, start + LONGEST_MACRO):
        depth += 1 if braces[0] == "{{" else -1
        if not depth:
            return braces.end()
    return None
