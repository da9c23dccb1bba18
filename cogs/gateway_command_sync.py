"""Registering slash commands only when they changed, since Discord caps how often one may."""

import asyncio
import hashlib
import json
import logging
from pathlib import Path
from typing import Any

from discord import app_commands

log = logging.getLogger(__name__)


async def sync_if_changed(tree: app_commands.CommandTree[Any], stamp_file: Path) -> bool:
    """Returns whether the commands were sent. Call it after logging in."""
    stamp = _stamp(tree)
    if await asyncio.to_thread(_read, stamp_file) == stamp:
        return False
    await tree.sync()
    await asyncio.to_thread(_write, stamp_file, stamp)
    return True


def _stamp(tree: app_commands.CommandTree[Any]) -> bytes:
    commands = sorted(
        json.dumps(item.to_dict(tree), sort_keys=True) for item in tree.get_commands()
    )
    payload = json.dumps([tree.client.application_id, commands])
    return hashlib.sha256(payload.encode()).hexdigest().encode()


def _read(stamp_file: Path) -> bytes | None:
    try:
        return stamp_file.read_bytes()
    except OSError:
        return None


def _write(stamp_file: Path, stamp: bytes) -> None:
    try:
        stamp_file.parent.mkdir(parents=True, exist_ok=True)
        stamp_file.write_bytes(stamp)
    except OSError as error:
        log.warning("Commands will be sent again at the next start: %s", error)
