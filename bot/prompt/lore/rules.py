"""A lore entry made ready for matching."""

import hashlib
import math
from dataclasses import dataclass

from bot.domain.lore import Lorebook, LoreEntry, Position
from bot.prompt.lore.keys import Key
from bot.prompt.lore.rules_decorators import Decorators, split_decorators
from bot.prompt.lore.rules_scan import FiredLore, LoreScan

DEFAULT_SCAN_DEPTH = 2
LIGHT_KEYS, LIGHT_CHARACTERS, LIGHT_DEPTH = 20, 2000, 10


@dataclass(frozen=True, eq=False)
class Rule:
    id: str
    entry: LoreEntry
    book: Lorebook
    content: str
    decorators: Decorators
    keys: tuple[Key, ...]
    secondary_keys: tuple[Key, ...]
    additional_keys: tuple[Key, ...]
    exclude_keys: tuple[Key, ...]
    groups: tuple[str, ...]
    scan_depth: int
    constant: bool
    hears_lore: bool
    triggers_lore: bool

    @classmethod
    def of(cls, entry: LoreEntry, book: Lorebook) -> "Rule":
        def parse(texts: tuple[str, ...]) -> tuple[Key, ...]:
            exact, whole = bool(entry.case_sensitive), entry.whole_words is not False
            return tuple(Key.parse(text, exact, whole) for text in texts if text.strip())

        decorators, content = split_decorators(entry.content)
        depths = (decorators.scan_depth, entry.scan_depth, book.scan_depth or DEFAULT_SCAN_DEPTH)
        return cls(
            id=_content_hash(entry),
            entry=entry,
            book=book,
            content=content,
            decorators=decorators,
            keys=parse(entry.keys),
            secondary_keys=parse(entry.secondary_keys) if entry.selective else (),
            additional_keys=parse(decorators.additional_keys),
            exclude_keys=parse(decorators.exclude_keys),
            groups=tuple(dict.fromkeys(filter(None, map(str.strip, entry.group.split(","))))),
            scan_depth=max(next(depth for depth in depths if depth is not None), 0),
            constant=entry.constant or decorators.activate,
            hears_lore=book.recursive is not False and not entry.exclude_recursion,
            triggers_lore=book.recursive is not False and not entry.prevent_recursion,
        )

    @property
    def can_fire(self) -> bool:
        return self.entry.enabled and (
            self.decorators.activate or not self.decorators.dont_activate
        )

    @property
    def is_light(self) -> bool:
        keys = (*self.keys, *self.secondary_keys, *self.additional_keys, *self.exclude_keys)
        small = len(self.content) <= LIGHT_CHARACTERS and self.scan_depth <= LIGHT_DEPTH
        return small and len(keys) <= LIGHT_KEYS and all(key.is_literal for key in keys)

    @property
    def sticky_for(self) -> float:
        return math.inf if self.decorators.keep_activate_after_match else max(self.entry.sticky, 0)

    @property
    def timed_for(self) -> float:
        """For how many messages a firing matters: first it is sticky, then it cools down."""
        if self.decorators.dont_activate_after_match:
            return math.inf
        return self.sticky_for + max(self.entry.cooldown, 0)

    def is_due(self, scan: LoreScan) -> bool:
        decorators = self.decorators
        return (
            scan.length >= self.entry.delay
            and scan.replies >= decorators.activate_only_after
            and scan.replies % (decorators.activate_only_every or 1) == 0
            and decorators.is_greeting in (None, scan.greeting)
        )

    def fired(self, text: str, reason: str, length: int) -> FiredLore:
        entry, decorators = self.entry, self.decorators
        position, depth = entry.position, entry.depth
        if decorators.position is not None:
            position = decorators.position
        elif decorators.depth is not None:
            position, depth = Position.IN_CHAT, decorators.depth
        elif decorators.reverse_depth is not None:
            position, depth = Position.IN_CHAT, length - decorators.reverse_depth
        return FiredLore(
            id=self.id,
            title=entry.comment.strip() or (self.keys[0].text if self.keys else "Untitled"),
            text=text,
            position=position,
            depth=max(depth, 0),
            role=decorators.role or entry.role,
            outlet=entry.outlet,
            constant=self.constant,
            reason=reason,
        )


def _content_hash(entry: LoreEntry) -> str:
    """Without defaults, so that a field added in a later release changes no id."""
    fields = entry.model_dump(exclude={"unread"}, exclude_defaults=True)
    return hashlib.sha256(ascii(sorted(fields.items())).encode()).hexdigest()[:16]
