"""The builder's Voice section, which takes the place of its panel until Back is pressed."""

import io
from typing import Any, cast

import discord
from discord import ButtonStyle, ui

from bot.domain.cards import RULES, in_words, voice_from
from bot.domain.cards_voices import Voice, voice_of
from bot.engine.authoring.drafts import Draft
from bot.errors import Refusal
from cogs.ui.catalogue_preview import status
from cogs.ui.catalogue_wording import shown
from cogs.ui.context import actor_of, engine_of
from cogs.ui.text import CHOICE_COUNT, CHOICE_LENGTH, clip, plain, respond
from cogs.ui.views import Field, Form
from cogs.ui.views_buttons import Action, action, row

_BACK = Action("draft-keep")  # the builder's own


@action("draft-voice")
async def open_voice(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer()
    await _show(
        interaction, await engine_of(interaction).drafts.get(actor_of(interaction), draft_id)
    )


async def _show(interaction: discord.Interaction, draft: Draft) -> None:
    voice = voice_of(draft.card)
    embed = discord.Embed(
        title=shown(f"Voice: {draft.card.name}", 256), description=plain(in_words(voice))
    )
    if not draft.card.voice:
        embed.set_footer(text="A default, from the name and pronouns. Publishing fixes it.")
    options = [
        discord.SelectOption(label=clip(label, CHOICE_LENGTH), value=key, default=each == voice)
        for key, (each, label) in _suggested(interaction).items()
    ]
    # discord.py routes by custom id alone, so a select can last as the buttons do.
    custom_id = _choose.button(draft.id).custom_id
    controls = row(
        ui.Select(custom_id=custom_id, placeholder="Suggested voices", options=options),
        _sample.button(draft.id, label="Hear a sample", style=ButtonStyle.primary),
        _adjust.button(draft.id, label="Adjust"),
        _BACK.button(draft.id, label="Back"),
    )
    await interaction.edit_original_response(
        content=status(draft), embed=embed, attachments=[], view=controls
    )


def _suggested(interaction: discord.Interaction) -> dict[str, tuple[Voice, str]]:
    return {
        f"{each.voice.engine}:{each.voice.name}": (each.voice, each.description)
        for each in engine_of(interaction).speech.choices()[:CHOICE_COUNT]
    }


async def _save(interaction: discord.Interaction, draft_id: int, voice: Voice) -> None:
    await interaction.response.defer()
    drafts = engine_of(interaction).drafts
    await _show(interaction, await drafts.set_voice(actor_of(interaction), draft_id, voice))


@action("draft-voice-choose")
async def _choose(interaction: discord.Interaction, draft_id: int) -> None:
    key = "".join(cast(dict[str, Any], interaction.data).get("values", ()))
    if not (found := _suggested(interaction).get(key)):
        raise Refusal("That voice is no longer suggested. Press Back, then Voice.")
    await _save(interaction, draft_id, found[0])


@action("draft-voice-adjust")
async def _adjust(interaction: discord.Interaction, draft_id: int) -> None:
    card = (await engine_of(interaction).drafts.get(actor_of(interaction), draft_id)).card

    async def save(interaction: discord.Interaction, texts: dict[str, str]) -> None:
        await _save(interaction, draft_id, voice_from(texts))

    fields = [
        Field(
            key,
            key.capitalize(),
            str(value),
            required=key == "name",
            max_length=80,
            hint=f"It is {RULES[key]}",
        )
        for key, value in voice_of(card)
    ]
    await Form(f"Voice: {card.name}", fields, save).open(interaction)


@action("draft-voice-sample")
async def _sample(interaction: discord.Interaction, draft_id: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    sample = await engine_of(interaction).auditions.sample(actor_of(interaction), draft_id)
    text = f"“{plain(sample.words)}”\n-# {plain(in_words(sample.voice))}"
    await respond(interaction, text, file=discord.File(io.BytesIO(sample.ogg), "sample.ogg"))
