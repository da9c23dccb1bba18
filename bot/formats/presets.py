"""SillyTavern's chat-completion and sampler presets. Greenroom's own are written in the first form.

Only the fields named here are read, so the addresses and passwords that a file can hold are not.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bot.domain.chat import SAMPLERS, Reasoning, Sampling
from bot.domain.names import listed
from bot.domain.presets import (
    MAX_CHARACTERS,
    MAX_PROMPTS,
    REPLY_TOKENS,
    USUAL_ORDER,
    USUAL_PROMPTS,
    Occasion,
    Preset,
    PresetPrompt,
    Slot,
)
from bot.errors import BadFile
from bot.formats import other_chats, other_files
from bot.formats.documents import (
    Fields,
    as_flag,
    as_integer,
    as_list,
    as_number,
    as_role,
    as_texts,
    decode,
    looks_like_json,
    name_from,
    one_line,
    parse_json,
    unwrap,
)
from bot.formats.files import MB, check_count, check_size

MAX_PRESET_BYTES = 4 * MB
_ORDER_ID = 100001  # the only one that SillyTavern reads. 100000 is from older versions

_SLOTS: Mapping[str, Slot] = {
    "main": "main",
    "jailbreak": "post_history",
    "worldInfoBefore": "lore_before",
    "personaDescription": "persona",
    "charDescription": "description",
    "charPersonality": "personality",
    "scenario": "scenario",
    "worldInfoAfter": "lore_after",
    "dialogueExamples": "examples",
    "chatHistory": "history",
}
_IDENTIFIERS = {slot: identifier for identifier, slot in _SLOTS.items()}
_WRAPPERS: Mapping[Slot | None, str] = {
    "lore_before": "wi_format",
    "lore_after": "wi_format",
    "personality": "personality_format",
    "scenario": "scenario_format",
    "examples": "new_example_chat_prompt",
    "history": "new_chat_prompt",
}
_OLD_PROMPTS = {"main": "main_prompt", "nsfw": "nsfw_prompt", "jailbreak": "jailbreak_prompt"}
_OCCASIONS: Mapping[str, Occasion] = {
    "normal": "normal",
    "swipe": "retry",
    "regenerate": "retry",
    "continue": "continue",
}
_EFFORTS: Mapping[str, Reasoning] = {
    "min": "off",
    "low": "low",
    "medium": "medium",
    "high": "high",
    "max": "high",
}
SAMPLER_NAMES = {
    "temperature": "temp",
    "repetition_penalty": "rep_pen",
    "frequency_penalty": "freq_pen",
    "presence_penalty": "presence_pen",
}
_OFF_WITH = {"dry_": "dry_multiplier", "xtc_": "xtc_probability"}
# Those that Greenroom does not send, each with the value at which it is off.
_OTHER_SAMPLERS = {
    **dict.fromkeys(("top_a", "nsigma", "smoothing_factor", "mirostat_mode", "mirostat"), 0),
    **dict.fromkeys(("dynatemp", "epsilon_cutoff", "eta_cutoff", "no_repeat_ngram_size"), 0),
    **dict.fromkeys(("typical_p", "typical", "tfs", "guidance_scale", "n"), 1),
    "seed": -1,
}
_IGNORED = {
    ("openai_max_context", "max_length"): "Its context size is ignored: the model's own is used.",
    ("assistant_prefill",): "Its prefill is ignored.",
    ("continue_nudge_prompt", "group_nudge_prompt", "impersonation_prompt"): "Its prompts for "
    "continuing, for groups and for impersonation are ignored: Greenroom has its own.",
    ("reverse_proxy", "proxy_password", "custom_url", "custom_include_headers"): "The address or "
    "password in it was not kept. If the file came from someone else, tell them that it is there.",
    ("custom_include_body",): "Its extra request fields are ignored.",
    ("banned_tokens", "logit_bias", "grammar_string"): "Its banned tokens, biases and grammar are "
    "ignored.",
    ("instruct", "context", "reasoning"): "Its instruct, context and reasoning templates are "
    "ignored: the model's server applies its own.",
}
# Each is known by any one of these fields.
_OTHER_FILES = {
    "a character card. Install it with /character install": "spec first_mes char_name",
    "a lorebook. Install it with /world install": "entries lorebookVersion",
}
_OTHER_SUFFIXES = {
    (".png", ".charx"): "no preset. If it is a character card, use /character install",
    (".yaml", ".yml"): "YAML, perhaps a preset for text-generation-webui",
}
_WANTED = "Greenroom reads SillyTavern's chat-completion and sampler presets, which are JSON files."
_A_CHAT = f"This is a chat log. Bring it in with /story import. {_WANTED}"


@dataclass(frozen=True)
class PresetFile:
    preset: Preset
    warnings: tuple[str, ...]  # plain text, which may quote the file


def read_preset(data: bytes, filename: str) -> PresetFile:
    check_size(len(data), MAX_PRESET_BYTES, "This preset")
    raw, warnings = _document(data, filename)
    if isinstance(inner := raw.get("data"), dict) and "prompts" in inner:
        raw = inner  # an export of the prompts alone
    is_chat = isinstance(raw.get("prompts"), list) or "main_prompt" in raw
    if not is_chat:
        if (other := other_files.of_document(raw)) and other is not other_files.PRESET:
            raise BadFile(f"This is {other.what}. {_WANTED}")
        if other_chats.read_chat_document(raw):
            raise BadFile(_A_CHAT)
        for what, fields in _OTHER_FILES.items():
            if any(field in raw for field in fields.split()):
                raise BadFile(f"This is {what}. {_WANTED}")
        raw = _unbundled(raw)
        if not ({"temp", "rep_pen"} <= raw.keys() or "prompts" in raw):
            raise BadFile(f"This file is no preset: it has no prompts or samplers. {_WANTED}")
    ours = Fields(raw.get("extensions")).child("greenroom")
    prompts = tuple(_prompts(raw, warnings))
    check_count(len(prompts), MAX_PROMPTS, "prompts")
    check_count(sum(len(each.text) for each in prompts), MAX_CHARACTERS, "characters of prompts")
    # A chat preset holds every sampler, at rest or not. A local server's are on unless turned off.
    samplers = ours.take("samplers")
    sampling = _sampling(
        Fields(raw if samplers is None else samplers), is_chat and samplers is None, warnings
    )
    length = as_integer(raw.get("openai_max_tokens", raw.get("genamt")), 0, REPLY_TOKENS[-1])
    preset = Preset(
        name=name_from(filename),
        about=" ".join(ours.text("about").split())[:200],
        prompts=prompts,
        sampling=sampling,
        reply_tokens=max(length, REPLY_TOKENS[0]) if length else None,
        reasoning=_EFFORTS.get(str(raw.get("reasoning_effort")), "auto"),
        model=one_line(ours.text("model")) or _model(raw),
    )
    if not (prompts or sampling.given or samplers is not None):
        raise BadFile(f"This file is no preset: it has no prompts or samplers. {_WANTED}")
    return PresetFile(preset, (*warnings, *_ignored(raw)))


def _document(data: bytes, filename: str) -> tuple[dict[str, Any], list[str]]:
    if filename.lower().endswith(".jsonl"):
        raise BadFile(_A_CHAT)
    try:
        text, warnings = decode(data)
    except BadFile:
        text, warnings = "", ()
    if looks_like_json(text := unwrap(text)):
        parsed = parse_json(text)
        parsed = parsed[0] if isinstance(parsed, list) and parsed else parsed
        return Fields(parsed).rest, list(warnings)
    for suffixes, what in _OTHER_SUFFIXES.items():
        if filename.lower().endswith(suffixes):
            raise BadFile(f"This is {what}. {_WANTED}")
    if other := other_files.of_bytes(data, filename):
        raise BadFile(f"This is {other.what}. {_WANTED}")
    raise BadFile(f"This file is no preset: it is {'not JSON' if data else 'empty'}. {_WANTED}")


def _unbundled(raw: dict[str, Any]) -> dict[str, Any]:
    """A master export holds a sampler preset, a system prompt or both. Either can come alone."""
    found = raw | Fields(raw.get("preset")).rest
    system = Fields(raw.get("sysprompt", raw if {"name", "content"} <= raw.keys() else None))
    if main := system.text("content"):
        texts = {"main": main, "jailbreak": system.text("post_history")}
        found["prompts"] = [{"identifier": key, "content": text} for key, text in texts.items()]
    return found


def _prompts(raw: dict[str, Any], warnings: list[str]) -> Iterator[PresetPrompt]:
    pool = {
        str(each.get("identifier")): each
        for each in reversed(as_list(raw.get("prompts")))
        if isinstance(each, dict)
    }
    for identifier, field in _OLD_PROMPTS.items():
        if raw.get(field):
            pool[identifier] = {**pool.get(identifier, {}), "content": raw[field]}
    if not pool:
        return
    order = _order(raw.get("prompt_order")) or _usual_order(pool)
    # A slot that the order lacks, as in a file older than that slot, goes before the history.
    if not order.get("chatHistory", True):
        warnings.append("It had the history switched off, which no story can do without.")
    order["chatHistory"] = True
    lacking = [key for key in _SLOTS if key not in (*order, "main", "jailbreak")]
    for listed_id, enabled in order.items():
        if listed_id == "chatHistory":
            yield from (_prompt(key, pool.get(key), raw, True) for key in lacking)
        if listed_id in pool or listed_id in _SLOTS:
            yield _prompt(listed_id, pool.get(listed_id), raw, enabled)


def _order(raw: Any) -> dict[str, bool]:
    entries = [each for each in as_list(raw) if isinstance(each, dict)]
    if orders := {as_number(e.get("character_id")): e["order"] for e in entries if "order" in e}:
        chosen = orders.get(_ORDER_ID) or orders.get(100000) or next(iter(orders.values()))
        entries = [each for each in as_list(chosen) if isinstance(each, dict)]
    return {str(each.get("identifier")): bool(as_flag(each.get("enabled"))) for each in entries}


def _usual_order(pool: Mapping[str, Any]) -> dict[str, bool]:
    usual = [_IDENTIFIERS[each.slot] for each in USUAL_PROMPTS if each.slot]
    others = [key for key in reversed(list(pool)) if key not in usual]
    return {key: key != "enhanceDefinitions" for key in (usual[0], *others, *usual[1:])}


def _prompt(identifier: str, given: Any, raw: dict[str, Any], enabled: bool) -> PresetPrompt:
    own, slot = Fields(given), _SLOTS.get(identifier)
    usual = next(
        (each for each in USUAL_PROMPTS if each.slot == slot), PresetPrompt(name="Unnamed")
    )
    text = Fields(raw).text(_WRAPPERS.get(slot, "")) if usual.is_marker else own.text("content")
    in_chat = as_number(own.take("injection_position")) == 1 and slot != "history"
    depth, order = (as_integer(own.take(f"injection_{name}")) for name in ("depth", "order"))
    triggers = as_texts(own.take("injection_trigger"))
    occasions = dict.fromkeys(_OCCASIONS[each] for each in triggers if each in _OCCASIONS)
    return PresetPrompt(
        name=one_line(own.text("name")) or usual.name,
        text=text.replace("\r\n", "\n"),
        role=as_role(own.take("role")),
        enabled=enabled,
        slot=slot,
        depth=(4 if depth is None else depth) if in_chat else None,
        order=USUAL_ORDER if order is None else order,
        locked=bool(as_flag(own.take("forbid_overrides"))),
        occasions=tuple(occasions) if triggers else None,
    )


def _sampling(raw: Fields, skip_neutral: bool, warnings: list[str]) -> Sampling:
    found: dict[str, float] = {}
    for name, (least, most, neutral) in SAMPLERS.items():
        given = raw.take(name, SAMPLER_NAMES.get(name, name))
        if (value := as_number(given)) is None:
            warnings += [f"Its {name} is no number, and was left out."] * (given is not None)
            continue
        if name == "top_k":
            value = max(0, value)  # -1 is off too
        if not least <= value <= most:
            warnings.append(f"Its {name} is outside {least} to {most}, and was left out.")
        elif value != neutral or not (skip_neutral or name.endswith("penalty")):
            found[name] = round(value) if name in ("top_k", "dry_allowed_length") else value
    for prefix, switch in _OFF_WITH.items():
        if not found.get(switch):
            found = {name: found[name] for name in found if not name.startswith(prefix)}
    return Sampling.model_validate(found)


def _model(raw: dict[str, Any]) -> str | None:
    """The other sources' models are leftovers."""
    source = str(raw.get("chat_completion_source"))
    field = f"{'google' if source == 'makersuite' else source}_model"
    return one_line(Fields(raw).text(field)) or None


