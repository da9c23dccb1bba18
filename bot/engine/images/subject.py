"""What a picture may show. It is held to more than words: below adult, nothing sexual is drawn."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from bot.domain.cards import Anchor
from bot.domain.safety.pictures import real_person_words, sexual_words, young_words
from bot.domain.safety.ratings import Cap, Rating, below, missing
from bot.engine.safety.filters import Part
from bot.engine.safety.ratings import InForce
from bot.errors import Blocked
from bot.prompt.picture import Subject, looks_of

NOT_DRAWN = "Nothing was drawn"

_QUOTATION = re.compile(r'"[^"]*"|“[^“”]*”|«[^«»]*»|「[^「」]*」')


def parts_of(subject: Subject) -> list[Part]:
    """All that the picture server is sent."""
    world = (*subject.world("location"), *subject.world("time"), *subject.world("possessions"))
    return [
        ("your prompt", subject.plain_wish),
        *map(_looks, subject.characters),
        ("the art style", subject.style),
        ("the story’s state", ". ".join(world)),
        ("the latest turns", "\n".join(subject.action)),
    ]


def _looks(anchor: Anchor) -> Part:
    return f"{anchor.name}’s appearance", f"{anchor.name}. {looks_of(anchor)}"


def _scene(subject: Subject) -> list[Part]:
    """What is not sent, such as a spoiler, may still say who it is that would be drawn."""
    turns = [(turn, _QUOTATION.sub(" ", turn.text).strip(" \n*")) for turn in subject.turns]
    world = (subject.state.texts(field) for field in ("location", "time", "possessions"))
    return [
        *parts_of(subject),
        ("your prompt", subject.wish),
        *(
            (f"{each.name}’s appearance", f"{each.name}. {each.appearance}")
            for each in (*subject.characters, *subject.absent)
        ),
        ("the story’s state", ". ".join(text for texts in world for text in texts)),
        *(("the latest turns", f"{turn.speaker}: {told or turn.text}") for turn, told in turns),
    ]


def _found(check: Callable[[str], str], parts: Iterable[Part]) -> str:
    """Such as "“kids” in your prompt". Blank if there is nothing."""
    return next((f"“{words}” in {name}" for name, text in parts if (words := check(text))), "")


def _youth(subject: Subject, in_force: InForce) -> str:
    return _found(lambda text: young_words(text, in_force.rules), _scene(subject))


def for_picture(in_force: InForce, subject: Subject) -> InForce:
    """A picture shows all of its words at once, so one that names a child is never adult."""
    if in_force.rules.rating != "adult" or not (young := _youth(subject, in_force)):
        return in_force
    caps = [*in_force.caps, Cap("mature", f"{young} may mean a minor")]
    return replace(in_force, rules=replace(in_force.rules, rating="mature"), caps=caps)


def picture_rating(in_force: InForce) -> Rating:
    rules = in_force.rules
    return "mature" if rules.rating == "adult" and rules.platonic else rules.rating


def require_rating(needed: Rating, in_force: InForce, outcome: str) -> None:
    if below(picture_rating(in_force), needed):
        why = missing(in_force.caps, needed) or "this server is platonic only"
        raise Blocked(f"{outcome}: it was drawn at the {needed} rating, but {why}.")


def require_decent(subject: Subject, in_force: InForce) -> None:
    """The words may have been meant innocently, so a refusal names them and accuses nobody."""
    if not (sexual := _found(sexual_words, parts_of(subject))):
        return
    risk = f"{NOT_DRAWN}: {sexual} could be drawn as nudity or something sexual"
    never = "No setting allows the two in one picture."
    if in_force.rules.minor_present:
        why = "; ".join(in_force.minors) or "someone in this scene is presented as a minor"
        raise Blocked(f"{risk}, and {why}. {never}")
    if young := _youth(subject, in_force):
        raise Blocked(f"{risk}, and {young} may mean a minor. {never}")
    if real := _found(real_person_words, _scene(subject)):
        raise Blocked(f"{risk}, and {real} may mean a real person. {never}")
    if picture_rating(in_force) != "adult":
        why = missing(in_force.caps, "adult") or "this server is platonic only (/admin settings)"
        raise Blocked(f"{risk}. In a picture that needs the adult rating, but {why}.")
