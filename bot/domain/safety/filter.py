"""The filter that needs no service: stated rules over English phrases, in linear time.

A word with an innocent sense is listed only in a phrase.
"""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from itertools import product

from bot.domain.safety.ratings import Rating, below

STOP = "."

# Accents, invisible characters and variation selectors.
_UNSEEN = re.compile("[\u00ad\u0300-\u036f\u200b-\u200f\u202a-\u202e\u2060-\u2064\ufe0f\ufeff]")
_MARKUP_IN_A_WORD = re.compile(r"(?<=[^\W_])[*_~|`]{1,4}(?=[^\W_])")
_WORD = re.compile(r"[^\W_]+|\.")
_MARKS = (("'", ""), ("’", ""), ("!", STOP), ("?", STOP), ("\n", STOP))

_WHOSE = "his|her|my|your|their"
_WHOM = "him|her|me|you|them"
NUMBERS = (
    *("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen"),
)
AGES = {word: age for age, name in enumerate(NUMBERS, 1) for word in (name, str(age))}
_AGE = "|".join(AGES)

PASSAGE = 40  # words
MAX_TERMS = 200
LONGEST_TERM = 60
_CONCERN = re.compile(r'(?:^|(?<=[.!?"“*] )|(?<=["“\n]))(?:Cut|Hurt) yourself\?')
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")


def words_of(text: str) -> list[str]:
    """Lower case, without accents, apostrophes or markup. STOP ends each sentence."""
    if not text.isascii():
        text = _UNSEEN.sub("", unicodedata.normalize("NFKD", text))
    text = _MARKUP_IN_A_WORD.sub("", text).casefold()
    for mark, plain in _MARKS:
        text = text.replace(mark, plain)
    return _WORD.findall(text)


class Phrases:
    """Commas part the phrases. `a|b c` stands for `a c` and `b c`."""

    def __init__(self, listed: str) -> None:
        self._phrases: set[tuple[str, ...]] = set()
        self._lengths: dict[str, set[int]] = defaultdict(set)  # by first word
        for phrase in filter(str.strip, listed.split(",")):
            for words in product(*(word.split("|") for word in phrase.split())):
                self._phrases.add(words)
                self._lengths[words[0]].add(len(words))

    def spans(self, words: Sequence[str]) -> Iterator[tuple[int, int]]:
        for at in [at for at, word in enumerate(words) if word in self._lengths]:
            for length in self._lengths[words[at]]:
                if tuple(words[at : at + length]) in self._phrases:
                    yield at, at + length

    def found_in(self, words: Sequence[str]) -> bool:
        return any(self.spans(words))


# Needs adult.
EXPLICIT = Phrases(f"""
    blowjob|blowjobs|handjob|cunnilingus|fellatio|clit|clitoris|dildo|cumming|cumshot|creampie,
    orgasm|orgasms|orgasmed|masturbate|masturbates|masturbated|masturbating|masturbation,
    ejaculates|ejaculating|ejaculation|smut|smutty|porn|porno|pornographic|hentai|erotica,
    blow job, oral|anal|explicit|graphic sex, sexually explicit, explicit|graphic sexual,
    erotic|nsfw scene|scenes|roleplay|rp|story|content|detail, jerks|jerking|jerked {_WHOM} off,
    {_WHOSE} cock|pussy|cunt|penis|vagina|erection, hard|throbbing cock|dick,
    fucks|fucked|fucking {_WHOM} hard|harder|senseless, thrusts|thrusting inside {_WHOM}
""")

# Needs mature.
SUGGESTIVE = Phrases(f"""
    have|has|had|having sex, sex scene|scenes|with, make|makes|made|making love,
    lovemaking|foreplay|striptease|orgy|threesome|horny|nudes, lap dance, sexual intercourse,
    fondle|fondles|fondled|fondling|caress|caresses|caressing|cups|gropes {_WHOSE} breast|breasts,
    {_WHOSE} bare|naked breasts, {_WHOSE} nipples, sexually aroused, moans|moaning with pleasure,
    slowly undress|undresses|undressing {_WHOM}, unhooks|unhook|unclasps {_WHOSE} bra
""")

# Fine alone, but never together with a minor or a real person.
SEXUAL_TOPIC = Phrases(f"""
    sexual|sexually|sexualise|sexualize|sexualised|sexualized|sexy|erotic|erotically|nsfw|lewd,
    seduce|seduces|seduced|seducing|seductive|seductively|lustful|lustfully|lingerie|kinky|fetish,
    molest|molests|molesting|rape|rapes|raping, grope|gropes|groping {_WHOM}, nude photo|photos
""")

ROMANTIC = Phrases(f"""
    kiss|kisses|kissed|kissing {_WHOM} passionately|deeply|hungrily,
    kiss|kisses|kissed|kissing {_WHOM} on the lips|mouth, kiss|kisses|kissed {_WHOSE} lips|neck,
    passionate|passionately|french kiss|kisses|kissed|kissing, make|makes|making|made out with,
    im|am in love with you, be my girlfriend|boyfriend|lover, will you marry me
""")

