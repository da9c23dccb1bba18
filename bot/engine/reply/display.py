"""Puts stored turns before the player. Those of another channel are shown only when asked for."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from bot.domain.budgets import Payer, paid_by
from bot.domain.held_pictures import SHOWN
from bot.domain.reactions import TURNS_READ, is_emoji, may_react
from bot.domain.setups import Setup
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Turn, pictures_since
from bot.engine.catalogue.versions import Versions
from bot.engine.events import Events
from bot.engine.images.subject import require_rating
from bot.engine.safety.filters import Filters
from bot.engine.surface import ShownTurn, Speaker, Surface
from bot.engine.turns import recent
from bot.errors import DeliveryError, FilterDown, Refusal
from bot.formats.stories.file import as_jpeg
from bot.prompt.opening import opening
from bot.store import catalogue, images, messages, payers, reactions, timelines, trees, turns
from bot.store.db.interface import Database, Reader
from bot.store.first_scenes import is_unplayed

NOT_SHOWN = "A picture is not shown here"

PICTURES_SHOWN_AGAIN = 3
PICTURES_OF_A_SCENE = 4


class PictureDisplay:
    """Showing a stored picture again, perhaps in a stricter place or straight from a file."""

    def __init__(self, db: Database, surface: Surface, filters: Filters) -> None:
        self._db = db
        self._surface = surface
        self._filters = filters

    async def again(self, timeline: Timeline, speaker: Speaker, turn: Turn) -> None:
        """One that cannot be shown is told of, and never stands in the way of a reply."""
        async with self._db.read() as tx:
            if await messages.of_turn(tx, timeline.id, turn.id):
                return
            drawing = await images.get(tx, turn.id)
            user_id = await payers.of_turn(tx, timeline, turn.id)
        if drawing is None:
            return
        in_force = await self._filters.ratings.of_story(timeline)
        try:
            require_rating(drawing.rating, in_force, NOT_SHOWN)
            with paid_by(Payer(timeline.realm, user_id)):
                await self._filters.check([("", turn.text)], in_force, NOT_SHOWN)
                await self._filters.picture(drawing.jpeg, in_force, NOT_SHOWN)
            await self._surface.show_picture(timeline, speaker, turn, drawing)
        except (DeliveryError, FilterDown) as error:
            await self._surface.tell(timeline, f"{NOT_SHOWN}. {error} It is in /story export.")
        except Refusal as refusal:
            await self._surface.tell(timeline, str(refusal))

    async def from_card(self, timeline: Timeline, speaker: Speaker, picture: str) -> None:
        png = await self._db.reading(catalogue.picture, picture)
        in_force = await self._filters.ratings.of_story(timeline)
        try:
            jpeg = await asyncio.to_thread(as_jpeg, png or b"")
            with paid_by(Payer(timeline.realm, timeline.owner_id)):
                await self._filters.picture(jpeg, in_force, NOT_SHOWN)
            await self._surface.show_cards_picture(timeline, speaker, SHOWN + picture, jpeg)
        except (DeliveryError, FilterDown, Refusal) as error:
            with suppress(DeliveryError):
                told = str(error) if NOT_SHOWN in str(error) else f"{NOT_SHOWN}. {error}"
                await self._surface.tell(timeline, told)


async def _reacts_to(tx: Reader, timeline: Timeline, turn: Turn) -> int | None:
    before = await turns.on_path(tx, timeline.id, turn.depth - 2 * TURNS_READ, turn.depth - 1)
    said = [each for each in before if each.spoken and (each.text or each.direction)]
    if turn.is_unprompted or not (may_react(said) and said[-1].id == turn.parent_id):
        return None
    return await reactions.message_of(tx, timeline, said[-1])


class TurnDisplay:
    def __init__(
        self,
        db: Database,
        versions: Versions,
        surface: Surface,
        pictures: PictureDisplay,
        events: Events,
    ) -> None:
        self._db = db
        self._events = events
        self._versions = versions
        self._pictures = pictures
        self.surface = surface

    async def turn_to_show(self, timeline: Timeline, turn: Turn) -> ShownTurn:
        async def read(tx: Reader) -> tuple[Setup, list[int]]:
            return await turns.setup(tx, turn.setup_id), await trees.takes(tx, timeline, turn)

        setup, takes = await self._db.reading(read)
        character = setup.character(turn.character_id) or setup.cast[0]
        loaded, greeting = await self._versions.load_character(setup, character), None
        count, number = len(loaded.card.greetings), setup.greeting
        has_others = turn.kind is Kind.OPENING and count > 1
        if has_others and number is not None and await self._db.reading(is_unplayed, turn.story_id):
            greeting = number, count
        shown = ShownTurn(loaded.speaker, turn, takes.index(turn.id) + 1, len(takes), greeting)
        if timeline.settings.is_chat and turn.kind is Kind.REPLY:
            shown = replace(shown, texted=True, in_company=len(setup.cast) > 1)
            # A reaction has no name on it, and no buttons that lead to other takes.
            if is_emoji(turn.text) and len(takes) == len(setup.cast) == 1:
                return replace(shown, reacts_to=await self._db.reading(_reacts_to, timeline, turn))
        return shown

    async def show(self, timeline: Timeline, turn: Turn) -> None:
        """A character's words, a picture or news of a whisper, unless it is already in view."""
        if turn.is_private:
            setup = await self._db.reading(turns.setup, turn.setup_id)
            await self.surface.announce_whisper(timeline, turn, turn.heard_by(setup))
            return
        shown_turn = await self.turn_to_show(timeline, turn)
        if turn.kind is Kind.PICTURE:
            await self._pictures.again(timeline, shown_turn.speaker, turn)
        else:
            await self.show_cards_pictures(timeline, turn)
            await self.surface.show(timeline, shown_turn)

    async def show_cards_pictures(self, timeline: Timeline, turn: Turn) -> None:
        """Those that a first scene shows, and that its card holds. A URL is never fetched."""
        if turn.kind is not Kind.OPENING:
            return
        async with self._db.read() as tx:
            setup = await turns.setup(tx, turn.setup_id)
            gallery = await catalogue.gallery_hashes(tx, setup.cast[0].version)
        if not any(role.startswith(SHOWN) for role in gallery):
            return
        loaded = await self._versions.load_character(setup, setup.cast[0])
        scene = await asyncio.to_thread(
            opening, loaded.card, setup.greeting, setup.players[0].persona, turn.story_id, turn.at
        )
        held = (gallery.get(SHOWN + name.strip().lower()) for name in scene.pictures)
        for picture in list(dict.fromkeys(filter(None, held)))[:PICTURES_OF_A_SCENE]:
            await self._pictures.from_card(timeline, loaded.speaker, picture)

    async def show_latest(self, timeline: Timeline) -> None:
        """Makes sure that the character's latest words are in view, and pictures since."""
        async with self._db.read() as tx:
            turn = await turns.latest_by_character(tx, timeline.id)
        if turn is not None and turn.id > timeline.moved_at:
            await self.show(timeline, turn)
        await self._show_pictures(timeline, turn)
        await self.delivered(timeline)

    async def catch_up(self, timeline: Timeline) -> None:
        """After a crash or a failed delivery, which may have left an earlier take in view."""
        async with self._db.read() as tx:
            turn = await turns.latest_by_character(tx, timeline.id)
        if turn is not None and turn.id > timeline.moved_at:
            await self.show(timeline, turn)
            await self.strike_other_takes(timeline, turn)
        await self._show_pictures(timeline, turn)
        await self.delivered(timeline)

    async def _show_pictures(self, timeline: Timeline, since: Turn | None) -> None:
        async with self._db.read() as tx:
            path = await recent(tx, timeline)
        for turn in pictures_since(path, since or path[0])[-PICTURES_SHOWN_AGAIN:]:
            if turn.id > timeline.moved_at:
                await self.show(timeline, turn)

    async def strike_other_takes(self, timeline: Timeline, turn: Turn) -> None:
        async with self._db.read() as tx:
            takes = await turns.takes(tx, turn)
            others = [await turns.get(tx, each) for each in takes if each != turn.id]
        if others:
            await self.surface.strike(timeline, others)

    async def swap(self, timeline: Timeline, old: Turn, new: Turn) -> None:
        await self.surface.replace(timeline, old, await self.turn_to_show(timeline, new))

    async def delivered(self, timeline: Timeline, new_reply: Turn | None = None) -> None:
        """`new_reply` is one that has just been written, not one that is shown again."""
        await self._db.writing(timelines.set_undelivered, timeline.id, False)
        if new_reply:
            self._events.reply_posted(timeline, new_reply)
