"""What whoever installs a file should know about it."""

from bot.domain.chat import Limits
from bot.domain.lore import LoreEntry
from bot.domain.presets import NO_PRESET, Preset
from bot.formats.cards.tavern import unheld_book
from bot.formats.files import CardFile, LorebookFile
from bot.prompt.lore.entries import split_decorators
from bot.prompt.lore.gates import unreadable
from bot.prompt.rehearsal import how_it_will_play


def warnings_of(
    file: CardFile | LorebookFile, limits: Limits | None = None, preset: Preset = NO_PRESET
) -> list[str]:
    """For an upload, each file of a zip, and the log of the operator's folder. Run it in a thread.

    They are plain sentences, which may quote the file.
    """
    warnings = list(file.warnings)
    if isinstance(file, CardFile) and unheld_book(file.card) in warnings:
        warnings.remove(unheld_book(file.card))  # the install says whether it was found
    entries = file.definition.lore.entries if file.definition.lore else ()
    if keyless := sum(map(_never_fires, entries)):
        warnings.append(
            "Lore entries that have no keys and are not always on are never sent "
            f"({keyless} of {len(entries)})."
        )
    gates = (gate for each in entries for gate in split_decorators(each.content)[0].unlock)
    if broken := next((gate for gate in gates if not gate.is_valid), None):
        warnings.append(f"Lore with a gate that cannot be read is never sent. {unreadable(broken)}")
    return warnings + how_it_will_play(file.definition, limits, preset)


def _never_fires(entry: LoreEntry) -> bool:
    decorators, _ = split_decorators(entry.content)
    always = entry.constant or decorators.activate or decorators.unlock
    called = any(entry.keys) or always or entry.by_meaning
    return entry.enabled and bool(entry.content.strip()) and not called
