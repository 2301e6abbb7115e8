"""Finds out what kind of model a name stands for."""

from forage.models.cache import Facts
from forage.models.source import WEIGHTS, fetch
from forage_encoder.building import sentences, siglip
from forage_encoder.parts import Part

_CONFIGURATION = [
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "preprocessor_config.json",
    "sentence_bert_config.json",
    "*Pooling/config.json",
]
FILES = [*_CONFIGURATION, WEIGHTS, "tokenizer.json", "tokenizer.model"]


def describe(name: str) -> Facts:
    # The small files come first, so that a model of the wrong kind is refused before its weights are fetched.
    source = fetch(name, _CONFIGURATION)
    kind = source.json("config.json").get("model_type")
    if kind == "bert":
        width, parts = sentences.read_recipe(source).width, [Part.SENTENCES]
    elif kind == "siglip":
        width, parts = siglip.read_tower(source, "vision").hidden_size, [Part.CAPTIONS, Part.PICTURES]
    else:
        raise source.unsupported(
            f"its model_type is {kind!r}, and Forage builds 'bert' sentence models, such as "
            "intfloat/e5-small-v2, and 'siglip' picture models, such as google/siglip2-base-patch16-224"
        )
    source = fetch(name, FILES, source.revision)
    return {"fingerprint": source.fingerprint(), "revision": source.revision, "width": width, "parts": parts}
