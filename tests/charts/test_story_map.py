import io

import pytest
from PIL import Image

from bot.charts.charts import drawable
from bot.charts.story_map import MARGIN, PAPER, WIDTH, MapStop, Mark, draw_map


def drawn(name):
    start = MapStop(Mark.START, "", 0, None, 0, None, True)
    return draw_map([start, MapStop(Mark.CHECKPOINT, name, 10_000, 1, 1, 0, False)])


@pytest.mark.parametrize(
    ("name", "shown"),
    [("Café 🌙 — late", "Cafe - late"), ("桜の下で", ""), ("Before Москва", ""), ("It’s", "It’s")],
)
def test_only_what_the_font_has_is_drawn(name, shown):
    assert drawable(name) == shown


def test_a_name_in_another_script_gives_way_to_the_kind_of_mark():
    assert drawn("桜の下で") == drawn("قبل العاصفة") != drawn("Harbour")


def test_a_long_name_stays_inside_the_picture():
    image = Image.open(io.BytesIO(drawn("W" * 80)))
    edge = image.crop((WIDTH - MARGIN + 2, 0, WIDTH, image.height))
    assert edge.tobytes() == Image.new("RGB", edge.size, PAPER).tobytes()
