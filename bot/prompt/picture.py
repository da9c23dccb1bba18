"""What an image generator is asked for, and the words that stand for its picture in the story."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from bot.domain.cards import Anchor
from bot.domain.dialogue import BLANK, parts_of, sentences_told, story_only, without_markup
from bot.domain.markup import readable
from bot.domain.state import State
from bot.domain.turns import Turn
from bot.prompt.render import render

TURN_LENGTH = 400
LOOKS_LENGTH = 300
ITEM_LENGTH = 80
POSSESSIONS = 4

_NAME = re.compile(r"\{\{(?:char|user)\}\}", re.IGNORECASE)
# Such as "(rolls 2d6+3: (4, 2) + 3 = 9)".
_DICE = re.compile(
    r"\([^()]{0,30}\b\d{0,3}d\d{1,3}\b[^()]{0,40}\)"
    r"|\(?(?:\broll(?:s|ed|ing)?:? (?:an? )?)?\b\d{0,3}d(?:\d{1,4}\b|%|f\b|\d{1,4}[kd][hl]?\d{0,3})"
    r"(?:[ :=+→>,(-]{0,5}\d{1,6}(?:d\d{1,4})?\)?){0,30}\)?"
    r"|\(?\b(?:rolled|rolls?:|nat|natural|DC) (?:an? )?\d{1,3}\b\)?",
    re.IGNORECASE,
)
_LOOSE_MARKS = re.compile(r"[*`~|#\\]|(?<!\w)_|_(?!\w)")


@dataclass(frozen=True)
class Subject:
    """All that a picture is drawn from. Of a card, that is its anchor alone."""

    anchored: Sequence[Anchor]  # in the order of the references
    unanchored: Sequence[Anchor]
    state: State
    turns: Sequence[Turn]
    wish: str  # the player's prompt, as typed
    players: Sequence[Anchor] = ()
    asker: str = ""  # whom "me" in the prompt stands for
    absent: Sequence[Anchor] = ()  # in the scene, but asked to be left out

    @property
    def characters(self) -> list[Anchor]:
        return [*self.anchored, *self.unanchored, *self.players]

    @property
    def deserted(self) -> bool:
        return bool(self.absent) and not self.characters

    @property
    def plain_wish(self) -> str:
        return _plain(self.wish)

    @property
    def style(self) -> str:
        styles = (each.art_style for each in (*self.characters, *self.absent))
        return _cut(next(filter(None, styles), ""), LOOKS_LENGTH)

    @cached_property
    def action(self) -> list[str]:
        """Nothing, if people are to be left out, since it is they who act."""
        seen = [] if self.absent else [(turn.speaker, _seen(turn.text)) for turn in self.turns]
        return [f"{speaker}: {words}" for speaker, words in seen if words]

    def world(self, field: str) -> list[str]:
        texts = [] if self.deserted and field == "possessions" else self.state.texts(field)
        return [cut for text in texts[-POSSESSIONS:] if (cut := _cut(text, ITEM_LENGTH))]


def looks_of(anchor: Anchor) -> str:
    return _cut(_NAME.sub(lambda _: anchor.name, anchor.appearance), LOOKS_LENGTH)


def image_prompt(subject: Subject, *, modest: bool) -> str:
    return render("picture", subject=subject, looks_of=looks_of, modest=modest)


def description(subject: Subject, known: State) -> str:
    """The alt text. It quotes no turn and no card, so that it outlives neither."""
    setting = [_cut(text, ITEM_LENGTH) for text in (*known.texts("location"), *known.texts("time"))]
    names = [each.name for each in subject.characters]
    return render(
        "picture_described",
        names=names,
        setting=list(filter(None, setting)),
        wish=subject.plain_wish,
    )


def _seen(text: str) -> str:
    """What happens in a turn. Speech is left out, since a generator would letter it in."""
    text = story_only(readable(text))
    parts = parts_of(text)
    told = [text[start:end] for start, end in parts.told] if parts.marked else sentences_told(text)
    pieces = (_plain(_LOOSE_MARKS.sub(" ", each)).strip(" ,—–") for each in told)
    seen = " ".join(each for each in pieces if any(map(str.isalpha, each)))
    if len(seen) > TURN_LENGTH:  # its end is the present moment
        seen = "…" + (seen[-TURN_LENGTH:].partition(" ")[2] or seen[-TURN_LENGTH:])
    return seen


def _plain(text: str) -> str:
    words = _DICE.sub(" ", without_markup(text)).replace(BLANK, " ").split()
    return re.sub(r" (?=[,.;!?](?: |$))", "", " ".join(words))


def _cut(text: str, length: int) -> str:
    text = _plain(text)
    if len(text) > length:
        text = text[:length].rpartition(" ")[0] or text[:length]
    return text.rstrip(".")
