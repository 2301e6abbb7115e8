"""A query and a passage as the cross-encoder's graph takes them."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from forage.models.cache import Facts
from forage.models.token_table import TokenTable

GRAPH = "pairs.onnx"

# A question, a title and a passage fit. It bounds the time that any one pair can take.
_WINDOW = 320
# Far more than fits. Cutting first bounds the work on a huge text.
_CHARACTERS = 16 * _WINDOW


class PairReader:
    def __init__(self, folder: Path, facts: Facts) -> None:
        self._table = TokenTable(folder, facts["width"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(min(_WINDOW, facts["positions"]))
        # Someone who types "[SEP]" means those five characters.
        self._tokenizer.encode_special_tokens = True

    def feed(self, query: str, passage: str) -> dict[str, NDArray[Any]]:
        pair = self._tokenizer.encode(query[:_CHARACTERS], passage[:_CHARACTERS])
        return {"tokens": self._table.look_up([pair.ids]), "segments": np.array([pair.type_ids], np.int64)}
