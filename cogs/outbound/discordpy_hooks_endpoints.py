"""Pointing discord.py at a proxy or a simulator. It keeps its addresses for the whole process."""

import yarl
from discord.asset import Asset
from discord.gateway import DiscordWebSocket
from discord.http import Route

from bot.settings import Settings

_API = Route.BASE
_GATEWAY = str(DiscordWebSocket.DEFAULT_GATEWAY)
_CDN = Asset.BASE


def use_endpoints(settings: Settings) -> None:
    Route.BASE = settings.discord_api_url or _API
    DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.discord_gateway_url or _GATEWAY)
    Asset.BASE = settings.discord_cdn_url or _CDN
