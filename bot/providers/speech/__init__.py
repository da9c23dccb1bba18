from bot.providers.speech.choices import Choice
from bot.providers.speech.detector import Detector
from bot.providers.speech.service import Speech, open_speech

__all__ = ["Choice", "Detector", "Speech", "open_speech"]
