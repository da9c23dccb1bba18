import asyncio
import logging
import signal
from contextlib import suppress

from bot.cli.progress import terminal_progress
from bot.cli.running import log_to_stderr, mention_embedded_model, sole_use
from bot.domain.progress import Progress
from bot.settings import Settings
from cogs.support.client import Greenroom, run_bot
from cogs.support.invite import invite_url


def run_serve(settings: Settings) -> None:
    log_to_stderr(logging.INFO, "%(asctime)s %(levelname)s %(message)s")
    with sole_use(settings.data_dir, "serve"), terminal_progress() as progress:
        mention_embedded_model(settings)
        asyncio.run(_serve(settings, progress))


async def _serve(settings: Settings, progress: Progress) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await run_bot(settings, stop, _announce, progress)


async def _announce(client: Greenroom) -> None:
    link = invite_url(client.application_id or 0)
    print(
        f"Connected as {client.user}. Invite the bot with this link, then type /play:", flush=True
    )
    print(link, flush=True)
