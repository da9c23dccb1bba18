"""The builder's Looks and Voice sections. Each takes its panel's place until Back is pressed."""

import io
import logging
from typing import Any, cast

import discord
from discord import ButtonStyle, ui

from bot.domain.cards import Voice, voice_from, voice_in_words, voice_of
from bot.engine.authoring.drafts import Draft
from bot.engine.authoring.fields import looks_fields, voice_fields
from bot.engine.authoring.reference_images import CANDIDATES_KEPT, DraftImages
from bot.engine.images.generate import EXTRA
from bot.errors import ModelError, Refusal
from cogs.ui.catalogue import draft_status
from cogs.ui.context import actor_of, engine_of, outlast_a_stop
from cogs.ui.files import MAX_PICTURE_BYTES, downloaded, picture_box, picture_file
from cogs.ui.forms import Form, LongForm
from cogs.ui.text import CHOICE_COUNT, CHOICE_LENGTH, clip, counted, plain, plain_within, respond
from cogs.ui.views import Action, action, agrees_to_pay, row, showing_progress

log = logging.getLogger(__name__)

_BACK = Action("draft-keep")  # the builder's own
_CANDIDATES_IN_A_ROW = 3


# Looks.


@action("draft-looks")
async def open_looks(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer()
    await _show_looks(interaction, draft_id)


async def _images(interaction: discord.Interaction, draft_id: int) -> DraftImages:
    return await engine_of(interaction).authoring.reference_images.get(
        actor_of(interaction), draft_id
    )


async def _show_looks(interaction: discord.Interaction, draft_id: int) -> None:
    images = await _images(interaction, draft_id)
    embed, png = _looks_embed(images), images.reference or images.draft.png
    files = [picture_file(png, "reference")] if png else []
    embed.set_image(url=files[0].uri if files else None)
    buttons = [
        _describe.button(draft_id, label="Describe", style=ButtonStyle.primary),
        _upload.button(draft_id, label="Upload a reference"),
        _generate.button(draft_id, label="Generate candidates"),
    ]
    if images.candidates:
        buttons.append(_candidates.button(draft_id, label="See candidates"))
    if png != images.draft.png:
        buttons.append(_use_portrait.button(draft_id, label="Go back to the portrait", row=1))
        buttons.append(_make_portrait.button(draft_id, label="Make it the portrait too", row=1))
    buttons.append(_BACK.button(draft_id, label="Back", row=1))
    await interaction.edit_original_response(
        content=draft_status(images.draft), embed=embed, attachments=files, view=row(*buttons)
    )


def _looks_embed(images: DraftImages) -> discord.Embed:
    card, portrait = images.draft.card, images.draft.png
    if images.reference and images.reference != portrait:
        reference = "The one below. The portrait is another picture."
    else:
        reference = "The portrait." if portrait else "None yet. Upload one, or generate candidates."
    embed = discord.Embed(
        title=plain_within(f"Looks: {card.name}", 256),
        description="Every /picture of this character starts from what is here.",
    )
    parts = {
        "Appearance": card.appearance.strip() or "Not written yet.",
        "Art style": card.art_style.strip() or "Not written yet.",
        "Expressions": ", ".join(images.expressions),
        "Reference picture": reference,
    }
    for label, text in parts.items():
        if text:
            embed.add_field(name=label, value=plain_within(text, 1024), inline=False)
    return embed


@action("draft-looks-describe")
async def _describe(interaction: discord.Interaction, draft_id: int) -> None:
    drafts = engine_of(interaction).authoring.drafts
    card = (await drafts.get(actor_of(interaction), draft_id)).card

    async def save(interaction: discord.Interaction, texts: dict[str, str]) -> None:
        await interaction.response.defer()
        await drafts.revise(actor_of(interaction), draft_id, texts)
        await _show_looks(interaction, draft_id)

    await LongForm(f"Looks: {card.name}", looks_fields(card), save).open(interaction)


@action("draft-looks-upload")
async def _upload(interaction: discord.Interaction, draft_id: int) -> None:
    await engine_of(interaction).authoring.drafts.get(actor_of(interaction), draft_id)

    async def save(interaction: discord.Interaction, _: dict[str, str]) -> None:
        await interaction.response.defer()
        async with downloaded(upload.values[0], MAX_PICTURE_BYTES) as data:
            await engine_of(interaction).authoring.reference_images.upload(
                actor_of(interaction), draft_id, data
            )
        await _show_looks(interaction, draft_id)

    form = Form("Reference picture", [], save)
    upload = picture_box(form, "Show the character alone, with the face in view")
    await form.open(interaction)


@action("draft-looks-reset")
async def _use_portrait(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).authoring.reference_images.use_portrait(
        actor_of(interaction), draft_id
    )
    await _show_looks(interaction, draft_id)


@action("draft-looks-portrait")
async def _make_portrait(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer()
    await engine_of(interaction).authoring.reference_images.make_portrait(
        actor_of(interaction), draft_id
    )
    await _show_looks(interaction, draft_id)


@action("draft-looks-generate")
async def _generate(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    candidates, actor = engine_of(interaction).authoring.candidates, actor_of(interaction)
    count = await candidates.on_offer(actor, draft_id)
    extra = f"set of {counted(count, EXTRA)}" if count > 1 else EXTRA
    if not await agrees_to_pay(interaction, extra, count * candidates.price):
        return
    outlast_a_stop(interaction)
    async with showing_progress(interaction.edit_original_response) as on_progress:
        drawn, error = await candidates.draw(actor, draft_id, count, on_progress)
    if isinstance(error, ModelError):
        log.error("%s %s", error, error.remedy)
    if interaction.is_expired():
        return  # they wait under See candidates
    note = ""
    if error:
        outcome = (
            f"Only {drawn} of {count} could be made" if drawn else "There are no new candidates"
        )
        paid = ", and you paid for no more" if drawn else ", and you paid nothing"
        note = f"{outcome}{paid if candidates.price else ''}. {plain(str(error))}"
    if drawn:
        await _show_candidates(interaction, draft_id, note)
    else:
        await interaction.edit_original_response(content=note)


@action("draft-looks-candidates")
async def _candidates(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer()
    await _show_candidates(interaction, draft_id)


async def _show_candidates(interaction: discord.Interaction, draft_id: int, note: str = "") -> None:
    images = await _images(interaction, draft_id)
    embeds, files, buttons = [], [], []
    for at, (candidate_id, png) in enumerate(images.candidates.items()):
        files.append(picture_file(png, f"candidate-{at + 1}"))
        embeds.append(discord.Embed(title=f"Candidate {at + 1}").set_image(url=files[-1].uri))
        options = {
            "label": f"Use {at + 1}",
            "style": ButtonStyle.primary,
            "row": at // _CANDIDATES_IN_A_ROW,
        }
        buttons.append(_choose_candidate.button(draft_id, candidate_id, **options))
    buttons.append(
        open_looks.button(draft_id, label="Back", row=CANDIDATES_KEPT // _CANDIDATES_IN_A_ROW)
    )
    advice = (
        f"Choose the reference picture for **{plain(images.draft.card.name)}**. "
        f"The draft keeps the latest {CANDIDATES_KEPT} candidates until you publish."
    )
    await interaction.edit_original_response(
        content=f"{note}\n{advice}".strip(), embeds=embeds, attachments=files, view=row(*buttons)
    )


@action("draft-looks-choose")
async def _choose_candidate(
    interaction: discord.Interaction, draft_id: int, candidate_id: int
) -> None:
    await interaction.response.defer()
    await engine_of(interaction).authoring.reference_images.choose(
        actor_of(interaction), draft_id, candidate_id
    )
    await _show_looks(interaction, draft_id)


# Voice.


@action("draft-voice")
async def open_voice(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer()
    await _show_voice(
        interaction,
        await engine_of(interaction).authoring.drafts.get(actor_of(interaction), draft_id),
    )


async def _show_voice(interaction: discord.Interaction, draft: Draft) -> None:
    voice = voice_of(draft.card)
    embed = discord.Embed(
        title=plain_within(f"Voice: {draft.card.name}", 256),
        description=plain(voice_in_words(voice)),
    )
    if not draft.card.voice:
        embed.set_footer(text="A default, from the name and pronouns. Publishing fixes it.")
    options = [
        discord.SelectOption(label=clip(label, CHOICE_LENGTH), value=key, default=each == voice)
        for key, (each, label) in _suggested_voices(interaction).items()
    ]
    # discord.py routes by custom id alone, so a select can last as the buttons do.
    custom_id = _choose_voice.button(draft.id).custom_id
    controls = row(
        ui.Select(custom_id=custom_id, placeholder="Suggested voices", options=options),
        _sample.button(draft.id, label="Hear a sample", style=ButtonStyle.primary),
        _adjust.button(draft.id, label="Adjust"),
        _BACK.button(draft.id, label="Back"),
    )
    await interaction.edit_original_response(
        content=draft_status(draft), embed=embed, attachments=[], view=controls
    )


def _suggested_voices(interaction: discord.Interaction) -> dict[str, tuple[Voice, str]]:
    return {
        f"{each.voice.engine}:{each.voice.name}": (each.voice, each.description)
        for each in engine_of(interaction).speech.choices()[:CHOICE_COUNT]
    }


async def _save_voice(interaction: discord.Interaction, draft_id: int, voice: Voice) -> None:
    await interaction.response.defer()
    drafts = engine_of(interaction).authoring.drafts
    await _show_voice(interaction, await drafts.set_voice(actor_of(interaction), draft_id, voice))


@action("draft-voice-choose")
async def _choose_voice(interaction: discord.Interaction, draft_id: int) -> None:
    key = "".join(cast(dict[str, Any], interaction.data).get("values", ()))
    if not (found := _suggested_voices(interaction).get(key)):
        raise Refusal("That voice is no longer suggested. Press Back, then Voice.")
    await _save_voice(interaction, draft_id, found[0])


@action("draft-voice-adjust")
async def _adjust(interaction: discord.Interaction, draft_id: int) -> None:
    card = (await engine_of(interaction).authoring.drafts.get(actor_of(interaction), draft_id)).card

    async def save(interaction: discord.Interaction, texts: dict[str, str]) -> None:
        await _save_voice(interaction, draft_id, voice_from(texts))

    await Form(f"Voice: {card.name}", voice_fields(card), save).open(interaction)


@action("draft-voice-sample")
async def _sample(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    sample = await engine_of(interaction).authoring.voice_samples.sample(
        actor_of(interaction), draft_id
    )
    text = f"“{plain(sample.words)}”\n-# {plain(voice_in_words(sample.voice))}"
    await respond(interaction, text, file=discord.File(io.BytesIO(sample.ogg), "sample.ogg"))
