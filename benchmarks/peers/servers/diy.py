"""What an engineer would write instead of using Forage: FastAPI, ONNX Runtime in full precision, LanceDB."""

import base64
import io
import os
from pathlib import Path
from typing import Any

import lancedb
import numpy as np
import onnxruntime
from fastapi import FastAPI
from PIL import Image
from pydantic import BaseModel
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

Rows = list[dict[str, Any]]

_MODELS = Path(os.environ["MODELS"])
_BATCH, _HITS = 8, 10


def _session(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    # Spinning threads would slow LanceDB down.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(_MODELS / f"{name}.onnx", options)


sentences, captions, pictures = map(_session, ("sentences", "captions", "pictures"))
words = Tokenizer.from_file(str(_MODELS / "sentences.json"))
words.enable_truncation(256)
words.enable_padding()
pieces = SentencePieceProcessor(model_file=str(_MODELS / "captions.model"))
database = lancedb.connect("lance")
tables: dict[str, Any] = {}
app = FastAPI()


class Query(BaseModel):
    q: str
    image: str | None = None
    like: str | None = None


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def _of_texts(texts: list[str]) -> np.ndarray:
    encoded = words.encode_batch(texts)
    ids, mask = np.array([e.ids for e in encoded]), np.array([e.attention_mask for e in encoded])
    feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    return _unit((sentences.run(None, feed)[0] * mask[..., None].astype(np.float32)).sum(axis=1))


def _of_caption(text: str) -> np.ndarray:
    ids = [*pieces.encode(text.lower())[:63], pieces.eos_id()]
    return _unit(captions.run(None, {"x": np.array([ids + [pieces.pad_id()] * (64 - len(ids))])})[0][0])


def _of_picture(file: str) -> np.ndarray:
    image = Image.open(io.BytesIO(base64.b64decode(file))).convert("RGB").resize((224, 224), Image.BILINEAR)
    pixels = np.asarray(image, np.float32).transpose(2, 0, 1)[None] / 127.5 - 1
    return _unit(pictures.run(None, {"x": pixels})[0][0])


def _add(name: str, rows: Rows) -> None:
    if name in tables:
        tables[name].add(rows)
        tables[name].optimize()
    else:
        tables[name] = database.create_table(name, rows)


@app.post("/texts/{name}")
def index_texts(name: str, documents: Rows) -> None:
    documents.sort(key=lambda document: len(document["text"]))  # so that batches need little padding
    for start in range(0, len(documents), _BATCH):
        batch = documents[start : start + _BATCH]
        for document, vector in zip(batch, _of_texts([d["text"] for d in batch]), strict=True):
            document["vector"] = vector
    _add(name, documents)
    tables[name].create_fts_index("text", replace=True)


@app.post("/texts/{name}/search")
def search_texts(name: str, query: Query) -> Rows:
    search = tables[name].search(query_type="hybrid").vector(_of_texts([query.q])[0]).text(query.q)
    return search.distance_type("dot").select(["id", "text"]).limit(_HITS).to_list()


@app.post("/pictures/{name}")
def index_pictures(name: str, documents: Rows) -> None:
    _add(name, [{"id": document["id"], "vector": _of_picture(document["image"])} for document in documents])


@app.post("/pictures/{name}/search")
def search_pictures(name: str, query: Query) -> Rows:
    vector = _of_caption(query.q)
    if query.image:
        vector += _of_picture(query.image)
    elif query.like:
        vector += tables[name].search().where(lancedb.col("id") == query.like).to_list()[0]["vector"]
    return tables[name].search(vector).distance_type("dot").select(["id", "_distance"]).limit(_HITS).to_list()
