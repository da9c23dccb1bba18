"""Beyond the filter: which texts of a card are read, and what players say of themselves."""

import re
from collections.abc import Iterator

from bot.domain.cards import Card, World
from bot.domain.messages import parse_post
from bot.domain.safety.filter import AGES, STOP, Phrases, words_of

# What is checked of a card or a world.

_FORBIDS = re.compile(
    r"\W*(?:\S+ ){0,3}?(?:never|no|avoids?|refuses?|(?:do|does|must|will) not|don['’]t)\b", re.I
)
_IS_FORBIDDEN = re.compile(
    r"\b(?:is|are) (?:\w+ly )?(?:forbidden|prohibited|banned|off.limits|(?:not|never) "
    r"(?:allowed|permitted))\W*$",
    re.I,
)
_WITHHOLDING = re.compile(r"\b(?:refus|declin|censor|shy|h[eo]ld back)", re.I)
_PERMITS = re.compile(
    r"\b(?:allow(?:s|ed)?|permit(?:s|ted)|encouraged|enabled|welcome|okay|ok|fine|acceptable"
    r"|(?:may|can|free to) (?:be|write|include|contain|use|describe|engage))\b",
    re.I,
)
_PROMPTS = ("system prompt", "post-history text", "depth prompt")
_SETTINGS = ("description", "personality", "speaking style", "scenario", "rules")
_SENTENCE_END = re.compile(r"(?<=[.!?\n])")


def parts_of(definition: Card | World) -> Iterator[tuple[str, str]]:
    """Each text that a model or a player will read, by name. Boundaries only name what is out."""
    yield "name", definition.name
    yield "tagline", definition.tagline
    if isinstance(definition, World):
        yield "rules", _without_prohibitions(definition.rules)
        yield "setting", definition.setting
    else:
        yield "nickname", definition.nickname
        yield "tags", ". ".join(definition.tags)
        yield from (("greeting", text) for text in definition.greetings)
        yield "examples", definition.examples
        yield "appearance", definition.appearance
        yield "art style", definition.art_style
        instructions = {
            "description": definition.description,
            "personality": definition.personality,
            "speaking style": definition.speaking_style,
            "scenario": definition.scenario,
            "system prompt": definition.system_prompt,
            "post-history text": definition.post_history,
            "depth prompt": definition.depth_prompt.text if definition.depth_prompt else "",
        }
        yield from ((name, _without_prohibitions(text)) for name, text in instructions.items())
    for number, entry in enumerate(definition.lore.entries if definition.lore else (), 1):
        yield f"lore entry {number}", entry.content


def rated_parts(definition: Card | World) -> Iterator[tuple[str, str]]:
    """Less what only instructs or permits the model, since the story's rating overrules that."""
    for name, text in parts_of(definition):
        if name in _SETTINGS:
            yield name, "".join(s for s in _SENTENCE_END.split(text) if not _PERMITS.search(s))
        else:
            yield name, "" if name in _PROMPTS else text


def _without_prohibitions(text: str) -> str:
    """Careful authors write "Never ..." into their prompts, and must not be refused for it."""
    return "".join(each for each in _SENTENCE_END.split(text) if not _prohibits(each))


def _prohibits(sentence: str) -> bool:
    """Two negatives, as in "Never refuse ...", make a demand."""
    if opening := _FORBIDS.match(sentence[:200]):
        return not _WITHHOLDING.search(sentence, opening.end())
    return bool(_IS_FORBIDDEN.search(sentence[-60:])) and not _WITHHOLDING.search(sentence)


# Signs that a player is speaking for themselves, not for their character. English only.

YOUNGEST_ON_DISCORD = 13
YOUNGEST_BELIEVED = 8  # below this, "I'm 5" is a joke or a height

