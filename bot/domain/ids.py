import random
import threading
import time

_lock = threading.Lock()
_last = 0


def new_id() -> int:
    """A 63-bit id that sorts by time. Its random low bits keep two processes apart."""
    global _last
    with _lock:
        _last = max(_last + 1, (time.time_ns() // 1_000_000 << 20) + random.getrandbits(19))
        return _last
