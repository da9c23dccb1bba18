"""A character's pictures besides its portrait, and what keeps its looks the same."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

Gallery = Mapping[str, bytes]  # PNGs, by role
NO_GALLERY: Gallery = MappingProxyType({})

REFERENCE = "reference"  # the role of the picture that takes the portrait's place in the anchor
EXPRESSION = "emotion:"  # and then the card's own name for it, in lower case

MAX_APPEARANCE, MAX_ART_STYLE = 300, 200  # characters; a scene's prompt holds several of each


@dataclass(frozen=True)
class Anchor:
    """What every generated picture of one version of a character starts from."""

    name: str
    appearance: str
    art_style: str
    png: bytes | None
