"""The request for drafts of a player's next post, and the reading of whatever comes back."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from bot.domain.chat import MESSAGE_TOKENS, ChatRequest, Message, clip_tokens, estimate_tokens
from bot.domain.earlier import Earlier
from bot.domain.messages import parse_post
from bot.domain.safety.filter import FilterRules
from bot.domain.setups import Persona
from bot.domain.story_settings import StorySettings
from bot.domain.turns import Turn
from bot.prompt import token_budget
from bot.prompt.cleanup.cleaner import ReplyCleaner
from bot.prompt.render import render
from bot.prompt.state import choose_summaries

DRAFTS = 3
LONGEST_DRAFT = 3500  # characters, which a form can hold
ANSWER_TOKENS, SCENE_TOKENS = 1200, 3000
SAMPLES = 4  # of the player's own posts
USUAL_WORDS, FEWEST_WORDS, MOST_WORDS = 40, 10, 150

_NAMED = r"(?:option|draft|post|suggestion|version|choice)"
_NUMBERED = re.compile(
    rf"^[ #]{{0,5}}(?:\*\*)?(?:{_NAMED} ?#?\d\b[.):]?|\(?\d[.)．、:](?!\d))"
    r"(?:[^\n*]{0,60}\*\*:?(?<!\s\*\*))? *",
    re.IGNORECASE | re.MULTILINE,
)
_RULE = re.compile(r"^ ?[-=_]{3,} *$", re.MULTILINE)
_BULLET = re.compile(r"^[-•*] +", re.MULTILINE)
_TAGGED = re.compile(
    r"<draft[^<>]{0,20}>(.*?)(?:</draft>|(?=<draft)|\Z)", re.DOTALL | re.IGNORECASE
)
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_PREAMBLE = re.compile(r"\A(?:Sure|Certainly|Of course|Okay|Here)\b[^\n]{0,150}:\n")
_DECLINES = re.compile(
    r"(?:(?:I['’]m sorry|Sorry|I apologi[sz]e),? (?:but )?)?"
    r"I (?:can['’]t|cannot|won['’]t|am unable to)"
    r" (?:help with|assist|comply|fulfil|write|translate|continue with)"
)


@dataclass(frozen=True)
class PlayersView:
    """A story as one player can read it. Nothing of a card, or of what a character knows."""

    persona: Persona
    user_id: int
    others: Sequence[str]
    recap: Sequence[str]  # oldest first, like the turns
    turns: Sequence[Turn]
    earlier: Earlier | None  # the story that a sequel of theirs follows
    possessions: Sequence[str]
    notes: str  # the standing ones
    settings: StorySettings
    rules: FilterRules


def suggestion_request(view: PlayersView, outline: str, context_tokens: int) -> ChatRequest:
    answer = min(ANSWER_TOKENS, context_tokens // 4)
    room = int((context_tokens - answer) * 0.9) - 2 * MESSAGE_TOKENS
    own = [
        turn.text
        for turn in view.turns
        if turn.by_player and turn.author_id == view.user_id and not turn.is_roll
    ][-SAMPLES:]
    name = token_budget.brief(view.persona.name, context_tokens)
    rules = render(
        "suggest_rules",
        name=name,
        others=[token_budget.brief(each, context_tokens) for each in view.others],
        description=clip_tokens(view.persona.description, room // 8),
        boundaries=clip_tokens(view.persona.boundaries, room // 8),
        policy=render("policy", rules=view.rules),
    )

    before = _story_before(view.earlier, min(room // 8, SCENE_TOKENS // 4)) if view.earlier else []

    def asking(recap: Sequence[str], scene: Sequence[str]) -> str:
        return render(
            "suggest",
            name=name,
            before=before,
            possessions=_latest(view.possessions, min(room // 20, SCENE_TOKENS // 10)),
            notes=clip_tokens(view.notes, room // 10),
            style=view.settings.told_as,
            recap=recap,
            scene=scene,
            samples=[clip_tokens(text, min(200, room // 30)) for text in own],
            outline=clip_tokens(outline, room // 5),
            words=_usual_words(own, answer),
            language=view.settings.language,
        )

    room -= estimate_tokens(rules) + estimate_tokens(asking(["…"], []))
    recap = _latest(view.recap, min(room // 5, SCENE_TOKENS // 4))
    said = [render("suggest_turn", turn=turn) for turn in view.turns]
    scene = _latest(said, min(room - token_budget.cost(recap), SCENE_TOKENS))
    return ChatRequest((Message("system", rules), Message("user", asking(recap, scene))), answer)


def _story_before(earlier: Earlier, tokens: int) -> list[str]:
    said = [render("suggest_turn", turn=turn) for turn in earlier.ending]
    ending = _latest(said, tokens // 2)
    return [*choose_summaries(earlier.summaries, tokens - token_budget.cost(ending)), *ending]


def drafts_in(answer: str, name: str, others: Sequence[str], *, several: bool) -> list[str]:
    """As many as can be told apart, each ready to post. It may be none."""
    answer = _FENCE.sub("", answer[: DRAFTS * 2 * LONGEST_DRAFT]).strip()
    if is_refusal(answer):
        return []
    pieces = _TAGGED.findall(answer) or _from_json(answer)
    if pieces is None:
        answer = without_preamble(answer)
        pieces = _split(answer) if several else [answer]
    drafts = (_cleaned(piece, name, others) for piece in pieces[: 2 * DRAFTS])
    return list(dict.fromkeys(filter(None, drafts)))[: DRAFTS if several else 1]


def is_refusal(answer: str) -> bool:
    return bool(_DECLINES.match(answer))


def without_preamble(answer: str) -> str:
    return _PREAMBLE.sub("", answer).strip()


def _usual_words(posts: Sequence[str], answer_tokens: int) -> int:
    """So that three fit in the answer. It goes by tokens, as some scripts have no spaces."""
    usual = sum(map(estimate_tokens, posts)) * 2 // (3 * len(posts)) if posts else USUAL_WORDS
    return round(max(FEWEST_WORDS, min(usual, MOST_WORDS, answer_tokens // 8)), -1)


def _latest(texts: Sequence[str], tokens: int) -> list[str]:
    kept: list[str] = []
    for text in reversed(texts):
        text = text if kept else clip_tokens(text, tokens - token_budget.ITEM_TOKENS)
        if (tokens := tokens - token_budget.cost([text])) < 0:
            break
        kept.append(text)
    return kept[::-1]


def _from_json(answer: str) -> list[str] | None:
    with suppress(ValueError, RecursionError):
        found = json.loads(answer, strict=False) if answer[:1] in "[{" else None
        if isinstance(found, dict):
            found = next((v for v in found.values() if isinstance(v, list)), [*found.values()])
        if isinstance(found, list):
            return [_longest_text(each) for each in found]
    return None


def _longest_text(item: object) -> str:
    values = item.values() if isinstance(item, dict) else [item]
    return max((each for each in values if isinstance(each, str)), key=len, default="")


def _split(answer: str) -> list[str]:
    """By the plainest sign that there is. What stands before a first number is chatter."""
    if len(numbered := _NUMBERED.split(answer)) > 1:
        *pieces, last = (_RULE.sub("", piece).strip() for piece in numbered[1:])
        if pieces and not any("\n\n" in piece for piece in pieces):
            last = last.partition("\n\n")[0]  # and so is what follows the list
        return [*pieces, last]
    if len(ruled := _RULE.split(answer)) > 1:
        return ruled
    if len(listed := _BULLET.split(answer)) > 2:
        return listed[1:]
    for gap in ("\n\n", "\n"):
        if len(parts := [part for part in answer.split(gap) if part.strip()]) == DRAFTS:
            return parts
    return [answer]


def _cleaned(piece: str, name: str, others: Sequence[str]) -> str:
    """As a reply is, so that it holds nobody else's lines. Nor may it carry a direction."""
    piece = piece.strip()
    if numbered := _NUMBERED.match(piece):
        piece = piece[numbered.end() :]
    cleaner = ReplyCleaner([name], others)
    cleaner.feed(piece[: LONGEST_DRAFT - 50])
    draft = parse_post(cleaner.finish(cut=len(piece) > LONGEST_DRAFT - 50)).speech
    return draft[:LONGEST_DRAFT] if any(map(str.isalnum, draft)) else ""
