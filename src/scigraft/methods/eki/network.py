"""The encoder, with attention over events and their triples."""

from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_model, save_model
from torch import Tensor, nn

from scigraft.neural.encoder import TextClassifier

FUSION_FILE = "fusion.safetensors"


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Linear(hidden, outputs))


class EventAttention(nn.Module):
    """Self-attention over a row's events, then their mean."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads, self.dropout = heads, dropout
        self.projections = nn.ModuleList(_mlp(2 * width, width, width) for _ in range(3))

    def forward(self, events: Tensor, present: Tensor) -> Tensor:
        """[rows, events, 2 * width] and its mask [rows, events], to [rows, width]."""
        queries, keys, values = (
            project(events).unflatten(-1, (self.heads, -1)).transpose(1, 2)
            for project in self.projections
        )
        attended = nn.functional.scaled_dot_product_attention(
            queries, keys, values, present[:, None, None], self.dropout * self.training
        )
        attended = attended.transpose(1, 2).flatten(2) * present[..., None]
        return attended.sum(1) / present.sum(1, keepdim=True)


class Fusion(nn.Module):
    """Everything that is not the encoder's own."""

    def __init__(self, width: int, labels: int, attention: EventAttention | None) -> None:
        super().__init__()
        self.attention = attention
        self.head = _mlp(2 * width, width, labels)
        # Training starts from what the encoder's own head knows, and the graph earns its part.
        for parameter in self.head[-1].parameters():
            nn.init.zeros_(parameter)


class EventNetwork(TextClassifier):
    """Takes the encoder's arguments and, for each row's events:

    `members` [rows, events, tokens], 1 at an event's tokens; `present` [rows, events], false at
    padding; and for each present event, `triple_ids` [all events, triple tokens] with
    `triple_ranks`, the rank from 1 of each token's triple, or 0 at padding.
    `states` [rows, tokens, width] may bring the encoder's output, if it is known already.
    """

    def __init__(
        self, model: Any, *, attend: bool, read_triples: bool, heads: int, dropout: float
    ) -> None:
        super().__init__(model)
        self.read_triples, self.width = read_triples, model.config.hidden_size
        attention = EventAttention(self.width, heads, dropout) if attend else None
        self.fusion = Fusion(self.width, model.config.num_labels, attention)

    def forward(self, **batch: Tensor) -> Tensor:
        """Logits, [rows, labels]."""
        own_logits, joint = self._read(**batch)
        return own_logits + self.fusion.head(joint)

    def embed(self, **batch: Tensor) -> Tensor:
        """The state of [CLS] beside the vector of the row's knowledge, [rows, 2 * width]."""
        return self._read(**batch)[1]

    def save_fusion(self, folder: Path) -> None:
        save_model(self.fusion, str(folder / FUSION_FILE))

    def load_fusion(self, folder: Path) -> None:
        load_model(self.fusion, folder / FUSION_FILE)

    def _read(
        self,
        members: Tensor,
        present: Tensor,
        triple_ids: Tensor,
        triple_ranks: Tensor,
        **text: Tensor,
    ) -> tuple[Tensor, Tensor]:
        if self.layout is None:
            own_logits, (*_, states) = self.logits_and_states(**text)
        else:
            states = text["states"] if "states" in text else self.states(**text)
            own_logits = self._classify(states)
        triples = states.new_zeros(*present.shape, self.width)
        triples[present] = self._triple_vectors(triple_ids, triple_ranks).to(states.dtype)
        if self.fusion.attention is None:
            knowledge = triples[:, 0]
        else:
            events = members @ states / members.sum(-1, keepdim=True).clamp(min=1)
            knowledge = self.fusion.attention(torch.cat([events, triples], -1), present)
        return own_logits, torch.cat([states[:, 0], knowledge], -1)

    def _triple_vectors(self, ids: Tensor, ranks: Tensor) -> Tensor:
        if self.read_triples:
            return super().embed(input_ids=ids, attention_mask=(ranks > 0).long())
        # A mean has no positions, so it is the weights that put the best match first.
        weights = (ranks > 0) / ranks.clamp(min=1)
        pooled = (self.model.get_input_embeddings()(ids) * weights[..., None]).sum(1)
        # Some encoders' word embeddings are narrower than their states.
        pooled = nn.functional.layer_norm(pooled, pooled.shape[-1:])
        return nn.functional.pad(pooled, (0, self.width - pooled.shape[-1]))
