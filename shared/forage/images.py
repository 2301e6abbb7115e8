"""Pictures as a viewer shows them: upright, in sRGB, on white, and the first frame of several."""

import io
import struct
import threading
from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from forage.errors import Code, ForageError
from forage.image_formats import FORMATS

MAX_PIXELS = 210_000_000  # the largest phone sensors make 200 million
# A strip one pixel thick cannot be shrunk by a whole factor, and each of its rows costs memory.
MAX_SIDE = 100_000
THUMBNAIL_SIDE = 384
THUMBNAIL_MAX_BYTES = 24_000

_UPRIGHTING = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_SIDEWAYS = (5, 6, 7, 8)
_DECODER_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    TypeError,
    OverflowError,
    struct.error,
)
_DAMAGED = "the picture is truncated or damaged"
# A file of a few kilobytes may unpack to a gigabyte, so larger pictures than this take turns.
_SMALL_PIXELS = 16_000_000
_DECODING_A_LARGE_ONE = threading.Lock()

pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is below a phone's largest photo


@dataclass(frozen=True, slots=True)
class Picture:
    image: Image.Image
    """Upright RGB, perhaps smaller than the original."""
    size: tuple[int, int]
    """The upright original's width and height."""


def read_picture(data: bytes, *, at_least: int) -> Picture:
    """Decode a file, shrunk by a whole factor as far as leaves both sides `at_least` pixels long."""
    try:
        with Image.open(io.BytesIO(data), formats=tuple(FORMATS)) as file:
            width, height = file.size
            if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
                raise Image.DecompressionBombError
            file.draft(None, (at_least, at_least))
            with _DECODING_A_LARGE_ONE if file.width * file.height > _SMALL_PIXELS else nullcontext():
                file.load()
                orientation = _orientation(file)
                image = _eight_bit(file)
                image = image.reduce(max(1, min(image.size) // at_least))
                image = _srgb_on_white(image, file.info.get("icc_profile"))
    except UnidentifiedImageError:
        raise _invalid(_why_unidentified(data)) from None
    except Image.DecompressionBombError:
        limit = f"{MAX_PIXELS:,}, and {MAX_SIDE:,} a side"
        raise _invalid(f"the picture has too many pixels; the limit is {limit}") from None
    except _DECODER_ERRORS as error:
        raise _invalid(f"{_DAMAGED} ({str(error).strip()}); send the whole file") from None
    if orientation in _UPRIGHTING:
        image = image.transpose(_UPRIGHTING[orientation])
    image.info = {}
    return Picture(image, (height, width) if orientation in _SIDEWAYS else (width, height))


def thumbnail(image: Image.Image) -> bytes:
    """A WebP file within THUMBNAIL_SIDE and THUMBNAIL_MAX_BYTES. It has no metadata, so no GPS position."""
    side, quality = THUMBNAIL_SIDE, 78
    small = _within(image, side)
    while True:
        file = io.BytesIO()
        small.save(file, "WEBP", quality=quality, method=1)
        if file.tell() <= THUMBNAIL_MAX_BYTES:
            return file.getvalue()
        # Only fine texture gets here, and texture hides a lower quality well.
        if quality > 45:
            quality -= 18
        else:
            side = side * 3 // 4
            small = _within(image, side)


def _within(image: Image.Image, side: int) -> Image.Image:
    small = image.copy()
    small.thumbnail((side, side), Image.Resampling.LANCZOS)
    return small


def _orientation(file: Image.Image) -> object:
    """What is left to turn after loading: the TIFF and HEIF decoders turn the picture themselves."""
    try:
        return file.getexif().get(ExifTags.Base.Orientation)
    except _DECODER_ERRORS:
        return None  # viewers show a picture whose metadata is broken


def _eight_bit(image: Image.Image) -> Image.Image:
    """The picture in a mode that can be averaged: 8 bits a channel, no palette, transparency as alpha."""
    if image.mode[0] in "IF":
        return _eight_bit_grey(image)
    grey = image.mode in ("1", "L", "LA")
    if image.has_transparency_data:
        mode = "LA" if grey else "RGBA"
    else:
        mode = "L" if grey else "CMYK" if image.mode == "CMYK" else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _eight_bit_grey(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep grey at 255, which turns nearly all of it white."""
    levels = np.asarray(image)
    # 32-bit files have no agreed white: floats mostly end at 1, measurements anywhere.
    white = 65535 if image.mode.startswith("I;16") else levels.max(initial=1, where=np.isfinite(levels))
    scaled = np.nan_to_num(np.multiply(levels, 255 / white, dtype=np.float32), copy=False)
    grey = scaled.clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)
    if "transparency" in image.info:
        grey[levels == image.info["transparency"]] = 255
    return Image.fromarray(grey)


def _srgb_on_white(image: Image.Image, profile: bytes | None) -> Image.Image:
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    if alpha:
        image = image.convert(image.mode.removesuffix("A"))
    transform = _to_srgb(profile, image.mode) if profile else None
    image = transform.apply(image) if transform else image.convert("RGB")
    return Image.composite(image, Image.new("RGB", image.size, "white"), alpha) if alpha else image


@lru_cache(maxsize=8)  # a collection comes from a few cameras, and a transform is slow to build
def _to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    try:
        return ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None  # viewers ignore a profile that is broken or made for other channels


def _why_unidentified(data: bytes) -> str:
    if not data:
        return "the file is empty; send a picture's bytes"
    Image.init()
    for name in FORMATS:
        has_signature = Image.OPEN[name][1]
        if has_signature and has_signature(data[:16]):
            return f"{_DAMAGED} (its {name} header cannot be read); send the whole file"
    head = data[:1024].lower()
    if b"<html" in head or b"<!doctype html" in head:
        return "this is an HTML page, not a picture; send the picture itself or its own address"
    what = (
        "an SVG drawing" if b"<svg" in head else f"not a picture that Forage reads (it starts {data[:12]!r})"
    )
    return f"this is {what}; send one of {', '.join(FORMATS)}"


def _invalid(cause: str) -> ForageError:
    return ForageError(Code.INVALID_IMAGE, f"`image`: {cause}.")
