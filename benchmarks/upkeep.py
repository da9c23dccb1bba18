"""How long one player's forgetting, erasing or deleting delays another player's replies.

The real bot process plays against the simulators, on a large SQLite database with one long story.
"""

import argparse
import asyncio
import json
import random
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from pace_server import POSTS, READING, REPLIES, SETTINGS
from rich.console import Console
from rich.table import Table
from running_bot import DiscordSim, ModelSim, Request, RunningBot, running_bot

from bot.domain.base import new_id
from bot.domain.realms import server_realm
from bot.domain.relationships import Pair, Shift
from bot.domain.state import Reading, State
from bot.domain.story_settings import StorySettings
from bot.domain.summaries import RUN, Span, Summary
from bot.domain.timelines import Timeline
from bot.domain.turns import Kind, Turn, TurnContent, first_turn, next_turn
from bot.store import inbox, states, summaries, timelines, trees, turns
from bot.store.db.interface import Writer
from bot.store.db.sqlite import FILE_NAME, open_database
from bot.store.inbox import InboxMessage
from bot.store.states import BeatState

FACT = "Ann keeps a ferret called Quillon."
FACT_EVERY = 10  # of Ann's posts
FILLER_TURNS, FILLER_BYTES = 400, 1200
GAP_SECONDS = 0.1  # between a reply and the next post
AFTER_SECONDS = 20  # in which records are folded again, and the index is rebuilt
DONE = ("Erased", "Deleted", "Forgotten")
_chance = random.Random(1)


def prose(texts: list[str], passages: int) -> str:
    return " ".join(_chance.choices(texts, k=passages))


def reading(request: Request) -> str:
    return json.dumps(READING) if "response_format" in request.body else READING["happened"]


