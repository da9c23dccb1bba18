"""Cards, lorebooks and pictures as attachments: downloading, installing and exporting them."""

import asyncio
import io
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

import aiohttp
import discord
from discord import ui

from bot.domain.catalogue import EntryKind
from bot.engine.authoring.publishing import Author
from bot.errors import BadFile, Refusal
from bot.formats.files import MAX_FILE_BYTES, MB, check_size
from cogs.ui import installs
from cogs.ui.context import engine_of
from cogs.ui.forms import Form
from cogs.ui.text import plain, respond

MAX_PICTURE_BYTES = 25 * MB
LARGE_BYTES = 25 * MB

_one_large_file = asyncio.Lock()


@asynccontextmanager
async def downloaded(file: discord.Attachment, limit: int = MAX_FILE_BYTES) -> AsyncIterator[bytes]:
    """Large files take turns, so that several cannot fill the memory together."""
    check_size(file.size, limit, "This file")
    if file.size > LARGE_BYTES and _one_large_file.locked():
        raise Refusal("I am busy with another large file. Try again in a few minutes.")
    async with _one_large_file if file.size > LARGE_BYTES else nullcontext():
        try:
            data = await file.read()
        except (discord.HTTPException, aiohttp.ClientError, TimeoutError):
            raise BadFile("Discord did not hand over that file. Upload it again.") from None
        yield data


def picture_box(form: Form, advice: str) -> ui.FileUpload[Form]:
    upload: ui.FileUpload[Form] = ui.FileUpload(custom_id="picture", required=True)
    hint = f"PNG, JPEG, WebP, GIF or AVIF. {advice}"
    form.add_item(ui.Label(text="Picture", description=hint, component=upload))
    return upload


def picture_file(png: bytes, stem: object = "picture") -> discord.File:
    return discord.File(io.BytesIO(png), f"{stem}.png")


async def send_export(
    interaction: discord.Interaction, name: str, data: bytes, suffix: str
) -> None:
    if len(data) > interaction.filesize_limit:
        raise Refusal(
            f"That file would be {len(data) / MB:.1f} MB, and Discord takes "
            f"{interaction.filesize_limit // MB} MB here. For a character, CHARX is the smallest."
        )
    stem = re.sub(r"\W+", "-", name).strip("-") or "export"
    file = discord.File(io.BytesIO(data), f"{stem}.{suffix}")
    await respond(interaction, f"**{plain(name)}**, as it is now published.", file=file)


def name_given(file: discord.Attachment) -> str:
    """Discord puts _ for spaces and drops other letters. The title then has the name as it was."""
    suffix = file.filename.rpartition(".")[2]
    return f"{file.title}.{suffix}" if file.title else file.filename


async def install_file(
    interaction: discord.Interaction,
    author: Author,
    kind: EntryKind,
    file: discord.Attachment,
    *,
    adult: bool = False,
    name: str | None = None,
) -> None:
    await interaction.response.defer(ephemeral=True)
    installer = engine_of(interaction).authoring.installer
    await installer.check(author, adult=adult)
    async with downloaded(file) as data:
        if bundle := await installer.open_bundle(data):
            if name:
                raise Refusal("One name cannot serve a whole zip. Install it without the name.")
            await installs.install_many(interaction, author, *bundle, adult=adult)
            return
        plan = await installer.plan(author, kind, data, name_given(file), adult=adult, name=name)
    await installs.install_one(interaction, author, plan)