def _ignored(raw: dict[str, Any]) -> Iterator[str]:
    others = [
        name for name, off in _OTHER_SAMPLERS.items() if as_number(raw.get(name)) not in (None, off)
    ]
    if others:
        yield f"Greenroom does not send {listed(others, 'or')}."
    extensions = Fields(raw.get("extensions")).rest
    if any(value for name, value in extensions.items() if name != "greenroom"):
        yield "Its regex and other scripts are not run, so what they hide or draw shows as text."
    yield from (told for fields, told in _IGNORED.items() if any(map(raw.get, fields)))


def write_preset(preset: Preset) -> bytes:
    """SillyTavern reads it too. What that has no field for goes under `extensions`."""
    identifiers = [
        _IDENTIFIERS[each.slot] if each.slot else f"prompt-{number}"
        for number, each in enumerate(preset.prompts)
    ]
    pairs = list(zip(identifiers, preset.prompts, strict=True))
    order = [{"identifier": key, "enabled": each.enabled} for key, each in pairs]
    efforts = {level: word for word, level in reversed(list(_EFFORTS.items()))}
    ours = {"about": preset.about, "model": preset.model, "samplers": preset.sampling.given}
    written = {
        **preset.sampling.given,
        **({"openai_max_tokens": preset.reply_tokens} if preset.reply_tokens else {}),
        "reasoning_effort": efforts.get(preset.reasoning, "auto"),
        **{_WRAPPERS[each.slot]: each.text for each in preset.prompts if each.slot in _WRAPPERS},
        "prompts": [_written(key, each) for key, each in pairs],
        "prompt_order": [{"character_id": _ORDER_ID, "order": order}] if order else [],
        "extensions": {"greenroom": ours},
    }
    return json.dumps(written, ensure_ascii=False, indent=2).encode()


def _written(identifier: str, prompt: PresetPrompt) -> dict[str, Any]:
    triggers = [word for word, each in _OCCASIONS.items() if each in (prompt.occasions or ())]
    return {
        "identifier": identifier,
        "name": prompt.name,
        "role": prompt.role,
        "system_prompt": prompt.slot is not None,
        **({"marker": True} if prompt.is_marker else {"content": prompt.text}),
        "injection_position": int(prompt.depth is not None),
        "injection_depth": 4 if prompt.depth is None else prompt.depth,
        "injection_order": prompt.order,
        # With none that Greenroom has, it was for impersonation.
        "injection_trigger": ["impersonate"] if prompt.occasions == () else triggers,
        "forbid_overrides": prompt.locked,
    }
