"""The simulator, checked against a real discord.py client."""

import asyncio
import contextlib
import io
import sys
import time

import discord
import pytest
import yarl
from discord import app_commands, ui
from discord.gateway import DiscordWebSocket
from discord.http import Route

from tests.sim.discord import ClientRefusal, DiscordSim

PNG = b"\x89PNG\r\n\x1a\n picture"


class Sheet(ui.Modal, title="Sheet"):
    name = ui.TextInput(label="Name", default="Ann", max_length=5)
    picture = ui.Label(text="Picture", component=ui.FileUpload())
    mood = ui.Label(
        text="Mood", component=ui.Select(options=[discord.SelectOption(label="Calm", value="c")])
    )

    async def on_submit(self, interaction):
        size = len(await self.picture.component.values[0].read())
        await interaction.response.send_message(f"{self.name} {size} {self.mood.component.values}")


class Controls(ui.View):
    @ui.button(label="Again", emoji="🔁")
    async def again(self, interaction, button):
        button.disabled = True
        await interaction.response.edit_message(content="again", view=self)

    @ui.button(label="Quiet")
    async def quiet(self, interaction, button):
        await interaction.response.defer()
        await interaction.client.go_on.wait()
        await interaction.followup.send("later", ephemeral=True)

    @ui.button(label="Form")
    async def form(self, interaction, button):
        await interaction.response.send_modal(Sheet())

    @ui.select(options=[discord.SelectOption(label="North", value="n")])
    async def way(self, interaction, select):
        await interaction.response.send_message(select.values[0])


class TinyBot(discord.Client):
    def __init__(self, message_content=True):
        intents = discord.Intents.default()
        intents.message_content = message_content
        super().__init__(intents=intents, guild_ready_timeout=0.01)
        self.heard, self.go_on = [], asyncio.Event()
        self.tree = tree = app_commands.CommandTree(self)
        persona = app_commands.Group(name="persona", description="Personas")
        tree.add_command(persona)

        @persona.command()
        async def create(
            interaction,
            name: app_commands.Range[str, 1, 5],
            file: discord.Attachment,
            role: discord.Role,
            friend: discord.Member,
        ):
            await interaction.response.defer(ephemeral=True)
            text = f"{name} {await file.read()} {role.name} {friend.display_name}"
            await interaction.followup.send(text)

        @create.autocomplete("name")
        async def names(interaction, typed):
            return [app_commands.Choice(name=f"{typed}ra", value="1")]

        @tree.command()
        async def controls(interaction):
            await interaction.response.send_message("first", view=Controls())

        @tree.command()
        @app_commands.guild_only()
        @app_commands.default_permissions(manage_guild=True)
        async def admin(interaction):
            await interaction.response.send_message(interaction.app_permissions.manage_webhooks)

        @tree.command()
        async def silent(interaction):
            self.unanswered = interaction

        @tree.context_menu(name="Quote")
        async def quote(interaction, message: discord.Message):
            await interaction.response.send_message(f"> {message.content}")

    async def setup_hook(self):
        await self.tree.sync()

    async def on_message(self, message):
        self.heard.append(message.content)

    async def on_raw_message_edit(self, event):
        self.heard.append(f"edited: {event.message.content}")

    async def on_raw_message_delete(self, event):
        self.heard.append(event.message_id)


@contextlib.asynccontextmanager
async def running(sim, **options):
    async with TinyBot(**options) as bot:
        await bot.login(sim.token)
        task = asyncio.create_task(bot.connect())
        await sim.until(lambda: bot.is_ready() or (task.done() and task.result()))
        yield bot
    await task


@pytest.fixture
async def sim(monkeypatch):
    async with DiscordSim() as sim:
        monkeypatch.setattr(Route, "BASE", sim.api_url)
        monkeypatch.setattr(DiscordWebSocket, "DEFAULT_GATEWAY", yarl.URL(sim.gateway_url))
        monkeypatch.setattr(discord.Asset, "BASE", sim.cdn_url)
        yield sim


@pytest.fixture
def guild(sim):
    return sim.add_guild("Tavern")


@pytest.fixture
def channel(guild):
    return guild.add_channel("general")


@pytest.fixture
def ann(guild):
    return guild.add_member("ann", nick="Annie")


