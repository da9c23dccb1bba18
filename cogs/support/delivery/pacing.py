"""How often a reply may be edited while it streams."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from cogs.support.delivery.places import Place

# A webhook is reported to allow five requests in two seconds. Two streams at the default interval
# use two thirds of that, which leaves room for new posts and final edits.
STREAMS_AT_FULL_PACE = 2


class Pacer:
    """The threads of one channel share its webhook, so their streams slow down together."""

    def __init__(self, edit_interval: float) -> None:
        self._edit_interval = edit_interval
        self._streams: Counter[int] = Counter()

    @contextmanager
    def streaming(self, place: Place) -> Iterator[None]:
        key = _key(place)
        self._streams[key] += 1
        try:
            yield
        finally:
            self._streams[key] -= 1
            if not self._streams[key]:
                del self._streams[key]

    def interval(self, place: Place) -> float:
        return self._edit_interval * max(1, self._streams[_key(place)] / STREAMS_AT_FULL_PACE)


def _key(place: Place) -> int:
    return (place.home or place.channel).id
