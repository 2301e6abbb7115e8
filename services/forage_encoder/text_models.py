"""Text to vectors, by a sentence model or by a picture model's text tower."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from forage.models.cache import Built, Facts
from forage.models.scripts import mostly_in
from forage.models.sessions import open_session
from forage.models.token_table import TokenTable
from forage.vectors import Floats, unit

# A text as a model reads it. It is empty if the model cannot.
Tokens = tuple[int, ...]

# Enough rows for efficient matrix products, and few enough that a query never waits long for a core.
_BATCH_TOKENS = 512
# Far more than a token ever averages. Cutting first bounds the work on a huge text.
_CHARACTERS_PER_TOKEN = 24


def _tidy(text: str, window: int) -> str:
    """One form for texts that differ only in case, in spacing or in how accents are encoded."""
    start = text.lstrip()[: window * _CHARACTERS_PER_TOKEN]
    return unicodedata.normalize("NFC", " ".join(start.lower().split()))


class SentenceTokenizer:
    def __init__(self, folder: Path, facts: Facts) -> None:
        self._facts = facts
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(facts["window"])
        # Someone who types "<s>" means those three characters.
        self._tokenizer.encode_special_tokens = True
        added = self._tokenizer.get_added_tokens_decoder()
        self._meaningless = {number for number, token in added.items() if token.special}

    def __call__(self, text: str, *, query: bool) -> Tokens:
        text = _tidy(text, self._facts["window"])
        if not mostly_in(self._facts["scripts"], text):
            return ()
        ids = self._tokenizer.encode(text).ids
        if self._meaningless.issuperset(ids):
            return ()
        prefix = self._facts["query_prefix" if query else "passage_prefix"]
        return tuple(self._tokenizer.encode(prefix + text).ids if prefix else ids)


class CaptionTokenizer:
    """SigLIP's. SentencePiece loads its vocabulary in a fraction of the time and memory of `tokenizers`."""

    def __init__(self, folder: Path, facts: Facts) -> None:
        self._window: int = facts["window"]
        self._pieces = SentencePieceProcessor(model_file=str(folder / "tokenizer.model"))

    def __call__(self, text: str, *, query: bool) -> Tokens:
        ids = self._pieces.encode(_tidy(text, self._window))[: self._window - 1]
        # The model was trained on full windows with no mask, and it computes in the padding.
        padding = [self._pieces.pad_id()] * (self._window - 1 - len(ids))
        return (*ids, self._pieces.eos_id(), *padding) if ids else ()


class TextModel:
    def __init__(self, built: Built, tokenize: SentenceTokenizer | CaptionTokenizer, threads: int) -> None:
        self.tokenize = tokenize
        self._table = TokenTable(built.folder, built.facts["width"])
        self._session = open_session(built.folder / "text.onnx", threads, built.device)

    def encode(self, batch: Sequence[Tokens]) -> Floats:
        """A unit vector for each of some texts of one length."""
        [vectors] = self._session.run(None, {"tokens": self._table.look_up(batch)})
        return unit(vectors)


def batches(texts: Sequence[Tokens]) -> Iterator[list[Tokens]]:
    """The distinct texts in groups of one length: padding would waste time and shift the vectors."""
    by_length = defaultdict(list)
    for tokens in dict.fromkeys(texts):
        by_length[len(tokens)].append(tokens)
    for length, group in sorted(by_length.items()):
        size = max(1, _BATCH_TOKENS // length)
        yield from (group[start : start + size] for start in range(0, len(group), size))