@pytest.fixture
async def bot(sim, channel):
    async with running(sim) as bot:
        yield bot


@pytest.fixture
def general(bot, channel):
    """The channel as the bot knows it."""
    return bot.get_channel(channel.id)


async def refused(call):
    with pytest.raises(discord.HTTPException) as caught:
        await call
    return caught.value.status, caught.value.code


def picture(data=PNG):
    return discord.File(io.BytesIO(data), "a.png")


async def test_a_bad_token_is_refused(sim):
    async with TinyBot() as bot:
        with pytest.raises(discord.LoginFailure):
            await bot.login("wrong")
        bot.http.token = "wrong"
        with pytest.raises(discord.ConnectionClosed, match="4004"):
            await bot.connect()


async def test_message_content_needs_its_intent(sim, channel, ann):
    sim.message_content_intent = False
    with pytest.raises(discord.PrivilegedIntentsRequired):
        async with running(sim):
            pass
    async with running(sim, message_content=False) as bot:
        assert not bot.application.flags.gateway_message_content_limited
        await ann.say(channel, "public")
        await ann.say(ann.dm, "direct")
        await sim.until(lambda: bot.heard == ["", "direct"])


async def test_the_bot_hears_people(sim, bot, channel, ann):
    message = await ann.say(channel, "hi")
    await sim.redeliver(message)
    await ann.edit(message, "ho")
    await ann.delete(message)
    await sim.until(lambda: bot.heard == ["hi", "hi", "edited: ho", message.id])
    assert (message.versions, channel.messages) == (["hi", "ho"], [])


async def test_a_resume_replays_what_was_missed(sim, bot, channel, ann):
    await sim.disconnect()
    await ann.say(channel, "missed")
    await sim.until(lambda: bot.heard == ["missed"])
    assert (sim.gateway.identifies, sim.gateway.resumes) == (1, 1)


async def test_a_new_bot_finds_active_threads_and_can_fetch_archived_ones(sim, channel, ann):
    async with running(sim):
        active, old = [await ann.create_thread(channel, name) for name in ("active", "old")]
        await old.archive()
    async with running(sim) as bot:
        assert bot.get_channel(active.id).name == "active"
        assert bot.get_channel(old.id) is None
        assert (await bot.fetch_channel(old.id)).archived
    assert sim.command_syncs == 2


ECHO = """
import os, discord, yarl
discord.http.Route.BASE = os.environ["GREENROOM_DISCORD_API_URL"]
gateway = yarl.URL(os.environ["GREENROOM_DISCORD_GATEWAY_URL"])
discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = gateway
class Echo(discord.AutoShardedClient):
    async def on_message(self, message):
        if not message.author.bot:
            await message.reply(message.content.upper())
Echo(intents=discord.Intents.default()).run(os.environ["DISCORD_TOKEN"], log_handler=None)
"""


async def test_a_bot_in_another_process(sim, ann):
    process = await asyncio.create_subprocess_exec(sys.executable, "-c", ECHO, env=sim.env)
    try:
        await sim.connected()
        await ann.say(ann.dm, "hi")
        await sim.until(lambda: len(ann.dm.messages) == 2)
    finally:
        process.kill()
        await process.wait()
    assert ann.dm.transcript() == "ann: hi\n\nGreenroom: HI"
    await sim.until(lambda: not sim.gateway.live)


async def test_a_command_with_options_after_a_defer(sim, bot, guild, channel, ann):
    options = {"file": ("a.txt", b"x"), "role": guild.add_role("GM"), "friend": ann}
    answer = await ann.command(channel, "persona create", name="Ann", **options)
    assert (answer.text, answer.ephemeral) == ("Ann b'x' GM Annie", True)
    assert channel.messages == []
    assert await ann.autocomplete(channel, "persona create", "name", "Ma") == [("Mara", "1")]
    for wrong in ({}, {"name": "Too long"}, {"name": 1}, {"name": "Ann", "age": 3}):
        with pytest.raises(ClientRefusal):
            await ann.command(channel, "persona create", **wrong, **options)
    assert not sim.refusals


