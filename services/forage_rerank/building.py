"""Builds a BERT cross-encoder's graph from its published weights."""

import shutil
from itertools import pairwise
from pathlib import Path

from onnx import TensorProto
from tokenizers import Tokenizer

from forage.models.bert import add_bert, check_bert
from forage.models.cache import Facts
from forage.models.calibration import TEXTS
from forage.models.devices import Device
from forage.models.graph import Graph, ints
from forage.models.quantise import write_graph
from forage.models.scripts import known_scripts
from forage.models.source import WEIGHTS, fetch
from forage.models.token_table import TokenTable
from forage.models.weights import Weights
from forage_rerank.pairs import GRAPH, PairReader


def build(name: str, folder: Path, threads: int, device: Device) -> Facts:
    # The configuration comes first, so that a model of the wrong kind is refused before its weights come.
    source = fetch(name, ["config.json"])
    config = source.json("config.json")
    if "BertForSequenceClassification" not in config.get("architectures", ()):
        raise source.unsupported(
            f"its architectures are {config.get('architectures')!r}, and a re-ranking model should be a "
            "BertForSequenceClassification, such as cross-encoder/ms-marco-MiniLM-L6-v2"
        )
    check_bert(source)
    source = fetch(name, ["config.json", "tokenizer.json", WEIGHTS], source.revision)
    weights = Weights(source)
    classifier = weights.linear("classifier")
    if len(classifier.bias) != 1:
        raise source.unsupported(f"it gives {len(classifier.bias)} labels, and not one score of relevance")
    shutil.copyfile(source.file("tokenizer.json"), folder / "tokenizer.json")
    TokenTable.write(folder, weights["embeddings.word_embeddings.weight"])

    def assemble(graph: Graph) -> None:
        tokens = graph.input("tokens", 1, "length", config["hidden_size"])
        segments = graph.input("segments", 1, "length", kind=TensorProto.INT64)
        sides = graph.op("Gather", weights["embeddings.token_type_embeddings.weight"], segments)
        first = add_bert(graph, graph.op("Add", tokens, sides), weights, config, first_token_only=True)
        pooled = graph.op("Tanh", graph.linear(first, weights.linear("pooler.dense")))
        graph.output("score", graph.op("Reshape", graph.linear(pooled, classifier), ints(-1)))

    facts = {
        "width": config["hidden_size"],
        "positions": config["max_position_embeddings"],
        "scripts": known_scripts(Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab()),
    }
    # Pairs that match and pairs that do not: the last layers treat them very differently.
    pairs = [*pairwise(TEXTS), *((" ".join(text.split()[:6]), text) for text in TEXTS)]
    reader = PairReader(folder, facts)
    write_graph(folder / GRAPH, assemble, (reader.feed(*pair) for pair in pairs), threads, device)
    return facts
