"""The character builder's forms, and forms for more than a modal holds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import discord
from discord import ui

from bot.domain.cards import Card
from bot.domain.markup import message_length
from bot.domain.names import MAX_NAME
from bot.engine.authoring.drafts import LOOKS, SAMPLING, greeting_key, texts_of
from bot.errors import Refusal
from cogs.ui.text import clip, respond
from cogs.ui.views import Field, Form, OnSubmit, OwnedView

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

BOX = 4000
PIECE = 3000  # leaves room to write more
BOXES = 5
PAGES = 25


# The builder's forms: which parts of a card each one holds, and what it says about them.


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
        max_length=LOOKS["appearance"],
        hint="What never changes: age, build, face, hair, usual clothes. No pose or place",
    ),
    Field(
        "art_style",
        "Art style",
        max_length=LOOKS["art_style"],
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
    ),
    "Model": [
        Field(
            key,
            key.replace("_", " ").capitalize(),
            max_length=12,
            hint=f"{least} to {most}; empty for the default",
        )
        for key, (least, most) in SAMPLING.items()
    ],
}


def essentials(card: Card) -> list[Field]:
    return _filled(_ESSENTIALS, card)


def looks_fields(card: Card) -> list[Field]:
    return _filled(_LOOKS, card)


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


# Forms for more than a modal holds: long text gets several boxes, and many boxes get pages.


def pieces(text: str) -> list[str]:
    """They join up to `text` exactly, and break between paragraphs where they can."""
    if message_length(text) <= BOX:
        return [text]
    found = []
    while message_length(head := text[: PIECE + 1]) > PIECE:
        head = head[: PIECE if message_length(head) <= BOX else PIECE // 2]
        breaks = (head.rfind(gap, len(head) // 2) for gap in ("\n\n", "\n", " "))
        end = next((at + 1 for at in breaks if at > 0), len(head))
        found.append(text[:end])
        text = text[end:]
    return [*found, text]


def _rewritten(piece: str, typed: str) -> str:
    """A form trims its text and changes line ends, neither of which is an edit."""
    if typed.replace("\r\n", "\n") == piece.strip().replace("\r\n", "\n"):
        return piece
    before, after = piece[: len(piece) - len(piece.lstrip())], piece[len(piece.rstrip()) :]
    return before + typed + after if typed else ""


class LongForm:
    """`on_submit` gets every field's whole text, whichever page was sent."""

    def __init__(self, title: str, fields: Sequence[Field], on_submit: OnSubmit) -> None:
        self._title = title
        self._on_submit = on_submit
        self._fields = fields
        self._pieces = {field.key: pieces(field.default) for field in fields}
        boxes = [(field, at) for field in fields for at in range(len(self._pieces[field.key]))]
        self._pages = [boxes[at : at + BOXES] for at in range(0, len(boxes), BOXES)]

    @property
    def one_page(self) -> bool:
        return len(self._pages) == 1

    async def open(self, interaction: discord.Interaction) -> None:
        if self.one_page:
            await self.open_page(interaction, 0)
        elif len(self._pages) > PAGES:
            raise Refusal("That is too long to edit here. Export it, edit the file and install it.")
        else:
            labels = [
                f"{self._box(*page[0]).label} to {self._box(*page[-1]).label}"
                if len(page) > 1
                else self._box(*page[0]).label
                for page in self._pages
            ]
            chooser = _Chooser(interaction.user.id, self, labels)
            await respond(
                interaction, "This takes more than one form. Choose a part.", view=chooser
            )

    async def open_page(self, interaction: discord.Interaction, number: int) -> None:
        page = self._pages[number]
        boxes = [self._box(field, at) for field, at in page]

        async def submit(interaction: discord.Interaction, values: dict[str, str]) -> None:
            for (field, at), box in zip(page, boxes, strict=True):
                own = self._pieces[field.key]
                own[at] = _rewritten(own[at], values[box.key])
            whole = {key: "".join(own) for key, own in self._pieces.items()}
            await self._on_submit(interaction, whole)

        await Form(self._title, boxes, submit).open(interaction)

    def _box(self, field: Field, at: int) -> Field:
        own = self._pieces[field.key]
        text = own[at].strip()
        if len(own) > 1:
            label = f"{field.label} ({at + 1}/{len(own)})"
            field = replace(field, key=f"{field.key}:{at}", label=label, required=False)
        # An installed card may hold more, or more lines, than the builder would have let in.
        limit = max(field.max_length, min(message_length(text), BOX))
        return replace(field, default=text, max_length=limit, long=field.long or "\n" in text)


class _Chooser(OwnedView):
    def __init__(self, user_id: int, form: LongForm, labels: list[str]) -> None:
        super().__init__(user_id)
        self._form = form
        for number, label in enumerate(labels):
            self.choose.add_option(label=clip(label, 100), value=str(number))

    @ui.select(placeholder="Part to edit")
    async def choose(self, interaction: discord.Interaction, select: ui.Select[Self]) -> None:
        await self._form.open_page(interaction, int(select.values[0]))
