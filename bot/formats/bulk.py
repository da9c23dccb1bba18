"""Many cards, lorebooks and chat logs, from a zip or a folder, read one at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from bot.errors import BadFile
from bot.formats import files
from bot.formats.archive import Archive, is_zip
from bot.formats.cards.png import may_hold_card
from bot.formats.cards.read import holds_one_card, with_picture
from bot.formats.documents import printable
from bot.formats.files import AnyFile, CardFile
from bot.formats.read import load, read_file

Result = tuple[str, AnyFile | BadFile]

_DOCUMENTS = (".json", ".yaml", ".yml")
_PICTURES = (".png", ".apng", ".jpg", ".jpeg", ".webp", ".gif", ".avif")
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
_PAPERS = {
    stem + suffix for stem in ("readme", "license", "licence") for suffix in ("", ".md", ".txt")
}


def is_bundle(data: bytes) -> bool:
    """False for a CHARX, a BYAF, and a zip that cannot be opened: `read_file` takes those."""
    try:
        return is_zip(data) and not holds_one_card(Archive(data))
    except BadFile:
        return False


def count_members(data: bytes) -> int:
    """How many results `read_bundle` gives."""
    return _zip_batch(data).count()


def read_bundle(data: bytes) -> Iterator[Result]:
    """Each file's path and content, in order of path.

    Raises BadFile at once if the zip as a whole is damaged, empty or past a limit.
    """
    return _zip_batch(data).read()


def read_folder(path: Path) -> Iterator[Result]:
    """Each file's path below the folder and its content, in order of path."""
    if not path.is_dir():
        return iter([(path.name, BadFile(f"There is no folder at {path}."))])
    names = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    return _Batch(
        (name for name in names if not _is_clutter(name)), lambda n: load(path / n)
    ).read()


@dataclass(frozen=True)
class _Item:
    name: str
    picture: str | None


class _Batch:
    """A picture with the name of a JSON or YAML file belongs to it, and is not listed itself
    unless it holds a card of its own."""

    def __init__(self, names: Iterable[str], load: Callable[[str], bytes]) -> None:
        self._load = load
        names = sorted(names)
        pictures = {_stem(name): name for name in names if name.lower().endswith(_PICTURES)}
        paired = {
            name: pictures.get(_stem(name)) for name in names if name.lower().endswith(_DOCUMENTS)
        }
        self._portraits = set(paired.values())
        self._items = [_Item(name, paired.get(name)) for name in names]

    def count(self) -> int:
        return sum(map(self._is_listed, self._items))

    def read(self) -> Iterator[Result]:
        for item in filter(self._is_listed, self._items):
            yield printable(item.name), self._read(item)

    def _is_listed(self, item: _Item) -> bool:
        if item.name not in self._portraits:
            return True
        try:
            data = self._load(item.name)
            return is_zip(data) or may_hold_card(data)
        except BadFile:
            return False  # the card that it belongs to reports the fault

    def _read(self, item: _Item) -> AnyFile | BadFile:
        try:
            file = read_file(self._load(item.name), item.name)
            if isinstance(file, CardFile) and not file.picture and (picture := item.picture):
                return with_picture(file, lambda: self._load(picture))
        except BadFile as error:
            return BadFile(str(error))  # a fresh one, whose traceback holds no file's bytes
        return file


def _stem(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix).lower()


def _zip_batch(data: bytes) -> _Batch:
    archive = Archive(data)
    names = [name for name in archive.names if not _is_clutter(name)]
    if not names:
        raise BadFile("This zip is empty: it holds no cards, lorebooks or chat logs.")
    files.check_count(len(names), files.MAX_BUNDLE_FILES, "files to install at once")
    size = sum(map(archive.size, names))
    files.check_size(size, files.MAX_BUNDLE_BYTES, "Once inflated, this zip")
    return _Batch(names, archive.read)


def _is_clutter(name: str) -> bool:
    parts = name.lower().split("/")
    hidden = any(part.startswith(".") and part not in (".", "..") for part in parts)
    return hidden or not _CLUTTER.isdisjoint(parts) or parts[-1] in _PAPERS
