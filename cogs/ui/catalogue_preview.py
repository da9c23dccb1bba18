import discord

from bot.domain.cards import in_words
from bot.domain.cards_voices import voice_of
from bot.engine.authoring.drafts import Draft
from bot.engine.authoring.drafts_texts import SAMPLING, texts_of
from bot.prompt.macros import Macros
from cogs.ui.catalogue_wording import shown, size_of
from cogs.ui.text import clip

_EXCERPT = 450  # eleven of these stay within an embed's 6,000 characters


def status(draft: Draft) -> str:
    if draft.entry and draft.entry.retired:
        return "**Draft** of a retired character. Publishing brings them back to the catalogue."
    if draft.overtaken:
        return (
            "**Draft.** Another version was published after you began it. Publishing replaces "
            "that one, which stays in the history."
        )
    if draft.entry and not draft.edited:
        return "This is the published version. Changes go to a draft until you publish."
    return "**Draft**, saved as you go. Players see nothing of it until you publish."


def preview(draft: Draft) -> discord.Embed:
    card, texts = draft.card, texts_of(draft.card)
    macros = Macros(card.called, draft.author.actor.name)
    embed = discord.Embed(title=shown(card.name, 256), description=shown(card.tagline, 300) or None)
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
            for key in ("model", *SAMPLING)
            if texts.get(key)
        ),
    }
    for label, text in parts.items():
        if text := macros.for_readers(text[: 2 * _EXCERPT]).strip():
            # A greeting is a scene, so its italics are shown as players will see them.
            value = clip(text, _EXCERPT) if label == "Greeting" else shown(text, _EXCERPT)
            embed.add_field(name=label, value=value, inline=False)
    embed.add_field(name="Voice", value=shown(in_words(voice_of(card)), _EXCERPT), inline=False)
    return embed.set_footer(text=size_of(card))
