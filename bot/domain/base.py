import random
import threading
import time

MARK_BITS = 12

_lock = threading.Lock()
_last = 0
_mark = random.getrandbits(MARK_BITS)


def mark_ids(mark: int) -> None:
    """Processes with different marks never make the same id. Chance alone would, under load."""
    global _mark
    _mark = mark


def new_id() -> int:
    """A 63-bit id that sorts by time: milliseconds, a count within one, and the process's mark."""
    global _last
    with _lock:
        _last = max(_last + 1, time.time_ns() // 1_000_000 << 8)
        return _last << MARK_BITS | _mark
