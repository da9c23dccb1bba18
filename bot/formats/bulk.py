"""Many cards, lorebooks and chat logs, from a zip or a folder, read one at a time."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from bot.domain.catalogue import EntryKind
from bot.domain.names import name_key
from bot.errors import BadFile
from bot.formats import files, other_files
from bot.formats.archive import Archive, is_zip
from bot.formats.cards.assets import with_gallery
from bot.formats.cards.png import may_hold_card
from bot.formats.cards.read import holds_one_card, with_picture
from bot.formats.documents import printable
from bot.formats.files import AnyFile, CardFile, LorebookFile
from bot.formats.read import load, read_file

Result = tuple[str, AnyFile | BadFile]
Title = tuple[EntryKind, str]  # what a file holds, and the key of its name

DOCUMENTS = (".json", ".yaml", ".yml")
_PICTURES = (".png", ".apng", ".jpg", ".jpeg", ".webp", ".gif", ".avif")
_SPRITE_FOLDERS = ("sprites", "expressions", "emotions")  # these belong to a card that is alone
_SPRITES_OF = re.compile(rf"(?:['’]s)?[ _-]{{1,3}}(?:{'|'.join(_SPRITE_FOLDERS)})\Z")
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
_PAPERS = {
    stem + suffix for stem in ("readme", "license", "licence") for suffix in ("", ".md", ".txt")
}


def is_bundle(data: bytes) -> bool:
    """False for a CHARX, a BYAF, a document, and a damaged zip: `read_file` takes those."""
    if not is_zip(data):
        return False
    try:
        archive = Archive(data)
        return not (holds_one_card(archive) or other_files.of_zip(archive.names))
    except BadFile:
        return False


def count_members(data: bytes) -> int:
    """How many results `read_bundle` gives."""
    return len(open_bundle(data).paths)


def read_bundle(data: bytes) -> Iterator[Result]:
    """Each file's path and content, in order of path."""
    return open_bundle(data).results()


def read_folder(path: Path) -> Iterator[Result]:
    """Each file's path below the folder and its content, in order of path."""
    if not path.is_dir():
        return iter([(path.name, BadFile(f"There is no folder at {path}."))])
    return open_folder(path).results()


def open_bundle(data: bytes) -> "Batch":
    """Raises BadFile if the zip as a whole is damaged, empty or past a limit."""
    archive = Archive(data)
    names = [name for name in archive.names if not _is_clutter(name)]
    if not names:
        raise BadFile("This zip is empty: it holds no cards, lorebooks or chat logs.")
    files.check_count(len(names), files.MAX_BUNDLE_FILES, "files to install at once")
    size = sum(map(archive.size, names))
    files.check_size(size, files.MAX_BUNDLE_BYTES, "Once inflated, this zip")
    return Batch(names, archive.read)


