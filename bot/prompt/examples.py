"""A card's example dialogue."""

import re
from collections.abc import Sequence
from itertools import accumulate, takewhile

from bot.domain.chat import clip_tokens, estimate_tokens
from bot.domain.styles import speech_only
from bot.prompt.macros import Macros
from bot.prompt.token_budget import ITEM_TOKENS

LEAST_PART = 100  # tokens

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
    blocks = macros.run(text).split("\0")
    tidy = ("\n".join(filter(None, map(str.rstrip, block.split("\n")))) for block in blocks)
    return [block.strip() for block in tidy if block]


def as_messages(block: str, names: Sequence[str]) -> str:
    """For a chat: the voice without the stage directions, which a model would copy."""
    labels = "|".join(re.escape(f"{name}: ") for name in names)
    parts = re.split(rf"(\n?^(?:{labels}))", block, flags=re.MULTILINE)
    return "".join(map(speech_only, parts))


def fitting_examples(blocks: Sequence[str], user: str, tokens: int, heading: str = "") -> list[str]:
    """Whole where they fit, and otherwise as many of their first exchanges as do."""
    kept, around = [], ITEM_TOKENS + estimate_tokens(heading)
    for block in blocks:
        room = tokens - around
        part = block if estimate_tokens(block) <= room else _first_exchanges(block, user, room)
        if part:
            kept.append(part)
            tokens = room - estimate_tokens(part)
    if blocks and not kept and tokens - around >= LEAST_PART:  # one long speech
        return [clip_tokens(blocks[0], tokens - around)]
    return kept


def _first_exchanges(block: str, user: str, tokens: int) -> str:
    mark = f"\n{user}: " if f"\n{user}: " in block else "\n"
    exchanges = block.split(mark)
    totals = accumulate(estimate_tokens(mark + each) for each in exchanges)
    part = mark.join(exchanges[: len(list(takewhile(lambda total: total <= tokens, totals)))])
    return "" if part.startswith(f"{user}: ") and "\n" not in part else part  # it has no answer
