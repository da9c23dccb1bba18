"""Erasing a user from one story, in short transactions between which others play on."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from itertools import count

from bot.domain.budgets_metering import OPERATOR_ID
from bot.domain.names import name_key
from bot.domain.setups_seats import Standing
from bot.domain.timelines import Call, Timeline
from bot.domain.turns import Turn
from bot.domain.turns_rewinding import unanswered
from bot.engine.memories.duplicates import Gist, telling_terms
from bot.engine.privacy.erase_in_story_redaction import Clues, Redaction
from bot.engine.privacy.footprint import Footprint
from bot.engine.privacy.retract import Retraction
from bot.engine.stories.checkpoints import BRANCH, FROM_TURN
from bot.engine.stories.manage_removal import remove
from bot.engine.turns import recent, setup_of
from bot.recall import words
from bot.store import checkpoints, erasure, seats, timelines, turns
from bot.store import erasure_erasure_shared as erasure_shared
from bot.store.db.interface import Database, Reader, Writer, write_alone
from bot.tasks import slices

NOBODY = -1  # owns a bound channel's story once the admin who bound it has been erased

Hold = Callable[[Sequence[Timeline]], AbstractAsyncContextManager[None]]


def no_hold(_: Sequence[Timeline]) -> AbstractAsyncContextManager[None]:
    return nullcontext()


async def seated_heir(tx: Reader, timeline: Timeline) -> int | None:
    """A bound channel is not handed to a member."""
    others = [
        s.user_id for s in await seats.seated(tx, timeline.id) if s.user_id != timeline.owner_id
    ]
    return others[0] if others and not timeline.binding else None


async def erase_from_story(db: Database, story_id: int, user_id: int, hold: Hold) -> bool:
    """Returns whether the story goes on. What shows which words are theirs is erased last, so
    after a crash it can be done again."""
    async with write_alone(db) as tx:
        unclaimed = await _leave(tx, story_id, user_id)
        clues = await erasure.clues(tx, user_id, story_id)
    async with hold(unclaimed):
        branches = await remove(db, story_id, unclaimed)
    if not branches:
        return False

    found = await Footprint.of(db, story_id, user_id)
    if not found.story:  # its owner has just deleted it
        return False
    redaction = (
        Redaction(found, Clues.model_validate_json(clues)) if clues else await Redaction.of(found)
    )
    await _drop_memories(db, redaction)
    async with write_alone(db) as tx:
        await _rename(tx, found)
        await erasure_shared.drop_first_state(tx, story_id, user_id)
        await erasure.set_story_under_way(tx, user_id, story_id, redaction.clues.to_json())
    async for some in slices([turn for turn in found.story if turn.id in found.acted_at][::-1]):
        await _redact_turns(db, redaction, some)
    async for setup_ids in slices(sorted(found.setups, reverse=True)):
        async with write_alone(db) as tx:
            await _redact_setups(tx, redaction, setup_ids)

    retraction = Retraction(
        found.story,
        found.theirs,
        OPERATOR_ID,
        suspect=found.acted_at,
        clean=redaction.record,
        erased_user=user_id,
    )
    await retraction.run(db)
    async with hold(branches), write_alone(db) as tx:
        later = await found.catch_up(tx)
        await erasure_shared.rewrite_turns(tx, _changes(redaction, later))
        await _redact_setups(tx, redaction, list({turn.setup_id for turn in later}))
        await retraction.finish(tx)
        for timeline in await timelines.of_story(tx, story_id):
            await _settle(tx, timeline, found)
    await _drop_memories(db, redaction)  # those that were noted meanwhile
    async for turn_ids in slices(sorted(found.theirs, reverse=True)):
        async with write_alone(db) as tx:
            await erasure_shared.disown(tx, turn_ids, user_id)
    await db.writing(erasure.set_story_under_way, user_id, None)
    return True


async def _leave(tx: Writer, story_id: int, user_id: int) -> list[Timeline]:
    """Their timelines pass to the longest seated, or to a former player whose words are there.

    Returns those that pass to nobody.
    """
    await erasure_shared.unseat(tx, story_id, user_id)
    unseated, unclaimed = [], []
    for timeline in await timelines.of_story(tx, story_id):
        if timeline.owner_id != user_id:
            continue
        await timelines.set_settings(tx, timeline.id, timeline.settings.but(language=""))
        if heir := NOBODY if timeline.binding else await seated_heir(tx, timeline):
            await timelines.set_owner(tx, timeline.id, heir)
        else:
            unseated.append(timeline)
    shared = unseated and await erasure_shared.has_had_others(tx, story_id, user_id)
    for timeline in unseated:
        post = await erasure_shared.last_by_another(tx, timeline, user_id) if shared else None
        if player := post and (await turns.setup(tx, post.setup_id)).player(post.author_id):
            await timelines.set_owner(tx, timeline.id, player.user_id)
            await seats.save(tx, timeline.id, player.user_id, Standing.SEATED, player.persona)
        else:
            unclaimed.append(timeline)
    return unclaimed


def _changes(redaction: Redaction, among: Iterable[Turn]) -> list[Turn]:
    return [new for old in among if (new := redaction.turn(old)) != old]


async def _redact_turns(db: Database, redaction: Redaction, among: Sequence[Turn]) -> None:
    if changing := [turn.id for turn in _changes(redaction, among)]:
        async with write_alone(db) as tx:
            now = await turns.get_many(tx, changing)  # someone may have edited one since
            await erasure_shared.rewrite_turns(tx, _changes(redaction, now))


async def _redact_setups(tx: Writer, redaction: Redaction, setup_ids: Sequence[int]) -> None:
    for setup_id, old in (await turns.setups(tx, setup_ids)).items():
        if (new := redaction.setup(old)) != old:
            await erasure_shared.rewrite_setup(tx, setup_id, new)


async def _drop_memories(db: Database, redaction: Redaction) -> None:
    """Other players' memories go too, where the erased words gave them something."""
    found = redaction.footprint
    async with db.read() as tx:
        told = await erasure_shared.tellings_read_from(tx, found.story_id)
    by_id = {turn.id: turn for turn in found.story} if told else {}

    their_beats = {turn.beat for turn in found.story if turn.id in found.theirs}

    def derived(source: Turn, hung: Turn, text: str) -> bool:
        if source.id in found.theirs or hung.id not in found.acted_at:
            return source.id in found.theirs
        terms = telling_terms(text) - set(words.terms(redaction.turn(source).text))
        named = terms - set(words.terms(redaction.nameless(hung, text)))
        # In other beats the model saw none of their words, but for what the state had kept.
        suspect = terms if hung.beat in their_beats else terms & Gist.of(f" {text}").particulars
        return bool(named or suspect & redaction.clues.telltales)

    async for some in slices(told):
        if unwanted := [
            telling_id
            for telling_id, source_id, turn_id, text in some
            if (source := by_id.get(source_id))
            and derived(source, by_id.get(turn_id or 0, source), text)
        ]:
            async with write_alone(db) as tx:
                await erasure_shared.drop_tellings(tx, unwanted)


