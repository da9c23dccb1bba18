"""Plays a night through kills and faults, and checks that nothing was lost or doubled.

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
from soak_night import Night
from soak_oracle import FAULTS, judge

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


async def full_disk(night: Night, messages: int) -> None:
    await night.write(messages // 3)
    night.fill_disk(True)
    await night.write(messages - messages // 3)
    night.fill_disk(False)


async def errors_after_effect(night: Night, messages: int) -> None:
    night.discord.fail_next("POST", POSTS, 502, after_effect=True, times=3)
    night.discord.fail_next("PATCH", EDITS, 500, after_effect=True, times=3)
    await night.write(messages)


async def stalled_model(night: Night, messages: int) -> None:
    await night.write(messages - 1)
    night.stalls = 3
    await night.write(1)


def dropped_gateway(resumable: bool) -> Callable[[Night, int], Awaitable[None]]:
    async def drop(night: Night, messages: int) -> None:
        await night.write(messages // 2)
        await night.discord.disconnect(resumable)
        await night.write(messages - messages // 2)

    return drop


TROUBLES: dict[str, Callable[[Night, int], Awaitable[None]]] = {
    "full disks": full_disk,
    "runs of 5xx after the effect": errors_after_effect,
    "stalled models": stalled_model,
    "gateway drops, resumed": dropped_gateway(True),
    "gateway drops, not resumed": dropped_gateway(False),
}


async def life(night: Night, messages: int, aim: str | None) -> None:
    """From one start of the bot to its kill. Players write throughout."""
    killed: list[str] = []
    spared, moment = night.random.randrange(3), night.random.random() * 0.5
    asked = len(night.written)

    def kill(at: str) -> None:
        if not killed:
            killed.append(at)
            night.bot.kill()

    def watch(request: Any) -> None:
        nonlocal spared
        if AIMS[aim or "a post"](request) and (spared := spared - 1) == -1:
            if aim:
                kill(aim)
            else:
                asyncio.get_running_loop().call_later(moment, kill, "a random moment")

    night.discord.on_request = watch
    await night.start()
    await night.write(messages // 5)
    await night.discord.until(lambda: night.discord.gateway.live or killed)
    left = await night.write(messages - messages // 5, until=lambda: bool(killed))
    with suppress(TimeoutError):
        await night.discord.until(lambda: killed or len(night.written) > asked)
        await night.discord.until(lambda: killed, timeout=AIM_SECONDS)
    kill("a random moment")
    night.discord.on_request = None
    night.counts.update(["kills", f"kills at {killed[0]}"])
    await night.ended()
    await night.write(left, pause=0)


async def troubled_life(night: Night, messages: int, troubles: list[str]) -> None:
    """The bot must get over each by itself, with no restart to help it."""
    await night.start()
    await night.ready()
    for trouble in troubles:
        await TROUBLES[trouble](night, messages)
        night.counts.update([trouble, *([] if await night.settle() else ["never settled"])])
    night.stalls = 0
    night.discord.clear_faults()


async def soak(night: Night, messages: int, kills: int, tables: int) -> None:
    guild = night.discord.add_guild("Tavern")
    for number in range(5):
        guild.add_channel(f"room-{number}")
    rounds = max(1, kills // 20)
    share = messages // (kills + rounds * len(TROUBLES))
    await night.start()
    await night.ready()
    await night.seat(tables)
    night.bot.terminate()
    await night.ended()
    aims = list(islice(cycle([*AIMS, None, None]), kills))
    night.random.shuffle(aims)
    for part in range(rounds):
        for aim in aims[part::rounds]:
            await life(night, share, aim)
        await troubled_life(night, share, night.random.sample(list(TROUBLES), len(TROUBLES)))
        if part == rounds - 1:
            await night.write(messages - night.counts["messages"])
            night.counts.update([] if await night.settle() else ["never settled"])
            await quiet(night)
        night.bot.terminate()
        await night.ended()


async def quiet(night: Night) -> None:
    """Old buttons are taken off when there is time."""
    requests = -1
    while requests != len(night.discord.requests):
        requests = len(night.discord.requests)
        await asyncio.sleep(2)


async def measure(messages: int, kills: int, tables: int, seed: int) -> dict[str, Any]:
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        async with DiscordSim() as discord, ModelSim() as model:
            night = Night(discord, model, Path(folder), seed)
            try:
                await soak(night, messages, kills, tables)
            finally:
                with suppress(ProcessLookupError):
                    night.bot.kill()
        seen = [table.seen() for table in night.tables]
        found = judge(Path(folder, "greenroom.db"), seen, night.written)
    faults = {name: found[name] for name in FAULTS}
    faults["never settled"] = night.counts.pop("never settled", 0)
    return {
        "seed": seed,
        **dict(sorted(night.counts.items())),
        "model requests": len(night.written),
        "messages by characters": sum(len(each.words) for each in seen),
        "faults logged": len(re.findall(rb"ERROR [^\n]*\n  File ", night.log)),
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
