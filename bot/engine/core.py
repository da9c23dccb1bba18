"""What every package of the engine may need. Anything more is passed to it by name."""

from dataclasses import dataclass

from bot.engine.events import Events
from bot.engine.reply.worker import TimelineWorkers
from bot.engine.surface import Surface
from bot.settings import Settings
from bot.store.db.interface import Database
from bot.tasks import Tasks


@dataclass(frozen=True)
class Core:
    db: Database
    settings: Settings
    surface: Surface
    workers: TimelineWorkers
    events: Events
    tasks: Tasks