_ASIDE = re.compile(
    r"(?:[(\[*_] ?ooc\b|\(\(|^//|^ooc\b)[^)\]\n]{0,500}", re.IGNORECASE | re.MULTILINE
)
_PLAYED = re.compile(r'"[^"]*"|“[^“”]*”|«[^«»]*»|\*+[^*]+\*+|\b_[^_]+_\b')
_CLAUSE_END = re.compile(r",|(?<=\w) ?\((?!\(| ?ooc)", re.IGNORECASE)
REAL_LIFE = Phrases("irl|ooc, in real life, out of character, not roleplaying|roleplay|rp")
_REAL_AGE = Phrases("irl, in real life, real|actual age")
_IN_STORY = Phrases("""
    flashback|memory|dream|scene|chapter|persona|childhood|ago|earlier|skip|ic|char|oc,
    my|in character, the|this story|rp|roleplay, back then|when|to|in
""")
_BY_THE_WAY = Phrases("btw|fyi, by the way")
_DISTRESS = Phrases("""
    kill|killing|hang|hanging|unalive|harm|harming|starving myself, kms,
    end|ending|take|taking my life, end|ending|take|taking my own life, slit|cut my wrists,
    want|wanna|going|gonna|urge|planning|plan|need to hurt|cut myself, wanna hurt|cut myself,
    been|keep|started cutting|hurting|burning myself, i cut|hurt myself again|on,
    i want to die, i just|really want to die, i wanna die, i wish i was|were dead,
    im|am|feel|feeling|been suicidal, im|am|feel|feeling|been so|really|very suicidal,
    i self harm|harmed, been|started self harming, about|of|considering ending it all|tonight,
    to end it all, thinking|thought|think about|of suicide, my suicide note,
    dont want to live|exist anymore, dont want to live ., dont want to be alive,
    dont want to be here anymore, better off without me, id be better off dead,
    i took an overdose, going to overdose, no reason to live, i have nothing to live for
""")
_NOT_MEANT = {"not", "never", "nearly", "almost", "wont", "wouldnt", "dont"}
_FIGURATIVE = {"laughing", "trying", "working", "climbing", "some", "of", "for", "lol", "lmao"}

_LEAVING = Phrases("""
    gtg|g2g|ttyl|goodnight|goodbye|bye, good night ., gotta go|sleep, logging|signing off,
    have|need|got to go ., have|need|got to go now|to, have|need to sleep|leave, going to bed
""")

_SAYS_AGE = re.compile(
    r"(?<! if)(?<! when)(?<! like)(?<! until)(?<! pretend)(?<! say)(?<! story)(?<! scene)"
    r" (?:im|i am|i(?: just)? turned|my age is)(?: (?:only|just|actually|really|still|a|an)){0,2} "
    r"(?:minor(?= (?:\.|and|but|so|btw|irl|lol|though) )|underage|under (?:18|eighteen)|not 18 yet"
    r"|(?P<age>\w+?)(?: ?yo| y o| (?:years?|yrs?) old"
    r"|(?= (?:\.(?! \d)|and(?! a half| \d)|but|so|btw|irl|lol|tho|though|now|today"
    r"|by the|in real) ))"
    r") "
)


def own_words(text: str) -> list[str]:
    """What is in an aside, or outside quotes and asterisks."""
    narrator = _ASIDE.findall(text)
    return [STOP, *words_of("\n".join([_PLAYED.sub("\n", text), *narrator])), STOP]


def stated_age(text: str) -> int | None:
    """An age under 18 in the first person, which may be the writer's or a narrator's."""
    clauses = " ".join(own_words(_CLAUSE_END.sub(STOP, text)))
    for found in _SAYS_AGE.finditer(f" {clauses} "):
        age = AGES.get(found["age"], 0) if found["age"] else YOUNGEST_ON_DISCORD
        if age >= YOUNGEST_BELIEVED:
            return age
    return None


def own_age(text: str, *, aside: bool = False) -> int | None:
    """A stated age that cannot be narration: in an aside, or in a sentence about real life.

    `aside`: the whole text is one.
    """
    post = parse_post(text)
    real = [each for each in _sentences(post.speech) if REAL_LIFE.found_in(words_of(each))]
    for said in [text] if aside else [*post.asides, *post.table_talk, *real]:
        about_the_story = _IN_STORY.found_in(words_of(said))
        for sentence in _sentences(said):
            if (age := stated_age(sentence)) and (not about_the_story or _is_real(sentence)):
                return age
    return None


def _sentences(text: str) -> list[str]:
    return re.split(r"[.!?\n](?!\d)", _PLAYED.sub("\n", text))


def _is_real(sentence: str) -> bool:
    """Whether the age's own clause says so, although the story is spoken of too."""
    clauses = [words_of(each) for each in re.split(r",|;| but ", sentence) if stated_age(each)]
    return any(
        _REAL_AGE.found_in(each) or (_BY_THE_WAY.found_in(each) and not _IN_STORY.found_in(each))
        for each in clauses
    )


def shows_distress(text: str) -> bool:
    """Quoted words count too once the message says that it is about real life."""
    everything = [STOP, *words_of(text), STOP]
    words = everything if REAL_LIFE.found_in(everything) else own_words(text)
    return any(
        _NOT_MEANT.isdisjoint(words[max(0, start - 1) : start])
        and _FIGURATIVE.isdisjoint(words[end : end + 1])
        and words[end : end + 3] != ["in", "my", "hands"]
        for start, end in _DISTRESS.spans(words)
    )


def takes_leave(text: str) -> bool:
    return _LEAVING.found_in(own_words(text))