async def test_who_is_offered_a_command(bot, guild, channel, ann):
    boss = guild.add_member("boss", manage_guild=True)
    for person, place in ((ann, channel), (boss, boss.dm)):
        with pytest.raises(ClientRefusal):
            await person.command(place, "admin")
    assert (await ann.command(channel, "admin", force=True)).text == "True"
    await channel.deny_bot("manage_webhooks")
    assert (await boss.command(channel, "admin")).text == "False"


@pytest.mark.parametrize("in_dm", [False, True])
async def test_components_modals_and_menus(sim, bot, channel, ann, in_dm):
    message = (await ann.command(ann.dm if in_dm else channel, "controls")).message
    assert (await ann.click(message, "🔁")).message is message
    assert message.versions == ["first", "again"]
    with pytest.raises(ClientRefusal):
        await ann.click(message, "Again")
    assert (await ann.choose(message, "North")).text == "n"
    assert (await ann.menu(message, "Quote")).text == "> again"

    quiet = await ann.click(message, "Quiet")
    assert quiet.messages == []
    bot.go_on.set()
    assert (await quiet.followed_up()).content == "later"

    modal = (await ann.click(message, "Form")).modal
    assert modal.fields == {"Name": "Ann", "Picture": None, "Mood": None}
    with pytest.raises(ClientRefusal, match="required"):
        await ann.submit(modal, {"Mood": "Calm"})
    answer = await ann.submit(modal, {"Picture": ("a.png", b"123"), "Mood": "Calm"})
    assert answer.text == "Ann 3 ['c']"
    assert not sim.refusals


async def test_an_interaction_is_acknowledged_once_and_in_time(sim, bot, channel, ann):
    await ann.command(channel, "controls")
    first = next(iter(sim.interactions.values()))
    again = Route("POST", f"/interactions/{first.id}/{first.token}/callback")
    assert await refused(bot.http.request(again, json={"type": 5})) == (400, 40060)

    sim.interaction_deadline = 0.05
    with pytest.raises(TimeoutError, match=r"(?s)silent.*40060"):
        await ann.command(channel, "silent")
    late = await sim.until(lambda: getattr(bot, "unanswered", None))
    assert await refused(late.response.send_message("late")) == (404, 10062)


async def test_a_webhook_speaks_in_a_thread(sim, bot, general, channel, ann):
    thread = await general.create_thread(name="Story", type=discord.ChannelType.public_thread)
    hook = await general.create_webhook(name="Cast", avatar=PNG)
    embed = discord.Embed(description="scene").set_thumbnail(url="attachment://a.png")
    sent = await hook.send(
        "a", username="Mara", embed=embed, file=picture(), view=Controls(), thread=thread, wait=True
    )
    await sent.edit(content="ab")
    [message] = channel.threads[0].messages
    assert (message.author_name, message.webhook_id) == ("Mara", hook.id)
    assert message.versions == ["a\nscene", "ab\nscene"]
    assert sim.cdn.file(message.avatar_url) == message.attachments[0].data == PNG
    assert await bot.http.get_from_cdn(sent.embeds[0].thumbnail.url) == PNG
    assert (await ann.click(message, "Again")).text == "again\nscene"
    await sim.until(lambda: bot.heard == ["a", "edited: ab", "edited: again"])
    assert not sim.refusals

    assert await refused(hook.edit_message(sent.id, content="no thread id")) == (404, 10008)
    assert await refused(thread.get_partial_message(sent.id).edit(content="x")) == (403, 50005)
    await channel.threads[0].archive()
    assert await refused(sent.edit(content="x")) == (400, 50083)
    await hook.send("wake", thread=thread)
    assert not channel.threads[0].archived
    await channel.threads[0].lock()
    assert await refused(hook.send("x", thread=thread)) == (403, 160005)
    await channel.threads[0].delete()
    assert await refused(hook.send("x", thread=thread)) == (400, 10003)


async def test_webhook_rules(general, channel):
    hooks = [await general.create_webhook(name="Cast") for _ in range(15)]
    assert await refused(general.create_webhook(name="Cast")) == (400, 30007)
    for name in ("Clyde", "Mr Discord", "here", "x" * 81):
        assert await refused(hooks[0].send("hi", username=name)) == (400, 50035)
    assert await refused(hooks[0].send("hi", thread_name="New")) == (400, 220003)
    channel.delete_webhooks()
    assert await refused(hooks[0].send("hi")) == (404, 10015)
    assert channel.messages == []


