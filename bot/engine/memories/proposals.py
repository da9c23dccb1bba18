"""What becomes of the memories that the state worker proposes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from bot.domain.base import DAY, new_id
from bot.domain.budgets import Payer, paid_by
from bot.domain.memories import Offer, Owner, Telling
from bot.domain.relationships import Relationship
from bot.domain.state import Beat, ProposedMemory
from bot.domain.timelines import Timeline
from bot.domain.writing_first import over_by
from bot.engine.memories.duplicates import DuplicateMatch, Wording, marks_like, match
from bot.engine.notices import Seldom
from bot.engine.surface import Surface
from bot.engine.turns import setup_of
from bot.errors import GreenroomError
from bot.recall.service import Recall
from bot.store import memories, timelines
from bot.store.db.interface import Database, Reader, Writer


@dataclass(frozen=True)
class _Sifted:
    owner: Owner
    proposed: ProposedMemory
    match: DuplicateMatch


class Proposals:
    def __init__(self, db: Database, recall: Recall, surface: Surface) -> None:
        self._db = db
        self.recall = recall
        self._surface = surface
        self._in_channels = Seldom(DAY)  # an offer names nobody, so one serves all

    async def sift(self, beat: Beat, proposed: Sequence[ProposedMemory]) -> "Filing":
        """Compares them with what is known, ahead of the transaction that stores them."""
        sifted = []
        for each in {(p.player, Wording.of(p.text)): p for p in proposed}.values():
            if (player := beat.setup.player(each.player)) is None:
                continue
            owner = Owner(beat.timeline.realm, player.user_id, player.persona.identity)
            async with self._db.read() as tx:
                if await memories.mode(tx, owner.realm, owner.user_id) == "off":
                    continue
                known = await memories.of_user(tx, owner)
            known = [t for t in known if t.owner == owner and beat.setup.character(t.character_id)]
            found = await match(self.recall, each.text, each.replaces, player.name, known)
            sifted.append(_Sifted(owner, each, found))
        return Filing(self, beat, sifted)

    async def chapter_began(self, timeline: Timeline, bond: Relationship) -> None:
        owner = Owner(timeline.realm, bond.pair.user_id, bond.pair.persona_id)
        with suppress(GreenroomError):  # the story may be gone by now
            async with self._db.read() as tx:
                waiting = {each.character_id for each in await _waiting(tx, owner, timeline)}
                character = (await setup_of(tx, timeline)).character(bond.pair.character_id)
            if character and character.id in waiting:
                await self.offer(timeline, Offer(character.id, character.name, bond.chapter))

    async def offer(self, timeline: Timeline, offer: Offer) -> None:
        with suppress(GreenroomError):  # /memory review finds them all the same
            async with self._db.read() as tx:
                timeline = await timelines.get(tx, timeline.id)
            if timeline.place and (not timeline.binding or self._in_channels.allows(timeline.id)):
                await self._surface.offer_memories(timeline, offer)


@dataclass
class Filing:
    """What is to be done with a reading's memories."""

    proposals: Proposals
    beat: Beat
    sifted: Sequence[_Sifted]
    first_to_wait: bool = False  # the marker is not repeated while earlier ones are unanswered
    filed: list[Telling] = field(default_factory=list)

    async def store(self, tx: Writer) -> None:
        for each in self.sifted:
            waited = await _waiting(tx, each.owner, self.beat.timeline)
            self.filed += await _file(tx, self.beat, each)
            if not waited and await _waiting(tx, each.owner, self.beat.timeline):
                self.first_to_wait = True

    def index(self) -> None:
        for each in self.filed:
            with paid_by(Payer(each.owner.realm, each.owner.user_id, background=True)):
                self.proposals.recall.hold([each])

    async def announce(self) -> None:
        if self.first_to_wait:
            character = self.beat.setup.cast[0]
            await self.proposals.offer(self.beat.timeline, Offer(character.id, character.name))


async def _waiting(tx: Reader, owner: Owner, timeline: Timeline) -> list[Telling]:
    told = await memories.live(tx, owner, timeline)
    return [each for each in told if not each.kept and each.story_id == timeline.story_id]


async def _file(tx: Writer, beat: Beat, sifted: _Sifted) -> list[Telling]:
    """Returns one of its tellings, if it was stored."""
    owner, proposed, repeats = sifted.owner, sifted.proposed, sifted.match.repeats
    mode = await memories.mode(tx, owner.realm, owner.user_id)
    source = next(turn for turn in beat.turns if turn.id == proposed.turn_id)
    marks = marks_like(proposed.text, None if repeats else source)
    witnesses = [
        character.id
        for character in beat.setup.cast
        if beat.setup.witnessed(character.id, beat.turns[0].depth, beat.turns[-1].depth)
        if not await memories.is_dismissed(tx, owner, character.id, marks)
    ]
    if mode == "off" or not witnesses:
        return []
    if repeats:
        if all(each.memory_id != repeats for each in await memories.of_user(tx, owner)):
            return []  # it was forgotten while this was being sifted
    elif not await memories.make_room(tx, owner):
        return []
    memory_id, days, place = repeats or new_id(), proposed.upcoming_in_days, beat.timeline.place
    zone = beat.timeline.zone_of(owner.user_id)
    for character_id in witnesses:
        telling = Telling(
            *(memory_id, owner, character_id, proposed.text, source.at),
            kept=mode == "auto",
            kind=proposed.kind,
            feeling=proposed.feeling,
            story_id=beat.last.story_id,
            turn_id=beat.last.id,  # the model read this far, so no shorter path may know it
            source_id=source.id,
            audience=place.audience if place else None,
            replaces_id=sifted.match.replaces,
            due_at=None if days is None else over_by(source.at, days, zone),
            situations=proposed.situations,
        )
        await memories.add(tx, telling)
    return [telling]
