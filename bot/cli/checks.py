"""The checks that `setup` and `doctor` share. Each describes what it found or raises SetupError."""

import re
import time
from dataclasses import dataclass

from bot.domain.chat import ChatRequest, Message
from bot.domain.progress import Progress
from bot.errors import ModelError, SetupError
from bot.providers.chat import open_chat_models
from bot.settings import Settings, variable_name

PORTAL = "https://discord.com/developers/applications"
_DISCORD_API = "https://discord.com/api/v10"
_USER_AGENT = "DiscordBot (greenroom, 1)"
_DISCORD_SECONDS = 30
# Discord sets the first for verified bots, and the second for the others.
_MESSAGE_CONTENT_FLAGS = 1 << 18 | 1 << 19
_GREETING = ChatRequest((Message("system", "Be brief."), Message("user", "Hello.")), max_tokens=16)


@dataclass(frozen=True)
class Application:
    name: str
    reads_messages: bool


async def find_application(settings: Settings) -> Application:
    import aiohttp

    token = settings.discord_token.get_secret_value().strip() if settings.discord_token else ""
    bad_token = SetupError(
        f"Discord refused DISCORD_TOKEN. At {PORTAL}, open your application, "
        "choose Bot, then Reset Token, and copy the new one."
    )
    if not (token.isascii() and token.isprintable()):
        raise bad_token
    also = " and GREENROOM_DISCORD_API_URL" if settings.discord_api_url else ""
    url = f"{settings.discord_api_url or _DISCORD_API}/applications/@me"
    headers = {"Authorization": f"Bot {token}", "User-Agent": _USER_AGENT}
    timeout = aiohttp.ClientTimeout(_DISCORD_SECONDS)
    try:
        async with aiohttp.request("GET", url, headers=headers, timeout=timeout) as response:
            if response.status == 401:
                raise bad_token
            if not response.ok:
                raise SetupError(
                    f"Discord answered HTTP {response.status}. Check its status page{also}, "
                    "and try again."
                )
            found = await response.json()
            return Application(found["name"], bool(found.get("flags", 0) & _MESSAGE_CONTENT_FLAGS))
    except (aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError):
        raise SetupError(f"Discord cannot be reached. Check the connection{also}.") from None


def check_intent(application: Application) -> str:
    if not application.reads_messages:
        raise SetupError(
            f"The bot cannot read what players write. At {PORTAL}, open your application, "
            "choose Bot, and switch on Message Content Intent."
        )
    return "the bot may read message content"


async def check_model(settings: Settings, progress: Progress, field: str = "model") -> str:
    """Streams a few tokens from the model that the setting `field` names, with no fallback."""
    alone = settings.model_copy(update={"model": getattr(settings, field), "fallback_model": None})
    async with open_chat_models(alone, progress) as models:
        await models.ready()
        began = time.monotonic()
        try:
            text = "".join([chunk.text async for chunk in models.stream(_GREETING)])
        except ModelError as error:
            remedy = re.sub(r"\bGREENROOM_MODEL\b", variable_name(field), error.remedy)
            raise SetupError(f"{error} {remedy}") from error
        seconds = time.monotonic() - began
        if not text and not models.embedded:
            raise SetupError(
                f"{models.name} answered with no text. "
                f"Check that {variable_name(field)} names a chat model."
            )
        context = await models.context_tokens()
        return f"{models.name} answered in {seconds:.1f} s; requests hold up to {context:,} tokens"
