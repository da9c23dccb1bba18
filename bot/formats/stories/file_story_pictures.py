"""A story's pictures, as they are stored and as its files carry them."""

import base64
import io

from PIL import Image
from pydantic import Field

from bot.domain.base_value import Value
from bot.domain.images import Drawing
from bot.domain.safety.ratings import Rating
from bot.errors import BadFile
from bot.formats.stories.file_story_records import Sentence

LONGEST_SIDE = 1536
MAX_PICTURES = 200  # in one file
MAX_ENCODED = 4_000_000  # characters
MAX_PIXELS = 4096 * 4096
QUALITY = 88
DATA_URL = "data:image/jpeg;base64,"


class SavedPicture(Value):
    jpeg: str = Field(max_length=MAX_ENCODED, repr=False)  # in Base64
    rating: Rating = "general"
    caveat: Sentence = ""

    @classmethod
    def of(cls, drawing: Drawing) -> "SavedPicture":
        encoded = base64.b64encode(drawing.jpeg).decode()
        return cls.model_construct(jpeg=encoded, rating=drawing.rating, caveat=drawing.caveat)

    def drawing(self) -> Drawing:
        try:
            data = base64.b64decode(self.jpeg, validate=True)
        except ValueError:
            raise BadFile("The picture is not in Base64.") from None
        return Drawing(as_jpeg(data), self.rating, self.caveat)


def as_jpeg(data: bytes, side: int = LONGEST_SIDE) -> bytes:
    """Only the pixels are kept: generators write their prompt and graph into the file."""
    try:
        with Image.open(io.BytesIO(data), formats=("JPEG", "PNG")) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.thumbnail((side, side), Image.Resampling.LANCZOS)
            flat = Image.new("RGBA", image.size, "white")
            flat.alpha_composite(image.convert("RGBA"))
    except Image.DecompressionBombError:
        raise BadFile(f"The picture has more than {MAX_PIXELS:,} pixels.") from None
    except Exception:  # Pillow's decoders raise errors of many kinds on damaged data
        raise BadFile("The picture is damaged, or is neither a JPEG nor a PNG.") from None
    out = io.BytesIO()
    flat.convert("RGB").save(out, "JPEG", quality=QUALITY)
    return out.getvalue()
