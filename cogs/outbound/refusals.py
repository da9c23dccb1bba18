"""Discord's refusals, in words that name the cause and who can mend it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum

import aiohttp
import discord

from bot.errors import DeliveryError, Outage
from cogs.outbound import discordpy_hooks
from cogs.ui.permissions import permission_remedy

UNREACHABLE = "Discord is not answering just now. Try again in a moment."
LOADING = "Discord is still loading this server for me. Try again in a moment."
TOO_LARGE = "That file is larger than Discord allows here."


class Code(IntEnum):
    UNKNOWN_CHANNEL = 10003
    UNKNOWN_MESSAGE = 10008
    UNKNOWN_WEBHOOK = 10015
    CHANNEL_FULL_OF_WEBHOOKS = 30007
    TOO_MANY_OLD_EDITS = discordpy_hooks.TOO_MANY_OLD_EDITS
    SERVER_FULL_OF_WEBHOOKS = 30058
    TAG_REQUIRED = 40067
    CANNOT_DM = 50007
    INVALID_WEBHOOK_TOKEN = 50027
    INVALID_FORM = 50035
    THREAD_ARCHIVED = 50083
    TWO_FACTOR_REQUIRED = 60003
    THREAD_LOCKED = 160005
    TOO_MANY_THREADS = 160006
    BLOCKED_BY_AUTOMOD = 200000
    TITLE_BLOCKED_BY_AUTOMOD = 200001
    HARMFUL_LINK = 240000


CAUSES: dict[int, str] = {
    Code.TAG_REQUIRED: "This forum requires a tag, and has none that I may use. "
    "A server admin can add one that is not for moderators only.",
    Code.TWO_FACTOR_REQUIRED: "This server requires two-factor authentication for that. "
    "Whoever runs me must switch it on for the Discord account that owns the bot.",
    Code.TITLE_BLOCKED_BY_AUTOMOD: "This server's AutoMod blocked the thread's title. "
    "Ask a server admin about its rules.",
    Code.CANNOT_DM: "Your DMs are closed to me. Allow them in your privacy settings.",
    Code.THREAD_ARCHIVED: "This thread is closed. Send a message in it to open it again.",
    Code.THREAD_LOCKED: "This thread is locked. A moderator with Manage Threads can unlock it.",
    Code.TOO_MANY_THREADS: "This server has too many open threads. A moderator can close some.",
    Code.BLOCKED_BY_AUTOMOD: "This server's AutoMod blocked the message. "
    "/retry writes another reply, or ask a server admin about its rules.",
    Code.HARMFUL_LINK: "Discord blocked a link in the message as harmful. Use /retry.",
}


class PlaceGone(DeliveryError):
    pass


@contextmanager
def explained(missing: Callable[[], list[str]]) -> Iterator[None]:
    """Raise DeliveryError for a failed request. `missing` names the permissions that we lack.

    The original is dropped, since it may quote a webhook's address, which is a secret.
    """
    try:
        yield
    except discord.HTTPException as error:
        raise _explain(error, missing) from None
    except (aiohttp.ClientError, OSError):
        raise Outage(UNREACHABLE) from None


def _explain(error: discord.HTTPException, missing: Callable[[], list[str]]) -> DeliveryError:
    if error.code == Code.UNKNOWN_CHANNEL:
        return PlaceGone("That channel or thread has been deleted.")
    if error.code in CAUSES:
        return DeliveryError(CAUSES[error.code])
    if isinstance(error, discord.Forbidden):
        return DeliveryError(permission_remedy(missing()))
    if error.status == 413:
        return DeliveryError(TOO_LARGE)
    if error.status == 429 or error.status >= 500:
        return Outage(UNREACHABLE)
    return DeliveryError(
        f"Discord refused the message (HTTP {error.status}, code {error.code}). "
        "Try again, and tell whoever runs me if it lasts."
    )
