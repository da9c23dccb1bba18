"""`/healthz` and `/metrics`, served by threads so that they answer while the loop is stuck."""

import asyncio
import json
import logging
import os
import socket
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.exposition import choose_encoder

from bot.errors import SetupError, log_fault
from bot.metrics import REGISTRY
from bot.monitoring.health import OK, Gauges, Health
from bot.tasks import Tasks

log = logging.getLogger(__name__)

POLL_SECONDS = 0.2


class _Server(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = os.name == "posix"  # on Windows it would let two bots share the port

    def __init__(self, host: str, port: int, health: Health) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.health = health
        self.registry = CollectorRegistry()
        for collector in (REGISTRY, Gauges(health), ProcessCollector(registry=None)):
            self.registry.register(collector)
        super().__init__((host, port), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if (error := sys.exception()) and not isinstance(error, ConnectionError):
            log_fault(log, "monitoring", error)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 5

    def do_GET(self) -> None:
        match self.path.partition("?")[0]:
            case "/healthz":
                checks = self.server.health.checks()
                healthy = all(each == OK for each in checks.values())
                body = json.dumps({"healthy": healthy, **checks}) + "\n"
                self._answer(200 if healthy else 503, "application/json", body.encode())
            case "/metrics":
                encode, kind = choose_encoder(self.headers.get("Accept", ""))
                self._answer(200, kind, encode(self.server.registry))
            case _:
                self._answer(404, "text/plain", b"There are only /healthz and /metrics here.\n")

    do_HEAD = do_GET

    def _answer(self, status: int, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@asynccontextmanager
async def monitoring(host: str, port: int | None) -> AsyncIterator[Health]:
    """With no port, nothing runs. Give the `Health` its vitals once the bot has started."""
    health = Health()
    if port is None:
        yield health
        return
    with await asyncio.to_thread(_listen, host, port, health) as server:
        address = f"http://{f'[{host}]' if ':' in host else host}:{server.server_address[1]}"
        log.info("Serving /healthz and /metrics at %s", address, extra={"event": "monitoring"})
        threading.Thread(target=server.serve_forever, args=[POLL_SECONDS], daemon=True).start()
        try:
            async with Tasks() as tasks:
                tasks.spawn("timing the event loop", health.time_the_loop())
                yield health
        finally:
            await asyncio.to_thread(server.shutdown)


def _listen(host: str, port: int, health: Health) -> _Server:
    try:
        return _Server(host, port, health)
    except (OSError, TypeError) as error:  # the latter for a name that cannot be encoded
        raise SetupError(
            f"Cannot serve /healthz and /metrics on {host}, port {port}: "
            f"{getattr(error, 'strerror', 'no such address')}. "
            "Check GREENROOM_MONITOR_PORT and GREENROOM_MONITOR_HOST."
        ) from None
