"""/help: how to play, on one page, with only what this reader can use here."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import discord
from discord import app_commands
from discord.ext import commands

from bot.engine.access import is_admin, why_unwelcome
from bot.store import realms
from cogs.base_client import BaseClient
from cogs.ui.context import actor_of
from cogs.ui.text import respond

log = logging.getLogger(__name__)

_COMMAND = re.compile(r"`/([a-z ]+)`")


@dataclass(frozen=True)
class Offered:
    in_server: bool
    plays: bool  # they are neither blocked nor opted out
    admin: bool
    pictures: bool
    voice: bool
    keys: bool
    own_characters: bool


def introduction(offered: Offered) -> str:
    opens = (
        "A thread opens with the first scene. Write there"
        if offered.in_server
        else "The first scene appears here. Write"
    )
    return (
        "1. Pick a character with `/characters`, or go straight to `/play`.\n"
        f"2. {opens} as you would in any roleplay: "
        '\\*actions in asterisks\\*, "speech in quotes".\n'
        "3. Come back whenever you like. The character remembers this story. A new one starts from "
        "the memories that you let in, and `/play` offers them."
    )


def _lines(on: Offered) -> Iterator[tuple[str, bool, str]]:
    """Each sentence with its heading, and whether it is offered."""
    plays = on.plays
    yield "Be someone", plays, "`/persona create` gives you a name, a background and boundaries."
    bring, own = "Bring a character", plays and on.own_characters
    yield bring, own, "`/mycharacter install` takes a card, and `/mycharacter create` writes one."
    yield bring, own and on.in_server, "It is yours alone until you use `/mycharacter share`."
    yield bring, plays and not on.own_characters, "This server has that off, but it works in a DM."
    yield "Write", plays, "`/suggest` drafts your next post, for your eyes only."
    yield "Write", plays, "`/story settings` chooses the style, length and language of replies."
    yield "Write", plays, "It can also let the character write first, and send reminders."
    yield "Steer", plays, "`/retry`, `/continue` and `/undo`, or the buttons under a reply."
    yield "Steer", plays, "`/ooc` directs the story or asks the narrator. `/roll` throws dice."
    yield "Steer", plays, "`/cast add` brings in another character."
    yield "Steer", plays, "`((Double brackets))` are ignored."
    saving = "Save and branch"
    yield saving, plays, "`/checkpoint save` keeps a moment."
    yield saving, plays, "A message's menu, under Apps, has Rewind to here and Branch from here."
    knowing = "What the story knows"
    yield knowing, plays, "`/story status` shows the relationship and the world."
    yield knowing, plays, "`/memory list` shows which memories this story can use."
    yield knowing, plays, "`/memory review` decides what can follow you into the next."
    together, voice = plays and on.in_server, plays and on.voice
    yield "Play together", together, "`/story invite` seats a friend, and anyone can `/pause`."
    yield "Play together", together, "`/whisper` reaches one character or player alone."
    yield "Voice", voice, "`/voice say` reads the latest reply aloud."
    yield "Voice", voice, "Send a voice message to speak your own part."
    yield "Voice", voice and on.in_server, "`/voice call` lets you talk live."
    yield "Pictures", plays and on.pictures, "`/picture` draws the present moment."
    yield "Your limits", plays, "`/safety` sets your highest rating and break reminders."
    yield "Your limits", True, "`/usage` shows what you have used."
    yield "Your limits", plays and on.keys, "`/key set` lets you play on a model that you pay for."
    reported = "A message's menu, under Apps, has Report."
    yield "Something wrong?", True, reported + " It goes to the moderators." * on.in_server
    yield "Your data", True, "`/privacy policy` says what is stored."
    yield "Your data", True, "`/privacy export` gives you a copy, and `/privacy erase` erases it."
    yield "Your data", True, "`/privacy optout` has the bot ignore you."
    admin = "For admins"
    yield admin, on.admin, "`/character install` takes a card from SillyTavern, Chub and the like."
    yield admin, on.admin, "`/preset install` takes SillyTavern's presets."
    yield admin, on.admin, "`/admin shares` has the characters that members ask to share."
    yield admin, on.admin, "`/admin settings` has the server's rules."


def clickable(text: str, ids: Mapping[str, int]) -> str:
    """A subcommand is mentioned with its group's id. One without an id stays as it is typed."""

    def mention(found: re.Match[str]) -> str:
        command_id = ids.get(found[1].split()[0])
        return f"</{found[1]}:{command_id}>" if command_id else found[0]

    return _COMMAND.sub(mention, text)


class HelpCommands(commands.Cog):
    def __init__(self, bot: BaseClient) -> None:
        self.bot = bot
        self._ids: dict[str, int] = {}

    @app_commands.command(description="How to play")
    async def help(self, interaction: discord.Interaction) -> None:
        await interaction.response.defer(ephemeral=True)
        engine, actor, ids = self.bot.engine, actor_of(interaction), await self._command_ids()
        in_server = interaction.guild_id is not None
        async with engine.db.read() as tx:
            unwelcome, admin = await why_unwelcome(tx, actor), await is_admin(tx, actor)
            house = await realms.settings(tx, actor.realm)
        offered = Offered(
            in_server=in_server,
            plays=not unwelcome,
            admin=admin and in_server,
            pictures=engine.image_server.configured,
            voice=engine.speech.enabled,
            keys=bool(engine.keys.providers),
            own_characters=house.member_characters,
        )
        topics: dict[str, list[str]] = {}
        for heading, is_offered, text in _lines(offered):
            if is_offered:
                topics.setdefault(heading, []).append(clickable(text, ids))
        embed = discord.Embed(
            title="Roleplay with AI characters",
            description=unwelcome or clickable(introduction(offered), ids),
        )
        for heading, texts in topics.items():
            embed.add_field(name=heading, value=" ".join(texts), inline=False)
        await respond(interaction, embed=embed)

    async def _command_ids(self) -> Mapping[str, int]:
        """Asked for once, since commands are sent to Discord only when they have changed."""
        if not self._ids:
            try:
                self._ids = {each.name: each.id for each in await self.bot.tree.fetch_commands()}
            except discord.HTTPException as error:
                log.info("The commands' ids could not be fetched: status %s.", error.status)
        return self._ids


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(HelpCommands(bot))
