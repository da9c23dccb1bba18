"""Characters' avatars without a web server, and which expression a reply wears.

A character's portrait and expressions are uploaded once in each story, on a title card. Discord
keeps an attachment's address fresh when it is given without its signature.
"""

import asyncio
import io
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace

import discord

from bot.domain import moods
from bot.domain.moods import Mood, lingering_mood
from bot.domain.story_settings import Style
from bot.domain.timelines import Timeline
from bot.domain.unofficial import marked, tidied, without_links
from bot.engine.catalogue.own_in_play import unofficial_in
from bot.engine.surface import Speaker
from bot.errors import DeliveryError
from bot.formats.images import as_avatar
from bot.store import catalogue, messages, seats, turns
from bot.store.db.interface import Database, Reader
from bot.store.own_characters import Played
from cogs.outbound.requests import Identity
from cogs.outbound.sender import MessageSender
from cogs.outbound.streaming import LiveReply
from cogs.ui.text import clip, plain

log = logging.getLogger(__name__)

WAIT_SECONDS = 0.8  # from the first word, for those that may show a mood
MOOD_LASTS = 6  # turns
TAGLINE_READ = 1000

PORTRAIT_FILE = "portrait.png"
HOW_TO_PLAY = 'Write here to play: *actions in asterisks*, "speech in quotes". /help has more.'
HOW_TO_ADDRESS = "To talk to them, use their name or reply to them. /help has more."
_HOW_TO_PLAY_IN: Mapping[Style, str] = {
    "novel": 'Write here to play: plain prose, with "speech in quotes". /help has more.',
    "chat": "Write here to play, as you would in any chat. /retry and /undo change a reply.",
}


@dataclass(frozen=True)
class Expressions:
    """How a character may appear at one point in a story."""

    plain: Identity
    by_mood: Mapping[Mood, Identity]
    names: tuple[str, ...]
    before: Mood | None = None

    def saying(self, text: str) -> Identity:
        if not self.by_mood:
            return self.plain
        mood = moods.opening_mood(text, self.names) or self.before or Mood.NEUTRAL
        return self.by_mood.get(mood) or self.by_mood.get(Mood.NEUTRAL, self.plain)


class FirstWords:
    """Holds a reply's first words back until its face is chosen: an avatar cannot be edited."""

    def __init__(self, live: LiveReply, expressions: Expressions) -> None:
        self._live = live
        self._expressions = expressions
        self._text = ""
        self._chosen = not expressions.by_mood
        self._timer: asyncio.TimerHandle | None = None

    def update(self, text: str) -> None:
        self._text = text
        if self._chosen or moods.is_settled(text, self._expressions.names):
            self._release()
        elif text and self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(WAIT_SECONDS, self._release)

    def choose(self, text: str) -> None:
        """The first choice stands."""
        self.close()
        if not self._chosen:
            self._chosen = True
            self._live.identity = self._expressions.saying(text)

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _release(self) -> None:
        self.choose(self._text)
        self._live.update(self._text)


