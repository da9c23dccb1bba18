"""Tones through the simulated voice server, with real DAVE, Opus, TLS and UDP."""

import asyncio
import logging
import threading
import time

import discord
import pytest

from bot.errors import DeliveryError
from bot.settings import Settings
from cogs.calls import client, receiver
from cogs.calls import client as presence
from cogs.gateway import INTENTS, run_client
from cogs.outbound.discordpy_hooks import use_endpoints
from tests.cogs.calls.booth import FRAME_BYTES, Booth, encrypted, is_tone, tone
from tests.sim.discord import DiscordSim
from tests.sim.discord.voice import opus
from tests.sim.discord.voice.link import Op


@pytest.fixture
async def booth(caplog, monkeypatch):
    monkeypatch.setattr(receiver, "PARKED_SECONDS", 60)
    async with DiscordSim() as sim:
        booth, stop = Booth(sim), asyncio.Event()
        settings = Settings(
            discord_token=sim.token,
            discord_api_url=sim.api_url,
            discord_gateway_url=sim.gateway_url,
        )
        booth.client = discord.Client(intents=INTENTS, guild_ready_timeout=0.05)
        running = asyncio.create_task(run_client(booth.client, settings, stop))
        await sim.until(lambda: booth.client.is_ready() and booth.client.guilds)
        yield booth
        stop.set()
        await running
        await nothing_left(booth)
    use_endpoints(Settings.model_construct())
    assert booth.room.unencrypted_frames == 0
    assert not [r.getMessage() for r in caplog.get_records("call") if r.levelno >= logging.ERROR]


async def nothing_left(booth):
    def leftovers():
        names = [thread.name for thread in threading.enumerate()]
        names += [task.get_name() for task in asyncio.all_tasks()]
        return [name for name in names if name.startswith(("voice-", "call "))]

    await booth.sim.until(lambda: not (leftovers() or booth.sim.voice.links))
    assert not booth.client.voice_clients


async def test_speakers_are_heard_apart_and_only_while_listened_to(booth):
    ann = await booth.start()
    bob = await booth.bob.join_voice(booth.channel)
    await booth.secured()
    await asyncio.gather(booth.hears(ann, 300), booth.hears(bob, 900), booth.is_heard_by(bob))

    booth.listen(booth.ann)
    keys = booth.link._session.dave_session
    attempts = keys.get_decryption_stats(booth.bob.id).attempts
    await bob.speak(tone(900, 0.1))
    await booth.hears(ann)
    assert keys.get_decryption_stats(booth.bob.id).attempts == attempts
    assert not booth.heard

    booth.listen(booth.ann, booth.bob)
    await booth.hears(bob, 500)


async def test_a_bad_network_leaves_speech_whole(booth):
    ann = await booth.start()
    await ann.send_noise()
    await ann.speak(tone(440, 0.8), lose=0.1, reorder=0.2, seed=2, padding=True)
    heard = await booth.frames_from(ann, 43)
    assert is_tone(heard, 440) and len(heard) <= 46 * FRAME_BYTES


async def test_early_shuffled_repeated_and_lost_packets(booth):
    ann = await booth.start()
    booth.send(ann, encrypted(ann, tone(440, 0.1)), order=[0, 2, 2, 1, 0, 4, 3], first=65534)
    await booth.is_heard_by(ann)
    assert not booth.heard
    ann.introduce()
    heard = await booth.frames_from(ann, 5)
    assert is_tone(heard, 440) and len(heard) == 5 * FRAME_BYTES

    booth.send(ann, encrypted(ann, tone(440))[:1], first=300)
    assert len(await booth.frames_from(ann, 1)) == (receiver.MOST_CONCEALED + 1) * FRAME_BYTES


async def test_packets_that_overtake_their_key_are_kept(booth, monkeypatch):
    ann = await booth.start()
    ann.introduce()
    prepare = booth.room.link.prepare

    async def speak_first(*news):
        ann.keys.execute()
        booth.send(ann, encrypted(ann, tone(440, 0.1)))
        await asyncio.sleep(0.05)
        assert not booth.heard
        await prepare(*news)

    monkeypatch.setattr(booth.room.link, "prepare", speak_first)
    await booth.bob.join_voice(booth.channel)
    assert is_tone(await booth.frames_from(ann, 5), 440)


async def test_clauses_join_and_a_hold_or_hush_stops_them(booth):
    ann = await booth.start()
    clauses = [booth.link.enqueue(tone(500, 0.05)) for _ in range(4)]
    await clauses[-1].ended()
    await booth.sim.until(lambda: len(ann.heard) == 15)
    assert [frame.loud for frame in ann.heard] == [True] * 10 + [False] * 5

    long = booth.link.enqueue(tone(500, 60))
    for stop in (lambda: booth.link.hold(True), booth.link.hush):
        booth.link.hold(False)
        await ann.hears(time.monotonic())
        stop()
        played = long.seconds_played
        await ann.quiet(0.2)
        assert long.seconds_played == played
        assert sum(frame.loud for frame in ann.heard) == 10 + round(played / 0.02)
    await long.ended()


