"""Which characters a text speaks to, as against those that it only talks about."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import regex

# Scripts whose names run straight into the words around them.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}ー"

_LETTER = rf"[^\W_{UNSPACED}]"
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Arabic}\p{Hebrew}])\p{Mn}+")
_EMPHASIS = regex.compile(r"\*\*+|__+|~~|\|\||(?<!\w)_|_(?!\w)")
_WORD = regex.compile(r"\w+(?:['-]\w+)*")

_REACH = 80


# The vocabulary of address, as patterns over lower-case text without accents.


def either(listing: str) -> str:
    """One group from a list that is split at spaces, where _ stands for a space."""
    choices = sorted(listing.split(), key=len, reverse=True)
    return f"(?:{'|'.join(choices).replace('_', ' ')})"


# Said to anyone, so they name nobody. A rank ("Captain") names the one who holds it.
COURTESY = either("""mr mrs ms mx mister miss madam madame sir dame lady lord master mistress dr
    old young little big senor senora don dona herr frau monsieur господин госпожа""")
PARTICLE = either("the a an of and de del der di da du la le el al van von bin ibn jr sr in on")
RANK = either("captain doctor doc professor sergeant king queen prince princess aunt uncle")
HONORIFIC = either("""san chan kun sama senpai sensei dono さん ちゃん くん 君 さま 様 殿 先輩 先生
    小姐 老师 老師 大人 同学 姐姐 哥哥 姐 哥 啊 呀 씨 님 야 아 जी""")
EVERYONE = either(r"""(?:every|any)(?:one|body)(?!_(?:i|you)\b) guys folks friends y'all
    (?<=\b(?:hi|hello|hey|morning|evening),?_)all
    みんな 皆さん みなさん 皆 大家 各位 여러분 얘들아 ребята друзья всем todos tout_le_monde""")
ALL_OF_YOU = either("""you_(?:two|three|four|both|lot|guys) y'all
    you_all(?!_(?:right|day|night|the|this|my|along|about))
    (?:both|all|any|either|each|one|which|two|three)_of_you
    вы_(?:оба|обе|все|двое) vous_deux ihr_beiden? ustedes_dos""")
GIVES = either("give gave owe pay bring offer sell")  # "I owe you two coins"
ALL_OF_YOU_UNSPACED = either("你们 你們 二人とも 君たち あなたたち お前ら 너희")

# Names that are also words. In lower case they are the word, if the writer uses capitals.
COMMON_WORDS = frozenset(
    """will hope grace faith joy may rose mark bill pat sue dawn ash sage rain river sky storm
    hunter chance mercy honor honour patience destiny summer autumn winter spring ruby amber pearl
    red blue black white grey gray green brown stone wolf fox raven crow shadow death fate luck
    night echo nova star ember frost thorn reed wren jack rob ray art nick drew chase""".split()  # noqa: SIM905
)

GREETING = either("""hey hi hello hiya yo oi oh ah ok okay well so and but now please thanks
    thank_you sorry bye goodbye goodnight welcome welcome_back listen come_on yes yeah no
    alright all_right right
    (?:good_)?(?:morning|evening|afternoon) good_night (?:hey|hi|hello)_there
    hola oye gracias bonjour salut merci hallo danke ciao ola
    привет здравствуи(?:те)? эи спасибо слушаи а ну يا مرحبا شكرا שלום היי γεια नमस्ते
    ねえ ねぇ おい あの なあ おはよう こんにちは ありがとう 你好 您好 喂 嘿 谢谢 안녕""")
HAIL = either(
    "hey hi hello hiya yo oi thanks thx ty hola oye salut hallo привет эи يا ねえ ねぇ おい"
)
ENDEARMENT = either("my dear dearest sweet poor good darling")
AND = either(r"and or & \+ y et und e и و と や 和 跟 与")

# What follows a name when the comma was left out: "maud can you help".
TO_YOU = either(r"""you(?:'re|'ve|'ll|r)? u please what(?:'s)? where why how i i'm let's
    (?:can|could|would|will|do|did|are|were|have|don't|won't|aren't)_(?:you|u|we|i)
    come look wait stop help listen tell get ты вы""")
TO_YOU_UNSPACED = either(
    r"你 您 好[!。,] (?:は|も)どう(?:思[うい]|する|[?]) はどうですか [은는]_어떻게_생각"
)
# What precedes one: "what do you think maud".
FROM_YOU = either("""you_(?:think|say|reckon|doing|ok|okay|there|sure|coming|mean|alright)
    (?:are|about|and|love|thank|see|miss|meet|with|to|for)_you come_here please sake dammit
    (?:shut|hurry)_up (?:so|very)_much good_(?:luck|job) ,_[a-z]+n't_(?:he|she|it|they|we|you)""")

# A name set off by commas after one of these explains it: "my sister, Maud, is late".
INTRODUCES = either(r"""(?:my|his|her|our|their|your|the|an?)(?:_[\w']+){1,2}""")
PRESENTS = either("this_is meet that's that_is i'm i_am named called")
PREDICATE = either(r"had said told who whose however though \w+ed \w+s")
EXCEPT = either("except(?:_for)? but(?:_not)? other_than apart_from")

SPEAKS_TO = either("""ask(?:s|ed|ing)? tell(?:s|ing)? told greet(?:s|ed|ing)? answer(?:s|ed)?
    address(?:es|ed|ing)? fac(?:e|es|ed|ing) hug(?:s|ged)? kiss(?:es|ed)? nudg(?:e|es|ed|ing)
    pok(?:e|es|ed) tap(?:s|ped)? hand(?:s|ed) hand offer(?:s|ed)? giv(?:e|es) gave
    show(?:s|ed)? approach(?:es|ed)? beckon(?:s|ed)? thank(?:s|ed)? warn(?:s|ed)? elbow(?:s|ed)?
    round(?:s|ed|ing)_on
    спрашива(?:ю|ет) спросила? говор(?:ю|ит) обнима(?:ю|ет)""")
TURNS = either("""turn(?:s|ed|ing)? say(?:s|ing)? said speaks? spoke whisper(?:s|ed|ing)?
    shout(?:s|ed)? yell(?:s|ed)? call(?:s|ed)? mutter(?:s|ed)? murmur(?:s|ed)? wav(?:e|es|ed|ing)
    bow(?:s|ed)? lean(?:s|ed|ing)? walk(?:s|ed)? hand(?:s|ed)? giv(?:e|es) gave pass(?:es|ed)?
    offer(?:s|ed)? slides? toss(?:es|ed)? repl(?:y|ies|ied) snap(?:s|ped)? talks?
    (?:me|se)_tourne (?:me|se)_(?:giro|gira|vuelvo|vuelve) (?:drehe|wende)_mich
    поворачива(?:юсь|ется) оборачива(?:юсь|ется) поверну(?:лся|лась) обраща(?:юсь|ется)""")
GLANCES = either("""look(?:s|ed|ing)? glanc(?:e|es|ed|ing) star(?:e|es|ed|ing) nod(?:s|ded|ding)?
    smil(?:e|es|ed|ing) grin(?:s|ned|ning)? wink(?:s|ed|ing)? glar(?:e|es|ed|ing) frown(?:s|ed)?
    смотр(?:ю|ит)""")
NEARS = either("""(?:kneel|sit|crouch|stand|stop)s?_(?:down_)?(?:beside|by|next_to|before)
    (?:knelt|sat|stood)_(?:down_)?(?:beside|by|next_to) grab(?:s|bed)? shakes? pats? eyes""")
TOUCHES = either("hand_on takes? took touch(?:es|ed)? squeez(?:e|es|ed) tugs? taps? meets? met")
TOUCHED = either("shoulders? arm hands? sleeve cheek eyes? gaze")
TOWARDS = either("to at towards? к ко на vers hacia zu")
NOT_NOW = either(r"""not never without \w+n't should could would might must will \w+'ll \w+'d
    if whether had have you (?:want|wants|going|need|needs|plan|meant|about|refuse|refuses)_to
    не""")
ANOTHER_TIME = either("""yesterday earlier already before later tomorrow once ago
    (?:last|that)_(?:night|day|time|week|year)""")
TURNS_UNSPACED = either("看向 转向 轉向 望向 问 問 告诉 对着 對著")
TURNED_UNSPACED = either(r"""に(?:向か|向き|尋ね|聞[くいき]|話しかけ|声をかけ|言[ういっ])
    の方[をに]向 を見 (?:에게|한테)_?(?:묻|물|말)""")


# Finds where a text names a character, by any name that is theirs alone.


_NOT_A_NAME = regex.compile(rf"{COURTESY}|{PARTICLE}|\d+|{_LETTER}")
_SUFFIX = rf"(?:[ -]?(?:{HONORIFIC})(?!{_LETTER}))?"


@dataclass(frozen=True)
class Mention:
    ids: tuple[int, ...]
    start: int
    end: int


def plain(text: str) -> str:
    """Without emphasis, or the accents and variant forms that people leave out as they type."""
    text = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text))
    text = _EMPHASIS.sub("", unicodedata.normalize("NFC", text))
    return text.replace("’", "'").replace("ı", "i")


