"""The builder: one private panel that shows a draft. Its buttons outlive a restart."""

from collections.abc import Awaitable, Callable, Sequence

import discord
from discord import ButtonStyle

from bot.domain.cards import voice_in_words, voice_of
from bot.domain.held_pictures import with_short_names
from bot.domain.markup import readable
from bot.domain.realms import Actor
from bot.domain.safety.minors import restriction
from bot.engine.authoring.drafts import SAMPLING_FIELDS, Draft, texts_of
from bot.engine.authoring.fields import SECTIONS, Field, section_fields
from bot.prompt.macros import Macros, fields_of
from cogs.ui.catalogue import announcement, draft_status, play_row, size_of
from cogs.ui.character_builder_panels import open_looks, open_voice
from cogs.ui.context import actor_of, engine_of
from cogs.ui.files import MAX_PICTURE_BYTES, downloaded, picture_box, picture_file
from cogs.ui.forms import Form, LongForm
from cogs.ui.text import clip, plain, plain_within
from cogs.ui.views import action, row, show_pages

_READ = 8000  # characters of a field, of which markup may take most
_EXCERPT = 450  # eleven of these stay within an embed's 6,000 characters

Revise = Callable[[Actor, dict[str, str]], Awaitable[Draft]]


async def show_panel(interaction: discord.Interaction, draft: Draft, note: str = "") -> None:
    """Defer the interaction first."""
    embed = _preview(draft)
    files = [picture_file(draft.png)] if draft.png else []
    embed.set_thumbnail(url=files[0].uri if files else None)
    buttons = row(
        *(
            _section.button(draft.id, at, label=label, row=at // 5)
            for at, label in enumerate(SECTIONS)
        ),
        _picture.button(draft.id, label="Picture", row=1),
        open_looks.button(draft.id, label="Looks", row=1),
        open_voice.button(draft.id, label="Voice", row=1),
        _test.button(draft.id, label="Test reply", style=ButtonStyle.primary, row=2),
        _publish.button(draft.id, label="Publish", style=ButtonStyle.success, row=2),
        _ask_to_discard.button(draft.id, label="Discard", style=ButtonStyle.danger, row=2),
    )
    await interaction.edit_original_response(
        content=f"{draft_status(draft)}\n{note}".strip(),
        embed=embed,
        attachments=files,
        view=buttons,
    )


def _preview(draft: Draft) -> discord.Embed:
    card, texts = draft.card, texts_of(draft.card)
    macros = Macros(card.called, draft.author.actor.name, fields=fields_of(card))
    embed = discord.Embed(
        title=plain_within(card.name, 256), description=plain_within(card.tagline, 300) or None
    )
    parts = {
        "Description": card.description,
        "Personality": card.personality,
        "Speaking style": card.speaking_style,
        "Boundaries": card.boundaries,
        "Scenario": card.scenario,
        "Greeting": card.greetings[0] if card.greetings else "",
        "Examples": card.examples,
        "Appearance": card.appearance,
        "Tags": texts["tags"],
        "Model": ", ".join(
            f"{key.replace('_', ' ')} {texts[key]}"
            for key in ("model", "preset", "style", *SAMPLING_FIELDS)
            if texts.get(key)
        ),
    }
    for label, text in parts.items():
        text = macros.for_readers(with_short_names(text)[:_READ])
        if text := (readable(text) if label == "Greeting" else text).strip():
            # A greeting is a scene, so its italics are shown as players will see them.
            value = clip(text, _EXCERPT) if label == "Greeting" else plain_within(text, _EXCERPT)
            embed.add_field(name=label, value=value, inline=False)
    embed.add_field(
        name="Voice", value=plain_within(voice_in_words(voice_of(card)), _EXCERPT), inline=False
    )
    return embed.set_footer(text=size_of(card))


def draft_form(title: str, fields: Sequence[Field], revise: Revise) -> LongForm:
    async def save(interaction: discord.Interaction, texts: dict[str, str]) -> None:
        # The panel that opened the form is updated. Any other message is left as it is.
        on_panel = bool(interaction.message and interaction.message.embeds)
        await interaction.response.defer(ephemeral=True, thinking=not on_panel)
        await show_panel(interaction, await revise(actor_of(interaction), texts))

    return LongForm(title, fields, save)


async def set_picture(
    interaction: discord.Interaction, draft_id: int, file: discord.Attachment
) -> Draft:
    async with downloaded(file, MAX_PICTURE_BYTES) as data:
        drafts = engine_of(interaction).authoring.drafts
        return await drafts.set_picture(actor_of(interaction), draft_id, data)


async def publish_draft(interaction: discord.Interaction, draft_id: int) -> None:
    """Defer the interaction first."""
    card = (await _draft(interaction, draft_id)).card
    published = await engine_of(interaction).authoring.drafts.publish(
        actor_of(interaction), draft_id
    )
    told = f"{announcement(published)}\n{plain(restriction(card))}".strip()
    await interaction.edit_original_response(
        content=told, embed=None, attachments=[], view=play_row(published.entry)
    )


async def _draft(interaction: discord.Interaction, draft_id: int) -> Draft:
    return await engine_of(interaction).authoring.drafts.get(actor_of(interaction), draft_id)


@action("draft-section")
async def _section(interaction: discord.Interaction, draft_id: int, position: int) -> None:
    draft, section = await _draft(interaction, draft_id), list(SECTIONS)[position]
    drafts = engine_of(interaction).authoring.drafts
    await draft_form(
        f"{section}: {draft.card.name}",
        section_fields(section, draft.card, drafts.allowed_models),
        lambda actor, texts: drafts.revise(actor, draft_id, texts),
    ).open(interaction)


@action("draft-picture")
async def _picture(interaction: discord.Interaction, draft_id: int) -> None:
    await _draft(interaction, draft_id)

    async def save(interaction: discord.Interaction, _: dict[str, str]) -> None:
        await interaction.response.defer()
        await show_panel(interaction, await set_picture(interaction, draft_id, upload.values[0]))

    form = Form("Picture", [], save)
    upload = picture_box(form, "A square one looks best")
    await form.open(interaction)


@action("draft-test")
async def _test(interaction: discord.Interaction, draft_id: int) -> None:
    draft = await _draft(interaction, draft_id)

    async def ask(interaction: discord.Interaction, values: dict[str, str]) -> None:
        await interaction.response.defer(ephemeral=True, thinking=True)
        assistant, actor = engine_of(interaction).authoring.assistant, actor_of(interaction)
        tested, reply = await assistant.test_reply(actor, draft_id, values["post"])
        lines = [f"**{plain(actor.name)}**", values["post"], f"\n**{plain(tested.card.name)}**"]
        await show_pages(interaction, "Test reply", [*lines, reply])

    post = Field(
        "post",
        "Your message",
        "Hello. What is going on here?",
        long=True,
        required=True,
        max_length=1000,
        hint="What a player might write after the first greeting",
    )
    await Form(f"Test {draft.card.name}", [post], ask).open(interaction)


@action("draft-publish")
async def _publish(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer()
    await publish_draft(interaction, draft_id)


@action("draft-ask-discard")
async def _ask_to_discard(interaction: discord.Interaction, draft_id: int) -> None:
    await _draft(interaction, draft_id)
    await interaction.response.edit_message(
        content="Discard this draft? Whatever you have not published will be lost.",
        view=row(
            _discard.button(draft_id, label="Discard", style=ButtonStyle.danger),
            _keep.button(draft_id, label="Keep editing"),
        ),
    )


@action("draft-discard")
async def _discard(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).authoring.drafts.discard(actor_of(interaction), draft_id)
    await interaction.edit_original_response(
        content="Discarded the draft.", embed=None, attachments=[], view=None
    )


@action("draft-keep")
async def _keep(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer()
    await show_panel(interaction, await _draft(interaction, draft_id))
