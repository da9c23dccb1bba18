"""The three ratings, and all that can hold a story below the highest."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

Rating = Literal["general", "mature", "adult"]
RATINGS: Sequence[Rating] = ("general", "mature", "adult")

ADULT_TAG = "adult"
_TAGS: dict[Rating, set[str]] = {
    "adult": {
        *("adult", "adult only", "adults only", "nsfw", "nsfl", "18+", "+18", "r18", "r 18"),
        *("explicit", "erotic", "erotica", "smut", "porn", "hentai", "lewd", "sex", "sexual"),
    },
    "mature": {"mature", "16+", "17+", "gore", "suggestive", "ecchi", "graphic violence"},
}


def below(rating: Rating, other: Rating) -> bool:
    return RATINGS.index(rating) < RATINGS.index(other)


def highest(*ratings: Rating) -> Rating:
    return max(ratings, key=RATINGS.index)


def rating_of(tags: Iterable[str]) -> Rating:
    """The least that a card with these tags needs."""
    tidy = {tag.casefold().replace("-", " ").replace("_", " ").strip(" #") for tag in tags}
    return next((rating for rating, known in _TAGS.items() if tidy & known), "general")


@dataclass(frozen=True)
class Consent:
    """What a user has said about themselves."""

    adult: bool = False
    ceiling: Rating = "adult"
    minor_until: float = 0
    break_minutes: int = 0


@dataclass(frozen=True)
class Cap:
    """One switch that is not all the way up."""

    rating: Rating
    why: str


def place_caps(
    rating: Rating, *, in_server: bool, operator_allows_adult: bool, age_restricted: bool
) -> list[Cap]:
    """`rating` is the server's, or else the operator's for DMs."""
    caps = []
    if rating != "adult" and in_server:
        caps.append(Cap(rating, f"this server's rating is {rating} (/admin settings)"))
    elif rating != "adult":
        caps.append(Cap(rating, f"the operator's rating for DMs is {rating} (GREENROOM_DM_RATING)"))
    if not operator_allows_adult:
        caps.append(Cap("mature", "the operator has not allowed adult (GREENROOM_ALLOW_ADULT)"))
    elif in_server and not age_restricted:
        caps.append(Cap("mature", "this channel is not age-restricted (Edit Channel)"))
    return caps


def player_caps(players: Sequence[tuple[str, Consent]], now: float) -> list[Cap]:
    """Others read these. So general names nobody, and reads the same by choice as by age."""
    if any(each.ceiling == "general" or each.minor_until > now for _, each in players):
        return [Cap("general", "a player's own settings keep it at general (/safety)")]
    caps = []
    for name, consent in players:
        if consent.ceiling != "adult":
            caps.append(
                Cap(consent.ceiling, f"{name} plays at {consent.ceiling} at most (/safety)")
            )
        if not consent.adult:
            caps.append(Cap("mature", f"{name} has not confirmed being an adult (/safety)"))
    return caps


def lowest(caps: Iterable[Cap]) -> Rating:
    return min((cap.rating for cap in caps), key=RATINGS.index, default="adult")


def missing(caps: Iterable[Cap], needed: Rating) -> str:
    """Every switch that stands in the way of that rating. Blank if none does."""
    return "; ".join(cap.why for cap in caps if below(cap.rating, needed))
