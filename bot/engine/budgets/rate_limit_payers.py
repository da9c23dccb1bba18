"""Who pays for a reply, which is written some time after it was asked for."""

from bot.domain.budgets_metering import Payer
from bot.domain.realms import Actor
from bot.domain.timelines import Call, Timeline
from bot.store import spending, timelines
from bot.store.db.interface import Writer


def payer_of(timeline: Timeline, call: Call) -> Payer:
    return Payer(timeline.realm, call.asker or timeline.owner_id)


async def ask_for(tx: Writer, actor: Actor, timeline: Timeline, call: Call) -> None:
    """Owes a reply, at the actor's expense."""
    await note_roles(tx, actor)
    await timelines.owe(tx, timeline.id, call.but(asker=actor.user_id))


async def note_roles(tx: Writer, actor: Actor) -> None:
    """Keeps only those that have an allowance."""
    if allowances := (await spending.rules(tx, actor.realm)).roles.keys():
        await spending.save_roles(tx, actor.realm, actor.user_id, allowances & actor.role_ids)
