"""The models and inputs that the encoder's tests share."""

import json
import string
from importlib.metadata import distribution

import numpy as np
from safetensors.numpy import save_file
from tokenizers import BertWordPieceTokenizer

SIGLIP = "google/siglip2-base-patch16-224"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

FOREIGN_TEXTS = [
    "မြန်မာနိုင်ငံသတင်း",
    "สุนัขวิ่งบนชายหาด",
    "一只在草地上奔跑的狗",
    "собака бежит по пляжу",
    "كلب يركض على الشاطئ",
]
TINY_WIDTH = 32


def always():
    return True


def sample_photo(name):
    return distribution("scikit-image").locate_file(f"skimage/data/{name}").read_bytes()


def write_tiny_model(folder, seed=0, pooling="mean_tokens", dtype=np.float32, **settings):
    """A one-layer sentence model with random weights, saved as sentence-transformers saves one."""
    (folder / "1_Pooling").mkdir(parents=True, exist_ok=True)
    letters = string.ascii_lowercase
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{letter}" for letter in letters)]
    pieces += [first + second for first in letters for second in letters]
    tokenizer = BertWordPieceTokenizer({piece: number for number, piece in enumerate(pieces)})
    tokenizer.save(str(folder / "tokenizer.json"))

    width, inner, layer = TINY_WIDTH, 2 * TINY_WIDTH, "encoder.layer.0"
    config = {
        "model_type": "bert",
        "vocab_size": len(pieces),
        "hidden_size": width,
        "intermediate_size": inner,
        "hidden_act": "gelu",
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "max_position_embeddings": 64,
    }
    files = {
        "config.json": config | settings,
        "modules.json": [{"path": "1_Pooling", "type": "sentence_transformers.models.Pooling"}],
        "1_Pooling/config.json": {f"pooling_mode_{pooling}": True},
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))

    tables = {"word": len(pieces), "position": 64, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, width) for name, rows in tables.items()}
    layers = {
        "embeddings.LayerNorm": (width,),
        **{f"{layer}.attention.self.{name}": (width, width) for name in ("query", "key", "value")},
        f"{layer}.attention.output.dense": (width, width),
        f"{layer}.attention.output.LayerNorm": (width,),
        f"{layer}.intermediate.dense": (inner, width),
        f"{layer}.output.dense": (width, inner),
        f"{layer}.output.LayerNorm": (width,),
    }
    for name, shape in layers.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    random = np.random.default_rng(seed)
    weights = {
        name: random.normal(name.endswith("LayerNorm.weight"), 0.2, shape).astype(dtype)
        for name, shape in shapes.items()
    }
    save_file(weights, folder / "model.safetensors")
    return str(folder)
