from bot.prompt.lore.index import LoreIndex
from bot.prompt.lore.scan import Fired, FiredLore, LoreScan

__all__ = ["Fired", "FiredLore", "LoreIndex", "LoreScan"]
