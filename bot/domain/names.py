"""How names that people type are tidied and matched."""

import difflib
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from bot.errors import NotFound, Refusal

T = TypeVar("T")

MAX_NAME = 80


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def tidy_name(name: str, what: str) -> str:
    name = " ".join(name.replace("\0", "").split())
    if not any(char.isprintable() for char in name.replace(" ", "")):
        raise Refusal(f"A {what} needs a name.")
    if len(name) > MAX_NAME:
        raise Refusal(f"A {what}'s name can have {MAX_NAME} characters; this has {len(name)}.")
    return name


def matching(items: Iterable[T], typed: str, name: Callable[[T], str]) -> list[T]:
    """Items whose name holds `typed`, those that begin with it first."""
    key = name_key(typed)
    found = [(at, item) for item in items if (at := name_key(name(item)).find(key)) >= 0]
    return [item for _, item in sorted(found, key=lambda pair: pair[0] > 0)]


def pick(
    items: Iterable[T], typed: str, name: Callable[[T], str], *, what: str, see: str, loose: bool
) -> T:
    """The item of that name. `loose` also takes whole words of a name, if only one has them."""
    by_key = {name_key(name(item)): item for item in items}
    key = name_key(typed)
    if key in by_key:
        return by_key[key]
    worded = [each for each in by_key if f" {key} " in f" {each} "]
    if loose and len(worded) == 1:
        return by_key[worded[0]]
    near = [each for each in by_key if key and key in each][:3]
    near = near or difflib.get_close_matches(key[:MAX_NAME], by_key, n=3)
    near = near or [each for each in by_key if _has_word_like(each, key[:MAX_NAME])][:3]
    names = " or ".join(f"“{name(by_key[each])}”" for each in near)
    hint = f"Did you mean {names}?" if near else f"See {see}."
    raise NotFound(f"There is no {what} called “{typed[:MAX_NAME]}”. {hint}")


def _has_word_like(name: str, word: str) -> bool:
    return bool(difflib.get_close_matches(word, name.split(), n=1, cutoff=0.75))


def listed(names: Sequence[str], word: str = "and") -> str:
    """Such as "Ann, Bo and Cy"."""
    return f"{', '.join(names[:-1])} {word} {names[-1]}" if len(names) > 1 else "".join(names)
