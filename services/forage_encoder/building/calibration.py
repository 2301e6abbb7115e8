"""Pictures that show how large each of a model's channels typically is. They need variety, not meaning."""

from collections.abc import Iterator

from PIL import Image, ImageOps

from forage import samples
from forage.images import read_picture

_PHOTOS = ("astronaut", "coffee", "chelsea", "rocket", "camera", "text")


def pictures() -> Iterator[Image.Image]:
    """Photographs, and some again on a white ground, as a shop shows its goods."""
    for number, name in enumerate(_PHOTOS):
        photo = read_picture(samples.photos()[name].read_bytes(), at_least=256).image
        yield photo
        if number < 2:
            yield ImageOps.expand(photo, (photo.width // 2, photo.height // 6), "white")
