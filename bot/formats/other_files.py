"""Names the files that people offer in place of a card, a lorebook or a chat log."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from bot.errors import BadFile


@dataclass(frozen=True)
class OtherFile:
    what: str
    advice: str = "Greenroom does not read it."

    def refusal(self) -> BadFile:
        return BadFile(f"This file is {self.what}. {self.advice}")


_BY_PRESET = "Use /preset install for it."
_ONLY_TAVERN = "/preset install reads only SillyTavern's presets."
_CHATS = "/story import reads the chats of SillyTavern, Agnai and text-generation-webui."
_THROUGH_TAVERN = "Import it into SillyTavern, export it as JSONL, and give that to /story import."
_NO_TEMPLATES = "Greenroom has no use for it: the model's server applies its own."
_NO_SCRIPTS = "Greenroom runs no scripts."
_BOOK_ALONE = "Export its lorebook alone, and use /world install for that."
_BY_HAND = "To make a character of it, paste its text into /character create."
_AS_ZIP = "Unpack it, or pack the files as a zip."

PRESET = OtherFile("a SillyTavern preset", _BY_PRESET)
_RISU_PRESET = OtherFile("a preset for RisuAI", _ONLY_TAVERN)
_RISU_MODULE = OtherFile("a RisuAI module", _BOOK_ALONE)
_RISU_CHAT = OtherFile("a RisuAI chat", _THROUGH_TAVERN)
_CAI_CHARACTER = OtherFile("a character dumped from Character.AI", _BY_HAND)
_TEXTGEN_TEMPLATE = OtherFile("an instruction template for text-generation-webui", _NO_TEMPLATES)
_DOCUMENT = OtherFile("an office document or an e-book", _BY_HAND)

_BY_TYPE = {
    "risuModule": _RISU_MODULE,
    "risuChat": _RISU_CHAT,
    "risuAllChats": OtherFile("a backup of RisuAI's chats", _CHATS),
    "regex": OtherFile("a RisuAI regex script", _NO_SCRIPTS),
    "scenario": OtherFile("an Agnai scenario", _BY_HAND),
}
# Each is known by any one of these fields, or by all those joined with +. The first match wins.
_BY_FIELDS = {
    "power_user extension_settings": OtherFile("SillyTavern's settings"),
    "storyContainerVersion": OtherFile("a NovelAI story", _BOOK_ALONE),
    "scenarioVersion": OtherFile("a NovelAI scenario", _BOOK_ALONE),
    "moduleVersion": OtherFile("a NovelAI module"),
    "savedsettings": OtherFile("a KoboldAI Lite save", _THROUGH_TAVERN),
    "gamestarted actions+authorsnote": OtherFile("a KoboldAI save", _CHATS),
    "histories": OtherFile("a dump of Character.AI chats", _THROUGH_TAVERN),
    "participant__name definition+greeting": _CAI_CHARACTER,
    "main_prompt prompt_order prompts+temperature": PRESET,
    "formatingOrder promptTemplate PresensePenalty": _RISU_PRESET,
    "presetVersion tail_free_sampling phrase_rep_pen": OtherFile(
        "a preset for NovelAI", _ONLY_TAVERN
    ),
    "gaslight ultimeJailbreak maxTokens": OtherFile("a preset for Agnai", _ONLY_TAVERN),
    "operation inference_params": OtherFile("a preset for LM Studio", _ONLY_TAVERN),
    "input_sequence": OtherFile("a SillyTavern instruct template", _NO_TEMPLATES),
    "story_string": OtherFile("a SillyTavern context template", _NO_TEMPLATES),
    "prefix+suffix+separator": OtherFile("a SillyTavern reasoning template", _NO_TEMPLATES),
    "temp+rep_pen sysprompt preset+instruct preset+context": PRESET,
    "instruct+context": OtherFile("a set of SillyTavern templates", _NO_TEMPLATES),
    "instruction_template turn_template": _TEXTGEN_TEMPLATE,
    "main_text_color": OtherFile("a SillyTavern theme"),
    "qrList quickReplySlots": OtherFile("a set of SillyTavern quick replies", _NO_SCRIPTS),
    "findRegex": OtherFile("a SillyTavern regex script", _NO_SCRIPTS),
    "content+buttons content+button": OtherFile("a Tavern Helper script", _NO_SCRIPTS),
    "persona_descriptions": OtherFile(
        "a backup of SillyTavern's personas", "Write each one again with /persona create."
    ),
    "members+activation_strategy members+chat_id members+allow_self_responses": OtherFile(
        "a SillyTavern group, which only lists its characters",
        "Install their cards with /character install, and bring them together with /cast add.",
    ),
    "tags+tag_map": OtherFile("a backup of SillyTavern's tags"),
    "keys+value+type": OtherFile("a set of AI Dungeon story cards"),
    "mapping+current_node": OtherFile("an export of ChatGPT's conversations", _CHATS),
    "chat_messages": OtherFile("an export of Claude's conversations", _CHATS),
    "guild+channel+messages": OtherFile("an export of a Discord channel", _CHATS),
    "role+content": OtherFile("a list of messages for a model's API", _CHATS),
}
_CARD_FIELDS = {"first_mes", "mes_example", "char_name", "char_persona", "sampleChat"}

_BY_START = {
    (b"%PDF-",): OtherFile("a PDF", _BY_HAND),
    (b"{\\rtf", b"\xd0\xcf\x11\xe0"): _DOCUMENT,
    (b"Rar!\x1a",): OtherFile("a RAR archive", _AS_ZIP),
    (b"7z\xbc\xaf",): OtherFile("a 7-Zip archive", _AS_ZIP),
    (b"\x1f\x8b",): OtherFile("a gzip archive", _AS_ZIP),
    (b"SQLite format 3\0",): OtherFile("a database"),
    (b"GGUF",): OtherFile("a language model"),
    (b"ID3\x03", b"ID3\x04", b"OggS\0", b"fLaC\0", b"\x1aE\xdf\xa3"): OtherFile("sound or video"),
}
# These are scrambled or compressed, and begin with nothing to know them by.
_BY_SUFFIX = {(".risum",): _RISU_MODULE, (".risup", ".risupreset"): _RISU_PRESET}
_BY_YAML_KEY = {
    "instruction_template|turn_template": _TEXTGEN_TEMPLATE,
    "temperature|top_p|min_p|top_k|repetition_penalty": OtherFile(
        "a preset for text-generation-webui", _ONLY_TAVERN
    ),
}


def of_document(document: Any) -> OtherFile | None:
    """Of parsed JSON or YAML. A list is known by its first item."""
    if isinstance(document, list):
        first = document[0] if document else None
        if isinstance(first, dict) and _is_card(first):
            return OtherFile("a list of cards", "Save each as a file, and install a zip of them.")
        document = first
    if not isinstance(document, dict) or _is_card(document) or "mes" in document:
        return None
    for field in ("type", "kind"):
        if isinstance(type := document.get(field), str) and type in _BY_TYPE:
            return _BY_TYPE[type]
    for fields, other in _BY_FIELDS.items():
        if any(document.keys() >= set(each.split("+")) for each in fields.split()):
            return other
    match document:
        case {"character": {"participant__name": _} | {"external_id": _}}:
            return _CAI_CHARACTER
        case {"messages": [{"role": _}, *_]}:
            return of_document(document["messages"])
        case {"data": {"prompts": list()}}:
            return PRESET
    return PRESET if document.keys() - {"post_history"} == {"name", "content"} else None


def of_bytes(data: bytes, filename: str) -> OtherFile | None:
    if data[4:8] == b"ftyp" or (data[:4] == b"RIFF" and data[8:12] in (b"WAVE", b"AVI ")):
        return OtherFile("sound or video")
    found = [other for starts, other in _BY_START.items() if data.startswith(starts)]
    if not data.startswith(b"{"):
        found += [other for ends, other in _BY_SUFFIX.items() if filename.lower().endswith(ends)]
    return found[0] if found else None


def of_zip(names: Collection[str]) -> OtherFile | None:
    marks = ("[Content_Types].xml", "META-INF/container.xml", "META-INF/manifest.xml")
    return _DOCUMENT if any(mark in names for mark in marks) else None


def of_text(text: str) -> OtherFile | None:
    """Of text that is no JSON, and no YAML with a card's fields."""
    for keys, other in _BY_YAML_KEY.items():
        if re.search(rf"^(?:{keys}):", text[:10_000], re.MULTILINE):
            return other
    return None


def _is_card(document: dict[str, Any]) -> bool:
    spec = document.get("spec")
    is_tavern = isinstance(spec, str) and spec.startswith("chara_card")
    return is_tavern or not _CARD_FIELDS.isdisjoint(document)
