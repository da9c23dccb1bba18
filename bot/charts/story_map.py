"""A story's branches and checkpoints, drawn to be read at a phone's width."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import accumulate

from PIL import Image, ImageDraw

from bot.charts.charts import drawable, fitted, font

WIDTH, MARGIN, LANE = 720, 24, 44
ROW, FORK_ROW, BADGE = 58, 34, 20
SCALE = 2  # drawn larger and reduced, since Pillow does not smooth shapes

PAPER, INK, FAINT = "#1e2124", "#f2f3f5", "#a3a9b2"
PATH, AWAY, SAVED, BRANCH = "#57d38c", "#646b75", "#f0c05a", "#8fb8ff"


class Mark(StrEnum):
    START = "The first scene"
    FORK = "Fork"
    HERE = "You are here"
    BRANCH = "Branch"
    CHECKPOINT = "Checkpoint"


@dataclass(frozen=True)
class MapStop:
    """One row of the map. The turns between two stops are only a line."""

    mark: Mark
    name: str
    depth: int
    number: int | None  # of those that have names
    lane: int
    after: int | None  # the index of the stop that leads to it
    on_path: bool


def draw_map(stops: Sequence[MapStop]) -> bytes:
    heights = [FORK_ROW if stop.mark is Mark.FORK else ROW for stop in stops]
    edges = list(accumulate(heights, initial=MARGIN))
    centres = [
        (SCALE * (MARGIN + BADGE + stop.lane * LANE), SCALE * (top + height // 2))
        for stop, top, height in zip(stops, edges, heights, strict=False)
    ]
    image = Image.new("RGB", (SCALE * WIDTH, SCALE * (edges[-1] + MARGIN)), PAPER)
    pen = ImageDraw.Draw(image)
    for stop, (x, y) in sorted(zip(stops, centres, strict=True), key=lambda pair: pair[0].on_path):
        if stop.after is not None:
            from_x, from_y = centres[stop.after]
            points = [(from_x, from_y), (from_x, max(from_y, y - (x - from_x))), (x, y)]
            pen.line(points, PATH if stop.on_path else AWAY, 5 * SCALE, joint="curve")
    for stop, centre in zip(stops, centres, strict=True):
        _badge(pen, stop, centre)
        _label(pen, stop, centre)
    out = io.BytesIO()
    image.reduce(SCALE).save(out, "PNG")
    return out.getvalue()


def _badge(pen: ImageDraw.ImageDraw, stop: MapStop, centre: tuple[int, int]) -> None:
    if stop.number is None:
        pen.circle(centre, 8 * SCALE, PATH if stop.on_path else AWAY)
        return
    (x, y), radius = centre, BADGE * SCALE
    if stop.mark is Mark.CHECKPOINT:
        pen.rounded_rectangle((x - radius, y - radius, x + radius, y + radius), 6 * SCALE, SAVED)
    else:
        pen.circle(centre, radius, PATH if stop.mark is Mark.HERE else BRANCH)
    pen.text(centre, str(stop.number), PAPER, font(25 * SCALE), "mm", stroke_width=1)


def _label(pen: ImageDraw.ImageDraw, stop: MapStop, centre: tuple[int, int]) -> None:
    large, small = font(29 * SCALE), font(24 * SCALE)
    left, right, y = centre[0] + (BADGE + 14) * SCALE, (WIDTH - MARGIN) * SCALE, centre[1]
    turn = f"turn {stop.depth:,}"
    pen.text((right, y), turn, FAINT, small, "rm")
    if stop.mark is Mark.FORK:
        return
    words = "" if stop.mark is Mark.HERE else drawable(stop.name)
    colour = PATH if stop.mark is Mark.HERE else INK if words else FAINT
    room = right - left - small.getlength(turn) - 16 * SCALE
    pen.text((left, y), fitted(words or stop.mark.value, large, room), colour, large, "lm")
