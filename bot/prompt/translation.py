"""The request that puts a first scene into a story's language, and the reading of its answer."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.domain.chat import ChatRequest, Message, estimate_tokens
from bot.domain.markup import readable
from bot.domain.message_splitting import close_markup
from bot.prompt.opening import Opening
from bot.prompt.render import render
from bot.prompt.suggestions import is_refusal, without_preamble

GROWTH = 3  # some scripts take so many times the tokens of English
WORDING_TOKENS = 200
_ECHO = re.compile(r"\[Write that scene[^\]\n]{0,80}\]")


def translation_request(
    scene: Opening, language: str, names: Sequence[str], context_tokens: int
) -> ChatRequest | None:
    """None if the scene and its translation would not fit."""
    size = estimate_tokens(scene.text)
    room = min(GROWTH * size + WORDING_TOKENS, context_tokens - size - 2 * WORDING_TOKENS)
    if room < size * 3 // 2:
        return None
    messages = (
        Message("system", render("translate_rules", language=language, names=names)),
        Message("user", render("translate", language=language, text=scene.text)),
    )
    return ChatRequest(messages, room, reasoning="off")


def translated(scene: Opening, answer: str) -> Opening | None:
    """None if the answer is no translation. The scene's hidden comments stay as they are."""
    text = close_markup(readable(_ECHO.sub("", without_preamble(answer))).strip())
    is_data = text[:1] == "{" and scene.text[:1] != "{"
    if is_data or is_refusal(text) or not any(map(str.isalpha, text)):
        return None
    for_model = f"{text}\n{scene.comments}" if scene.comments else ""
    return replace(scene, text=text, for_model=for_model)
