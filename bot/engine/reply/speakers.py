"""When a reply is due, and from whom. `domain/speakers.py` has the rules for choosing."""

from collections.abc import Sequence

from bot.domain.realms import Actor
from bot.domain.setups import NARRATOR, Setup
from bot.domain.speakers import (
    Contender,
    choose_speakers,
    follow_ups,
    is_addressed,
    talkativeness_of,
)
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import Turn, unanswered
from bot.engine.access import is_welcome
from bot.engine.catalogue.versions import Versions
from bot.engine.turns import recent, setup_of
from bot.store import turns
from bot.store.db.interface import Database, Reader


class SpeakerSelector:
    def __init__(self, db: Database, versions: Versions) -> None:
        self._db = db
        self._versions = versions

    async def decide(self, timeline: Timeline, pending: PendingReply) -> PendingReply | None:
        """The reply with its speakers and its time. None if the turn style leaves it unanswered."""
        setup, path, cast = await self._contenders(timeline)
        if speakers := tuple(each for each in pending.speakers if setup.character(each)):
            return pending.but(speakers=speakers)
        if pending.spoken:
            return None  # those who were still to follow have left
        posts = unanswered(path)
        said = [(f"{post.text}\n{post.direction}".strip(), post.character_id) for post in posts]
        directed = any(post.direction for post in posts)

        if not (pending.asked or directed):
            style = timeline.settings.turns
            if not posts or (style == "only when asked" and not is_addressed(cast, said)):
                return None
            if style == "wait for all" and await self._awaited(timeline, setup, posts):
                deadline = posts[0].at + timeline.settings.wait_seconds
                pending = pending.but(not_before=max(pending.not_before, deadline))

        narrators = tuple(each.id for each in setup.cast if each.name == NARRATOR)
        if narrators and directed and not is_addressed(cast, said):
            return pending.but(speakers=narrators)
        return pending.but(speakers=choose_speakers(cast, said, seed=timeline.head_id))

    async def after(
        self, timeline: Timeline, pending: PendingReply, reply: str
    ) -> PendingReply | None:
        """Who follows the first of the reply's speakers, now that it has said this."""
        if pending.retake:
            return None
        _, _, cast = await self._contenders(timeline)
        spoken = (*pending.spoken, pending.speakers[0])
        waiting = follow_ups(reply, cast, spoken, pending.speakers[1:]) if len(cast) > 1 else ()
        return (
            PendingReply(speakers=waiting, spoken=spoken, asker=pending.asker) if waiting else None
        )

    async def addresses(self, timeline: Timeline, text: str) -> bool:
        return is_addressed((await self._contenders(timeline))[2], [(text, None)])

    async def _awaited(self, timeline: Timeline, setup: Setup, posts: Sequence[Turn]) -> bool:
        """Whether someone has yet to post. One who is blocked or has opted out never will."""
        posted = {post.author_id for post in posts}
        silent = [Actor(timeline.realm, p.user_id, p.name) for p in setup.players]
        async with self._db.read() as tx:
            return any([await is_welcome(tx, a) for a in silent if a.user_id not in posted])

    async def _contenders(
        self, timeline: Timeline
    ) -> tuple[Setup, Sequence[Turn], list[Contender]]:
        setup, path = await self._db.reading(_scene, timeline)
        lately = [turn.character_id for turn in reversed(path) if turn.by_character]
        cast = []
        for character in setup.cast:
            card = (await self._versions.load_character(setup, character)).card
            quiet_for = lately.index(character.id) if character.id in lately else len(lately)
            names = (card.name, card.called)
            cast.append(Contender(character.id, names, talkativeness_of(card), quiet_for))
        return setup, path, cast


async def _scene(tx: Reader, timeline: Timeline) -> tuple[Setup, Sequence[Turn]]:
    setup = await setup_of(tx, timeline)
    if len(setup.cast) == 1:  # only the posts since its last words matter
        latest = await turns.on_path(tx, timeline.id, timeline.depth - 2, timeline.depth)
        if any(turn.by_character and turn.text for turn in latest):
            return setup, latest
    return setup, await recent(tx, timeline)
