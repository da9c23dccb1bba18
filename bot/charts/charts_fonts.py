"""The font that comes with Pillow. It has little beyond ASCII, so check names before drawing."""

import unicodedata
from functools import lru_cache

from PIL import ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def font(size: int) -> Font:
    """A new one each time, since threads must not share one."""
    return ImageFont.load_default(size)


def drawable(name: str) -> str:
    """The name without the accents and symbols that would be boxes; blank if a letter would be."""
    kept = []
    for character in unicodedata.normalize("NFKD", name):
        if _has_glyph(character):
            kept.append(character)
        elif character.isalnum():
            return ""
        elif not unicodedata.combining(character):
            kept.append("-" if unicodedata.category(character) == "Pd" else " ")
    return " ".join("".join(kept).split())


def fitted(text: str, face: Font, width: float) -> str:
    if face.getlength(text) <= width:
        return text
    while text and face.getlength(f"{text}…") > width:
        text = text[:-1].rstrip()
    return f"{text}…"


@lru_cache(maxsize=4096)
def _has_glyph(character: str) -> bool:
    if not character.isprintable() or unicodedata.category(character).startswith("M"):
        return False
    face = font(16)
    return bytes(face.getmask(character)) != bytes(face.getmask("\uffff"))
