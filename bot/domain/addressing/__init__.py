from bot.domain.addressing.rules import addressed

__all__ = ["addressed"]
