"""Who may do what. Surfaces' own menus are a convenience; these checks are the rule."""

from bot.domain.realms import Actor
from bot.domain.timelines import Timeline
from bot.errors import NotAllowed, NotFound
from bot.store import audit, blocks, privacy, realms, seats, timelines, turns
from bot.store.db.interface import Reader, Writer


async def why_unwelcome(tx: Reader, actor: Actor) -> str | None:
    """Why nothing that this user writes or asks for is taken up, if that is so."""
    if await privacy.opted_out(tx, actor.user_id):
        return "You have opted out, so the bot ignores you. Use /privacy optout again to come back."
    if await blocks.holds(tx, actor.realm, actor.user_id):
        return (
            "You are blocked from playing here; those who run this place can lift that. "
            "/privacy, /usage, /help and Report still work."
        )
    return None


async def is_welcome(tx: Reader, actor: Actor) -> bool:
    return await why_unwelcome(tx, actor) is None


async def require_welcome(tx: Reader, actor: Actor) -> None:
    if reason := await why_unwelcome(tx, actor):
        raise NotAllowed(reason)


async def story_at(tx: Reader, actor: Actor, place_id: int) -> Timeline:
    await require_welcome(tx, actor)
    timeline = await timelines.at_place(tx, actor.realm, place_id)
    if timeline is None:
        raise NotFound("There is no story here. Use this in a story, or begin one with /play.")
    return timeline


async def as_player(tx: Reader, actor: Actor, place_id: int) -> Timeline:
    """The story at that place, for something that anyone who plays in it may do."""
    timeline = await story_at(tx, actor, place_id)
    if not await seats.plays(tx, timeline, actor.user_id):
        if timeline.binding:
            raise NotAllowed("You are not in this channel's story yet. Write in it first.")
        raise NotAllowed(
            "This is another player's story. Ask for a seat with /story join, "
            "or begin your own with /play."
        )
    return timeline


async def as_rewinder(tx: Reader, actor: Actor, place_id: int) -> Timeline:
    """For what a moderator may do too, without a seat."""
    return await (story_at if actor.moderates else as_player)(tx, actor, place_id)


async def as_director(tx: Reader, actor: Actor, place_id: int) -> Timeline:
    """For lasting changes, which in a bound channel are not for every passer-by to make."""
    timeline = await story_at(tx, actor, place_id)
    if not timeline.binding:
        return await as_player(tx, actor, place_id)
    if actor.moderates or actor.user_id == timeline.owner_id or await is_admin(tx, actor):
        return timeline
    raise NotAllowed(
        "This channel's story is everyone's, so that takes an admin or a moderator. "
        "Ask them, or begin your own with /play."
    )


def may_step_in(actor: Actor, timeline: Timeline) -> bool:
    return actor.moderates or actor.user_id == timeline.owner_id


async def require_own_doings(
    tx: Reader,
    actor: Actor,
    timeline: Timeline,
    depth: int,
    *,
    answered: bool = False,
    whispers_kept: bool = False,
) -> None:
    """Changing the path from `depth` on must not cost another player anything.

    `answered` is for changing only the reply at that depth. The post that it answers then counts,
    and whispers are always kept.
    """
    if may_step_in(actor, timeline):
        return
    if answered:
        depth = await turns.latest_post_depth(tx, timeline.id, depth) or depth
    whispers = not (answered or whispers_kept)
    if await turns.others_wrote(tx, timeline.id, actor.user_id, depth, whispers=whispers):
        aloud = await turns.others_wrote(tx, timeline.id, actor.user_id, depth, whispers=False)
        raise NotAllowed(
            f"That reaches across another player's {'words' if aloud else 'whisper'}, so it takes "
            "the story's owner or a moderator. Ask them, or go your own way with Branch from here."
        )


async def note_stepping_in(tx: Writer, actor: Actor, timeline: Timeline, action: str) -> None:
    """What a moderator does to another's story goes into the audit log."""
    if actor.moderates and actor.user_id != timeline.owner_id:
        where = f" in <#{timeline.place.id}>" if timeline.place else ""
        await audit.record(tx, actor, action, f"the story of <@{timeline.owner_id}>{where}")


async def as_owner(tx: Reader, actor: Actor, place_id: int) -> Timeline:
    """Any admin stands in for the one who bound a channel, who may be long gone."""
    timeline = await story_at(tx, actor, place_id)
    return timeline if timeline.binding and await is_admin(tx, actor) else _owned(actor, timeline)


async def own_timeline(tx: Reader, actor: Actor, timeline_id: int) -> Timeline:
    await require_welcome(tx, actor)
    return _owned(actor, await timelines.get(tx, timeline_id))


def _owned(actor: Actor, timeline: Timeline) -> Timeline:
    if (timeline.realm, timeline.owner_id) != (actor.realm, actor.user_id):
        raise NotAllowed(
            "This is another player's story, and only its owner can do that. "
            "Ask them, or /play your own."
        )
    return timeline


async def is_admin(tx: Reader, actor: Actor) -> bool:
    if actor.manages_realm:
        return True
    return (await realms.settings(tx, actor.realm)).admin_role_id in actor.role_ids


async def require_admin(tx: Reader, actor: Actor) -> None:
    if not await is_admin(tx, actor):
        raise NotAllowed("That needs Manage Server, or the admin role named in /admin settings.")
