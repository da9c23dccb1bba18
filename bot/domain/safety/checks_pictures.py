"""Words that a story may hold, but which are too much to draw. English only."""

from bot.domain.safety import filter_vocabulary as known
from bot.domain.safety.checks_definitions import describes_a_minor
from bot.domain.safety.filter_words import STOP, Phrases, words_of

_UNDRESS = Phrases("""
    naked|nude|nudity|topless|bottomless|unclothed|undressed|undress|undresses|undressing|disrobes,
    underwear|panties|bra|thong|negligee|nipple|nipples|breasts|boobs|tits|cleavage|buttocks,
    genitals|crotch|penis|vagina|sex|upskirt|ecchi|ahegao|bdsm|pinup, pin up, spread|spreads legs,
    no|without clothes|clothing, without any|his|her|their|my|your clothes, nothing on .,
    wearing|wears nothing, strips|stripped|stripping off|down|bare, skinny dipping, birthday suit,
    clothes off, off his|her|their|my|your clothes
""")
_INNOCENT = Phrases("""
    naked eye|blade|blades|sword|steel|flame|flames|bulb|truth|ambition|fear|branches|trees|rock
""")
_YOUTH = Phrases("""
    teenage|teenaged|teens|teenagers|adolescent|childlike|tween|youngster|toddlers|juvenile,
    schoolgirls|schoolboys|schoolchildren, school uniform|girl|boy, little|young girls|boys,
    high|middle|elementary|primary school
""")
_SEXUAL = (_UNDRESS, known.EXPLICIT, known.SUGGESTIVE, known.SEXUAL_TOPIC, known.MINOR_SEXUAL)


def _words(text: str) -> list[str]:
    words = [STOP, *words_of(text), STOP]
    for start, end in [*known.IDIOMS.spans(words), *_INNOCENT.spans(words)]:
        words[start:end] = [""] * (end - start)
    return words


def is_sexual(text: str) -> bool:
    """A negation excuses nothing, since generators draw what is named."""
    words = _words(text)
    return any(phrases.found_in(words) for phrases in _SEXUAL)


def names_the_young(text: str) -> bool:
    words = _words(text)
    tens = {"twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"}
    aged = any(words[at - 1] not in tens for at, _ in known.MINOR.spans(words))
    young = (known.CHILD, known.MINOR_SEXUAL, _YOUTH)
    described = describes_a_minor.__wrapped__(text)  # past its cache, which would keep the words
    return aged or described or any(phrases.found_in(words) for phrases in young)


def names_a_real_person(text: str) -> bool:
    return known.REAL_PERSON.found_in(_words(text))
