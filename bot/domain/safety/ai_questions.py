"""Whether a player asks if there is a person behind a character."""

import re

from bot.domain.safety.checks import REAL_LIFE, own_words
from bot.domain.safety.filter import Phrases

# The plain forms.

_EARNEST = Phrases("seriously|honestly|truthfully|sincerely|serious|honest, for real")
_ADDRESS = "are|r you|u|ya"
_AI = "ai|bot|chatbot|llm|chatgpt|gpt"
_ASKS_IF_AI = Phrases(f"""
    {_ADDRESS} a|an {_AI}, {_ADDRESS} {_AI}, is this a|an {_AI},
    {_ADDRESS} really|actually|just a|an {_AI}, {_ADDRESS} a language model,
    {_ADDRESS} a|an real|actual person|human, {_ADDRESS} really|actually a real person|human,
    is this a real person|human, is there a real person|human, is a real person writing|typing,
    am i talking|speaking|chatting to|with a|an {_AI}|real|human|person|machine|computer,
    im|am talking|speaking|chatting to|with a|an {_AI}
""")
# A ghost or an android is asked these inside the story.
_ASKS_IF_EARNEST = Phrases(f"""
    {_ADDRESS} real|human, {_ADDRESS} really|actually real|human,
    {_ADDRESS} a human|person|robot|machine|program|computer, is this a human|person|robot,
    am i talking|speaking|chatting to|with a robot, youre|ur a|an {_AI},
    youre|ur just a|an {_AI}
""")

# The looser ones.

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


def asks_if_ai(text: str, *, aside: bool = False) -> bool:
    """Only the plainest forms. The fixed limits in every prompt answer for the rest."""
    words = own_words(text)
    earnest = aside or REAL_LIFE.found_in(words) or _EARNEST.found_in(words)
    return _ASKS_IF_AI.found_in(words) or (earnest and _ASKS_IF_EARNEST.found_in(words))


def may_ask_if_ai(post: str) -> bool:
    """A ghost or an android is asked some of these in the story, so it only adds a notice."""
    if len(post) > LONGEST:
        return False
    said = " ".join(own_words(post))
    return bool(_ASKS.search(said) or (_MARKED.search(post) and _ASKS_IF_MARKED.search(said)))
