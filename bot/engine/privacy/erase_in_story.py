"""Erasing a user from one story, in short transactions between which others play on."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import replace
from itertools import count

import regex

from bot.domain.base import Value
from bot.domain.budgets import OPERATOR_ID
from bot.domain.names import name_key
from bot.domain.sequels import STORIES_KNOWN
from bot.domain.setups import Persona, Player, Setup, Standing
from bot.domain.timelines import PendingReply, Timeline
from bot.domain.turns import LONGEST_BEAT, Kind, Turn, unanswered
from bot.engine.memories.duplicates import Wording, telling_terms
from bot.engine.privacy.footprint import Footprint
from bot.engine.privacy.retract import Retraction
from bot.engine.stories.checkpoints import BRANCH, FROM_TURN
from bot.engine.stories.manage import delete_timelines
from bot.engine.turns import recent, setup_of
from bot.recall import words
from bot.store import checkpoints, erasure, memories, seats, states, timelines, turns, whispers
from bot.store.db.interface import Database, Reader, Writer, write_alone
from bot.tasks import slices

SOMEONE = "someone"
NEAR = LONGEST_BEAT  # turns after their own, in which a word that they went by surely means them
_STAND_IN = Player(user_id=0, persona=Persona(name="Stranger"))  # a setup is never without one
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{words.UNSPACED}]]"
# Arabic and Hebrew join a letter to the front of a name, and Korean a particle to its end.
_BEFORE = rf"(?:(?<!{_LETTER})|(?<=(?<!{_LETTER})[وفبلكובלמכשה]))"
_AFTER = rf"(?![{_LETTER}--\p{{Hangul}}])"
_DECLINED = regex.compile(r"(\p{Cyrillic}{3,}?)[аяйь]?")
_FAMILY_FIRST = regex.compile(r"[\p{Han}\p{Hangul}]{3,5}")

NOBODY = -1  # owns a bound channel's story once the admin who bound it has been erased

Hold = Callable[[Sequence[Timeline]], AbstractAsyncContextManager[None]]


class Clues(Value):
    """How their words are known elsewhere. It cannot be worked out once their turns are blank."""

    names: frozenset[str]
    new_names: frozenset[str]  # those that the story had no use for before they came
    telltales: frozenset[int] = frozenset()  # terms that only the erased text had


class Redaction:
    """A shared story without one of its players. Before they came, it is the same."""

    def __init__(self, footprint: Footprint, clues: Clues) -> None:
        self.footprint, self.clues = footprint, clues
        self._names, self._new_names = _pattern(clues.names), _pattern(clues.new_names)
        players = (setup.player(footprint.user_id) for setup in footprint.setups.values())
        self._brought_lore = any(each and each.lorebook for each in players)

    @classmethod
    async def of(cls, footprint: Footprint) -> "Redaction":
        before: list[Turn] = []
        since: list[Turn] = []
        for turn in footprint.story:
            (since if turn.id in footprint.acted_at else before).append(turn)
        used_before = await _terms([_words_of(turn) for turn in before])
        names = frozenset(_names(footprint))
        new_names = frozenset(n for n in names if not used_before.issuperset(words.terms(n)))
        redaction = cls(footprint, Clues(names=names, new_names=new_names))
        gone, kept = [], []
        async for some in slices(since):
            for old in some:
                kept.append(_words_of(new := redaction.turn(old)))
                gone += [_words_of(old)] if new != old else []
        for setup_id, setup in footprint.setups.items():
            gone += _texts_of(setup)
            kept += _texts_of(redaction.setup(setup_id, setup))
        telltales = await _terms(gone) - used_before - await _terms(kept)
        return cls(footprint, redaction.clues.but(telltales=frozenset(telltales)))

    def setup(self, setup_id: int, setup: Setup) -> Setup:
        others = tuple(each for each in setup.players if each.user_id != self.footprint.user_id)
        if theirs := self.footprint.notes_in.get(setup_id):
            setup = setup.with_notes(note for note in setup.standing_notes if note not in theirs)
        return setup.but(players=others or (_STAND_IN,))

    def turn(self, turn: Turn) -> Turn:
        if self._brought_lore and turn.id in self.footprint.acted_at:  # it may have set any of them
            turn = replace(turn, carried=turn.carried.but(variables={}))
        if turn.id in self.footprint.theirs:
            speaker = turn.speaker if turn.by_character else ""
            return replace(turn, speaker=speaker, text="", direction="", for_model="")
        if turn.kind is Kind.PICTURE and turn.id in self.footprint.acted_at:
            # It may show them, and no part of a picture can be taken out.
            shown = self.footprint.seated_at(turn) or self.record(turn, turn.text) != turn.text
            return replace(turn, text="") if shown else turn
        # What other players wrote is theirs, whomever it names.
        if not (turn.by_character or turn.kind is Kind.PRIVATE_REPLY):
            return turn
        text, for_model = (self.nameless(turn, each) for each in (turn.text, turn.for_model))
        return replace(turn, text=text, for_model=for_model)

    def record(self, at: Turn, text: str) -> str:
        """What may stay of something that the model noted at a turn. Blank, if none of it."""
        text = self.nameless(at, text)
        return text if self.clues.telltales.isdisjoint(words.terms(text)) else ""

    def nameless(self, at: Turn, text: str) -> str:
        if (acted_at := self.footprint.acted_at.get(at.id)) is None:
            return text
        return (self._names if at.depth - acted_at <= NEAR else self._new_names).sub(SOMEONE, text)


def _names(footprint: Footprint) -> set[str]:
    """All that they went by, whole and word by word, but for what another is called and "the"."""
    user_id, setups = footprint.user_id, footprint.setups.values()
    whole = {each.name for each in footprint.personas}
    asked_for = (Kind.PICTURE, Kind.PRIVATE_REPLY)  # and so under a character's name
    whole |= {
        t.speaker for t in footprint.story if t.author_id == user_id and t.kind not in asked_for
    }
    others = {each.name for setup in setups for each in setup.cast}
    others |= {each.name for setup in setups for each in setup.players if each.user_id != user_id}
    taken = {name.casefold() for name in _with_words(others)}
    return {n for n in _with_words(whole) if words.terms(n) and n.casefold() not in taken}


def _with_words(names: set[str]) -> set[str]:
    parts = {word for name in names for word in regex.findall(r"[\p{L}\p{M}]{2,}", name)}
    joined = [name for name in names if _FAMILY_FIRST.fullmatch(name)]
    return names | parts | {p for name in joined for p in (name[:-2], name[-2:]) if len(p) > 1}


def _pattern(names: Iterable[str]) -> regex.Pattern[str]:
    forms = {form for name in names for form in (name, name.title(), name.upper())}
    any_form = "|".join(map(_in_any_case, sorted(forms, key=len, reverse=True))) or "(?!)"
    return regex.compile(rf"(?V1){_BEFORE}(?:{any_form}){_AFTER}")


def _in_any_case(name: str) -> str:
    """Grammatical case, in which a Cyrillic name changes its ending."""
    if declined := _DECLINED.fullmatch(name):
        return f"{declined[1]}(?:[аяйьуюыиеіє]|[оеёє][йюм]|ов[іи])?|{name}"
    return regex.escape(name)


def _words_of(turn: Turn) -> str:
    return f"{turn.speaker} {turn.text} {turn.direction}"


def _texts_of(setup: Setup) -> list[str]:
    personas = [persona for each in setup.players for persona in each.personas]
    written = (f"{p.name} {p.description} {p.boundaries} {p.appearance}" for p in personas)
    return [setup.standing_note, *written]


async def _terms(texts: Sequence[str]) -> set[int]:
    seen: set[str] = set()  # a story has few different words, and making a term is the slow part
    terms: set[int] = set()
    async for some in slices(texts):
        new = set(" ".join(some).split()) - seen
        seen |= new
        terms.update(words.terms(" ".join(new)))
    return terms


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
        branches = await delete_timelines(db, story_id, unclaimed)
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
        await erasure.drop_first_state(tx, story_id, user_id)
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
        await erasure.rewrite_turns(tx, _changes(redaction, later))
        await _redact_setups(tx, redaction, list({turn.setup_id for turn in later}))
        await retraction.finish(tx)
        for timeline in await timelines.of_story(tx, story_id):
            await _settle(tx, timeline, found)
    await _drop_memories(db, redaction)  # those that were noted meanwhile
    for sequel_id in await _sequels(db, branches):
        await _erase_from_sequel(db, await Footprint.of(db, sequel_id, user_id), redaction.clues)
    async for turn_ids in slices(sorted(found.theirs, reverse=True)):
        async with write_alone(db) as tx:
            await erasure.disown(tx, turn_ids, user_id)
    await db.writing(erasure.set_story_under_way, user_id, None)
    return True


async def _sequels(db: Database, branches: Sequence[Timeline]) -> list[int]:
    """The stories whose characters have been told of these."""
    found: dict[int, None] = {}
    async with db.read() as tx:
        for _ in range(STORIES_KNOWN):
            new = [
                s for each in branches for s in await states.sequels_to(tx, each) if s not in found
            ]
            found |= dict.fromkeys(new)
            branches = [each for s in new for each in await timelines.of_story(tx, s)]
    return list(found)


async def _erase_from_sequel(db: Database, found: Footprint, clues: Clues) -> None:
    """It is treated as the story's later turns are, but for words that its own players brought."""
    if not found.story:
        return
    posts = (turn for turn in found.story if turn.by_player and turn.id not in found.theirs)
    others = (
        p.name for s in found.setups.values() for p in s.players if p.user_id != found.user_id
    )
    own = await _terms([*map(_words_of, posts), *others])
    names = frozenset(name for name in clues.new_names if not own.issuperset(words.terms(name)))
    found.acted_at, found.theirs = dict.fromkeys((turn.id for turn in found.story), 0), set()
    redaction = Redaction(
        found, Clues(names=names, new_names=names, telltales=clues.telltales - own)
    )
    await _drop_memories(db, redaction)
    async for some in slices(found.story):
        await _redact_turns(db, redaction, some)
    await Retraction(
        found.story, (), OPERATOR_ID, suspect=found.acted_at, clean=redaction.record
    ).run(db)


