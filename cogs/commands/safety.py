"""/safety: a player's own limits, the question of their age, and reports that labels file."""

from contextlib import suppress

import discord
from cachetools import TTLCache
from discord import app_commands
from discord.ext import commands

from bot.domain.safety.ratings import Rating
from bot.errors import GreenroomError
from cogs.base_client import BaseClient
from cogs.ui.context import actor_of, engine_of, outlast_a_stop
from cogs.ui.reports import ReportPoster
from cogs.ui.text import plain, respond
from cogs.ui.views import action, row

ASK_AGAIN_SECONDS = 3600


class SafetyCommands(commands.Cog):
    def __init__(self, poster: ReportPoster) -> None:
        self._poster = poster
        self._asked: TTLCache[int, bool] = TTLCache(10_000, ASK_AGAIN_SECONDS)

    @app_commands.command(description="Your age, your highest rating and break reminders")
    @app_commands.describe(
        adult="Confirm that you are 18 or older, or take that back",
        ceiling="The highest rating for any story that you play in",
        break_minutes="Remind you after this many minutes of play, 15 or more; 0 for never",
    )
    async def safety(
        self,
        interaction: discord.Interaction,
        adult: bool | None = None,
        ceiling: Rating | None = None,
        break_minutes: app_commands.Range[int, 0, 480] | None = None,
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        engine, actor = engine_of(interaction), actor_of(interaction)
        chosen = await engine.safety.wellbeing.choose(actor, adult, ceiling, break_minutes)
        chosen["A new story here"] = (await engine.safety.ratings.of_actor(actor)).described
        lines = [f"**{name}:** {plain(value)}" for name, value in chosen.items()]
        await respond(interaction, "\n".join([*lines, "-# Your choices hold in every server."]))
        await self._mention_age(interaction)

    @commands.Cog.listener()
    async def on_app_command_completion(
        self, interaction: discord.Interaction, command: object
    ) -> None:
        """A command's answer is the one private way to a member that needs no DM."""
        if interaction.response.type is discord.InteractionResponseType.modal:
            return
        if command is not self.safety and not interaction.client.is_closed():
            outlast_a_stop(interaction)
            with suppress(discord.HTTPException, GreenroomError):  # /safety still has it
                await self._mention_age(
                    interaction, lately_asked=interaction.user.id in self._asked
                )

    @commands.Cog.listener()
    async def on_ready(self) -> None:
        await self._poster.post_waiting()

    async def _mention_age(
        self, interaction: discord.Interaction, *, lately_asked: bool = False
    ) -> None:
        notice = await engine_of(interaction).safety.wellbeing.ages.notice(interaction.user.id)
        if notice and not (notice.asks and lately_asked):
            answers = row(
                answer_age.button(0, label="I am 18 or older"),
                answer_age.button(1, label="I am under 18"),
            )
            if notice.asks:
                self._asked[interaction.user.id] = True
            await respond(interaction, notice.text, view=answers if notice.asks else None)


@action("age")
async def answer_age(interaction: discord.Interaction, under_18: int) -> None:
    await interaction.response.defer(ephemeral=True, thinking=True)
    ages = engine_of(interaction).safety.wellbeing.ages
    await respond(interaction, await ages.answer(actor_of(interaction), under_18=bool(under_18)))


async def setup(bot: BaseClient) -> None:
    poster = ReportPoster(bot)
    bot.engine.events.report_filed.listen(poster.post_waiting)
    await bot.add_cog(SafetyCommands(poster))
