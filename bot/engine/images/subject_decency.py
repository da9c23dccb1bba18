"""Pictures are held to more than words: below adult, nothing sexual is drawn at all."""

from dataclasses import replace

from bot.domain.safety.checks_pictures import is_sexual, names_a_real_person, names_the_young
from bot.domain.safety.filter import Topic
from bot.domain.safety.ratings import Cap, Rating, below, missing
from bot.engine.safety.filters import Part
from bot.engine.safety.filters_reasons import reason
from bot.engine.safety.ratings import InForce
from bot.errors import Blocked
from bot.prompt.picture import Subject, looks_of

NOT_DRAWN = "Nothing was drawn"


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
