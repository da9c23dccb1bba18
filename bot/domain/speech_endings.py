"""What a transcript says about whether its speaker has finished. The words are English."""

import re

_WORD = re.compile(r"[\w']+")
_FILLER = re.compile(r"[hm]{2,}|u+[hm]+|e+r+m*|a+h+|huh|ahem|ugh")
# Recognisers put a full stop after anything, but few sentences end on one of these.
_LEADS_ON = re.compile(
    r"a|an|the|my|your|our|their|its|and|but|or|nor|because|if|unless|until|although|whether"
    r"|while|than|of|to|with|from|into|onto|at|as|very|i|i'm|i'll|i'd|i've|we|we're|they|he|she"
    r"|u+[hm]+|e+r+m*"
)


def has_words(transcript: str) -> bool:
    """A hum or a clearing of the throat is no turn."""
    return not all(_FILLER.fullmatch(word) for word in _WORD.findall(transcript.lower()))


def sounds_unfinished(transcript: str) -> bool:
    words = _WORD.findall(transcript.lower())
    if not words or transcript.endswith(("?", "!")):
        return False
    return transcript.endswith((",", "...", "…", "-", "—")) or bool(_LEADS_ON.fullmatch(words[-1]))
