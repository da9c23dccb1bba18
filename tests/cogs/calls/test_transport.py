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
from tests.cogs.calls.bare_client import FRAME_BYTES, BareClient, encrypted, is_tone, tone
from tests.sim.discord import DiscordSim
from tests.sim.discord.voice import opus
from tests.sim.discord.voice.link import Op


@pytest.fixture
async def bare(caplog, monkeypatch):
    monkeypatch.setattr(receiver, "PARKED_SECONDS", 60)
    async with DiscordSim() as sim:
        bare, stop = BareClient(sim), asyncio.Event()
        settings = Settings(
            discord_token=sim.token,
            discord_api_url=sim.api_url,
            discord_gateway_url=sim.gateway_url,
        )
        bare.client = discord.Client(intents=INTENTS, guild_ready_timeout=0.05)
        running = asyncio.create_task(run_client(bare.client, settings, stop))
        await sim.until(lambda: bare.client.is_ready() and bare.client.guilds)
        yield bare
        stop.set()
        await running
        await nothing_left(bare)
    use_endpoints(Settings.model_construct())
    assert bare.room.unencrypted_frames == 0
    assert not [r.getMessage() for r in caplog.get_records("call") if r.levelno >= logging.ERROR]


async def nothing_left(bare):
    def leftovers():
        names = [thread.name for thread in threading.enumerate()]
        names += [task.get_name() for task in asyncio.all_tasks()]
        return [name for name in names if name.startswith(("voice-", "call "))]

    await bare.sim.until(lambda: not (leftovers() or bare.sim.voice.links))
    assert not bare.client.voice_clients


async def test_speakers_are_heard_apart_and_only_while_listened_to(bare):
    ann = await bare.start()
    bob = await bare.bob.join_voice(bare.channel)
    await bare.secured()
    await asyncio.gather(bare.hears(ann, 300), bare.hears(bob, 900), bare.is_heard_by(bob))

    bare.listen(bare.ann)
    keys = bare.link._session.dave_session
    attempts = keys.get_decryption_stats(bare.bob.id).attempts
    await bob.speak(tone(900, 0.1))
    await bare.hears(ann)
    assert keys.get_decryption_stats(bare.bob.id).attempts == attempts
    assert not bare.heard

    bare.listen(bare.ann, bare.bob)
    await bare.hears(bob, 500)


async def test_a_bad_network_leaves_speech_whole(bare):
    ann = await bare.start()
    await ann.send_noise()
    await ann.speak(tone(440, 0.8), lose=0.1, reorder=0.2, seed=2, padding=True)
    heard = await bare.frames_from(ann, 43)
    assert is_tone(heard, 440) and len(heard) <= 46 * FRAME_BYTES


async def test_early_shuffled_repeated_and_lost_packets(bare):
    ann = await bare.start()
    bare.send(ann, encrypted(ann, tone(440, 0.1)), order=[0, 2, 2, 1, 0, 4, 3], first=65534)
    await bare.is_heard_by(ann)
    assert not bare.heard
    ann.introduce()
    heard = await bare.frames_from(ann, 5)
    assert is_tone(heard, 440) and len(heard) == 5 * FRAME_BYTES

    bare.send(ann, encrypted(ann, tone(440))[:1], first=300)
    assert len(await bare.frames_from(ann, 1)) == (receiver.MOST_CONCEALED + 1) * FRAME_BYTES


async def test_packets_that_overtake_their_key_are_kept(bare, monkeypatch):
    ann = await bare.start()
    ann.introduce()
    prepare = bare.room.link.prepare

    async def speak_first(*news):
        ann.keys.execute()
        bare.send(ann, encrypted(ann, tone(440, 0.1)))
        await asyncio.sleep(0.05)
        assert not bare.heard
        await prepare(*news)

    monkeypatch.setattr(bare.room.link, "prepare", speak_first)
    await bare.bob.join_voice(bare.channel)
    assert is_tone(await bare.frames_from(ann, 5), 440)


async def test_clauses_join_and_a_hold_or_hush_stops_them(bare):
    ann = await bare.start()
    clauses = [bare.link.enqueue(tone(500, 0.05)) for _ in range(4)]
    await clauses[-1].ended()
    await bare.sim.until(lambda: len(ann.heard) == 15)
    assert [frame.loud for frame in ann.heard] == [True] * 10 + [False] * 5

    long = bare.link.enqueue(tone(500, 60))
    for stop in (lambda: bare.link.hold(True), bare.link.hush):
        bare.link.hold(False)
        await ann.hears(time.monotonic())
        stop()
        played = long.seconds_played
        await ann.quiet(0.2)
        assert long.seconds_played == played
        assert sum(frame.loud for frame in ann.heard) == 10 + round(played / 0.02)
    await long.ended()


