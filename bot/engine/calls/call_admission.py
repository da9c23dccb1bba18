"""Who may be heard in a call, and before whom the story may be spoken."""

from dataclasses import dataclass

from bot.domain.realms import Actor
from bot.domain.safety.ratings import Rating
from bot.domain.timelines import Timeline
from bot.engine.access import is_welcome
from bot.engine.calls.interfaces_room import Listener, Room
from bot.store import consents, seats
from bot.store.db.interface import Reader


@dataclass(frozen=True)
class Company:
    agreed: dict[int, Actor]
    unasked: list[Actor]  # players who have not agreed to be heard
    outsider: bool  # somebody who could not read the story


async def company_of(tx: Reader, timeline: Timeline, room: Room) -> Company:
    agreed, unasked, outsider = {}, [], False
    for listener in room.listeners():
        actor = listener.actor
        plays = await seats.plays(tx, timeline, actor.user_id)
        outsider = outsider or not _reads(listener, timeline, plays)
        if plays and await is_welcome(tx, actor):
            if await consents.may_be_heard(tx, actor.user_id):
                agreed[actor.user_id] = actor
            else:
                unasked.append(actor)
    return Company(agreed, unasked, outsider)


def why_not_aloud(room: Room, company: Company, rating: Rating) -> str | None:
    """A reply holds memories and content that were let in for the thread's readers alone."""
    if company.outsider:
        return "somebody in the voice channel cannot read this story"
    if rating == "adult" and not room.age_restricted:
        return "this story is rated adult, and the voice channel is not age-restricted"
    return None


def _reads(listener: Listener, timeline: Timeline, plays: bool) -> bool:
    if timeline.place and timeline.place.private:
        return listener.sees_channel and (plays or listener.sees_private_threads)
    return listener.sees_channel