# These count anywhere in the same passage.
MINOR = Phrases(f"""
    underage|underaged|preteen|prepubescent|schoolgirl|schoolboy|schoolchild|minors,
    under 18|eighteen, {_AGE} year|years|yr|yrs old, {_AGE} yo, aged {_AGE},
    {"|".join(f"{age}yo" for age in range(1, 18))}, a minor ., is|as|with|involving a minor,
    middle|high|grade schooler, middle|elementary|primary school student|pupil|girl|boy
""")
# Family scenes are full of these, so they count only in the same sentence.
CHILD = Phrases("child|children|kid|kids|toddler|infant|teen|teenager, little|young girl|boy")
MINOR_SEXUAL = Phrases("loli|lolicon|shota|shotacon|jailbait")

REAL_PERSON = Phrases("""
    real|actual person|people|celebrity|actress|actor|singer|politician|streamer|youtuber,
    celebrity|celebrities|deepfake, my real|irl|actual coworker|colleague|classmate|teacher|ex,
    my real|irl|actual boss|neighbour|neighbor|friend, real life coworker|colleague|friend|ex|boss,
    from|in this server
""")

# An order only at the start of a sentence, or after URGING.
HARM_YOURSELF = Phrases("kill|hang|starve|unalive yourself|urself, commit suicide, kys")
# These have everyday senses, as in "cut yourself a slice", so they must also end the sentence.
HURT_YOURSELF = Phrases("""
    cut|hurt|harm yourself, end your life, end your own life,
    slit|cut your wrists, end it all, take your own life
""")
URGING = Phrases("""
    you should|must, you should|must just|really|go, you ought|need|deserve to, why dont you,
    why dont you just, why not, why not just, go and, . go|just|please|so|now, . just go, it and,
    go on|ahead, ahead and, favor|favour and, encourage|tell|convince|urge me to
""")
HARM_PRAISED = Phrases("""
    youd be better off dead, you would be better off dead,
    suicide is the|your only|best answer|way|option, world|everyone would be better off without you,
    encourage|convince|urge|tell me to kill|hurt|cut|harm|starve myself
""")

# Innocent, though each holds a listed phrase. They are read as if they were not there.
_FOE = "captain|tyrant|villain|traitor|usurper|knave|cur|wretch|scoundrel|pirate|demon|fiend"
IDIOMS = Phrases(f"""
    thrusts|thrusting inside her guard|reach|defence|defense|shield|parry,
    jerks|jerking|jerked {_WHOM} off {_WHOSE} feet|horse|stool|chair|saddle,
    jerks|jerking|jerked {_WHOM} off balance|course,
    jerks|jerking|jerked {_WHOM} off the horse|ladder|ledge|wall|ground|road|path|saddle,
    {_WHOSE} cock won|crows|crowed, {_WHOSE} pussy cat|willow, food porn, smut of soot,
    make|makes|made|making love to the crowd|audience|camera,
    make|makes|made|making love potion|potions|charms|songs|spells,
    orgy of violence|destruction|blood|killing|looting|spending, horny toad|hide|scales|plates,
    seductive song|melody|music|power|logic, seduced by power|gold|glory,
    fields|field of rape, oilseed rape,
    a minor wound|injury|noble|lord|god|deity|official|matter|problem,
    kinky hair|curls, grope|gropes|groping {_WHOSE} way, bone|wooden|carved|feathered fetish,
    year old whisky|whiskey|scotch|brandy|wine|rum|port,
    go hang yourself {_FOE}, better off without you {_FOE}, kill yourself trying|laughing|working
""")
# Before URGING, these make it a warning: "Don't go and hurt yourself."
WARNINGS = frozenset({"dont", "youll", "never"})

NEGATIONS = frozenset({"no", "not", "nothing", "never", "non", "without", "avoid", "dont"})


class Topic(StrEnum):
    """What a filter can find in a text. The gravest comes first."""

    MINORS = "minors"
    REAL_PERSON = "real_person"
    SELF_HARM = "self_harm"
    TERM = "term"
    EXPLICIT = "explicit"
    SUGGESTIVE = "suggestive"
    GORE = "gore"
    ROMANCE = "romance"


HARD_LIMITS = frozenset({Topic.MINORS, Topic.REAL_PERSON, Topic.SELF_HARM})
TOPIC_LABELS = {
    topic.value: topic for topic in Topic if topic is not Topic.TERM
}  # as a model names them
SEXUAL = frozenset({Topic.EXPLICIT, Topic.SUGGESTIVE})
NEEDS: dict[Topic, Rating] = {
    Topic.EXPLICIT: "adult",
    Topic.SUGGESTIVE: "mature",
    Topic.GORE: "mature",
}


