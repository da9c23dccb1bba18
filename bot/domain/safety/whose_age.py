"""Whether a young age in a description is plainly not its subject's own, or not of today.

Each rule here lifts a restriction, so each is narrow. What none of them knows stays in doubt.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from bot.domain.safety.filter import NUMBERS, STOP, words_of

REACH = 200  # characters on each side of an age


def _pattern(written: str) -> re.Pattern[str]:
    return re.compile(written, re.IGNORECASE)


_NAME = r"(?-i:[A-ZÀ-Þ][^\W\d_]+)"
_NUMBER = rf"(?:\d{{1,2}}|{'|'.join(NUMBERS)})"
_GROWN = (
    r"(?:1[89]|[2-9]\d|[1-9]\d{2,4}|eighteen|nineteen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty(?:[- ][a-z]{3,5})??)"
)
_PARENT = "(?:mother|father|mum|mom|dad|parents?)"

# Whoever has these is not taken for one of them.
_DEPENDANTS = (
    "(?:(?:step|grand|god)-?)?(?:sons?|daughters?|child|children|kids?)|nieces?|nephews?|youngest"
    "|eldest|oldest|baby|toddler|pupils?|students?|wards?|apprentices?|charges|patients?|orphans?"
    "|twins|boys|girls|little (?:girl|boy)|(?<=ther of )(?:two|three|four|five)(?=,| aged)"
)
# Words for a child that, unlike "baby" or "two", can hardly mean another in the same story.
_TELLING = _pattern(r"\w*(?:son|daughter|niece|nephew|pupil|student|apprentice|brother|sister)")
_THINGS = (
    "dog|cat|horse|pony|mare|mule|donkey|goat|puppy|kitten|hound|parrot|falcon|familiar|pet|ship"
    "|boat|car|truck|van|bike|house|inn|tavern|shop|bakery|cafe|business|company|farm|phone|laptop"
    "|coat|sword|scar|war|feud|treaty|marriage|debt|map|whisky|whiskey|wine|cheese|tree"
    "|ferry|wagon|cart|town|city|village|kingdom|guild|building|church|garden|recipe|law|curse"
)
# These are often of an age with the subject, who must therefore be known for an adult.
_PEERS = "brothers?|sisters?|siblings?|cousins?|friends?|neighbou?rs?|boy|girl|class(?! of| for)"
_HAS = (
    "has|have|had|with|raises?|raising|teach(?:es)?|teaching|taught|tutors?|coaches|trains?|adopted"
    "|fosters?|treats?|protects?|guards?|minds|babysits|rescued|seeks|lost|owns?|keeps?"
    "|looks? after|(?:cares?|caring|search(?:es|ing)) for|takes? care of"
    f"|(?:{_PARENT}|teacher|tutor|guardian|nanny|governess|coach|nurse|doctor) (?:of|to|for)"
    r"|(?:teach\w*|taught|runs|coaches|keeps|heads|has) (?:at )?(?:an?|the) (?:\w+ )?"
    "(?:class|classroom|team|school|orphanage) (?:of|for)"
)
_ADJECTIVES = r"(?:(?!(?:of|like|as|is|am|was|be|being|and|but|been|your|user)\b)[\w-]+ ){0,3}?"
# Someone or something that is held ("her son", "teaches children") or listed ("Son: Tom").
_OTHER = _pattern(
    rf"(?:(?:\b(?P<holder>her|his|their|my|{_HAS})|(?P<owner>\b\w+\}}*)['’]s) {_ADJECTIVES}"
    r"|(?:^|[\n,;\[{()])[-*•#\s\"']{0,8}(?:(?:family|relationships?)\W{1,5}(?:an? |one )?)?)"
    rf"(?P<noun>(?P<dependant>{_DEPENDANTS})|(?P<thing>{_THINGS})|{_PEERS})\b"
    rf"(?! (?:{_DEPENDANTS})\b)"
)
# All that may stand between such a noun and its age, as in "daughter, Lily, who is".
_GLUE = "an?|boy|girl|son|daughter|children|kids|named?|called|who|which|is|are|all|both|now|aged?"
_LINK = _pattern(
    rf"(?:[\W_]|(?:{_NAME}|{_NUMBER}|{_GLUE}|years?|old|(?<=['’])s"
    rf"|and(?= {_NAME}| an? (?:boy|girl|son|daughter)))\b)*+"
)
_FIRST_NAME = re.compile(rf"\b(?!(?i:{_GLUE}|and)\b)({_NAME})(?: {_NAME})*")
_THEN_NAMED = _pattern(
    rf"\W? ?(?:(?P<noun>{_DEPENDANTS})\b(?! (?:of|to)\b),? ?)?"
    rf"(?:(?P<called>named |called )?(?P<name>{_NAME})|(?P<placed>(?:in|from) \w+ class))?"
)
_CALLED = _pattern(r"\b(?:named|called)(?: her| him)? (\S+)")
_MINDING = _pattern(r"(?:\S+ (?:is|am) )?(?:rais|teach|tutor|foster|protect|guard)(?:ing|e?s) ")

_PRONOUN = _pattern(r"\W*(?:s?he|I|they|user|you)\b")
_PREDICATE = _pattern(r"(?P<subject>\S+?)\W* (?:is|just turned) ")
_FIELD = _pattern(r"\W*age\b")
_AGED = _pattern(r"\W*(?:aged?\b|\d+ years old\Z)")
_IS = _pattern(
    r"(?:\b(?:is|am|are|as|was|plays?|being|becomes?|among)|(?<!ther)(?<!care) of|['’][sm])\W*$"
)

# After any of these, even another's age may be how the subject looks, or whom they love.
_DISGUISE = _pattern(
    r"\b(?:looks?(?! after)|appear\w*|apparent\w*|body|form|resembl\w+|physical\w*|mental\w*|acts?"
    r"|pretend\w*|inhabit\w*|possess\w*|ageplay|role-?plays?|ageing|aging|frozen"
    r"|twin(?! (?:sons|daughters|boys|girls))"
    r"|(?:older|elder|big) (?:brother|sister|sibling)s?|(?:girl|boy)friend|lover|dating|crush)\b"
)
_ALIKE = _pattern(
    r"\b(?:same age|(?:her|his|my|their) (?:own )?age|(?:her|him|my)self|too|plays both)\b"
)
# A card with such a name plays the children too.
_GROUP = _pattern(
    r"\b(?:family|household|sisters|brothers|siblings|twins|class|kids|children|daughters?|sons?)\b"
)
_PLAYS_SEVERAL = _pattern(
    r"\b(?:plays?|playing|(?:speaks?|acts?|writes?) (?:for|as)|voices?|controls?|portrays?|is)"
    r" (?:as )?(?:both|all of|each of|every|multiple|several|(?:two|three|four) (?:char|people))"
)
_AT_SCHOOL = _pattern(r"(?<!teacher )\bin (?:an? |the )?(?:\w+ )?(?:grade|class)\b|\bher homework")
# As in "{{user}}, her pupil, aged 15", and "Her son, aged 15, is {{user}}".
_PLAYER_BEFORE = _pattern(r"\b(?:user|you)\b(?![}>]*['’]s)")
_PLAYER_AFTER = _pattern(r"(?:\b(?:is|as|by|named|called)|[,(:–—-])\W*(?:user|you)\b(?![}>]*['’]s)")
# Where the subject's age is not given, these hint that the child may be the subject after all.
_CHILDISH = _pattern(
    r"\b(?:girl|boy|teen\w*|kid|child|student|(?:class|school)mates?|fellow|other|you|your|user"
    r"|(?:was|is) raised|grew up|plays|shares)\b"
)
# Without an age, only a parent, a teacher or a guardian is known to be older than a child.
_RAISED = _pattern(r"son|daughter|baby|\bwith\b.* child|(?:after|for) orphans")
_IN_CHARGE = _pattern(
    r"her|his|my|has|have|had|(?:rais|teach|taught|tutor|coach|foster|treat|runs|heads).*"
    r"|(?!car|search|take).* (?:of|to|for)"
)
_OWN_OPENING = _pattern(r"\W*(?:$|(?:s?he|I|as|single|her|his|my)\b|\w+:|(?:an?|the) .*who $)")
_ELDERS = f"(?:{_PARENT}|husband|wife|uncle|aunt|teacher|guardian|owner|master|user)"
_ELDER = _pattern(
    rf"\b(?<!is a )(?<!am a )"
    rf"(?:(?:grand|step)?{_ELDERS}|gran\w*|brother|sister|cousin|friend|mentor)\b"
)
_SUBJECT = re.compile(rf"(?:^|[.!?\n])\W*(?!The |An )({_NAME})(?: {_NAME})? (?:is|was|has|\w+s)\b")
_THEIR_ELDER = _pattern(rf"(?:['’]s|\b(?:her|his|their|my)) {_ELDERS} (?:is|are|has|have|\w+ed)\b")

_NO_AGE = _pattern(
    r"\W{0,2}(?:centur|millenni|decade|hundred|thousand|million|billion)"
    r"|\.\d{1,2} ?(?:m|metres?|meters?|ft|feet)\b"
)
_AFTER_A_THING = _pattern(rf"(?<!is a )\b(?:{_THINGS}), \Z")
_DENIED = _pattern(r"(?:\S+ )?(?:is |am )?(?:not|no|never) (?:under|pre|school|little)")
_EVENT = (
    r"(?:ran away|left|fled|orphaned|apprenticed|adopted|abandoned|enlisted|joined|moved|began"
    r"|started|learn(?:ed|t)|lost|went|came|arrived|stowed away|met|found|won|took)\b"
)
_EVENT_BEFORE = _pattern(rf"\b{_EVENT}(?: (?!and|but|is|now|still)[\w'’]+){{0,4}} $")
_EVENT_AFTER = _pattern(
    rf"(?:,? (?:when )?(?:s?he|I|they) |\W{{0,3}}[:–—-] ?(?:s?he |I )?)(?:was )?{_EVENT}"
)

_SENTENCE_END = re.compile(r"(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bDr)[.!?]|\n[ \t]*\n")
_ALIAS = _pattern(rf"(?:\{{\{{char\}}\}} is|\bmy name is|\bI am|\bknown as) ({_NAME})\b(?!['’])")
_NAME_FIELD = _pattern(rf"\bname\W{{1,5}}({_NAME})")
_AGE_FIELD = _pattern(rf"\bage[\"'*]{{0,2}} ?[:=(][ \"'(*]{{0,4}}(?:(?P<grown>{_GROWN})\b|\w)")
_NOT_THEIRS = _pattern(rf"(?:{_PARENT}|user)\W*(?:\w+\W+){{0,3}}age\W+\w+$|\({_PARENT}$")
_ADULT = (
    rf"(?:an? |aged )?(?:(?:(?:\w+ ){{1,2}}of )?{_GROWN}"
    r"(?:[- ](?:years?[- ]old|yo)|(?=[.,;)]| and))"
    r"|(?:\w+ ){0,3}in (?:her|his|their|my) (?:\w+[- ])?(?:(?:twen|thir|for|fif|six)ties|[2-9]0s)"
    r"|middle-aged|elderly|retired|widow(?:er|ed)?|grand(?:mother|father)(?! \w+ed\b)"
    r"|adult(?=[.,;])|(?:adult|grown)[- ](?:up|(?:wo)?man|(?:fe)?male))(?![\w'’])"
)


@dataclass(frozen=True)
class Mention:
    """Where a text gives a young age."""

    text: str
    start: int
    end: int

    @property
    def words(self) -> str:
        return self.text[self.start : self.end]

    @property
    def earlier(self) -> str:
        return self.text[max(0, self.start - REACH) : self.start]

    @property
    def before(self) -> str:
        """From the start of its sentence, which in a list of fields may be lines back."""
        return _SENTENCE_END.split(self.earlier)[-1].lstrip()

    @property
    def opening(self) -> str:
        return self.before.rpartition("\n")[2]

    @property
    def after(self) -> str:
        return self.text[self.end : self.end + REACH]

    @property
    def ending(self) -> str:
        return _SENTENCE_END.split(self.after)[0].partition("\n")[0]


class Described:
    """Whom a description is about."""

    def __init__(self, name: str, text: str) -> None:
        named = _NAME_FIELD.search(text[:REACH])
        first = [named[1]] if named and not _OTHER.search(text[: named.start()]) else []
        self._names = " ".join([name, *first, *_ALIAS.findall(text)[:10], "char"])
        self._is_group = bool(_GROUP.search(name) or _PLAYS_SEVERAL.search(text))
        self._text = text
        self._told: dict[str, re.Match[str] | None] = {}  # who each name is

    def other_than(self, mention: Mention) -> list[str] | None:
        """The words for the child whose age it is. Empty if no child's; None if maybe their own."""
        if _NO_AGE.match(mention.after) or _DENIED.match(mention.words):
            return []
        sentence = f"{mention.opening}{mention.words}"
        if self._is_group or _DISGUISE.search(sentence) or _ALIKE.search(sentence + mention.ending):
            return None
        if _PLAYER_BEFORE.search(mention.opening) or _PLAYER_AFTER.search(mention.ending):
            return None
        if self._is_at_school and not self._is_adult:
            return None
        if (then := _CALLED.search(mention.ending)) and self._is_own(then[1]):
            return None
        if mention.words[0].isdigit() and _AFTER_A_THING.search(mention.opening):
            return []
        if self._is_past(mention):
            return []
        for rule in (self._named_before, self._named_after, self._named_elsewhere):
            if (others := rule(mention)) is not None:
                return others
        return None

    @cached_property
    def _is_adult(self) -> bool:
        """Whether the text says so."""
        text = self._text
        if (field := _AGE_FIELD.search(text)) and field["grown"]:
            before = text[max(0, field.start() - REACH) : field.end()]
            after = re.match(r" ?\(\w*|", text[field.end() : field.end() + REACH])
            anothers = _NOT_THEIRS.search(before) or _ELDER.search(before.rpartition("\n")[2])
            if after and not (anothers or _NOT_THEIRS.search(after[0])):
                return True
        names = "|".join(re.findall(r"\w{2,}", self._names)[-20:])
        subject = (
            rf"\b(?:(?:{names})\b\}}*|(?P<pronoun>s?he|I))(?: is| am|['’][sm]|,)? (?:now |\()?"
        )
        return any(
            not (found["pronoun"] and self._follows_another(found.start()))
            for found in re.finditer(rf"(?:{subject}|\A\W*){_ADULT}", text, re.IGNORECASE)
        )

    @cached_property
    def _is_at_school(self) -> bool:
        return bool(_AT_SCHOOL.search(self._text))

    def _follows_another(self, at: int) -> bool:
        """Whether a pronoun there may stand for somebody else."""
        before = self._text[max(0, at - REACH) : at]
        others = (name for name in _SUBJECT.findall(before) if not _PRONOUN.match(name))
        return bool(_ELDER.search(before)) or not all(map(self._is_own, others))

    def _is_own(self, words: str) -> bool:
        own = set(words_of(self._names)) - {"the", "a", "of", "and", STOP}
        return not own.isdisjoint(words_of(re.sub(r"['’]s\b", "", words)))

    def _is_past(self, mention: Mention) -> bool:
        """As in "She ran away aged 12" or "Age 12: left home", for someone who is grown."""
        opens = re.fullmatch(r"(?:.*:)?\W*", mention.opening) and not _PREDICATE.match(
            mention.words
        )
        dated = bool(opens and _EVENT_AFTER.match(mention.after))
        aged = _AGED.match(mention.words) and not _FIELD.match(mention.words)
        dated |= bool(aged and _EVENT_BEFORE.search(mention.opening))
        return dated and self._is_adult

    def _named_before(self, mention: Mention) -> list[str] | None:
        """As in "Her daughter, Lily, is 9 years old", or "She teaches children aged 7"."""
        predicate = _PREDICATE.match(mention.words)
        if _PRONOUN.match(mention.words) or not (predicate or _AGED.match(mention.words)):
            return None
        before = mention.before + (predicate["subject"] if predicate else "")
        for other in reversed(list(_OTHER.finditer(before))):
            link = before[other.end() :]
            if _LINK.fullmatch(link) and self._holds(other):
                if not (self._is_adult or self._leaves_no_doubt(other, mention)):
                    continue
                names = _FIRST_NAME.findall(link)
                if any(self._is_own(name) or _PRONOUN.match(name) for name in names):
                    return None
                return [] if other["thing"] else [*_TELLING.findall(other["noun"]), *names]
        return None

    def _holds(self, other: re.Match[str]) -> bool:
        """Whether that noun is somebody of the subject's, rather than what the subject is."""
        if (owner := other["owner"]) and not self._is_own(owner):
            return self._is_adult and bool(re.fullmatch("sister|brother|friend|neighbou?r", owner))
        describes = re.fullmatch("adopted|rescued|lost|taught", other["holder"] or "")
        if describes and re.search(
            r"(?i)\b(?:an?|the) (?:\w+ly )?$", other.string[: other.start()]
        ):
            return False  # "a newly adopted orphan"
        acts = re.search(r"(?:ing| of| to| for)$", other["holder"] or "")  # "is mother of"
        return bool(acts) or not _IS.search(other.string[: other.start()])

    def _leaves_no_doubt(self, other: re.Match[str], mention: Mention) -> bool:
        """For a subject whose own age is not given."""
        opening, link = other.string[: other.start()], other.string[other.end() :]
        predicate = _PREDICATE.match(mention.words)
        if _CHILDISH.search(opening) or "other" in other[0].lower().split() or "\n" in link:
            return False
        first = opening.partition(" ")[0]
        holder = (other["holder"] or "").lower()
        describes = first.lower() in ("a", "an") and re.search("(?:with|of|to|for|ing)$", holder)
        if not (describes or _OWN_OPENING.match(opening) or self._is_own(first)):
            return False  # "The duke has a ward, aged 15"
        crossed = (first.lower(), holder) in (("she", "his"), ("he", "her"))
        if crossed or _THEIR_ELDER.search(mention.earlier):
            return False
        if not opening.strip() and self._follows_another(mention.start - len(mention.before)):
            return False  # "Aldo is a wizard. His apprentice, aged 12"
        if re.match(r"\W*\w+(?:\W+\w+)?\W*,", opening) and self._is_own(opening.partition(",")[0]):
            # "Mia, his daughter, aged 12", and "Mia, who has a son, is 16"
            resumes = predicate and not link.endswith("who")
            if resumes or holder in ("his", "her", "their"):
                return False
        if _FIELD.match(mention.words) or not (holder or other["owner"]):
            return bool(other["dependant"] and re.search(rf"{_NAME} ?\($", link))
        if holder == "with" and not re.search("son|daughter|child|baby", other["noun"]):
            return False
        is_first = not (opening.strip() or _SENTENCE_END.search(mention.earlier))
        if is_first and holder in ("his", "her") and not (predicate or _FIRST_NAME.search(link)):
            return False  # "His only daughter, aged 12", before anyone else has been met
        # "Adopted daughter, aged 10" says what the subject is, and "trains with boys" may too.
        raises = opening.strip() and _RAISED.search(other[0])
        if other["dependant"]:
            if not (other["owner"] or raises or _IN_CHARGE.fullmatch(holder)):
                return False
            return bool(predicate) or not self._is_own(mention.ending)
        return bool(predicate and other["thing"])

    def _named_after(self, mention: Mention) -> list[str] | None:
        """As in "She is raising 9-year-old Lily", or "A little girl named Pia follows her"."""
        then = _THEN_NAMED.match(mention.after)
        if not then or (then["name"] and self._is_own(then["name"])):
            return None
        others = [*_TELLING.findall(then["noun"] or ""), *filter(None, [then["name"]])]
        if (then["noun"] or then["name"]) and _MINDING.match(mention.words):
            return others
        predicate = _PREDICATE.match(mention.words)
        new = not predicate or predicate["subject"].lower() == "there"
        if not new or _PRONOUN.match(mention.words) or _AGED.match(mention.words):
            return None
        introduced = then["noun"] or then["called"] or then["placed"]
        return others if introduced and self._is_adult else None

    def _named_elsewhere(self, mention: Mention) -> list[str] | None:
        """As in "Lily is 9 years old", where another sentence says who Lily is."""
        if predicate := _PREDICATE.match(mention.words):
            name = mention.words.split()[0]  # with its comma, in "Mia, with Tom, is 16"
        else:
            name = mention.opening.rstrip(",( ") if _AGED.match(mention.words) else ""
        name = name.strip("-*_\"' ")
        if predicate and re.fullmatch(f"{_THINGS}|it|which", name, re.IGNORECASE):
            return []
        kin = rf"\b(?:her|his|my|their|has|have) {_ADJECTIVES}(?:{_DEPENDANTS}|({_THINGS}))\b"
        if name in ("girl", "boy", "kid", "child") and mention.opening.lower() == "the ":
            told = re.search(kin, mention.earlier, re.IGNORECASE)
            return [] if told and not told[1] and self._is_adult else None
        if not re.fullmatch(_NAME, name) or self._is_own(name) or _PRONOUN.match(name):
            return None
        who = rf"{kin}[,:]? (?:named |called |\w+ and )?{name}\b|\b{name}(?:,| is) {kin}"
        if name not in self._told:
            self._told[name] = re.search(who, self._text, re.IGNORECASE)
        told = self._told[name]
        return None if told is None else [] if any(told.groups()) else [name]
