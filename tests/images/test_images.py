import io
import struct
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from forage.errors import Code, ForageError
from forage.image_formats import THUMBNAIL_TYPE
from forage.images import THUMBNAIL_SIDE, read_picture, thumbnail

TURN = Image.Transpose
# How a camera stores the scene for each EXIF orientation.
STORED = {
    2: TURN.FLIP_LEFT_RIGHT,
    3: TURN.ROTATE_180,
    4: TURN.FLIP_TOP_BOTTOM,
    5: TURN.TRANSPOSE,
    6: TURN.ROTATE_90,
    7: TURN.TRANSVERSE,
    8: TURN.ROTATE_270,
}


def scene(width=96, height=64):
    corners = np.array([[(200, 40, 40), (40, 160, 60)], [(40, 60, 200), (230, 230, 230)]], dtype=np.uint8)
    return Image.fromarray(corners).resize((width, height), Image.Resampling.NEAREST)


def noise(side):
    return Image.fromarray(np.random.default_rng(0).integers(0, 2, (side, side, 3), dtype=np.uint8) * 255)


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def read(data):
    return read_picture(data, at_least=224)


def assert_shows(data, expected):
    picture = read(data)
    assert (picture.image.mode, picture.size) == ("RGB", expected.size)
    assert np.abs(np.asarray(picture.image, dtype=int) - np.asarray(expected.convert("RGB"))).mean() < 5


def refusal(data):
    with pytest.raises(ForageError) as caught:
        read(data)
    assert caught.value.code is Code.INVALID_IMAGE
    return caught.value.message


def png_claiming(width, height):
    data = saved(scene(), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "TIFF", "BMP"])
def test_each_format_is_read(kind):
    assert_shows(saved(scene(), kind), scene())


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_a_turned_photo_comes_out_upright(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert_shows(saved(scene().transpose(STORED[orientation]), kind, exif=exif.tobytes()), scene())


@pytest.mark.parametrize(
    ("mode", "kind"), [("RGBA", "PNG"), ("LA", "PNG"), ("P", "PNG"), ("RGBA", "GIF"), ("RGBA", "WEBP")]
)
def test_a_black_shape_on_nothing_is_the_shape_on_white(mode, kind):
    clear, white = Image.new("RGBA", (64, 64)), Image.new("RGB", (64, 64), "white")
    for ground in (clear, white):
        ground.paste("black", (16, 16, 48, 48))
    assert_shows(saved(clear.convert(mode), kind), white)


@pytest.mark.parametrize(("mode", "kind"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("LAB", "TIFF")])
def test_other_colour_spaces_keep_their_colours(mode, kind):
    assert_shows(saved(scene().convert(mode), kind), scene())


def test_a_colour_profile_is_applied():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    expected = Image.merge("RGB", scene().split()[::-1])
    assert_shows(saved(scene(), "PNG", icc_profile=red_for_blue), expected)


@pytest.mark.parametrize("broken", [{"icc_profile": b"junk"}, {"exif": b"Exif\0\0junk"}])
def test_broken_metadata_does_not_cost_the_picture(broken):
    assert_shows(saved(scene(), "PNG", **broken), scene())


@pytest.mark.parametrize(
    ("kind", "scale"), [("PNG", np.uint16(257)), ("TIFF", np.uint16(257)), ("TIFF", np.float32(1 / 255))]
)
def test_deep_grey_keeps_its_shades(kind, scale):
    grey = scene().convert("L")
    assert_shows(saved(Image.fromarray(np.asarray(grey) * scale), kind), grey)


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF"])
def test_an_animation_gives_its_first_frame(kind):
    assert_shows(saved(scene(), kind, save_all=True, append_images=[Image.new("RGB", (96, 64))]), scene())


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_large_photo_is_shrunk_but_keeps_its_size(kind):
    picture = read(saved(scene(2000, 1500), kind))
    assert picture.size == (2000, 1500)
    assert 224 <= min(picture.image.size) < 448


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"just some words", "not a picture"),
        (b"\n<!DOCTYPE html><title>404</title>", "HTML page"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "SVG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
    ],
)
def test_what_is_not_a_picture_is_named(data, cause):
    assert cause in refusal(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "TIFF", "BMP"])
def test_half_a_file_is_called_truncated(kind):
    data = saved(noise(64), kind)
    assert "truncated" in refusal(data[: len(data) // 2])


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [15_000, 100_000])
def test_too_many_pixels_are_refused_before_decoding(side):
    assert "too many pixels" in refusal(png_claiming(side, side))


def test_a_200_megapixel_phone_photo_is_read():
    assert read(saved(Image.new("L", (16320, 12240)), "JPEG")).size == (16320, 12240)


def test_a_thumbnail_fits_its_side_and_is_never_enlarged():
    large, small = (Image.open(io.BytesIO(thumbnail(image))) for image in (scene(1200, 600), scene()))
    assert (large.size, small.size) == ((THUMBNAIL_SIDE, THUMBNAIL_SIDE // 2), (96, 64))
    assert large.get_format_mimetype() == THUMBNAIL_TYPE


def test_a_thumbnail_of_pure_noise_is_still_small():
    assert len(thumbnail(noise(THUMBNAIL_SIDE))) <= 24_000


def test_a_thumbnail_holds_no_metadata():
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "Private Person"
    assert b"Private" not in thumbnail(Image.open(io.BytesIO(saved(scene(), "JPEG", exif=exif))))
