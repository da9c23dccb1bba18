"""Makes a server's answer fit to post: decoded, bounded, and with none of its metadata."""

import io

from PIL import Image

from bot.providers.images import http

LONGEST_SIDE = 1536
_MOST_PIXELS = 4096 * 4096


def develop(data: bytes) -> bytes:
    """A JPEG. Servers write the prompt and the whole graph into their files, so it is made anew."""
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")) as opened:
            if opened.width * opened.height > _MOST_PIXELS:
                raise http.too_large()
            picture = opened.convert("RGBA")
    except Image.DecompressionBombError:
        raise http.too_large() from None
    except (OSError, ValueError, SyntaxError):
        raise http.no_picture() from None
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    flat = Image.new("RGB", picture.size, "white")
    flat.paste(picture, mask=picture)
    if flat.getbbox() is None:
        raise http.Failure(
            "The picture came out black, so the server's filter may have stopped it.",
            "A safety checker does that, as does a model run at too low a precision.",
            billed=True,
        )
    file = io.BytesIO()
    flat.save(file, "JPEG", quality=92, subsampling=0)
    return file.getvalue()
