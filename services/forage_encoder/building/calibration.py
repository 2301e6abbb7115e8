"""Inputs that show how large each of a model's channels typically is. They need variety, not meaning."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

TEXTS = (
    "lamp",
    "blue ceramic teapot",
    "two children flying a kite on a windy beach",
    "how long should lentils soak before cooking?",
    "USB-C cable, 2 m, 100 W (model KX-4471), $12.99",
    "an old man in a straw hat, a wooden boat, fishing nets, a grey sky",
    "black and white photograph of a railway station at night",
    "ein kleines Mädchen füttert Enten am Fluss",
    "chaussures de randonnée imperméables pour femme",
    "старый маяк на скалистом берегу",
    "雨の日の静かな商店街 / 山脚下的小村庄",
    "سوق شعبي مزدحم، पुराना किला, ตลาดน้ำ, ရန်ကုန်မြို့",
    "The council voted on Tuesday to repair the harbour wall, which was damaged in last winter's storms. "
    "Work will begin in March and is expected to cost 4.2 million, a third more than first estimated.",
    "We measured insulin sensitivity in 214 adults before and after twelve weeks of exercise. Fasting "
    "glucose fell in both groups (p < 0.01), but the change in liver fat was not significant. These results "
    "suggest that the benefit is mediated by skeletal muscle. Larger trials should test whether it lasts.",
)
_SIDE = 256
_PICTURES = 8


def pictures() -> Iterator[Image.Image]:
    """Overlapping shapes of every size, which have the statistics of photographs.

    See Lee, Mumford and Huang's "dead leaves" model of natural images.
    """
    random = np.random.default_rng(0)
    for number in range(_PICTURES):
        picture = Image.new("RGB", (_SIDE, _SIDE), "white")
        draw = ImageDraw.Draw(picture)
        tint = random.uniform(60, 200, 3)
        # Some are scenes that fill the frame, and some are objects on a plain ground.
        spread = _SIDE / 2 if number % 4 else _SIDE / 5
        for radius in np.sort(spread / random.uniform(1, 60, 20 * 2**number) ** 0.9)[::-1]:
            centre = _SIDE / 2 + random.uniform(-spread, spread, 2)
            reach = radius * random.uniform(0.3, 1.5, 2)
            colour = np.clip(tint + random.normal(0, 55) + random.normal(0, 22, 3), 0, 255).astype(int)
            shape = draw.ellipse if random.random() < 0.7 else draw.rectangle
            shape([*(centre - reach), *(centre + reach)], tuple(colour))
        if number % 3 == 0:
            draw.text((10, 30 * number), TEXTS[number + 1], "black", ImageFont.load_default(22))
        yield picture
