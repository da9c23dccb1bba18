"""/suggest: drafts of the player's next post, which only they see until they post one."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Self

import discord
from discord import app_commands, ui
from discord.ext import commands

from bot.domain.message_splitting import message_length, split_message
from bot.engine.authoring.fields import Field
from bot.engine.stories.suggestions import MAX_OUTLINE, Drafts, MovedOn
from bot.errors import DeliveryError, Refusal
from cogs.base_client import BaseClient
from cogs.outbound.requests import SentMessage
from cogs.ui.context import actor_of, client_of, engine_of, here
from cogs.ui.forms import Form
from cogs.ui.permissions import require_thread_posting
from cogs.ui.text import MESSAGE_LIMIT, clip, plain, respond, with_emphasis
from cogs.ui.views import OwnedView

DESCRIPTION_LIMIT = 4000


def quoted_post(name: str, text: str) -> list[str]:
    """Its messages, each a block quote to its end, so that no line can pass for the bot's own."""
    heading = f"✍️ **{plain(name)}:**\n>>> "
    room = MESSAGE_LIMIT - message_length(heading)
    # Escaped after the split, which could part a backslash from what it escapes.
    room = max(room // 2, room - (len(with_emphasis(text)) - len(text)) - 10)
    return [heading + with_emphasis(part) for part in split_message(text, room)]


class DraftsPanel(OwnedView):
    def __init__(self, user_id: int, drafts: Drafts, outline: str) -> None:
        super().__init__(user_id)
        self._outline = outline
        self._posting = asyncio.Lock()  # a double click posts once
        self._posted = False
        self._offer(drafts)

    @property
    def embed(self) -> discord.Embed:
        texts = self._drafts.texts
        shown = [clip(text, DESCRIPTION_LIMIT // len(texts) - 10) for text in texts]
        if len(texts) > 1:
            shown = [f"**{number}.** {text}" for number, text in enumerate(shown, 1)]
        footer = "Only you see this. Nothing is in the story until you post it."
        if any(not part.endswith(text) for part, text in zip(shown, texts, strict=True)):
            footer += " Edit shows the whole of a long draft."
        embed = discord.Embed(title="Your next post", description="\n\n".join(shown))
        return embed.set_footer(text=footer)

    def _offer(self, drafts: Drafts) -> None:
        self._drafts = drafts
        self.clear_items()
        kinds = (("Post", self._choose, discord.ButtonStyle.primary), ("Edit", self._edit, None))
        for row, (verb, act, style) in enumerate(kinds):
            for at in range(len(drafts.texts)):
                label = f"{verb} {at + 1}" if len(drafts.texts) > 1 else verb
                style = style or discord.ButtonStyle.secondary
                button: ui.Button[Self] = ui.Button(label=label, style=style, row=row)
                button.callback = partial(act, at)  # type: ignore[method-assign]
                self.add_item(button)
        self.add_item(self.again)

    async def _choose(self, at: int, interaction: discord.Interaction) -> None:
        await self._post(interaction, self._drafts.texts[at])

    async def _edit(self, at: int, interaction: discord.Interaction) -> None:
        async def submit(interaction: discord.Interaction, values: dict[str, str]) -> None:
            texts = list(self._drafts.texts)
            texts[at : at + 1] = [values["post"]]
            self._drafts = replace(self._drafts, texts=tuple(texts))  # in case it is refused
            try:
                await self._post(interaction, values["post"])
            except (Refusal, DeliveryError):
                if not self.is_finished():
                    await interaction.edit_original_response(embed=self.embed)
                raise

        hint = "Sending this form posts it."
        box = Field(
            "post", "Your post", self._drafts.texts[at], long=True, required=True, hint=hint
        )
        await Form("Edit, then post", [box], submit).open(interaction)

    async def _post(self, interaction: discord.Interaction, text: str) -> None:
        await interaction.response.defer()
        async with self._posting:
            if self._posted:
                raise Refusal("You have already posted one of those. /suggest writes new drafts.")
            try:
                await engine_of(interaction).stories.suggestions.post(
                    *(actor_of(interaction), here(interaction), self._drafts, text),
                    partial(self._show, interaction),
                )
            except MovedOn as moved:
                self._drafts = replace(self._drafts, head_id=moved.head_id)
                raise
            finally:
                if self._posted:
                    self.stop()
                    await interaction.edit_original_response(
                        content="Posted. /undo takes it back.", embed=None, view=None
                    )

    async def _show(self, interaction: discord.Interaction, name: str, text: str) -> Sequence[int]:
        sender, place_id = client_of(interaction).sender, here(interaction)
        sent = list[int]()
        try:
            for part in quoted_post(name, text):
                sent.append((await sender.notify(place_id, part)).id)
        except DeliveryError:
            for message_id in sent:
                with suppress(DeliveryError):
                    await sender.remove(place_id, SentMessage(message_id))
            raise
        self._posted = True
        return sent

    @ui.button(label="Try again", row=2)
    async def again(self, interaction: discord.Interaction, _: ui.Button[Self]) -> None:
        await interaction.response.defer()
        drafts = await engine_of(interaction).stories.suggestions.draft(
            actor_of(interaction), here(interaction), self._outline
        )
        async with self._posting:
            if not self._posted:
                self._offer(drafts)
                await interaction.edit_original_response(embed=self.embed, view=self)


class SuggestCommands(commands.Cog):
    @app_commands.command(description="Get drafts of your next post, which only you see")
    @app_commands.describe(outline="What you want to say or do, to have it written out")
    async def suggest(
        self,
        interaction: discord.Interaction,
        outline: app_commands.Range[str, 1, MAX_OUTLINE] | None = None,
    ) -> None:
        require_thread_posting(interaction)
        await interaction.response.defer(ephemeral=True)
        drafts = await engine_of(interaction).stories.suggestions.draft(
            actor_of(interaction), here(interaction), outline or ""
        )
        panel = DraftsPanel(interaction.user.id, drafts, outline or "")
        await respond(interaction, embed=panel.embed, view=panel)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(SuggestCommands())
