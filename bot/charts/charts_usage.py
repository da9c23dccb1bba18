"""A server's use, day by day. It holds no user's text, and is sized to be read on a phone."""

import math
from collections.abc import Mapping, Sequence
from datetime import date

from bot.charts.charts import GRID, MUTED, WIDTH, Canvas
from bot.charts.charts_fonts import drawable
from bot.domain.budgets import MILLION, Spent

LEFT, RIGHT = 100, WIDTH - 24
TITLE, BARS, DATES = 70, 180, 56  # heights
TOKENS, MONEY = "#56b4e9", "#e69f00"


def draw_usage(days: Mapping[date, Spent], currency: str) -> bytes:
    """A PNG, oldest day first. Cost gets a panel of its own, if any is known."""
    panels = [("Tokens a day", TOKENS, [float(spent.tokens) for spent in days.values()])]
    if any(spent.money for spent in days.values()):
        title = f"Cost a day, {drawable(currency)}".rstrip(", ")
        panels.append((title, MONEY, [spent.money / MILLION for spent in days.values()]))
    bottom = len(panels) * (TITLE + BARS)
    canvas = Canvas(bottom + DATES)
    for number, (title, colour, values) in enumerate(panels):
        top = number * (TITLE + BARS) + TITLE
        canvas.text(LEFT, top - 16, title, colour, "ls")
        _draw_bars(canvas, top, values, colour)
    for at, day in list(enumerate(days))[::-7]:
        last = at == len(days) - 1
        x, label = _x(at, len(days)), "today" if last else f"{day.day} {day:%b}"
        canvas.line([(x, bottom), (x, bottom + 8)], MUTED, 1)
        canvas.text(x - 8 * last, bottom + 12, label, MUTED, "ma")
    return canvas.png()


def _x(at: int, count: int) -> float:
    return LEFT + (RIGHT - LEFT) * (at + 0.5) / count


def _draw_bars(canvas: Canvas, top: float, values: Sequence[float], colour: str) -> None:
    most, bottom = _rounded_up(max(values) or 1000), top + BARS
    for share in (0, 0.5, 1):
        y = bottom - BARS * share
        canvas.line([(LEFT, y), (RIGHT, y)], GRID, 1)
        canvas.text(LEFT - 10, y, _short(most * share), MUTED, "rm")
    for at, value in enumerate(values):
        if value:
            x, height = _x(at, len(values)), max(2, BARS * value / most)
            canvas.line(
                [(x, bottom), (x, bottom - height)], colour, 0.7 * (RIGHT - LEFT) / len(values)
            )


def _rounded_up(value: float) -> float:
    value = max(value, 0.01)
    power = 10.0 ** math.floor(math.log10(value))
    return next((step * power for step in (1, 2, 3, 4, 6, 8) if step * power >= value), 10 * power)


def _short(value: float) -> str:
    for size, mark in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{mark}"
    return f"{value:.2f}" if 0.095 < value < 1 else f"{value:g}"
