"""What whoever installs a file should know about it."""

from bot.formats.cards.tavern import unheld_book
from bot.formats.files import CardFile, LorebookFile


def warnings_of(file: CardFile | LorebookFile) -> list[str]:
    """For an upload, each file of a zip, and the log of the operator's folder. Run it in a thread.

    They are plain sentences, which may quote the file.
    """
    warnings = list(file.warnings)
    if isinstance(file, CardFile) and unheld_book(file.card) in warnings:
        warnings.remove(unheld_book(file.card))  # the install says whether it was found
    return warnings
