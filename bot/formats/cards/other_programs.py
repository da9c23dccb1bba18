"""Tells which program wrote a card, and translates it to a Tavern card's `data`."""

import re
from dataclasses import dataclass
from typing import Any

from bot.formats.documents import Fields, as_flag, as_list, as_number, as_text, as_texts, first
from bot.formats.files import MAX_LORE_ENTRIES, check_count

V1_FIELDS = ("name", "description", "personality", "scenario", "first_mes", "mes_example")
_PYGMALION = {
    "char_name": "name",
    "char_persona": "description",
    "char_greeting": "first_mes",
    "world_scenario": "scenario",
    "example_dialogue": "mes_example",
}
# Other programs' names for a flat card's fields.
_SPELLINGS = {
    **dict.fromkeys(("firstMessage", "first_message"), "first_mes"),
    **dict.fromkeys(("exampleMessages", "exampleMessage", "example_dialogs"), "mes_example"),
    **dict.fromkeys(("creatorcomment", "creatorNotes"), "creator_notes"),
    "alternateGreetings": "alternate_greetings",
    "systemPrompt": "system_prompt",
    "postHistoryInstructions": "post_history_instructions",
}
_TEXTGEN = {"context": "description", "greeting": "first_mes"}
_AGNAI = {
    "description": "creator_notes",
    "greeting": "first_mes",
    "sampleChat": "mes_example",
    "alternateGreetings": "alternate_greetings",
    "systemPrompt": "system_prompt",
    "postHistoryInstructions": "post_history_instructions",
    "characterBook": "character_book",
    "characterVersion": "character_version",
}

_BACKYARD_PLACEHOLDER = re.compile(
    r"(?:#\$?(?=\{\w+\}:))?(?<!\{)\{(character|user)\}(?!\})", re.IGNORECASE
)
_SPEAKER_LABEL = re.compile(r"\s*\{\{(char|user)\}\}:")
_SAMPLER_IGNORED = "Backyard's model and sampler settings are ignored."
_CHATS_LEFT_OUT = "The chat history in the file is left out."


@dataclass(frozen=True)
class Translation:
    dialect: str
    data: dict[str, Any]
    warnings: tuple[str, ...] = ()
    written_description: str | None = None


def translate(document: Any) -> Translation | None:
    if not isinstance(document, dict):
        return None
    if backyard := _backyard_legacy(document):
        return backyard
    data = Fields(document.get("data")).rest
    if data and (_spec(document).startswith("chara_card") or _is_tavern(data)):
        return _tavern(document, data)
    if "sampleChat" in document or "attributes" in Fields(document.get("persona")).rest:
        return _agnai(document)
    if document.get("kind") == "character":
        return _agnai(document)
    pygmalion = not _PYGMALION.keys().isdisjoint(document)
    if pygmalion and "first_mes" not in document and "description" not in document:
        if "context" in document:
            return Translation("textgen", _renamed(document, _TEXTGEN | _PYGMALION))
        return Translation("pygmalion", _renamed(document, _PYGMALION | _TEXTGEN))
    if "first_mes" not in document and len(document.keys() & {"name", *_TEXTGEN}) > 1:
        return Translation("textgen", _renamed(document, _TEXTGEN))
    if pygmalion or _is_tavern(document):
        return Translation("v1", _renamed(document, _PYGMALION | _SPELLINGS))
    return None


def _spec(document: dict[str, Any]) -> str:
    spec = document.get("spec")
    return spec.strip().lower() if isinstance(spec, str) else ""


def _is_tavern(fields: dict[str, Any]) -> bool:
    # A name and a description among other things could be any JSON file.
    if fields.keys() & {"first_mes", "mes_example"}:
        return True
    return "name" in fields and (
        bool(fields.keys() & {"personality", "scenario"})
        or fields.keys() == {"name", "description"}
    )


def _tavern(document: dict[str, Any], data: dict[str, Any]) -> Translation:
    for name in V1_FIELDS:
        if data.get(name) is None:
            data[name] = document.get(name)
    spec = _spec(document)
    newer = spec not in ("", "chara_card_v1", "chara_card_v2", "chara_card_v3")
    newer |= (as_number(document.get("spec_version")) or 0) > 3
    if newer:
        warning = "The card follows a format newer than V3, so some of it may be ignored."
        return Translation("v3", data, (warning,))
    return Translation("v3" if spec == "chara_card_v3" else "v2", data)


