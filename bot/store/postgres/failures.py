"""PostgreSQL's errors in words. Players may read them, so they name no address, user or value."""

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
            f"TLS to PostgreSQL failed ({error.reason}). {_CHECK} sslmode and sslrootcert."
        ) from None
    except asyncpg.ClientConfigurationError:
        raise StorageError(
            f"PostgreSQL's address has an option that cannot be used. {_CHECK} what follows its "
            "question mark, and any certificate files that it needs."
        ) from None
    except (OSError, asyncpg.TargetServerAttributeNotMatched):
        raise ServerAway(_UNREACHABLE) from None


def lost() -> ServerAway:
    return ServerAway(_UNREACHABLE)
