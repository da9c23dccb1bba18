"""What others may do with a member's character in a story, and when it may not play at all."""

from collections.abc import Collection

from bot.domain.catalogue import Entry
from bot.domain.realms import Actor, RealmSettings, is_server
from bot.domain.setups import Character
from bot.domain.timelines import Timeline
from bot.domain.unofficial import without_links
from bot.engine.access import is_admin
from bot.engine.catalogue.browse import castable, explain_if_own, named
from bot.errors import NotAllowed, NotFound
from bot.store import own_characters, turns
from bot.store.db.interface import Database, Reader, write_alone
from bot.store.own_characters import Played


def player_in(timeline: Timeline, actor: Actor) -> int | None:
    """Whose private characters they can bring into it: their own, if the story is their own."""
    return actor.user_id if timeline.owner_id == actor.user_id and not timeline.binding else None


async def to_cast(tx: Reader, actor: Actor, timeline: Timeline, name: str) -> Entry:
    offered = await castable(tx, actor.realm, player_in(timeline, actor))
    try:
        return named(offered, name, what="character", see="/characters")
    except NotFound:
        await explain_if_own(tx, actor.realm, actor.user_id, name)
        raise


async def why_unplayable(
    tx: Reader, house: RealmSettings, version_ids: Collection[int], *, bound: bool
) -> str:
    """Blank if they all can play. Others read this, so it does not say who is blocked."""
    for each in await own_characters.unofficial(tx, version_ids):
        if each.private and not house.member_characters:
            return (
                f"{each.name} is a member's own character, and those are switched off in this "
                "server. The story is kept, and can go on if an admin switches them on again."
            )
        barred = each.private and each.sanction == "barred"
        if barred or (each.maker_blocked and (each.private or bound)):
            return (
                f"An admin has taken {each.name} out of play. A story with other characters can "
                "go on after /cast remove."
            )
    return ""


async def unofficial_in(tx: Reader, timeline: Timeline, *versions: int) -> list[Played]:
    """In the scene, or among those versions. While there is one, no model's words may link."""
    if not is_server(timeline.realm):
        return []
    cast = (await turns.setup_at(tx, timeline.head_id)).cast
    return await own_characters.unofficial(tx, {*versions, *(each.version for each in cast)})


async def as_allowed(tx: Reader, timeline: Timeline, text: str) -> str:
    """For a model's words that the bot passes on as itself, such as a private reply."""
    return without_links(text) if await unofficial_in(tx, timeline) else text


async def require_may_branch(tx: Reader, actor: Actor, timeline: Timeline) -> None:
    if await own_characters.has_anothers(tx, timeline.story_id, actor.user_id):
        raise NotAllowed(
            "This story has another member's private character, so you can play along, but not "
            "take it into a story of your own. They can offer it to all with /mycharacter share."
        )


async def may_read_card(tx: Reader, actor: Actor, character: Character) -> bool:
    """Its maker may, and an admin unless it is private."""
    if await own_characters.maker_of(tx, character.id) == actor.user_id:
        return True
    return await is_admin(tx, actor) and not await is_anothers(tx, actor, [character])


async def is_anothers(tx: Reader, actor: Actor, cast: Collection[Character]) -> bool:
    """Whether any of them is private to somebody else."""
    found = await own_characters.unofficial(tx, [each.version for each in cast])
    return any(each.private and each.maker_id != actor.user_id for each in found)


async def drop_left_over(db: Database, timeline: Timeline) -> None:
    """Deleted characters were kept only for their stories, such as this one that has just gone."""
    for entry_id in await db.reading(own_characters.left_over, timeline.realm):
        async with write_alone(db) as tx:
            await own_characters.drop(tx, entry_id)