def mentions(text: str, names: Mapping[int, Sequence[str]]) -> Iterator[Mention]:
    """`text` is `plain` and in lower case. A word such as "everyone" mentions them all."""
    owners = _owners(names)
    pattern = regex.compile(
        rf"(?:(?<!{_LETTER})|(?=[{UNSPACED}]))(?:(?P<name>\L<names>)|{EVERYONE})"
        rf"(?:(?!{_LETTER})|(?<=[{UNSPACED}])){_SUFFIX}",
        names=sorted(owners) or ["\0"],
    )
    for found in pattern.finditer(text):
        ids = owners.get(found["name"], ()) if found["name"] else tuple(names)
        yield Mention(ids, found.start(), found.end())


def _owners(names: Mapping[int, Sequence[str]]) -> dict[str, tuple[int, ...]]:
    whole: dict[str, list[int]] = defaultdict(list)
    partial: dict[str, set[int]] = defaultdict(set)
    for character, known_as in names.items():
        for name in {" ".join(plain(name).lower().split()) for name in known_as} - {""}:
            whole[name].append(character)
            for part in _parts(name):
                partial[part].add(character)
    alone = {part: tuple(ids) for part, ids in partial.items() if len(ids) == 1}
    return alone | {name: tuple(ids) for name, ids in whole.items()}


