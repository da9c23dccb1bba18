"""Whom a message in a chat speaks to, where people leave out the capitals and the commas.

`addressing.py` reads prose. Here only a name counts: "hi everyone" is for the people in the room.
"""

from collections.abc import Mapping, Sequence

import regex

from bot.domain.addressing import (
    COMMON_WORDS,
    COURTESY,
    RANK,
    NamePlace,
    either,
    is_called,
    is_turned_to,
    name_places,
    plain,
)

Names = Mapping[int, Sequence[str]]

TYPO_LETTERS = 6  # in a shorter name, two letters swapped make another word

WORDS_TOO = COMMON_WORDS | frozenset(
    """oh so no do an he hi yo lol one two sun moon sunny angel honey candy cookie pepper ginger
    cherry olive daisy lily violet ivy holly iris hazel june april august max frank earl penny
    buddy lucky happy bliss harmony melody trinity charity sandy misty rusty ace king queen boss
    chief doc cat kitty bear ghost spirit dream zero bot chat mom dad guy dude bro love grant
    miles cash cole dean don gene mat pip sonny wade ward""".split()  # noqa: SIM905
)

GREETING = either(r"""gm gn g'?night g'?day (?:good_?)?(?:mornin[g']?|evenin[g']?|afternoon|night)
    nighty? he+y+a? hi+ hello+ hiya howdy yo+ oi ayo sup wassup what'?s_up greetings o/ bye+ cya
    goodbye thanks thank_(?:you|u) thx ty tysm cheers welcome_back wb congrats sorry dear
    (?:any_)?(?:thoughts|opinions?|ideas|advice) (?:gm|gn|morning|night|hello|hi)_to
    hola buen[oa]s(?:_(?:d[ií]as|tardes|noches))? gracias adi[oó]s qu[eé]_(?:opinas|piensas|dices)
    bonjour bonsoir salut coucou merci hallo moin guten?_(?:morgen|tag|abend|nacht) danke ol[aá]
    bom_dia boa_(?:tarde|noite) obrigad[oa] ciao buongiorno buonasera grazie""")
FILLER = either(r"""ok(?:ay)? k so+ well and but also wait anyways? oh+ ah+ uh+ um+ hm+ lo+l lmf?ao
    (?:ha)+h? omg bruh bro dude man yeah? yes yep no nah alright honestly tbh btw pls please
    like damn ugh now then there again listen look""")
YOU = r"(?:you(?:'\w+|rs?|rself)?|u|ur|ya)"
AUXILIARY = either(r"""(?:is|are|was|were|do|does|did|has|have|had|would|could|should)(?:n'?t)?
    am will won'?t can can'?t shall may might must""")
ASKING = either(r"(?:what|who|where|how|why)(?:'?s)? which")
ADVERB = either(r"""just always never really still also even only already literally actually kinda
    totally def definitely probably lowkey finally once basically straight_up""")
# These end as verbs do, and are none here.
NO_VERB = either(r"""need feed pls thoughts thanks this yes guess bless discuss pass lets whats hows
    whos wheres cheers congrats plus proceed bring sing morning evening [a-z]*thing amazing
    interesting indeed agreed tired bored noted""")
# After a name that opens a sentence, these make it the subject: "ulgrim said that".
TELLS_OF = either(rf"""(?!{NO_VERB}\b)\w\w+(?:s|ed|ing)
    said told made gave took got went came thought knew wrote saw lost won ate broke forgot found
    sat stood ran began bought brought caught felt fell heard held paid sang slept taught hurt
    left kept sent meant spoke fought became be_like when_(?:s?he|they) and or vs for in on
    of from with as at gonna fan\w* moment""")
# These take no object before a name: "how's it going ulgrim".
TO_THEM = either("doing going kidding joking saying thinking feeling raining working")
# Before a name, these make it the object: "ask ulgrim", "you sound like ulgrim".
TAKES_IT = either(rf"""(?!(?:{NO_VERB}|{TO_THEM})\b)\w\w+(?:ing|ed)
    to of for with about from at by like than as into without vs against and or
    the a an my our your his her their is was isn'?t wasn'?t are were be it'?s that'?s who'?s
    where'?s does did can will would has if when because cos cause since even only just so such
    very not ask tell told see saw seen meet met love hate miss trust blame get got add ping
    mute ban kick use try call made make drew draw paint bring give gave show let want
    need prefer pick choose encourage know knew heard hear found find beat fight fought marry kill
    remember stand mean over two three rip poor classic team typical peak old apparently said
    (?:we_(?:should|could)|some(?:one|body)|gonna|wanna)_\w+
    says think thought lil little (?<!(?:what|how|why|who)_)is_th(?:at|is)""")

