"""/admin: a server's settings, bound channels, reports, blocks, audit log and spending."""

import asyncio
import io
import re
from typing import Literal

import discord
from discord import app_commands
from discord.app_commands import Range
from discord.ext import commands

from bot.app import Engine
from bot.charts.charts import draw_usage
from bot.domain.budgets import Ceilings, millionths
from bot.domain.reports import MAX_REASON
from bot.domain.safety.ratings import Rating
from bot.domain.timelines import Binding
from bot.engine.budgets.usage import Overview, Whose
from bot.errors import Refusal
from bot.store.audit import AuditEntry
from cogs.base_client import BaseClient
from cogs.ui import autocomplete, shares
from cogs.ui.bindings import bound_characters, who_answers
from cogs.ui.chat import chat_offer
from cogs.ui.context import actor_of, client_of, here, place_of
from cogs.ui.keys import REQUIRED, ask_for_key
from cogs.ui.reports import location_of, open_report, reporter_of
from cogs.ui.server_settings import settings_embed
from cogs.ui.text import clip, plain, respond
from cogs.ui.views import add_ledger, refill_told, row, show_pages

MAX_PLAY_CHANNELS = 40  # as many as an embed's field can name
REPORTS_LISTED = 15
USAGE_CHART = "usage.png"

_REFERENCE = re.compile(r"(<(?:@&?|#)\d+>)")


