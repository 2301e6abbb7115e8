"""A BERT that reads the query and the passage together, with its lower layers frozen."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Adam, Optimizer

from forage.models.bert import check_bert
from forage.models.source import WEIGHTS, Source, fetch
from forage.models.weights import Weights
from forage_trainer.rankers.interaction import Network

# What was published moves gently. A new head, and with it the marks, must move fast.
_TUNING_RATE, _NEW_RATE = 5e-5, 3e-3
# A published head is far too sure of itself, and learning would go into shrinking its scores.
_PUBLISHED_SHARPNESS = 0.35
_MARKS = 5


def fetch_bert(name: str) -> Source:
    # The configuration comes first, so that a model of the wrong kind is refused before its weights come.
    source = fetch(name, ["config.json"])
    if (kind := source.json("config.json").get("model_type")) != "bert":
        raise source.unsupported(f"its model_type is {kind!r}, and `checkpoint` should name a 'bert'")
    check_bert(source)
    return fetch(name, ["config.json", "tokenizer.json", WEIGHTS], source.revision)


class Layer(nn.Module):
    def __init__(self, weights: Weights, name: str, config: Mapping[str, Any]) -> None:
        super().__init__()
        self.heads = config["num_attention_heads"]
        self.query, self.key, self.value = (
            _linear(weights, f"{name}.attention.self.{part}") for part in ("query", "key", "value")
        )
        self.mix = _linear(weights, f"{name}.attention.output.dense")
        self.attention_norm = _norm(weights, f"{name}.attention.output.LayerNorm", config)
        self.feed_forward = nn.Sequential(
            _linear(weights, f"{name}.intermediate.dense"),
            nn.GELU("none" if config["hidden_act"] == "gelu" else "tanh"),
            _linear(weights, f"{name}.output.dense"),
        )
        self.norm = _norm(weights, f"{name}.output.LayerNorm", config)

    def forward(self, asking: Tensor, tokens: Tensor, marks: Tensor) -> Tensor:
        """The next state of the `asking` tokens, which are all of the tokens or only the first."""
        query, key, value = (
            rows.unflatten(2, (self.heads, -1)).transpose(1, 2)
            for rows in (self.query(asking), self.key(tokens), self.value(tokens))
        )
        padding = (marks == 0)[:, None, None, :] * -1e4
        attended = torch.softmax(query @ key.mT * query.shape[-1] ** -0.5 + padding, dim=-1) @ value
        x = self.attention_norm(asking + self.mix(attended.transpose(1, 2).flatten(2)))
        state: Tensor = self.norm(x + self.feed_forward(x))
        return state


class Bert(Network):
    free_axes = (0, 1)
    slow_to_read = True
    words: Tensor
    positions: Tensor
    sides: Tensor

    def __init__(self, source: Source, layers: int, tuned_layers: int) -> None:
        super().__init__()
        config, weights = source.json("config.json"), Weights(source)
        # A multilingual table is most of the model, and half precision costs it nothing.
        self.register_buffer("words", torch.tensor(weights["embeddings.word_embeddings.weight"]).half())
        self.register_buffer("positions", torch.tensor(weights["embeddings.position_embeddings.weight"]))
        self.register_buffer("sides", torch.tensor(weights["embeddings.token_type_embeddings.weight"]))
        self.norm = _norm(weights, "embeddings.LayerNorm", config).requires_grad_(False)
        count, width = min(layers, config["num_hidden_layers"]), config["hidden_size"]
        kept = [Layer(weights, f"encoder.layer.{number}", config) for number in range(count)]
        self.lower = nn.ModuleList(kept[:-tuned_layers]).requires_grad_(False)
        self.upper = nn.ModuleList(kept[-tuned_layers:])
        # Frozen layers cannot learn to spot shared tokens, so the tuned ones are told. At first, 0 is added.
        self.mark_vectors = nn.Parameter(torch.zeros(_MARKS, width))
        # A published head fits only the last layer, and only if it gives one score.
        self.has_published_head = (
            count == config["num_hidden_layers"]
            and "BertForSequenceClassification" in config.get("architectures", ())
            and len(weights["classifier.bias"]) == 1
        )
        self.sharpness = _PUBLISHED_SHARPNESS if self.has_published_head else 1
        self.head = (
            nn.Sequential(_linear(weights, "pooler.dense"), nn.Tanh(), _linear(weights, "classifier"))
            if self.has_published_head
            else nn.Sequential(nn.Linear(width, 1))
        )

    def frozen(self, tokens: Tensor, marks: Tensor) -> tuple[Tensor, Tensor]:
        x = functional.embedding(tokens, self.words).float() + self.positions[: tokens.shape[1]]
        x = self.norm(x + functional.embedding(((marks == 2) | (marks == 4)).long(), self.sides))
        for layer in self.lower:
            x = layer(x, x, marks)
        return x, marks

    def learnt(self, x: Tensor, marks: Tensor) -> Tensor:
        x = x + functional.embedding(marks, self.mark_vectors)
        *middle, last = self.upper
        for layer in middle:
            x = layer(x, x, marks)
        # Only the first token's last state is read, which spares most of a layer's work.
        scores: Tensor = self.head(last(x[:, :1], x, marks))
        return scores[:, 0, 0]

    def optimisers(self) -> list[Optimizer]:
        rate = _TUNING_RATE if self.has_published_head else _NEW_RATE
        return [
            Adam(self.upper.parameters(), _TUNING_RATE),
            Adam([*self.head.parameters(), self.mark_vectors], rate),
        ]


def _linear(weights: Weights, name: str) -> nn.Module:
    outputs, inputs = weights[f"{name}.weight"].shape
    return _filled(nn.Linear(inputs, outputs), weights, name)


def _norm(weights: Weights, name: str, config: Mapping[str, Any]) -> nn.Module:
    return _filled(nn.LayerNorm(config["hidden_size"], config.get("layer_norm_eps", 1e-12)), weights, name)


def _filled(layer: nn.Module, weights: Weights, name: str) -> nn.Module:
    layer.load_state_dict({part: torch.tensor(weights[f"{name}.{part}"]) for part in ("weight", "bias")})
    return layer
