"""Backyard AI's characters: the legacy export and the parts of a BYAF archive."""

import re
from typing import Any

from bot.formats.cards.foreign import Translation
from bot.formats.documents_fields import Fields, as_flag, as_list, as_text, as_texts
from bot.formats.files import MAX_LORE_ENTRIES, check_count

_PLACEHOLDER = re.compile(r"(?:#\$?(?=\{\w+\}:))?(?<!\{)\{(character|user)\}(?!\})", re.IGNORECASE)
_LABEL = re.compile(r"\s*\{\{(char|user)\}\}:")
_SAMPLER = "Backyard's model and sampler settings are ignored."
_CHATS = "The chat history in the file is left out."


def translate_legacy(document: dict[str, Any]) -> Translation | None:
    own = Fields(document.get("character"))
    if not own.rest.keys() & {"aiName", "aiPersona"}:
        return None
    persona = own.text("aiPersona")
    data = _common(own, own.text("aiName", "aiDisplayName"), persona) | {
        "scenario": _macros(own.take("scenario")),
        "first_mes": _macros(own.take("firstMessage")),
        "mes_example": _macros(own.take("customDialogue")),
        "system_prompt": _macros(own.take("basePrompt")),
    }
    chats = any(Fields(chat).take("ChatItems") for chat in as_list(own.take("Chat")))
    warnings = [_SAMPLER] * ("temperature" in own.rest) + [_CHATS] * chats
    return Translation("backyard-legacy", data, tuple(warnings), persona)


def translate_byaf(manifest: Any, character: Any, scenarios: list[Any]) -> Translation:
    own, main = Fields(character), Fields(scenarios[0] if scenarios else None)
    persona = own.text("persona")
    greetings = [text for each in scenarios for text in _messages(each, "firstMessages")]
    examples = _messages(main.rest, "exampleMessages")
    data = _common(own, own.text("name", "displayName"), persona) | {
        "scenario": _macros(main.take("narrative")),
        "alternate_greetings": list(dict.fromkeys(greetings)),
        "mes_example": "\n".join(
            text if _LABEL.match(text) else "{{char}}: " + text for text in examples
        ),
        "system_prompt": _macros(main.take("formattingInstructions")),
        "creator": Fields(manifest).child("author").text("name"),
    }
    warnings = [_SAMPLER] * ("temperature" in main.rest)
    if any(Fields(each).take("messages") for each in scenarios):
        warnings.append(_CHATS)
    if len(scenarios) > 1:
        warnings.append("The first scenario is used; the others give only their greetings.")
    return Translation("byaf", data, tuple(warnings), persona)


def _common(own: Fields, name: str, persona: str) -> dict[str, Any]:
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


def _messages(scenario: Any, name: str) -> tuple[str, ...]:
    messages = as_list(Fields(scenario).take(name))
    return as_texts([_macros(m.get("text") if isinstance(m, dict) else m) for m in messages])


def _macros(value: Any) -> str:
    return _PLACEHOLDER.sub(
        lambda found: "{{user}}" if found[1].lower() == "user" else "{{char}}", as_text(value)
    )
