"""Switching writing first on and off. It is for one story in one place, and nothing copies it."""

import time
from collections.abc import Collection

from bot.domain.quiet_hours import NONE, USUAL
from bot.domain.realms import TERMINAL, Actor
from bot.domain.timelines import Timeline
from bot.domain.writing_first import DAILY_CAP, MOST_UNANSWERED, asks_to_stop
from bot.engine.access import as_director, as_rewinder, is_welcome, require_admin, story_at
from bot.engine.budgets.rate_limit import note_roles
from bot.engine.turns import recent
from bot.errors import NotAllowed
from bot.store import audit, consents, writing_first
from bot.store.db.interface import Database, Reader, Writer


async def may_take_part(tx: Reader, timeline: Timeline, user_id: int) -> bool:
    """Not one who is blocked, has opted out, or has said that they are under 18."""
    held = (await consents.get(tx, user_id)).minor_until > time.time()
    return not held and await is_welcome(tx, Actor(timeline.realm, user_id, ""))


async def switch(tx: Writer, actor: Actor, timeline: Timeline, *, on: bool) -> None:
    """For one who may change the story's settings."""
    if on:
        if timeline.binding:  # whoever bound it may no longer be an admin
            await require_admin(tx, actor)
        if not await may_take_part(tx, timeline, actor.user_id):
            raise NotAllowed(
                "Characters do not write first to anyone who has said that they are under 18. "
                "Nothing was changed, and you can keep playing."
            )
        await note_roles(tx, actor)
        await writing_first.switch_on(tx, timeline.id, actor.user_id, time.time())
    elif not await writing_first.switch_off(tx, timeline.id):
        return
    if timeline.place and (timeline.binding or actor.user_id != timeline.owner_id):
        deed = "start writing first" if on else "stop writing first"
        await audit.record(tx, actor, deed, f"in <#{timeline.place.id}>")


def terms_after(changes: Collection[str], timeline: Timeline) -> str:
    """What one who has changed those settings is told. Blank unless they bear on it."""
    bears = not {"writes_first", "quiet_hours", "timezone"}.isdisjoint(changes)
    if not bears or timeline.settings.writes_first == "off":
        return ""
    zone, quiet = timeline.settings.timezone, timeline.settings.quiet_hours
    if quiet == NONE:
        hours = "There are no quiet hours, so a message can come at any time."
    elif zone:
        hours = f"Quiet hours are {(quiet or USUAL).replace('-', ' to ')}, {zone} time."
    else:
        who = "people have" if timeline.binding else "you have"
        hours = f"Messages come only at the hours at which {who} usually written here."
    if not zone:
        hours += (
            " No time zone is set: quiet hours, and reminders for a set day or hour, need one. "
            "Give it with /story settings timezone."
        )
    if timeline.realm == TERMINAL:
        stop = (
            "Messages come only while this is running. /story settings writes_first off stops them."
        )
    else:
        who = "An admin or a moderator" if timeline.binding else "Anyone who plays here"
        who = "You" if timeline.realm.startswith("dm:") else who
        stop = (
            f"These messages ping nobody, and count against your allowance or key. {who} can end "
            "them with the Stop writing first button under the latest."
        )
    where = "in this channel" if timeline.binding else "over all your stories"
    return (
        f"Writing first is on. The character may get in touch, at most {DAILY_CAP} times a day "
        f"{where}, and stops after {MOST_UNANSWERED} unanswered messages. Reminders, such as "
        f"“remind me in 20 minutes”, come at their time, even in quiet hours.\n{hours}\n{stop}"
    )


async def who_asked_to_stop(tx: Reader, timeline: Timeline, since: float) -> Actor | None:
    """In a post, which is as good as a press. In a bound channel that is not for players to say."""
    for turn in [] if timeline.binding else await recent(tx, timeline):
        if turn.by_player and turn.author_id and turn.at > since and asks_to_stop(turn):
            return Actor(timeline.realm, turn.author_id, turn.speaker)
    return None


def stopped(actor: Actor, timeline: Timeline) -> str:
    who = "An admin" if timeline.binding else "The story's owner"
    who = "You" if actor.user_id == timeline.owner_id else who
    return (
        "Writing first is off here, and so are any reminders. "
        f"{who} can switch it on again with /story settings writes_first."
    )


class Stopping:
    def __init__(self, db: Database) -> None:
        self._db = db

    async def stop(self, actor: Actor, place_id: int) -> str:
        """Returns what to tell them. A message that is being written is dropped at its end."""
        async with self._db.write() as tx:
            timeline = await story_at(tx, actor, place_id)
            await (as_director if timeline.binding else as_rewinder)(tx, actor, place_id)
            await switch(tx, actor, timeline, on=False)
        return stopped(actor, timeline)
