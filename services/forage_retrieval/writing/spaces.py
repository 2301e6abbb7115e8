"""Records which weights make an index's vectors, and what a text model's cosines mean.

Models differ widely there: unrelated texts score about 0 with MiniLM and 0.7 with E5. A few fixed pairs give
the two levels between which ranking measures closeness, for any model.
"""

import numpy as np

from forage.catalog import Space, TextSpace
from forage.encoder_client import EncoderClient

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


def describe_space(name: str, encoder: EncoderClient) -> Space:
    described = encoder.describe(name)
    return Space(model=name, fingerprint=described.fingerprint, width=described.width)


def measure_text_space(name: str, passage_encoder: EncoderClient, query_encoder: EncoderClient) -> TextSpace:
    space = describe_space(name, passage_encoder)
    passages = passage_encoder.texts(space.served_by(), [passage for _, passage in _PAIRS])
    queries = query_encoder.texts(space.served_by(), [query for query, _ in _PAIRS])
    read = [(q, p) for q, p in zip(queries, passages, strict=True) if q.size and p.size]
    if len(read) < 2:
        # A model that reads no English: the levels that most sentence models are near.
        return TextSpace(**space.model_dump(), unrelated=0.1, related=0.6)
    cosines = np.stack([q for q, _ in read]) @ np.stack([p for _, p in read]).T
    paired = np.eye(len(read), dtype=bool)
    return TextSpace(
        **space.model_dump(), unrelated=float(cosines[~paired].mean()), related=float(cosines[paired].mean())
    )
