"""Avatars without a web server.

A character's picture is uploaded once in each story, on a title card. Discord keeps an
attachment's address fresh when it is given without its signature.
"""

import io
import logging

import discord

from bot.domain.timelines import Timeline
from bot.engine.stage import Speaker
from bot.errors import DeliveryError
from bot.store import catalogue, posts
from bot.store.sql import Database
from cogs.support.delivery import Courier, Voice
from cogs.support.text import clip, plain

log = logging.getLogger(__name__)

FILENAME = "portrait.png"
HOW_TO_PLAY = 'Write here to play: *actions in asterisks*, "speech in quotes". /help has more.'


class Portraits:
    def __init__(self, db: Database, courier: Courier) -> None:
        self._db = db
        self._courier = courier

    async def voice(self, timeline: Timeline, place_id: int, speaker: Speaker) -> Voice:
        key = speaker.picture or speaker.name
        async with self._db.read() as tx:
            url = await posts.picture_url(tx, timeline.id, key)
            png = await catalogue.picture(tx, speaker.picture) if url is None else None
        if url is None:
            card = await self._post_title_card(place_id, speaker, png)
            shown = card.embeds[0].thumbnail.url if card.embeds else None
            shown = shown or (card.attachments[0].url if card.attachments else "")
            url = shown.partition("?")[0]
            async with self._db.write() as tx:
                await posts.save_picture(tx, timeline.id, key, card.id, url)
        return Voice(speaker.name, url or None)

    async def _post_title_card(
        self, place_id: int, speaker: Speaker, png: bytes | None
    ) -> discord.Message:
        embed = discord.Embed(
            title=clip(plain(speaker.name), 256), description=clip(plain(speaker.tagline), 400)
        ).set_footer(text=HOW_TO_PLAY)
        if png:
            pictured = embed.copy().set_thumbnail(url=f"attachment://{FILENAME}")
            try:
                file = discord.File(io.BytesIO(png), FILENAME)
                return await self._courier.notify(place_id, embed=pictured, file=file)
            except DeliveryError as error:
                log.warning("A character goes without its picture. %s", error)
        return await self._courier.notify(place_id, embed=embed)
