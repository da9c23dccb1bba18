"""How a voice is dressed: as a webhook's name and picture, as an embed, or as plain text."""

import re
import zlib

import discord

from cogs.outbound.channels_values import Voice
from cogs.ui.text import clip, plain

NAME_LIMIT = 80
AVATAR_URL_LIMIT = 2048
HAIR_SPACE = "\u200a"

_RESERVED = re.compile(r"d(?=iscord)|c(?=lyde)|e(?=veryone)|\bh(?=ere\b)|`(?=``)", re.IGNORECASE)
_ADDRESS = re.compile(r"https?://\S+")


def usernames(voice: Voice) -> tuple[str, str]:
    """Names to try in order. Some of Discord's rules are unpublished, hence the second."""
    name = _name(voice)
    altered = _RESERVED.sub(lambda match: match[0] + HAIR_SPACE, name)
    return clip(altered, NAME_LIMIT), clip(HAIR_SPACE.join(name), NAME_LIMIT)


def avatar(voice: Voice) -> str:
    """Never empty: a message without a picture may borrow the last speaker's."""
    url = voice.avatar_url or ""
    if len(url) <= AVATAR_URL_LIMIT and _ADDRESS.fullmatch(url):
        return url
    stock = zlib.crc32(voice.name.encode(errors="replace")) % len(discord.DefaultAvatar)
    return f"https://cdn.discordapp.com/embed/avatars/{stock}.png"


def as_embed(voice: Voice, text: str) -> discord.Embed:
    return discord.Embed(description=text).set_author(name=_name(voice), icon_url=avatar(voice))


def as_text(voice: Voice, text: str) -> str:
    return f"**{plain(_name(voice))}**\n{text}"


def flatten(embed: discord.Embed) -> str:
    """An embed's words, for a channel where the bot may not embed."""
    lines = [
        embed.author.name and f"**{plain(embed.author.name)}**",
        embed.title and f"**{embed.title}**",
        embed.description,
        *(f"**{field.name}**\n{field.value}" for field in embed.fields),
        embed.footer.text and f"-# {plain(embed.footer.text)}",
    ]
    return "\n".join(line for line in lines if line)


def _name(voice: Voice) -> str:
    return clip(" ".join(voice.name.split()), NAME_LIMIT) or "Character"
