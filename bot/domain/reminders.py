"""The reminders that players have asked for.

They are read from the posts each time, so they follow an edit, a rewind or a new time zone.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from bot.domain.base import DAY
from bot.domain.quiet_hours import OpenHours
from bot.domain.time_words import TimeWords, lead_in, moment_of, plainly, time_in
from bot.domain.turns import Turn

FARTHEST = 90 * DAY
MOST_IN_A_DAY, MOST_WAITING = 5, 20  # in one story
FOLLOW_UP_SECONDS, FOLLOW_UP_TURNS, FOLLOW_UP_WORDS = 15 * 60, 6, 9
AROUND = 250  # characters read on each side of a request

Trouble = Literal["", "no time", "no zone", "too far", "too many", "called off"]

_PLAYED = re.compile(r'"[^"]{1,2000}"|“[^“”]{1,2000}”|\*[^*]{1,2000}\*')
_ASKS = re.compile(
    r"\b(?:(?P<remind>remind(?:ing)? (?:me|us|everyone)|(?:do not|don'?t) let (?:me|us) forget"
    r"|help (?:me|us) (?:to )?remember(?= to\b)|^reminder(?=: | (?:for|at|in|to)\b)"
    r"|(?:set|add|make|send|give|need|want|like|get|have)(?: me| us| up)? an? "
    r"(?:\w+ )?(?:reminder|timer|alarm(?! clock)))"
    r"|(?P<task>make sure (?:that )?(?:i|we)|(?:tell|nag|yell at) (?:me|us)(?= to\b))"
    r"|(?:ping|text|message|msg|dm|nudge|poke|wake|buzz|bug|nag|tell|ask|write(?: to)?|hit"
    r"|yell at|check (?:in |up |back )?(?:on|with)|get back to) (?:me|us)(?: up| again)?"
    r"|let me know|(?:give|send|drop|shoot) (?:me|us) an? "
    r"(?:nudge|shout|ping|text|message|line|poke|heads.up)"
    r"|(?P<foreign>recu[eé]rdame|rappelle[- ]moi|erinnere? mich|lembr[ae][- ]me|me lembr[ae]"
    r"|ricordami|herinner me|przypomnij|напомни|нагадай))\b"
)
_NOT_ASKING = re.compile(
    r"(?:\b(?:don'?t|not|never|they|that|it|which|who|he|she|will|would|did|didn'?t|always|i"
    r"|for|stop|(?:need|have|had|going|forgot|me) to|did (?:you|u))|'ll) $"
)
_WISH = re.compile(r"(?:\byou to|u would)(?: \w+){2,4}$|\bi (?:need|want) an? (?:\w+ )?reminder$")
_TO_YOU = re.compile(
    r"(?:^|[.!?,;:-] ?|\b(?:please|pl[sz]|you|u|ya|just|and|also|then|ok|okay|hey|oh|so|maybe"
    r"|tomorrow|(?:you|remember|forget|sure) to) )$"
)
_NO_REQUEST = re.compile(
    r",? (?:again,? )?(?:what|who|why|where|how|which|a (?:lot|bit)|so much|never to|to never)\b"
)
_OF_A_TASK = re.compile(
    r"$|[?.!]| (?:to|later|about|please|sometime|for|in a)\b| .{0,20}\bbefore\b"
)
_TIME_NEXT = re.compile(r",? (?:at|in|on|around|after|this|next|later|to[mnd]|\w+day|\d|@)")
_AFTER_SOMETHING = re.compile(r" after (?:my|the|our|work|school|class)\b")
_SUBJECT = re.compile(r" (?:to|so|(?P<about>that|about(?! \d)|(?<!\d\w\w )of|how|if|because))\b")
_SENTENCE_END = re.compile(r"[!?;]|\.(?!\d)")
_FOREIGN_SPAN = re.compile(r"(\d{1,3}) ?(?:(min|мин|хв)|hora|heure|stund|or[ae]|uur|godz|час|год)")
_CALLS_OFF = re.compile(
    r"\b(?:(?:cancel|forget|drop|scrap|skip|delete|remove|clear|never ?mind|nvm|don'?t need|no need"
    r" for)(?: \w+){0,4} (?:reminder|timer|alarm)(?P<all>s)?"
    r"|(?:don'?t|do not|no need to|(?:don'?t|no longer) (?:need|have)(?: you)? to) remind me"
    r"(?= (?:to|about|at|any ?more|after all|tomorrow)\b)|no need to remind me)\b"
)
_NEVER_MIND = re.compile(
    r"\b(?:never ?mind|nvm|no need(?! to)|(?:cancel|forget|scratch) (?:it|that))\b"
)
_CORRECTS = re.compile(r"\b(?:actually|instead|rather|i meant?|make (?:it|that)|change|move)\b")
_PLAINLY_CORRECTS = re.compile(
    r"\b(?:instead|i meant?|(?:make|move|change|need|want|have|do) (?:it|that))\b|\bdo \d"
)
_OTHER_NEWS = re.compile(
    r"\b(?:i|we|my|he|she|they|was|were)\b"
)  # "actually I have exams tomorrow"
_AT = re.compile(r"at [\d:.]{1,5} ?(?:[ap]m)?(?:,? please)?[.!]?")
_BARE_HOUR = re.compile(r"(?:^|\b(?:it|that|to|meant?|actually|say|like|maybe),? )(?=\d)")


@dataclass(frozen=True)
class Reminder:
    post: Turn  # that asked for it
    later: tuple[Turn, ...] = ()  # those that gave its time, changed it or called it off
    words: TimeWords = TimeWords()  # noqa: RUF009
    due: float = 0
    zone: str = ""  # if it is for a set day or hour
    trouble: Trouble = ""

    @property
    def posts(self) -> tuple[Turn, ...]:
        return (self.post, *self.later)

    @property
    def request(self) -> str:
        """The player's words, or of a long post those around the request."""
        text = " ".join(f"{self.post.text} {self.post.direction}".split())
        found = _ASKS.search(text.lower().replace("’", "'"))
        at = found.start() if found else 0
        return text[max(0, at - AROUND) : at + AROUND]


