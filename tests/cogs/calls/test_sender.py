"""The sender's queue and clock, frame by frame."""

import asyncio
import time

import pytest

from bot.domain.speech import Audio
from cogs.calls import sender as sending
from cogs.calls.codec import FRAME_SECONDS, SILENCE


class Outlet:
    def __init__(self):
        self.secured, self.speaking = True, False
        self.frames, self.times = [], []
        self.stopped = asyncio.Event()

    async def set_speaking(self, speaking):
        self.speaking = speaking
        self.stopped.clear() if speaking else self.stopped.set()

    def send_frame(self, frame):
        if self.secured:
            self.frames.append(frame if self.speaking else None)
            self.times.append(time.monotonic())

    @property
    def pattern(self):
        return "".join({SILENCE: ".", None: "?"}.get(frame, "S") for frame in self.frames)


@pytest.fixture
def outlet():
    return Outlet()


@pytest.fixture
async def sender(outlet):
    sender = sending.Sender(outlet)
    yield sender
    sender.close()


def sound(frames):
    return Audio(b"\x00\x10" * round(960 * frames), 48_000)


async def test_sound_starts_at_once_and_clips_share_a_frame(sender, outlet):
    clips = [sender.enqueue(sound(frames)) for frames in (1.5, 0, 0.25, 1.25)]
    await asyncio.sleep(0)
    assert outlet.pattern == "S"
    await outlet.stopped.wait()
    assert outlet.pattern == "SSS....."
    assert [clip.seconds_played for clip in clips] == [0.03, 0, 0.005, 0.025]


async def test_a_hold_keeps_the_place_and_a_hush_drops_the_rest(sender, outlet):
    first, second = sender.enqueue(sound(2)), sender.enqueue(sound(50))
    await first.started()
    sender.hold(True)
    await outlet.stopped.wait()
    assert (outlet.pattern, first.seconds_played) == ("S.....", 0.02)
    sender.hold(False)
    await first.ended()
    sender.hush()
    await asyncio.gather(second.started(), second.ended(), outlet.stopped.wait())
    assert (outlet.pattern, second.seconds_played) == ("S.....S.....", 0)


async def test_a_stall_is_not_followed_by_a_burst(sender, outlet):
    clip = sender.enqueue(sound(8))
    await clip.started()
    time.sleep(0.2)
    await clip.ended()
    assert outlet.times[7] - outlet.times[0] > 0.2 + 4 * FRAME_SECONDS


async def test_sound_that_cannot_go_out_is_dropped_unless_held(sender, outlet, monkeypatch):
    monkeypatch.setattr(sending, "STUCK_SECONDS", 0.03)
    outlet.secured = False
    sender.hold(True)
    clip = sender.enqueue(sound(5))
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(clip.started(), 0.15)
    sender.hold(False)
    await clip.ended()
    assert (outlet.frames, clip.seconds_played) == ([], 0)


async def test_the_queue_is_bounded_and_takes_one_rate(sender, monkeypatch):
    monkeypatch.setattr(sending, "MOST_QUEUED_SECONDS", 0.1)
    fits, surplus = sender.enqueue(sound(4)), sender.enqueue(sound(2))
    await asyncio.gather(fits.ended(), surplus.ended())
    assert (fits.seconds_played, surplus.seconds_played) == (0.08, 0)
    with pytest.raises(ValueError, match="48000 Hz"):
        sender.enqueue(Audio(bytes(640), 16_000))
