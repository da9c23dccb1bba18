from dataclasses import dataclass, field

from bot.domain.safety.ratings import Rating


@dataclass(frozen=True)
class Drawing:
    """What a picture turn shows."""

    jpeg: bytes = field(repr=False)
    rating: Rating  # what it was drawn under; it is shown under no lower one
    caveat: str = ""  # names those who were drawn without their anchors
