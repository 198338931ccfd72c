"""Every token's state in int8, where the encoder's reader has found int8 sound."""

from copy import copy

import torch

from scigraft.neural import int8
from scigraft.neural.batching import Batch, Examples, Positions
from scigraft.neural.layout import layout_of
from scigraft.neural.onnx_graph import INPUT, EncoderGraph
from scigraft.neural.reader import Reader
from scigraft.neural.tokens import Tokenised


class _StatesGraph(EncoderGraph):
    """Ends at the last layer's states, [tokens, width], since events need more than [CLS]."""

    def write(self) -> bytes:
        base = self._layout.base
        states = self._norm(f"{base}.embeddings", INPUT)
        for number in range(self._config["num_hidden_layers"]):
            layer = f"{base}.encoder.layer.{number}"
            context = self._attend(f"{layer}.attention.self", states, first_only=False)
            states = self._add(f"{layer}.attention.output", context, states)
            expanded = self._node("Gelu", self._linear(f"{layer}.intermediate.dense", states))
            states = self._add(f"{layer}.output", expanded, states)
        return self._node.finish(states)


class Int8States:
    def __init__(self, reader: Reader) -> None:
        checkpoint, sample, rounded = reader.checkpoint, reader._sample, reader._int8
        layout = layout_of(checkpoint.config)
        assert layout and sample and rounded
        levels = int8._weight_levels()
        graph = _StatesGraph(checkpoint, layout, sample.peaks, reader.tokens.limit, levels)
        self._encoder = copy(rounded)
        self._encoder._session = int8._session(graph.write())

    def added_to(self, examples: Examples, tokenised: Tokenised) -> Examples:
        """The same examples with `states`, which spares the network its encoder."""
        tokens = tokenised.rows()

        def collate(rows: Positions) -> Batch:
            batch = examples.collate(rows)
            found = torch.from_numpy(self._encoder.logits([tokens[row] for row in rows]))
            states = found.new_zeros(*batch["input_ids"].shape, found.shape[-1])
            states[batch["attention_mask"].bool()] = found
            return batch | {"states": states}

        return Examples(examples.lengths, collate)
