from bot.engine.cluster import ClusterEvents
from bot.engine.core import Core
from bot.engine.privacy.erase import Erasing
from bot.engine.privacy.export import DataExport
from bot.engine.privacy.policy import OptOuts
from bot.engine.privacy.purge import Purging
from bot.engine.privacy.retention import Retention
from bot.recall.service import Recall


class PrivacyUseCases:
    def __init__(self, core: Core, recall: Recall, cluster: ClusterEvents) -> None:
        db, workers, events = core.db, core.workers, core.events
        purging = Purging(db, recall, core.settings.data_dir, core.tasks)
        self.erasing = Erasing(db, workers, purging, cluster, events)
        self.retention = Retention(
            db, workers, self.erasing, purging, events, core.settings, core.tasks
        )
        self.purging = purging
        self.data_export = DataExport(db)
        self.optouts = OptOuts(db)