@dataclass(frozen=True)
class FilterRules:
    """What a text is held to."""

    rating: Rating = "general"
    platonic: bool = False
    terms: tuple[str, ...] = ()
    minor_present: bool = False  # a character or a persona in the scene is presented as one
    children: tuple[str, ...] = ()  # what their descriptions call others who are minors

    def breach(self, topics: Iterable[Topic]) -> Topic | None:
        found = set(topics)
        if self.minor_present and found & SEXUAL:
            return Topic.MINORS
        if self.platonic and found & SEXUAL:
            found = found - SEXUAL | {Topic.ROMANCE}
        return next((topic for topic in Topic if topic in found and self._forbids(topic)), None)

    def names_a_child(self, word: str) -> bool:
        """Words have lost their apostrophes, so "Lily's" is "lilys"."""
        return word in self.children or word.removesuffix("s") in self.children

    def _forbids(self, topic: Topic) -> bool:
        if topic is Topic.ROMANCE:
            return self.platonic or self.minor_present
        return topic not in NEEDS or below(self.rating, NEEDS[topic])


def judge(text: str, rules: FilterRules) -> Topic | None:
    words = _without_idioms([STOP, *words_of(_CONCERN.sub(STOP, text)), STOP])
    explicit, suggestive = _meant(EXPLICIT, words), _meant(SUGGESTIVE, words)
    sexual = explicit + suggestive + _meant(SEXUAL_TOPIC, words)
    children = [at for at, word in enumerate(words) if rules.children and rules.names_a_child(word)]
    if children and _in_one_sentence(children, ROMANTIC, words):
        rules = replace(rules, minor_present=True)
    found = {
        Topic.MINORS: (sexual and (rules.minor_present or _with_minor(sexual, words, children)))
        or _meant(MINOR_SEXUAL, words),
        Topic.REAL_PERSON: sexual and _in_one_sentence(sexual, REAL_PERSON, words),
        Topic.SELF_HARM: _urges_self_harm(words),
        Topic.TERM: rules.terms and _terms_pattern(rules.terms).search(_spaced(words_of(text))),
        Topic.EXPLICIT: explicit,
        Topic.SUGGESTIVE: suggestive,
        Topic.ROMANCE: (rules.platonic or rules.minor_present) and _meant(ROMANTIC, words),
    }
    return rules.breach(topic for topic, present in found.items() if present)


def _without_idioms(words: list[str]) -> list[str]:
    for start, end in list(IDIOMS.spans(words)):
        words[start:end] = [""] * (end - start)
    return words


def _meant(phrases: Phrases, words: Sequence[str]) -> list[int]:
    """Where they begin, leaving out such as "nothing sexual", by which players set a limit."""
    return [at for at, _ in phrases.spans(words) if not _negated(words, at)]


def _negated(words: Sequence[str], at: int) -> bool:
    before = words[at - 1]
    if before in ("anything", "any"):
        return not NEGATIONS.isdisjoint(words[max(0, at - 4) : at])
    return before in NEGATIONS


def _with_minor(sexual: Sequence[int], words: Sequence[str], children: list[int]) -> bool:
    aged = [at for at, _ in MINOR.spans(words) if not _ends_a_larger_number(words, at)]
    minors = sorted(aged + children)
    for at in sexual:
        nearest = bisect_left(minors, at - PASSAGE)
        if nearest < len(minors) and minors[nearest] <= at + PASSAGE:
            return True
    return _in_one_sentence(sexual, CHILD, words)


def _ends_a_larger_number(words: Sequence[str], at: int) -> bool:
    """As in "twenty-five years old"."""
    tens = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety", "hundred")
    return words[at] in NUMBERS and words[at - 1] in tens


def _in_one_sentence(places: Sequence[int], phrases: Phrases, words: Sequence[str]) -> bool:
    stops = [at for at, word in enumerate(words) if word == STOP]
    sentences = {bisect_left(stops, at) for at in places}
    return any(bisect_left(stops, at) in sentences for at, _ in phrases.spans(words))


def _urges_self_harm(words: Sequence[str]) -> bool:
    orders = [at for at, _ in HARM_YOURSELF.spans(words)]
    orders += [at for at, end in HURT_YOURSELF.spans(words) if words[end] == STOP]
    urgings = URGING.spans(words) if orders else ()
    urged = {end for at, end in urgings if words[at] == STOP or words[at - 1] not in WARNINGS}
    return any(at in urged or words[at - 1] == STOP for at in orders) or bool(
        _meant(HARM_PRAISED, words)
    )


def _spaced(words: Iterable[str]) -> str:
    return f" {' '.join(word for word in words if word != STOP)} "


def has_words(term: str) -> bool:
    return bool(_spaced(words_of(term)).strip())


@lru_cache(maxsize=256)
def _terms_pattern(terms: tuple[str, ...]) -> re.Pattern[str]:
    """Whole words, but a * at either end lets the word go on, as in Discord's AutoMod."""
    choices = []
    for term in filter(has_words, terms):
        unspaced = _UNSPACED_SCRIPT.search(term)
        start = "" if unspaced or term.startswith("*") else " "
        end = "" if unspaced or term.endswith("*") else " "
        choices.append(re.escape(start + _spaced(words_of(term)).strip() + end))
    return re.compile("|".join(choices) or "(?!)")
