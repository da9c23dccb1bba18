"""PostgreSQL's errors in words. Players may read them, so they name no address, user or value."""

import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import asyncpg

from bot.errors import StorageError

BUSY = "The database is busy, so this was not done. Try again in a moment."
_CHECK = "Whoever runs the bot needs to check"
_UNREACHABLE = (
    "The database server is not answering. Try again in a moment. If it goes on, whoever runs the "
    "bot needs to check that PostgreSQL is running, and the host and port in its address."
)
_REMEDIES = {  # by SQLSTATE, or by its class
    "0A000": BUSY,  # another process has changed a table under a prepared statement
    "25006": f"The database is read-only. {_CHECK} that its address is not a standby's.",
    "28": f"PostgreSQL refused the user or the password. {_CHECK} both, and pg_hba.conf.",
    "3D000": f"PostgreSQL has no database of that name. {_CHECK} it, or make it with createdb.",
    "3F000": f"The database has no schema to put tables in. {_CHECK} the user's search_path.",
    "40": BUSY,
    "42501": f"PostgreSQL denied permission. {_CHECK} that the bot's user owns the database.",
    "53100": "The database's disk is full, so this was not saved. "
    "Whoever runs the bot needs to free some space.",
    "53300": f"PostgreSQL has too many connections. {_CHECK} max_connections.",
    "53": f"PostgreSQL has run out of memory or files. {_CHECK} its log.",
    "55P03": BUSY,
    "57014": BUSY,
    "58": f"PostgreSQL could not read or write its disk. {_CHECK} its log.",
    "XX": f"PostgreSQL reports damage or an error of its own. {_CHECK} its log.",
}
_GONE = ("08", "57P", "25P03")
# These have no code of their own, and PgBouncer gives nearly all its refusals the same one.
_REFUSALS = {
    "rejected SSL upgrade": "PostgreSQL does not offer TLS, and its address asks for it. "
    f"{_CHECK} that ssl is on in postgresql.conf, and the port.",
    "no encryption|SSL off|SSL required|connection is insecure": "PostgreSQL does not let this "
    f"user in without TLS. {_CHECK} that the address has sslmode=verify-full, and pg_hba.conf.",
    "client certificate|certificate authentication": "PostgreSQL wants a client certificate that "
    f"it trusts. {_CHECK} sslcert and sslkey.",
    "authentication failed": _REMEDIES["28"],
    "no such database": _REMEDIES["3D000"],
}
_UNKNOWN_OPTION = re.compile(r'(?:configuration|startup) parameter(?: in options)?:? "?([\w.]+)')
_OTHER_HOST = f"is for another host. {_CHECK} that the address has the name on the certificate."
_CERTIFICATE_FAULTS = {  # by OpenSSL's code
    9: f"is not valid yet. {_CHECK} this machine's clock.",
    10: f"has expired. {_CHECK} it, and this machine's clock.",
    62: _OTHER_HOST,
    64: _OTHER_HOST,
}
_UNTRUSTED = (
    "is not signed by an authority that is trusted here, as sslmode=verify-full and "
    f"channel_binding=require need. {_CHECK} that sslrootcert names the provider's CA file."
)


class ServerAway(StorageError):
    """A new connection may fare better."""


class BadStatement(Exception):
    """A fault of ours. It leaves out PostgreSQL's details, which quote the rows."""


@contextmanager
def named_failures() -> Iterator[None]:
    try:
        yield
    except asyncpg.PostgresError as error:
        state = error.sqlstate or ""
        if state.startswith(_GONE):
            raise ServerAway(_UNREACHABLE) from None
        if remedy := _REMEDIES.get(state) or _REMEDIES.get(state[:2]):
            raise StorageError(remedy) from None
        # The messages about bad data (class 22) quote the value after a colon.
        said = str(error.args[0]).partition(":")[0]
        raise BadStatement(f"{type(error).__name__}: {said}") from None
    except ssl.SSLError as error:
        raise StorageError(
            f"TLS to PostgreSQL failed ({error.reason or 'a file holds no certificate or key'}). "
            f"{_CHECK} sslmode, and the files that sslrootcert, sslcert and sslkey name."
        ) from None
    except (OSError, asyncpg.TargetServerAttributeNotMatched):
        raise ServerAway(_UNREACHABLE) from None


def lost() -> ServerAway:
    return ServerAway(_UNREACHABLE)


@contextmanager
def connecting() -> Iterator[None]:
    """For what can only go wrong as a connection is made."""
    try:
        with named_failures(), _refusals():
            yield
    except BadStatement:
        raise bad_option("the server refused a setting in it") from None


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        fault = _CERTIFICATE_FAULTS.get(error.verify_code, _UNTRUSTED)
        raise StorageError(f"PostgreSQL's TLS certificate {fault}") from None
    except (asyncpg.PostgresError, ConnectionError) as error:
        if unknown := _UNKNOWN_OPTION.search(str(error)):
            raise bad_option(f"the server does not accept {unknown[1]}") from None
        for words, remedy in _REFUSALS.items():
            if re.search(words, str(error)):
                raise StorageError(remedy) from None
        raise
    except ValueError as error:  # the driver's own objections to an address
        if "root certificate" in str(error):
            raise bad_option("its sslmode needs a CA file, which sslrootcert names") from None
        named = re.search(r"ssl\w+|TLS version|target_session_attrs|gsslib", str(error))
        raise bad_option(f"{named[0] if named else 'one of them'} has a wrong value") from None
    except (asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
        if isinstance(error, asyncpg.TargetServerAttributeNotMatched):
            raise
        raise StorageError(
            f"Signing in to PostgreSQL failed. {_CHECK} that its address has a password, and that "
            "the server takes one."
        ) from None


def bad_option(cause: str) -> StorageError:
    return StorageError(
        f"PostgreSQL's address has an option that cannot be used: {cause}. {_CHECK} what follows "
        "its question mark."
    )
