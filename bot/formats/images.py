"""Any picture to a small PNG with no metadata."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import Image

from bot.errors import BadFile
from bot.formats import images_exif as exif
from bot.formats import images_png as png
from bot.formats.files import MAX_FILE_BYTES, MAX_PIXELS, PICTURE_SIDE, TooLarge, check_size

_SIGNATURES = re.compile(
    rb"\x89PNG\r\n\x1a\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftypavi[fs]", re.S
)
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF")
_AVATAR_SIDE = 128
_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_TOO_MANY_PIXELS = f"The picture is too large: the limit is {MAX_PIXELS:,} pixels. Scale it down."

# Pillow warns of pictures that we refuse ourselves, and of damage to metadata that we drop.
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.\w+ImagePlugin")


def is_picture(data: bytes) -> bool:
    return _SIGNATURES.match(data) is not None


def read_picture(data: bytes, side: int = PICTURE_SIDE) -> bytes:
    check_size(len(data), MAX_FILE_BYTES, "The picture")
    if not is_picture(data):
        raise BadFile("This is not a PNG, JPEG, WebP, GIF or AVIF picture.")
    if data.startswith(png.SIGNATURE):
        data = png.Png(data).pixels_with({})  # Pillow refuses text as long as a large card's
    with _opened(data) as image:
        turn = _UPRIGHT.get(exif.orientation(image.info.get("exif", b"")))
        small = _shrink(image, side)
        return _as_png(small if turn is None else small.transpose(turn))


def as_avatar(picture: bytes) -> bytes:
    """A small square of a stored picture. Of a standing figure, the top, where the face is."""
    with _opened(picture) as image:
        side = min(image.size)
        left = (image.width - side) // 2
        return _as_png(_shrink(image.crop((left, 0, left + side, side)), _AVATAR_SIDE))


def read_exif(data: bytes) -> bytes:
    with _opened(data) as image:
        return bytes(image.info.get("exif", b""))


def placeholder() -> bytes:
    return _as_png(Image.new("RGB", (PICTURE_SIDE, PICTURE_SIDE), "#3f6b57"))


@contextmanager
def _opened(data: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise TooLarge(_TOO_MANY_PIXELS) from None
    except Exception:  # Pillow's decoders raise errors of many kinds on damaged data
        raise BadFile("The picture is damaged or cut off. Download it again.") from None


def _shrink(image: Image.Image, side: int) -> Image.Image:
    image.draft(None, (2 * side, 2 * side))
    if image.mode == "I;16":
        image = image.point(lambda level: level / 256)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    if image.mode != mode:
        image = image.convert(mode)
    image.thumbnail((side, side), Image.Resampling.LANCZOS)
    return image


def _as_png(image: Image.Image) -> bytes:
    out = io.BytesIO()
    Image.frombytes(image.mode, image.size, image.tobytes()).save(out, "PNG")
    return out.getvalue()
