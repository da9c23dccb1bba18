"""Turn-taking, with sound whose speech is marked so that the pauses are exact."""

import asyncio
from contextlib import asynccontextmanager

import pytest

from bot.domain.speech import Audio
from bot.engine.calls import listen as rules
from bot.engine.calls.listen import SpeechListener

WINDOW = 1024


class Marks:
    async def hear(self, samples):
        return [float(any(samples[at : at + WINDOW])) for at in range(0, len(samples), WINDOW)]


class Listener:
    """Each run of a byte is the word at that index."""

    def __init__(self, *vocabulary):
        self.vocabulary, self.turns, self.recognised = vocabulary, [], []
        self.events = asyncio.Queue()
        self.listener = SpeechListener(Marks, self.take_floor)

    @asynccontextmanager
    async def take_floor(self):
        self.turns.append([])
        yield self
        self.events.put_nowait("closed")

    async def recognise(self, audio):
        self.recognised.append(audio.seconds)
        self.events.put_nowait("recognised")
        return " ".join(self.vocabulary[byte - 1] for byte in dict.fromkeys(audio.samples) if byte)

    async def hand_over(self, words):
        if words not in self.turns[-1]:
            self.turns[-1].append(words)

    def say(self, word, windows=10):
        self.listener.feed(Audio(bytes([self.vocabulary.index(word) + 1]) * WINDOW * windows))

    async def then(self, event):
        while await self.events.get() != event:
            pass


@pytest.fixture
async def listen():
    tasks = []

    def listen(*vocabulary):
        listener = Listener(*vocabulary)
        tasks.append(asyncio.create_task(listener.listener.listen()))
        return listener

    yield listen
    for task in tasks:
        task.cancel()


async def test_words_go_in_during_the_pause_and_grow_if_the_speaker_goes_on(listen):
    listener = listen("Go north.", "Then east.")
    listener.say("Go north.")
    await listener.then("recognised")
    assert listener.turns == [["Go north."]]
    listener.say("Then east.")
    await listener.then("closed")
    listener.say("Then east.")
    await listener.then("closed")
    assert listener.turns == [["Go north.", "Go north. Then east."], ["Then east."]]


async def test_half_a_sentence_waits_but_is_not_lost(listen):
    listener = listen("I want the.")
    listener.say("I want the.")
    await listener.then("recognised")
    assert listener.turns == [[]]
    await listener.then("closed")
    assert listener.turns == [["I want the."]]


async def test_a_long_speech_is_recognised_once_as_it_goes(listen):
    listener = listen("A long tale.", "Done.")
    listener.say("A long tale.", windows=200)
    await listener.then("recognised")
    listener.say("Done.")
    await listener.then("closed")
    assert listener.turns[0][-1] == "A long tale. Done."
    assert listener.recognised == [6.4, 0.32]


async def test_a_click_takes_no_floor_and_a_hum_makes_no_turn(listen):
    listener = listen("Mm-hmm.")
    listener.listener.feed(Audio(b"\1" * WINDOW * (rules.ONSET_WINDOWS - 1) + bytes(WINDOW)))
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    assert listener.turns == []
    listener.say("Mm-hmm.")
    await listener.then("closed")
    assert listener.turns == [[]]
