"""How quickly a character answers in a live call, and how quickly it gives way.

The real bot process is called through the simulator's voice server, with real encryption, Opus,
recognition and synthesis. Every time is taken outside the bot. The player's speech is recorded
beforehand with Piper, unless --recordings names a folder of other people's.
"""

import argparse
import asyncio
import itertools
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from rich.console import Console
from rich.table import Table
from running_bot import DiscordSim, ModelSim, Reply, Request, running_bot

from bot.domain.cards import Voice
from bot.domain.speech import HEARING_RATE, Audio, next_clause
from bot.providers.speech import codecs
from bot.providers.speech.service import open_speech
from bot.settings import Settings

SCRIPT = yaml.safe_load(Path(__file__).with_name("voice_script.yaml").read_text())
VOICES = [Voice(name=f"en_US-{name}-medium") for name in ("john", "kristin", "norman")]
FIRST_TOKEN, TOKENS_A_SECOND = 0.2, 40
PAUSES = (0.3, 0.5, 0.9, 1.2)
TYPED, TYPED_REPLY = "This is typed.", SCRIPT["long_reply"]
AUDIBLE = 0.05  # of a recording's peak
STAGES = ("Recognition and prompt", "Model, to its first clause", "Synthesis and sending", "In all")


def trimmed(audio: Audio) -> Audio:
    """So that a recording begins and ends with its speech."""
    samples = np.frombuffer(audio.samples, "<i2")
    level = np.abs(samples.astype(float))
    audible = np.flatnonzero(level > AUDIBLE * level.max())
    return Audio(samples[audible[0] : audible[-1] + 1].tobytes())


@dataclass
class Recordings:
    sentences: list[Audio]
    interruptions: list[Audio]
    halves: list[list[Audio]]


async def record(files: Sequence[bytes]) -> Recordings:
    async with open_speech(Settings(voice=True)) as speech:
        await speech.prepare_hearing()
        voices = itertools.cycle(VOICES)

        async def spoken(*texts: str) -> list[Audio]:
            voice = next(voices)
            return [trimmed(await speech.say(text, voice, HEARING_RATE)) for text in texts]

        sentences = [(await spoken(line.replace(" |", "")))[0] for line in SCRIPT["said"]]
        interruptions = [(await spoken(line))[0] for line in SCRIPT["interruptions"]]
        halves = [await spoken(*line.split("|")) for line in SCRIPT["said"] if "|" in line]
    if files:
        sentences = interruptions = [trimmed(await codecs.decode(data, 30)) for data in files]
    return Recordings(sentences, interruptions, halves)


@dataclass
class Session:
    """A call in one thread, and a typed story in another."""

    discord: DiscordSim
    model: ModelSim
    player: Any
    typist: Any
    caller: Any = None
    reply: str = ""
    threads: list[Any] = field(default_factory=list)

    def answer(self, request: Request) -> Reply:
        text = TYPED_REPLY if TYPED in request.text else self.reply
        return Reply(text, first_token=FIRST_TOKEN, chunks_a_second=TOKENS_A_SECOND)

    def latest_request(self, *, typed: bool) -> Request:
        return next(
            r for r in reversed(self.model.requests) if r.streamed and (TYPED in r.text) == typed
        )

    async def say(self, audio: Audio, reply: str) -> tuple[float, float]:
        """Returns when the speech ended, and when the answer was first heard."""
        self.reply = reply
        spoken = await self.caller.speak(audio)
        return spoken.ended_at, await self.caller.hears(spoken.ended_at)

    async def finished(self) -> None:
        thread = self.threads[0]
        await self.discord.until(lambda: thread.messages[-1].buttons)
        await self.caller.quiet(0.4)

    async def exchange(self, audio: Audio, reply: str) -> list[float]:
        ended, heard = await self.say(audio, reply)
        await self.finished()
        request = self.latest_request(typed=False)
        clause = request.sent_at[_chunks_in_first_clause(reply) - 1]
        return [request.at - ended, clause - request.at, heard - clause, heard - ended]

    async def converse(self, script: Sequence[tuple[Audio, str]]) -> list[list[float]]:
        return [await self.exchange(*line) for line in script]

    async def talk_over(self, audio: Audio) -> float:
        self.reply, since = SCRIPT["long_reply"], time.monotonic()
        await self.player.say(self.threads[0], "Tell me about the boat.")
        await self.caller.hears(since)
        await asyncio.sleep(0.6)
        self.reply = "Very well."
        spoken = await self.caller.speak(audio)
        during = [f.at for f in self.caller.heard if f.loud and f.at < spoken.ended_at + 0.3]
        await self.caller.hears(spoken.ended_at + 0.3)
        await self.finished()
        return max(0, during[-1] + 0.02 - spoken.started_at)  # to the end of that frame

    async def pause_ends_turn(self, halves: Sequence[Audio], seconds: float) -> bool:
        before, gap = self.transcripts(), bytes(2 * int(seconds * HEARING_RATE))
        await self.say(Audio(gap.join(half.samples for half in halves)), "Very well.")
        await self.finished()
        return self.transcripts() - before > 1

    def transcripts(self) -> int:
        return sum(message.content.startswith("🎤") for message in self.threads[0].messages)

    async def typed_exchange(self) -> float:
        """The time that it takes beyond the model's own."""
        thread, began = self.threads[1], time.monotonic()
        await self.typist.say(thread, TYPED)
        await self.discord.until(lambda: thread.messages[-1].content == TYPED_REPLY)
        request, shown = self.latest_request(typed=True), thread.messages[-1].shown_at[-1]
        await asyncio.sleep(1.3)
        return shown - began - (request.sent_at[-1] - request.at)

    async def type_until(self, call: asyncio.Task[Any]) -> list[float]:
        added = []
        while not call.done():
            added.append(await self.typed_exchange())
        return added


