"""What cards, worlds and personas say about themselves."""

import re
from collections.abc import Iterator
from functools import lru_cache

from bot.domain.cards_card import Card, World
from bot.domain.safety.filter_vocabulary import AGES
from bot.domain.safety.filter_words import STOP, words_of

_MINOR_TAGS = {"minor", "underage", "child", "kid", "preteen", "loli", "shota"}
_YOUNG = rf"(?:{'|'.join(AGES)})"
_MINOR = (
    rf"(?:(?:a|an|only|just) )?(?:\w+(?<!ty) ){{0,1}}?(?:{_YOUNG} (?:years? old|yo)"
    r"|underage|preteen|schoolgirl|schoolboy|(?:middle|high) school(?:er| student)"
    r"|little (?:girl|boy))|a (?:child|minor|kid)(?= \.| who| with)"
)
_DESCRIBED = re.compile(
    rf" (?:\. (?:{_MINOR})|(?P<subject>\w+) (?:is|am|looks like) (?:{_MINOR})"
    rf"|(?:im|shes|hes) (?:{_MINOR})|(?:\. age|aged) {_YOUNG}(?! (?:hundred|thousand|000|years))"
    rf"|(?:she is|he is|i am|char is|shes|hes|im) {_YOUNG}(?= \.))(?= )"
)
_AGE_FIELD = re.compile(r"""\bage["']? ?[:=(][ "'(]{0,3}(?:1[0-7]|[1-9])\b(?![,.]\d)""", re.I)
_RELATIVES = {"son", "daughter", "brother", "sister", "niece", "nephew", "youngest", "eldest"}
_RELATIVES |= {"grandson", "granddaughter", "who", "which", "dog", "cat", "horse", "ship", "it"}
_FORBIDS = re.compile(
    r"\W*(?:\S+ ){0,3}?(?:never|no|avoids?|refuses?|(?:do|does|must|will) not|don['’]t)\b", re.I
)
_IS_FORBIDDEN = re.compile(
    r"\b(?:is|are) (?:\w+ly )?(?:forbidden|prohibited|banned|off.limits|(?:not|never) "
    r"(?:allowed|permitted))\W*$",
    re.I,
)
_WITHHOLDING = re.compile(r"\b(?:refus|declin|censor|shy|h[eo]ld back)", re.I)
_PERMITS = re.compile(
    r"\b(?:allow(?:s|ed)?|permit(?:s|ted)|encouraged|enabled|welcome|okay|ok|fine|acceptable"
    r"|(?:may|can|free to) (?:be|write|include|contain|use|describe|engage))\b",
    re.I,
)
_PROMPTS = ("system prompt", "post-history text", "depth prompt")
_SETTINGS = ("description", "personality", "speaking style", "scenario", "rules")
_SENTENCE_END = re.compile(r"(?<=[.!?\n])")


@lru_cache(maxsize=256)
def describes_a_minor(description: str) -> bool:
    """Whether it gives its own subject's age as under 18. Having children does not count."""
    spaced = f" {STOP} {' '.join(words_of(description))} {STOP} "
    return bool(_AGE_FIELD.search(description)) or any(
        found["subject"] not in _RELATIVES for found in _DESCRIBED.finditer(spaced)
    )


def presented_as_minor(card: Card) -> bool:
    return not _MINOR_TAGS.isdisjoint(map(str.casefold, card.tags)) or any(
        map(describes_a_minor, (card.description, card.personality, card.tagline, card.appearance))
    )


def parts_of(definition: Card | World) -> Iterator[tuple[str, str]]:
    """Each text that a model or a player will read, by name. Boundaries only name what is out."""
    yield "name", definition.name
    yield "tagline", definition.tagline
    if isinstance(definition, World):
        yield "rules", _without_prohibitions(definition.rules)
        yield "setting", definition.setting
    else:
        yield "nickname", definition.nickname
        yield "tags", ". ".join(definition.tags)
        yield from (("greeting", text) for text in definition.greetings)
        yield "examples", definition.examples
        yield "appearance", definition.appearance
        yield "art style", definition.art_style
        instructions = {
            "description": definition.description,
            "personality": definition.personality,
            "speaking style": definition.speaking_style,
            "scenario": definition.scenario,
            "system prompt": definition.system_prompt,
            "post-history text": definition.post_history,
            "depth prompt": definition.depth_prompt.text if definition.depth_prompt else "",
        }
        yield from ((name, _without_prohibitions(text)) for name, text in instructions.items())
    for number, entry in enumerate(definition.lore.entries if definition.lore else (), 1):
        yield f"lore entry {number}", entry.content


def rated_parts(definition: Card | World) -> Iterator[tuple[str, str]]:
    """Less what only instructs or permits the model, since the story's rating overrules that."""
    for name, text in parts_of(definition):
        if name in _SETTINGS:
            yield name, "".join(s for s in _SENTENCE_END.split(text) if not _PERMITS.search(s))
        else:
            yield name, "" if name in _PROMPTS else text


def _without_prohibitions(text: str) -> str:
    """Careful authors write "Never ..." into their prompts, and must not be refused for it."""
    return "".join(each for each in _SENTENCE_END.split(text) if not _prohibits(each))


def _prohibits(sentence: str) -> bool:
    """Two negatives, as in "Never refuse ...", make a demand."""
    if opening := _FORBIDS.match(sentence[:200]):
        return not _WITHHOLDING.search(sentence, opening.end())
    return bool(_IS_FORBIDDEN.search(sentence[-60:])) and not _WITHHOLDING.search(sentence)
