"""State set by hand."""

from dataclasses import dataclass

from bot.domain.names import name_key, pick
from bot.domain.setups import Setup
from bot.domain.state import KEPT, LABELS, Item, State, fingerprint
from bot.domain.state_relationships import CHAPTERS, MEASURES, Pair
from bot.domain.turns import Turn
from bot.errors import Refusal

RELATIONSHIP_FIELDS = (*MEASURES, "chapter")
# What a player types, and the field that it means.
FIELDS = {label.lower(): field for field, label in LABELS.items()} | {
    field: field for field in RELATIONSHIP_FIELDS
}
MAX_VALUE = 1000
MAX_ITEM = 300
NOTHING = "none"
BY_HAND = "Set by hand"


def field_named(typed: str) -> str:
    typed = typed.replace("_", " ")
    if (key := name_key(typed)) in LABELS:
        return key
    see = f"the fields: {', '.join(FIELDS)}"
    return FIELDS[pick(FIELDS, typed, str, what="field", see=see, loose=True)]


def checked_value(field: str, typed: str, state: State) -> str:
    """The value as an EDIT turn stores it, or a refusal."""
    if len(typed) > MAX_VALUE:
        raise Refusal(f"A value can have {MAX_VALUE} characters; this has {len(typed)}.")
    value = " ".join(typed.replace("\0", "").split())
    if field in MEASURES:
        if (number := _number(value, 0, 100)) is None:
            raise Refusal(f"{field.capitalize()} is a whole number from 0 to 100.")
        return str(number)
    if field == "chapter":
        if name_key(value) in CHAPTERS:
            return str(CHAPTERS.index(name_key(value)) + 1)
        if (number := _number(value, 1, len(CHAPTERS))) is None:
            known = ", ".join(f"{n} ({name})" for n, name in enumerate(CHAPTERS, 1))
            raise Refusal(f"The chapters are {known}.")
        return str(number)
    _check_items(field, value, state)
    return value


def _check_items(field: str, value: str, state: State) -> None:
    sign, texts = _parts(field, value)
    if not texts and value.lower() != NOTHING:
        raise Refusal(f"Give a value, or “{NOTHING}” to clear it.")
    if len(texts) > KEPT[field]:
        raise Refusal(f"{LABELS[field]} can list {KEPT[field]} things; this has {len(texts)}.")
    held = {item.key for item in state.items(field)}
    for text in texts:
        if len(text) > MAX_ITEM:
            raise Refusal(f"One entry can have {MAX_ITEM} characters; this has {len(text)}.")
        if sign == "-" and fingerprint(text) not in held:
            raise Refusal(f"“{text}” is not listed there. See /story status for its wording.")


def _number(value: str, least: int, most: int) -> int | None:
    return int(value) if value.isdecimal() and least <= int(value) <= most else None


def _parts(field: str, value: str) -> tuple[str, list[str]]:
    """A list's leading + or -, and its entries."""
    if value.lower() == NOTHING:
        return "", []
    if KEPT[field] == 1:
        return "", [value] if value else []
    sign = value[:1] if value.startswith(("+", "-")) else ""
    return sign, [text for part in value[len(sign) :].split(";") if (text := part.strip())]


@dataclass(frozen=True)
class Edit:
    field: str
    value: str
    depth: int
    pair: Pair | None

    @classmethod
    def of(cls, turn: Turn, setup: Setup) -> "Edit":
        player = setup.player(turn.author_id)
        pair = Pair.of(player, turn.character_id) if player and turn.character_id else None
        return cls(turn.field, turn.text, turn.depth, pair)

    def applied_to(self, state: State) -> State:
        """One that was erased, or came damaged from an imported file, changes nothing."""
        if not self.value or len(self.value) > MAX_VALUE:
            return state
        if self.field in LABELS:
            return state.with_items(self.field, self._items(state))
        if self.pair is None:
            return state
        bond = state.relationship(self.pair)
        if self.field == "chapter" and (chapter := _number(self.value, 1, len(CHAPTERS))):
            return state.with_relationship(bond.in_chapter(chapter))
        if self.field in MEASURES and (number := _number(self.value, 0, 100)) is not None:
            return state.with_relationship(bond.moved_to({self.field: number}, BY_HAND, self.depth))
        return state

    def _items(self, state: State) -> list[Item]:
        sign, texts = _parts(self.field, self.value)
        held = state.items(self.field)
        given = [Item(text=text, depth=self.depth, by_hand=True) for text in texts]
        if sign == "-":
            return [item for item in held if item.key not in map(fingerprint, texts)]
        return [*held, *given] if sign == "+" else given
