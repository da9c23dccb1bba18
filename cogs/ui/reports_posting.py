"""Puts the reports that labels have made before the moderators."""

import asyncio
import logging

from bot.errors import DeliveryError
from cogs.client import Greenroom
from cogs.ui import reports_wording as wording
from cogs.ui.reports import buttons

log = logging.getLogger(__name__)


class ReportPoster:
    def __init__(self, bot: Greenroom) -> None:
        self._bot = bot
        self._posting = asyncio.Lock()

    async def post_waiting(self) -> None:
        """One that cannot be posted waits in /admin reports, and is tried again with the next."""
        if not self._bot.is_ready():
            return
        engine = self._bot.engine
        async with self._posting:
            for channel_id, case in await engine.reporting.unposted(engine.owns):
                try:
                    posted = await self._bot.courier.notify(
                        channel_id,
                        wording.status(case.report),
                        embed=wording.card(case),
                        view=buttons(case.report),
                    )
                except DeliveryError as error:
                    log.warning("Channel %d did not take a report. %s", channel_id, error)
                else:
                    await engine.reporting.posted(case.report, channel_id, posted.id)
