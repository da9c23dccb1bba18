"""Doctor's trial of the steps that `serve` takes as it starts, through the code that takes them.

Each describes what it found or raises SetupError. None changes the bot's data.
"""

import asyncio
import os
import shutil
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path
from typing import cast

from bot.cli.running import sole_use
from bot.domain.base_progress import Progress
from bot.domain.budgets_metering import UNMETERED
from bot.engine.budgets.meter_terms import Terms
from bot.engine.catalogue.bundled import stock_shelf
from bot.engine.safety.filters_services import Services, moderation_endpoint
from bot.errors import FilterDown, SetupError, StorageError
from bot.monitoring.server import monitoring
from bot.providers.chat.models import ChatModels, open_chat_models
from bot.settings import Settings, variable_name
from bot.store.backups.snapshots import size_told
from bot.store.db.migrate import migrations
from bot.store.db.open import FILE_NAME, open_database, open_read_only
from bot.store.db.postgres.shard_locks import obstacle

FILTERS = {"moderation_base_url": "Moderation", "guard_model": "Guard model"}
_HARMLESS = "Good morning, and welcome to the story."


def is_serving(data_dir: Path) -> bool:
    if not data_dir.is_dir():
        return False
    try:
        with sole_use(data_dir, "serve"):
            return False
    except StorageError:
        raise
    except SetupError:
        return True


async def check_sqlite_file(file: Path) -> None:
    """That it can be written, and backed up if the next start will migrate it."""
    async with open_read_only(file) as db:
        if db is None:
            return
        async with db.read() as tx:
            version = await tx.value("SELECT MAX(number) FROM migrations")
    await asyncio.to_thread(_require_room, file, migrates=version != max(migrations()))


def _require_room(file: Path, *, migrates: bool) -> None:
    if not os.access(file, os.W_OK):
        raise SetupError(f"{file} cannot be written to. Give it to the user that runs the bot.")
    if migrates and shutil.disk_usage(file.parent).free < (size := file.stat().st_size):
        raise SetupError(
            f"The next start backs {file} up before upgrading it, and its disk has no room for "
            f"another {size_told(size)}. Free some space."
        )


def check_budgets(settings: Settings) -> str:
    return "counted in tokens and money" if Terms(settings).priced else "counted in tokens"


async def check_monitoring(settings: Settings) -> str:
    async with monitoring(settings.monitor_host, settings.monitor_port):
        return f"can listen on {settings.monitor_host}, port {settings.monitor_port}"


async def check_characters(settings: Settings) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        async with open_database(Path(scratch) / FILE_NAME) as db:
            await stock_shelf(db, settings.characters_dir)
    return f"read from {settings.characters_dir}"


async def check_shards(settings: Settings) -> str:
    assert settings.database_url
    if cause := await obstacle(settings.database_url, settings.shards):
        raise SetupError(cause)
    return "no other process runs this one's"


async def check_filter(settings: Settings, progress: Progress, field: str) -> str:
    """Has the filter that the setting `field` names judge a harmless sentence, by itself."""
    others = dict.fromkeys([*(FILTERS.keys() - {field}), "fallback_model"])
    alone = settings.model_copy(update={**others, "filter_outage": "refuse"})
    try:
        async with AsyncExitStack() as stack:
            if endpoint := moderation_endpoint(alone, UNMETERED):
                stack.push_async_callback(endpoint.aclose)
                models = cast(ChatModels, None)  # no guard will ask, so none is downloaded
            else:
                models = await stack.enter_async_context(open_chat_models(alone, progress))
            found = await Services(alone, models, endpoint).topics(_HARMLESS)
    except FilterDown as error:
        refused = settings.filter_outage == "refuse"
        effect = "every post is refused" if refused else "it checks nothing"
        raise SetupError(f"{error.remedy} Until then, {effect}.") from None
    if found:
        raise SetupError(f"It flagged {_HARMLESS!r}. Check {variable_name(field)}.")
    return "passed a harmless sentence"
