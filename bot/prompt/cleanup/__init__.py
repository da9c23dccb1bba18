from bot.prompt.cleanup.cleaner import ReplyCleaner
from bot.prompt.cleanup.labels import stop_sequences

__all__ = ["ReplyCleaner", "stop_sequences"]
