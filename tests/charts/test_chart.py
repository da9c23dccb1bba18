import io

import pytest
from PIL import Image, ImageColor

from bot.charts import charts
from bot.domain.relationships import Pair, Relationship

START = Relationship(pair=Pair(1, 0, 1))


def heights(course, measure, x):
    image = Image.open(io.BytesIO(charts.draw_chart(course)))
    colour = ImageColor.getrgb(charts.COLOURS[measure])
    return [y for y in range(image.height) if image.getpixel((x, y)) == colour]


def test_a_rising_value_is_drawn_rising():
    course = [START, START.but(trust=90, chapter=2)]
    early, late = (heights(course, "trust", x) for x in (charts.LEFT + 50, charts.RIGHT - 50))
    assert max(late) < min(early)


@pytest.mark.parametrize("value", [0, 100])
def test_equal_values_hide_no_line(value):
    course = [START.but(warmth=value, trust=value, tension=value)]
    assert all(heights(course, measure, 300) for measure in charts.COLOURS)