def _chunks_in_first_clause(reply: str) -> int:
    chunks = Reply(reply).chunks
    for count in range(1, len(chunks)):
        if next_clause("".join(chunks[:count]), 0, 0, narrate=False, finished=False):
            return count
    return len(chunks)


def wav_files(folder: str) -> list[bytes]:
    if not (paths := sorted(Path(folder).rglob("*.wav"))):
        raise argparse.ArgumentTypeError(f"{folder} holds no WAV file")
    return [path.read_bytes() for path in paths]


def milliseconds(seconds: Sequence[float], percentile: int) -> int:
    return round(1000 * float(np.percentile(seconds, percentile)))


async def measure(options: argparse.Namespace) -> dict[str, Any]:
    recordings = await record(options.recordings)
    lines = zip(itertools.cycle(recordings.sentences), itertools.cycle(SCRIPT["replies"]))
    script = list(itertools.islice(lines, options.turns))
    async with DiscordSim() as discord, ModelSim() as model:
        guild = discord.add_guild("Tavern")
        channel, room = guild.add_channel("general"), guild.add_channel("Booth", kind="voice")
        session = Session(discord, model, guild.add_member("ann"), guild.add_member("ben"))
        model.reply_with = session.answer
        settings = {"GREENROOM_VOICE": "true", "GREENROOM_RATE_BURST": "10000"}
        async with running_bot(discord, model, settings):
            for person in (session.player, session.typist):
                await person.command(channel, "play", character=options.character)
            session.threads = channel.threads
            session.caller = await session.player.join_voice(room)
            alone = [await session.typed_exchange() for _ in range(options.turns // 2 + 1)]

            joined = await session.player.command(session.threads[0], "voice call")
            await session.player.click(joined.message, "Hear me")
            await room.voice.secured()
            talking = asyncio.create_task(session.converse(script))
            beside, turns = await session.type_until(talking), talking.result()
            cutting = itertools.islice(
                itertools.cycle(recordings.interruptions), options.turns // 2
            )
            silences = [await session.talk_over(audio) for audio in cutting]
            ended = {
                pause: [await session.pause_ends_turn(each, pause) for each in recordings.halves]
                for pause in options.pauses
            }
    stages = dict(zip(STAGES, zip(*turns, strict=True), strict=True))
    return {"stages": stages, "silences": silences, "ended": ended, "text": (alone[1:], beside)}


def report(stages: Any, silences: Any, ended: Any, text: Any) -> None:
    table = Table("", "p50 ms", "p95 ms", "Tries", title="From the end of speech")
    others = {
        "Talking over it to silence": silences,
        "Added to a typed reply, with no call": text[0],
        "Added to a typed reply, during the call": text[1],
    }
    for name, seconds in (stages | others).items():
        figures = (milliseconds(seconds, 50), milliseconds(seconds, 95), len(seconds))
        table.add_row(name, *map(str, figures), end_section=name == STAGES[-1])
    pauses = Table("Pause in mid-sentence", "Taken for the end")
    for pause, outcomes in ended.items():
        pauses.add_row(f"{pause * 1000:.0f} ms", f"{sum(outcomes)} of {len(outcomes)}")
    Console().print(table, pauses)
    result = {
        "p50_ms": milliseconds(stages[STAGES[-1]], 50),
        "p95_ms": milliseconds(stages[STAGES[-1]], 95),
        "barge_in_ms": milliseconds(silences, 50),
        "barge_in_p95_ms": milliseconds(silences, 95),
        "pauses_taken_for_the_end": {pause: np.mean(each) for pause, each in ended.items()},
        "text_added_p50_ms": dict(
            zip(("alone", "in_call"), [milliseconds(t, 50) for t in text], strict=True)
        ),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=22)
    parser.add_argument("--pauses", type=float, nargs="*", default=PAUSES, help="in seconds")
    parser.add_argument(
        "--recordings", type=wav_files, help="a folder of WAV files, a sentence each"
    )
    parser.add_argument("--character", default="Maud")
    report(**asyncio.run(measure(parser.parse_args())))
