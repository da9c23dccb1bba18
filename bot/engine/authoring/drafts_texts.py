"""A card as the named pieces of text that an author types, and back again."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from bot.domain.cards_card import Card
from bot.domain.cards_gallery import MAX_APPEARANCE, MAX_ART_STYLE
from bot.domain.chat_tokens import estimate_tokens
from bot.domain.names import tidy_name
from bot.errors import Refusal

PROSE = (
    *("description", "personality", "speaking_style", "boundaries", "scenario", "examples"),
    *("system_prompt", "post_history"),
)
SAMPLING = {
    "temperature": (0, 2),
    "top_p": (0.01, 1),
    "frequency_penalty": (-2, 2),
    "presence_penalty": (-2, 2),
}
LOOKS = {"appearance": MAX_APPEARANCE, "art_style": MAX_ART_STYLE}
_AS_TYPED = ("name", "nickname", "tagline", "creator_notes", *PROSE, *LOOKS)
_GREETING = "greeting_"


def greeting_key(index: int) -> str:
    return f"{_GREETING}{index}"


def texts_of(card: Card) -> dict[str, str]:
    texts: dict[str, str] = {key: getattr(card, key) for key in _AS_TYPED}
    texts |= {greeting_key(index): text for index, text in enumerate(card.greetings)}
    texts |= {key: f"{value:g}" for key, value in card.sampling if value is not None}
    return texts | {"tags": ", ".join(card.tags), "model": card.model or ""}


def revised(card: Card, texts: Mapping[str, str], allowed_models: Sequence[str]) -> Card:
    """A blank text clears its field. One that reads as it did before is left alone."""
    before = texts_of(card)
    changes: dict[str, Any] = {}
    greetings, sampling = dict(enumerate(card.greetings)), card.sampling
    for key, text in texts.items():
        if text == before.get(key, ""):
            continue
        text = text.replace("\0", "").strip()
        if key.startswith(_GREETING):
            greetings[int(key.removeprefix(_GREETING))] = text
        elif key in SAMPLING:
            sampling = sampling.but(**{key: _sampler(key, text)})
        elif key == "name":
            changes[key] = tidy_name(text, "character")
        elif key == "tags":
            changes[key] = comma_list(text)
        elif key == "model":
            changes[key] = _model(text, allowed_models)
        elif key in LOOKS and len(text) > LOOKS[key]:
            raise Refusal(
                f"The {key.replace('_', ' ')} can have {LOOKS[key]} characters; "
                f"this has {len(text):,}."
            )
        else:
            changes[key] = text
    kept = tuple(text for _, text in sorted(greetings.items()) if text)
    return card.but(**changes, greetings=kept, sampling=sampling)


def comma_list(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, (item.strip() for item in text.split(",")))))


def card_tokens(card: Card) -> int:
    """What the card may add to each prompt, leaving out its lore."""
    return sum(estimate_tokens(getattr(card, key)) for key in PROSE)


def _sampler(key: str, text: str) -> float | None:
    if not text:
        return None
    least, most = SAMPLING[key]
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not least <= value <= most:
        raise Refusal(
            f"{key.replace('_', ' ').capitalize()} is a number from {least} to {most}. "
            "Leave it empty for the default."
        )
    return value


def _model(text: str, allowed: Sequence[str]) -> str | None:
    if not text or text in allowed:
        return text or None
    offer = f"Choose from: {', '.join(allowed)}." if allowed else "Leave it empty."
    raise Refusal(
        f"That model is not allowed here. {offer} "
        "Whoever runs the bot can add models to GREENROOM_ALLOWED_MODELS."
    )