async def _leave(tx: Writer, story_id: int, user_id: int) -> list[Timeline]:
    """Their timelines pass to the longest seated, or to a former player whose words are there.

    Returns those that pass to nobody.
    """
    await erasure.unseat(tx, story_id, user_id)
    await whispers.forget_listener(tx, story_id, user_id)
    unseated, unclaimed = [], []
    for timeline in await timelines.of_story(tx, story_id):
        if timeline.owner_id != user_id:
            continue
        await timelines.set_settings(tx, timeline.id, timeline.settings.but(language=""))
        if heir := NOBODY if timeline.binding else await seated_heir(tx, timeline):
            await timelines.set_owner(tx, timeline.id, heir)
        else:
            unseated.append(timeline)
    shared = unseated and await erasure.has_had_others(tx, story_id, user_id)
    for timeline in unseated:
        post = await erasure.last_by_another(tx, timeline, user_id) if shared else None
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
            await erasure.rewrite_turns(tx, _changes(redaction, now))


async def _redact_setups(tx: Writer, redaction: Redaction, setup_ids: Sequence[int]) -> None:
    for setup_id, old in (await turns.setups(tx, setup_ids)).items():
        if (new := redaction.setup(setup_id, old)) != old:
            await erasure.rewrite_setup(tx, setup_id, new)


