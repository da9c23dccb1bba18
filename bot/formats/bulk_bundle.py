"""A zip of many cards, lorebooks and chat logs."""

from collections.abc import Iterator

from bot.errors import BadFile
from bot.formats import files
from bot.formats.archive import Archive, is_zip
from bot.formats.bulk import Batch, Result, is_clutter
from bot.formats.cards.read_archive_cards import holds_one_card


def is_bundle(data: bytes) -> bool:
    """False for a CHARX, a BYAF, and a zip that cannot be opened: `read_file` takes those."""
    try:
        return is_zip(data) and not holds_one_card(Archive(data))
    except BadFile:
        return False


def count_members(data: bytes) -> int:
    """How many results `read_bundle` gives."""
    return _open(data).count()


def read_bundle(data: bytes) -> Iterator[Result]:
    """Each file's path and content, in order of path.

    Raises BadFile at once if the zip as a whole is damaged, empty or past a limit.
    """
    return _open(data).read()


def _open(data: bytes) -> Batch:
    archive = Archive(data)
    names = [name for name in archive.names if not is_clutter(name)]
    if not names:
        raise BadFile("This zip is empty: it holds no cards, lorebooks or chat logs.")
    files.check_count(len(names), files.MAX_BUNDLE_FILES, "files to install at once")
    size = sum(map(archive.size, names))
    files.check_size(size, files.MAX_BUNDLE_BYTES, "Once inflated, this zip")
    return Batch(names, archive.read)
