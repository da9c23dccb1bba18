"""Plays through kills and faults, and checks that nothing was lost or doubled.

python benchmarks/soak.py [--messages 2000] [--kills 50] [--tables 16] [--seed 1]
"""

import argparse
import asyncio
import json
import re
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from running_bot import DiscordSim, ModelSim
from soak_judge import FAULTS, judge
from soak_server import SoakServer

AIM_SECONDS = 2  # the longest wait, once the model is at work, for the request aimed at
POSTS = r"^/webhooks/\d+/[^/]+$|^/channels/\d+/messages$"
EDITS = r"/messages/\d+$"
# Each kill comes once Discord has acted on such a request, and before it answers.
AIMS: dict[str, Callable[[Any], object]] = {
    "a post": lambda r: r.method == "POST" and re.search(POSTS, r.path),
    "a final text": lambda r: r.method != "GET" and "Undo" in str(r.body),
    "an edit": lambda r: r.method == "PATCH" and r.body.get("content"),
    "taking buttons off": lambda r: r.method == "PATCH" and "content" not in r.body,
    "a deletion": lambda r: r.method == "DELETE",
    "reading history": lambda r: r.method == "GET" and r.path.endswith("/messages"),
}


async def full_disk(server: SoakServer, messages: int) -> None:
    await server.write(messages // 3)
    server.fill_disk(True)
    await server.write(messages - messages // 3)
    server.fill_disk(False)


async def errors_after_effect(server: SoakServer, messages: int) -> None:
    server.discord.fail_next("POST", POSTS, 502, after_effect=True, times=3)
    server.discord.fail_next("PATCH", EDITS, 500, after_effect=True, times=3)
    await server.write(messages)


async def stalled_model(server: SoakServer, messages: int) -> None:
    await server.write(messages - 1)
    server.stalls = 3
    await server.write(1)


def dropped_gateway(resumable: bool) -> Callable[[SoakServer, int], Awaitable[None]]:
    async def drop(server: SoakServer, messages: int) -> None:
        await server.write(messages // 2)
        await server.discord.disconnect(resumable)
        await server.write(messages - messages // 2)

    return drop


TROUBLES: dict[str, Callable[[SoakServer, int], Awaitable[None]]] = {
    "full disks": full_disk,
    "runs of 5xx after the effect": errors_after_effect,
    "stalled models": stalled_model,
    "gateway drops, resumed": dropped_gateway(True),
    "gateway drops, not resumed": dropped_gateway(False),
}


async def life(server: SoakServer, messages: int, aim: str | None) -> None:
    """From one start of the bot to its kill. Players write throughout."""
    killed: list[str] = []
    spared, moment = server.random.randrange(3), server.random.random() * 0.5
    asked = len(server.written)

    def kill(at: str) -> None:
        if not killed:
            killed.append(at)
            server.bot.kill()

    def watch(request: Any) -> None:
        nonlocal spared
        if AIMS[aim or "a post"](request) and (spared := spared - 1) == -1:
            if aim:
                kill(aim)
            else:
                asyncio.get_running_loop().call_later(moment, kill, "a random moment")

    server.discord.on_request = watch
    await server.start()
    await server.write(messages // 5)
    await server.discord.until(lambda: server.discord.gateway.live or killed)
    left = await server.write(messages - messages // 5, until=lambda: bool(killed))
    with suppress(TimeoutError):
        await server.discord.until(lambda: killed or len(server.written) > asked)
        await server.discord.until(lambda: killed, timeout=AIM_SECONDS)
    kill("a random moment")
    server.discord.on_request = None
    server.counts.update(["kills", f"kills at {killed[0]}"])
    await server.ended()
    await server.write(left, pause=0)


async def troubled_life(server: SoakServer, messages: int, troubles: list[str]) -> None:
    """The bot must get over each by itself, with no restart to help it."""
    await server.start()
    await server.ready()
    for trouble in troubles:
        await TROUBLES[trouble](server, messages)
        server.counts.update([trouble, *([] if await server.settle() else ["never settled"])])
    server.stalls = 0
    server.discord.clear_faults()


async def soak(server: SoakServer, messages: int, kills: int, tables: int) -> None:
    guild = server.discord.add_guild("Tavern")
    for number in range(5):
        guild.add_channel(f"room-{number}")
    rounds = max(1, kills // 20)
    share = messages // (kills + rounds * len(TROUBLES))
    await server.start()
    await server.ready()
    await server.seat(tables)
    server.bot.terminate()
    await server.ended()
    aims = list(islice(cycle([*AIMS, None, None]), kills))
    server.random.shuffle(aims)
    for part in range(rounds):
        for aim in aims[part::rounds]:
            await life(server, share, aim)
        await troubled_life(server, share, server.random.sample(list(TROUBLES), len(TROUBLES)))
        if part == rounds - 1:
            await server.write(messages - server.counts["messages"])
            server.counts.update([] if await server.settle() else ["never settled"])
            await quiet(server)
        server.bot.terminate()
        await server.ended()


async def quiet(server: SoakServer) -> None:
    """Old buttons are taken off when there is time."""
    requests = -1
    while requests != len(server.discord.requests):
        requests = len(server.discord.requests)
        await asyncio.sleep(2)


async def measure(messages: int, kills: int, tables: int, seed: int) -> dict[str, Any]:
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        async with DiscordSim() as discord, ModelSim() as model:
            server = SoakServer(discord, model, Path(folder), seed)
            try:
                await soak(server, messages, kills, tables)
            finally:
                with suppress(ProcessLookupError):
                    server.bot.kill()
        seen = [table.seen() for table in server.tables]
        found = judge(Path(folder, "greenroom.db"), seen, server.written)
    faults = {name: found[name] for name in FAULTS}
    faults["never settled"] = server.counts.pop("never settled", 0)
    return {
        "seed": seed,
        **dict(sorted(server.counts.items())),
        "model requests": len(server.written),
        "messages by characters": sum(len(each.words) for each in seen),
        "faults logged": len(re.findall(rb"ERROR [^\n]*\n  File ", server.log)),
        "seconds": round(time.monotonic() - began),
        **faults,
        "clean": not any(faults.values()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"messages": 2000, "kills": 50, "tables": 16, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    result = asyncio.run(measure(**vars(parser.parse_args())))
    for name, value in result.items():
        print(f"{name:<34}{value!s:>8}")
    print(json.dumps(result))
    raise SystemExit(not result["clean"])


if __name__ == "__main__":
    main()
