"""The {{macros}} of character cards, lorebooks and presets."""

import random
import re
import zlib
from bisect import bisect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from html import escape
from textwrap import dedent
from typing import Literal

from bot.domain.base import time_span
from bot.domain.cards import Card
from bot.domain.held_pictures import with_short_names
from bot.domain.local_time import local
from bot.domain.setups import Persona
from bot.prompt.macros.conditions import COMPARISONS, calculate, compare, is_true, number, when
from bot.prompt.macros.syntax import Macro, Node, branches, parse, split, walk
from bot.prompt.macros.variables import FUNCTION, PERSONAL, PLAYER, SHORTHAND, Variables

MAX_INSERTED = 200_000  # characters that macros may add to one text
MAX_NESTING = 64  # of macros and blocks together

_DICE = re.compile(r"(?:(\d{0,2}|100)d)?(\d{1,9})([+-]\d{1,9})?", re.ASCII | re.IGNORECASE)
_ZONE = re.compile(r"\s*(?:utc)?([+-]\d\d?)\s*", re.IGNORECASE)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
_NOT_WORDS = re.compile(r"[a-z]|[A-Z\d]{4,}\Z|.*[:=_]|\W", re.DOTALL)
_TRIM = "\ufdd0"  # a noncharacter, which stands for {{trim}} until its neighbours are known
_CLOCK = {
    "time": "{hour}:{0:%M %p}",
    "date": "{0:%B} {0.day}, {0.year}",
    "weekday": "{0:%A}",
    "isotime": "{0:%H:%M}",
    "isodate": "{0:%Y-%m-%d}",
}
_CONSTANTS = {"newline": "\n", "br": "\n", "space": " ", "trim": _TRIM}
_CONSTANTS |= dict.fromkeys(("noop", "blank", "none", "input"), "")
_FIELDS = {
    **{f"char{name}": name for name in ("description", "personality", "scenario")},
    **{"creatornotes": "charcreatornotes", "charjailbreak": "charinstruction"},
    **{"mesexamplesraw": "mesexamples", "userpersona": "persona"},
    **{name: name for name in ("description", "personality", "scenario", "persona")},
    **{f"char{name}": f"char{name}" for name in ("prompt", "instruction", "depthprompt")},
    **{name: name for name in ("charcreatornotes", "mesexamples", "summary")},
}
_VALUES: Mapping[str, Callable[["Macros"], str]] = {
    **dict.fromkeys(("char", "bot", "charifnotgroup"), lambda macros: macros.char),
    **dict.fromkeys(("group", "groupnotmuted"), lambda macros: macros.group or macros.char),
    **dict.fromkeys(("lastmessageid", "chat_index"), lambda macros: str(macros.last_number)),
    **dict.fromkeys(
        ("idle_duration", "idleduration"), lambda macros: time_span(macros.idle) or "a moment"
    ),
}
_PLAYERS_WORDS: Mapping[str, Callable[["Macros"], str]] = {
    **dict.fromkeys(("lastmessage", "lastchatmessage"), lambda macros: macros.last_message),
    "lastusermessage": lambda macros: macros.last_post,
    "lastcharmessage": lambda macros: macros.last_reply,
    "notchar": lambda macros: macros.others or macros.user,
}
_PICTURES = ("img", "image", "asset", "emotion")
_UNHEARD = ("comment", "hidden_key", "banned", "bias", "audio", "bgm", "bg", "video")
_KNOWN = {
    *(*_CLOCK, *_CONSTANTS, *_FIELDS, *_VALUES, *_PLAYERS_WORDS, *_PICTURES, *_UNHEARD),
    *(*COMPARISONS, "not", "?", "calc", "user", "original", "random", "pick", "roll", "dice"),
    *("reverse", "outlet", "raw", "path", "tempvar", "randint", "length"),
}
_CONDITIONS = ("if", "if_pure", "when")

Aside = Literal["comment", "hidden_key"]


