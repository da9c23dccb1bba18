"""The form in which a character is written: its sections, and each field's label and hint."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.domain.arcs import START_RULES
from bot.domain.cards import VOICE_RULES, Card, voice_of
from bot.domain.names import MAX_NAME
from bot.engine.authoring.drafts import LOOKS_FIELDS, SAMPLING_FIELDS, greeting_key, texts_of

HINTS = {
    "description": "Who they are: looks, past, what they want. {{user}} stands for the player",
    "personality": "How they think and treat people",
    "speaking_style": "How they talk",
    "boundaries": "What they never do, and what stays out of their stories",
    "scenario": "Where and how they meet the player",
    "greeting": "The first scene. Give the player something to do",
    "examples": "Lines that begin {{user}}: and {{char}}:, with <START> between exchanges",
    "tags": "Separated by commas, for browsing",
    "tagline": "One line for /characters. The model never sees it",
}


@dataclass(frozen=True)
class Field:
    """One text box of a form."""

    key: str
    label: str
    default: str = ""
    long: bool = False
    required: bool = False
    max_length: int = 4000
    hint: str = ""


def _prose(key: str, label: str, hint: str = "") -> Field:
    return Field(key, label, long=True, hint=hint or HINTS[key])


_DESCRIPTION = _prose("description", "Description")
_PERSONALITY = _prose("personality", "Personality")
_SCENARIO = _prose("scenario", "Scenario")
_NAME = Field("name", "Name", required=True, max_length=MAX_NAME)

_ESSENTIALS = (
    *(_NAME, _DESCRIPTION, _PERSONALITY, _SCENARIO),
    _prose(greeting_key(0), "Greeting", HINTS["greeting"]),
)

_LOOKS = (
    Field(
        "appearance",
        "Appearance",
        long=True,
        max_length=LOOKS_FIELDS["appearance"],
        hint="What never changes: age, build, face, hair, usual clothes. No pose or place",
    ),
    Field(
        "art_style",
        "Art style",
        max_length=LOOKS_FIELDS["art_style"],
        hint="Such as: ink and watercolour, in muted colours",
    ),
)

# Buttons carry a section's position, so add new ones at the end.
SECTIONS: dict[str, Sequence[Field]] = {
    "Profile": (
        _NAME,
        Field("nickname", "Nickname", max_length=MAX_NAME, hint="What {{char}} stands for"),
        Field("tagline", "Tagline", max_length=200, hint=HINTS["tagline"]),
        Field("tags", "Tags", max_length=500, hint=HINTS["tags"]),
        _prose("creator_notes", "Creator's notes", "For people. The model never sees them"),
    ),
    "Character": (
        *(_DESCRIPTION, _PERSONALITY),
        *(_prose("speaking_style", "Speaking style"), _prose("boundaries", "Boundaries")),
    ),
    "Scene": (_SCENARIO, _prose("examples", "Examples")),
    "Greetings": (),
    "Instructions": (
        _prose("system_prompt", "System prompt", "Replaces the default; {{original}} includes it"),
        _prose("post_history", "Post-history instructions", "Sent after the story so far"),
        Field("preset", "Preset", max_length=MAX_NAME, hint="Its name. Empty for the server's"),
        Field(
            "style", "Style", max_length=20, hint="chat, scene or novel. Empty to go by the card"
        ),
    ),
    "Model": [
        Field(
            key,
            key.replace("_", " ").capitalize(),
            max_length=12,
            hint=f"{least} to {most}; empty for the default",
        )
        for key, (least, most) in SAMPLING_FIELDS.items()
    ],
    "Relationship": [
        Field(key, f"{key.capitalize()} at the start", max_length=20, hint=f"Empty, or {rule}")
        for key, rule in START_RULES.items()
    ],
}


def essentials(card: Card) -> list[Field]:
    return _filled(_ESSENTIALS, card)


def looks_fields(card: Card) -> list[Field]:
    return _filled(_LOOKS, card)


def voice_fields(card: Card) -> list[Field]:
    return [
        Field(
            key,
            key.capitalize(),
            str(value),
            required=key == "name",
            max_length=80,
            hint=f"It is {VOICE_RULES[key]}",
        )
        for key, value in voice_of(card)
    ]


def section_fields(section: str, card: Card, models: Sequence[str]) -> list[Field]:
    fields = list(SECTIONS[section])
    if section == "Greetings":
        count = len(card.greetings)
        fields = [
            _prose(greeting_key(at), f"Greeting {at + 1}", "Empty it to remove it")
            for at in range(count)
        ]
        fields.append(_prose(greeting_key(count), "New greeting", HINTS["greeting"]))
    elif section == "Model" and (models or card.model):
        hint = f"Empty for the usual one. Allowed: {', '.join(models) or 'no other'}"
        fields.insert(0, Field("model", "Model", max_length=200, hint=hint))
    return _filled(fields, card)


def _filled(fields: Sequence[Field], card: Card) -> list[Field]:
    texts = texts_of(card)
    return [replace(field, default=texts.get(field.key, "")) for field in fields]
