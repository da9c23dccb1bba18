import asyncio
import itertools
import ssl
import time

import discord
import pytest

from bot.domain.speech import Audio
from tests.sim.checks.tiny_bot import running
from tests.sim.checks.voice_bot import Listener, Tone, pitch, tone
from tests.sim.discord import ClientRefusal
from tests.sim.discord.voice import opus
from tests.sim.discord.voice.rtp import SILENCE

FRAMES = 11  # 0.2 s, and the encoder's delay


@pytest.fixture
def room(guild):
    return guild.add_channel("Booth", kind="voice")


@pytest.fixture
def bob(guild):
    return guild.add_member("bob")


async def connect(bot, room, cls=discord.VoiceClient):
    await room.sim.connected()
    client = await bot.get_channel(room.id).connect(cls=cls, timeout=60)
    await room.voice.secured()
    return client


async def play(sim, client):
    await sim.until(client.is_connected)
    ended = []
    client.play(Tone(440), after=ended.append)
    assert await sim.until(lambda: ended) == [None]


async def is_heard(client, *callers):
    room = callers[0].room
    await room.secured()
    since = time.monotonic()
    await play(room.sim, client)
    for caller in callers:
        await room.sim.until(lambda c=caller: sum(f.loud and f.at > since for f in c.heard) >= 10)
        assert since < await caller.hears(since) < await caller.quiet(0.02)
        assert pitch(caller.audio(since)) == pytest.approx(440, abs=10)
        assert caller.undecryptable == 0
    assert room.unencrypted_frames == 0 and not room.sim.refusals


async def test_a_plain_client_is_heard_through_every_change_of_keys(guild, room, ann, bob, bot):
    client = await connect(bot, room)
    first = await ann.join_voice(room)
    await is_heard(client, first)
    second = await bob.join_voice(room)
    third = await guild.add_member("cy").join_voice(room)
    await is_heard(client, first, second, third)
    await first.leave()
    await room.voice.rekey()
    assert room.voice.epoch == client._connection.dave_session.epoch == 5
    await is_heard(client, second, third)
    await room.voice.rekey(garbled=True)
    assert room.voice.epoch > 6
    await is_heard(client, second, third)

    await second.leave()
    await third.leave()
    await room.voice.secured()
    assert room.voice.epoch == 0
    await is_heard(client, await ann.join_voice(room))
    assert [member.id for member in client.channel.members if not member.bot] == [ann.id]


async def test_a_plain_client_follows_moves_and_a_kick(sim, guild, room, ann, bob):
    hall = guild.add_channel("Hall", kind="voice")
    first, second = await ann.join_voice(room), await bob.join_voice(hall)
    async with running(sim) as bot:
        assert [member.id for member in bot.get_channel(room.id).members] == [ann.id]
        client = await connect(bot, room)
        await room.voice.rekey()
        await is_heard(client, first)
        key = client.secret_key
        await room.voice.move_server()
        await is_heard(client, first)
        assert client.secret_key != key
        await room.voice.move_bot(hall)
        await is_heard(client, second)
        assert hall.voice.bot_present and not room.voice.bot_present
        await hall.voice.kick_bot()
        await sim.until(lambda: not bot.voice_clients)
        assert not hall.voice.bot_present


async def test_a_resume_replays_what_the_bot_missed(room, ann, bob, bot):
    first = await ann.join_voice(room)
    client = await connect(bot, room, Listener)
    _, second = await asyncio.gather(room.voice.drop_socket(), bob.join_voice(room))
    await is_heard(client, first, second)
    assert room.voice.resumes == 1
    assert client.events.count((11, {"user_ids": [str(bob.id)]})) == 1


