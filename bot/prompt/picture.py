"""What an image generator is asked for, and the words that stand for its picture in the story."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from bot.domain.cards import Anchor
from bot.domain.state import State
from bot.domain.turns import Turn
from bot.prompt.render import render

TURN_LENGTH = 400
LOOKS_LENGTH = 300
ITEM_LENGTH = 80
POSSESSIONS = 4

_SPEECH = re.compile(r'"[^"]*"|“[^“”]*”|«[^«»]*»|「[^「」]*」')
_NAME = re.compile(r"\{\{char\}\}", re.IGNORECASE)


@dataclass(frozen=True)
class Subject:
    """All that a picture is drawn from. Of a card, that is its anchor alone."""

    anchored: Sequence[Anchor]  # in the order of the references
    unanchored: Sequence[Anchor]
    state: State
    turns: Sequence[Turn]
    wish: str

    @property
    def characters(self) -> list[Anchor]:
        return [*self.anchored, *self.unanchored]

    @property
    def style(self) -> str:
        return next((_cut(a.art_style, LOOKS_LENGTH) for a in self.characters if a.art_style), "")

    @property
    def action(self) -> list[str]:
        return [f"{turn.speaker}: {_seen(turn.text)}" for turn in self.turns]

    def world(self, field: str) -> list[str]:
        return [_cut(text, ITEM_LENGTH) for text in self.state.texts(field)[-POSSESSIONS:]]


def looks_of(anchor: Anchor) -> str:
    return _cut(_NAME.sub(lambda _: anchor.name, anchor.appearance), LOOKS_LENGTH)


def image_prompt(subject: Subject, *, modest: bool) -> str:
    return render("picture", subject=subject, looks_of=looks_of, modest=modest)


def description(subject: Subject, known: State) -> str:
    """The alt text. It quotes no turn and no card, so that it outlives neither."""
    setting = [_cut(text, ITEM_LENGTH) for text in (*known.texts("location"), *known.texts("time"))]
    names = [each.name for each in subject.characters]
    return render("picture_described", names=names, setting=setting, wish=subject.wish)


def _seen(text: str) -> str:
    """Speech is left out where there is more, since a generator would letter it in."""
    words = _SPEECH.sub(" ", text).replace("*", " ").split() or text.split()
    seen = " ".join(words)
    if len(seen) > TURN_LENGTH:  # its end is the present moment
        seen = "…" + (seen[-TURN_LENGTH:].partition(" ")[2] or seen[-TURN_LENGTH:])
    return seen


def _cut(text: str, length: int) -> str:
    text = " ".join(text.split())
    if len(text) > length:
        text = text[:length].rpartition(" ")[0] or text[:length]
    return text.rstrip(".")
