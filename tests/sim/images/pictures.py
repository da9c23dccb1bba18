import io
from dataclasses import dataclass, field

from PIL import Image, PngImagePlugin


@dataclass
class Request:
    prompt: str
    references: list[bytes]
    fields: dict = field(default_factory=dict)  # the other arguments, or ComfyUI's graph


def png(colour="teal", size=(64, 64), text=""):
    notes = PngImagePlugin.PngInfo()
    notes.add_text("parameters", text)
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, "PNG", pnginfo=notes)
    return file.getvalue()


def is_picture(data):
    try:
        Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")).load()
    except OSError:
        return False
    return True
