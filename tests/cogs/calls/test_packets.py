"""The parts of the transport that need no server: packets, their order and the codec."""

import struct

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nacl.secret import Aead

from cogs.calls import codec
from cogs.calls.receiver import GAP_SECONDS, MOST_WAITING, JitterBuffer

KEY = bytes(range(32))
seeded = settings(deadline=None, derandomize=True, max_examples=60)


def datagram(payload, csrcs=0, extension=None, padding=b""):
    flags = 0x80 | csrcs | (0x20 if padding else 0) | (0 if extension is None else 0x10)
    header = struct.pack(">BBHII", flags, 0x80 | 120, 7, 0, 99) + b"csrc" * csrcs
    if extension is not None:
        header += struct.pack(">HH", 0xBEDE, extension)
    body = b"extn" * (extension or 0) + payload + padding
    return header + Aead(KEY).encrypt(body, header, b"1234" + bytes(20)).ciphertext + b"1234"


@seeded
@given(st.binary(), st.integers(0, 15), st.none() | st.integers(0, 9), st.integers(0, 255))
def test_the_payload_is_found_whatever_surrounds_it(payload, csrcs, extension, padded):
    packet = codec.parse(datagram(payload, csrcs, extension, bytes([padded]) * padded))
    assert (packet.ssrc, packet.sequence, packet.open(KEY)) == (99, 7, payload)


def test_damaged_packets_give_nothing():
    whole = datagram(b"sound", csrcs=2, extension=1)
    cut = [whole[:size] for size in range(len(whole))]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(len(whole))]
    for damaged in [*cut, *flipped, datagram(b"sound", padding=b"\xff")]:
        packet = codec.parse(damaged)
        assert packet is None or packet.open(KEY) is None


@pytest.mark.parametrize("start", [b"\x81\xc9", b"\x80\xc8", b"\x90\x65", b"\x00\x78"])
def test_rtcp_video_and_junk_are_not_audio(start):
    assert codec.parse(start + bytes(60)) is None


def test_sent_counters_wrap_but_the_nonce_does_not():
    first, again = (codec.seal(b"sound", KEY, 5, count, 2**32 + 1) for count in (3, 65536 + 3))
    assert first[:12] == again[:12] and first[-4:] != again[-4:]
    assert codec.parse(again).open(KEY) == b"sound"


def feed(buffer, sequences, now=0.0):
    released = []
    for sequence in sequences:
        buffer.add(sequence % 65536, sequence, now)
        released += buffer.release(now)
    return released


def test_frames_in_order_are_not_delayed_even_as_their_numbers_wrap():
    buffer = JitterBuffer(65534)
    for sequence in range(65534, 65540):
        assert feed(buffer, [sequence]) == [(0, sequence)]
        assert buffer.deadline is None


@seeded
@given(st.integers(65520, 65535), st.permutations([*range(10), 0, 4, 9]))
def test_shuffled_and_repeated_frames_come_out_once_in_order(first, order):
    released = feed(JitterBuffer(first), [first + step for step in order])
    assert released == [(0, first + step) for step in range(10)]


def test_a_gap_is_waited_for_briefly_and_its_latecomer_dropped():
    buffer = JitterBuffer(0)
    assert feed(buffer, [0, 3, 4]) == [(0, 0)]
    assert buffer.release(GAP_SECONDS * 0.9) == []
    assert buffer.release(buffer.deadline) == [(2, 3), (0, 4)]
    assert feed(buffer, [1, 5], now=1) == [(0, 5)]
    assert buffer.deadline is None


@pytest.mark.parametrize("jump", [2, 30_000, 60_000])
def test_the_buffer_is_bounded_and_follows_a_jump(jump):
    sequences = range(jump, jump + MOST_WAITING + 1)
    assert [frame for _, frame in feed(JitterBuffer(0), sequences)] == list(sequences)


def encoded(hertz):
    wave = (8000 * np.sin(2 * np.pi * hertz * np.arange(9600) / 48_000)).astype("<i2")
    encoder = codec.Encoder()
    return [encoder.encode(part.tobytes()) for part in np.split(wave, 10)]


def loudness(samples):
    return np.frombuffer(samples, "<i2").std()


def test_what_is_too_high_to_keep_is_filtered_out_rather_than_folded_down():
    low, high = (list(map(codec.Decoder().decode, encoded(hertz)))[-1] for hertz in (1000, 11_000))
    assert len(low) == len(high) == 640
    assert loudness(low) > 5000 and loudness(high) < 100


def test_sound_comes_back_at_full_strength_after_silence():
    frames, decoder = encoded(440), codec.Decoder()
    *_, back = map(decoder.decode, [*frames[:5], *[codec.SILENCE] * 5, frames[5]])
    assert loudness(back) > 4000


def test_lost_frames_are_concealed_and_a_damaged_one_is_skipped():
    frames, decoder = encoded(440), codec.Decoder()
    for frame in frames[:6]:
        decoder.decode(frame)
    assert decoder.decode(b"\xff\xff\xff") == b""
    guess = decoder.conceal(2, frames[8])
    assert len(guess) == 2 * 640 and loudness(guess) > 2000
