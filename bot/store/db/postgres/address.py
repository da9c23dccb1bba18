"""What follows the question mark in an address, put in terms that asyncpg has.

It takes any option that it does not know for a setting of the server's, and providers hand out
addresses with libpq's and Prisma's.
"""

import os
import ssl
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

import certifi

from bot.store.db.postgres.failures import bad_option

LONGEST_CONNECT_SECONDS = 300

# They tune another client, and say nothing of security.
_NO_EFFECT = (
    *("fallback_application_name", "client_encoding", "keepalives", "load_balance_hosts"),
    *("sslcompression", "sslsni", "uselibpqcompat"),
    *("connection_limit", "pool_timeout", "pgbouncer", "supa"),
)
# Safeguards that the driver lacks, with the values that do not ask for them.
_LACKING = {
    "channel_binding": ("disable", "prefer"),
    "gssencmode": ("disable", "prefer"),
    "sslcertmode": ("allow",),
    "require_auth": (),
    "requirepeer": (),
    "sslcrldir": (),
    "hostaddr": (),
}
# The server sends the probes, which keep a connection alive as well as the client's would.
_ON_THE_SERVER = {
    "keepalives_idle": "tcp_keepalives_idle",
    "keepalives_interval": "tcp_keepalives_interval",
    "keepalives_count": "tcp_keepalives_count",
    "tcp_user_timeout": "tcp_user_timeout",
}


class Address(NamedTuple):
    url: str
    connect_seconds: int  # 0: not given
    statements: list[str]  # to run once connected


def for_driver(url: str) -> Address:
    """Raises StorageError rather than connect with less protection than was asked for."""
    base, _, query = url.partition("?")
    given = {name: value for name, value in parse_qsl(query) if name not in _NO_EFFECT}
    _settle_tls(given)
    for name, harmless in _LACKING.items():
        if name in given and given.pop(name) not in harmless:
            raise bad_option(f"Greenroom's driver cannot honour {name}")
    if (schema := given.pop("schema", "public")) != "public":
        given["search_path"] = '"' + schema.replace('"', '""') + '"'
    seconds = min(_number(given, "connect_timeout"), LONGEST_CONNECT_SECONDS)
    statements = [
        f"SET {setting} = {_number(given, name)}"
        for name, setting in _ON_THE_SERVER.items()
        if name in given
    ]
    return Address(f"{base}?{urlencode(given)}", seconds, statements)


def _settle_tls(given: dict[str, str]) -> None:
    if given.pop("ssl", "false") not in ("false", "0"):
        given.setdefault("sslmode", os.getenv("PGSSLMODE") or "require")
    roots = given.get("sslrootcert") or os.getenv("PGSSLROOTCERT")
    # The driver has no channel binding. Checking the certificate and the host's name stops the
    # same attack, by someone in the middle.
    bound = given.get("channel_binding", os.getenv("PGCHANNELBINDING")) == "require"
    if bound or roots == "system":
        given |= {"sslmode": "verify-full", "channel_binding": "disable"}
    fully = given.get("sslmode", os.getenv("PGSSLMODE")) == "verify-full"
    own_roots = roots or os.access(Path(os.getenv("HOME", "/"), ".postgresql/root.crt"), os.F_OK)
    if roots == "system" or (fully and not own_roots):
        given["sslrootcert"] = ssl.get_default_verify_paths().cafile or certifi.where()
    for name in ("sslrootcert", "sslcert", "sslkey", "sslcrl"):
        file = given.get(name) or os.getenv(f"PG{name.upper()}")
        if file and not (os.access(file, os.R_OK) and Path(file).is_file()):
            raise bad_option(f"the file that {name} names is missing, or cannot be read")


def _number(given: dict[str, str], name: str) -> int:
    value = given.pop(name, "0")
    if not (value.isascii() and value.isdecimal() and len(value) < 10):
        raise bad_option(f"{name} must be a whole number")
    return int(value)
