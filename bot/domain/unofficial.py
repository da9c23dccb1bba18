"""How a character that no admin has vouched for appears in a server.

Its maker chooses its name, face and words. No list of names could cover every member, role and
look-alike, so every such character is marked wherever others can read, and none can post a link.
"""

import re
import unicodedata

MARK = " (unofficial)"
NAME_SHOWN = 32  # as long as a member's, so that the mark is not pushed out of view
NO_LINK = "(link)"  # no longer than any address, so that a message still fits

_BLANKS = "\u115f\u1160\u2800\u3164\uffa0"  # letters and signs that show nothing
# Discord makes a link of its own addresses even without a scheme.
_ADDRESS = re.compile(
    r"""(?: [a-z]{3,10}://
          | (?:discord(?:app)?\.(?:gg|gift|new|com)|dis\.gd)/
        ) [^\s<>()\[\]"'`*]*""",
    re.IGNORECASE | re.VERBOSE,
)
_MASKED = re.compile(r"\](?:\([^)]{0,2000}\))+")  # whatever it holds, since that may be escaped
_BARE = re.compile(r"(?<![\w.@/-])(?:[\w-]{1,63}\.){1,5}[a-z]{2,24}/[^\s<>()\[\]\"*]*")


def marked(name: str) -> str:
    return tidied(name) + MARK


def tidied(name: str) -> str:
    seen = (" " if each in _BLANKS else each for each in name)
    name = " ".join("".join(c for c in seen if unicodedata.category(c) != "Cf").split())
    name = without_links(name)
    return name if len(name) <= NAME_SHOWN else f"{name[: NAME_SHOWN - 1]}…"


def without_links(text: str) -> str:
    """It never grows."""
    return _ADDRESS.sub(NO_LINK, _MASKED.sub("]", text))


def links_in(text: str) -> list[str]:
    return list(dict.fromkeys([*_ADDRESS.findall(text), *_BARE.findall(text)]))
