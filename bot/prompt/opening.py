"""A card's first scene, as the player sees it and as the model reads it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bot.domain.cards import Card
from bot.domain.markup import escape_names, pictures_in, readable
from bot.domain.message_splitting import close_markup
from bot.domain.setups import Persona
from bot.domain.turns import Carried, Kind, Turn, TurnContent, first_turn
from bot.prompt.lore.keys import TimedSearch, compile_key
from bot.prompt.macros import Macros, fields_of
from bot.prompt.macros.variables import Variables

LONGEST_PLACEHOLDER = 60  # characters

# Add-ons show a fenced web page as a page, and run what stands in <% %>.
_FENCED_PAGE = re.compile(
    r"```\w*\s*(?=<(?:!doctype|html|head|body)\b)(.*?)(?:```|\Z)", re.DOTALL | re.IGNORECASE
)
_SCRIPT = re.compile(r"<%.*?(?:%>|\Z)", re.DOTALL)
# Such as <StartScreen>, 【开局】 or [INIT_PANEL], but not [She sighs.]
_MARKER = re.compile(r"[<\[【〔]+\s*/?[\w:-]+\s*/?[>\]】〕]+|[%$#]+\w+[%$#]+")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


@dataclass(frozen=True)
class Opening:
    text: str  # blank if the model has to write it
    for_model: str  # blank if it reads the same
    pictures: Sequence[str]  # what the scene calls them
    variables: dict[str, str]

    @property
    def comments(self) -> str:
        return "\n".join(_COMMENT.findall(self.for_model))

    def as_turn(
        self, card: Card, story_id: int, setup_id: int, character_id: int, at: float
    ) -> Turn:
        content = TurnContent(
            *(Kind.OPENING, card.called, self.text, at),
            character_id=character_id,
            for_model=self.for_model,
        )
        return first_turn(story_id, setup_id, content, Carried(variables=self.variables))


def opening(
    card: Card,
    number: int | None,
    persona: Persona,
    story_id: int = 0,
    now: float = 0,
    zone: str = "",
) -> Opening:
    """`number` is which of the card's. It may take long, so not for the event loop."""
    variables = Variables(starting_variables(card, story_id, greeted=number is not None))
    macros = Macros(
        *(card.called, persona.name, story_id, story_id, now),
        zone=zone,
        variables=variables,
        fields=fields_of(card, persona),
    )
    for text in (card.description, card.personality, card.scenario):
        macros.run(text)  # the scene may read what they set
    written = "".join(card.greetings[number : number + 1]) if number is not None else ""
    written = _SCRIPT.sub("", _FENCED_PAGE.sub(r"\1", written))
    names = [card.called, card.name, persona.name]
    marked_up = escape_names(macros.for_readers(written), names)
    text = readable(marked_up).strip()
    for_model = readable(escape_names(macros.run_as_said(written), names), comments=True).strip()
    if _is_placeholder(card, written, text):
        text, for_model = "", "\n".join(_COMMENT.findall(for_model))
    elif not for_model:  # it is all a note for the reader
        for_model = "…"
    differs = for_model != text
    return Opening(
        close_markup(text), for_model * differs, pictures_in(marked_up), variables.kept()
    )


def starting_variables(card: Card, story_id: int, *, greeted: bool) -> dict[str, str]:
    """Authors set them in the greeting, which a guest or a story in another world never says."""
    variables = Variables(_default_variables(card))
    if not greeted:
        Macros(card.called, "", story_id, story_id, variables=variables).run(
            "".join(card.greetings[:1])
        )
    return variables.kept()


def _default_variables(card: Card) -> dict[str, str]:
    """RisuAI's, which it lists as name=value."""
    match card.unread:
        case {"extensions": {"risuai": {"defaultVariables": str(listed)}}}:
            pairs = (line.partition("=") for line in listed.splitlines())
            return {name.strip(): value.strip() for name, sign, value in pairs if sign}
    return {}


def _is_placeholder(card: Card, written: str, text: str) -> bool:
    """Whether it leaves nothing to read, or only what a script is to swap for the real scene."""
    if not text:
        return True
    if len(text) > LONGEST_PLACEHOLDER:
        return False
    rest = _MARKER.sub("", text)
    if (rest != text or "</" in written) and not any(map(str.isalnum, rest)):
        return True
    search = TimedSearch()
    return any(_swaps(script, written.strip(), search) for script in _regex_scripts(card))


def _regex_scripts(card: Card) -> list[Any]:
    match card.unread:
        case {"extensions": {"regex_scripts": list(scripts)}}:
            return scripts
        case {"extensions": {"risuai": {"customScripts": list(scripts)}}}:
            return scripts
    return []


def _swaps(script: Any, written: str, search: TimedSearch) -> bool:
    """It takes the whole greeting, and puts something far longer in its place."""
    match script:
        case {"findRegex": str(find), "replaceString": str(new)} | {
            "in": str(find),
            "out": str(new),
        }:
            slashed = re.fullmatch(r"/(.+)/([a-z]*)", find, re.DOTALL)
            source, flags = slashed.groups() if slashed else (find, "")
            keeps_words = re.search(r"\$[\d&]|\{\{match\}\}", new)
            if len(new) <= 2 * LONGEST_PLACEHOLDER or keeps_words or script.get("disabled"):
                return False
            pattern = compile_key(f"/^(?:{source})$/{flags}")
            return bool(pattern and search.finds(pattern, written))
    return False
