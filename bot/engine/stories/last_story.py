"""The story that a sequel would follow."""

from bisect import bisect
from collections.abc import Mapping
from dataclasses import dataclass

from bot.domain.realms import Actor, Place
from bot.domain.sequels import Follows
from bot.domain.setups import Persona, Setup
from bot.domain.timelines import Timeline
from bot.engine.state.starts import TIMELINES_SEARCHED
from bot.engine.transfer.visibility import readable_from
from bot.store import erasure, states, timelines, turns
from bot.store.db.interface import Reader


@dataclass(frozen=True)
class LastStory:
    timeline: Timeline
    setup: Setup
    persona: Persona  # as the player was there
    link: Follows
    variables: Mapping[str, str]

    def may_be_told(self, place: Place) -> bool:
        """If a private place has no other member."""
        return self.link.open_from(place.audience, alone=place.private, consents=False) is not None


async def last_story(
    tx: Reader, actor: Actor, character_id: int, persona_id: int | None, but_for: int = 0
) -> LastStory | None:
    """The last in which they posted with the character: as that persona, or else as any.

    One of a single post is passed over for a longer one, as a false start.
    """
    searched = (actor.realm, actor.user_id, character_id, but_for, TIMELINES_SEARCHED)
    found = None
    for timeline_id in await states.played_with(tx, *searched):
        timeline = await timelines.get(tx, timeline_id)
        head = await turns.get(tx, timeline.head_id)
        setup = await turns.setup(tx, head.setup_id)
        player, posts = setup.player(actor.user_id), head.carried.messages - head.carried.replies
        personas = (
            (p for p in player.personas if persona_id in (None, p.identity)) if player else ()
        )
        if timeline.binding or not posts or not (persona := next(iter(personas), None)):
            continue
        if posts > 1 or setup.follows:
            found = timeline, head, setup, persona
            break
        found = found or (timeline, head, setup, persona)
    if found is None:
        return None
    timeline, head, setup, persona = found
    link = await _link(tx, actor, timeline, setup, character_id)
    # Another player's lorebook may have set the variables.
    return LastStory(timeline, setup, persona, link, {} if link.shared else head.carried.variables)


async def _link(
    tx: Reader, actor: Actor, timeline: Timeline, setup: Setup, character_id: int
) -> Follows:
    first = await readable_from(tx, actor.user_id, timeline)
    path = await turns.path_ids(tx, timeline.id) if timeline.moved_at else []
    by_scenario = setup.greeting is not None or setup.world_version is None
    return Follows(
        timeline_id=timeline.id,
        turn_id=timeline.head_id,
        first=first,
        audience=timeline.place.audience if timeline.place else None,
        told_from=max(first, bisect(path, timeline.moved_at)),
        shared=await erasure.has_had_others(tx, timeline.story_id, actor.user_id),
        by_scenario=setup.was_present(character_id, 0)
        and (setup.follows.by_scenario if setup.follows else by_scenario),
    )