@dataclass(frozen=True)
class Macros:
    """What macros stand for. Only `fields` hold macros themselves; the rest is plain text."""

    char: str
    user: str
    story_seed: int = 0
    turn_seed: int = 0
    now: float = 0
    last_message: str = ""
    last_post: str = ""
    last_reply: str = ""
    last_number: int = 0  # of the latest message; the first scene's is 0
    zone: str = ""  # the player's; UTC if blank
    idle: float = 0  # seconds, before the latest post
    group: str = ""  # the whole cast
    others: str = ""  # everyone in the scene but the character
    variables: Variables = field(default_factory=Variables)
    outlets: Mapping[str, str] = field(default_factory=dict)
    fields: Mapping[str, str] = field(default_factory=dict)

    def expand(self, text: str, *, original: str = "") -> str:
        """The text for a prompt. `original` is the default that this text replaces."""
        return _Expansion(self, original=original).of(text)

    def run(self, text: str, *, original: str = "", afresh: bool = False) -> str:
        """The same, for a text that is really sent: only this leaves the variables changed.

        `afresh`: it is run for every reply, so what it always sets need not be kept.
        """
        return _Expansion(self, original=original, lasts=True, afresh=afresh).of(text)

    def run_as_said(self, text: str) -> str:
        """For a character's own words, where braces would teach the model to write braces."""
        return _Expansion(self, lasts=True, tidy=True).of(text)

    def for_readers(self, text: str) -> str:
        """The text for people, who also see {{comment: ...}}, and never braces outside code."""
        return _Expansion(self, aside="comment", tidy=True).of(text)

    def for_scanning(self, text: str) -> str:
        """The text in which other lore looks for keys, with {{hidden_key: ...}}."""
        return _Expansion(self, aside="hidden_key").of(text)


def fields_of(card: Card, persona: Persona | None = None) -> dict[str, str]:
    return {
        "description": card.description,
        "personality": card.personality,
        "scenario": card.scenario,
        "persona": persona.description if persona else "",
        "charprompt": card.system_prompt,
        "charinstruction": card.post_history,
        "chardepthprompt": card.depth_prompt.text if card.depth_prompt else "",
        "charcreatornotes": card.creator_notes,
        "mesexamples": card.examples,
    }


def unknown_macros(texts: Iterable[str]) -> list[str]:
    """Their names as written, once each, from every branch."""
    found = (macro for text in texts if "{{" in text for macro in walk(parse(text)))
    heads = (_head(macro) for macro in found if not _is_known(macro))
    return list(dict.fromkeys(filter(None, heads)))


def _is_known(macro: Macro) -> bool:
    if macro.name in _CONDITIONS:
        return macro.flag != "/" and (
            macro.inside is not None or len(split(macro.argument or [])) > 1
        )
    if macro.name in _KNOWN or macro.name == "time_utc" or FUNCTION.fullmatch(macro.name):
        return macro.flag != "/"
    return bool(_shorthand(macro))


def _head(macro: Macro) -> str:
    first = macro.body[0] if macro.body and macro.flag != "/" else ""
    return " ".join(first.partition(":")[0].split())[:30] if isinstance(first, str) else ""


def _shorthand(macro: Macro) -> re.Match[str] | None:
    first = macro.body[0] if macro.body else None
    return SHORTHAND.match(first) if isinstance(first, str) else None


