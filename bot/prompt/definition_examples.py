"""A card's example dialogue."""

import re

from bot.prompt.macros import Macros

_START = re.compile(r"<start>|^END_OF_DIALOG$", re.IGNORECASE | re.MULTILINE)


def example_blocks(text: str, macros: Macros) -> list[str]:
    """Each example conversation, with every turn beginning "Name: "."""
    user = r"\{\{user\}\}|<user>|you|user"
    if macros.user.casefold() in text.casefold():  # otherwise all players share one pattern
        user += f"|{re.escape(macros.user)}"
    char = rf"\{{\{{char\}}\}}|<bot>|<char>|{re.escape(macros.char)}"
    label = re.compile(
        rf"^[ \t]*#?(\*\*)?(?:(?P<char>{char})|{user})(?(1)(?:\*\*[:：]|[:：]\*\*)| ?[:：])[ \t]*",
        re.IGNORECASE | re.MULTILINE,
    )
    text = _START.sub("\n\0\n", text.replace("\r\n", "\n").replace("\r", "\n"))
    text = label.sub(lambda found: "{{char}}: " if found["char"] else "{{user}}: ", text)
    # Expanded whole, so that the bound on inserted text covers every block together.
    blocks = macros.expand(text).split("\0")
    tidy = ("\n".join(filter(None, map(str.rstrip, block.split("\n")))) for block in blocks)
    return [block.strip() for block in tidy if block]