@app_commands.default_permissions(manage_guild=True)
class AdminCommands(commands.GroupCog, name="admin", description="Run Greenroom in this server"):
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        if self.app_command:  # the guild_only decorator would register `contexts` as well
            self.app_command.guild_only = True

    @app_commands.command(description="See or change this server's settings")
    @app_commands.describe(
        rating="The highest rating for stories here",
        platonic="Keep romance out of every story",
        block_terms="Words or phrases to keep out of stories, comma-separated; word* for "
        "any ending",
        unblock_terms="Terms to allow again, comma-separated; * for all",
        member_characters="Let members play private characters of their own, with /mycharacter",
        author_role="A role that may share its characters with the server without approval",
        clear_author_role="Have every member ask before sharing a character",
        share_over_mcp="Let AI assistants outside this server read admins' published characters "
        "and worlds",
        admin_role="A role that may use the admin commands",
        clear_admin_role="Go back to Manage Server alone",
        report_channel="The moderators' channel, where reports are posted",
        clear_report_channel="Post reports nowhere; they wait in /admin reports",
        play_channel="Add a channel to those where /play is allowed, or take it off again",
        play_anywhere="Allow /play in every channel again",
    )
    async def settings(
        self,
        interaction: discord.Interaction,
        rating: Rating | None = None,
        platonic: bool | None = None,
        block_terms: str = "",
        unblock_terms: str = "",
        member_characters: bool | None = None,
        author_role: discord.Role | None = None,
        clear_author_role: bool = False,
        share_over_mcp: bool | None = None,
        admin_role: discord.Role | None = None,
        clear_admin_role: bool = False,
        report_channel: discord.TextChannel | None = None,
        clear_report_channel: bool = False,
        play_channel: discord.TextChannel | discord.ForumChannel | None = None,
        play_anywhere: bool = False,
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        if admin_role and admin_role.is_default():
            raise Refusal("That would make everyone an admin. Choose a narrower role.")
        if admin_role and clear_admin_role:
            raise Refusal("Name an admin role or clear it, not both.")
        if author_role and author_role.is_default():
            raise Refusal("That would let anyone share a character unseen. Choose a narrower role.")
        if author_role and clear_author_role:
            raise Refusal("Name an author role or clear it, not both.")
        if report_channel and clear_report_channel:
            raise Refusal("Name a channel for reports or clear it, not both.")
        changes: dict[str, object] = {}
        if report_channel or clear_report_channel:
            changes["report_channel_id"] = report_channel.id if report_channel else None
        if rating:
            changes["rating"] = rating
        if platonic is not None:
            changes["platonic"] = platonic
        if member_characters is not None:
            changes["member_characters"] = member_characters
        if author_role or clear_author_role:
            changes["author_role_id"] = author_role.id if author_role else None
        if share_over_mcp is not None:
            changes["share_over_mcp"] = share_over_mcp
        if admin_role or clear_admin_role:
            changes["admin_role_id"] = admin_role.id if admin_role else None
        if play_anywhere:
            changes["play_channels"] = ()
        elif play_channel:
            listed = await self.engine.stories.bindings.open_channels(actor_of(interaction))
            toggled = sorted({*listed} ^ {play_channel.id})
            if len(toggled) > MAX_PLAY_CHANNELS:
                raise Refusal(f"The list holds {MAX_PLAY_CHANNELS} channels. Take one off first.")
            changes["play_channels"] = tuple(toggled)
        settings = await self.engine.server_settings.change(
            actor_of(interaction), block=block_terms, unblock=unblock_terms, **changes
        )
        await respond(
            interaction,
            "Saved." if changes or block_terms or unblock_terms else None,
            embed=settings_embed(settings),
        )

    @app_commands.command(description="Have a character live in this channel, for everyone")
    @app_commands.describe(character="Who", answers="What it answers; when addressed, if left out")
    @app_commands.autocomplete(character=autocomplete.servers_characters)
    async def bind(
        self, interaction: discord.Interaction, character: str, answers: Binding = "when addressed"
    ) -> None:
        channel, actor = interaction.channel, actor_of(interaction)
        if not isinstance(channel, discord.TextChannel):
            raise Refusal("Use this in the text channel itself. Threads get stories through /play.")
        await interaction.response.defer(ephemeral=True)
        entry = await self.engine.catalogue.browse.find(actor.realm, "character", character)
        bound = await self.engine.stories.bindings.bind(
            actor, place_of(channel), channel.name, entry, answers
        )
        offer, view = chat_offer(bound.timeline)
        told = who_answers(bound) + offer
        await respond(interaction, told, view=view)

    @app_commands.command(description="Have a character leave this channel, or all of them")
    @app_commands.describe(character="Who; all of them, if left out")
    @app_commands.autocomplete(character=bound_characters)
    async def unbind(self, interaction: discord.Interaction, character: str | None = None) -> None:
        await interaction.response.defer(ephemeral=True)
        bindings = self.engine.stories.bindings
        if rest := await bindings.unbind(actor_of(interaction), here(interaction), character):
            await respond(interaction, f"Unbound. {who_answers(rest)}")
            return
        await respond(interaction, "Unbound. Whoever bound it has the story in /story list.")

    @app_commands.command(description="The reports that are waiting for a decision")
    async def reports(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        review = self.engine.moderation.review
        waiting = await review.waiting(actor_of(interaction), here(interaction))
        if not waiting:
            await respond(interaction, "No reports are waiting. /admin audit shows those settled.")
            return
        numbered = list(enumerate(waiting[:REPORTS_LISTED], 1))
        lines = [
            f"**{number}.** <t:{int(each.at)}:R>, by {reporter_of(each)}, "
            f"in {location_of(each)} " + clip(plain(" ".join(each.reason.split())), 80)
            for number, each in numbered
        ]
        embed = discord.Embed(
            title=f"Reports waiting: {len(waiting)}", description="\n".join(lines)
        )
        more = " Later ones appear as these are settled." if len(waiting) > REPORTS_LISTED else ""
        embed.set_footer(text=f"Oldest first. Open one by its number.{more}")
        view = row(*(open_report.button(each.id, label=str(number)) for number, each in numbered))
        await respond(interaction, embed=embed, view=view)

    @app_commands.command(description="The characters that members ask to share with the server")
    async def shares(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        await shares.show_waiting(interaction)

    @app_commands.command(description="Keep someone from playing in this server")
    @app_commands.describe(user="Who", reason="For the audit log; they are not shown it")
    async def block(
        self,
        interaction: discord.Interaction,
        user: discord.User,
        reason: app_commands.Range[str, 0, MAX_REASON] = "",
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        if user.bot:
            raise Refusal("Bots never play. If it posts for someone, block that person.")
        actor = actor_of(interaction)
        channels = await self.engine.moderation.blocks.block(actor, user.id, reason)
        await shares.clear_settled(client_of(interaction), actor.realm)
        left = "".join(f" <#{each}>" for each in channels)
        await respond(
            interaction,
            f"{user.mention} is blocked: I ignore their posts and refuse their commands here. "
            "Their stories are kept, and /admin unblock lifts this. Any characters that they "
            f"shared have left the catalogue{left and ', and these channels:' + left}.",
        )

    @app_commands.command(description="Let someone play again, or list those who are blocked")
    @app_commands.describe(user="Who; leave it out for the list")
    async def unblock(
        self, interaction: discord.Interaction, user: discord.User | None = None
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        blocks, actor = self.engine.moderation.blocks, actor_of(interaction)
        if user:
            await blocks.unblock(actor, user.id)
            await respond(interaction, f"{user.mention} can play here again.")
            return
        lines = [
            f"<@{each.user_id}> since <t:{int(each.at)}:d> {plain(each.reason)}"
            for each in await blocks.all(actor)
        ]
        await show_pages(interaction, "Blocked here", lines or ["Nobody."])

    @app_commands.command(description="What admins and moderators have done here, newest first")
    @app_commands.describe(by="Only what this person did")
    async def audit(self, interaction: discord.Interaction, by: discord.User | None = None) -> None:
        await interaction.response.defer(ephemeral=True)
        blocks = self.engine.moderation.blocks
        entries = await blocks.audit_log(actor_of(interaction), by.id if by else None)
        await show_pages(interaction, "Audit log", map(_audit_line, entries))

    @app_commands.command(
        description="See or change what this server, its members and roles may spend"
    )
    @app_commands.describe(
        scope="Whose limit to change; the server's, if left out",
        role="Give each member with this role an allowance instead",
        daily_tokens="Tokens a day",
        monthly_tokens="Tokens a month",
        daily_money="Money a day",
        monthly_money="Money a month",
        reset="Go back to the usual figures",
    )
    async def budget(
        self,
        interaction: discord.Interaction,
        scope: Literal["server", "each member"] | None = None,
        role: discord.Role | None = None,
        daily_tokens: Range[int, 0] | None = None,
        monthly_tokens: Range[int, 0] | None = None,
        daily_money: Range[float, 0.0] | None = None,
        monthly_money: Range[float, 0.0] | None = None,
        reset: bool = False,
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        if role and scope == "server":
            raise Refusal(
                "A role's allowance is for each of its members. Leave out scope, or role."
            )
        whose: Whose = "member" if role or scope == "each member" else "server"
        if role and not role.is_default():
            whose = role.id
        figures = Ceilings(
            daily_tokens=daily_tokens,
            monthly_tokens=monthly_tokens,
            daily_money=None if daily_money is None else millionths(daily_money),
            monthly_money=None if monthly_money is None else millionths(monthly_money),
        )
        allowances = self.engine.budgets.allowances
        overview = await allowances.set(actor_of(interaction), whose, figures, reset=reset)
        saved = "Saved." if reset or figures.figures else None
        await respond(interaction, saved, embed=_budget_embed(overview, allowances.currency))

    @app_commands.command(description="Enter this server's own provider, key and model in a form")
    @app_commands.describe(
        remove="Delete the server's key instead",
        require="Instead, say whether members must bring their own, with /key set",
    )
    async def key(
        self, interaction: discord.Interaction, remove: bool = False, require: bool | None = None
    ) -> None:
        if not remove and require is None:
            await ask_for_key(interaction, "server")
            return
        await interaction.response.defer(ephemeral=True)
        actor, told = actor_of(interaction), []
        if remove:
            await self.engine.keys.remove(actor, "server")
            told.append(
                "The server's key is deleted. It stays valid with its provider until you revoke it."
            )
        if require is not None:
            await self.engine.keys.require(actor, require)
            told.append(REQUIRED if require else "Members no longer need a key of their own.")
        await respond(interaction, "\n".join(told))

    @app_commands.command(description="Grant credits for extras, or set their daily refill")
    @app_commands.describe(
        user="Whose credits to see or change",
        amount="How many to grant; a negative number takes them away",
        daily_refill="The balance that everyone is topped up to each day; 0 for none",
    )
    async def credits(
        self,
        interaction: discord.Interaction,
        user: discord.User | None = None,
        amount: Range[int, -1_000_000, 1_000_000] | None = None,
        daily_refill: Range[int, 0, 1_000_000] | None = None,
    ) -> None:
        await interaction.response.defer(ephemeral=True)
        bank, actor = self.engine.budgets.credits, actor_of(interaction)
        if amount is not None:
            if user is None:
                raise Refusal("Name the user who is to get those credits.")
            await bank.grant(actor, user.id, amount)
        refill = await bank.set_refill(actor, daily_refill)
        if user is None:
            await respond(
                interaction, f"{refill_told(refill)} To grant credits, give a user and an amount."
            )
            return
        embed = discord.Embed(title="Credits", description=user.mention)
        await respond(interaction, embed=add_ledger(embed, await bank.ledger(actor, user.id)))

    @app_commands.command(description="See this server's use of the model, and its cost")
    async def stats(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        allowances = self.engine.budgets.allowances
        found, currency = await allowances.stats(actor_of(interaction)), allowances.currency
        requests = f"Model calls this month: {found.server.spent['monthly'].calls:,}"
        told = plain("\n".join([*found.server.told(currency), requests]))
        keyed = (await self.engine.keys.here(actor_of(interaction), here(interaction))).servers
        title = "Use and cost, on the server's own key" if keyed else "Use and cost"
        embed = discord.Embed(title=title, description=told)
        if found.heaviest:
            lines = [f"<@{user}> {spent.tokens:,} tokens" for user, spent in found.heaviest.items()]
            embed.add_field(name="Most use this month", value="\n".join(lines))
        embed.set_image(url=f"attachment://{USAGE_CHART}")
        embed.set_footer(text="Days are in UTC. The server's figures include background work.")
        png = await asyncio.to_thread(draw_usage, found.days, currency)
        about = f"Use of the model on each of the last {len(found.days)} days"
        chart = discord.File(io.BytesIO(png), USAGE_CHART, description=about)
        await respond(interaction, embed=embed, file=chart)


def _audit_line(entry: AuditEntry) -> str:
    """Discord shows references as names, and in an embed they ping nobody."""
    parts = _REFERENCE.split(" ".join(f"{entry.action} · {entry.subject}".split()))
    what = "".join(part if at % 2 else plain(part) for at, part in enumerate(parts))
    return f"<t:{int(entry.at)}:f> <@{entry.user_id}> {what}"


def _budget_embed(overview: Overview, currency: str) -> discord.Embed:
    rows = {"**This server**": overview.server, "**Each member**": overview.member}
    rows |= {f"<@&{role}>": ceilings for role, ceilings in overview.roles.items()}
    lines = [
        f"{name}: {plain(', '.join(ceilings.told(currency))) or 'no limit'}"
        for name, ceilings in rows.items()
    ]
    footer = "Members get their most generous role's allowance. /admin stats shows what is used."
    return discord.Embed(title="Budget", description="\n".join(lines)).set_footer(text=footer)


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(AdminCommands(bot.engine))
