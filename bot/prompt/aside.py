"""What the narrator is told when a player says something to it, and what is made of its answer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

from bot.domain.asides import Meaning
from bot.domain.cards import Card, World
from bot.domain.chat import (
    MESSAGE_TOKENS,
    ChatRequest,
    Message,
    Sampling,
    clip_tokens,
    estimate_tokens,
)
from bot.domain.markup import readable
from bot.domain.message_splitting import SENTENCE_END
from bot.domain.setups import Setup
from bot.prompt import token_budget
from bot.prompt.macros import Macros
from bot.prompt.render import render
from bot.prompt.story import INSTRUCTIONS, Prompt
from bot.prompt.system_message import wellbeing_note

NOTES_SHARE = 0.4  # of the room, where the record needs the rest
VERDICT_TOKENS = 12
COPIED_RUN, MOST_COPIED = 30, 100  # bytes of letters: about seven words, and a long sentence

_SECRET = r"(?:secrets?|spoilers?|hidden \w{1,20}|twist)"
_WITHHELD = re.compile(
    r"\|\|[^|]{1,2000}\|\|"
    r"|\[(?:system|author|ooc|note|instruction)[^\[\]]{0,2000}\]"
    # A label, with the rest of its paragraph.
    rf"|(?:\b{_SECRET}[*_\"]{{0,3}} ?[:=(]|^[#*\[ ]{{0,8}}{_SECRET}[*\] ]{{0,8}}$)\s*(?:[^\n]\n?)*",
    re.IGNORECASE | re.MULTILINE,
)
_SECRET_TAG = re.compile(r"<(secret|spoiler|hidden)\w{0,12}>.*?(?:</\1\w{0,12}>|\Z)", re.I | re.S)
_CONFIDES = re.compile(r"\b(?:secret(?:s|ly)?|unbeknownst|(?:no one|nobody) knows)\b", re.I)
# Examples of each, which a small model follows better than the rules.
_SORTED = (
    ("a wolf howls outside", Meaning.DIRECTION),
    ("sorry, my train was late", Meaning.CHATTER),
    ("I missed who the captain is", Meaning.QUESTION),
    ("Wouldn't he be furious about that?", Meaning.DIRECTION),
    ("Hasn't he got a sister?", Meaning.QUESTION),
    ("my character can't swim", Meaning.DIRECTION),
    ("this is great, I'm having so much fun", Meaning.CHATTER),
    ("Isn't she meant to be injured?", Meaning.DIRECTION),
    ("I didn't give him the key", Meaning.DIRECTION),
    ("the replies are too flowery for me", Meaning.DIRECTION),
)
_VERDICT = re.compile(r"\b(?:direction|question|both|chatter)\b", re.IGNORECASE)


def authors_notes(setup: Setup, cards: Mapping[int, Card], world: World | None) -> dict[str, str]:
    """What the narrator may know of the cast and the world, by heading.

    Never lore, which is where secrets are kept, nor anything that instructs the model.
    """
    user = setup.players[0].name
    notes = {}
    for character_id, card in cards.items():
        if setup.is_narrator(character_id):
            continue
        name = card.called
        notes[name] = _open(card.description, name, user)
        notes[f"{name}'s personality"] = _open(card.personality, name, user)
        elsewhere = world is not None and world.setting and setup.greeting is None
        if setup.follows:
            elsewhere = not setup.follows.by_scenario
        if setup.was_present(character_id, 0) and not elsewhere:
            notes["how the story began"] = _open(card.scenario, name, user)
    if world:
        written = f"{world.rules}\n\n{world.setting}"
        notes[f"the world, {world.name}"] = _open(written, setup.cast[0].name, user)
    return notes


def _open(text: str, char: str, user: str) -> str:
    """Less what its author hid or called a secret. These macros reach no other field or lore."""
    text = readable(_SECRET_TAG.sub("", Macros(char, user).expand(text)))
    sentences = _sentences(_WITHHELD.sub("", text))
    return "".join(each for each in sentences if not _CONFIDES.search(each)).strip()


def _sentences(text: str) -> Iterator[str]:
    for line in text.splitlines(keepends=True):
        start = 0
        for end in SENTENCE_END.finditer(line):
            yield line[start : end.end()]
            start = end.end()
        yield line[start:]


def aside_request(
    prompt: Prompt, notes: Mapping[str, str], asker: str, question: str
) -> ChatRequest:
    """Of `prompt` it takes only what players can see."""
    rules = render("aside_rules", policy=render("policy", rules=prompt.rules))
    wellbeing = wellbeing_note([question])
    asking = render("aside_question", asker=asker, question=question, wellbeing=wellbeing)
    request = prompt.request
    answer = min(request.max_tokens, token_budget.REPLY_TOKENS["long"])
    room = int((prompt.context_tokens - answer) / request.scale) - 3 * MESSAGE_TOKENS
    room -= estimate_tokens(rules) + estimate_tokens(asking)
    record = "\n\n".join(
        f"# {part.name}\n{_before(question, part.text)}"
        for part in prompt.parts
        if not part.private and part.name != INSTRUCTIONS
    )
    share = max(int(room * NOTES_SHARE), room - estimate_tokens(record))
    headings = estimate_tokens(render("aside_notes", notes=dict.fromkeys(notes, "-")))
    fitted = token_budget.shrink(notes, share - headings)
    known = render("aside_notes", notes={heading: fitted[heading] for heading in notes})
    record = clip_tokens(record, room - estimate_tokens(known))
    messages = (
        Message("system", f"{rules}\n\n{known}".strip()),
        Message("user", f"{record}\n\n{asking}"),
    )
    return ChatRequest(messages, answer, scale=request.scale)


def _before(question: str, turns: str) -> str:
    """The prompt was built as if the question had been posted, but the story has not heard it."""
    asked = turns.endswith(ending := f": {question}")
    return turns.removesuffix(ending).rpartition("\n")[0] if asked else turns


def sorting_request(words: str) -> ChatRequest:
    """Asks what they are for. It holds nothing of the story, so it is quick and cheap."""
    examples = [(Message("user", said), Message("assistant", kind.name)) for said, kind in _SORTED]
    messages = (Message("system", render("aside_sorting")), *chain(*examples))
    return ChatRequest(
        (*messages, Message("user", words)),
        VERDICT_TOKENS,
        sampling=Sampling(temperature=0),
        reasoning="off",
    )


def read_verdict(written: str) -> Meaning | None:
    """None if it names no kind, or kinds that cannot go together."""
    named = {word.upper() for word in _VERDICT.findall(written)}
    if named >= {"DIRECTION", "QUESTION"}:
        return Meaning.BOTH
    return Meaning[named.pop()] if len(named) == 1 else None


def before_recital(answer: str, notes: Sequence[str]) -> str:
    """The answer up to the sentence with which it would have copied too much of the notes."""
    source, said = _letters(" ".join(notes)), _letters(answer)
    copied: set[int] = set()
    for at in range(len(said) - COPIED_RUN + 1):
        if said[at : at + COPIED_RUN] in source:
            copied.update(range(at, at + COPIED_RUN))
        if len(copied) > MOST_COPIED:
            break
    else:
        return answer
    kept, left = "", max(copied)
    for sentence in _sentences(answer):
        if (left := left - len(_letters(sentence))) < 0:
            break
        kept += sentence
    return kept.strip()


def _letters(text: str) -> bytes:
    return "".join(filter(str.isalnum, text.casefold())).encode()
