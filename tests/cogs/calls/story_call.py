"""A story, a voice channel, and people who speak in it with a synthetic voice."""

import re
import time

from bot.domain.cards import Voice
from bot.domain.speech import HEARING_RATE, Audio

PLAYERS_VOICE = Voice(name="en_US-john-medium")


def silence(seconds):
    return Audio(bytes(2 * int(seconds * HEARING_RATE)))


def joined(*parts):
    return Audio(b"".join(part.samples for part in parts))


def words(text):
    return re.findall(r"[a-z']+", text.lower())


def mostly(heard, said):
    """Recognition is real, so one word in five may differ."""
    return sum(word in words(heard) for word in words(said)) >= 0.8 * len(words(said))


class StoryCall:
    def __init__(self, server, thread, room):
        self.server, self.thread, self.room = server, thread, room
        self.until = server.discord.until

    async def voice(self, text):
        return await self.server.engine.speech.say(text, PLAYERS_VOICE, HEARING_RATE)

    async def call(self, person=None, agree=True):
        person = person or self.server.alice
        caller = await person.join_voice(self.room)
        await self.sees(person)
        answer = await person.command(self.thread, "voice call")
        assert "I have joined" in answer.text, answer.text
        await self.room.voice.secured()
        if agree:
            await person.click(answer.message, "Hear me")
        return caller

    async def sees(self, person):
        """Waits until the bot has been told that they are in the voice channel."""
        channel = self.server.client.get_channel(self.room.id)
        await self.until(lambda: person.id in channel.voice_states)

    async def exchange(self, caller, said, reply, **network):
        """Returns what came back, as the recogniser hears it."""
        self.server.model.reply_with, since = reply, time.monotonic()
        await caller.speak(await self.voice(said), **network)
        await caller.hears(since)
        await self.server.settled(self.thread)
        await caller.quiet(0.2)
        return await self.server.engine.speech.transcribe(caller.audio(since))

    async def told(self, text, count=1):
        await self.until(lambda: self.thread.transcript().count(text) >= count)

    @property
    def transcripts(self):
        return [each for each in self.thread.messages if each.content.startswith("🎤")]