def may_bear_on_reminders(posts: Iterable[Turn]) -> bool:
    """A quick test, which spares most posts the rest."""
    texts = (own_words(post) for post in posts)
    return any(_ASKS.search(text) or _CALLS_OFF.search(text) for text in texts)


def reminders_in(posts: Iterable[Turn], hours: Mapping[int | None, OpenHours]) -> list[Reminder]:
    """`posts` are oldest first, and need not be all of them. `hours` are by their authors."""
    found: list[Reminder] = []
    for post in posts:
        text = own_words(post)
        theirs = [each for each in found if each.post.author_id == post.author_id]
        fresh = next((each for each in reversed(theirs) if _follows(post, each.posts[-1])), None)
        called_off = _called_off(text, post, theirs, fresh)
        for old in called_off:
            found[found.index(old)] = replace(old, later=(*old.later, post), trouble="called off")
        fresh = None if called_off else fresh
        asked, lead = _request_in(text)
        changed = _changed(fresh, text, asked) if fresh else None
        if fresh and changed:
            found.remove(fresh)
            new = Reminder(fresh.post, (*fresh.later, post), changed)
        elif asked is not None:
            new = Reminder(post, words=asked)
        else:
            continue
        others = [each.due for each in found if not each.trouble]
        found.append(_timed(new, lead, hours[post.author_id], others))
    return found


def own_words(post: Turn) -> str:
    """What is in quotes or asterisks is said inside the story."""
    text = _PLAYED.sub(". ", f"{post.text}\n{post.direction}".strip().replace("**", ""))
    return " ".join(text.replace("\n", ". ").lower().replace("’", "'").split())


def _follows(post: Turn, earlier: Turn) -> bool:
    near = post.depth - earlier.depth <= FOLLOW_UP_TURNS
    return near and post.at - earlier.at <= FOLLOW_UP_SECONDS


def _request_in(text: str) -> tuple[TimeWords | None, float]:
    """The time that it names, and how long before that. None if it asks for no reminder."""
    for _, found in zip(range(5), _ASKS.finditer(text), strict=False):
        before = text[max(0, found.start() - AROUND) : found.start()]
        after = text[found.end() : found.end() + AROUND]
        if found["foreign"]:
            span = _FOREIGN_SPAN.search(after)
            return TimeWords(after=int(span[1]) * (60 if span[2] else 3600) if span else 0), 0
        if _NOT_ASKING.search(before[-20:]) and not _WISH.search(before[-20:] + found[0]):
            continue
        if _NO_REQUEST.match(after) or (after.startswith(" of") and _is_told(before)):
            continue
        words = _time_asked(found[0], before, after)
        if found["task"]:
            if (words.clock or words.after) and _TO_YOU.search(before):
                return words, 0
        elif found["remind"]:
            if words or _OF_A_TASK.match(after):
                return words, lead_in(plainly(after))
        elif words and _TO_YOU.search(before) and _TIME_NEXT.match(after):
            return words, 0
    return None, 0


