"""The engine's surface, on Discord: it shows turns, and records which messages hold them."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from functools import partial

from bot.domain.held_pictures import SHOWN
from bot.domain.memories import Offer
from bot.domain.pieces import MOST_PIECES, pieces_of_turn
from bot.domain.realms import dm_realm
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Drawing, Turn, describe
from bot.engine.surface import ShownTurn, Speaker, StreamingReply
from bot.errors import DeliveryError, GreenroomError, NotFound, StorageError
from bot.store import inbox, messages, timelines, turns
from bot.store.db.interface import Database, Reader, Writer
from bot.store.messages import ShownMessage
from cogs.outbound.avatars import Avatars, FirstWords
from cogs.outbound.requests import SentMessage, Upload
from cogs.outbound.sender import MessageSender
from cogs.outbound.streaming import LiveReply
from cogs.outbound.texting import OwnReactions, TextedReply, as_texter
from cogs.outbound.tidying import HISTORY_SEARCHED, RECORDING_CAPTION, Tidier, as_sent, place_of
from cogs.outbound.waiting import WaitingLines
from cogs.ui import memories, story_buttons, whispers
from cogs.ui.text import clip, plain

ALT_LENGTH = 1024
SCENE_PICTURE = "A picture from the first scene"
RECORDING_FILE = "reply.ogg"


class DiscordSurface:
    def __init__(self, db: Database, sender: MessageSender) -> None:
        self._db = db
        self._sender = sender
        self._avatars = Avatars(db, sender)
        self._waiting = WaitingLines(db, sender)
        self._reactions = OwnReactions(db, sender)
        self.tidier = Tidier(db, sender, self._reactions)

    async def age_restricted(self, timeline: Timeline) -> bool:
        return await self._sender.age_restricted(place_of(timeline))

    async def only_read_by(self, timeline: Timeline, user_ids: Collection[int]) -> bool:
        """Whether everyone in its place is known to be one of them. It never raises."""
        if timeline.place is None or not timeline.place.private:
            return False
        if timeline.realm.startswith("dm:"):
            return timeline.realm in map(dm_realm, user_ids)
        return await self._sender.readers.are_among(timeline.place.id, user_ids)

    async def have_left(self, timeline: Timeline, user_ids: Collection[int]) -> set[int]:
        wrote = await self._db.reading(inbox.writers, timeline.id, list(user_ids))
        return await self._sender.departures.among(place_of(timeline), user_ids, wrote)

    async def show_waiting(self, timeline: Timeline, names: Sequence[str], until: float) -> None:
        if not names:
            await self._waiting.remove(timeline.id)
            return
        if not self._waiting.stands(timeline.id):
            await self._clear_leftovers(timeline)
        await self._waiting.show(timeline.id, place_of(timeline), names, until)

    # Turns.

    @asynccontextmanager
    async def stream_reply(
        self, timeline: Timeline, speaker: Speaker
    ) -> AsyncIterator[StreamingReply]:
        retake = timeline.pending is not None and timeline.pending.retake
        depth = timeline.depth if retake else timeline.depth + 1
        begin = self._texted if timeline.settings.is_chat else self._live
        async with begin(timeline, speaker, depth, typing=True) as streaming:
            yield streaming

    async def show(self, timeline: Timeline, shown: ShownTurn) -> None:
        await self.tidier.sweep(timeline)
        async with self._db.read() as tx:
            there = await messages.of_turn(tx, timeline.id, shown.turn.id)
        pieces, sent = there[-1].pieces if there else 0, [as_sent(each) for each in there]
        if len(there) < pieces or (shown.texted and not there):
            async with self._texted(
                timeline, shown.speaker, shown.turn.depth, typing=False
            ) as rest:
                await rest.finish(shown, sent)
            return
        if not there:
            async with self._live(
                timeline, shown.speaker, shown.turn.depth, typing=False
            ) as streaming:
                await streaming.finish(shown)
            return
        if (view := story_buttons.under_reply(shown)) or there[-1].has_buttons or not pieces:
            await self._sender.set_view(place_of(timeline), sent[-1], view)
        await self.record(timeline, shown, sent, pieces)

    async def replace(self, timeline: Timeline, old: Turn, shown: ShownTurn) -> None:
        async with self._db.read() as tx:
            there = await messages.of_turn(tx, timeline.id, old.id)
            recordings = await messages.recordings(tx, timeline.id, old.id)
        await self.tidier.remove(timeline, recordings)
        await self._reactions.remove(timeline, [old])
        latest = shown.turn.id == timeline.head_id or any(message.has_buttons for message in there)
        if not (there or latest):
            return
        try:
            place_id = place_of(timeline)
            expressions = await self._avatars.expressions(
                timeline, place_id, shown.speaker, shown.turn.depth
            )
            identity = expressions.saying(shown.turn.text)
            # A webhook's avatar cannot be edited, so a take with another face is posted anew.
            last_take = old.id != shown.turn.id == timeline.head_id
            anew = last_take and identity != expressions.saying(old.text)
            text: str | list[str] = shown.turn.text
            if texted := (there[0].pieces if there else shown.texted):
                identity = as_texter(identity, timeline, shown)
                # One more message would land at the bottom, below whatever has been said since.
                is_last = shown.turn.id == timeline.head_id or not there
                text = pieces_of_turn(shown.turn, MOST_PIECES if is_last else len(there))
            sent = await self._sender.rewrite(
                place_id,
                identity,
                [as_sent(message) for message in there if not (anew and message.webhook_id)],
                text,
                story_buttons.under_reply(shown) if latest else None,
                partial(self.tidier.before_deleting, timeline),
            )
        except DeliveryError:
            self.tidier.suspect.add(timeline.id)  # another take is swept away before the next post
            raise
        left = [message for message in there if as_sent(message) not in sent]
        pieces = len(sent) if texted else 0
        await self.record(timeline, shown, sent, pieces, latest=latest, instead_of=left)
        if not await self.tidier.remove(timeline, left):
            await self._mark_left(timeline, old)

    async def strike(self, timeline: Timeline, turns: Sequence[Turn]) -> None:
        async with self._db.read() as tx:
            standing = [(turn, await messages.of_turn(tx, timeline.id, turn.id)) for turn in turns]
            for turn, there in standing:
                there += await messages.recordings(tx, timeline.id, turn.id)
        await self._reactions.remove(timeline, turns)
        left = [turn for turn, there in standing if not await self.tidier.remove(timeline, there)]
        for turn in left:
            await self._mark_left(timeline, turn)

    async def record(
        self,
        timeline: Timeline,
        shown: ShownTurn,
        sent: Sequence[SentMessage],
        pieces: int = 0,
        *,
        latest: bool = True,
        instead_of: Sequence[ShownMessage] = (),
    ) -> None:
        """Notes where a turn stands. Only the latest reply keeps its buttons."""
        has_buttons = latest and len(sent) >= pieces and story_buttons.under_reply(shown)
        with_buttons = sent[-1:] if has_buttons else []
        new = [
            ShownMessage(
                *(each.message_id, each.webhook_id, timeline.id, shown.turn.id),
                has_buttons=each in with_buttons,
                pieces=pieces,
            )
            for each in sent
        ]

        async def save(tx: Writer) -> list[ShownMessage]:
            await messages.save(tx, new)
            if instead_of:
                await messages.condemn(tx, instead_of)
            older = await messages.with_buttons(tx, timeline.id) if latest else []
            older = [message for message in older if message not in new]
            await messages.set_buttons_stale(tx, older)
            return older

        with self.tidier.suspect_if_it_fails(timeline):
            older = await self._db.writing(save)
        for message in older:
            await self.tidier.clear_buttons(timeline, message)

    @asynccontextmanager
    async def _live(
        self, timeline: Timeline, speaker: Speaker, depth: int, *, typing: bool
    ) -> AsyncIterator["_StreamingReply"]:
        async def note_partial_reply(sent: SentMessage) -> None:
            message = ShownMessage(sent.message_id, sent.webhook_id, timeline.id)
            with suppress(StorageError), self.tidier.suspect_if_it_fails(timeline):
                await self._db.writing(messages.save_partial_reply, message)

        await self._clear_leftovers(timeline)
        place_id = place_of(timeline)
        with self.tidier.suspect_if_it_fails(timeline):
            expressions = await self._avatars.expressions(timeline, place_id, speaker, depth)
            on_delete = partial(self.tidier.before_deleting, timeline)
            reply = self._sender.live(
                place_id, expressions.plain, note_partial_reply, on_delete, typing=typing
            )
            async with reply as live:
                with closing(FirstWords(live, expressions)) as first_words:
                    yield _StreamingReply(self, timeline, live, first_words)
        await self.tidier.sweep_if_in_doubt(timeline)

    @asynccontextmanager
    async def _texted(
        self, timeline: Timeline, speaker: Speaker, depth: int, *, typing: bool
    ) -> AsyncIterator[TextedReply]:
        await self._clear_leftovers(timeline)
        with self.tidier.suspect_if_it_fails(timeline):
            faces = await self._avatars.expressions(timeline, place_of(timeline), speaker, depth)
            record = partial(self.record, timeline)
            reply = TextedReply(
                self._sender, self._reactions, timeline, faces, record, typing=typing
            )
            with closing(reply):
                yield reply
        await self.tidier.sweep_if_in_doubt(timeline)

    async def _clear_leftovers(self, timeline: Timeline) -> None:
        await self.tidier.sweep(timeline)
        await self._waiting.remove(timeline.id)
        await self.tidier.remove(
            timeline, await self._db.reading(messages.partial_replies, timeline.id)
        )

    async def _mark_left(self, timeline: Timeline, turn: Turn) -> None:
        await self.tell(timeline, f"I could not remove {describe(turn)}. It is out of the story.")

    # Recordings and pictures.

    async def require_recordings(self, timeline: Timeline) -> None:
        await self._sender.require_uploads(place_of(timeline))

    async def show_recording(
        self, timeline: Timeline, speaker: Speaker, turn: Turn, ogg: bytes
    ) -> bool:
        async with self._db.read() as tx:
            if not await _stands(tx, timeline, turn):
                return False
        place_id, upload = place_of(timeline), Upload(RECORDING_FILE, ogg)
        identity = await self._avatars.identity(timeline, place_id, speaker)
        sent = await self._sender.upload(place_id, identity, RECORDING_CAPTION, upload)
        new = ShownMessage(sent.message_id, sent.webhook_id, timeline.id, turn.id, recording=True)
        # In one transaction, so that whoever takes the turn back either finds it or is seen here.
        async with self._db.write() as tx:
            earlier = await messages.recordings(tx, timeline.id, turn.id)
            if stands := await _stands(tx, timeline, turn):
                await messages.save(tx, [new])
        await self.tidier.remove(timeline, earlier if stands else [new])
        return stands

    async def require_pictures(self, timeline: Timeline) -> None:
        await self._sender.require_uploads(place_of(timeline))

    async def show_picture(
        self, timeline: Timeline, speaker: Speaker, turn: Turn, drawing: Drawing
    ) -> None:
        identity = await self._avatars.identity(timeline, place_of(timeline), speaker)
        caption, upload = _picture_caption(turn, drawing), _picture_upload(turn, drawing)
        with self.tidier.suspect_if_it_fails(timeline):
            sent = await self._sender.upload(place_of(timeline), identity, caption, upload)
            new = ShownMessage(sent.message_id, sent.webhook_id, timeline.id, turn.id)
            async with self._db.write() as tx:
                await messages.save(tx, [new])

    async def show_cards_picture(
        self, timeline: Timeline, speaker: Speaker, name: str, jpeg: bytes
    ) -> None:
        if name in await self._db.reading(messages.picture_urls, timeline.id):
            return
        place_id, upload = place_of(timeline), Upload("picture.jpg", jpeg, SCENE_PICTURE)
        await self._sender.require_uploads(place_id)
        await self.tidier.sweep(timeline)
        identity = await self._avatars.identity(timeline, place_id, speaker)
        with self.tidier.suspect_if_it_fails(timeline):
            sent = await self._sender.upload(place_id, identity, "", upload)
            await self._db.writing(messages.save_picture, timeline.id, name, sent.message_id, "")

    async def remove_pictures(self, timeline: Timeline, *, title_cards: bool = False) -> None:
        prefix = "" if title_cards else SHOWN
        if not (ids := await self._db.reading(messages.pictures_named, timeline.id, prefix)):
            return
        with suppress(DeliveryError):
            # Only the message itself says which webhook can delete it.
            for each in await self._sender.latest(place_of(timeline), HISTORY_SEARCHED):
                sent = SentMessage(each.id, each.webhook_id)
                if each.id in ids and await self._sender.remove(place_of(timeline), sent):
                    await self._db.writing(messages.forget_picture, each.id)

    # What the bot says as itself, outside the story.

    async def tell(
        self, timeline: Timeline, text: str, *, cut: bool = False, aloud: bool = False
    ) -> None:
        if cut:
            async with self._db.write() as tx:
                await messages.cut(tx, timeline.id)
        words = plain(" ".join(text.split()))
        notice = f"✂️ **{words}**" if cut else words if aloud else f"-# {words}"
        try:
            await self._sender.notify(place_of(timeline), notice)
        except DeliveryError as error:  # a bare error would have the player do it a second time
            raise DeliveryError(f"That is done, but I could not show it. {error}") from None

    async def aside(self, timeline: Timeline, question: str, answer: str) -> None:
        asked = plain(clip(" ".join(question.split()), 200))
        text = f"🎙️ **Narrator, out of character** · {asked}\n>>> {plain(answer)}"
        await self._sender.notify(place_of(timeline), text)

    async def announce_whisper(self, timeline: Timeline, whisper: Turn, to: str) -> None:
        """Discord lets a bot show one person something only when they press or type."""
        text, view = whispers.announcement(to)
        sent = await self._sender.notify(place_of(timeline), text, view=view)
        shown = ShownMessage(sent.id, None, timeline.id, whisper.id)
        await self._db.writing(messages.save, [shown])

    async def offer_memories(self, timeline: Timeline, offer: Offer) -> None:
        text, view = memories.offer_in_thread(offer)
        await self._sender.notify(place_of(timeline), text, view=view)

    async def fail(self, timeline: Timeline, error: GreenroomError, pending: PendingReply) -> None:
        text = f"{plain(str(error))} Nothing you wrote is lost."
        await self._sender.notify(
            place_of(timeline), text, view=story_buttons.after_failure(timeline, pending)
        )


@dataclass
class _StreamingReply:
    surface: DiscordSurface
    timeline: Timeline
    live: LiveReply
    first_words: FirstWords

    @property
    def shown(self) -> bool:
        return self.live.shown

    def update(self, text: str) -> None:
        self.first_words.update(text)

    async def finish(self, shown: ShownTurn) -> None:
        self.first_words.choose(shown.turn.text)
        sent = await self.live.finish(shown.turn.text, story_buttons.under_reply(shown))
        await self.surface.record(self.timeline, shown, sent)


def _picture_caption(turn: Turn, drawing: Drawing) -> str:
    lines = (f"🖼️ {turn.text}", drawing.caveat)
    return "\n".join(f"-# {clip(plain(' '.join(line.split())), 900)}" for line in lines if line)


def _picture_upload(turn: Turn, drawing: Drawing) -> Upload:
    return Upload("picture.jpg", drawing.jpeg, clip(turn.text, ALT_LENGTH))


async def _stands(tx: Reader, timeline: Timeline, turn: Turn) -> bool:
    """Whether the turn is still in the story, in that place and with those words."""
    try:
        now, stored = await timelines.get(tx, timeline.id), await turns.get(tx, turn.id)
    except NotFound:
        return False
    unchanged = (now.place, stored.text) == (timeline.place, turn.text)
    return unchanged and await turns.is_on_path(tx, timeline.id, turn)
