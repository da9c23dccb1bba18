"""The `data` of a Tavern card, V1 to V3. Every other kind of card is translated to it first."""

from collections.abc import Iterator
from typing import Any

from bot.domain.arcs import Start, start_from
from bot.domain.cards import Card, DepthPrompt, Voice, style_from, voice_from
from bot.domain.chat import Sampling
from bot.domain.story_settings import Style
from bot.errors import Refusal
from bot.formats.documents import (
    Fields,
    as_integer,
    as_number,
    as_role,
    as_text,
    as_texts,
    as_words,
    one_line,
)
from bot.formats.lorebooks import lore_warnings, read_book, write_book

_TEXTS = {
    "personality": "personality",
    "scenario": "scenario",
    "examples": "mes_example",
    "system_prompt": "system_prompt",
    "post_history": "post_history_instructions",
    "creator": "creator",
    "creator_notes": "creator_notes",
}
_OUR_TEXTS = ("tagline", "speaking_style", "boundaries", "appearance", "art_style")
_SAMPLING_RANGES = {
    "temperature": (0, 2),
    "top_p": (0, 1),
    "frequency_penalty": (-2, 2),
    "presence_penalty": (-2, 2),
}
_SCRIPTS = ("regex_scripts", "tavern_helper", "TavernHelper_scripts")
_RISU_SCRIPTS = ("customScripts", "triggerscript", "virtualscript", "backgroundHTML")


def read_data(data: dict[str, Any], fallback_name: str) -> tuple[Card, list[str]]:
    """The card, and warnings about what is ignored in it."""
    own = Fields(data)
    extensions = own.child("extensions")
    ours = extensions.child("greenroom")
    own.take("modification_date")  # an export sets it afresh
    for name in ("character_version", "group_only_greetings"):
        own.keep(name, own.take(name))
    voice, warnings = _read_voice(ours.take("voice"))
    relationship, more = _read_relationship(ours.take("relationship"))
    style, unknown = _read_style(ours.take("style"))
    values: dict[str, Any] = {
        "name": one_line(own.text("name")) or fallback_name,
        "nickname": one_line(own.text("nickname")),
        "description": own.text("description"),
        "greetings": as_texts([own.text("first_mes"), *as_texts(own.take("alternate_greetings"))]),
        "tags": as_words(own.take("tags")),
        "lore": read_book(own.take("character_book")),
        "depth_prompt": _read_depth_prompt(extensions.take("depth_prompt")),
        "model": ours.text("model").strip() or None,
        "preset": one_line(ours.text("preset")) or None,
        "sampling": _read_sampling(ours.child("sampling")),
        "style": style,
        "voice": voice,
        "relationship": relationship,
        **{field: own.text(name) for field, name in _TEXTS.items()},
        **{field: ours.text(field) for field in _OUR_TEXTS},
    }
    extensions.keep("greenroom", ours.rest)
    own.keep("extensions", extensions.rest)
    card = Card(**values, unread=own.rest)
    return card.but(description=_without_appendix(card)), [
        *warnings,
        *more,
        *unknown,
        *_warnings(card),
    ]


def stated_parts(data: dict[str, Any]) -> frozenset[str]:
    """The parts that it has a field for. A blank one says "none"; a missing one says nothing."""
    extensions = Fields(data.get("extensions"))
    fields = data | extensions.child("greenroom").rest
    fields["depth_prompt"] = extensions.rest.get("depth_prompt")
    parts = {name: part for part, name in _TEXTS.items()}
    parts |= {"first_mes": "greeting", "character_book": "lore"}
    return frozenset(parts.get(name, name) for name, value in fields.items() if value is not None)


def linked_book(card: Card) -> str:
    """The name of the lorebook file that SillyTavern would load with it."""
    name = card.unread.get("extensions", {}).get("world")
    return one_line(name) if isinstance(name, str) else ""


def unheld_book(card: Card) -> str:
    return f"The card refers to a lorebook that it does not hold: {linked_book(card)}."


