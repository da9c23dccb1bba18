"""The intake's part in a bound channel: who is spoken to, and what is overheard."""

from bot.domain.chatter import Envelope, Line
from bot.domain.hails import is_command
from bot.domain.messages import Posted
from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.engine.reply.rooms import Rooms
from bot.engine.reply.speakers import SpeakerSelector
from bot.store.inbox import InboxMessage


class ChannelIntake:
    def __init__(self, selector: SpeakerSelector, rooms: Rooms) -> None:
        self._selector = selector
        self._rooms = rooms

    async def addressee(
        self,
        timeline: Timeline,
        actor: Actor,
        posted: Posted,
        envelope: Envelope,
        incoming: InboxMessage,
    ) -> int | None:
        """The character whom a message is for. Every message comes here, in the story or not."""
        if timeline.binding == "when it fits":
            self._rooms.of(timeline).heed(posted.content.text)
        found = await self._selector.addressee(
            timeline, incoming.text, incoming.addressee, mentions_bot=posted.mentions_bot
        )
        if found is None and (line := _as_talk(timeline, actor, posted, envelope, incoming)):
            return self._rooms.answered(timeline, line, envelope)
        return found

    def overhear(
        self,
        timeline: Timeline,
        actor: Actor,
        posted: Posted,
        envelope: Envelope,
        incoming: InboxMessage,
    ) -> int | None:
        """For a message that stays out of the story. Returns its id, if it may be taken up."""
        if (line := _as_talk(timeline, actor, posted, envelope, incoming)) is None:
            return None
        self._rooms.overhear(
            timeline, line, instead_of=posted.message_id if posted.repost else None
        )
        return line.message_id if line.text and not envelope.to_bot else None

    def note_quote(self, timeline: Timeline, post_id: int, envelope: Envelope) -> None:
        if envelope.quote:
            self._rooms.quote(timeline, post_id, envelope.quote)


def _as_talk(
    timeline: Timeline, actor: Actor, posted: Posted, envelope: Envelope, incoming: InboxMessage
) -> Line | None:
    """Only where the room is followed, and without what is out of character."""
    live = not (envelope.missed or posted.in_call)
    if timeline.binding != "when it fits" or not live or is_command(incoming.text):
        return None
    message_id = posted.repost.message_id if posted.repost else posted.message_id
    return Line(message_id, actor.user_id, incoming.speaker or actor.name, incoming.text)
