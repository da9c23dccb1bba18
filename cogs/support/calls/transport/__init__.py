"""End-to-end encrypted sound, to and from a Discord voice channel. Needs the voice extra."""

from cogs.support.calls.transport.client import CallClient, connect

__all__ = ["CallClient", "connect"]
