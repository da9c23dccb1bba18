"""Discord's three seconds, held without a clock: nothing slow may come before the first response.

Every `Server` is watched, and the rights table runs every command, button, select and form in one.
"""

import inspect
import traceback
from contextvars import ContextVar, copy_context
from functools import partial
from pathlib import Path

import aiohttp
import httpx2

import cogs

# Set for an interaction's handler and for every task that it starts.
_handling = ContextVar("handling", default=None)
_COGS = str(Path(cogs.__file__).parent)


def _watched(function, what, exempt=lambda *_: False):
    def watched(*args, **named):
        if (handling := _handling.get()) and not exempt(*args):
            handling(what)
        return function(*args, **named)

    return watched


def _watch(thing, what, *names):
    """With no names, all of its public coroutines."""
    coroutines = inspect.getmembers(type(thing), inspect.iscoroutinefunction)
    for name in names or [name for name, _ in coroutines if not name.startswith("_")]:
        setattr(thing, name, _watched(partial(_call, thing, name), what))


def _call(thing, name, /, *args, **named):
    """Looks the method up each time, so that a test can still patch its class."""
    return getattr(type(thing), name)(thing, *args, **named)


def _is_the_response(_session, _method, url):
    return str(url).endswith("/callback")


aiohttp.ClientSession._request = _watched(
    aiohttp.ClientSession._request, "the network", _is_the_response
)
httpx2.AsyncClient.send = _watched(httpx2.AsyncClient.send, "the network")


def watch(client, sim, offences):
    """Adds a line to `offences` for each slow thing that an unanswered interaction waits for."""
    engine, parsers = client.engine, client._connection.parsers
    parse = parsers["INTERACTION_CREATE"]

    def parse_watched(data):
        interaction = sim.interactions[data["token"]]

        def note(what):
            if interaction.response is None:
                frames = [f for f in traceback.extract_stack() if f.filename.startswith(_COGS)]
                where = f" at {frames[-1].filename}:{frames[-1].lineno}" if frames else ""
                name = interaction.data.get("name") or interaction.data["custom_id"]
                offences.append(f"{name!r} waits for {what} before its first response{where}")

        context = copy_context()
        context.run(_handling.set, note)
        context.run(parse, data)

    parsers["INTERACTION_CREATE"] = parse_watched
    writes = [name for name in dir(type(engine.db)) if name.startswith(("writ", "clear_deleted"))]
    _watch(engine.db, "the write lock", *writes)
    _watch(engine.workers, "a reply under way", "hold")
    # These may be local, or switched off in a test, and so make no request.
    slow = {
        "filters": engine.safety.filters,
        "models": engine.models,
        "recall": engine.recall,
        "search": engine.catalogue.search,
        "speech": engine.speech,
        "images": engine.image_server,
    }
    for name, each in slow.items():
        _watch(each, f"a model ({name})")
