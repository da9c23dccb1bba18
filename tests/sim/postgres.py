"""A real PostgreSQL server, started on loopback for the tests and thrown away afterwards."""

import atexit
import itertools
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from binascii import unhexlify
from functools import cache
from pathlib import Path

import pytest

USER, PASSWORD = "greenroom", "Hush-hush-9"
_CARELESS = ("fsync=off", "full_page_writes=off", "shared_buffers=32MB")


def _programs():
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)
    for initdb in (*on_path, *debian):
        if (initdb.parent / "postgres").exists():
            return initdb.parent
    missing = "PostgreSQL is not installed: there is no initdb on PATH"
    raise pytest.fail.Exception(missing) if os.getenv("CI") else pytest.skip.Exception(missing)


class PostgresServer:
    """Its databases belong to a user with a password and no special rights."""

    def __init__(self):
        self._programs, self._numbers, self._process = _programs(), itertools.count(), None
        self._folder = Path(tempfile.mkdtemp(prefix="greenroom-postgres-"))
        self._as = {"cwd": self._folder}
        if os.name == "posix" and os.geteuid() == 0:  # it refuses to run as root
            shutil.chown(self._folder, "nobody")
            self._as["user"] = "nobody"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        options = ("-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        subprocess.run(
            [self._programs / "initdb", "data", *options],
            check=True,
            stdout=subprocess.DEVNULL,
            **self._as,
        )
        (self._folder / "data" / "pg_hba.conf").write_text(
            "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 password\n"
        )
        self.start()
        self.administer(f"CREATE USER {USER} PASSWORD '{PASSWORD}'")

    def start(self):
        options = (f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=")
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(
                [self._programs / "postgres", "-D", "data"]
                + [f"--{option}" for option in (*options, *_CARELESS)],
                stdout=log,
                stderr=log,
                **self._as,
            )
        deadline = time.monotonic() + 60
        while subprocess.run([self._programs / "pg_isready", "-q", *self._address()]).returncode:
            alive = self._process.poll() is None and time.monotonic() < deadline
            assert alive, (self._folder / "log").read_text()
            time.sleep(0.05)

    def stop(self, how=signal.SIGINT):
        """SIGINT is an orderly stop, and SIGQUIT a crash."""
        self._process.send_signal(how)
        self._process.wait(60)

    def close(self):
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self._folder)

    def _address(self):
        return ["-h", "127.0.0.1", "-p", str(self.port), "-U", "postgres"]

    def administer(self, sql):
        psql = [self._programs / "psql", "-qX", *self._address(), "-d", "postgres", "-c", sql]
        subprocess.run(psql, check=True)

    def new_database(self, like="template0", options=""):
        """Returns its URL. `like` is another's, to copy."""
        name = f"test{next(self._numbers)}"
        self.administer(f"CREATE DATABASE {name} OWNER {USER} TEMPLATE {_name(like)} {options}")
        return f"postgresql://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def dump(self, url):
        """Every row, with binary values as their own bytes."""
        command = [self._programs / "pg_dump", "--data-only", *self._address(), _name(url)]
        text = subprocess.run(command, check=True, capture_output=True).stdout
        return re.sub(rb"\t\\\\x([0-9a-f]+)", lambda found: b"\t" + unhexlify(found[1]), text)

    def drop_database(self, url):
        self.administer(f"DROP DATABASE {_name(url)} WITH (FORCE)")


def _name(url):
    return url.rpartition("/")[2]


@cache
def shared_server():
    """One for each pytest process, started when a test first needs it."""
    server = PostgresServer()
    atexit.register(server.close)
    return server