async def _rename(tx: Writer, found: Footprint) -> None:
    """A title names the story's first player, and a branch's may repeat a checkpoint's name."""
    saved = await checkpoints.of_story(tx, found.story_id)
    taken = {name_key(each.name) for each in saved}
    free = (name for n in count(1) if name_key(name := f"Checkpoint {n}") not in taken)
    for each in reversed(saved):
        if each.saved_by == found.user_id:
            await erasure_shared.rename_checkpoint(tx, each.id, next(free))
    theirs = tuple(each.name for each in saved if each.saved_by == found.user_id)
    others = (FROM_TURN, *(each.name for each in saved if each.saved_by != found.user_id))
    for number, timeline in enumerate(await timelines.of_story(tx, found.story_id), 1):
        stem, is_branch, name = timeline.title.partition(BRANCH)
        if found.founded and not timeline.binding:
            # Not after its heir, whose own erasure would then leave their name behind.
            stem = (await setup_of(tx, timeline)).cast[0].name
        if is_branch and (name.startswith(theirs) or not name.startswith(others)):
            name = f"branch {number}"
        await erasure_shared.retitle(tx, timeline.id, stem + is_branch + name)


async def _settle(tx: Writer, timeline: Timeline, found: Footprint) -> None:
    """Nothing is owed to them any more. Other players' posts are still answered, afresh."""
    await erasure_shared.outdate(tx, timeline.id)
    if timeline.head_id in found.theirs:
        await timelines.set_undelivered(tx, timeline.id, False)
    if timeline.call and timeline.call.asker in (None, found.user_id):
        waiting = unanswered(await recent(tx, timeline))
        await timelines.owe(tx, timeline.id, Call(asked=False) if waiting else None)
