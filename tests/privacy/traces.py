"""Finding what an erasure has left behind."""

import re
from contextlib import suppress

from tests import databases
from tests.sim.postgres import shared_server

MARKED = re.compile(rb"[Zz]qx[a-z]{4,}")  # long enough not to occur in a picture


def on_disk(folder, pattern=MARKED):
    """Every match in the bytes of any file. On PostgreSQL, whose files keep more, in any row."""
    found = set()
    for path, url in databases.urls.items():
        if path.is_relative_to(folder):
            found.update(pattern.findall(shared_server().dump(url)))
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # Chroma's journals come and go
            if path.is_file():
                found.update(pattern.findall(path.read_bytes()))
    return {each.decode("latin-1") for each in found}
