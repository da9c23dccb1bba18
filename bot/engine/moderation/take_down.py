"""What becomes of a blocked member's characters."""

from contextlib import suppress
from dataclasses import replace

from bot.domain.realms import Actor
from bot.engine.authoring import offering
from bot.engine.stories.bindings import Bindings
from bot.engine.turns import setup_of
from bot.errors import DeliveryError, Refusal
from bot.store import own_characters, share_requests
from bot.store.db.interface import Database, Writer


async def take_down_characters(tx: Writer, actor: Actor, user_id: int) -> None:
    """Out of the catalogue and the requests. Unblocking brings none of them back."""
    for entry_id in await own_characters.ever_shared(tx, actor.realm, user_id):
        await offering.take_down(tx, actor, entry_id, "removed")
    for request in await share_requests.waiting(tx, actor.realm):
        if request.user_id == user_id:
            await share_requests.settle(tx, request.id, "declined", actor.user_id)
            await offering.note(tx, actor, "share declined", request.entry_id, request.version_id)


async def unbind_characters(
    db: Database, bindings: Bindings, actor: Actor, user_id: int
) -> list[int]:
    """Returns the channels that had any of that member's.

    It follows the block's own transaction, from which on they are refused every reply there.
    """
    actor = replace(actor, manages_realm=True)  # the right to block covers this
    theirs = set(await db.reading(own_characters.ever_shared, actor.realm, user_id))
    channels = []
    for timeline in await bindings.bound_channels(actor) if theirs else ():
        setup = await db.reading(setup_of, timeline)
        if timeline.place and (going := [each for each in setup.cast if each.id in theirs]):
            channels.append(timeline.place.id)
            others_stay = any(each.id not in theirs for each in setup.acquaintances)
            for name in [each.name for each in going] if others_stay else [None]:
                with suppress(DeliveryError, Refusal):  # only its notice failed, or it has left
                    await bindings.unbind(actor, timeline.place.id, name)
    return channels
