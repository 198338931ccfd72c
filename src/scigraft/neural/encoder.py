"""A pre-trained encoder with a classification head."""

import json
import re
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from scigraft.neural.batching import Batch, Examples, Positions
from scigraft.neural.checkpoint import Checkpoint
from scigraft.neural.classify import Targets, infer
from scigraft.neural.forward import encode
from scigraft.neural.layout import layout_of
from scigraft.neural.pretrained import load_pretrained, restore_classifier
from scigraft.neural.tokens import Tokenised

ROWS_TO_START_HEAD = 384
# How much a random head's logits vary between rows at first. On all-MiniLM's small outputs they
# would vary so little that training learned only how common each label is.
FIRST_SPREAD, MOST_GAIN = 0.2, 30


def as_examples(tokenised: Tokenised) -> Examples:
    def collate(rows: Positions) -> Batch:
        return {name: torch.from_numpy(array) for name, array in tokenised.arrays(rows).items()}

    return Examples(tokenised.lengths, collate)


class TextClassifier(nn.Module):
    """Takes `input_ids`, `attention_mask` and `token_type_ids`, each [rows, tokens]."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.layout = layout_of(model.config.to_dict())

    @classmethod
    def start(
        cls, encoder: str, examples: Examples, targets: Targets, labels: int
    ) -> "TextClassifier":
        """Open an encoder for fine-tuning. One trained on entailment starts from that skill."""
        known = load_pretrained("AutoConfig", encoder).label2id or {}
        entails = "entailment" in map(str.lower, known)
        head = {} if entails else {"num_labels": labels, "ignore_mismatched_sizes": True}
        network = cls(load_pretrained("AutoModelForSequenceClassification", encoder, **head))
        # A decoder's head has no bias to centre it with.
        if entails or network._head().bias is not None:
            network._adapt_head(examples, targets, labels, entails)
        return network

    @classmethod
    def restore(cls, checkpoint: Checkpoint) -> "TextClassifier":
        return cls(restore_classifier(checkpoint))

    def checkpoint(self) -> Checkpoint:
        """A copy of the weights, in half precision wherever that loses nothing."""
        arrays = {}
        for name, tensor in self.model.state_dict().items():
            exact = tensor.is_floating_point() and tensor.half().float().equal(tensor)
            kind = torch.float16 if exact else tensor.dtype
            arrays[name] = tensor.contiguous().to("cpu", kind, copy=True).numpy()
        return Checkpoint(json.loads(self.model.config.to_json_string(use_diff=False)), arrays)

    def forward(self, **batch: Tensor) -> Tensor:
        """Logits, [rows, labels]."""
        if self.layout is None:
            return self.model(**self._accepted(batch)).logits
        return self._classify(self._encode(batch, first_only=True))

    def logits_and_states(self, **batch: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Also return each layer's states. The last layer's may be those of [CLS] alone."""
        if self.layout is None:
            found = self.model(**self._accepted(batch), output_hidden_states=True)
            return found.logits, list(found.hidden_states[1:])
        trace: list[Tensor] = []
        return self._classify(self._encode(batch, first_only=True, trace=trace)), trace

    def states(self, **batch: Tensor) -> Tensor:
        """The last hidden states, [rows, tokens, width]."""
        return self._encode(batch, first_only=False)

    def embed(self, **batch: Tensor) -> Tensor:
        """The state of [CLS], [rows, width]."""
        # A view would keep every token's state alive.
        return self._encode(batch, first_only=True)[:, 0].clone()

    def logits_and_peaks(
        self, examples: Examples
    ) -> tuple[NDArray[np.float32], dict[str, NDArray[np.float32]]]:
        """Also return each channel's largest input to each feed-forward part, which int8 needs."""
        peaks: dict[str, Tensor] = {}

        def note(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
            largest = inputs[0].abs().amax((0, 1)).float()
            peaks[name] = torch.maximum(peaks.get(name, largest), largest)

        with ExitStack() as hooks:
            for name, part in self.model.named_modules():
                if re.search(r"\d\.(intermediate|output)\.dense$", name):
                    hooks.enter_context(part.register_forward_pre_hook(partial(note, name)))
            logits = infer(self, examples)
        return logits, {name: peak.cpu().numpy() for name, peak in peaks.items()}

    def _head(self) -> nn.Linear:
        body = set(self.model.base_model.modules())
        return [p for p in self.model.modules() if isinstance(p, nn.Linear) and p not in body][-1]

    def _classify(self, first: Tensor) -> Tensor:
        model = self.model
        assert self.layout is not None
        if self.layout.base == "roberta":
            return model.classifier(first)
        pooler = model.pooler if self.layout.relative else model.base_model.pooler
        return model.classifier(model.dropout(pooler(first)))

    def _encode(self, batch: Batch, first_only: bool, trace: list[Tensor] | None = None) -> Tensor:
        base, batch = self.model.base_model, self._accepted(batch)
        if self.layout is None:
            return base(**batch).last_hidden_state
        mask = batch.pop("attention_mask")
        embedded = base.embeddings(**batch)
        return encode(base, self.layout, embedded, mask, first_only=first_only, trace=trace)

    def _accepted(self, batch: Batch) -> Batch:
        has_segments = getattr(self.model.config, "type_vocab_size", 0) > 1
        return {name: t for name, t in batch.items() if has_segments or name != "token_type_ids"}

    def _adapt_head(self, examples: Examples, targets: Targets, labels: int, entails: bool) -> None:
        """Centre the logits on each label's share, and scale or mix them.

        Of entailment logits, regression finds the mix that best predicts each label, and so which
        label means "entailed", whatever the user calls it.
        """
        chosen = torch.randperm(len(examples))[:ROWS_TO_START_HEAD].numpy()
        sample = Examples(examples.lengths[chosen], lambda rows: examples.collate(chosen[rows]))
        logits, wanted = torch.tensor(infer(self, sample)), torch.tensor(targets[chosen])
        wanted = wanted if wanted.ndim > 1 else nn.functional.one_hot(wanted, labels).float()
        mean, shares = logits.mean(0), (wanted.sum(0) + 1) / (len(wanted) + labels)
        centred = logits - mean
        if entails:
            ridge = centred.T @ centred + len(wanted) * torch.eye(len(mean))
            # Near even odds, a probability moves a quarter as fast as the gap between two logits.
            mix = 2 * torch.linalg.solve(ridge, centred.T @ (wanted - shares)).T
        else:
            mix = torch.eye(labels) * (FIRST_SPREAD / centred.std()).clamp(max=MOST_GAIN)

        head = self.cpu()._head()
        head.weight = nn.Parameter(mix @ head.weight.data)
        head.bias = nn.Parameter(mix @ (head.bias.data - mean) + shares.log())
        head.out_features = self.model.config.num_labels = labels
