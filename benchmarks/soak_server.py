"""Players who write whether or not the bot is there, and a bot process that can be killed."""

import asyncio
import os
import random
import resource
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from running_bot import DiscordSim, ModelSim, Reply, Request
from soak_judge import POST, Seen, Written

WORDS = ("fire", "burns", "low", "while", "rain", "taps", "shutters", "and", "kettles", "sing")
PATIENCE_SECONDS = 90
SETTINGS = {
    "GREENROOM_DISCORD_REQUESTS_PER_SECOND": "10000",
    "GREENROOM_MODEL_TIMEOUT": "2",
    "GREENROOM_RATE_BURST": "100000",
    **{
        f"GREENROOM_{whose}_{window}_TOKENS": str(10**12)
        for whose in ("OPERATOR", "SERVER", "USER")
        for window in ("DAILY", "MONTHLY")
    },
}


@dataclass
class Thread:
    player: Any
    place: Any
    sent: list[int] = field(default_factory=list)

    def seen(self) -> Seen:
        spoken = [each for each in self.place.messages if _words(each)]
        cards = [each for each in self.place.messages if each.embeds and "title" in each.embeds[0]]
        buttons = [at for at, each in enumerate(spoken) if each.buttons]
        return Seen(self.place.id, self.sent, list(map(_words, spoken)), buttons, len(cards))


def _words(message: Any) -> str:
    """A character's, through a webhook or in an embed."""
    if message.webhook_id:
        return str(message.content)
    return "".join(embed["description"] for embed in message.embeds if "author" in embed)


class SoakServer:
    def __init__(self, discord: DiscordSim, model: ModelSim, folder: Path, seed: int) -> None:
        self.discord, self.model, self.folder = discord, model, folder
        self.random = random.Random(seed)
        self._style = random.Random(seed)  # apart, since the model is asked at varying moments
        self.tables: list[Thread] = []
        self.written: dict[int, Written] = {}
        self.counts: Counter[str] = Counter()
        self.stalls = 0  # of the next requests
        self.log = bytearray()
        self._pressed: set[int] = set()
        model.reply_with = self._reply

    async def start(self) -> None:
        embeddings = {"GREENROOM_EMBEDDING_BASE_URL": self.model.url}
        embeddings["GREENROOM_EMBEDDING_API_KEY"] = self.model.key
        settings = {**SETTINGS, **embeddings, "GREENROOM_DATA_DIR": str(self.folder)}
        self.bot = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "bot.cli", "serve"),
            cwd=self.folder,
            env={**os.environ, **self.model.env, **self.discord.env, **settings},
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,  # a file would be on the full disk
        )
        self._logging = asyncio.create_task(self._keep_log(self.bot.stderr))

    async def ready(self) -> None:
        if not self.bot.stdout or not await self.bot.stdout.readline():
            raise SystemExit(f"The bot did not start.\n{self.log[-2000:].decode()}")

    async def ended(self) -> None:
        await self.bot.wait()
        await self._logging
        await self.discord.disconnect(resumable=False)

    def fill_disk(self, full: bool) -> None:
        """The kernel refuses the process every write to a file."""
        limit = 0 if full else resource.RLIM_INFINITY
        resource.prlimit(self.bot.pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    async def seat(self, count: int) -> None:
        """Mostly threads, with a DM, a bound channel and a channel that allows no webhooks."""
        guild = self.discord.guilds[min(self.discord.guilds)]
        bound, plain, *rooms = guild.channels
        await plain.deny_bot("manage_webhooks")
        for number in range(count):
            player = guild.add_member(f"player{number}", manage_guild=number == 0)
            home = [bound, player.dm, plain, *rooms * count][number]
            await player.command(home, "admin bind" if home is bound else "play", character="Maud")
            self.tables.append(Thread(player, home.threads[-1] if number > 1 else home))
        await self.discord.until(lambda: all(each.seen().words for each in self.tables))

    async def write(
        self, count: int, until: Callable[[], bool] = lambda: False, pause: float = 0.1
    ) -> int:
        """Returns how many of them are still to be written."""
        while count and not until():
            table, count = self.random.choice(self.tables), count - 1
            self.counts["messages"] += 1
            table.sent.append(number := self.counts["messages"])
            await table.player.say(table.place, f"Maud, mind the goose, post{number} here.")
            await asyncio.sleep(self.random.random() * pause)
        return count

    async def settle(self) -> bool:
        """Waits until every place ends with a reply. Told of a failure, players try again."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while not all([await self._answered(each) for each in self.tables]):  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
        except TimeoutError:
            return False
        return True

    async def _answered(self, table: Thread) -> bool:
        for message in reversed(table.place.messages):
            if message.author is table.player:
                return False
            labels = [button.label for button in message.buttons]
            if "Undo" in labels:
                number = int(_words(message).rpartition("end")[2].rstrip("."))
                return table.sent[-1] in self.written[number].saw
            if (
                "Try again" in labels
                and message.id not in self._pressed
                and self.discord.gateway.live
            ):
                self._pressed.add(message.id)
                self.counts["failures told and tried again"] += 1
                await table.player.click(message, "Try again")
        return True

    def _reply(self, request: Request) -> Reply:
        number, length = len(self.written), self._style.choice([8] * 8 + [30, 450])
        body = " ".join(self._style.choices(WORDS, k=length))
        text = f"So reply{number} begins. And {body}. It is at its end{number}."
        self.written[number] = Written(text, frozenset(map(int, POST.findall(request.text))))
        if self.stalls:
            self.stalls -= 1
            return Reply(text, hold=asyncio.Event(), hold_after=self._style.choice([0, 6]))
        return Reply(text, first_token=0.02, chunks_a_second=length * 6)

    async def _keep_log(self, stream: asyncio.StreamReader | None) -> None:
        while stream and (data := await stream.read(65536)):
            self.log += data
