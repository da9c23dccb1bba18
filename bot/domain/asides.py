"""What words out of character are for: the story, the narrator, or the other players.

Only what is plain is settled here. The rest is unclear, and the narrator's model is asked.
"""

import re
from enum import Enum, auto

MAX_QUESTION = 500
LONGEST_CHATTER = 120


class Meaning(Enum):
    CHATTER = auto()
    DIRECTION = auto()
    QUESTION = auto()
    BOTH = auto()
    STATEMENT = auto()  # of what happens in the story, or only of the player's evening
    UNCLEAR = auto()  # it has a question's form, as many a wish or a correction has


_SENTENCE = re.compile(r"[^.!?。！？؟\n]+[.!?。！？؟]*")
_MARKED = re.compile(r"[?？؟]|^¿")
_FILLER = re.compile(
    r"(?:(?:hey|hi|ok|okay|so|um|hmm|wait|sorry|also|and|but|btw|actually|just|quick question"
    r"|question|thanks|thank you|i forg[eo]t|i'm (?:lost|confused)|back|brb|lol)\b[\s,.!:]*+)*+"
)
_INQUIRY = re.compile(
    r"(?:please |(?:can|could|would|will) you (?:please )?)?"
    r"(?:(?:tell|remind) (?:me|us)\b(?! a story)|(?:explain|clarify|recap|list)\b|summari[sz]e\b)"
    r"|(?:can|could) (?:i|we) (?:get|have) a (?:\w+ )?(?:recap|summary|reminder)\b"
)
_POLITELY = (
    r"(?:can|could|shall|may|might) (?:we|you)|(?:would|will) you|do you think (?:we|you) could"
    r"|why (?:don't (?:we|you)|not)|let'?s|please|maybe|just"
)
_REQUEST = re.compile(
    rf"(?:(?:{_POLITELY}) ){{0,3}}"
    r"(?:skip|make|keep|stop|write|continue|go|add|give(?! me| us)|bring|slow|speed|move|use|try"
    r"|describe|switch|have (?:an?|her|him|them|some\w*)|let|introduce|jump|cut|fast.forward"
    r"|time.?skip|focus|avoid|more|less|shorter|longer|(?:do not|don't) (?!worry|wait|mind)\w+)\b"
    r"|(?:(?:can|could) (?:\w+ ){1,2}be (?:more|less|a bit|a little)"
    r"|(?:can|could) (?:there|some\w*|it (?:start|rain|snow|get))|could an?"
    r"|(?:how|what) about|what if)\b"
)
_NARRATES = re.compile(r"(?:(?:when|then|now) )?(?:s?he|her|his|meanwhile|suddenly)\b")
_OF_THE_TABLE = re.compile(
    r"\b(?:irl|lol|gotta|i (?:have|need) to|(?:without|wait for) me|for (?:tonight|today))\b"
)
_INSISTS = re.compile(r", (?:ok|okay|please|alright|remember)\?|^remember\?")

_SUBJECT = r"(?:i|you|he|she|it|we|they|this|that|there|the|my|her|his)\b"
_ASKS_WITHOUT_A_MARK = re.compile(
    r"(?:(?:what|who|whose|which|where|why|how|when)"
    r"(?:'?s| is| are| was| were| do| does| did| has| have| am)"
    r"|how (?:many|much|long|old|far)|what (?:time|day|happened)"
    rf"|(?:does|did|is|are|was|am) {_SUBJECT}|do (?:i|you|we|they))\b"
)
_MAY_ASK_WITHOUT_A_MARK = re.compile(r"(?:does|did|is|are|was|am)\b")
_ASKS = re.compile(
    r"(?:what|whats|who|whose|which|where|why|how|when|is|are|was|were|am|do|does|did|has|have"
    r"|(?:d[oó]nde|qui[eé]n(?:es)?|cu[aá]ndo|cu[aá]nt[oa]s?|cu[aá]l|qué|où|qui|quand|quel(?:le)?s?"
    r"|combien|qu'est-ce|wo|wer|wann|welche[rsn]?|onde|quem|quando|o que|dove|chi|cosa"
    r"|где|кто|когда|что|сколько))\b"
    r"|.*?(?:(?:どこ|誰|何|いつ)(?![かもで])|哪|谁|什么|어디|누구)"
)
# With these, a question is often a wish or a complaint.
_HINTS = re.compile(
    r"n't\b|\b(?:not|never|ever|supposed|meant|going to|gonna|maybe|please|instead|forg[eo]t\w*"
    r"|possible|chance|a way|time (?:for|to)|you (?:think|want|feel|say|keep)|have (?:her|him|them)"
    r"|(?:when|how) (?:can|could|will|would)|tal|si|wenn|wäre|если|как насч\w+)\b"
)


