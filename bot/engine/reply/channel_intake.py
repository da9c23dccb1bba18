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
        posted: Posted,
        envelope: Envelope,
        incoming: InboxMessage,
        talk: Line | None,
    ) -> int | None:
        """The character whom a message is for. Every message comes here, in the story or not."""
        if timeline.binding == "when it fits":
            self._rooms.of(timeline).heed(posted.content.text)
        found = await self._selector.addressee(
            timeline, incoming.text, incoming.addressee, mentions_bot=posted.mentions_bot
        )
        return self._rooms.answered(timeline, talk, envelope) if talk and not found else found

    def overhear(
        self, timeline: Timeline, posted: Posted, envelope: Envelope, talk: Line
    ) -> int | None:
        """For a message that stays out of the story. Returns its id, if it may be taken up."""
        original = posted.message_id if posted.repost else None
        self._rooms.overhear(timeline, talk, instead_of=original)
        return talk.message_id if talk.text and not envelope.to_bot else None

    def note_quote(self, timeline: Timeline, post_id: int, envelope: Envelope) -> None:
        if envelope.quote:
            self._rooms.quote(timeline, post_id, envelope.quote)


def as_talk(
    timeline: Timeline, actor: Actor, posted: Posted, envelope: Envelope, incoming: InboxMessage
) -> Line | None:
    """Only where the room is followed, and without what is out of character."""
    live = not (envelope.missed or posted.in_call)
    if timeline.binding != "when it fits" or not live or is_command(incoming.text):
        return None
    message_id = posted.repost.message_id if posted.repost else posted.message_id
    return Line(message_id, actor.user_id, incoming.speaker or actor.name, incoming.text)
