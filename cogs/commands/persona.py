"""/persona: who a player is in their stories."""

from collections.abc import Sequence

import discord
from discord import app_commands
from discord.ext import commands

from bot.app import Engine
from bot.domain.cards import MAX_APPEARANCE
from bot.domain.names import MAX_NAME, tidy_name
from bot.domain.safety.minors import restriction
from bot.domain.setups import MAX_BOUNDARIES, MAX_DESCRIPTION, Persona
from bot.engine.authoring.fields import Field
from bot.engine.stories.personas import on_creating
from cogs.base_client import BaseClient
from cogs.ui import autocomplete
from cogs.ui.context import actor_of, here
from cogs.ui.forms import Form
from cogs.ui.text import clip, plain, respond
from cogs.ui.views import confirm, show_pages

_ABOUT = {
    "description": "Background and looks, as characters should know them",
    "boundaries": "What must never happen in your stories",
    "appearance": "How /picture draws you: age, build, face, hair and usual clothes",
    "proxy": "A PluralKit or Tupperbox name whose posts are this persona's, or “none”",
}


def _fields(persona: Persona) -> Sequence[Field]:
    return [
        Field("name", "Name", persona.name, required=True, max_length=MAX_NAME),
        Field(
            "description",
            "Background",
            persona.description,
            long=True,
            max_length=MAX_DESCRIPTION,
            hint=_ABOUT["description"],
        ),
        Field(
            "boundaries",
            "Boundaries",
            persona.boundaries,
            long=True,
            max_length=MAX_BOUNDARIES,
            hint=_ABOUT["boundaries"],
        ),
        Field(
            "appearance",
            "Appearance",
            persona.appearance,
            long=True,
            max_length=MAX_APPEARANCE,
            hint=_ABOUT["appearance"],
        ),
        Field("proxy", "Proxy name", persona.proxy, max_length=MAX_NAME, hint=_ABOUT["proxy"]),
    ]


def _given(**options: str | None) -> dict[str, str]:
    return {key: value for key, value in options.items() if value is not None}


def _tied(persona: Persona) -> str:
    if not persona.proxy:
        return ""
    return f"\nWhat you post as the proxy {plain(persona.proxy)} is this persona's, in any story."


def _held_back(persona: Persona) -> str:
    return f"\n{plain(why)}" if (why := restriction(persona)) else ""


class PersonaCommands(commands.GroupCog, name="persona", description="Who you are in your stories"):
    def __init__(self, engine: Engine) -> None:
        self.personas = engine.stories.personas

    @app_commands.command(description="Make a persona, and use it for new stories")
    @app_commands.describe(name="What characters call you", **_ABOUT)
    async def create(
        self,
        interaction: discord.Interaction,
        name: str,
        description: str | None = None,
        boundaries: str | None = None,
        appearance: str | None = None,
        proxy: str | None = None,
    ) -> None:
        async def save(interaction: discord.Interaction, values: dict[str, str]) -> None:
            await interaction.response.defer(ephemeral=True, thinking=True)
            persona = await self.personas.create(actor_of(interaction), **values)
            await respond(
                interaction,
                f"You are **{plain(persona.name)}** in new stories. {on_creating(persona)} "
                "To change a story that has begun, use /persona use inside it."
                + _tied(persona)
                + _held_back(persona),
            )

        if given := _given(
            description=description, boundaries=boundaries, appearance=appearance, proxy=proxy
        ):
            await save(interaction, {"name": name, **given})
        else:
            blank = Persona(name=tidy_name(name, "persona"))
            await Form("New persona", _fields(blank), save).open(interaction)

    @app_commands.command(description="Change a persona")
    @app_commands.describe(name="Which one; the one in use if left out", **_ABOUT)
    @app_commands.autocomplete(name=autocomplete.personas)
    async def edit(
        self,
        interaction: discord.Interaction,
        name: str | None = None,
        description: str | None = None,
        boundaries: str | None = None,
        appearance: str | None = None,
        proxy: str | None = None,
    ) -> None:
        persona = await self.personas.find(actor_of(interaction), name, here(interaction))

        async def save(interaction: discord.Interaction, values: dict[str, str]) -> None:
            await interaction.response.defer(ephemeral=True, thinking=True)
            outcome = await self.personas.edit(
                actor_of(interaction), persona.but(**values), here(interaction)
            )
            reach = "this story and new ones" if outcome.in_this_story else "new stories"
            await respond(
                interaction,
                f"Saved **{plain(outcome.persona.name)}** for {reach}. "
                "Boundaries apply at once in every story with this persona."
                + _tied(outcome.persona)
                + _held_back(outcome.persona),
            )

        if given := _given(
            description=description, boundaries=boundaries, appearance=appearance, proxy=proxy
        ):
            await save(interaction, given)
        else:
            await Form("Edit persona", _fields(persona), save).open(interaction)

    @app_commands.command(description="Choose your persona: in a story, for that story alone")
    @app_commands.describe(name="Which one")
    @app_commands.autocomplete(name=autocomplete.personas)
    async def use(self, interaction: discord.Interaction, name: str) -> None:
        await interaction.response.defer(ephemeral=True)
        actor, place_id = actor_of(interaction), here(interaction)
        question = await self.personas.question(actor, name, place_id)
        if question and not await confirm(interaction, plain(question), "Switch"):
            return
        outcome = await self.personas.use(actor, name, place_id)
        reach = "this story" if outcome.in_this_story else "new stories"
        done = f"You are **{plain(outcome.persona.name)}** in {reach}."
        await interaction.edit_original_response(content=done)

    @app_commands.command(name="list", description="See your personas")
    async def list_(self, interaction: discord.Interaction) -> None:
        actor = actor_of(interaction)
        active = await self.personas.active(actor)
        lines = [
            f"**{plain(persona.name)}**{' (active)' if persona == active else ''}"
            + (f" · proxy: {plain(persona.proxy)}\n" if persona.proxy else "\n")
            + plain(clip(" ".join(persona.description.split()), 150) or "No background.")
            for persona in await self.personas.all(actor)
        ]
        if active is None:
            lines.append(f"You go by {plain(actor.name)}. Be someone else with /persona create.")
        await show_pages(interaction, "Your personas", lines)

    @app_commands.command(description="Delete a persona")
    @app_commands.describe(name="Which one")
    @app_commands.autocomplete(name=autocomplete.personas)
    async def delete(self, interaction: discord.Interaction, name: str) -> None:
        persona = await self.personas.find(actor_of(interaction), name)
        shown = f"**{plain(persona.name)}**"
        question = f"Delete {shown}? Stories already begun keep it."
        if persona.formerly:
            question += " Its relationships and memories stay yours when you play without one."
        if await confirm(interaction, question, "Delete"):
            await self.personas.delete(actor_of(interaction), persona)
            await interaction.edit_original_response(content=f"Deleted {shown}.")


async def setup(bot: BaseClient) -> None:
    await bot.add_cog(PersonaCommands(bot.engine))