async def test_forums_hold_only_posts(sim, bot, guild):
    forum = guild.add_channel("tales", kind="forum")
    known = await sim.until(lambda: bot.get_channel(forum.id))
    hook = await known.create_webhook(name="Cast")
    assert await refused(hook.send("hi")) == (400, 220001)
    await hook.send("one", thread_name="By webhook")
    await known.create_thread(name="By bot", content="two")
    assert [post.transcript() for post in forum.threads] == ["Cast: one", "Greenroom: two"]


async def test_private_threads_and_threads_from_messages(general, channel, ann):
    thread = await general.create_thread(name="Secret")
    with pytest.raises(ClientRefusal):
        await ann.say(channel.threads[0], "hi")
    await thread.add_user(discord.Object(ann.id))
    await ann.say(channel.threads[0], "hi")
    assert [message.content async for message in thread.history()] == ["hi"]
    start = await general.send("start")
    assert (await start.create_thread(name="Tale")).id == start.id
    assert await refused(start.create_thread(name="Twice")) == (400, 160004)


async def test_history_pages(general, channel, ann):
    said = [await ann.say(channel, str(number)) for number in range(5)]
    middle = discord.Object(said[2].id)
    assert [m.content async for m in general.history(limit=2)] == ["4", "3"]
    assert [m.content async for m in general.history(limit=1, before=middle)] == ["1"]
    assert [m.content async for m in general.history(limit=1, after=middle)] == ["3"]


async def test_message_limits(sim, general, channel):
    long = discord.Embed(description="x" * 4000)
    assert await refused(general.send("x" * 2001)) == (400, 50035)
    assert await refused(general.send(embeds=[long, long])) == (400, 50035)
    assert await refused(general.send(view=ui.View().add_item(ui.Button(label="x" * 81)))) == (
        400,
        50035,
    )
    assert await refused(general.send(" ")) == (400, 50006)
    assert await refused(general.send(file=picture(bytes(10 * 2**20 + 1)))) == (413, 40005)
    assert await refused(general.invites()) == (404, 0)
    await general.send("x" * 2000)
    assert (len(sim.refusals), len(channel.messages)) == (6, 1)


async def test_permissions_bind_and_the_bot_can_see_them(general, channel, ann):
    await ann.say(channel, "mine")
    assert await refused(general.get_partial_message(channel.messages[0].id).delete()) == (
        403,
        50013,
    )
    await channel.deny_bot("manage_webhooks", "embed_links")
    assert not general.permissions_for(general.guild.me).manage_webhooks
    assert await refused(general.webhooks()) == (403, 50013)
    assert await refused(general.send(embed=discord.Embed(title="x"))) == (403, 50013)
    await channel.deny_bot("view_channel")
    assert await refused(general.send("x")) == (403, 50001)
    await channel.allow_bot("view_channel")
    await general.typing()
    assert channel.typing_count == 1


async def test_pings_follow_allowed_mentions(general, guild, channel, ann):
    role = guild.add_role("GM")
    text = f"@everyone {ann.mention} {role.mention}"
    hook = await general.create_webhook(name="Cast")
    await general.send(text)
    await hook.send(text)
    quiet = await hook.send(text, allowed_mentions=discord.AllowedMentions.none(), wait=True)
    assert [each.pings for each in channel.messages] == [{"everyone", ann, role}, {ann}, set()]
    await quiet.edit(content=text)
    assert channel.messages[2].pings == {ann}


async def test_injected_faults(sim, general, channel):
    hook = await general.create_webhook(name="Cast")
    sim.fail_next("POST", "/messages$", 403, code=50013)
    assert await refused(general.send("lost")) == (403, 50013)
    sim.rate_limit_next("POST", "^/webhooks/", retry_after=0.05)
    started = time.monotonic()
    await hook.send("waited")
    assert time.monotonic() - started >= 0.05
    # discord.py sends both again; only the bot's own message has a nonce.
    sim.fail_next("POST", "/messages$", 502, after_effect=True)
    sim.fail_next("POST", "^/webhooks/", 502, after_effect=True)
    await asyncio.gather(general.send("once"), hook.send("twice"))
    assert sorted(each.content for each in channel.messages) == ["once", "twice", "twice", "waited"]
    assert not sim.refusals