def open_folder(path: Path) -> "Batch":
    names = (file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
    return Batch((name for name in names if not _is_clutter(name)), lambda n: load(path / n))


class Batch:
    """A picture with the name of a JSON or YAML file is its portrait, and those in a folder with
    a card's name are its sprites. Neither is listed itself, unless it holds a card of its own.

    All of it reads files, so use it in a thread.
    """

    def __init__(self, paths: Iterable[str], load: Callable[[str], bytes]) -> None:
        self._load = load
        self._all = sorted(paths)
        self._pictures = [path for path in self._all if path.lower().endswith(_PICTURES)]
        by_stem = {_stem(path): path for path in self._pictures}
        self._portraits = {
            path: by_stem[_stem(path)]
            for path in self._all
            if path.lower().endswith(DOCUMENTS) and _stem(path) in by_stem
        }
        self._in_folder: dict[str, list[str]] = defaultdict(list)
        for path in self._all:
            self._in_folder[posixpath.dirname(path)].append(path)
        self._titles: dict[str, Title | None] = {}
        self._cards_in: dict[str, dict[str, list[str]]] = {}

    @cached_property
    def paths(self) -> list[str]:
        sprites = {picture for pictures in self._sprites.values() for picture in pictures}
        portraits = {path for path in self._portraits.values() if not self._holds_card(path)}
        return [path for path in self._all if path not in sprites and path not in portraits]

    def results(self) -> Iterator[Result]:
        for path in self.paths:
            yield printable(path), self.read(path)

    def title(self, path: str) -> Title | None:
        """None unless it holds a card or a lorebook."""
        if path not in self._titles:
            file, self._titles[path] = self.read(path, pictures=False), None
            if isinstance(file, CardFile):
                self._titles[path] = "character", name_key(file.card.name)
            elif isinstance(file, LorebookFile):
                self._titles[path] = "world", name_key(file.world.name)
        return self._titles[path]

    def read(self, path: str, *, pictures: bool = True) -> AnyFile | BadFile:
        try:
            file = read_file(self._load(path), path, pictures=pictures)
            if not (pictures and isinstance(file, CardFile)):
                return file
            if not file.picture and (portrait := self._portraits.get(path)):
                file = with_picture(file, lambda: self._load(portrait))
            return self._with_sprites(file, self._sprites[path]) if path in self._sprites else file
        except BadFile as error:
            return BadFile(str(error))  # a fresh one, whose traceback holds no file's bytes

    def _with_sprites(self, file: CardFile, sprites: dict[str, str]) -> CardFile:
        assets = [
            {"type": type, "name": PurePosixPath(path).stem, "uri": f"embeded://{path}"}
            for path, type in sprites.items()
        ]
        found = with_gallery(file, assets, self._load)
        gallery = dict(file.gallery)  # the card's own come first
        more = [role for role in found.gallery if role not in gallery]
        room = max(0, files.MAX_EXPRESSIONS - len(gallery))
        gallery |= {role: found.gallery[role] for role in more[:room]}
        if more[room:]:
            found = found.warned(
                f"Some sprites are left out ({len(more) - room}): they are past the limit of "
                f"{files.MAX_EXPRESSIONS} expressions."
            )
        return replace(found, gallery=gallery)

    @cached_property
    def _sprites(self) -> dict[str, dict[str, str]]:
        """By card, the pictures in its folder. Those further down are costumes or backgrounds."""
        found: dict[str, dict[str, str]] = defaultdict(dict)
        portraits = set(self._portraits.values())
        for picture in self._pictures:
            folder, type = posixpath.dirname(picture), "emotion"
            if not (owners := self._owners(folder)):
                owners, type = self._owners(posixpath.dirname(folder)), "other"
            if owners and picture not in portraits and not self._holds_card(picture):
                for card in owners:
                    found[card][picture] = type
        return found

    def _owners(self, folder: str) -> list[str]:
        """The cards beside a folder that it is named after."""
        parent, name = posixpath.split(folder)
        if not name:
            return []
        if parent not in self._cards_in:
            self._cards_in[parent] = self._by_folder_name(self._in_folder[parent])
        cards, key = self._cards_in[parent], name_key(name)
        return cards.get(key) or cards.get(_SPRITES_OF.sub("", key), [])

    def _by_folder_name(self, paths: list[str]) -> dict[str, list[str]]:
        """SillyTavern goes by the character's name. The file's own tells namesakes apart."""
        by_name, by_file = defaultdict(list), defaultdict(list)
        for path in paths:
            if (title := self.title(path)) and title[0] == "character":
                by_name[title[1]].append(path)
                by_file[name_key(PurePosixPath(path).stem)].append(path)
        alone = next(iter(by_name.values())) if len(by_name) == 1 else []
        return dict.fromkeys(_SPRITE_FOLDERS, alone) | by_name | by_file

    def _holds_card(self, picture: str) -> bool:
        try:
            data = self._load(picture)
            return is_zip(data) or may_hold_card(data)
        except BadFile:
            return False  # the card that it belongs to reports the fault


def _stem(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix).lower()


def _is_clutter(name: str) -> bool:
    parts = name.lower().split("/")
    hidden = any(part.startswith(".") and part not in (".", "..") for part in parts)
    return hidden or not _CLUTTER.isdisjoint(parts) or parts[-1] in _PAPERS
