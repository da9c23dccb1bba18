"""Many named files, from a zip or a folder, read one at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from bot.errors import BadFile
from bot.formats.archive import is_zip
from bot.formats.cards.read import may_hold_card
from bot.formats.cards.read_characters import with_picture
from bot.formats.documents_text import printable
from bot.formats.files_files import AnyFile, CardFile
from bot.formats.read import read_file

Result = tuple[str, AnyFile | BadFile]

_DOCUMENTS = (".json", ".yaml", ".yml")
_PICTURES = (".png", ".apng", ".jpg", ".jpeg", ".webp", ".gif", ".avif")
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
_PAPERS = {
    stem + suffix for stem in ("readme", "license", "licence") for suffix in ("", ".md", ".txt")
}


def is_clutter(name: str) -> bool:
    parts = name.lower().split("/")
    hidden = any(part.startswith(".") and part not in (".", "..") for part in parts)
    return hidden or not _CLUTTER.isdisjoint(parts) or parts[-1] in _PAPERS


@dataclass(frozen=True)
class _Item:
    name: str
    picture: str | None


class Batch:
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
