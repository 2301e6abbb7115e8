"""An index's vocabulary, and the vectors that its words start from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from forage.errors import Code, ForageError
from forage.models.source import WEIGHTS, fetch, stamp
from forage.models.weights import Weights
from forage.text.analyser import Analyser
from forage.text.zawgyi import to_unicode
from forage.trained.readers import SPARE_ROWS, words_of
from forage.v1.retrieval_pb2 import Include
from forage.vectors import Floats, unit
from forage_trainer.rankers.halving import halve
from forage_trainer.workshop import Workshop

_MOST_TERMS = 50_000
_MOST_PASSAGES = 200_000
# Published files list their commonest words first.
_MOST_READ_FROM_A_FILE = 500_000
_TRAINED_WIDTH, _TRAINED_EPOCHS = 128, 3
_TERMS, _TABLES = "terms.txt", "tables.safetensors"


@dataclass(frozen=True)
class Lexicon:
    terms: list[str]
    # A row for the padding, the spare rows, and one for each term.
    vectors: Floats
    idf: Floats


def lexicon(workshop: Workshop, origin: str) -> Lexicon:
    """`origin` is `text-model`, `index` or a file."""
    is_file = origin not in ("text-model", "index")
    if is_file and not Path(origin).is_file():
        raise ForageError(
            Code.INVALID_MODEL,
            f"`vectors` is {origin[:200]!r}, and should be `text-model`, `index` or a file on the server.",
        )
    key = origin, is_file and stamp(str(Path(origin).parent))
    folder = workshop.kept("lexicon", key, lambda folder: _build(folder, workshop, origin))
    tables = load_file(folder / _TABLES)
    vectors, found = tables["vectors"], tables["vectors"].any(axis=1)
    known = halve(vectors[found]) if workshop.plan.halve else vectors[found] - vectors[found].mean(axis=0)

    # A word with no vector gets a random one, which is close to itself alone.
    random = np.random.default_rng(workshop.plan.seed)
    rows = random.standard_normal((1 + SPARE_ROWS + len(vectors), known.shape[1]), np.float32)
    rows[0], rows[1 + SPARE_ROWS :][found] = 0, known
    idf = np.concatenate([[0], np.ones(SPARE_ROWS), tables["idf"]]).astype(np.float32)
    return Lexicon((folder / _TERMS).read_text("utf-8").split("\n"), unit(rows) * known.shape[1] ** 0.5, idf)


def _build(folder: Path, workshop: Workshop, origin: str) -> None:
    analyser = Analyser(workshop.index.settings.language)
    documents = workshop.retrieval.stream(workshop.scope, Include(passages=True))
    passages = (to_unicode(passage.text) for document in documents for passage in document.passages)
    sentences: list[list[str]] = []
    spellings: dict[str, str] = {}
    shared: dict[str, str] = {}
    for text in islice(passages, _MOST_PASSAGES):
        sentences.append([])
        for term, start, end in words_of(text, analyser):
            sentences[-1].append(shared.setdefault(term, term))
            # A term may be a stem, which no table knows. Its shortest spelling is its plainest.
            if term not in spellings or end - start < len(spellings[term]):
                spellings[term] = text[start:end].lower()
    held_by = Counter(term for sentence in sentences for term in set(sentence))
    terms = sorted(held_by, key=lambda term: (-held_by[term], term))[:_MOST_TERMS]
    words = [spellings[term] for term in terms]

    if origin == "text-model":
        vectors = _of_model(workshop.index.text_model.name, words)
    elif origin == "index":
        vectors = _look_up(_trained(sentences, workshop.threads), terms)
    else:
        vectors = _look_up(read_vectors(Path(origin).absolute()), words)
    if (found := vectors.any(axis=1).sum()) < 2:
        message = f"`vectors` is {origin[:200]!r}, which has vectors for {found} of the index's words."
        raise ForageError(Code.INVALID_MODEL, f"{message} Try `index`.")
    counts = np.array([held_by[term] for term in terms], np.float32)
    idf = np.log((len(sentences) + 1) / counts) / np.log(len(sentences) + 1)
    save_file({"vectors": vectors, "idf": idf}, folder / _TABLES)
    (folder / _TERMS).write_text("\n".join(terms), "utf-8")


def _of_model(name: str, words: Sequence[str]) -> Floats:
    """The sum of each word's pieces in the token table. The tokens for what is unknown count for nothing."""
    source = fetch(name, ["tokenizer.json", WEIGHTS])
    tokenizer = Tokenizer.from_file(str(source.file("tokenizer.json")))
    tokenizer.no_padding()
    rows = Weights(source)["embeddings.word_embeddings.weight"]
    rows = rows - rows.mean(axis=0)
    rows[[id for id, token in tokenizer.get_added_tokens_decoder().items() if token.special]] = 0
    pieces = tokenizer.encode_batch(words, add_special_tokens=False)
    return unit(np.array([rows[word.ids].sum(axis=0) for word in pieces]).reshape(-1, rows.shape[1]))


def _trained(sentences: list[list[str]], threads: int) -> Any:
    from gensim.models import Word2Vec  # slow to import, and not always needed

    return Word2Vec(
        sentences, vector_size=_TRAINED_WIDTH, min_count=1, epochs=_TRAINED_EPOCHS, workers=threads
    ).wv


def read_vectors(path: Path) -> Any:
    """A text file of word2vec's or fastText's, or either one's `.bin`. None of these is a pickle."""
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    try:
        with path.open("rb") as file:
            if file.read(4) == (793712314).to_bytes(4, "little"):  # how fastText marks its own format
                return load_facebook_vectors(str(path))
        return KeyedVectors.load_word2vec_format(
            path, binary=".bin" in path.suffixes, limit=_MOST_READ_FROM_A_FILE, unicode_errors="replace"
        )
    except Exception as error:  # gensim fails in whatever way the first wrong byte leads to
        raise ForageError(
            Code.INVALID_MODEL,
            f"`vectors` is {str(path)!r}, which cannot be read ({type(error).__name__}). It should be "
            "word2vec's or fastText's text, whose first line is the count and the width, or their `.bin`.",
        ) from error


def _look_up(vectors: Any, words: Sequence[str]) -> Floats:
    rows = np.zeros((len(words), vectors.vector_size), np.float32)
    for row, word in zip(rows, words, strict=True):
        if spelling := next((form for form in (word, word.title(), word.upper()) if form in vectors), None):
            row[:] = vectors[spelling]
    return unit(np.nan_to_num(rows))
