"""Talk in a channel that is no part of its story, and when a character may speak into it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.domain.addressing import named
from bot.domain.messages import Download
from bot.domain.safety.checks import shows_distress
from bot.domain.safety.filter import STOP, Phrases, words_of
from bot.domain.turns import Turn

LINES_KEPT = 8  # of a channel's latest messages
KEPT_SECONDS = 15 * 60
LONGEST_LINE, LONGEST_QUOTE = 300, 1000  # characters

# Between two remarks that nobody asked for. Each that is ignored doubles both.
REST_SECONDS, REST_MESSAGES = 10 * 60, 10
MOST_DOUBLINGS = 4
MESSAGES_AFTER_ANSWER = 2  # before a character who was asked speaks unasked
HUSH_AFTER_GRIEF = 20 * 60  # seconds; after a crisis too
HUSH_AFTER_INSULT = 3 * 60  # most are banter, and a real row renews it
# Its partner needs no name for so long, and so many messages, unless somebody else speaks.
ANSWER_SECONDS, ANSWER_MESSAGES = 120, 2


@dataclass(frozen=True)
class Line:
    """A message as a model may be shown it. It is never stored, and its repr holds no words."""

    message_id: int
    author_id: int | None  # None: a bot, or a webhook that is nobody's proxy
    name: str = field(repr=False)
    text: str = field(repr=False)
    pictures: Mapping[int, Download] = field(default_factory=dict, repr=False, compare=False)


@dataclass(frozen=True)
class Envelope:
    """What a surface knows of a message in a channel, besides its words."""

    quote: Line | None = None  # the message that it replies to
    to_person: bool = False  # it mentions or replies to one
    to_bot: bool = False  # likewise, another bot
    missed: bool = False  # it was written while the bot was away


@dataclass(frozen=True)
class Overheard:
    """What one reply is given of the channel. Every part of it has passed the filters."""

    lines: tuple[Line, ...] = ()
    quotes: tuple[tuple[str, Line], ...] = ()  # whose post replies to it, and the message
    pictures: tuple[bytes, ...] = field(default=(), repr=False)  # of those
    cause: Line | None = None  # the line that an unasked remark takes up
    earlier_take: str = ""  # of an unasked remark, once its talk has been forgotten

    @property
    def all_lines(self) -> list[Line]:
        return [*self.lines, *(line for _, line in self.quotes)]

    @property
    def taken_up(self) -> list[Line]:
        """Those that the reply is about."""
        return [self.cause] if self.cause else [line for _, line in self.quotes]


def shortened(text: str, limit: int) -> str:
    text = " ".join(text[: 4 * limit].replace("\0", "").split())
    return text if len(text) <= limit else f"{text[: limit - 1].rstrip()}…"


def is_rested(path: Sequence[Turn], messages: int, now: float, tried_at: float = 0) -> bool:
    """Whether an unasked remark may come, so many messages after a character last spoke.

    `tried_at` is for one that failed or was undone, and so is not on the path.
    """
    said = [turn for turn in path if turn.spoken]
    ignored = next((n for n, turn in enumerate(reversed(said)) if not turn.joins_in), len(said))
    last = max([tried_at, *(turn.at for turn in said if turn.joins_in)])
    times: int = 2 ** min(ignored, MOST_DOUBLINGS)
    if ignored:
        least = REST_MESSAGES * times // 2
    else:
        least = MESSAGES_AFTER_ANSWER if any(turn.by_player for turn in said[-2:]) else 0
    return messages >= least and now - last >= REST_SECONDS * times


_GRIEF = Phrases("""
    funeral|hospital|hospice|cancer|chemo|tumor|tumour|biopsy|diagnosed|diagnosis|miscarriage,
    ambulance|icu|surgery|overdose|suicide|suicidal|depressed|depression|relapsed|grieving|grief,
    condolences|abusive|abused|assaulted|raped|divorce|divorcing|evicted|homeless,
    got|been|just dumped, dumped me, its|is terminal,
    passed away|last|this|on|yesterday, sorry for your loss, rest in peace, so so sorry,
    im|am so sorry, sending hugs|love|strength, panic|anxiety|heart attack|attacks,
    put her|him down, laid off, got fired, lost my job, broke up, cheated on me, car crash|accident,
    cant stop crying, been crying, im not ok|okay, emergency room, had a stroke,
    mom|mum|mother|dad|father|grandma|grandpa|grandad|nan|gran|grandmother|grandfather died|passed,
    brother|sister|friend|aunt|uncle|cousin|wife|husband|partner|son|daughter|baby died|passed,
    dog|cat|pet|she|he died, she|he|just passed .,
    lost my mom|mum|mother|dad|father|grandma|grandpa|brother|sister|dog|cat|baby|wife|husband,
