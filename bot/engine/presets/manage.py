"""/preset: installing, choosing, changing and removing a server's presets."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from bot.domain.names import listed
from bot.domain.presets import MAX_CHARACTERS, MAX_PRESETS, Preset, preset_key
from bot.domain.realms import Actor
from bot.engine.access import require_admin
from bot.engine.budgets.rate_limit import RateLimiter
from bot.engine.presets.library import AUTO, PresetLibrary, of_realm
from bot.errors import LimitReached, ModelError, NotFound, Refusal
from bot.formats.presets import read_preset, write_preset
from bot.prompt.wording import rehearse
from bot.providers.chat.models import GREETING, ChatModels
from bot.store import audit, presets, realms
from bot.store.db.interface import Database

ROOM_BESIDE_A_CARD = 0.4  # of the context, about
TRY_SECONDS = 60
MACROS_NAMED = 6


@dataclass(frozen=True)
class Tried:
    """A preset that is not saved yet, and how it would fare."""

    preset: Preset
    warnings: tuple[str, ...]
    refused: tuple[str, ...]  # samplers that the model turns down
    tokens: int  # that its prompts add to each request


@dataclass(frozen=True)
class Listed:
    preset: Preset
    own: bool
    in_use: bool


class Presets:
    def __init__(
        self, db: Database, library: PresetLibrary, models: ChatModels, rate_limiter: RateLimiter
    ) -> None:
        self.library = library
        self._db = db
        self._models = models
        self._rate_limiter = rate_limiter

    async def check(self, actor: Actor) -> None:
        await self._db.reading(require_admin, actor)

    async def all(self, actor: Actor) -> list[Listed]:
        await self.check(actor)
        here, library = await self._db.reading(of_realm, actor.realm), self.library
        usual = await library.named(here, here.default or library.operators.name)
        found = [await library.named(here, name) for name in await library.names(actor.realm)]
        return [Listed(each, each.name in here.ids, each is usual) for each in found if each]

    async def find(self, actor: Actor, typed: str, *, loose: bool = True) -> Preset:
        await self.check(actor)
        name = await self.library.name_typed(actor.realm, typed, loose=loose)
        preset = await self.library.named(await self._db.reading(of_realm, actor.realm), name)
        if preset is None:
            raise NotFound("Name a preset. /preset list shows them.")
        return preset

    async def read(self, actor: Actor, data: bytes, filename: str) -> Tried:
        await self.check(actor)
        file = await asyncio.to_thread(read_preset, data, filename)
        preset, warnings = file.preset, list(file.warnings)
        if preset_key(preset.name) == AUTO:
            raise Refusal("A preset cannot be called auto, which means none. Rename the file.")
        if preset.model and preset.model not in self.library.allowed_models:
            warnings.append(
                f"It names the model “{preset.model}”, which is not in GREENROOM_ALLOWED_MODELS. "
                "The usual model will be used."
            )
            preset = preset.but(model=None)
        tried = await self.try_out(actor, preset)
        return replace(tried, warnings=(*tried.warnings, *warnings))

    async def try_out(self, actor: Actor, preset: Preset, before: Preset | None = None) -> Tried:
        """Its samplers are tried on the model, unless they are as they were `before`."""
        if sum(len(each.text) for each in preset.prompts) > MAX_CHARACTERS:
            raise Refusal(f"A preset's prompts can have {MAX_CHARACTERS:,} characters in all.")
        tokens, unknown = await asyncio.to_thread(rehearse, preset)
        warnings, refused = list(_about_wording(preset, unknown)), list[str]()
        model = preset.model if preset.model in self.library.allowed_models else None
        request = replace(
            GREETING, sampling=preset.sampling, model=model, reasoning=preset.reasoning
        )
        unchanged = before and before.but(prompts=(), reply_tokens=None) == preset.but(
            prompts=(), reply_tokens=None
        )
        try:
            async with self._rate_limiter.asking(actor), asyncio.timeout(TRY_SECONDS):
                client = await self._models.chosen(model)
                if tokens > (room := int((await client.limits()).context * ROOM_BESIDE_A_CARD)):
                    warnings.append(
                        f"The model's context leaves it about {room:,} tokens beside a card, so "
                        "its longest prompts may be cut. Switch some off with /preset edit."
                    )
                if preset.sampling.active and not unchanged:
                    refused = await self._models.refused_samplers(request)
                    if preset.sampling.temperature == 1:  # such a model's own, so nothing is lost
                        refused = [name for name in refused if name != "temperature"]
                    if lacking := client.unknown_samplers(preset.sampling):
                        warnings.append(f"This model's provider has no {listed(lacking, 'or')}.")
        except (ModelError, LimitReached, TimeoutError) as error:
            cause = str(error) or "The model took too long to answer."
            warnings.append(f"Its samplers could not be tried. {cause}")
        return Tried(preset, tuple(warnings), tuple(refused), tokens)

    async def save(
        self, actor: Actor, preset: Preset, *, edited_from: Preset | None = None
    ) -> bool:
        """Whether it replaces one. Its stories change at their next reply."""
        definition = await asyncio.to_thread(preset.model_dump_json, exclude_defaults=True)
        if edited_from and edited_from != await self.find(actor, preset.name, loose=False):
            raise Refusal("That preset has changed since this form was opened. Open it again.")
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            own = {preset_key(name) for name in await presets.ids(tx, actor.realm)}
            if len(own | {preset_key(preset.name)}) > MAX_PRESETS:
                raise Refusal(
                    f"A server can have {MAX_PRESETS} presets. /preset remove makes room."
                )
            await presets.save(tx, actor.realm, preset.name, definition)
            await audit.record(
                tx, actor, "edited a preset" if edited_from else "installed a preset", preset.name
            )
        return preset_key(preset.name) in {*own, *self.library.shared}

    async def use(self, actor: Actor, typed: str) -> str:
        """Its name, which is blank if the choice goes back to the operator."""
        await self.check(actor)
        name = await self.library.name_typed(actor.realm, typed)
        async with self._db.write() as tx:
            settings = await realms.settings(tx, actor.realm)
            await realms.save_settings(tx, actor.realm, settings.but(preset=name))
            await audit.record(tx, actor, "setting", f"preset: {name or AUTO}")
        return name

    async def export(self, actor: Actor, typed: str) -> tuple[str, bytes]:
        preset = await self.find(actor, typed)
        return preset.name, await asyncio.to_thread(write_preset, preset)

    async def removable(self, actor: Actor, typed: str) -> str:
        name = (await self.find(actor, typed, loose=False)).name
        if name not in await self._db.reading(presets.ids, actor.realm):
            raise Refusal(f"{name} comes with the bot, and cannot be removed.")
        return name

    async def remove(self, actor: Actor, name: str) -> None:
        async with self._db.write() as tx:
            await require_admin(tx, actor)
            await presets.remove(tx, actor.realm, name)
            settings = await realms.settings(tx, actor.realm)
            key = preset_key(name)
            if preset_key(settings.preset) == key and key not in self.library.shared:
                await realms.save_settings(tx, actor.realm, settings.but(preset=""))
            await audit.record(tx, actor, "removed a preset", name)


def _about_wording(preset: Preset, unknown: list[str]) -> Iterator[str]:
    if unknown:
        named = ", ".join("{{" + name + "}}" for name in unknown[:MACROS_NAMED])
        more = " and others" if len(unknown) > MACROS_NAMED else ""
        yield f"These macros are not known, and are sent as written: {named}{more}."
    written = "".join(each.text for each in preset.prompts if each.enabled).lower()
    if "((" in written and "ooc" in written:
        yield "It speaks of ((double brackets)), which Greenroom keeps from the model. Use /ooc."
    if re.search(r"<(font|span|div|details)\b|\bhtml\b", written):
        yield "It asks for HTML, which Discord shows as text."
    last = [each for each in preset.prompts if each.enabled and each.depth is None][-1:]
    if last and last[0].role == "assistant" and last[0].text.strip():
        yield (
            f"“{last[0].name}” is sent as an earlier message and not as the start of the reply, "
            "since the fixed limits always come last."
        )
