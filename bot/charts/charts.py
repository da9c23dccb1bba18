"""The charts of a relationship and of a server's use. They hold no user's text, and fit a phone."""

import io
import math
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from bot.domain.arcs import MEASURES
from bot.domain.budgets import MILLION, Spent
from bot.domain.relationships import Relationship

WIDTH, HEIGHT = 720, 420
SCALE = 2  # drawn larger and then reduced, since Pillow does not smooth lines
LEFT, TOP, RIGHT, BOTTOM = 66, 52, 540, 366
TEXT = 26
BACKGROUND, GRID, MUTED = "#2b2d31", "#45484f", "#b5bac1"
# From Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = {"warmth": "#e69f00", "trust": "#56b4e9", "tension": "#cc79a7"}
# The widest is drawn first, so that equal values hide no line.
WIDTHS = {"warmth": 9, "trust": 6, "tension": 3}

Point = tuple[float, float]

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

USAGE_LEFT, USAGE_RIGHT = 100, WIDTH - 24
TITLE, BARS, DATES = 70, 180, 56  # heights
TOKENS, MONEY = "#56b4e9", "#e69f00"


# A relationship over time. It holds no user's text, and is sized to be read on a phone.


class Canvas:
    def __init__(self, height: int = HEIGHT) -> None:
        self.image = Image.new("RGB", (WIDTH * SCALE, height * SCALE), BACKGROUND)
        self._draw = ImageDraw.Draw(self.image)
        self._font = ImageFont.load_default(TEXT * SCALE)

    def line(self, points: Sequence[Point], colour: str, width: float) -> None:
        scaled = [(x * SCALE, y * SCALE) for x, y in points]
        self._draw.line(scaled, colour, round(width * SCALE), joint="curve")

    def text(self, x: float, y: float, text: str, colour: str, anchor: str) -> None:
        self._draw.text((x * SCALE, y * SCALE), text, colour, self._font, anchor)

    def png(self) -> bytes:
        png = io.BytesIO()
        self.image.reduce(SCALE).save(png, "PNG")
        return png.getvalue()


def draw_chart(course: Sequence[Relationship]) -> bytes:
    """A PNG of the values in order, oldest first."""
    course = list(course) * (2 if len(course) == 1 else 1)
    xs = [LEFT + (RIGHT - LEFT) * at / (len(course) - 1) for at in range(len(course))]
    canvas = Canvas()
    for value in range(0, 101, 25):
        canvas.line([(LEFT, _y(value)), (RIGHT, _y(value))], GRID, 1)
        canvas.text(LEFT - 12, _y(value), str(value), MUTED, "rm")
    canvas.text(LEFT, BOTTOM + 14, "first scene", MUTED, "la")
    canvas.text(RIGHT, BOTTOM + 14, "now", MUTED, "ra")
    _mark_chapters(canvas, xs, course)
    for measure in MEASURES:
        points = [(x, _y(bond.measures[measure])) for x, bond in zip(xs, course, strict=True)]
        canvas.line(points, COLOURS[measure], WIDTHS[measure])
    for measure, y in _label_heights(course[-1]).items():
        label = f"{measure} {course[-1].measures[measure]}"
        canvas.text(RIGHT + 16, y, label, COLOURS[measure], "lm")
    return canvas.png()


def _y(value: float) -> float:
    return BOTTOM - (BOTTOM - TOP) * value / 100


def _mark_chapters(canvas: Canvas, xs: Sequence[float], course: Sequence[Relationship]) -> None:
    free_from = 0.0
    for x, (before, after) in zip(xs[1:], pairwise(course), strict=True):
        if after.chapter != before.chapter:
            canvas.line([(x, TOP - 8), (x, BOTTOM)], MUTED, 1)
            if x >= free_from:
                canvas.text(x, TOP - 16, f"ch. {after.chapter}", MUTED, "ms")
                free_from = x + 2.6 * TEXT


def _label_heights(bond: Relationship) -> dict[str, float]:
    """Each beside the end of its line, unless it has to make room for another."""
    gap, heights, floor = TEXT + 6, {}, float(BOTTOM)
    lowest_first = sorted(MEASURES, key=bond.measures.__getitem__)
    for below, measure in enumerate(lowest_first):
        ceiling = TOP + gap * (len(MEASURES) - 1 - below)
        heights[measure] = min(floor, max(ceiling, _y(bond.measures[measure])))
        floor = heights[measure] - gap
    return heights


# The font that comes with Pillow. It has little beyond ASCII, so check names before drawing.


def font(size: int) -> Font:
    """A new one each time, since threads must not share one."""
    return ImageFont.load_default(size)


def drawable(name: str) -> str:
    """The name without the accents and symbols that would be boxes; blank if a letter would be."""
    kept = []
    for character in unicodedata.normalize("NFKD", name):
        if _has_glyph(character):
            kept.append(character)
        elif character.isalnum():
            return ""
        elif not unicodedata.combining(character):
            kept.append("-" if unicodedata.category(character) == "Pd" else " ")
    return " ".join("".join(kept).split())


def fitted(text: str, face: Font, width: float) -> str:
    if face.getlength(text) <= width:
        return text
    while text and face.getlength(f"{text}…") > width:
        text = text[:-1].rstrip()
    return f"{text}…"


@lru_cache(maxsize=4096)
def _has_glyph(character: str) -> bool:
    if not character.isprintable() or unicodedata.category(character).startswith("M"):
        return False
    face = font(16)
    return bytes(face.getmask(character)) != bytes(face.getmask("\uffff"))


# A server's use, day by day. It holds no user's text, and is sized to be read on a phone.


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
        canvas.text(USAGE_LEFT, top - 16, title, colour, "ls")
        _draw_bars(canvas, top, values, colour)
    for at, day in list(enumerate(days))[::-7]:
        last = at == len(days) - 1
        x, label = _x(at, len(days)), "today" if last else f"{day.day} {day:%b}"
        canvas.line([(x, bottom), (x, bottom + 8)], MUTED, 1)
        canvas.text(x - 8 * last, bottom + 12, label, MUTED, "ma")
    return canvas.png()


def _x(at: int, count: int) -> float:
    return USAGE_LEFT + (USAGE_RIGHT - USAGE_LEFT) * (at + 0.5) / count


def _draw_bars(canvas: Canvas, top: float, values: Sequence[float], colour: str) -> None:
    most, bottom = _rounded_up(max(values) or 1000), top + BARS
    for share in (0, 0.5, 1):
        y = bottom - BARS * share
        canvas.line([(USAGE_LEFT, y), (USAGE_RIGHT, y)], GRID, 1)
        canvas.text(USAGE_LEFT - 10, y, _short(most * share), MUTED, "rm")
    for at, value in enumerate(values):
        if value:
            x, height = _x(at, len(values)), max(2, BARS * value / most)
            canvas.line(
                [(x, bottom), (x, bottom - height)],
                colour,
                0.7 * (USAGE_RIGHT - USAGE_LEFT) / len(values),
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
