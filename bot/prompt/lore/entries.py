"""A lore entry made ready for matching, and what goes into a scan and comes out."""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from bot.domain.chat import Role
from bot.domain.lore import Lorebook, LoreEntry, Position
from bot.domain.relationships import Relationship
from bot.prompt.lore.gates import Gate, gates_apart, gates_in
from bot.prompt.lore.keys import Key
from bot.prompt.macros import Macros

_LINE = re.compile(r"\s*@@(?P<fallback>@?)(?P<name>\w+)(?P<value>[^\n]*)")
_NUMBER = re.compile(r"-?[0-9]{1,9}")
_YES = (True, "true", "True", "1")
_SWITCHES = {
    "activate",
    "dont_activate",
    "keep_activate_after_match",
    "dont_activate_after_match",
    "ignore_on_max_context",
}
_NUMBERS = {
    "activate_only_after",
    "activate_only_every",
    "is_greeting",
    "scan_depth",
    "depth",
    "reverse_depth",
}
_POSITIONS = {
    "before_desc": Position.BEFORE_CHARACTER,
    "after_desc": Position.AFTER_CHARACTER,
    "personality": Position.AFTER_CHARACTER,
    "scenario": Position.AFTER_CHARACTER,
}

# Settings that let an entry's keys match outside the chat: the field, and how a reason names it.
SCANNED_FIELDS = {
    "match_character_description": ("description", "the description"),
    "match_character_personality": ("personality", "the personality"),
    "match_character_depth_prompt": ("chardepthprompt", "the character's note"),
    "match_scenario": ("scenario", "the scenario"),
    "match_creator_notes": ("charcreatornotes", "the creator's notes"),
    "match_persona_description": ("persona", "a persona"),
}

DEFAULT_SCAN_DEPTH = 2
LIGHT_KEYS, LIGHT_CHARACTERS, LIGHT_DEPTH = 20, 2000, 10


@dataclass(frozen=True)
class Decorators:
    """The `@@name value` lines with which a V3 lore entry may begin."""

    activate: bool = False
    dont_activate: bool = False
    keep_activate_after_match: bool = False
    dont_activate_after_match: bool = False
    ignore_on_max_context: bool = False
    activate_only_after: int = 0
    activate_only_every: int = 0
    is_greeting: int | None = None
    scan_depth: int | None = None
    additional_keys: tuple[str, ...] = ()
    exclude_keys: tuple[str, ...] = ()
    depth: int | None = None
    reverse_depth: int | None = None
    role: Role | None = None
    position: Position | None = None
    unlock: tuple[Gate, ...] = ()  # ours; all must be open


def split_decorators(content: str) -> tuple[Decorators, str]:
    """The decorators that apply, and the content without any."""
    gates, content = gates_apart(content)
    decorators = Decorators(unlock=gates_in(gates))
    at = 0
    satisfied = False
    while line := _LINE.match(content, at):
        at = line.end()
        if line["fallback"] and satisfied:
            continue
        value = _value(line["name"], line["value"].strip())
        satisfied = value is not None
        if satisfied:
            decorators = replace(decorators, **{line["name"]: value})
    return decorators, content[at:].strip()


def _value(name: str, text: str) -> Any:
    """None where the decorator or its value is not supported."""
    if name in _SWITCHES:
        return True
    if name in _NUMBERS:
        return max(int(text), 0) if _NUMBER.fullmatch(text) else None
    if name in ("additional_keys", "exclude_keys"):
        return tuple(text.split(","))
    if name == "role":
        return text if text in ("system", "user", "assistant") else None
    return _POSITIONS.get(text) if name == "position" else None


