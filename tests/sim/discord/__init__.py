"""A loopback Discord for an unmodified discord.py bot. tests/sim/README.md is the guide."""

from .errors import ClientRefusal
from .proxies import ForeignWebhook, OtherBot, ProxyBot
from .rates import Rates
from .sim import DiscordSim

__all__ = ["ClientRefusal", "DiscordSim", "ForeignWebhook", "OtherBot", "ProxyBot", "Rates"]