def _parts(name: str) -> Iterator[str]:
    spelt = _WORD.findall(name)
    for start in range(len(spelt)):
        for end in range(start + 1, min(start + 3, len(spelt)) + 1):
            if not _NOT_A_NAME.fullmatch(spelt[end - 1]):
                yield " ".join(spelt[start:end])
    for word in spelt:
        if regex.fullmatch(r"\p{Han}{3,5}|\p{Hangul}{3}", word):
            yield from (word[:2], word[-2:], word[2:] if len(word) > 4 else word)
        elif mixed := regex.fullmatch(r"(\p{Han}{2,})([\p{Hiragana}\p{Katakana}ー]{2,})", word):
            yield from mixed.groups()
        elif regex.fullmatch(r"\p{Cyrillic}{3,}", word):
            stem = regex.sub(r"[аяьи]\Z", "", word)
            yield from (stem + case for case in "уюе")
            yield stem + ("о" if word.endswith("а") else "а")


# Tells being spoken to from being talked about.
#
# Each mention is judged by the few words around it, so the time taken grows with the text's length.


def _ending(pattern: str) -> regex.Pattern[str]:
    """For `match` on the text before a name: it is matched backwards from the end."""
    return regex.compile(pattern, regex.REVERSE)


_SPANS = regex.compile(
    r'(?P<speech>"[^"\n]*+"?|“[^“”\n]*+”?|「[^「」\n]*+」?|«[^«»\n]*+»?|„[^„“\n]*+“?)'
    r'|(?P<action>\*[^*"“「\n]++\*?)'
)
_PAUSE = r"""[\n,.!?;:"“”„«»「」『』()*~—–、。،؟।¿¡>\p{Extended_Pictographic}\ufe0f]| -|- """
_TITLE = rf"(?:(?:{ENDEARMENT}|{COURTESY}\.?|{RANK}) ){{0,3}}"
_OPENS = _ending(
    rf"(?:\A|{_PAUSE}|(?<!\w)')(?<!\b(?:mrs?|ms|dr)\.) *(?:{GREETING} ?){{0,3}}"
    rf"{_TITLE}(?:\w-){{0,3}}"
)
_CLOSES = regex.compile(rf"(?: {ENDEARMENT}){{0,2}} *(?:\Z|{_PAUSE}|-(?!\w)|'(?![\w ]))")
_HAILED = _ending(rf"(?:\A|{_PAUSE}) *{HAIL} ?{_TITLE}|\bيا ")
_TO_YOU = regex.compile(rf" {TO_YOU}\b|{TO_YOU_UNSPACED}")
_FROM_YOU = _ending(rf"\b{FROM_YOU} {_TITLE}")
_INTRODUCED = _ending(rf"\b{INTRODUCES}, ")
_PRESENTED = _ending(rf"\b{PRESENTS} {INTRODUCES}, ")
_PREDICATE = regex.compile(rf", {PREDICATE}\b[^?.!]*+(?!\?)")
_ECHOED = regex.compile(r"\? (?:s?he|never heard)\b|, who (?:had|has|was)\b[^?.!]*+(?!\?)")
_NOT_YOU = _ending(r"\bnot you,? ")
_HEADED = _ending(r"(?:\A|[\n(\[*])(?:to|at) ")  # "To Maud:", "(to Maud)"
_EXCEPT = regex.compile(rf",? {EXCEPT} ")
_QUOTED_LINE = regex.compile(r"^> .*\n(?=\s*+[^>\s])", regex.MULTILINE)
_MY_TOUCH = _ending(rf"\b{TOUCHES} ")
_TOUCHED = regex.compile(rf"'s {TOUCHED}\b")
_POSSESSIVE = regex.compile(r"'s\b|(?<=s)' |的")
_PRONOUN = regex.compile(r" (?:you|u|i|we)\b")  # "Will you come?"
_AND = regex.compile(rf",? ?{AND} ?{_TITLE}")
_COMMA = regex.compile(rf"[,、،] ?{_TITLE}")

