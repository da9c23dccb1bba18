import pytest
from PIL import Image

from bot.errors import BadFile
from bot.formats.images import read_picture
from tests.formats import builders as build


@pytest.mark.parametrize("format", ["PNG", "JPEG", "WEBP", "GIF"])
def test_a_picture_becomes_a_small_png(format):
    data = read_picture(build.picture(format, size=(600, 1200), colour="blue"))
    image = build.opened(data)
    assert (image.format, image.size, build.colour_of(data)) == ("PNG", (256, 512), "blue")
    assert read_picture(data) == data


def test_metadata_goes_once_the_photo_is_upright():
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera"
    photo = build.picture("JPEG", size=(20, 10), exif=exif, icc_profile=b"profile")
    image = build.opened(read_picture(photo))
    assert (image.size, image.info) == ((10, 20), {})
    assert b"chara" not in read_picture(build.card_png())


def test_transparency_and_sixteen_bit_greys_survive():
    clear = read_picture(build.picture(mode="RGBA", colour=(1, 2, 3, 4)))
    grey = read_picture(build.picture(mode="I;16", colour=0x8000))
    assert build.opened(clear).getpixel((0, 0)) == (1, 2, 3, 4)
    assert build.opened(grey).getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize(("data", "cause"), [(b"<svg/>", "not a PNG"), (b"GIF89a", "damaged")])
def test_anything_else_is_refused(data, cause):
    with pytest.raises(BadFile, match=cause):
        read_picture(data)
