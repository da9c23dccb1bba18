from bot.domain.memories import Memory
from cogs.ui.text import plain


def details(memory: Memory) -> str:
    return f"-# {plain(' · '.join(memory.notes))} · <t:{int(memory.latest.at)}:R>"


def entry(memory: Memory) -> str:
    return f"**{memory.number}.** {plain(memory.text)}\n{details(memory)}"


def quoted(text: str) -> str:
    return f"> {plain(text)}"
