"""The first layers of a RoBERTa or BERT encoder, for prediction only.

The `transformers` package has the same, but takes seconds to import and reads every layer and the
whole embedding table. A test holds this module to it.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import safetensors
import torch
from torch import Tensor, nn

from ..nn.tensors import length_mask

_STORED_NAMES = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "attended": "attention.output.dense",
    "attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "output_norm": "output.LayerNorm",
}


class Layer(nn.Module):
    """Self-attention and a feed-forward network, each followed by a layer normalisation."""

    def __init__(self, config: Mapping[str, Any]) -> None:
        super().__init__()
        width, inner = config["hidden_size"], config["intermediate_size"]
        self.heads = config["num_attention_heads"]
        self.query, self.key, self.value, self.attended = (
            nn.Linear(width, width) for _ in range(4)
        )
        self.expand, self.contract = nn.Linear(width, inner), nn.Linear(inner, width)
        self.attention_norm = nn.LayerNorm(width, config["layer_norm_eps"])
        self.output_norm = nn.LayerNorm(width, config["layer_norm_eps"])

    def forward(self, states: Tensor, present: Tensor) -> Tensor:
        """Map [sequences, pieces, width] to the same. `present` is false in padding."""
        queries, keys, values = (
            project(states).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        mask = present[:, None, None]
        mixed = nn.functional.scaled_dot_product_attention(queries, keys, values, mask)
        states = self.attention_norm(states + self.attended(mixed.transpose(1, 2).flatten(2)))
        return self.output_norm(states + self.contract(nn.functional.gelu(self.expand(states))))


class Transformer(nn.Module):
    """Reads a checkpoint's weights, which stay mapped from its file.

    Args:
        config: The content of its config.json.
        weights: Its safetensors file.
        outputs: The layers whose states it gives, counted from 1. Later ones are not read.

    Attributes:
        table: [vocabulary, width], each piece's embedding. It stays on the CPU.
        positions: [most pieces, width]
    """

    def __init__(self, config: Mapping[str, Any], weights: Path, outputs: Sequence[int]) -> None:
        super().__init__()
        self.outputs, depth = outputs, max(outputs)
        with torch.device("meta"):
            self.norm = nn.LayerNorm(config["hidden_size"], config["layer_norm_eps"])
            self.layers = nn.ModuleList(Layer(config) for _ in range(depth))
        with safetensors.safe_open(weights, "pt") as file:
            stored = {name.removeprefix("roberta."): name for name in file.keys()}  # noqa: SIM118

            def read(name: str) -> Tensor:
                return file.get_tensor(stored[name]).float()

            sources = {"norm": "embeddings.LayerNorm"}
            for number in range(depth):
                for own, name in _STORED_NAMES.items():
                    sources[f"layers.{number}.{own}"] = f"encoder.layer.{number}.{name}"
            state = {
                f"{own}.{kind}": read(f"{name}.{kind}")
                for own, name in sources.items()
                for kind in ("weight", "bias")
            }
            self.table = read("embeddings.word_embeddings.weight")
            # RoBERTa counts positions from just after the number of its padding piece.
            first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
            positions = read("embeddings.position_embeddings.weight")[first:]
            self.positions = positions + read("embeddings.token_type_embeddings.weight")[0]
        self.load_state_dict(state, assign=True)
        self.requires_grad_(False)

    def embed(self, pieces: Tensor) -> Tensor:
        """Map [sequences, pieces] numbers to [sequences, pieces, width], on the CPU."""
        return self.table[pieces] + self.positions[: pieces.shape[1]]

    def forward(self, embedded: Tensor, lengths: Tensor) -> Tensor:
        """Map the result of `embed` and its lengths to [sequences, pieces, outputs * width]."""
        states, present = [self.norm(embedded)], length_mask(lengths, embedded.shape[1])
        for layer in self.layers:
            states.append(layer(states[-1], present))
        return torch.cat([states[number] for number in self.outputs], dim=2)
