import pytest

from bot.domain.local_time import COMMON, local, zone_named, zones_like
from bot.errors import Refusal

WINTER, SUMMER = 1_799_064_000, 1_814_443_200  # noon UTC on 4 January and 1 July 2027


@pytest.mark.parametrize(
    ("typed", "stored", "winter", "summer"),
    [
        ("Europe/Berlin", "Europe/Berlin", "13:00", "14:00"),
        (" berlin ", "Europe/Berlin", "13:00", "14:00"),
        ("new york", "America/New_York", "07:00", "08:00"),
        ("EST", "America/New_York", "07:00", "08:00"),
        ("Pacific time", "America/Los_Angeles", "04:00", "05:00"),
        ("São Paulo", "America/Sao_Paulo", "09:00", "09:00"),
        ("UTC+2", "UTC+2", "14:00", "14:00"),
        ("gmt -03:30", "UTC-3:30", "08:30", "08:30"),
        ("+5.5", "UTC+5:30", "17:30", "17:30"),
        ("+0545", "UTC+5:45", "17:45", "17:45"),
        ("gmt+0", "UTC", "12:00", "12:00"),
        ("none", "", "12:00", "12:00"),
    ],
)
def test_a_zone_is_taken_as_people_type_it(typed, stored, winter, summer):
    assert zone_named(typed) == zone_named(stored) == stored
    assert [f"{local(at, stored):%H:%M}" for at in (WINTER, SUMMER)] == [winter, summer]


@pytest.mark.parametrize("typed", ["UTC+15", "-13", "Narnia", "../../etc/passwd", "x" * 5000])
def test_what_is_no_zone_is_refused(typed):
    with pytest.raises(Refusal, match="There is no time zone"):
        zone_named(typed)


def test_zones_are_suggested():
    assert zones_like("berl") == ["Europe/Berlin"] and zones_like("utc+2") == ["UTC+2"]
    assert [zone_named(each) for each in zones_like("")] == list(COMMON)
    with pytest.raises(Refusal, match="Did you mean Europe/Berlin"):
        zone_named("berl")
