"""What a picture is made of: the present moment of a story, and who is in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.domain.cards import Anchor
from bot.domain.names import listed
from bot.domain.setups import NARRATOR, Character, Setup
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.engine.catalogue.versions import Versions
from bot.engine.state.folding import state_at
from bot.engine.turns import RECENT, recent, setup_of
from bot.prompt.picture import Subject, description
from bot.store import states, turns
from bot.store.db.interface import Database, Reader

TURNS_DRAWN = 3
PLAYERS_DRAWN = 4

_ME = re.compile(r"\b(?:I|me|my|myself|we|us|our)\b", re.IGNORECASE)
_SOMEBODY = re.compile(r"\b(?:s?he|him|they|them|we|us)\b", re.IGNORECASE)
_NOBODY = re.compile(
    r"\b(?:(?:no|without(?: any)?|empty of|devoid of) "
    r"(?:people|persons?|characters?|figures?|humans?)"
    r"|(?:nobody|no[ -]one|without any(?:one|body))(?! else| but| except)|not a soul"
    r"|^(?:the|an?) (?:empty|deserted)"
    r"|unpeopled|uninhabited|(?:scenery|landscape|background) only"
    r"|(?:only|just) the (?:scenery|landscape|background)"
    r"|sin (?:gente|personas)|sans personne|ohne (?:menschen|personen)|без людей)\b|無人|无人",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Moment:
    timeline: Timeline
    lead: Character  # who posts the picture
    subject: Subject
    description: str
    caveat: str
    sources: Sequence[Turn]

    @property
    def references(self) -> list[bytes]:
        return [anchor.png for anchor in self.subject.anchored if anchor.png]

    async def stands(self, tx: Reader) -> bool:
        """Whether it is still in the story, with the same words. It need not be the latest."""
        for turn in self.sources:
            if not await turns.is_on_path(tx, self.timeline.id, turn):
                return False
            if (await turns.get(tx, turn.id)).text != turn.text:
                return False
        return True


async def moment_of(
    db: Database,
    versions: Versions,
    timeline: Timeline,
    wish: str,
    asker_id: int,
    max_references: int,
) -> Moment:
    async with db.read() as tx:
        setup, path = await setup_of(tx, timeline), await recent(tx, timeline)
        state = await state_at(tx, timeline, timeline.depth)
        said = await states.readable(tx, timeline.id, timeline.depth - RECENT, timeline.depth)
    cast = by_prominence(setup, path, wish)
    anchors = [await versions.anchor(each.version) for each in cast if each.name != NARRATOR]
    asker = player.name if (player := setup.player(asker_id)) and _ME.search(wish) else ""
    players = _players(setup, path, f"{wish} {asker}")
    absent = _unwanted([*anchors, *players], f"{wish} {asker}")
    anchors, players = ([a for a in some if a not in absent] for some in (anchors, players))
    pictured = [each for each in anchors if each.png]
    bare, left_out = [each for each in anchors if not each.png], pictured[max_references:]
    latest = [turn for turn in said if turn.text and not turn.is_roll][-TURNS_DRAWN:]
    subject = Subject(
        pictured[:max_references], [*left_out, *bare], state, latest, wish, players, asker, absent
    )
    # Every character reads the description, so it tells nothing that one of them missed.
    known = state.seen_by(setup)
    return Moment(
        timeline,
        cast[0],
        subject,
        description(subject, known),
        _caveat([a.name for a in left_out], [a.name for a in bare], max_references),
        [*latest, *[t for t in path if not (t.kind.traits.incidental or t.is_private)][-1:]],
    )


def by_prominence(setup: Setup, path: Sequence[Turn], wish: str) -> list[Character]:
    """Those who are asked for, then those who spoke last. A narrator comes after them all."""
    spoke = {turn.character_id: turn.depth for turn in path if turn.by_character}
    return sorted(
        setup.cast,
        key=lambda each: (
            each.name == NARRATOR,
            not _names(wish, each.name),
            -spoke.get(each.id, -1),
        ),
    )


def _names(wish: str, name: str) -> bool:
    asked = set(re.findall(r"\w+", wish.casefold())) - {"the", "of", "a"}
    return not asked.isdisjoint(re.findall(r"\w+", name.casefold()))


def _players(setup: Setup, path: Sequence[Turn], wish: str) -> list[Anchor]:
    """Those who have an appearance: first who is asked for, then who wrote last."""
    wrote = {turn.author_id: turn.depth for turn in path if turn.by_player}
    described = sorted(
        (each for each in setup.players if each.persona.appearance),
        key=lambda each: (not _names(wish, each.name), -wrote.get(each.user_id, -1)),
    )
    return [Anchor(p.name, p.persona.appearance, "", None) for p in described[:PLAYERS_DRAWN]]


def _unwanted(everyone: Sequence[Anchor], wish: str) -> list[Anchor]:
    """All whom the prompt does not name, if it asks for a place with no people."""
    if not _NOBODY.search(wish) or _SOMEBODY.search(wish):
        return []
    return [each for each in everyone if not _names(wish, each.name)]


def _caveat(left_out: Sequence[str], bare: Sequence[str], most: int) -> str:
    takes = f"takes only {most} reference picture{'s' * (most > 1)}"
    server = f"The picture server {takes if most else 'cannot take a reference picture'}"
    cards = "There is no reference picture or portrait to draw from"
    return " ".join(
        f"{why}, so {listed(names)} {'are' if names[1:] else 'is'} drawn from words alone and "
        "will not look the same twice."
        for names, why in ((left_out, server), (bare, cards))
        if names
    )
