"""Finds where a text names a character, by any name that is theirs alone."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import regex

from bot.domain import addressing_words as words

# Scripts whose names run straight into the words around them.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー"

_LETTER = rf"[^\W_{UNSPACED}]"
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])\p{Mn}+")
_EMPHASIS = regex.compile(r"\*\*+|__+|~~|\|\||(?<!\w)_|_(?!\w)")
_WORD = regex.compile(r"\w+(?:['-]\w+)*")
_NOT_A_NAME = regex.compile(rf"{words.COURTESY}|{words.PARTICLE}|\d+|{_LETTER}")
_SUFFIX = rf"(?:[ -]?(?:{words.HONORIFIC})(?!{_LETTER}))?"


@dataclass(frozen=True)
class Mention:
    ids: tuple[int, ...]
    start: int
    end: int


def plain(text: str) -> str:
    """Without emphasis, or the accents and variant forms that people leave out as they type."""
    text = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text))
    text = _EMPHASIS.sub("", unicodedata.normalize("NFC", text))
    return text.replace("’", "'").replace("ı", "i")


def mentions(text: str, names: Mapping[int, Sequence[str]]) -> Iterator[Mention]:
    """`text` is `plain` and in lower case. A word such as "everyone" mentions them all."""
    owners = _owners(names)
    pattern = regex.compile(
        rf"(?:(?<!{_LETTER})|(?=[{UNSPACED}]))(?:(?P<name>\L<names>)|{words.EVERYONE})"
        rf"(?:(?!{_LETTER})|(?<=[{UNSPACED}])){_SUFFIX}",
        names=sorted(owners) or ["\0"],
    )
    for found in pattern.finditer(text):
        ids = owners.get(found["name"], ()) if found["name"] else tuple(names)
        yield Mention(ids, found.start(), found.end())


def _owners(names: Mapping[int, Sequence[str]]) -> dict[str, tuple[int, ...]]:
    whole: dict[str, list[int]] = defaultdict(list)
    partial: dict[str, set[int]] = defaultdict(set)
    for character, known_as in names.items():
        for name in {" ".join(plain(name).lower().split()) for name in known_as} - {""}:
            whole[name].append(character)
            for part in _parts(name):
                partial[part].add(character)
    alone = {part: tuple(ids) for part, ids in partial.items() if len(ids) == 1}
    return alone | {name: tuple(ids) for name, ids in whole.items()}


def _parts(name: str) -> Iterator[str]:
    spelt = _WORD.findall(name)
    for start in range(len(spelt)):
        for end in range(start + 1, min(start + 3, len(spelt)) + 1):
            if not _NOT_A_NAME.fullmatch(spelt[end - 1]):
                yield " ".join(spelt[start:end])
    for word in spelt:
        if regex.fullmatch(r"\p{Han}{3,5}|\p{Hangul}{3}", word):
            yield from (word[:2], word[-2:], word[2:] if len(word) > 4 else word)
        elif mixed := regex.fullmatch(r"(\p{Han}{2,})([\p{Hiragana}\p{Katakana}ー]{2,})", word):
            yield from mixed.groups()
        elif regex.fullmatch(r"\p{Cyrillic}{3,}", word):
            stem = regex.sub(r"[аяьи]\Z", "", word)
            yield from (stem + case for case in "уюе")
            yield stem + ("о" if word.endswith("а") else "а")
