"""Looser ways to ask whether there is a person behind a character.

A ghost or an android is asked some of them inside the story, so a match only ever adds a notice.
"""

import re

from bot.domain.safety.checks import own_words

LONGEST = 200  # characters; a longer post is a scene

_QUALIFIED = (
    r"(?:(?:an?|just|only|really|actually|even|not|real|live|living|actual|some|kind|sort|one|of"
    r"|those|like|sure|chat|computer|un[ae]?|uma?|eine?|echter|vraie?) ){0,5}"
)
_SOFTWARE = r"(?:ai|bots?|chatbots?|llm|chatgpt|robot|automated|artificial|ia|ki|ии|бот|робот)"
_OTHER = (
    r"(?:machine|program|computer|software|recording|generated|code|human|person|real"
    r"|человек|maquina|maschine|mensch|humaine?|human[oa]|persona|personne)"
)
# Not as in "Is this human blood?"
_ENDS = (
    r"(?=\.|(?:or|o|ou|oder|или|being|lol|though|here|right|because|are|is|all|i am|im"
    r"|talking|typing|tell|on the (?:phone|other)) )"
)
_NATURE = rf"{_QUALIFIED}(?:{_SOFTWARE} |{_OTHER} (?:de verdad )?{_ENDS})"
_TALKING = rf"{_QUALIFIED}(?:talking|speaking|chatting|texting|writing|dealing)(?: to| with)?"

_ASKS = re.compile(
    r"\b(?<!who )(?<!what )(?<!where )(?<!how )"
    rf"(?:(?:are|r|arent) (?:you|u|ya)|is this|(?:am i|have i been) {_TALKING}) {_NATURE}"
    rf"|\b(?:is|theres) (?:there )?{_QUALIFIED}(?:some(?:body|one)|person|human) {_QUALIFIED}"
    r"(?:(?:typing|writing) (?:this|these)|on the other end) "
    r"|\bare (?:these|your) (?:replies|answers|messages) (?:\w+ ){0,3}"
    rf"(?:{_SOFTWARE}|generated|neural) "
)
_ASKS_IF_MARKED = re.compile(
    r"\b(?:youre|ur|you (?:are|(?:dont )?(?:sound|seem))|eres|bist du|es tu|tu es|voce e|ты"
    rf"|(?:im|i am|ive been) {_TALKING}) {_NATURE}"
    rf"|\b(?:you|u|youre) (?:\w+ ){{0,4}}(?:{_SOFTWARE}|{_OTHER}|blood) or {_NATURE}"
)
_MARKED = re.compile(r"[?？]|\b(?:know|tell me|check) if\b|\bwhether\b", re.IGNORECASE)


def doubts_a_person(post: str) -> bool:
    if len(post) > LONGEST:
        return False
    said = " ".join(own_words(post))
    return bool(_ASKS.search(said) or (_MARKED.search(post) and _ASKS_IF_MARKED.search(said)))