async def test_it_survives_comings_goings_and_new_keys(booth):
    ann = await booth.start()
    bob = await booth.bob.join_voice(booth.channel)
    await booth.works_both_ways(bob)
    await ann.leave()
    await booth.works_both_ways(bob)
    ann = await booth.ann.join_voice(booth.channel)
    await booth.works_both_ways(ann)
    for garbled in (False, True):
        await booth.room.rekey(garbled=garbled)
        await booth.works_both_ways(bob)

    await ann.leave()
    await bob.leave()
    await booth.sim.until(lambda: not booth.link.secured)
    await booth.works_both_ways(await booth.ann.join_voice(booth.channel))


async def test_it_survives_resumes_a_new_server_and_a_lost_session(booth):
    ann = await booth.start()
    await booth.works_both_ways(ann)
    for resumes, code in enumerate([4015, 1001], 1):
        await booth.room.drop_socket(code)
        await booth.works_both_ways(ann)
        assert booth.room.resumes == resumes
    for upset in (lambda: booth.room.drop_socket(4006), booth.room.move_server):
        before = booth.room.link
        await upset()
        await booth.works_both_ways(ann)
        assert booth.room.link is not before


async def test_nothing_flows_either_way_without_end_to_end_encryption(booth):
    await booth.connect()
    waiting = booth.link.enqueue(tone(660, 0.1))
    await asyncio.sleep(0.1)
    assert not booth.link.secured and waiting.seconds_played == 0
    ann = await booth.ann.join_voice(booth.channel)
    await waiting.ended()
    await booth.secured()

    booth.room.tell_bot(Op.PREPARE_TRANSITION, {"transition_id": 9, "protocol_version": 0})
    booth.room.tell_bot(Op.EXECUTE_TRANSITION, {"transition_id": 9})
    ann.introduce()
    await booth.room.link.flush()
    waiting = booth.link.enqueue(tone(660, 0.1))
    plain = opus.encode(tone(440, 0.1))
    booth.send(ann, [*plain, *(frame + b"\xfa\xfa" for frame in plain)])
    await asyncio.sleep(0.1)
    assert not (booth.link.secured or booth.heard or waiting.seconds_played)

    booth.link.hush()
    booth.room.link.start_over()
    await booth.room.link.flush()
    await booth.works_both_ways(ann)


async def test_hanging_up_ends_everything_and_frees_the_server_for_another_call(booth):
    ann = await booth.start()
    link, playing = booth.link, booth.link.enqueue(tone(500, 60))
    await playing.started()
    await asyncio.gather(link.hang_up(), link.hang_up(), playing.ended())
    await link.enqueue(tone(500)).ended()
    assert not await link.until_secured()
    await booth.connect()
    await link.hang_up()
    await ann.quiet(0.05)
    await booth.works_both_ways(ann)


@pytest.mark.parametrize("cause", ["kicked", "moved", "sent away", "server gone"])
async def test_a_lost_call_is_reported_once(booth, monkeypatch, cause):
    await booth.start()
    playing = booth.link.enqueue(tone(500, 60))
    monkeypatch.setattr(presence, "NEW_SERVER_SECONDS", 0.1)
    if cause == "kicked":
        await booth.room.kick_bot()
    elif cause == "moved":
        await booth.room.move_bot(booth.other)
    elif cause == "sent away":
        await booth.room.drop_socket(4022)
    else:
        monkeypatch.setattr(presence, "OFFLINE_SECONDS", 0.3)
        monkeypatch.setattr(booth.sim.voice.server, "datagram_received", lambda *ignored: None)
        await booth.room.move_server()
    await playing.ended()
    await nothing_left(booth)
    assert booth.lost == [True] and not booth.link.secured


async def test_a_failed_or_cancelled_join_leaves_nothing_behind(booth, monkeypatch):
    asked = []
    with monkeypatch.context() as firewall:
        firewall.setattr(booth.sim.voice.server, "datagram_received", lambda *it: asked.append(it))
        joining = asyncio.create_task(booth.connect())
        await booth.sim.until(lambda: asked)
        joining.cancel()
        with pytest.raises(asyncio.CancelledError):
            await joining
        await nothing_left(booth)

        firewall.setattr(client, "JOIN_SECONDS", 0.3)
        with pytest.raises(DeliveryError, match="firewall"):
            await booth.connect()
        await nothing_left(booth)

    await booth.start()
    with pytest.raises(DeliveryError, match="already in a call"):
        await booth.connect()
    await booth.link.hang_up()
    await booth.channel.deny_bot("speak")
    with pytest.raises(DeliveryError, match="Speak permission"):
        await booth.connect()
    assert not booth.lost