async def test_it_survives_comings_goings_and_new_keys(bare):
    ann = await bare.start()
    bob = await bare.bob.join_voice(bare.channel)
    await bare.works_both_ways(bob)
    await ann.leave()
    await bare.works_both_ways(bob)
    ann = await bare.ann.join_voice(bare.channel)
    await bare.works_both_ways(ann)
    for garbled in (False, True):
        await bare.room.rekey(garbled=garbled)
        await bare.works_both_ways(bob)

    await ann.leave()
    await bob.leave()
    await bare.sim.until(lambda: not bare.link.secured)
    await bare.works_both_ways(await bare.ann.join_voice(bare.channel))


async def test_it_survives_resumes_a_new_server_and_a_lost_session(bare):
    ann = await bare.start()
    await bare.works_both_ways(ann)
    for resumes, code in enumerate([4015, 1001], 1):
        await bare.room.drop_socket(code)
        await bare.works_both_ways(ann)
        assert bare.room.resumes == resumes
    for upset in (lambda: bare.room.drop_socket(4006), bare.room.move_server):
        before = bare.room.link
        await upset()
        await bare.works_both_ways(ann)
        assert bare.room.link is not before


async def test_nothing_flows_either_way_without_end_to_end_encryption(bare):
    await bare.connect()
    waiting = bare.link.enqueue(tone(660, 0.1))
    await asyncio.sleep(0.1)
    assert not bare.link.secured and waiting.seconds_played == 0
    ann = await bare.ann.join_voice(bare.channel)
    await waiting.ended()
    await bare.secured()

    bare.room.tell_bot(Op.PREPARE_TRANSITION, {"transition_id": 9, "protocol_version": 0})
    bare.room.tell_bot(Op.EXECUTE_TRANSITION, {"transition_id": 9})
    ann.introduce()
    await bare.room.link.flush()
    waiting = bare.link.enqueue(tone(660, 0.1))
    plain = opus.encode(tone(440, 0.1))
    bare.send(ann, [*plain, *(frame + b"\xfa\xfa" for frame in plain)])
    await asyncio.sleep(0.1)
    assert not (bare.link.secured or bare.heard or waiting.seconds_played)

    bare.link.hush()
    bare.room.link.start_over()
    await bare.room.link.flush()
    await bare.works_both_ways(ann)


async def test_hanging_up_ends_everything_and_frees_the_server_for_another_call(bare):
    ann = await bare.start()
    link, playing = bare.link, bare.link.enqueue(tone(500, 60))
    await playing.started()
    await asyncio.gather(link.hang_up(), link.hang_up(), playing.ended())
    await link.enqueue(tone(500)).ended()
    assert not await link.until_secured()
    await bare.connect()
    await link.hang_up()
    await ann.quiet(0.05)
    await bare.works_both_ways(ann)


@pytest.mark.parametrize("cause", ["kicked", "moved", "sent away", "server gone"])
async def test_a_lost_call_is_reported_once(bare, monkeypatch, cause):
    await bare.start()
    playing = bare.link.enqueue(tone(500, 60))
    monkeypatch.setattr(presence, "NEW_SERVER_SECONDS", 0.1)
    if cause == "kicked":
        await bare.room.kick_bot()
    elif cause == "moved":
        await bare.room.move_bot(bare.other)
    elif cause == "sent away":
        await bare.room.drop_socket(4022)
    else:
        monkeypatch.setattr(presence, "OFFLINE_SECONDS", 0.3)
        monkeypatch.setattr(bare.sim.voice.server, "datagram_received", lambda *ignored: None)
        await bare.room.move_server()
    await playing.ended()
    await nothing_left(bare)
    assert bare.lost == [True] and not bare.link.secured


async def test_a_failed_or_cancelled_join_leaves_nothing_behind(bare, monkeypatch):
    asked = []
    with monkeypatch.context() as firewall:
        firewall.setattr(bare.sim.voice.server, "datagram_received", lambda *it: asked.append(it))
        joining = asyncio.create_task(bare.connect())
        await bare.sim.until(lambda: asked)
        joining.cancel()
        with pytest.raises(asyncio.CancelledError):
            await joining
        await nothing_left(bare)

        firewall.setattr(client, "JOIN_SECONDS", 0.3)
        with pytest.raises(DeliveryError, match="firewall"):
            await bare.connect()
        await nothing_left(bare)

    await bare.start()
    with pytest.raises(DeliveryError, match="already in a call"):
        await bare.connect()
    await bare.link.hang_up()
    await bare.channel.deny_bot("speak")
    with pytest.raises(DeliveryError, match="Speak permission"):
        await bare.connect()
    assert not bare.lost