async def _drop_memories(db: Database, redaction: Redaction) -> None:
    """Other players' memories go too, where the erased words gave them something."""
    found = redaction.footprint
    async with db.read() as tx:
        told = await erasure.tellings_read_from(tx, found.story_id)
    by_id = {turn.id: turn for turn in found.story} if told else {}

    their_beats = {turn.beat for turn in found.story if turn.id in found.theirs}

    def derived(source: Turn, hung: Turn, text: str) -> bool:
        if source.id in found.theirs or hung.id not in found.acted_at:
            return source.id in found.theirs
        terms = telling_terms(text) - set(words.terms(redaction.turn(source).text))
        named = terms - set(words.terms(redaction.nameless(hung, text)))
        # In other beats the model saw none of their words, but for what the state had kept.
        suspect = terms if hung.beat in their_beats else terms & Wording.of(f" {text}").particulars
        return bool(named or suspect & redaction.clues.telltales)

    async for some in slices(told):
        unwanted, tainted = [], []
        for each in some:
            if source := by_id.get(each.source_id):
                hung = by_id.get(each.turn_id or 0, source)
                if derived(source, hung, each.text):
                    unwanted.append(each.id)
                elif each.situations and derived(source, hung, each.situations):
                    tainted.append(each.memory_id)
        if unwanted or tainted:
            async with write_alone(db) as tx:
                await erasure.drop_tellings(tx, unwanted)
                for memory_id in tainted:
                    await memories.drop_situations(tx, memory_id)


async def _rename(tx: Writer, found: Footprint) -> None:
    """A title names the story's first player, and a branch's may repeat a checkpoint's name."""
    saved = await checkpoints.of_story(tx, found.story_id)
    taken = {name_key(each.name) for each in saved}
    free = (name for n in count(1) if name_key(name := f"Checkpoint {n}") not in taken)
    for each in reversed(saved):
        if each.saved_by == found.user_id:
            await erasure.rename_checkpoint(tx, each.id, next(free))
    theirs = tuple(each.name for each in saved if each.saved_by == found.user_id)
    others = (FROM_TURN, *(each.name for each in saved if each.saved_by != found.user_id))
    for number, timeline in enumerate(await timelines.of_story(tx, found.story_id), 1):
        stem, is_branch, name = timeline.title.partition(BRANCH)
        if found.founded and not timeline.binding:
            # Not after its heir, whose own erasure would then leave their name behind.
            stem = (await setup_of(tx, timeline)).cast[0].name
        if is_branch and (name.startswith(theirs) or not name.startswith(others)):
            name = f"branch {number}"
        await erasure.retitle(tx, timeline.id, stem + is_branch + name)


async def _settle(tx: Writer, timeline: Timeline, found: Footprint) -> None:
    """Nothing is owed to them any more. Other players' posts are still answered, afresh."""
    await erasure.outdate(tx, timeline.id)
    if timeline.head_id in found.theirs:
        await timelines.set_undelivered(tx, timeline.id, False)
    if timeline.pending and timeline.pending.asker in (None, found.user_id):
        waiting = unanswered(await recent(tx, timeline))
        await timelines.owe(tx, timeline.id, PendingReply(asked=False) if waiting else None)
