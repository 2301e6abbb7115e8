"""BERT's layers, which sentence models and cross-encoders put their own heads on."""

from collections.abc import Mapping
from typing import Any

from forage.models.graph import Graph, ints
from forage.models.transformer import Block, FeedForward, add_block, as_rows
from forage.models.weights import Weights


def add_bert(graph: Graph, tokens: str, weights: Weights, config: Mapping[str, Any]) -> str:
    """From the sums of word and segment embeddings to the last layer, both `(batch, length, width)`."""
    epsilon = config.get("layer_norm_eps", 1e-12)
    length = graph.op("Shape", tokens, start=1, end=2)
    positions = graph.op("Slice", weights["embeddings.position_embeddings.weight"], ints(0), length)
    x, shape = as_rows(graph, graph.op("Add", tokens, positions), config["hidden_size"])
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
        x = add_block(graph, x, shape, block)
    return graph.op("Reshape", x, shape)