""")
_INSULTS = Phrases("""
    fuck|screw you|u|off, piss off, stfu|gtfo|kys|asshole|arsehole|bitch|moron|prick|dickhead,
    shut the fuck|hell up, go to hell, i hate you, how dare you, dont you dare, leave me alone,
    you|youre|ur idiot|pathetic|selfish|stupid|toxic, youre|ur a|an idiot|liar|jerk,
    youre|ur such a|an idiot|liar|jerk,
    you always do this, wrong with you, take it|this to dms, stop fighting|arguing|attacking
""")


def hush_after(text: str) -> int:
    """Seconds in which nobody joins in, after grief, a crisis or a row. By English words."""
    words = [STOP, *words_of(text), STOP]
    if _GRIEF.found_in(words) or shows_distress(text):
        return HUSH_AFTER_GRIEF
    return HUSH_AFTER_INSULT if _INSULTS.found_in(words) else 0


_TO_THE_ROOM = re.compile(
    r"\b(?:you (?:guys|all|two|lot|both)|y'?all|guys"
    r"|(?:any|every|some)(?:one|body)|th(?:e|is) bot)\b"
)
_OF_THEM = re.compile(r"\b(?:he|she|him|he's|she's|hes|shes)\b")
_TO_YOU = re.compile(r"\b(?:you|your|yours|youre|yourself|u|ur)\b")
_ANSWERS = re.compile(
    r"(?:(?:lol|lmao|(?:ha)+|ok|okay|oh|wait|well|hm+|but|and)\W+)*"
    r"(?:(?:yes|yeah|yep|no|nope|nah|sure|exactly|true|fair|agreed|thanks|ty|good point|why not"
    r"|of course|go on|tell (?:me|us)|that's|thats|how so|how come|since when)\b"
    r"|(?:what|why|how|really|seriously|who|which one|like what)(?: tho(?:ugh)?)?\W*\Z)"
)
_SHORT_QUESTION = re.compile(r"(?:and |but |so )?(?:what|why|how|when|where|who)\S*(?: \S+){0,3}\Z")
_ASKS_ABOUT_IT = re.compile(
    r"\b(?:thoughts?|think|opinions?|agree|reckon|right|true|take|settle|weigh|advice|ideas"
    r"|hear|said|say|this|that)\b|\^"
)


def answers_back(text: str, others: Mapping[int, Sequence[str]], *, was_asked: bool) -> bool:
    """Whether one whom a character has just spoken to is answering it, without its name.

    It is then stored, so in doubt they are not. `others` are the people who have been talking.
    """
    lower = text[:LONGEST_QUOTE].lower().replace("’", "'")
    if _TO_THE_ROOM.search(lower) or (others and named(lower, others)):
        return False
    if _TO_YOU.search(lower):
        return True
    goes_on = was_asked or _SHORT_QUESTION.match(lower) or _ANSWERS.match(lower)
    return bool(goes_on) and not _OF_THEM.search(lower)


def asks_about_the_talk(text: str) -> bool:
    """Such as "thoughts ulgrim?", which cannot be answered without the lines before it."""
    return bool(_ASKS_ABOUT_IT.search(text[:LONGEST_LINE].lower()))
