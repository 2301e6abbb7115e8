"""Records which weights make an index's vectors, and measures what their cosines mean.

Models differ widely there: unrelated texts score about 0 with MiniLM and 0.7 with E5. Fixed texts give the
levels from which ranking measures, for any model. They also show what short texts share: to MiniLM, "cat" is
as close to "brick" as to a sentence on cats, until that direction is taken out of the query.
"""

from collections.abc import Collection, Sequence

import numpy as np

from forage.catalog import PictureSpace, Space, TextSpace
from forage.encoder_client import EncoderClient
from forage.vectors import Floats, pack, unit
from forage_retrieval.ranking.meaning import without

_PAIRS = (
    ("waterproof jacket", "This hooded raincoat keeps you dry on long walks, and folds into its own pocket."),
    (
        "how do vaccines work",
        "Immunisation trains the body to recognise a germ and make antibodies against it.",
    ),
    ("interest rates rise", "The central bank made borrowing dearer on Thursday in a bid to slow inflation."),
    ("bread recipe", "Mix flour, water, salt and yeast, let the dough rise overnight, and bake the loaf."),
    ("football final result", "A late penalty won the cup for the visitors, two goals to one."),
    ("why is the sky blue", "Air scatters short wavelengths of sunlight more strongly than long ones."),
    (
        "laptop will not start",
        "If the computer shows nothing when switched on, check its battery and charger.",
    ),
    ("roman history", "Augustus became the first emperor after the civil wars had ended the republic."),
    ("train a puppy", "Reward a young dog at once when it sits, and keep each lesson short."),
    ("cheap flights", "Airline tickets cost least when booked two months ahead for a weekday."),
    ("growing tomatoes", "Plant the seedlings in a sunny bed after the last frost and water them deeply."),
    ("learn piano", "Beginners at the keyboard should practise scales and read simple music every day."),
)
_LONE_WORDS = (
    "anchor", "autumn", "barrel", "candle", "carpet", "chalk", "cloud", "copper", "desert", "elbow", "engine",
    "feather", "forest", "harbour", "honey", "jury", "lemon", "magnet", "mirror", "nurse", "onion", "pencil",
    "poem", "prison", "rabbit", "salary", "spider", "tennis", "tunnel", "violin", "wedding", "window",
)  # fmt: skip
_BACKGROUND_PHRASES = (
    "in red", "in blue", "in green", "in black", "in white", "in yellow", "for men", "for women",
    "for children", "at night", "in daylight", "in winter", "in summer", "indoors", "outdoors",
    "made of wood", "made of metal", "in leather", "with stripes", "larger", "smaller", "older", "modern",
    "from above", "close up", "on a beach", "in a city", "with people", "with flowers", "formal",
    "casual", "empty", "a man", "a woman", "a child", "a group of people", "a face", "a hand",
    "an animal", "a dog", "a bird", "a plant", "trees", "the sky", "water", "the ground", "a building",
    "a room", "a street", "a wall", "a table", "a vehicle", "a machine", "a tool", "a toy", "food",
    "clothes", "a shirt", "shoes", "a bag", "a sign", "something red", "something blue",
    "something white",
)  # fmt: skip
# Few enough for one call to keep a query's deadline on a busy machine.
_PHRASES_AT_ONCE = 8


def measure_picture_space(name: str, query_encoder: EncoderClient) -> PictureSpace:
    space = _describe(name, query_encoder)
    background = np.mean(_encoded(_BACKGROUND_PHRASES, space, query_encoder), axis=0)
    return PictureSpace(**space.model_dump(), background=pack(background), mean=pack(0 * background))


def mean_picture(sample: Collection[Floats]) -> bytes:
    """Shrunk towards zero, so that a handful of pictures is not taken for the whole world."""
    return pack(np.sum(list(sample), axis=0) / (len(sample) + 10))


def measure_text_space(name: str, passage_encoder: EncoderClient, query_encoder: EncoderClient) -> TextSpace:
    space = _describe(name, passage_encoder)
    encoded = [
        _encoded([query for query, _ in _PAIRS], space, query_encoder),
        _encoded([passage for _, passage in _PAIRS], space, passage_encoder),
        _encoded(_LONE_WORDS, space, query_encoder),
        _encoded(_LONE_WORDS, space, passage_encoder),
    ]
    if not all(vector.size for vectors in encoded for vector in vectors):
        # A model that reads no English: the levels that most sentence models are near.
        return TextSpace(**space.model_dump(), unrelated=0.1, related=0.6)
    queries, passages, asked_words, words = map(np.stack, encoded)
    cosines, paired = queries @ passages.T, np.eye(len(_PAIRS), dtype=bool)
    # Ordinary passages have no part along it, so their cosines stay as they are.
    brevity = unit(without(unit(passages.mean(axis=0)), words).mean(axis=0))
    by_chance = without(brevity, asked_words) @ np.concatenate([words, passages]).T
    same_word = np.eye(len(words), by_chance.shape[1], dtype=bool)
    return TextSpace(
        **space.model_dump(),
        unrelated=float(cosines[~paired].mean()),
        related=float(cosines[paired].mean()),
        brevity=pack(brevity),
        chance=float(np.quantile(by_chance[~same_word], 0.95)),
    )


def _encoded(texts: Sequence[str], space: Space, encoder: EncoderClient) -> list[Floats]:
    batches = (texts[start : start + _PHRASES_AT_ONCE] for start in range(0, len(texts), _PHRASES_AT_ONCE))
    return [vector for batch in batches for vector in encoder.texts(space.served_by(), batch)]


def _describe(name: str, encoder: EncoderClient) -> Space:
    described = encoder.describe(name)
    return Space(model=name, fingerprint=described.fingerprint, width=described.width)
