"""The socket that carries a call's sound, read on the event loop."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress

_LARGEST_DATAGRAM = 4096
_MOST_AT_ONCE = 32  # so that a flood leaves the loop time for other work


class Udp:
    def __init__(self, on_datagram: Callable[[bytes], None]) -> None:
        self.socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self.socket.setblocking(False)
        self._on_datagram = on_datagram
        self._loop = asyncio.get_running_loop()
        self._loop.add_reader(self.socket, self._read)

    def send(self, datagram: bytes) -> None:
        with suppress(OSError):  # Any datagram may be lost.
            self.socket.send(datagram)

    def close(self) -> None:
        if self.socket.fileno() >= 0:
            self._loop.remove_reader(self.socket)
            self.socket.close()

    def _read(self) -> None:
        for _ in range(_MOST_AT_ONCE):
            try:
                datagram = self.socket.recv(_LARGEST_DATAGRAM)
            except OSError:
                return
            self._on_datagram(datagram)
