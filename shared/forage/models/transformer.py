"""The transformer block that the BERT and SigLIP families share.

Tokens flow as rows, `(batch * length, width)`. The sequences of a batch have one length, so there is no
padding to mask, and no sequence's result depends on another's.
"""

from dataclasses import dataclass

import numpy as np

from forage.models.graph import Graph, ints
from forage.models.weights import Linear, Norm

# ONNX Runtime's operator for each `hidden_act` of a model's configuration.
ACTIVATIONS = {"gelu": "Gelu", "gelu_new": "FastGelu", "gelu_pytorch_tanh": "FastGelu"}


@dataclass(frozen=True)
class FeedForward:
    expand: Linear
    activation: str
    contract: Linear
    norm: Norm
    # Its activations hold fine detail, as a first layer's do, which the quick way of rounding would lose.
    delicate: bool


@dataclass(frozen=True)
class Block:
    heads: int
    query: Linear
    key: Linear
    value: Linear
    mix: Linear
    attention_norm: Norm
    feed_forward: FeedForward
    # SigLIP normalises what enters each half of the block; BERT, what leaves it.
    norm_first: bool


def as_rows(graph: Graph, sequences: str, width: int) -> tuple[str, str]:
    """The rows of `(batch, length, width)`, and that shape."""
    return graph.op("Reshape", sequences, ints(-1, width)), graph.op("Shape", sequences)


def add_block(graph: Graph, x: str, shape: str, block: Block, *, last_token_only: bool = False) -> str:
    """With `last_token_only`, the result has one row a sequence, for a sixth of the work."""
    width, norm = len(block.mix.bias), block.attention_norm if block.norm_first else None
    if last_token_only:
        key, value = graph.project(x, block.key, block.value, norm=norm)
        x = graph.op("Gather", graph.op("Reshape", x, shape), np.int64(-1), axis=1)
        query = graph.op("Unsqueeze", *graph.project(x, block.query, norm=norm), ints(1))
    else:
        query, key, value = graph.project(x, block.query, block.key, block.value, norm=norm)
        query = graph.op("Reshape", query, shape)
    key, value = graph.op("Reshape", key, shape), graph.op("Reshape", value, shape)
    attended = graph.fused("MultiHeadAttention", query, key, value, num_heads=block.heads)
    x = graph.op("Add", x, *graph.project(graph.op("Reshape", attended, ints(-1, width)), block.mix))
    x = x if block.norm_first else graph.norm(x, block.attention_norm)
    return add_feed_forward(graph, x, block.feed_forward, norm_first=block.norm_first)


def add_feed_forward(graph: Graph, x: str, layers: FeedForward, *, norm_first: bool) -> str:
    expanded = graph.project(x, layers.expand, norm=layers.norm if norm_first else None)
    activated = graph.fused(ACTIVATIONS[layers.activation], *expanded)
    if layers.delicate:
        x = graph.op("Add", x, *graph.project(activated, layers.contract))
    else:
        x = graph.op("Add", x, graph.project_activations(activated, layers.contract))
    return x if norm_first else graph.norm(x, layers.norm)
