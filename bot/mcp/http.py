"""Streamable HTTP, behind a bearer token."""

import hmac
import socket
import sys
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import INVALID_REQUEST
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from bot.errors import SetupError
from bot.settings import Settings

MIN_TOKEN = 16
MAX_BODY_BYTES = 64 * 1024
MAX_CONNECTIONS = 128
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


def token_of(settings: Settings) -> str:
    token = settings.mcp_token.get_secret_value().strip() if settings.mcp_token else ""
    if len(token) < MIN_TOKEN or not token.isascii():
        raise SetupError(
            f"HTTP needs GREENROOM_MCP_TOKEN, of at least {MIN_TOKEN} ASCII characters. Make one "
            'with: python3 -c "import secrets; print(secrets.token_urlsafe())"'
        )
    return token


async def serve_http(server: Server[Any], settings: Settings, token: str) -> None:
    host = f"[{settings.mcp_host}]" if ":" in settings.mcp_host else settings.mcp_host
    names = (*LOOPBACK, host, *settings.mcp_allowed_hosts)
    hosts = [form for name in names for form in (name, f"{name}:*")]
    app = server.streamable_http_app(
        stateless_http=True,
        json_response=True,
        max_request_body_size=MAX_BODY_BYTES,
        transport_security=TransportSecuritySettings(
            allowed_hosts=hosts,
            allowed_origins=[f"{web}://{each}" for web in ("http", "https") for each in hosts],
        ),
    )
    config = uvicorn.Config(
        _guarded(app, token),
        log_config=None,
        access_log=False,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
        timeout_graceful_shutdown=2,
    )
    with _listen(settings.mcp_host, settings.mcp_port) as listener:
        print(f"Serving MCP at http://{host}:{listener.getsockname()[1]}/mcp", file=sys.stderr)
        if host not in LOOPBACK:
            print("HTTP is not encrypted. Put a proxy with TLS in front of it.", file=sys.stderr)
        await uvicorn.Server(config).serve([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. "
            "Check GREENROOM_MCP_HOST and GREENROOM_MCP_PORT."
        ) from None


def _guarded(app: ASGIApp, token: str) -> ASGIApp:
    """The SDK's own check is for OAuth, and would send clients looking for an issuer."""
    message = (
        "The bearer token is wrong or missing. Send the header 'Authorization: Bearer TOKEN', "
        "with the server's GREENROOM_MCP_TOKEN."
    )
    refusal = JSONResponse(
        # In JSON-RPC's shape, or the Python client would not pass the message on.
        {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": message}},
        status_code=401,
        headers={"WWW-Authenticate": 'Bearer realm="greenroom", error="invalid_token"'},
    )

    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            scheme, _, given = Headers(scope=scope).get("authorization", "").partition(" ")
            right = hmac.compare_digest(given.strip().encode(), token.encode())
            if not right or scheme.lower() != "bearer":
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guard
