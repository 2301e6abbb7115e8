"""BERT's layers, which sentence models and cross-encoders put their own heads on."""

from collections.abc import Mapping
from typing import Any

from forage.models.graph import Graph, ints
from forage.models.source import Source
from forage.models.transformer import ACTIVATIONS, Block, FeedForward, add_block, as_rows
from forage.models.weights import Weights


def check_bert(source: Source) -> None:
    """Refuse the variants that `add_bert` does not build."""
    config = source.json("config.json")
    if config.get("hidden_act") not in ACTIVATIONS:
        raise source.unsupported(f"its hidden_act is {config.get('hidden_act')!r}, and not a GELU")
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise source.unsupported("its position embeddings are not absolute")


def add_bert(
    graph: Graph, tokens: str, weights: Weights, config: Mapping[str, Any], *, first_token_only: bool = False
) -> str:
    """From the sums of word and segment embeddings to the last layer, both `(batch, length, width)`.

    With `first_token_only` the result is `(batch, width)`, and most of the last layer's work is spared.
    """
    epsilon = config.get("layer_norm_eps", 1e-12)
    length = graph.op("Shape", tokens, start=1, end=2)
    positions = graph.op("Slice", weights["embeddings.position_embeddings.weight"], ints(0), length)
    x = graph.op("Add", tokens, positions)
    if first_token_only:
        # Once they hold their positions, tokens may stand in any order, so the first can go last.
        x = graph.op("Slice", x, ints(-1), ints(-(2**62)), ints(1), ints(-1))
    x, shape = as_rows(graph, x, config["hidden_size"])
    x = graph.norm(x, weights.norm("embeddings.LayerNorm", epsilon))
    for number in range(config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        block = Block(
            heads=config["num_attention_heads"],
            query=weights.linear(f"{layer}.attention.self.query"),
            key=weights.linear(f"{layer}.attention.self.key"),
            value=weights.linear(f"{layer}.attention.self.value"),
            mix=weights.linear(f"{layer}.attention.output.dense"),
            attention_norm=weights.norm(f"{layer}.attention.output.LayerNorm", epsilon),
            feed_forward=FeedForward(
                expand=weights.linear(f"{layer}.intermediate.dense"),
                activation=config["hidden_act"],
                contract=weights.linear(f"{layer}.output.dense"),
                norm=weights.norm(f"{layer}.output.LayerNorm", epsilon),
                delicate=number == 0,
            ),
            norm_first=False,
        )
        is_last = number == config["num_hidden_layers"] - 1
        x = add_block(graph, x, shape, block, last_token_only=first_token_only and is_last)
    return x if first_token_only else graph.op("Reshape", x, shape)
