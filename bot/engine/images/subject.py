"""What a picture may be made of: the present moment of a story, held to its rating."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.domain.names import listed
from bot.domain.safety.checks import is_sexual, names_a_real_person, names_the_young
from bot.domain.safety.filter import Topic
from bot.domain.safety.ratings import Cap, Rating, below, missing
from bot.domain.setups import NARRATOR, Character, Setup
from bot.domain.timelines import Timeline
from bot.domain.turns import Turn
from bot.engine.catalogue.versions import Versions
from bot.engine.safety.filters import Part, reason
from bot.engine.safety.ratings import InForce
from bot.engine.state.status import state_at
from bot.engine.turns import RECENT, recent, setup_of
from bot.errors import Blocked
from bot.prompt.picture import Subject, description, looks_of
from bot.store import states, turns
from bot.store.db.interface import Database, Reader

TURNS_DRAWN = 3

NOT_DRAWN = "Nothing was drawn"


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
    db: Database, versions: Versions, timeline: Timeline, wish: str, max_references: int
) -> Moment:
    async with db.read() as tx:
        setup, path = await setup_of(tx, timeline), await recent(tx, timeline)
        state = await state_at(tx, timeline, timeline.depth)
        said = await states.readable(tx, timeline.id, timeline.depth - RECENT, timeline.depth)
    cast = by_prominence(setup, path, wish)
    anchors = [await versions.anchor(each.version) for each in cast if each.name != NARRATOR]
    pictured = [each for each in anchors if each.png]
    bare, left_out = [each for each in anchors if not each.png], pictured[max_references:]
    latest = [turn for turn in said if turn.text][-TURNS_DRAWN:]
    subject = Subject(pictured[:max_references], [*left_out, *bare], state, latest, wish)
    # Every character reads the description, so it tells nothing that one of them missed.
    known = state.seen(lambda depth: all(setup.witnessed(each.id, depth) for each in setup.cast))
    return Moment(
        timeline,
        cast[0],
        subject,
        description(subject, known),
        _caveat([a.name for a in left_out], [a.name for a in bare], max_references),
        [*latest, *[turn for turn in path if not turn.kind.traits.incidental][-1:]],
    )


def by_prominence(setup: Setup, path: Sequence[Turn], wish: str) -> list[Character]:
    """Those who are asked for, then those who spoke last. A narrator comes after them all."""
    asked = set(re.findall(r"\w+", wish.casefold())) - {"the", "of", "a"}
    spoke = {turn.character_id: turn.depth for turn in path if turn.by_character}
    return sorted(
        setup.cast,
        key=lambda each: (
            each.name == NARRATOR,
            asked.isdisjoint(re.findall(r"\w+", each.name.casefold())),
            -spoke.get(each.id, -1),
        ),
    )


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


# Pictures are held to more than words: below adult, nothing sexual is drawn at all.


def parts_of(subject: Subject) -> list[Part]:
    world = (*subject.world("location"), *subject.world("time"), *subject.world("possessions"))
    return [
        ("your prompt", subject.wish),
        *((f"{a.name}’s appearance", f"{a.name}. {looks_of(a)}") for a in subject.characters),
        ("the art style", subject.style),
        ("the story’s state", ". ".join(world)),
        ("the latest turns", "\n".join(subject.action)),
    ]


def for_picture(in_force: InForce, subject: Subject) -> InForce:
    """A picture shows all of its words at once, so one that names a child is never adult."""
    young = any(names_the_young(text) for _, text in parts_of(subject))
    if not young or in_force.rules.rating != "adult":
        return in_force
    caps = [*in_force.caps, Cap("mature", "someone in the picture may be a minor")]
    return replace(in_force, rules=replace(in_force.rules, rating="mature"), caps=caps)


def picture_rating(in_force: InForce) -> Rating:
    rules = in_force.rules
    return "mature" if rules.rating == "adult" and rules.platonic else rules.rating


def require_rating(needed: Rating, in_force: InForce, outcome: str) -> None:
    if below(picture_rating(in_force), needed):
        why = missing(in_force.caps, needed) or "this server is platonic only"
        raise Blocked(f"{outcome}: it was drawn at the {needed} rating, but {why}.")


def require_decent(subject: Subject, in_force: InForce) -> None:
    parts = parts_of(subject)
    where = next((name for name, text in parts if is_sexual(text)), None)
    if where is None:
        return
    if in_force.rules.minor_present or any(names_the_young(text) for _, text in parts):
        raise Blocked(f"{NOT_DRAWN}: {reason(Topic.MINORS, in_force)}.")
    if any(names_a_real_person(text) for _, text in parts):
        raise Blocked(f"{NOT_DRAWN}: {reason(Topic.REAL_PERSON, in_force)}.")
    if picture_rating(in_force) != "adult":
        why = missing(in_force.caps, "adult") or "this server is platonic only (/admin settings)"
        raise Blocked(
            f"{NOT_DRAWN}: there is nudity or something sexual in {where}. "
            f"In a picture that needs the adult rating, but {why}."
        )