@dataclass(frozen=True)
class LoreScan:
    messages: Sequence[str]  # the recent ones as "Name: text", oldest first
    length: int  # messages in the whole story
    replies: int  # how many of those are a character's
    greeting: int  # which one opened the story; 0 is the first
    timers: Mapping[str, int]  # `Fired.timers` of the previous reply on the path
    macros: Macros  # its turn_seed decides every roll
    budget: int  # tokens; once so much has fired by its keys, lore sets off no more lore
    similar: frozenset[str] = frozenset()  # ids of the entries matched by meaning
    personas: str = ""  # the descriptions of all the players
    bonds: Sequence[Relationship] = ()  # with those who are being answered
    shared: bool = False  # so that may be someone else next time


@dataclass(frozen=True)
class FiredLore:
    id: str
    title: str
    text: str
    position: Position | None
    depth: int
    role: Role
    outlet: str
    constant: bool
    reason: str
    content: str  # with its macros
    claim: int  # its place in line for the room, from 0
    ignores_budget: bool
    past_budget: bool  # its book's, so it takes only room that nothing else wants


@dataclass(frozen=True)
class Fired:
    entries: tuple[FiredLore, ...]  # in the order to emit them
    timers: dict[str, int]  # entry id: the story's length when it fired
    stopped: bool  # lore would have set off more lore, but for the budget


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
    fields: tuple[tuple[str, str], ...]  # of SCANNED_FIELDS

    @classmethod
    def of(cls, entry: LoreEntry, book: Lorebook) -> "Rule":
        def parse(texts: tuple[str, ...]) -> tuple[Key, ...]:
            exact, whole = bool(entry.case_sensitive), entry.whole_words is not False
            return tuple(Key.parse(text, exact, whole) for text in texts if text.strip())

        decorators, content = split_decorators(entry.content)
        depths = (decorators.scan_depth, entry.scan_depth, book.scan_depth or DEFAULT_SCAN_DEPTH)
        settings = entry.unread.get("extensions", {})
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
            constant=entry.constant or decorators.activate or bool(decorators.unlock),
            hears_lore=book.recursive is not False and not entry.exclude_recursion,
            triggers_lore=book.recursive is not False and not entry.prevent_recursion,
            fields=tuple(v for k, v in SCANNED_FIELDS.items() if settings.get(k) in _YES),
        )

    @property
    def title(self) -> str:
        """Its comment, or else its first key, or else its first words."""
        words = " ".join(self.content[:40].split()[:5])
        words += "…" * (words != self.content)
        return self.entry.comment.strip() or (self.keys[0].text if self.keys else words)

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
        # Every gate is tried, since a variable that nothing reads is not kept.
        gates = [gate.is_open(scan.bonds, scan.macros.variables.get) for gate in decorators.unlock]
        return (
            scan.length >= self.entry.delay
            and scan.replies >= decorators.activate_only_after
            and scan.replies % (decorators.activate_only_every or 1) == 0
            and decorators.is_greeting in (None, scan.greeting)
            and all(gates)
        )

    def fired(
        self, text: str, reason: str, scan: LoreScan, claim: int, past_budget: bool
    ) -> FiredLore:
        entry, decorators = self.entry, self.decorators
        position, depth = entry.position, entry.depth
        if decorators.position is not None:
            position = decorators.position
        elif decorators.depth is not None:
            position, depth = Position.IN_CHAT, decorators.depth
        elif decorators.reverse_depth is not None:
            position, depth = Position.IN_CHAT, scan.length - decorators.reverse_depth
        return FiredLore(
            id=self.id,
            title=self.title,
            text=text,
            position=position,
            depth=max(depth, 0),
            role=decorators.role or entry.role,
            outlet=entry.outlet,
            constant=self.constant and not (scan.shared and decorators.unlock),
            reason=reason,
            content=self.content,
            claim=claim,
            ignores_budget=entry.ignore_budget,
            past_budget=past_budget,
        )


def _content_hash(entry: LoreEntry) -> str:
    """Without defaults, so that a field added in a later release changes no id."""
    fields = entry.model_dump(exclude={"unread"}, exclude_defaults=True)
    return hashlib.sha256(ascii(sorted(fields.items())).encode()).hexdigest()[:16]