async def test_people_speak_as_real_clients_do(sim, room, ann, bob, bot):
    first, second = await ann.join_voice(room), await bob.join_voice(room)
    client = await connect(bot, room, Listener)
    client.listen()
    spoken, _ = await asyncio.gather(
        first.speak(tone(660, 0.4, rate=22_050), padding=True),
        second.speak(tone(300, 0.4), lose=0.2, reorder=0.2),
    )
    assert spoken.ended_at - spoken.started_at == pytest.approx(0.4)
    assert time.monotonic() > spoken.ended_at + 0.1
    await room.voice.rekey()
    await first.speak(tone(660, 0.1))
    await sim.until(lambda: len(client.packets_of(ann)) == 26 + 11)

    clean = [client.open(ann, packet) for packet in client.packets_of(ann)]
    assert [each.sequence for each in clean] == [*range(65516, 65536), *range(17)]
    assert [each.frame for each in clean[21:26]] == [SILENCE] * 5
    steps = [(b.timestamp - a.timestamp) % 2**32 for a, b in itertools.pairwise(clean)]
    assert set(steps[:25]) == {960} and steps[25] >= 960
    decoder = opus.Decoder()
    sound = Audio(b"".join(decoder.decode(each.frame) for each in clean), opus.RATE)
    assert pitch(sound) == pytest.approx(660, abs=10)
    rough = [(client.open(bob, each).sequence + 20) % 2**16 for each in client.packets_of(bob)]
    assert 10 < len(rough) < 26 and rough != sorted(rough)

    client.datagrams.clear()
    await first.send_noise()
    await sim.until(lambda: len(client.datagrams) == 6)
    assert {each[1] for each in client.datagrams} == {201, 101, 120}


async def test_sound_without_the_right_keys_is_counted(sim, room, ann, bot):
    client = await connect(bot, room)
    await play(sim, client)  # alone, so with no group
    await sim.until(lambda: room.voice.unencrypted_frames == FRAMES)
    caller = await ann.join_voice(room)
    client._connection.dave_session = None
    client.send_audio_packet(bytes(40) + b"\xfa\xfa", encode=False)
    await sim.until(lambda: caller.undecryptable == 1)
    assert not any(frame.loud for frame in caller.heard)


async def test_encryption_can_end_and_begin_again(sim, room, ann, bot):
    caller = await ann.join_voice(room)
    client = await connect(bot, room, Listener)
    client.listen()
    await caller.speak(tone(660, 0.02), encrypted=False)
    await room.voice.downgrade()
    await caller.speak(tone(660, 0.02))
    await sim.until(lambda: len(client.packets_of(ann)) == 14)
    frames = [client.unwrap(packet).frame for packet in client.packets_of(ann)]
    assert frames == [*opus.encode(tone(660, 0.02)), *[SILENCE] * 5] * 2
    await play(sim, client)
    await sim.until(lambda: room.voice.unencrypted_frames == FRAMES)
    assert await caller.hears()
    room.voice.unencrypted_frames = 0
    await room.voice.upgrade()
    await is_heard(client, caller)


async def test_an_unresponsive_server_times_the_bot_out(sim, room, bot):
    await sim.connected()
    sim.voice.unresponsive = True
    with pytest.raises(TimeoutError):
        await bot.get_channel(room.id).connect(timeout=0.3)
    await sim.until(lambda: not room.voice.bot_present)


async def test_connect_and_speak_need_permission(sim, room, ann, bob, bot):
    await room.deny(bob, "connect")
    with pytest.raises(ClientRefusal):
        await bob.join_voice(room)
    await room.deny(ann, "speak")
    caller = await ann.join_voice(room)
    with pytest.raises(ClientRefusal):
        await caller.speak(tone(440, 0.1))

    await room.deny_bot("connect", "speak")
    await bot.guilds[0].change_voice_state(channel=bot.get_channel(room.id))
    await sim.until(lambda: sim.refusals)
    assert "connect" in sim.refusals.pop().reason and not room.voice.bot_present
    await room.allow_bot("connect")
    await play(sim, await connect(bot, room))
    await sim.until(lambda: sim.refusals)
    assert "speak" in sim.refusals[0].reason and not caller.heard


async def test_another_process_trusts_the_voice_server_and_all_that_it_did_before(sim):
    await sim.voice.server.start()
    context = ssl.create_default_context(cafile=sim.env["SSL_CERT_FILE"])
    host, port = sim.voice.server.endpoint.split(":")
    _, writer = await asyncio.open_connection(host, port, ssl=context)
    writer.close()
    assert context.cert_store_stats()["x509"] > 1


async def test_a_voice_message_arrives_in_the_chat_of_a_voice_channel(sim, guild, ann, bot):
    room = guild.add_channel("Booth", kind="voice")
    await ann.send_voice_message(room, b"OggS sound", 1.5)
    message = await sim.until(lambda: bot.cached_messages and bot.cached_messages[-1])
    [sound] = message.attachments
    assert message.flags.voice and sound.is_voice_message() and not message.content
    assert (sound.content_type, sound.duration) == ("audio/ogg", 1.5)
    assert await sound.read() == b"OggS sound"
    await message.reply("Heard")
    assert room.messages[-1].text == "Heard"
