"""Turns datagrams into the sound of each speaker who may be heard."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from bot.domain.speech import Audio
from bot.errors import log_fault
from cogs.calls import codec
from cogs.calls.codec import SEQUENCES

log = logging.getLogger(__name__)

GAP_SECONDS = 0.06
MOST_WAITING = 16
LONGEST_LAG = 500  # A frame further behind than this means that the sender started counting anew.

MOST_CONCEALED = 5  # frames for one gap
MOST_PARKED = 200
PARKED_SECONDS = 1.0


class Keys(Protocol):
    @property
    def transport_key(self) -> bytes: ...

    def decrypt(self, user_id: int, payload: bytes) -> bytes | None: ...


class Receiver:
    def __init__(self, keys: Keys) -> None:
        self._keys = keys
        self._heard: frozenset[int] = frozenset()
        self._on_audio: Callable[[int, Audio], None] = lambda user_id, audio: None
        self._users: dict[int, int] = {}  # by SSRC
        self._streams: dict[int, _Stream] = {}  # by user
        # Packets can overtake the websocket's news of their speaker, or of their key.
        self._parked: deque[tuple[float, codec.Packet]] = deque(maxlen=MOST_PARKED)

    def listen(self, to: frozenset[int], on_audio: Callable[[int, Audio], None]) -> None:
        if to != self._heard:
            self._parked.clear()  # They may be from before their speaker agreed.
        self._heard, self._on_audio = to, on_audio
        for user_id in self._streams.keys() - to:
            self._streams.pop(user_id).close()

    def introduce(self, user_id: int, ssrc: int) -> None:
        if self._users.get(ssrc) != user_id:
            self.forget(user_id)
            self._users[ssrc] = user_id

    def forget(self, user_id: int) -> None:
        self._users = {ssrc: user for ssrc, user in self._users.items() if user != user_id}
        if stream := self._streams.pop(user_id, None):
            stream.close()

    def reset(self) -> None:
        self._users.clear()
        self._parked.clear()
        while self._streams:
            self._streams.popitem()[1].close()

    def receive(self, datagram: bytes) -> None:
        if self._heard and (packet := codec.parse(datagram)):
            self._take(time.monotonic(), packet)

    def retry_parked(self) -> None:
        parked = list(self._parked)
        self._parked.clear()
        for arrived, packet in parked:
            if time.monotonic() - arrived < PARKED_SECONDS:
                self._take(arrived, packet)

    def _take(self, arrived: float, packet: codec.Packet) -> None:
        user_id = self._users.get(packet.ssrc)
        if user_id is None:
            self._parked.append((arrived, packet))
            return
        stream = self._streams.get(user_id)
        if user_id not in self._heard or (stream and not stream.wants(packet.sequence)):
            return
        payload = packet.open(self._keys.transport_key)
        if payload is None:
            return
        # Bare padding and silence frames are never encrypted, and only keep their place in line.
        soundless = payload in (b"", codec.SILENCE)
        frame = payload if soundless else self._keys.decrypt(user_id, payload)
        if frame is None:
            self._parked.append((arrived, packet))
        elif stream or not soundless:
            (stream or self._open_stream(user_id, packet.sequence)).add(packet.sequence, frame)

    def _open_stream(self, user_id: int, sequence: int) -> "_Stream":
        self._streams[user_id] = _Stream(sequence, partial(self._deliver, user_id))
        return self._streams[user_id]

    def _deliver(self, user_id: int, audio: Audio) -> None:
        try:
            self._on_audio(user_id, audio)
        except Exception as error:
            log_fault(log, "Taking in a caller's sound failed", error)


class _Stream:
    """One speaker's frames, put in order and decoded."""

    def __init__(self, first_sequence: int, deliver: Callable[[Audio], None]) -> None:
        self._buffer = JitterBuffer(first_sequence)
        self._decoder = codec.Decoder()
        self._deliver = deliver
        self._timer: asyncio.TimerHandle | None = None
        self._closed = False

    def wants(self, sequence: int) -> bool:
        return self._buffer.wants(sequence)

    def add(self, sequence: int, frame: bytes) -> None:
        self._buffer.add(sequence, frame, time.monotonic())
        self._release()

    def close(self) -> None:
        self._closed = True
        if self._timer:
            self._timer.cancel()

    def _release(self) -> None:
        if self._timer:
            self._timer.cancel()
        now = time.monotonic()
        for lost, frame in self._buffer.release(now):
            if samples := self._decode(min(lost, MOST_CONCEALED), frame):
                self._deliver(Audio(samples))
            if self._closed:  # by the listener, just now
                return
        if (deadline := self._buffer.deadline) is not None:
            self._timer = asyncio.get_running_loop().call_later(deadline - now, self._release)

    def _decode(self, lost: int, frame: bytes) -> bytes:
        concealed = self._decoder.conceal(lost, frame) if lost else b""
        return concealed + (self._decoder.decode(frame) if frame else b"")


class Released(NamedTuple):
    lost_before: int
    frame: bytes


class _Waiting(NamedTuple):
    arrived: float
    frame: bytes


class JitterBuffer:
    """Puts one speaker's frames in order, with no delay unless one is missing."""

    def __init__(self, first_sequence: int) -> None:
        self._next = first_sequence
        self._waiting: dict[int, _Waiting] = {}

    @property
    def deadline(self) -> float | None:
        """When to stop waiting for a missing frame, if one is missing."""
        return min((each.arrived + GAP_SECONDS for each in self._waiting.values()), default=None)

    def wants(self, sequence: int) -> bool:
        """False for a duplicate, and for a frame that comes too late."""
        return sequence not in self._waiting and self._ahead(sequence) < SEQUENCES - LONGEST_LAG

    def add(self, sequence: int, frame: bytes, now: float) -> None:
        if self.wants(sequence):
            self._waiting[sequence] = _Waiting(now, frame)

    def release(self, now: float) -> list[Released]:
        released = []
        while (deadline := self.deadline) is not None:
            sequence = min(self._waiting, key=self._ahead)
            lost = self._ahead(sequence)
            if lost and now < deadline and len(self._waiting) <= MOST_WAITING:
                break
            released.append(Released(lost, self._waiting.pop(sequence).frame))
            self._next = sequence + 1
        return released

    def _ahead(self, sequence: int) -> int:
        return (sequence - self._next) % SEQUENCES
