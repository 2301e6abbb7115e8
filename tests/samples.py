"""Pictures and documents that tests share."""

from importlib.metadata import distribution

from PIL import Image, ImageDraw

from tests.api import encoded

_PHOTOS = {
    "astronaut": "astronaut.png",
    "cat": "chelsea.png",
    "coffee": "coffee.png",
    "coins": "coins.png",
    "motorcycle": "motorcycle_left.png",
    "rocket": "rocket.jpg",
}
COLOURS = ["red", "blue", "green"]


def photo(name):
    image = Image.open(distribution("scikit-image").locate_file(f"skimage/data/{_PHOTOS[name]}"))
    image.thumbnail((320, 320))
    return image.convert("RGB")


def photos():
    return [{"id": name, "image": encoded(photo(name), "JPEG")} for name in _PHOTOS]


def collage(*names):
    """Photos side by side."""
    sheet = Image.new("RGB", (224 * len(names), 224))
    for place, name in enumerate(names):
        sheet.paste(photo(name).resize((224, 224)), (224 * place, 0))
    return sheet


def shape(kind, colour, ground="white"):
    image = Image.new("RGBA", (224, 224), ground)
    draw = ImageDraw.Draw(image)
    if kind == "circle":
        draw.ellipse((40, 40, 184, 184), colour)
    else:
        draw.regular_polygon((112, 120, 90), {"triangle": 3, "square": 4, "hexagon": 6}[kind], fill=colour)
    return image


def shop():
    """Three kettles among a hundred other goods, twenty of each."""
    kettles = [
        {"id": f"k{n}", "title": f"{colour} electric kettle", "colour": colour, "price": 30 - n}
        for n, colour in enumerate(COLOURS)
    ]
    kinds = ["sofa", "bicycle", "novel", "guitar", "tent"]
    return kettles + [
        {"id": f"g{n}", "title": f"{kinds[n % 5]} model {n}", "colour": COLOURS[n % 3], "price": 100 + n}
        for n in range(100)
    ]


def report(*endings):
    """About 2,000 words of office routine, and then the endings."""
    subjects = ["budget", "staffing plan", "parking policy", "lease", "audit", "newsletter", "holiday rota"]
    routine = [
        f"The committee reviewed the {subjects[n % 7]} in meeting {n} and will return to it next quarter."
        for n in range(120)
    ]
    return " ".join([*routine, *endings])
