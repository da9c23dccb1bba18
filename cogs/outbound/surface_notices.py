"""The part of the stage that speaks as the bot, outside the story."""

from bot.domain.memories import Offer
from bot.domain.timelines import Call, Timeline
from bot.errors import DeliveryError, GreenroomError
from bot.store import messages
from cogs.outbound.surface_posting import Posting, place_of
from cogs.ui import memories_offers as offers
from cogs.ui import story
from cogs.ui.text import clip, plain


class Notices(Posting):
    async def tell(
        self, timeline: Timeline, text: str, *, cut: bool = False, aloud: bool = False
    ) -> None:
        if cut:
            async with self._db.write() as tx:
                await messages.cut(tx, timeline.id)
        words = plain(" ".join(text.split()))
        shown = f"✂️ **{words}**" if cut else words if aloud else f"-# {words}"
        try:
            await self._courier.notify(place_of(timeline), shown)
        except DeliveryError as error:  # a bare error would have the player do it a second time
            raise DeliveryError(f"That is done, but I could not show it. {error}") from None

    async def aside(self, timeline: Timeline, question: str, answer: str) -> None:
        asked = plain(clip(" ".join(question.split()), 200))
        text = f"🎙️ **Narrator, out of character** · {asked}\n>>> {plain(answer)}"
        await self._courier.notify(place_of(timeline), text)

    async def offer_memories(self, timeline: Timeline, offer: Offer) -> None:
        text, view = offers.in_thread(offer)
        await self._courier.notify(place_of(timeline), text, view=view)

    async def fail(self, timeline: Timeline, error: GreenroomError, call: Call) -> None:
        text = f"{plain(str(error))} Nothing you wrote is lost."
        await self._courier.notify(
            place_of(timeline), text, view=story.after_failure(timeline, call)
        )
