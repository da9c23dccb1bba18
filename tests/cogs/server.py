"""The whole bot, in a simulated server with a simulated model."""

import asyncio

from pydantic import SecretStr

from bot.domain.realms import dm_realm, server_realm
from bot.store import timelines
from cogs.client import run_bot
from tests.cogs import deadline


class Server:
    def __init__(self, discord, model, settings):
        self.discord, self.model = discord, model
        self.settings = settings.model_copy(
            update={
                "discord_token": SecretStr(discord.token),
                "discord_api_url": discord.api_url,
                "discord_gateway_url": discord.gateway_url,
                "discord_cdn_url": discord.cdn_url,
            }
        )
        self.guild = discord.add_guild("Tavern")
        self.channel = self.guild.add_channel("general")
        self.alice = self.guild.add_member("alice", nick="Alice")
        self.bob = self.guild.add_member("bob", nick="Bob")
        self.admin = self.guild.add_member("admin", nick="Admin", manage_guild=True)
        self.late = []  # what would have missed Discord's three seconds

    async def start(self):
        self._stop, ready = asyncio.Event(), asyncio.get_running_loop().create_future()

        async def on_ready(client):
            ready.set_result(client)

        self._running = asyncio.create_task(run_bot(self.settings, self._stop, on_ready))
        await asyncio.wait([ready, self._running], return_when=asyncio.FIRST_COMPLETED)
        self.client = ready.result() if ready.done() else self._running.result()
        self.engine = self.client.engine
        deadline.watch(self.client, self.discord, self.late)

    async def stop(self):
        self._stop.set()
        await self._running
        assert not self.late, "Defer first:\n" + "\n".join(sorted(set(self.late)))

    async def restart(self):
        await self.stop()
        await self.start()

    async def play(self, character="Maud", by=None, channel=None, **options):
        """Runs /play, and returns the thread once its first scene is there."""
        channel = channel or self.channel
        before = len(channel.threads)
        answer = await (by or self.alice).command(channel, "play", character=character, **options)
        assert len(channel.threads) > before, answer.text
        await self.settled(channel.threads[-1])
        return channel.threads[-1]

    async def exchange(self, thread, post, reply=None, by=None):
        """Posts, and returns the last message of the finished reply."""
        if reply is not None:
            self.model.say(reply)
        asked = len(self.model.replies)
        await (by or self.alice).say(thread, post)
        await self.model.until(lambda: len(self.model.replies) > asked)
        await self.settled(thread)
        return thread.messages[-1]

    async def do(self, thread, command, by=None, **options):
        """Runs a command in a story, and waits for all that follows from it."""
        answer = await (by or self.alice).command(thread, command, **options)
        await self.settled(thread)
        return answer

    async def press(self, message, label, until, by=None):
        """Presses a story's button, which answers only through what happens in the thread."""
        await (by or self.alice).click(message, label)
        await self.discord.until(until)
        await self.settled(message.channel)

    async def seat(self, thread, person):
        await self.alice.command(thread, "story invite", user=person)
        await person.command(thread, "story join")

    async def heard(self, thread):
        """What the character knows now: the prompt for one more post."""
        await self.exchange(thread, "And now?")
        return self.prompt

    async def revised(self, thread, revision):
        """Waits for changes that show nothing in the thread, such as a corrected post."""
        await self._until_stored(thread, lambda timeline: timeline.revision >= revision)
        await self.settled(thread)

    async def held(self, thread):
        """Waits until a reply is owed, but is being held back for more."""
        await self._until_stored(
            thread, lambda timeline: timeline.pending and timeline.pending.not_before
        )

    async def owes_nothing(self, thread):
        """After a restart, which returns before the bot has taken up what it owed."""
        await self._until_stored(thread, lambda timeline: timeline.pending is None)
        await self.settled(thread)

    async def _until_stored(self, thread, condition):
        async with asyncio.timeout(60):
            while not condition(await self.timeline(thread)):
                await asyncio.sleep(0.01)

    async def timeline(self, place):
        realms = [server_realm(guild.id) for guild in self.discord.guilds.values()]
        realms += [dm_realm(person.id) for person in (self.alice, self.bob, self.admin)]
        async with self.engine.db.read() as tx:
            found = [await timelines.at_place(tx, realm, place.id) for realm in realms]
        return next(filter(None, found), None)

    async def settled(self, place):
        """Waits until the bot has done all that it has so far been asked to do there."""
        await self.engine.workers.settled((await self.timeline(place)).id)

    @property
    def prompt(self):
        """The whole text of the latest request for a reply."""
        return self.model.replies[-1].text


def said(thread):
    """The characters' words that stand in the thread, after the first scene."""
    return [message.content for message in thread.messages if message.webhook_id][1:]


def refused(answer, *words):
    assert answer.ephemeral and all(word in answer.text for word in words), answer.text