_THE = rf"(?:the )?{_TITLE}"
_ON_THE_WAY = r"(?: (?!and\b|from\b|about\b)[\w']+){0,3}"
_SPEAKS = _ending(rf"\b(?:{SPEAKS_TO}|{TURNS}{_ON_THE_WAY} {TOWARDS}) {_THE}")
_GLANCES = _ending(rf"\b(?:{GLANCES}{_ON_THE_WAY} {TOWARDS}|{NEARS}) {_THE}")
_NOT_NOW = _ending(rf"\b{NOT_NOW} (?:(?!and\b)\w+ )?")
_NO_SUBJECT = _ending(rf"(?:\A|{_PAUSE}|\b(?:go|please|just|let's) ) *")
_BARE_VERB = regex.compile(r"[a-z]++(?<!s|ed|ing)")
_ANOTHER_TIME = regex.compile(rf"(?: \w+){{0,3}} {ANOTHER_TIME}\b(?! \w+ing| more| again)")
_TURNS_UNSPACED = _ending(TURNS_UNSPACED)
_TURNED_UNSPACED = regex.compile(TURNED_UNSPACED)
_EVERYONE = regex.compile(rf"{EVERYONE}{_SUFFIX}\Z")
_ALL_OF_YOU = regex.compile(rf"\b(?<!{GIVES} ){ALL_OF_YOU}\b|{ALL_OF_YOU_UNSPACED}")


@dataclass(frozen=True)
class NamePlace:
    """One name, or a list of them, with the words around it."""

    ids: tuple[int, ...]
    before: str
    after: str
    kind: str  # "speech" in quotes, "action" in stars, or "bare"
    name: str


def named(text: str, names: Mapping[int, Sequence[str]]) -> list[int]:
    """Those whom `text` has by name, whether it speaks to them or of them."""
    text, found = _read(text, names)
    own = (each for each in found if not _EVERYONE.match(text, each.start, each.end))
    return list(dict.fromkeys(one for each in own for one in each.ids))


def addressed(text: str, names: Mapping[int, Sequence[str]], *, plainly: bool = False) -> list[int]:
    """Those whom `text` speaks to, in order. `names` has each one's name and nickname.

    Unless it must be `plainly`, a glance or a touch will do.
    """
    text, found = _read(text, names)
    places = _places(text, found)
    # The plainest sign wins: one may glance at Maud while speaking to Tolly.
    chosen = [place for place in places if is_called(place) or _is_acted_on(place, _SPEAKS)]
    if not chosen and _ALL_OF_YOU.search(text):
        return list(names)
    chosen = chosen or [place for place in places if not plainly and _is_noticed(place)]
    return list(dict.fromkeys(each for place in chosen for each in place.ids))


def calls(text: str, names: Mapping[int, Sequence[str]]) -> bool:
    """Whether it calls one of them by name, as "Bob, wait" does and "she turns to Bob" does not."""
    return any(map(is_called, _own_places(*_read(text, names))))


def name_places(text: str, names: Mapping[int, Sequence[str]]) -> list[NamePlace]:
    """Wherever it has one of their names, even as a common word."""
    text = _QUOTED_LINE.sub("", plain(text)).lower()
    return _own_places(text, mentions(text, names))


def is_turned_to(place: NamePlace) -> bool:
    return _is_acted_on(place, _SPEAKS) or _is_noticed(place)