def write_data(card: Card, decorators: bool = True) -> dict[str, Any]:
    extensions = dict(card.unread.get("extensions", {}))
    ours = Fields(extensions.pop("greenroom", None))
    for field in (*_OUR_TEXTS, "model", "preset", "style"):
        ours.keep(field, getattr(card, field))
    ours.keep("sampling", card.sampling.model_dump(exclude_none=True))
    ours.keep("voice", card.voice and card.voice.model_dump())
    if start := card.relationship:
        ours.keep("relationship", start.model_dump(exclude_defaults=True) or {"kind": start.kind})
    if ours.rest:
        extensions["greenroom"] = ours.rest
    if note := card.depth_prompt:
        extensions["depth_prompt"] = {"prompt": note.text, "depth": note.depth, "role": note.role}
    data = {
        "name": card.name,
        "description": "\n\n".join(filter(None, (card.description, _appendix(card)))),
        "first_mes": card.greetings[0] if card.greetings else "",
        "alternate_greetings": card.greetings[1:],
        "group_only_greetings": [],
        **{name: getattr(card, field) for field, name in _TEXTS.items()},
        "tags": card.tags,
        "character_version": "",
        **card.unread,
        "extensions": extensions,
    }
    if card.nickname:
        data["nickname"] = card.nickname
    if card.lore:
        data["character_book"] = write_book(card.lore, decorators)
    return data


def _warnings(card: Card) -> Iterator[str]:
    extensions = card.unread.get("extensions", {})
    risu = Fields(extensions.get("risuai"))
    if any(map(extensions.get, _SCRIPTS)) or risu.take(*_RISU_SCRIPTS):
        yield "The card's scripts and custom HTML are kept for export, but never run."
    if risu.take("additionalAssets"):
        yield "The card's additional RisuAI assets are not used."
    if card.unread.get("group_only_greetings"):
        yield "Greetings meant only for group chats are kept for export, but not offered."
    if not card.lore and linked_book(card):
        yield unheld_book(card)
    yield from lore_warnings(card.lore)


def _appendix(card: Card) -> str:
    """Our own fields as part of the description, where other programs will use them."""
    parts = {"Speaking style": card.speaking_style, "Boundaries": card.boundaries}
    return "\n\n".join(f"{label}: {text}" for label, text in parts.items() if text)


def _without_appendix(card: Card) -> str:
    if not (appendix := _appendix(card)):
        return card.description
    before, found, after = card.description.rpartition(appendix)
    return before.removesuffix("\n\n") + after if found else card.description


def _read_depth_prompt(raw: Any) -> DepthPrompt | None:
    note = Fields({"prompt": raw} if isinstance(raw, str) else raw)
    text, depth = as_text(note.take("prompt")), as_integer(note.take("depth"))
    if not text.strip():
        return None
    prompt = DepthPrompt(text=text, role=as_role(note.take("role")))
    return prompt if depth is None else prompt.but(depth=depth)


def _read_sampling(raw: Fields) -> Sampling:
    return Sampling(
        **{
            name: max(low, min(high, number))
            for name, (low, high) in _SAMPLING_RANGES.items()
            if (number := as_number(raw.take(name))) is not None
        }
    )


def _read_relationship(raw: Any) -> tuple[Start | None, list[str]]:
    try:
        return start_from(raw if isinstance(raw, dict) else {"chapter": raw}), []
    except Refusal as refusal:
        return None, [
            f"The card's relationship is left out, and will be read from its text. {refusal}"
        ]


def _read_style(raw: Any) -> tuple[Style | None, list[str]]:
    try:
        return style_from(raw), []
    except Refusal as refusal:
        return None, [f"The card's style is left out. {refusal}"]


def _read_voice(raw: Any) -> tuple[Voice | None, list[str]]:
    if raw is None:
        return None, []
    try:
        return voice_from(raw if isinstance(raw, dict) else {"name": raw}), []
    except Refusal as refusal:
        return None, [f"The card's voice is left out. {refusal}"]