def meaning_of(aside: str) -> Meaning:
    if _is_only(aside, _COURTESY):
        return Meaning.CHATTER
    words = aside.lower().replace("’", "'")
    found = {_meaning(sentence.strip(' *_"')) for sentence in _SENTENCE.findall(words)}
    if Meaning.DIRECTION in found:
        return Meaning.BOTH if Meaning.QUESTION in found else Meaning.DIRECTION
    if found - {Meaning.CHATTER} == {Meaning.QUESTION}:
        return Meaning.QUESTION
    if len(aside) > MAX_QUESTION:
        return Meaning.DIRECTION
    if found.isdisjoint((Meaning.QUESTION, Meaning.UNCLEAR)):
        narrates = _NARRATES.match(words) and not _OF_THE_TABLE.search(words)
        return Meaning.DIRECTION if narrates else Meaning.STATEMENT
    return Meaning.UNCLEAR


def _meaning(sentence: str) -> Meaning:
    words = _FILLER.sub("", sentence, count=1).lstrip("¿")
    if not any(map(str.isalnum, words)):
        return Meaning.CHATTER
    if _INQUIRY.match(words):
        return Meaning.QUESTION
    if (_REQUEST.match(words) or _INSISTS.search(words)) and not _OF_THE_TABLE.search(words):
        return Meaning.DIRECTION
    marked = _MARKED.search(sentence)
    if _ASKS_WITHOUT_A_MARK.match(words) or (marked and _ASKS.match(words)):
        return Meaning.UNCLEAR if _HINTS.search(words) else Meaning.QUESTION
    asks = marked or _MAY_ASK_WITHOUT_A_MARK.match(words)
    return Meaning.UNCLEAR if asks else Meaning.STATEMENT


# Chatter: comings and goings, and laughter.

_AWAY = r"brb|afk|bbl|bbs|bbiab|gtg|g2g|ttyl|be right back"
_TIME = r"(?:one|an?|\d{1,2}) ?(?:sec|second|min|minute)s?"
_SHORTHAND = rf"{_AWAY}|back|(?:one|1) ?sec|lo+l+|lmf?ao+|rofl|xd+|mdr|wb"  # no character's words
_SMALL = r"ok|okay|k|sorry|sry|oops|now|guys"
_COURTESY = (
    rf"(?:just |give me |gimme |back in |be back in )?(?:{_TIME}|(?:one|a) moment)"
    r"|sec|hold on|hang on|(?:i'?m|i am) back|be back (?:soon|later)|back in a (?:bit|few)"
    r"|(?:i )?(?:gotta|have to|need to) (?:go|run|sleep)|bye|good ?night|gn"
    r"|see (?:you|ya)(?: later)?|(?:i'?m )?(?:going|off) to bed|night (?:all|everyone)"
    r"|(?:that|this) was (?:fun|great)"
    r"|sorry (?:for|about) (?:the (?:wait|delay)|that)|thanks|thank you|thx|ty|np|ok|okay|sorry"
    r"|nice|cool|wow|omg|(?:i )?love (?:it|this)|(?:ha|he|ja){2,}h?|k{3,}|w{3,}"
    rf"|ya vuelvo|je reviens|bin gleich (?:wieder da|zurück)|já volto|{_SHORTHAND}"
)
_WORD = re.compile(r"[\w']+")
_REASON = (
    rf"(?:for |in )?(?:{_TIME}|a (?:bit|few|while))|\d{{1,2}}m?|real quick|irl"
    r"|(?:(?:getting|grabbing|making|need|for|to) )?(?:(?:the|my|a|some) )?"
    r"(?:dinner|lunch|food|snack|coffee|tea|water|door|doorbell|phone|call|bathroom|toilet|bio"
    r"|shower|work|class|meeting|bed|sleep|dog|cat|kids?)"
)


def is_chatter(post: str) -> bool:
    """Whether a whole post is such as "brb". Quotes or asterisks make it the character's."""
    if post.startswith(("Back!", "Back.")) or any(mark in post for mark in '*_"“«「'):
        return False
    return _is_only(post, _SHORTHAND)


def _is_only(text: str, phrases: str) -> bool:
    """One word that is not known to be chatter may be a character's, or meant for the story."""
    if len(text) > LONGEST_CHATTER or _MARKED.search(text):
        return False
    said = " ".join(_WORD.findall(text.lower().replace("’", "'")))
    if re.search(rf"\b(?:{_AWAY})\b", said):
        phrases = f"{phrases}|{_REASON}|bye"
    rest, count = re.subn(rf"\b(?:{phrases})\b", "", said)
    return bool(count) and not re.sub(rf"\b(?:{_SMALL})\b", "", rest).strip()