async def grow(tx: Writer, timeline: Timeline, length: int) -> None:
    """Its two players post by turns. Every beat has been read and summarised."""
    head = await turns.get(tx, timeline.head_id)
    setup, grown = await turns.setup(tx, head.setup_id), []
    character = setup.cast[0]
    for number in range(length // 2):
        player = setup.players[number % 2]
        text = prose(POSTS, 3) + (f" {FACT}" if number % (2 * FACT_EVERY) == 0 else "")
        post = next_turn(head, TurnContent(Kind.POST, player.name, text, head.at, player.user_id))
        reply = TurnContent(
            Kind.REPLY, character.name, prose(REPLIES, 7), head.at, None, "", "", character.id
        )
        head = next_turn(
            post, reply, carried=post.carried.but(window_start=max(0, post.depth - 20))
        )
        grown += [post, head]
        incoming = InboxMessage(number + 1, timeline.id, player.user_id, "", "", head.at, post.id)
        await inbox.add(tx, incoming, inbox.Stage.CLOSED)
    await turns.add(tx, grown)
    await tx.run("UPDATE turns SET written_in = ? WHERE story_id = ?", timeline.id, head.story_id)
    timeline = await timelines.move(tx, timeline, head)

    shifts = [Shift(pair=Pair.of(each, character.id), warmth=1) for each in setup.players]
    state, starts = State(), []
    for last in await turns.on_path(tx, timeline.id, 0, head.depth):
        if last.closes_beat:
            reading = Reading(depth=last.beat_start, happened=prose(POSTS, 1), shifts=shifts)
            state = reading.applied_to(state)
            await states.save_all(tx, [BeatState(last, False, reading.to_json(), state.to_json())])
            starts.append(last.beat_start)
            for level in (n for n in range(8) if len(starts) % RUN**n == 0):
                first = starts[-(RUN**level)]
                told = Summary(Span(level, last.beat), last.id, first, last.depth, reading.happened)
                await summaries.add(tx, last.story_id, told)


async def add_filler(tx: Writer, like: Timeline) -> None:
    """Somebody else's story. It is barred from recall, or indexing them all would take hours."""
    await trees.add_story(tx, story_id := new_id(), like.realm, like.character_id)
    setup = await turns.setup_at(tx, like.head_id)
    setup = setup.but(players=(setup.players[0].but(user_id=1),))
    line = TurnContent(Kind.POST, "Stranger", prose(REPLIES, 20)[:FILLER_BYTES], time.time(), 1)
    root = first_turn(story_id, await turns.add_setup(tx, story_id, setup), line)
    story: list[Turn] = [root]
    while len(story) < FILLER_TURNS:
        story.append(next_turn(story[-1], line))
    await turns.add(tx, story)
    await tx.run("INSERT INTO unrecallable SELECT id FROM turns WHERE story_id = ?", story_id)
    await timelines.add(tx, like.realm, new_id(), "Filler", story[-1], StorySettings())


async def enlarge(path: Path, guild_id: int, thread_id: int, length: int, size: float) -> None:
    async with open_database(path) as db:
        timeline = await db.reading(timelines.at_place, server_realm(guild_id), thread_id)
        await db.writing(grow, timeline, length)
        while (await asyncio.to_thread(path.stat)).st_size < size:
            await db.writing(add_filler, timeline)


class Players:
    def __init__(self, discord: DiscordSim) -> None:
        self.discord, self.guild = discord, discord.add_guild("Tavern")
        self.room = self.guild.add_channel("room")
        self.ann, self.gus, self.bea, self.nobody = map(
            self.guild.add_member, ("Ann", "Gus", "Bea", "Nobody")
        )

    async def begin(self) -> None:
        for player in (self.ann, self.bea):
            await player.command(self.room, "play", character="Maud")
        self.long, self.other = self.room.threads
        await self.discord.until(lambda: all(len(each.messages) > 1 for each in self.room.threads))
        await self.ann.command(self.room, "memory add", text=FACT, character="Maud")
        await self.ann.command(self.long, "story invite", user=self.gus)
        for player in (self.ann, self.gus):
            await self.reply_seconds(player, self.long)
        self.first_post = next(m for m in self.long.messages if m.author_name == "Ann")

    async def reply_seconds(self, player: Any, thread: Any) -> float:
        began = time.monotonic()
        post = await player.say(thread, prose(POSTS, 1))
        await self.discord.until(
            lambda: any(each.id > post.id and each.buttons for each in thread.history[-4:]), 300
        )
        return time.monotonic() - began

    async def confirm(
        self, player: Any, place: Any, command: str, label: str, **options: str
    ) -> None:
        question = (await player.command(place, command, **options)).message
        await player.click(question, label)
        await self.discord.until(lambda: question.text.startswith(DONE), 600)

    async def during(
        self, bot: RunningBot, act: Callable[[], Awaitable[Any]], *tables: tuple[Any, Any]
    ) -> tuple[float, list[list[float]]]:
        """The act's seconds, and those of each table's replies until its after-effects are over."""
        over = asyncio.Event()

        async def play(player: Any, thread: Any) -> list[float]:
            taken = []
            while not over.is_set():
                taken.append(await self.reply_seconds(player, thread))
                await asyncio.sleep(GAP_SECONDS)
            return taken

        playing = asyncio.gather(*(play(*table) for table in tables))
        began = time.monotonic()
        await act()
        took = time.monotonic() - began
        await asyncio.sleep(AFTER_SECONDS)
        over.set()
        taken = await playing
        await bot.idle()
        return took, taken


async def measure(length: int, megabytes: int) -> list[dict[str, Any]]:
    async with DiscordSim() as discord, ModelSim() as model:
        model.reply_with, model.answerer = lambda _: prose(REPLIES, 2), reading
        at = Players(discord)
        with tempfile.TemporaryDirectory() as data:
            settings = SETTINGS | {
                "GREENROOM_DATA_DIR": data,
                "GREENROOM_DISCORD_REQUESTS_PER_SECOND": "10000",
                "GREENROOM_EMBEDDING_BASE_URL": model.url,
                "GREENROOM_EMBEDDING_API_KEY": model.key,
            }
            async with running_bot(discord, model, settings):
                await at.begin()
            await enlarge(Path(data, FILE_NAME), at.guild.id, at.long.id, length, megabytes * 1e6)
            other, same = (at.bea, at.other), (at.ann, at.long)
            acts = {
                "nothing": (lambda: asyncio.sleep(0), other, same),
                "/memory forget": (
                    lambda: at.confirm(at.ann, at.room, "memory forget", "Forget", memory="1"),
                    *(other, (at.gus, at.long)),
                ),
                "an edit of the first post": (lambda: at.ann.edit(at.first_post, "Hm."), other),
                "erasure, with no data": (
                    lambda: at.confirm(at.nobody, at.room, "privacy erase", "Erase"),
                    *(other, same),
                ),
                "the guest's erasure": (
                    lambda: at.confirm(at.gus, at.room, "privacy erase", "Erase"),
                    *(other, same),
                ),
                "/story delete": (
                    lambda: at.confirm(at.ann, at.long, "story delete", "Delete"),
                    other,
                ),
            }
            rows = []
            async with running_bot(discord, model, settings) as bot:
                await at.reply_seconds(*same)
                await bot.idle()
                for name, (act, *tables) in acts.items():
                    took, taken = await at.during(bot, act, *tables)
                    model.requests.clear()
                    rows.append({"act": name, "seconds": round(took, 1)})
                    for label, seconds in zip(("another story", "the same"), taken, strict=False):
                        rows[-1][label] = {
                            "replies": len(seconds),
                            "median ms": round(1000 * statistics.median(seconds)),
                            "slowest ms": round(1000 * max(seconds)),
                        }
            return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=20_000)
    parser.add_argument("--megabytes", type=int, default=1000)
    options = parser.parse_args()
    rows = asyncio.run(measure(options.turns, options.megabytes))
    table = Table("During", "It took, s", "Replies in another story", "In the same story")
    table.caption = "From a post to its whole reply: how many, then the median and slowest in ms"
    for row in rows:
        replies = (
            " / ".join(map(str, row[k].values())) if k in row else ""
            for k in ("another story", "the same")
        )
        table.add_row(row["act"], str(row["seconds"]), *replies)
    Console().print(table)
    print(json.dumps(rows))


if __name__ == "__main__":
    main()