_TITLE = rf"(?:(?:{COURTESY}\.?|{RANK}) )*"
_BREAK = r"""(?:\A|[\n.!?;:,()*~—–>\p{Extended_Pictographic}\ufe0f]|- )"""


def _ending(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern, regex.REVERSE)


_AT = _ending(r"(?<![a-z\d])@")
_OPENS = _ending(rf"{_BREAK} *(?:(?:{FILLER}|{GREETING}) ){{0,4}}{_TITLE}")
_GREETED = _ending(rf"{_BREAK} *(?:{FILLER} ){{0,2}}{GREETING}(?: there| again)?,? {_TITLE}")
_OBJECT = _ending(rf"\b{TAKES_IT} {_TITLE}")
_ASKED_OF_YOU = _ending(
    rf"\b(?:(?:do|d'?) ?{YOU} (?:think|say|reckon)|(?:are|r|about|thank|love|miss) (?:you|u)),? "
)
# A statement whose last word is the name: "bob hates ulgrim".
_STATED = _ending(
    rf"{_BREAK} *(?:{FILLER} )*(?!{ASKING} |{AUXILIARY} |any |good |happy |merry )"
    rf"(?:[\w']+ )+(?!{NO_VERB} )\w\w+[^s\W]s {_TITLE}"
)
_COMMA = _ending(r"\w, ")
_ENDS = regex.compile(rf"(?: {FILLER}){{0,2}} *(?:\Z|[^\w\s']|\n)")
_SET_OFF = regex.compile(r" ?[,:] | - ")
_APPOSED = regex.compile(r", (?:the|that|our|who)\b[^,.?!]*, (?!what|how|why|do|can|are)")
_TO_YOU = regex.compile(rf",? (?:{ASKING} |{AUXILIARY} (?:you|u|i|we)\b|pls\b|please\b|thoughts\b)")
_INVERTED = regex.compile(
    rf" {AUXILIARY} (?:{YOU}|i|we|it|there|this|that|they|s?he|my|any\w+)\b| does the \w+ \w"
)
_QUESTION = regex.compile(rf" (?:{AUXILIARY}|got) (?!\w+ing\b)[^.!\n]*\?| (?:in|on|for|as) {YOU}\b")
# One name cannot be the subject of these, so they ask or bid: "ulgrim don't do that".
_NOT_OF_ONE = regex.compile(r" (?:(?:are|do|don'?t|have)\b|can \w+[^s\W]s\b)")
_SUBJECT = regex.compile(rf"(?: {ADVERB}){{0,2}} (?:{AUXILIARY}|{TELLS_OF})\b")
_OWNS = regex.compile(r"'(?:s|d|ll)\b")
# In another language, what follows a name that is called: "ulgrim qué opinas", "ulgrim tu es là".
_FOREIGN_CALL = regex.compile(
    r" (?:¿|(?:qu[eé]|c[oó]mo|cu[aá]l|d[oó]nde|t[uú]|eres|est[aá]s|puedes|tienes|sabes|hablas"
    r"|voc[eê]|vous|du|wie|was)\b)"
)
_SECOND_PERSON = regex.compile(rf"\b{YOU}\b")
_THIRD_PERSON = regex.compile(r"\b(?:he|she|him)\b")
# Roleplay, in which turning to someone is speaking to them. In a chat, "i told maud" is not.
_PLAYED = regex.compile(
    r"""["“*]|\A(?:I|She|He) (?!told|asked|said)\w+ .*\.\Z|\A[Ii] (?:ask|turn) """, regex.DOTALL
)
_NOT_WORDS = regex.compile(r"https?://\S+|```.*?```|`[^`\n]+`", regex.DOTALL)
_SAYING = regex.compile(r"""\b(?:say|said|type|typed|write|wrote) ["“][^"”\n]{0,80}["”](?= \w)""")
_STYLED = regex.compile(rf"{COURTESY}|{RANK}|the")
_COMMAND = regex.compile(r"\s*(?:[!$%&.?/;+=]{1,2}\p{L}|\p{L}{1,4}[!;]\p{L})")
_WORD = regex.compile(r"\p{L}+(?:-\p{L}+)*")
_REPEATS = regex.compile(r"(.)\1+")


