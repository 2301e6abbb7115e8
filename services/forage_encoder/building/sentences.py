"""Builds a BERT-family sentence model, as its sentence-transformers files describe it."""

import re
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from forage.models.bert import add_bert, check_bert
from forage.models.cache import Facts
from forage.models.calibration import TEXTS
from forage.models.devices import Device
from forage.models.graph import Graph, ints
from forage.models.quantise import write_graph
from forage.models.scripts import known_scripts
from forage.models.source import Source
from forage.models.token_table import TokenTable
from forage.models.weights import Weights
from forage_encoder.text_models import SentenceTokenizer

_POOLINGS = {"mean": "mean", "mean_tokens": "mean", "cls": "first", "cls_token": "first"}


@dataclass(frozen=True)
class Recipe:
    width: int
    window: int
    pooling: str
    query_prefix: str
    passage_prefix: str


def read_recipe(source: Source) -> Recipe:
    config = source.json("config.json")
    check_bert(source)
    positions = config["max_position_embeddings"]
    window = source.json("sentence_bert_config.json", {}).get("max_seq_length") or positions
    return Recipe(config["hidden_size"], min(window, positions), _pooling(source), *_prefixes(source))


def _pooling(source: Source) -> str:
    modules = {step["type"].rpartition(".")[2]: step["path"] for step in source.json("modules.json", [])}
    if "Pooling" not in modules:
        raise source.unsupported("it is not a sentence model, as no modules.json names its pooling")
    if others := modules.keys() - {"Transformer", "Pooling", "Normalize"}:
        raise source.unsupported(f"Forage does not build its {min(others)} module")
    config = source.json(f"{modules['Pooling']}/config.json")
    flags = [key.removeprefix("pooling_mode_") for key in config if "_mode_" in key and config[key]]
    mode = str(config.get("pooling_mode") or " and ".join(flags))
    if mode not in _POOLINGS:
        raise source.unsupported(f"it pools by {mode}, and Forage by the mean or the first token")
    return _POOLINGS[mode]


def _prefixes(source: Source) -> tuple[str, str]:
    prompts = source.json("config_sentence_transformers.json", {}).get("prompts") or {}
    # The E5 models were trained with prefixes, but only their model cards say so.
    if not any(prompts.values()) and re.search(r"\be5\b", Path(source.name).name.lower()):
        return "query: ", "passage: "
    return prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or ""


def build(source: Source, folder: Path, threads: int, device: Device) -> Facts:
    recipe, weights = read_recipe(source), Weights(source)
    shutil.copyfile(source.file("tokenizer.json"), folder / "tokenizer.json")
    TokenTable.write(folder, weights["embeddings.word_embeddings.weight"])

    def assemble(graph: Graph) -> None:
        tokens = graph.input("tokens", "batch", "length", recipe.width)
        tokens = graph.op("Add", tokens, weights["embeddings.token_type_embeddings.weight"][0])
        hidden = add_bert(graph, tokens, weights, source.json("config.json"))
        if recipe.pooling == "mean":
            graph.output("vectors", graph.op("ReduceMean", hidden, ints(1), keepdims=0))
        else:
            graph.output("vectors", graph.op("Gather", hidden, np.int64(0), axis=1))

    scripts = known_scripts(Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab())
    facts = asdict(recipe) | {"scripts": scripts}
    tokenize, table = SentenceTokenizer(folder, facts), TokenTable(folder, recipe.width)
    samples = (tokenize(text, query=number % 2 == 0) for number, text in enumerate(TEXTS))
    feeds = ({"tokens": table.look_up([ids])} for ids in samples if ids)
    write_graph(folder / "text.onnx", assemble, feeds, threads, device)
    return facts
