"""Whispers that have left the window. No summary or search holds them, so they are given whole."""

from collections.abc import Sequence

from bot.domain.chat import clip_tokens
from bot.domain.turns import Kind, Turn
from bot.prompt import token_budget

LEAST_TOKENS = 300  # of their share, where the context has that much unused
LINE_TOKENS = 150


def whispered_lines(best_first: Sequence[Turn], tokens: int) -> list[str]:
    """Those that fit, oldest first."""
    times = {_line(turn, min(LINE_TOKENS, tokens // 2)): turn.at for turn in best_first}
    return sorted(token_budget.fitting(filter(None, times), tokens), key=times.__getitem__)


def _line(turn: Turn, tokens: int) -> str:
    name = turn.speaker if turn.kind is Kind.WHISPER else f"{turn.speaker}, in answer"
    return clip_tokens(f"{name}: {' '.join(turn.text.split())}", tokens)