def is_command(text: str) -> bool:
    """For another bot, such as "!play" or "t!rank"."""
    return bool(_COMMAND.match(text))


def is_played(text: str) -> bool:
    """Written as roleplay, and not as chat."""
    return bool(_PLAYED.search(text))


def hailed(text: str, names: Names, *, foreign: bool = False) -> list[int]:
    """Those whom `text` speaks to, in order. `names` has each one's name and nickname.

    The lists above are mostly English, so in `foreign` text a word that they lack is no sign.
    """
    if is_command(text):
        return []
    spelt = [_WORD.findall(plain(name).lower()) for each in names.values() for name in each]
    # A surname or an epithet may be any word, as in "my undying love".
    usual = {next((w for w in words if not _STYLED.fullmatch(w)), "") for words in spelt} - {""}
    wordlike = WORDS_TOO | ({word for words in spelt for word in words} - usual)
    played = is_played(text)
    text = _SAYING.sub("", _NOT_WORDS.sub(" ", plain(text).lower()))
    places = name_places(_respelt(text, usual), names)
    called = [
        each
        for each in places
        if (_is_plainly_hailed(each) if each.name in wordlike else _is_hailed(each, foreign))
    ]
    called = called or [each for each in places if played and is_turned_to(each)]
    return list(dict.fromkeys(one for each in called for one in each.ids))


def _respelt(text: str, names: set[str]) -> str:
    """With "ulgrimmm", "ulgirm" and "sun hee" as their owners spell them."""
    for name in (each for each in names if "-" in each):
        text = regex.sub(rf"\b{name.replace('-', ' ?')}\b", name, text)
    squeezed = {_REPEATS.sub(r"\1", name): name for name in names - WORDS_TOO}
    swapped = {
        name[:at] + name[at + 1] + name[at] + name[at + 2 :]: name
        for name in names
        for at in range(1, len(name) - 1)
        if len(name) >= TYPO_LETTERS
    }

    def meant(found: regex.Match[str]) -> str:
        word = found[0]
        name = squeezed.get(_REPEATS.sub(r"\1", word), word)
        stretched = len(name) < len(word) and word.startswith(name[:-1])
        return name if stretched else word if word in names else swapped.get(word, word)

    return _WORD.sub(meant, text)


def _is_hailed(place: NamePlace, foreign: bool) -> bool:
    before, after = place.before, place.after
    if _AT.match(before):
        return True
    compared = " > " in (after[:3], before[-3:])
    if place.kind == "action" or compared or _OWNS.match(after) or _APPOSED.match(after):
        return False
    if _ENDS.match(after):
        if is_called(place) or _GREETED.match(before) or _ASKED_OF_YOU.match(before):
            return True
        return not (foreign or _OBJECT.match(before) or _is_narrated(place))
    asks = _TO_YOU.match(after) or _INVERTED.match(after)
    if _OPENS.match(before) and foreign:
        asks = asks or _FOREIGN_CALL.match(after)
    elif _OPENS.match(before):
        if asks or (_NOT_OF_ONE.match(after) and len(place.ids) == 1):
            return True
        if _QUESTION.match(after):
            return not _THIRD_PERSON.search(after)
        return not _SUBJECT.match(after)
    return is_called(place) or bool(asks and not _OBJECT.match(before))


def _is_plainly_hailed(place: NamePlace) -> bool:
    """For a name that is also a word: "gm hope", but not "hope you feel better"."""
    before, after = place.before, place.after
    if _AT.match(before):
        return True
    if place.kind == "action" or place.name in ("oh", "so", "no", "hi", "yo", "lol"):
        return False
    if _ENDS.match(after) and any(x.match(before) for x in (_GREETED, _ASKED_OF_YOU, _COMMA)):
        return True
    alone = not any(map(str.isalnum, before + after))
    return alone or bool(_OPENS.match(before) and (_SET_OFF.match(after) or _TO_YOU.match(after)))


def _is_narrated(place: NamePlace) -> bool:
    stated = _STATED.match(place.before) and not _SECOND_PERSON.search(place.before)
    return bool(stated or _THIRD_PERSON.search(place.before[-40:] + place.after[:40]))
