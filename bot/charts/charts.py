"""A relationship over time. It holds no user's text, and is sized to be read on a phone."""

import io
from collections.abc import Sequence
from itertools import pairwise

from PIL import Image, ImageDraw, ImageFont

from bot.domain.state_relationships import MEASURES, Relationship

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