def _agnai(document: dict[str, Any]) -> Translation:
    own = Fields(_renamed(document, _AGNAI))
    own.take("kind", "_id", "userId")
    persona = own.take("persona")
    attributes = persona.get("attributes") if isinstance(persona, dict) else persona
    if isinstance(attributes, dict) and (
        persona.get("kind") == "text" or [*attributes] == ["text"]
    ):
        attributes = first(*as_texts(attributes.get("text"))) or attributes
    extensions = own.child("extensions")
    extensions.keep("depth_prompt", own.take("insert"))
    return Translation(
        "agnai", own.rest | {"description": as_text(attributes), "extensions": extensions.rest}
    )


def _renamed(document: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    own = Fields(document)
    for theirs, ours in names.items():
        own.rest[ours] = own.take(ours, theirs)
    return own.rest


def _backyard_legacy(document: dict[str, Any]) -> Translation | None:
    own = Fields(document.get("character"))
    if not own.rest.keys() & {"aiName", "aiPersona"}:
        return None
    persona = own.text("aiPersona")
    data = _backyard_common(own, own.text("aiName", "aiDisplayName"), persona) | {
        "scenario": _macros(own.take("scenario")),
        "first_mes": _macros(own.take("firstMessage")),
        "mes_example": _macros(own.take("customDialogue")),
        "system_prompt": _macros(own.take("basePrompt")),
    }
    chats = any(Fields(chat).take("ChatItems") for chat in as_list(own.take("Chat")))
    warnings = [_SAMPLER_IGNORED] * ("temperature" in own.rest) + [_CHATS_LEFT_OUT] * chats
    return Translation("backyard-legacy", data, tuple(warnings), persona)


def translate_byaf(manifest: Any, character: Any, scenarios: list[Any]) -> Translation:
    """From the parts of Backyard AI's archive."""
    own, main = Fields(character), Fields(scenarios[0] if scenarios else None)
    persona = own.text("persona")
    greetings = [text for each in scenarios for text in _byaf_messages(each, "firstMessages")]
    examples = _byaf_messages(main.rest, "exampleMessages")
    data = _backyard_common(own, own.text("name", "displayName"), persona) | {
        "scenario": _macros(main.take("narrative")),
        "alternate_greetings": list(dict.fromkeys(greetings)),
        "mes_example": "\n".join(
            text if _SPEAKER_LABEL.match(text) else "{{char}}: " + text for text in examples
        ),
        "system_prompt": _macros(main.take("formattingInstructions")),
        "creator": Fields(manifest).child("author").text("name"),
    }
    warnings = [_SAMPLER_IGNORED] * ("temperature" in main.rest)
    if any(Fields(each).take("messages") for each in scenarios):
        warnings.append(_CHATS_LEFT_OUT)
    if len(scenarios) > 1:
        warnings.append("The first scenario is used; the others give only their greetings.")
    return Translation("byaf", data, tuple(warnings), persona)


def _backyard_common(own: Fields, name: str, persona: str) -> dict[str, Any]:
    items = own.take("loreItems")
    items = items if isinstance(items, list) else as_list(items)
    check_count(len(items), MAX_LORE_ENTRIES, "lore entries")
    entries = [
        {"keys": item.take("key"), "content": _macros(item.take("value"))}
        for item in map(Fields, items)
    ]
    return {
        "name": name,
        "description": _macros(persona),
        "character_book": {"entries": entries},
        "tags": ["NSFW"] if as_flag(own.take("isNSFW")) else [],
    }


def _byaf_messages(scenario: Any, name: str) -> tuple[str, ...]:
    messages = as_list(Fields(scenario).take(name))
    return as_texts([_macros(m.get("text") if isinstance(m, dict) else m) for m in messages])


def _macros(value: Any) -> str:
    return _BACKYARD_PLACEHOLDER.sub(
        lambda found: "{{user}}" if found[1].lower() == "user" else "{{char}}", as_text(value)
    )
