"""When a reply is due, and from whom. `domain/speakers.py` has the rules for choosing."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from bot.domain.exchanges import Exchanges
from bot.domain.hails import hailed
from bot.domain.setups import Setup
from bot.domain.speakers import (
    Contender,
    Post,
    choose_speakers,
    follow_ups,
    is_addressed,
    talkativeness_of,
)
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import MAX_POST, Turn, unanswered
from bot.engine.catalogue.versions import Versions
from bot.engine.turns import recent, setup_of
from bot.recall.language import is_foreign
from bot.store import inbox, turns
from bot.store.db.interface import Database, Reader

LIGHT_CHARACTERS = 4000  # of posts; more are read for names in a thread


class Decision(NamedTuple):
    pending: PendingReply | None  # with its speakers; None if the posts are to go unanswered
    wait_until: float = 0  # for the players who have yet to post
    renamed: bool = False  # a post is under another name than its writer's, so perhaps a persona


class _Scene(NamedTuple):
    setup: Setup
    path: Sequence[Turn]
    quoted: Mapping[int, Turn]  # what unanswered posts are Discord replies to


class SpeakerSelector:
    def __init__(self, db: Database, versions: Versions) -> None:
        self._db = db
        self._versions = versions

    async def decide(self, timeline: Timeline, pending: PendingReply) -> Decision:
        scene, cast = await self._contenders(timeline)
        names = {each.user_id: each.name for each in scene.setup.players}
        posts = unanswered(scene.path)
        renamed = any(names.get(p.author_id or 0, p.speaker) != p.speaker for p in posts)
        decide = partial(self._decide, timeline, pending, scene, cast)
        light = sum(len(post.text) for post in posts) <= LIGHT_CHARACTERS
        return (decide() if light else await asyncio.to_thread(decide))._replace(renamed=renamed)

    def _decide(
        self, timeline: Timeline, pending: PendingReply, scene: _Scene, cast: Sequence[Contender]
    ) -> Decision:
        if speakers := _still_here(scene.setup, pending.speakers):
            return Decision(pending.but(speakers=speakers))
        if pending.spoken:
            return Decision(None)  # those who were still to follow have left
        posts, exchanges = unanswered(scene.path), _exchanges(scene, cast)
        for_cast = posts[exchanges.between_players(posts) :]
        said = [each for post in for_cast for each in _as_said(timeline, post, cast)]
        directed, called = any(post.direction for post in posts), is_addressed(cast, said)
        style, overdue = timeline.settings.turns, _still_here(scene.setup, pending.overdue)

        until = 0.0
        if not (pending.asked or directed):
            if not for_cast or (style == "only when asked" and not called):
                return Decision(pending.but(speakers=overdue) if overdue else None)
            if style == "wait for all" and len(scene.setup.players) > 1:
                until = for_cast[0].at + timeline.settings.wait_seconds

        if exchanges.narrator and directed and not called:
            chosen: tuple[int, ...] = (exchanges.narrator,)
        elif overdue and not called:
            chosen = ()  # the exchange is with them
        else:
            partners = exchanges.partners(for_cast or posts) if len(cast) > 1 else ()
            open_to_all = [c for c in cast if timeline.answers_of(c.id) == "everything"]
            able = cast if called else open_to_all or cast
            chosen = choose_speakers(able, said, timeline.head_id, partners)
        return Decision(pending.but(speakers=tuple(dict.fromkeys((*overdue, *chosen)))), until)

    async def after(
        self, timeline: Timeline, pending: PendingReply, reply: str
    ) -> PendingReply | None:
        """Who follows the first of the reply's speakers, now that it has said this."""
        if pending.joins_in:
            return None
        spoken, waiting = (*pending.spoken, pending.speakers[0]), pending.speakers[1:]
        if not pending.retake:  # another take brings back only those who followed the last one
            _, cast = await self._contenders(timeline)
            waiting = follow_ups(reply, cast, spoken, waiting) if len(cast) > 1 else ()
        return (
            PendingReply(speakers=waiting, spoken=spoken, asker=pending.asker) if waiting else None
        )

    async def addressee(
        self, timeline: Timeline, text: str, replied_to: int | None, *, mentions_bot: bool
    ) -> int | None:
        """The first character whom a message in a bound channel is plainly for.

        A name goes first: "thoughts maud?", in reply to another character, asks Maud about it.
        """
        _, cast = await self._contenders(timeline)
        read = partial(_hailed, text[:MAX_POST], cast)
        called = read() if len(text) <= LIGHT_CHARACTERS else await asyncio.to_thread(read)
        called += [each.id for each in cast if each.id == replied_to]
        return called[0] if called else cast[0].id if mentions_bot else None

    async def _contenders(self, timeline: Timeline) -> tuple[_Scene, list[Contender]]:
        scene = await self._db.reading(_scene, timeline)
        lately = [turn.character_id for turn in reversed(scene.path) if turn.by_character]
        cast = []
        for character in scene.setup.cast:
            card = (await self._versions.load_character(scene.setup, character)).card
            quiet_for = lately.index(character.id) if character.id in lately else len(lately)
            names = (card.name, card.called)
            cast.append(Contender(character.id, names, talkativeness_of(card), quiet_for))
        return scene, cast


def _hailed(text: str, cast: Sequence[Contender]) -> list[int]:
    return hailed(text, {each.id: each.names for each in cast}, foreign=is_foreign([text]))


def _as_said(timeline: Timeline, post: Turn, cast: Sequence[Contender]) -> list[Post]:
    """Where people mostly talk to each other, only a name calls a character, and not "you all"."""
    prose = post.direction if timeline.needs_address else f"{post.text}\n{post.direction}".strip()
    called = _hailed(post.text, cast) if timeline.binding else []
    return [(prose, post.character_id), *(("", each) for each in called)]


def _still_here(setup: Setup, character_ids: Sequence[int]) -> tuple[int, ...]:
    return tuple(each for each in character_ids if setup.character(each))


def _exchanges(scene: _Scene, cast: Sequence[Contender]) -> Exchanges:
    setup, path, quoted = scene
    players = {each.user_id: {p.name for p in each.personas} for each in setup.players}
    for turn in path:
        if turn.by_player and turn.author_id in players:
            players[turn.author_id].add(turn.speaker)
    return Exchanges(
        path,
        {each.id: each.names for each in cast},
        {user_id: sorted(names) for user_id, names in players.items()},
        next((each.id for each in cast if setup.is_narrator(each.id)), None),
        {post_id: turn.author_id for post_id, turn in quoted.items() if turn.by_player},
    )


async def _scene(tx: Reader, timeline: Timeline) -> _Scene:
    setup = await setup_of(tx, timeline)
    alone = len(setup.players) == 1
    if alone and len(setup.cast) == 1:  # only the posts since its last words matter
        latest = await turns.on_path(tx, timeline.id, timeline.depth - 2, timeline.depth)
        if any(turn.by_character and turn.text for turn in latest):
            return _Scene(setup, latest, {})
    path = await recent(tx, timeline)
    posts = [] if alone else [post.id for post in unanswered(path)]
    return _Scene(setup, path, await inbox.quoted(tx, timeline.id, posts) if posts else {})