def _own_places(text: str, found: Iterable[Mention]) -> list[NamePlace]:
    return _places(text, [m for m in found if not _EVERYONE.match(text, m.start, m.end)])


def _places(text: str, found: Sequence[Mention]) -> list[NamePlace]:
    kinds = _kinds(text)
    return [
        NamePlace(
            run.ids,
            text[max(run.start - _REACH, 0) : run.start],
            text[run.end : run.end + _REACH],
            kinds[run.start],
            text[run.start : run.end],
        )
        for run in _lists(found, text)
    ]


def _read(text: str, names: Mapping[int, Sequence[str]]) -> tuple[str, list[Mention]]:
    cased = _QUOTED_LINE.sub("", plain(text))  # what a post answers is not its own speech
    text = cased.lower()
    return text, [each for each in mentions(text, names) if not _is_common_word(each, cased, text)]


def _is_common_word(mention: Mention, cased: str, text: str) -> bool:
    word = cased[mention.start : mention.end]
    if word.lower() not in COMMON_WORDS or text.endswith("@", 0, mention.start):
        return False
    return bool(_PRONOUN.match(text, mention.end)) or (word.islower() and cased != text)


def _kinds(text: str) -> list[str]:
    """What each character of the text is a part of."""
    kinds = ["bare"] * len(text)
    for span in _SPANS.finditer(text):
        kinds[span.start() : span.end()] = [span.lastgroup or "bare"] * len(span[0])
    return kinds


def _lists(found: Sequence[Mention], text: str) -> Iterator[Mention]:
    """Joins "Maud, Tolly and Brann" into one mention. "Maud, Tolly" stays two."""
    pending: list[Mention] = []
    listed = 0  # how many of `pending` lead up to an "and"
    for mention in found:
        gap = text[pending[-1].end : mention.start] if pending else ""
        if pending and (_AND.fullmatch(gap) or gap == " "):
            listed = len(pending) + 1
        elif _EXCEPT.fullmatch(gap) and len(pending[-1].ids) > 1:
            everyone = pending.pop()
            rest = tuple(each for each in everyone.ids if each not in mention.ids)
            mention = Mention(rest, everyone.start, mention.end)
        elif not _COMMA.fullmatch(gap):
            yield from _joined(pending, listed)
            pending, listed = [], 0
        pending.append(mention)
    yield from _joined(pending, listed)


def _joined(run: Sequence[Mention], listed: int) -> Iterable[Mention]:
    if not listed:
        return run
    ids = tuple(each for mention in run[:listed] for each in mention.ids)
    return [Mention(ids, run[0].start, run[listed - 1].end), *run[listed:]]


def is_called(place: NamePlace) -> bool:
    before, after = place.before, place.after
    if regex.search(r"(?<![a-z\d])@\Z", before[-2:]):
        return True
    if _HEADED.match(before) and after.startswith((":", ")", "]", "*")):
        return True
    if place.kind == "action" or _POSSESSIVE.match(after):
        return False
    if _ECHOED.match(after) or _NOT_YOU.match(before):
        return False
    if _PRESENTED.match(before) or (_INTRODUCED.match(before) and _PREDICATE.match(after)):
        return False
    if _HAILED.match(before):
        return True
    if _CLOSES.match(after):
        return bool(_OPENS.match(before) or _FROM_YOU.match(before))
    return bool(_TO_YOU.match(after) and _OPENS.match(before))


def _is_noticed(place: NamePlace) -> bool:
    touched = (
        place.kind != "speech" and _TOUCHED.match(place.after) and _MY_TOUCH.match(place.before)
    )
    return bool(touched) or _is_acted_on(place, _GLANCES)


def _is_acted_on(place: NamePlace, verbs: regex.Pattern[str]) -> bool:
    before, after = place.before, place.after
    if place.kind == "speech" or _POSSESSIVE.match(after) or _ANOTHER_TIME.match(after):
        return False
    if _TURNS_UNSPACED.match(before) or _TURNED_UNSPACED.match(after):
        return True
    if before.endswith(("对", "對", "向", "跟")) and after.startswith(("说", "說", "问", "問")):
        return True
    verb = verbs.match(before)
    if not verb or _NOT_NOW.match(before, 0, verb.start()):
        return False
    return place.kind == "action" or not _is_order(before[: verb.start()], verb[0])


def _is_order(before: str, verb: str) -> bool:
    """A bare "Ask Maud" sends someone else to her; "I ask Maud" and "asks Maud" do not."""
    return bool(_NO_SUBJECT.match(before) and _BARE_VERB.match(verb))
