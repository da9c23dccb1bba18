"""Forms: one modal of text boxes, or several for more than one holds."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Self

import discord
from discord import ui

from bot.domain.message_splitting import message_length
from bot.engine.authoring.fields import Field
from bot.errors import NotAllowed, Refusal
from cogs.ui.errors import present_error
from cogs.ui.text import clip, respond
from cogs.ui.views import OwnedView

FORM_SECONDS = 3600  # Discord never says that a form was dismissed, so each must expire.
BOX = 4000  # the characters that one box holds
PIECE = 3000  # leaves room to write more
BOXES = 5  # in one modal
PAGES = 25

OnSubmit = Callable[[discord.Interaction, dict[str, str]], Awaitable[None]]


class Form(ui.Modal):
    """Up to five text boxes. `on_submit` gets each one's text, trimmed, under its key."""

    def __init__(self, title: str, fields: Sequence[Field], on_submit: OnSubmit) -> None:
        super().__init__(title=clip(title, 45), timeout=FORM_SECONDS)
        self._submit = on_submit
        self._user_id: int | None = None
        self._boxes = {field.key: _text_box(field) for field in fields}
        for field in fields:
            self.add_item(
                ui.Label(
                    text=clip(field.label, 45),
                    description=clip(field.hint, 100) or None,
                    component=self._boxes[field.key],
                )
            )

    async def open(self, interaction: discord.Interaction) -> None:
        self._user_id = interaction.user.id
        await interaction.response.send_modal(self)

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        if interaction.user.id != self._user_id:
            raise NotAllowed("This form is someone else's. Run the command to get your own.")
        return True

    async def on_submit(self, interaction: discord.Interaction, /) -> None:
        values = {key: (box.value or "").strip() for key, box in self._boxes.items()}
        await self._submit(interaction, values)

    async def on_error(  # type: ignore[override]
        self, interaction: discord.Interaction, error: Exception, /
    ) -> None:
        await present_error(interaction, error)


def _text_box(field: Field) -> ui.TextInput[Form]:
    limit = min(field.max_length, BOX)
    if len(field.default) > limit:
        # Shortening it to fit would lose the rest as soon as the form is sent.
        raise Refusal(f"{field.label} is longer than the {limit:,} characters that a form holds.")
    return ui.TextInput(
        custom_id=field.key,
        style=discord.TextStyle.paragraph if field.long else discord.TextStyle.short,
        default=field.default or None,
        required=field.required,
        max_length=limit,
    )


class LongForm:
    """Long text gets several boxes, and many boxes get pages.

    `on_submit` gets every field's whole text, whichever page was sent.
    """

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
