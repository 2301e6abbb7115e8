"""Builds the two towers of SigLIP 2 (Tschannen et al., "SigLIP 2: Multilingual Vision-Language Encoders")."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from onnx import TensorProto
from pydantic import BaseModel

from forage.models.cache import Facts
from forage.models.calibration import TEXTS
from forage.models.devices import Device
from forage.models.graph import Graph, ints
from forage.models.quantise import Feed, write_graph
from forage.models.sessions import open_session
from forage.models.source import Source
from forage.models.token_table import TokenTable
from forage.models.transformer import ACTIVATIONS, Block, FeedForward, add_block, add_feed_forward, as_rows
from forage.models.weights import Linear, Weights
from forage_encoder.building import calibration
from forage_encoder.picture_model import cut_into_patches
from forage_encoder.text_models import CaptionTokenizer

_HEAD = "vision_model.head"


class Tower(BaseModel):
    """A tower's configuration. Published files leave out whatever has these values."""

    hidden_size: int = 768
    num_hidden_layers: int = 12
    num_attention_heads: int = 12
    hidden_act: str = "gelu_pytorch_tanh"
    layer_norm_eps: float = 1e-6
    max_position_embeddings: int = 64
    image_size: int = 224
    patch_size: int = 16


def read_tower(source: Source, name: str) -> Tower:
    config = source.json("config.json")
    if config.get("text_config", {}).get("vocab_size", 32_000) == 32_000:
        raise source.unsupported("it has the first SigLIP's vocabulary, and Forage builds SigLIP 2")
    tower = Tower.model_validate(config.get(f"{name}_config", {}))
    if tower.hidden_act not in ACTIVATIONS:
        raise source.unsupported(f"its hidden_act is {tower.hidden_act!r}, and not a GELU")
    return tower


def build_captions(source: Source, folder: Path, threads: int, device: Device) -> Facts:
    tower, weights = read_tower(source, "text"), Weights(source)
    width, window = tower.hidden_size, tower.max_position_embeddings
    shutil.copyfile(source.file("tokenizer.model"), folder / "tokenizer.model")
    TokenTable.write(folder, weights["text_model.embeddings.token_embedding.weight"])

    def assemble(graph: Graph) -> None:
        tokens = graph.input("tokens", "batch", window, width)
        positions = weights["text_model.embeddings.position_embedding.weight"]
        x, shape = as_rows(graph, graph.op("Add", tokens, positions), width)
        for number, block in enumerate(_blocks(weights, "text_model", tower), 1):
            x = add_block(graph, x, shape, block, last_token_only=number == tower.num_hidden_layers)
        x = graph.norm(x, weights.norm("text_model.final_layer_norm", tower.layer_norm_eps))
        graph.output("vectors", graph.linear(x, weights.linear("text_model.head")))

    facts = {"width": width, "window": window}
    tokenize, table = CaptionTokenizer(folder, facts), TokenTable(folder, width)
    feeds = ({"tokens": table.look_up([tokenize(text, query=True)])} for text in TEXTS)
    write_graph(folder / "text.onnx", assemble, feeds, threads, device)
    return facts


def build_pictures(source: Source, folder: Path, threads: int, device: Device) -> Facts:
    tower, weights = read_tower(source, "vision"), Weights(source)
    width, processor = tower.hidden_size, source.json("preprocessor_config.json")
    facts = {"side": tower.image_size, "patch": tower.patch_size, "resample": processor["resample"]}

    def assemble_tower(graph: Graph) -> None:
        pixels = graph.input("pixels", 1, "patches", 3 * tower.patch_size**2, kind=TensorProto.UINT8)
        embedding = _patch_embedding(weights, processor["image_mean"], processor["image_std"])
        x = graph.linear(graph.op("Cast", pixels, to=TensorProto.FLOAT), embedding)
        x = graph.op("Add", x, weights["vision_model.embeddings.position_embedding.weight"])
        x, shape = as_rows(graph, x, width)
        for block in _blocks(weights, "vision_model", tower):
            x = add_block(graph, x, shape, block)
        hidden = graph.norm(x, weights.norm("vision_model.post_layernorm", tower.layer_norm_eps))
        graph.output("hidden", hidden)
        graph.output("vectors", _add_pooling_head(graph, hidden, weights, tower))

    def assemble_patch_head(graph: Graph) -> None:
        # Attention over a single token returns that token's value, whatever the query is.
        _, _, value, mix = _head_attention(weights)
        [x] = graph.project(graph.input("hidden", "patches", width), value.then(mix))
        graph.output("vectors", add_feed_forward(graph, x, _head_layers(weights, tower), norm_first=True))

    def last_layers() -> Iterator[Feed]:
        session = open_session(folder / "picture.onnx", threads)
        yield from ({"hidden": session.run(["hidden"], feed)[0]} for feed in feeds)

    feeds = [{"pixels": cut_into_patches(picture, **facts)} for picture in calibration.pictures()]
    write_graph(folder / "picture.onnx", assemble_tower, feeds, threads, device)
    write_graph(folder / "patches.onnx", assemble_patch_head, last_layers(), threads, device)
    return facts


