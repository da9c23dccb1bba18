from bot.providers.chat.models import ChatModels, open_chat_models

__all__ = ["ChatModels", "open_chat_models"]