def _time_asked(verb: str, before: str, after: str) -> TimeWords:
    if verb.endswith(("reminder", "timer", "alarm")):
        after = re.sub(r"^ for (?=\d\d?(?! ?[mhsd\d]))", " at ", f" {plainly(after)}")
        after = re.sub(r"^ for (?=\d+ ?[mhsd])", " in ", after).replace(" for ", " ", 1)
    words = _time_around(plainly(before), f" {plainly(after)}")
    if verb.startswith("wake") and not words.part and words.clock:
        words = replace(words, part="morning")
    if lead_in(plainly(after)) >= DAY and not (words.day or words.date):  # "the night before"
        event = time_in(plainly(before))
        words = replace(words, day=event.day, date=event.date)
    if not (words.part or words.clock) and words.day and _AFTER_SOMETHING.match(after):
        words = replace(words, part="evening")
    return words


def _is_told(before: str) -> bool:
    """As in "you remind me of my sister"."""
    return not re.search(r"(?:^|[.!?,] |(?:can|could|will|would) (?:you|u) |please )$", before)


def _time_around(before: str, after: str) -> TimeWords:
    """The words nearest the request count first: "remind me at 5 that it starts at 6"."""
    earlier, *_ = _SENTENCE_END.split(before[::-1])
    sentence, *_ = _SENTENCE_END.split(after)
    subject = _SUBJECT.search(sentence)
    words = time_in(sentence[: subject.start()] if subject else sentence)
    if len(earlier.split()) <= 4:
        words = words.filled_from(time_in(earlier[::-1]))
    if subject and not (words and subject["about"]):
        rest = time_in(sentence[subject.start() :])
        words = words.filled_from(rest if rest.clock or rest.day else replace(rest, part=""))
        words = words or (rest if re.search(r"\b(?:this|in the|at) \w+$", sentence) else words)
    return words or time_in(before) or time_in(after[len(sentence) :])


def _changed(old: Reminder, text: str, asked: TimeWords | None) -> TimeWords | None:
    """Its time, if the post gives the one that was missing, or another."""
    wanted = _CORRECTS.search(text) or old.trouble not in ("", "called off") or _AT.fullmatch(text)
    if not wanted or len(text.split()) > FOLLOW_UP_WORDS or (asked and " to " in text):
        return None
    if (
        asked is None
        and not old.trouble
        and _OTHER_NEWS.search(text)
        and not _PLAINLY_CORRECTS.search(text)
    ):
        return None
    plain = plainly(text)
    words = (
        asked or time_in(plain) or time_in(f"in {plain}") or time_in(_BARE_HOUR.sub("at ", plain))
    )
    if words.clock and old.words.clock and not (words.clock[2] or words.part or old.words.part):
        hour, _, half = old.words.clock  # "make it 7" stays in the same half of the day
        words = replace(words, clock=(*words.clock[:2], half or "p" * (hour <= 6)))
    return words.filled_from(old.words) if words else None


def _called_off(
    text: str, post: Turn, theirs: Sequence[Reminder], fresh: Reminder | None
) -> list[Reminder]:
    waiting = [each for each in theirs if not each.trouble and each.due > post.at]
    if found := _CALLS_OFF.search(text):
        if found["all"] or not waiting:
            return waiting
        said = set(re.findall(r"\w+", text)) - {"the", "to", "me", "remind", "my", "a", "about"}

        def shared(each: Reminder) -> int:
            return len(said & set(re.findall(r"\w+", each.request.lower())))

        return [max(reversed(waiting), key=shared)]
    brief = len(text.split()) <= FOLLOW_UP_WORDS and not time_in(plainly(text))
    return [fresh] if fresh and brief and _NEVER_MIND.search(text) else []


def _timed(reminder: Reminder, lead: float, hours: OpenHours, others: Sequence[float]) -> Reminder:
    words, said_at = reminder.words, reminder.posts[-1].at
    if words.needs_zone and not hours.zone:
        return replace(reminder, trouble="no zone")
    due = ((moment_of(words, said_at, hours) if words else None) or 0) - lead
    if due <= said_at:
        return replace(reminder, trouble="no time")
    if due > said_at + FARTHEST:
        return replace(reminder, trouble="too far")
    that_day = sum(abs(each - due) < DAY * 0.9 for each in others)
    if that_day >= MOST_IN_A_DAY or sum(each > said_at for each in others) >= MOST_WAITING:
        return replace(reminder, trouble="too many")
    return replace(reminder, due=due, zone=words.zone or hours.zone * words.needs_zone)