def _blocks(weights: Weights, model: str, tower: Tower) -> Iterator[Block]:
    for number in range(tower.num_hidden_layers):
        layer = f"{model}.encoder.layers.{number}"
        yield Block(
            heads=tower.num_attention_heads,
            query=weights.linear(f"{layer}.self_attn.q_proj"),
            key=weights.linear(f"{layer}.self_attn.k_proj"),
            value=weights.linear(f"{layer}.self_attn.v_proj"),
            mix=weights.linear(f"{layer}.self_attn.out_proj"),
            attention_norm=weights.norm(f"{layer}.layer_norm1", tower.layer_norm_eps),
            feed_forward=_feed_forward(weights, layer, "layer_norm2", tower, delicate=number == 0),
            norm_first=True,
        )


def _feed_forward(weights: Weights, layer: str, norm: str, tower: Tower, *, delicate: bool) -> FeedForward:
    return FeedForward(
        expand=weights.linear(f"{layer}.mlp.fc1"),
        activation=tower.hidden_act,
        contract=weights.linear(f"{layer}.mlp.fc2"),
        norm=weights.norm(f"{layer}.{norm}", tower.layer_norm_eps),
        delicate=delicate,
    )


def _patch_embedding(weights: Weights, mean: list[float], deviation: list[float]) -> Linear:
    """The patch convolution as a layer on raw RGB bytes, with their normalisation folded in."""
    kernels = weights["vision_model.embeddings.patch_embedding.weight"].transpose(2, 3, 1, 0)
    kernels = kernels / np.array(deviation, np.float32)[:, None]
    offset = (kernels * np.array(mean, np.float32)[:, None]).sum(axis=(0, 1, 2))
    bias = weights["vision_model.embeddings.patch_embedding.bias"] - offset
    return Linear(kernels.reshape(-1, len(bias)) / np.float32(255), bias)


def _head_attention(weights: Weights) -> list[Linear]:
    """The pooling head's query, key, value and output layers."""
    matrices = np.split(weights[f"{_HEAD}.attention.in_proj_weight"], 3)
    biases = np.split(weights[f"{_HEAD}.attention.in_proj_bias"], 3)
    layers = [Linear(matrix.T, bias) for matrix, bias in zip(matrices, biases, strict=True)]
    return [*layers, weights.linear(f"{_HEAD}.attention.out_proj")]


def _head_layers(weights: Weights, tower: Tower) -> FeedForward:
    return _feed_forward(weights, _HEAD, "layernorm", tower, delicate=True)


def _add_pooling_head(graph: Graph, hidden: str, weights: Weights, tower: Tower) -> str:
    """Attention from one learned probe. As the probe is fixed, no token's key or value need be computed.

    Each head's scores are one linear function of the tokens, and its value that of their weighted mean.
    """
    query, key, value, mix = _head_attention(weights)
    width, heads = tower.hidden_size, tower.num_attention_heads
    probe = (weights[f"{_HEAD}.probe"].ravel() @ query.weight + query.bias) / (width // heads) ** 0.5
    scorers = (key.weight * probe).reshape(width, heads, -1).sum(axis=2)
    shares = graph.op("Softmax", graph.op("Transpose", graph.op("MatMul", hidden, scorers)))
    means = graph.op("Unsqueeze", graph.op("MatMul", shares, hidden), ints(1))
    values = graph.op("MatMul", means, value.weight.reshape(width, heads, -1).transpose(1, 0, 2))
    x = graph.linear(graph.op("Add", graph.op("Reshape", values, ints(1, width)), value.bias), mix)
    layers = _head_layers(weights, tower)
    expanded = graph.linear(graph.norm(x, layers.norm), layers.expand)
    activated = graph.fused(ACTIVATIONS[layers.activation], expanded)
    return graph.op("Add", x, graph.linear(activated, layers.contract))
