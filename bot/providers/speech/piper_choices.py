"""The voices that are suggested. An admin can ask for any other Piper voice by name."""

from dataclasses import dataclass

from bot.domain.cards_voices import Voice


@dataclass(frozen=True)
class Choice:
    voice: Voice
    description: str


PIPER_CHOICES = tuple(
    Choice(Voice(name=name), description)
    for name, description in {
        "en_US-john-medium": "John: American, male",
        "en_US-kristin-medium": "Kristin: American, female",
        "en_US-norman-medium": "Norman: American, male",
        "en_US-ljspeech-medium": "Linda: American, female",
        "en_US-bryce-medium": "Bryce: American, male",
        "en_GB-cori-high": "Cori: British, female; slow to start in a call",
    }.items()
)