@dataclass
class _Expansion:
    macros: Macros
    original: str = ""
    aside: Aside | None = None
    tidy: bool = False  # an unknown macro loses its braces
    lasts: bool = False
    afresh: bool = False
    inside_field: bool = False
    text: str = ""
    room: int = MAX_INSERTED
    nesting: int = 0
    storing: int = 0  # how many variables the text at hand is bound for
    fields: dict[str, str] = field(default_factory=dict)

    def of(self, text: str) -> str:
        text = with_short_names(text)
        if "{" not in text and "<" not in text:
            return text
        self.text = text
        first, *rest = self._render(parse(text)).split(_TRIM)
        if not rest:
            return first
        middle = "".join(piece.strip("\r\n") for piece in rest[:-1])
        return first.rstrip("\r\n") + middle + rest[-1].lstrip("\r\n")

    @cached_property
    def _variables(self) -> Variables:
        return self.macros.variables if self.lasts else self.macros.variables.copy()

    @cached_property
    def _checksum(self) -> int:
        return zlib.crc32(self.text.encode("utf-8", "replace"))

    @cached_property
    def _code_edges(self) -> list[int]:
        return [edge for found in _CODE.finditer(self.text) for edge in found.span()]

    def _in_code(self, macro: Macro) -> bool:
        return bisect(self._code_edges, macro.offset - 1) % 2 == 1

    def _render(self, nodes: list[Node]) -> str:
        if self.nesting > MAX_NESTING:
            return ""
        self.nesting += 1
        text = "".join(node if isinstance(node, str) else self._macro(node) for node in nodes)
        self.nesting -= 1
        return text

    def _macro(self, macro: Macro) -> str:
        if macro.name == "//":
            return ""
        if macro.name == "{{":  # never closed
            return "" if self.tidy and not self._in_code(macro) else macro.name
        if macro.slip and self._in_code(macro):
            return macro.slip
        if short := _shorthand(macro):
            return self._short(short, [short.string[short.end() :], *macro.body[1:]])
        value = None
        if macro.flag != "/":
            is_bare = macro.argument is None and macro.inside is None
            value = self._value(macro.name) if is_bare else self._function(macro)
        return self._unknown(macro) if value is None else value

    def _unknown(self, macro: Macro) -> str:
        """Authors put plain words in braces too, such as {{Mira}} and {{user's name}}."""
        body, inside = self._render(macro.body), self._render(macro.inside or [])
        if self.tidy and not self._in_code(macro):
            first = re.split(r"\W", body.strip().casefold())[0]
            is_name = first in ("user", "char", *self.macros.char.casefold().split())
            is_name &= ":" not in body
            body = re.sub(r"(?i)^\s*(user|char)\b", lambda m: self._value(m[1].lower()) or "", body)
            words = body.strip() if is_name or not _NOT_WORDS.match(body.strip()) else ""
            return words.strip("{}") + inside
        return "{{" + body + "}}" + (inside + "{{/" + macro.name + "}}") * bool(macro.inside)

    def _value(self, name: str) -> str | None:
        macros = self.macros
        if name == "user":
            value = PLAYER if self.storing else macros.user
        elif name == "original":
            value, self.original = PERSONAL * bool(self.storing) + self.original, ""
        elif name in _VALUES:
            value = _VALUES[name](macros)
        elif name in _PLAYERS_WORDS:
            value = PERSONAL * bool(self.storing) + _PLAYERS_WORDS[name](macros)
        elif name in _FIELDS:
            value = PERSONAL * bool(self.storing) + self._field(_FIELDS[name])
        elif name in _CLOCK:
            value = self._clock(name)
        else:
            return _CONSTANTS.get(name)
        return self._insert(value)

    def _function(self, macro: Macro) -> str | None:
        name, argument = macro.name, macro.argument or []
        if name in _CONDITIONS:
            return self._condition(macro)
        if kind := FUNCTION.fullmatch("gettempvar" if name == "tempvar" else name):
            return self._variable(kind[1], "$" * (kind[2] == "global"), macro)
        if name in COMPARISONS:
            left, right, *_ = *map(self._render, split(argument)), ""
            return str(int(compare(left, COMPARISONS[name], right)))
        if name in _UNHEARD:
            return self._render(argument).strip() if name == self.aside else ""
        if name in _PICTURES:
            source = escape(self._render(argument).strip())
            return f'<img src="{source}">' if self.aside == "comment" else ""
        match name:
            case "random" | "pick":
                choice = self._chance(macro).choice(split(argument, commas=True))
                return self._render(choice).strip()
            case "roll" | "dice":
                return _roll(self._render(argument), self._chance(macro))
            case "randint":
                ends = sorted(int(number(self._render(each)) or 0) for each in split(argument))
                return str(self._chance(macro).randint(ends[0], ends[-1]))
            case "length":
                return str(len(self._render(argument)))
            case "reverse":
                return (self._render(argument) + self._enclosed(macro, macro.inside))[::-1]
            case "trim" | "raw" | "path":
                return (self._render(argument) + self._render(macro.inside or [])).strip()
            case "outlet":
                lore = self.macros.outlets.get(self._render(argument).strip(), "")
                return PERSONAL * bool(self.storing) + self._insert(lore)
            case "not":
                return str(int(not is_true(self._render(argument))))
            case "?" | "calc":
                return calculate(re.sub(r"\$(\w+)", self._as_number, self._render(argument)))
            case "time" | "time_utc" if zone := _ZONE.fullmatch(self._render(argument)):
                return self._clock("time", hours=int(zone[1]))
        return None

    def _condition(self, macro: Macro) -> str | None:
        test, *rest = parts = split(macro.argument or [])
        if macro.inside is None and not rest:
            return None
        if macro.name == "when":
            holds = when([self._render(part) for part in parts], self._get)
        else:
            holds = self._holds(test)
        then, otherwise = (rest[0], []) if macro.inside is None else branches(macro.inside)
        afresh, self.afresh = self.afresh, False  # what is set here may not be set next time
        text = self._enclosed(macro, then if holds else otherwise)
        self.afresh = afresh
        return text

    def _holds(self, test: list[Node]) -> bool:
        """Only what the author wrote can name a variable or a macro, never inserted text."""
        first, *rest = test or [""]
        assert isinstance(first, str)
        negated, first = first.lstrip().startswith("!"), first.lstrip().removeprefix("!")
        if short := SHORTHAND.match(first):
            value: str | None = self._short(short, [first[short.end() :], *rest])
        else:
            value = None if rest else self._value(first.strip().lower())
        if value is None:
            value = self._render([first, *rest])
            if sides := re.fullmatch(r"(.{0,200}?)([=!<>]=|[<>])(.{0,200})", value):
                value = str(compare(*sides.groups())) if _compares(test) else value
        return is_true(value.replace(PERSONAL, "")) != negated

    def _enclosed(self, macro: Macro, nodes: list[Node] | None) -> str:
        text = self._render(nodes or [])
        as_written = macro.name == "if_pure" or (macro.flag == "#" and "var" in macro.name)
        return dedent(text).strip() if text.startswith(("\n", "\r")) and not as_written else text

    def _variable(self, verb: str, prefix: str, macro: Macro) -> str:
        self.storing += 1
        name, *parts = map(self._render, split(macro.argument or []))
        value = "::".join(parts) + self._enclosed(macro, macro.inside)
        self.storing -= 1
        if str(macro.body[0]).partition("::")[2].partition("::")[0].endswith(" "):
            value = value.strip()  # as in {{ setvar :: a :: b }}
        done = self._variables.apply(verb, prefix + name.strip(), value, afresh=self.afresh)
        return self._stored(done)

    def _short(self, found: re.Match[str], given: list[Node]) -> str:
        if found[3] in ("==", "!="):  # with the names that both sides stand for
            old = self._get(found[1].strip(".") + found[2])
            return str(compare(old, found[3], self._render(given))).lower()
        self.storing += 1
        value = self._render(given).strip()
        self.storing -= 1
        return self._stored(self._variables.shorthand(found, value, afresh=self.afresh))

    def _get(self, name: str) -> str:
        return self._stored(self._variables.get(name))

    def _as_number(self, found: re.Match[str]) -> str:
        return str(number(self._get(found[1])) or 0)

    def _stored(self, value: str) -> str:
        value = self._insert(value)
        if self.storing:
            return value
        named = value.replace(PERSONAL, "").split(PLAYER)
        return "".join([named[0], *(self._insert(self.macros.user) + each for each in named[1:])])

    def _clock(self, name: str, hours: int | None = None) -> str:
        moment = local(self.macros.now, self.macros.zone if hours is None else "")
        moment += timedelta(hours=hours or 0)
        return _CLOCK[name].format(moment, hour=moment.hour % 12 or 12)

    def _chance(self, macro: Macro) -> random.Random:
        """Seeded by the place, so a text reads the same however often it is expanded."""
        seed = self.macros.story_seed if macro.name == "pick" else self.macros.turn_seed
        return random.Random(f"{seed}/{self._checksum}/{macro.offset}")

    def _field(self, name: str) -> str:
        if self.inside_field:
            return ""  # fields that name each other would never end
        if name not in self.fields:
            inner = _Expansion(self.macros, aside=self.aside, tidy=self.tidy, inside_field=True)
            inner._variables = self._variables.copy()
            self.fields[name] = inner.of(self.macros.fields.get(name, ""))
        return self.fields[name]

    def _insert(self, value: str) -> str:
        value = value[: self.room]
        self.room -= len(value)
        return value


def _compares(test: list[Node]) -> bool:
    """As in {{if {{getvar::hp}} > 3}}, where the sign is the author's own."""
    return any(isinstance(node, str) and re.search("[<>]|[=!]=", node) for node in test)


def _roll(formula: str, chance: random.Random) -> str:
    dice = _DICE.fullmatch(formula.replace(" ", ""))
    if not dice or not (sides := int(dice[2])):
        return ""
    faces = chance.choices(range(1, sides + 1), k=int(dice[1] or 1))
    return str(sum(faces) + int(dice[3] or 0))