class Avatars:
    def __init__(self, db: Database, sender: MessageSender) -> None:
        self._db = db
        self._sender = sender

    async def identity(self, timeline: Timeline, place_id: int, speaker: Speaker) -> Identity:
        """With the portrait, whatever the mood."""
        return (await self._look(timeline, place_id, speaker))[0]

    async def expressions(
        self, timeline: Timeline, place_id: int, speaker: Speaker, depth: int
    ) -> Expressions:
        """For a reply at that depth."""
        portrait, urls = await self._look(timeline, place_id, speaker)
        by_mood = {
            mood: replace(portrait, avatar_url=url)
            for mood, picture in speaker.faces.items()
            if (url := urls[_face_file(speaker, picture)])
        }
        before = await self._mood_before(timeline, speaker, depth) if by_mood else None
        return Expressions(portrait, by_mood, speaker.names, before)

    async def _mood_before(self, timeline: Timeline, speaker: Speaker, depth: int) -> Mood | None:
        async with self._db.read() as tx:
            path = await turns.on_path(tx, timeline.id, depth - MOOD_LASTS, depth - 1)
        own = [turn for turn in path if turn.by_character and turn.speaker in speaker.names]
        return lingering_mood(own[-1].text, speaker.names) if own else None

    async def _look(
        self, timeline: Timeline, place_id: int, speaker: Speaker
    ) -> tuple[Identity, dict[str, str]]:
        async def read(tx: Reader) -> tuple[dict[str, str], list[Played]]:
            unofficial = await unofficial_in(tx, timeline, speaker.version)
            return await messages.picture_urls(tx, timeline.id), unofficial

        known, unofficial = await self._db.reading(read)
        name = speaker.name
        if own := next((each for each in unofficial if each.version_id == speaker.version), None):
            tagline = without_links(speaker.tagline[:TAGLINE_READ])
            speaker = replace(speaker, name=marked(name), tagline=tagline)  # on its title card
            alone = await self._is_alone_with_maker(timeline, own)
            name = tidied(name) if alone else speaker.name
        urls = await self._urls(timeline, place_id, speaker, known)
        return Identity(name, urls[PORTRAIT_FILE] or None, links=not unofficial), urls

    async def _is_alone_with_maker(self, timeline: Timeline, own: Played) -> bool:
        """Then nobody can be fooled by its name. Its links would wait for whoever comes later."""
        place, maker = timeline.place, {timeline.owner_id}
        return bool(
            place
            and place.private
            and own.maker_id == timeline.owner_id
            and await self._db.reading(seats.known, timeline.id) <= maker
            and await self._sender.readers.are_among(place.id, maker)
        )

    async def _urls(
        self, timeline: Timeline, place_id: int, speaker: Speaker, known: Mapping[str, str]
    ) -> dict[str, str]:
        """By filename. An address is blank where the picture could not be uploaded."""
        faces = {_face_file(speaker, picture): picture for picture in speaker.faces.values()}
        # A face is cropped, so it has a key of its own even if it is also the portrait.
        keys = {name: f"face:{picture}" for name, picture in faces.items()}
        keys[PORTRAIT_FILE] = speaker.picture or speaker.name
        if known.keys() >= set(keys.values()):
            return {name: known[key] for name, key in keys.items()}
        async with self._db.read() as tx:
            portrait = await catalogue.picture(tx, speaker.picture)
            pngs = {name: await catalogue.picture(tx, each) for name, each in faces.items()}
        files = {name: await asyncio.to_thread(as_avatar, png) for name, png in pngs.items() if png}
        if portrait:
            files[PORTRAIT_FILE] = portrait
        how = _HOW_TO_PLAY_IN.get(timeline.settings.told_as, HOW_TO_PLAY)
        how = HOW_TO_ADDRESS if timeline.needs_address else how
        card_id, shown = await post_title_card(self._sender, place_id, speaker, files, how)
        urls = {name: shown.get(name, "") for name in keys}
        async with self._db.write() as tx:
            for name, key in keys.items():
                await messages.save_picture(tx, timeline.id, key, card_id, urls[name])
        return urls


async def post_title_card(
    sender: MessageSender,
    place_id: int,
    speaker: Speaker,
    pngs: Mapping[str, bytes],
    how: str = HOW_TO_PLAY,
) -> tuple[int, dict[str, str]]:
    """Returns the message's id, and the unsigned address of each file that could be uploaded."""
    embed = discord.Embed(
        title=clip(plain(speaker.name), 256), description=clip(plain(speaker.tagline), 400)
    ).set_footer(text=how)
    message = None
    if pngs:
        pictured = embed.copy()
        if PORTRAIT_FILE in pngs:
            pictured.set_thumbnail(url=f"attachment://{PORTRAIT_FILE}")
        try:
            files = [discord.File(io.BytesIO(png), name) for name, png in pngs.items()]
            message = await sender.notify(place_id, embed=pictured, files=files)
        except DeliveryError as error:
            log.warning("A character goes without its picture. %s", error)
    message = message or await sender.notify(place_id, embed=embed)
    shown = {each.filename: each.url for each in message.attachments}
    if message.embeds and (thumbnail := message.embeds[0].thumbnail.url):
        shown[PORTRAIT_FILE] = thumbnail
    return message.id, {name: url.partition("?")[0] for name, url in shown.items()}


def is_title_card(message: discord.Message) -> bool:
    """For one that a crash kept off the record, so that it can be swept away.

    Nothing else that the bot posts as itself may have this shape: a branch's recap has no footer,
    and a link's preview stands under some text.
    """
    return not message.content and any(each.title and each.footer.text for each in message.embeds)


def _face_file(speaker: Speaker, picture: str) -> str:
    return next(f"{mood}.png" for mood, each in speaker.faces.items() if each == picture)
