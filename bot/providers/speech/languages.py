"""Which language each stretch of a text is in, by its script and its commonest words.

In doubt it is the language that was expected, so a name or a borrowed word changes nothing.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import regex

UNKNOWN = "und"

SURE = 2  # how many more of its words a language needs than the expected one has
SURE_OF_A_SENTENCE = 3  # and to break off from the rest of its text
_MOST_BORROWED_WORDS = 3  # in Latin letters, which a voice for another script can spell out
_FEWEST_UNKNOWN_WORDS = 6


@dataclass(frozen=True)
class _Language:
    name: str
    script: str
    words: frozenset[str]


def _read() -> dict[str, _Language]:
    known = {}
    for line in Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            heading, _, words = line.partition(":")
            code, name, script = heading.split()
            known[code] = _Language(name, script, frozenset(words.split()))
    return known


_KNOWN = _read()
# The scripts of Piper's other languages, where those are not Latin.
_SCRIPTS = {code: each.script for code, each in _KNOWN.items()}
_SCRIPTS |= {"kk": "Cyrillic", "mr": "Devanagari", "ne": "Devanagari"}

_LETTERS = {script: rf"\p{{{script}}}" for script in _SCRIPTS.values() if script != "Kana"}
_LETTERS["Han"] = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_RUN = regex.compile(
    "|".join(rf"(?P<{name}>[{letters}][{letters}\P{{L}}]*+)" for name, letters in _LETTERS.items())
    + rf"|(?P<Other>[^{''.join(_LETTERS.values())}\P{{L}}\p{{Common}}]++)"
)
_WORD = regex.compile(r"[\p{L}\p{M}]+(?:'\p{L}+)?")
_NAME = regex.compile(r"(?<=[\p{L},] )(?!Morgen|Abend|Sie\b)\p{Lu}\p{Ll}++")
_SENTENCE = regex.compile(r"[^.!?…]*+[.!?…]*+")


def name_of(code: str) -> str:
    return _KNOWN[code].name if code in _KNOWN else "that language"


def main_language(text: str, expected: Sequence[str]) -> str:
    found = stretches(text, expected)
    return max(found, key=lambda each: len(each[1]))[0] if found else expected[0]


def stretches(text: str, expected: Sequence[str]) -> list[tuple[str, str]]:
    """Each with its language's code. `expected` has the likeliest first, and is not empty."""
    found = []
    runs = _runs(text)
    languages = {
        script: _language(" ".join(run for each, run in runs if each == script), script, expected)
        for script in dict(runs)
    }
    for script, run in runs:
        for sentence in filter(None, _SENTENCE.findall(run)):
            own = _likelier(sentence, script, languages[script], SURE_OF_A_SENTENCE)
            found.append((own, sentence))
    return [
        (code, "".join(sentence for _, sentence in some))
        for code, some in groupby(found, key=lambda each: each[0])
    ]


def _runs(text: str) -> list[tuple[str, str]]:
    """By script. Less lone letters of another, as in a shrug made of signs."""
    found = [(run.lastgroup or "", run[0]) for run in _RUN.finditer(text)]
    if first := _RUN.search(text):
        found[0] = found[0][0], text[: first.end()]
    runs: list[tuple[str, str]] = []
    scripts = {script for script, run in found if not _is_stray(script, run)}
    latin = " ".join(run for script, run in found if script == "Latin")
    borrowed = len(latin.split()) <= _MOST_BORROWED_WORDS or len(latin) < len(text) / 3
    main = next((script for script, _ in found if script in scripts - {"Latin"}), None)
    for script, run in found:
        if scripts and script not in scripts:
            last = runs[-1][0] if runs else min(scripts)
            script, run = last, run if script == "Greek" else _WORD.sub("", run)
        elif script == "Latin" and main and borrowed and (run.istitle() or not run.split()[1:]):
            script = runs[-1][0] if runs else main
        runs.append((script, run))
    return runs or [("Latin", text)] * bool(text)


def _is_stray(script: str, run: str) -> bool:
    letters = [each for each in run if each.isalpha()]
    word = script in ("Latin", "Hangul") or (script == "Han" and not _KANA.search(run))
    return len(letters) <= 1 and not word


def _language(text: str, script: str, expected: Sequence[str]) -> str:
    if script == "Han":
        return (
            "ja" if _KANA.search(text) else next((c for c in expected if c in ("ja", "zh")), "zh")
        )
    usual = [code for code in (*expected, *_KNOWN) if _SCRIPTS.get(code, "Latin") == script]
    if not usual:
        return UNKNOWN
    words = _WORD.findall(text)
    if script == "Latin" and len(words) <= 1 and not _scores(text)["en"]:  # a name or a number
        return expected[0]
    code = _likelier(text, script, usual[0], SURE if usual[0] in expected else 1)
    accented = sum(word.islower() and not word.isascii() for word in words)
    guessed = script == "Latin" and (code == "en" or code not in expected)
    if guessed and len(words) >= _FEWEST_UNKNOWN_WORDS and accented > 1:
        return UNKNOWN if _KNOWN[code].words.isdisjoint(map(str.lower, words)) else code
    return code


def _likelier(text: str, script: str, usual: str, lead: int) -> str:
    scores = _scores(text)
    # A language that has no words listed here shares some with its neighbours, but not English.
    rivals = [code for code in (_KNOWN if usual in _KNOWN else ["en"]) if _SCRIPTS[code] == script]
    best = max(rivals, key=scores.__getitem__, default=usual)
    lead *= 1 if usual in _KNOWN else 2
    return best if scores[best] >= scores[usual] + lead else usual


def _scores(text: str) -> Counter[str]:
    """Each word counts once, so that "la la la" is in no language. Names do not count."""
    plain = _NAME.sub("", text.replace("’", "'")).lower()
    seen = {*_WORD.findall(plain), *(f"+{each}" for each in set(plain))}
    return Counter({code: len(each.words & seen) for code, each in _KNOWN.items()})
