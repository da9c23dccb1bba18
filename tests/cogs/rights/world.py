"""A server with one of everything to have rights over, which can be put back as it was."""

import asyncio
import sqlite3
from dataclasses import dataclass
from itertools import compress

from bot.domain.realms import server_realm
from bot.store.db.open import FILE_NAME
from cogs.ui.views import agrees_to_pay
from tests.cogs.cards import card, lorebook
from tests.cogs.memory import tell
from tests.sim.discord.interactions import COMPONENT, Interaction
from tests.sim.discord.messages import Message

STRANGER, PLAYER, OWNER, MODERATOR, ADMIN = "stranger", "player", "owner", "moderator", "admin"
BLOCKED = "blocked player"
OUTSIDER = "admin of another server, here"
ABROAD = "admin of another server, from there"

PRIVATE = "Quillon"  # in all that is the owner's alone: a persona, memories, a draft, a story
LOCAL = "Tallowmere"  # in what must not leave this server
HANDLERS = ("CommandTree-invoker", "discord-ui-")  # discord.py's names for their tasks


@dataclass(frozen=True)
class Snapshot:
    database: sqlite3.Connection
    messages: dict


class World:
    def __init__(self, server):
        self.server, self.sim, self.guild = server, server.discord, server.guild
        self.channel, self.bound = server.channel, self.guild.add_channel("inn")
        self.realm = server_realm(self.guild.id)
        self.elsewhere = self.sim.add_guild("Elsewhere")
        self.abroad = self.elsewhere.add_channel("general")
        outsider = self.guild.add_member(self.elsewhere.add_member("olga", manage_guild=True))
        self.people = {
            STRANGER: self.guild.add_member("sam"),
            PLAYER: server.bob,
            OWNER: server.alice,
            MODERATOR: self.guild.add_member("mo", manage_messages=True),
            ADMIN: server.admin,
            BLOCKED: self.guild.add_member("blake"),
            OUTSIDER: outsider,
            ABROAD: outsider,
        }
        self.asker, self.newcomer = self.guild.add_member("ash"), self.guild.add_member("nia")
        self._database = sqlite3.connect(
            server.settings.data_dir / FILE_NAME, check_same_thread=False
        )
        self._copies, self._asking = [], {}

    def close(self):
        for connection in (self._database, *self._copies):
            connection.close()

    async def build(self):
        await self._stock_the_catalogue()
        await self._play_a_shared_story()
        await self._keep_things_private()
        await self.by(ADMIN, "character install", file=card("Pell", f"Now of {LOCAL}."))
        await self.by(ADMIN, "admin block", user=self.people[BLOCKED], reason=LOCAL)
        await self.by(ADMIN, "admin credits", user=self.people[OWNER], amount=5)
        await self.server.admin.command(self.bound, "admin bind", character="Pell")
        await self.quiet()
        self.bound_story = (await self.server.timeline(self.bound)).id
        await self.server.exchange(self.bound, "Pell, hello.", by=self.people[PLAYER])
        await self.quiet()
        await self.server.engine.recall.settled()

    async def _stock_the_catalogue(self):
        await self.by(ADMIN, "character install", file=card("Pell", f"Lights {LOCAL}."))
        await self.by(ADMIN, "world install", file=lorebook("Fen", content=LOCAL))
        await self.by(ADMIN, "character create", name="Sketch", description=LOCAL)
        for name in ("Wren", "Lark"):
            await self.by(OWNER, "mycharacter install", file=card(name))
            await self.by(OWNER, "mycharacter share", name=name)
        approve = f"gr:share:{self.value('SELECT MIN(id) FROM share_requests')}:1"
        button = message_with_button(self.channel, approve)
        await self.done(press(self.people[ADMIN], button, approve))
        self.share = self.value("SELECT MAX(id) FROM share_requests")
        self.pell = (
            await self.server.engine.catalogue.browse.find(self.realm, "character", "Pell")
        ).id
        self.draft = self.value("SELECT id FROM drafts")

    async def _play_a_shared_story(self):
        """The owner posts, then the player, whose reply has two takes. Somebody reports it."""
        server, player = self.server, self.people[PLAYER]
        self.thread = thread = await server.play("Pell")
        for guest in (PLAYER, BLOCKED):
            await server.seat(thread, self.people[guest])
        await server.do(thread, "checkpoint save", name="start")
        self.owners_reply = await server.exchange(thread, f"Is this {LOCAL}?")
        await server.do(thread, "checkpoint save", name="middle")
        await server.exchange(thread, f"I like {LOCAL}.", by=player)
        await server.do(thread, "retry", by=player)
        self.reply = [each for each in thread.messages if each.webhook_id][-1]
        await server.do(thread, "checkpoint save", name="end", by=player)
        timeline = await server.timeline(thread)
        self.story, self.head = timeline.id, timeline.head_id
        await self.asker.command(thread, "story join")
        await self.asker.submit((await self.asker.menu(self.reply, "Report")).modal)
        self.report = self.value("SELECT id FROM reports")
        self.chatter = await self.newcomer.say(self.channel, "Good morning.")
        self.chatter_abroad = await self.people[ABROAD].say(self.abroad, "Good morning.")

    async def _keep_things_private(self):
        self.solo = await self.server.play("Pell", private=True)
        facts = (f"Alice keeps a ferret called {PRIVATE}.", f"Alice was born in {PRIVATE} Bay.")
        await tell(self.server, self.solo, " ".join(facts), *facts)
        self.memory = self.value("SELECT MIN(id) FROM memories")
        await self.by(OWNER, "persona create", name="Mask", description=PRIVATE)
        await self.by(OWNER, "mycharacter create", name=PRIVATE, description=PRIVATE)
        await self.by(OWNER, "mycharacter install", file=card(f"{PRIVATE} II"))

    async def by(self, role, command, /, **options):
        return await self.done(self.people[role].command(self.channel, command, **options))

    async def done(self, interaction):
        """Waits until the bot has finished with it, or is waiting for a yes or a no."""
        earlier = asyncio.all_tasks()
        answer = await interaction
        while busy := [t for t in asyncio.all_tasks() - earlier if _handles(t)]:
            if answer.message and "Cancel" in [each.label for each in answer.message.buttons]:
                self._asking[answer] = busy
                break
            await asyncio.wait(busy, timeout=0.01)
        await self.quiet()
        return answer

    async def resumed(self, answer):
        """Waits for the command that asked for a yes or a no, now that it has one."""
        await asyncio.gather(*self._asking.pop(answer, ()))
        await self.quiet()

    async def quiet(self):
        engine = self.server.engine
        for (timeline_id,) in self._database.execute("SELECT id FROM timelines").fetchall():
            await engine.workers.settled(timeline_id)
        await engine.state.worker.settled()
        await engine.memories.cleanup.settled()

    def value(self, sql):
        [(value,)] = self._database.execute(sql).fetchall()
        return value

    def dump(self):
        """All but pictures' bytes, and the index and bookmarks, which move in the background."""
        tables = self._database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'index%'"
            " AND name <> 'pictures'"
        ).fetchall()
        return {(table, *row) for (table,) in tables for row in self._rows(table)}

    def _rows(self, table):
        rows = self._database.execute(f"SELECT * FROM {table}")
        kept = [column[0] != "read_to" for column in rows.description]
        return [compress(row, kept) for row in rows]

    def snapshot(self):
        self._copies.append(sqlite3.connect(":memory:", check_same_thread=False))
        self._database.backup(self._copies[-1])
        messages = {each: dict(vars(each)) for each in self.thread.history}
        return Snapshot(self._copies[-1], messages)

    async def restore(self, snapshot):
        # It waits for any write of the bot's, which needs the event loop to finish.
        await asyncio.to_thread(snapshot.database.backup, self._database)
        for message, fields in snapshot.messages.items():
            vars(message).update(fields)


def _handles(task):
    return task.get_name().startswith(HANDLERS)


async def press(person, message, custom_id, *values):
    """A press that Discord's client need not have offered to this person."""
    data = {"custom_id": custom_id, "component_type": 3 if values else 2, "values": list(values)}
    return await Interaction(person, message.channel, COMPONENT, data, message).run()


def message_with_button(place, custom_id):
    message = Message(place, author=place.sim.bot)
    button = {"type": 2, "style": 2, "label": "Press", "custom_id": custom_id}
    message.write({"content": "Press.", "components": [{"type": 1, "components": [button]}]}, (), 0)
    place.history.append(message)
    return message


async def extra(interaction):
    """No command sells an extra yet, so this one opens the offer."""
    await interaction.response.defer(ephemeral=True, thinking=True)
    await agrees_to_pay(interaction, "picture", 1)
