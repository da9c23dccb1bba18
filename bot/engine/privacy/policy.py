"""The privacy policy, written from the settings that the bot is running with."""

from collections.abc import Callable
from urllib.parse import urlsplit

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.providers.chat.models_servers import OPENAI_URL
from bot.settings import Settings
from bot.store.backups.snapshots_automatic import KEPT_DAYS

_templates = Environment(
    loader=PackageLoader("bot.engine.privacy"),
    undefined=StrictUndefined,
    trim_blocks=True,
    auto_reload=False,
)
_templates.filters["days"] = lambda count: "1 day" if count == 1 else f"{count:,} days"
_policy = _templates.get_template("policy.md.j2")


def policy(settings: Settings, escape: Callable[[str], str] = str) -> str:
    """As Markdown. `escape` is applied to what the operator wrote."""

    def host(url: str | None) -> str:
        """Any other part of an address may hold a secret."""
        if url is None:
            return ""
        try:
            # A password with a bare / or # in it would be taken for the host.
            name = urlsplit("//" + url.partition("://")[2].rpartition("@")[2]).hostname
        except ValueError:
            name = None
        return escape(name or "an address that its operator has set")

    remote = not settings.uses_embedded_model
    proxies = (settings.discord_api_url, settings.discord_gateway_url, settings.discord_cdn_url)
    return _policy.render(
        settings=settings,
        backup_days=KEPT_DAYS,
        pictures=remote and settings.vision != "off",
        chat=host(settings.openai_base_url or OPENAI_URL) if remote else "",
        embeddings=host(settings.embedding_base_url),
        moderation=host(settings.moderation_base_url),
        transcription=host(settings.transcription_base_url if settings.voice else None),
        speech=host(settings.speech_base_url if settings.voice else None),
        drawing=host(settings.image_base_url),
        proxies=sorted({host(url) for url in proxies if url}),
        contact=escape(settings.operator_contact or ""),
    )
