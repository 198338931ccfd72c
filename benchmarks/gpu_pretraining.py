"""Pre-training steps a second for STonKGs's paper preset, beside plain Transformers BERT layers.

    python benchmarks/gpu_pretraining.py [--tiny]

Both sides have random weights, the same rows and masks, and the same Trainer: mixed precision,
clipping and fused AdamW. The plain side pads every row to 512 positions and runs its output layers
at all of them. Batches are made beforehand. --tiny only checks the script, on any machine.
"""

import argparse
import gc
import time
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy
from transformers import BertConfig, BertModel
from transformers.models.bert.modeling_bert import BertPredictionHeadTransform

from scigraft.neural import hardware
from scigraft.neural.batching import Batch, training_batches
from scigraft.neural.joint import (
    MASK,
    SEP,
    JointEncoder,
    JointPretrainer,
    Sizes,
    pretraining_losses,
)
from scigraft.neural.loop import Schedule, Trainer
from scigraft.neural.masking import choose, corrupt

HALF = 256
MASK_ID, SEP_ID, IGNORED = 103, 102, -100


@dataclass(frozen=True)
class Scale:
    width: int = 768
    layers: int = 12
    heads: int = 12
    words: int = 28_996
    nodes: int = 175_000
    warm_steps: int = 16
    timed_steps: int = 32

    def bert(self, **changes: int) -> BertModel:
        sizes = {
            "vocab_size": self.words,
            "hidden_size": self.width,
            "num_hidden_layers": self.layers,
            "num_attention_heads": self.heads,
            "intermediate_size": 4 * self.width,
        }
        return BertModel(BertConfig(**sizes | changes))


TINY = Scale(width=16, layers=2, heads=2, words=200, nodes=300, warm_steps=1, timed_steps=2)


class Plain(nn.Module):
    """The published network, from Transformers' own parts."""

    table: Tensor

    def __init__(self, scale: Scale) -> None:
        super().__init__()
        self.language, self.joint = scale.bert().requires_grad_(False), scale.bert(vocab_size=1)
        # The last two rows are [MASK] and [SEP].
        self.register_buffer("table", torch.randn(scale.nodes + 2, scale.width))
        self.transform = BertPredictionHeadTransform(self.joint.config)
        # Rounded up to a multiple of eight, so that this side gets the fast kernels too.
        self.words = nn.Linear(scale.width, scale.words + -scale.words % 8)
        self.nodes = nn.Linear(scale.width, scale.nodes + 1 + -(scale.nodes + 1) % 8)
        self.matching = nn.Linear(scale.width, 2)

    def train(self, mode: bool = True) -> "Plain":
        super().train(mode)
        self.language.eval()
        return self

    def forward(
        self, words: Tensor, real: Tensor, nodes: Tensor, wanted: Tensor, matches: Tensor
    ) -> dict[str, Tensor]:
        text, ones = self.language(words, attention_mask=real)[0], torch.ones_like(real)
        read = self.joint(
            inputs_embeds=torch.cat([text, self.table[nodes]], dim=1),
            attention_mask=torch.cat([real, ones], dim=1),
            token_type_ids=torch.cat([0 * ones, ones], dim=1),
        )
        of_words, of_nodes = self.transform(read.last_hidden_state).split(HALF, dim=1)
        return {
            "words": cross_entropy(self.words(of_words).flatten(0, 1), wanted[0].flatten()),
            "nodes": cross_entropy(self.nodes(of_nodes).flatten(0, 1), wanted[1].flatten()),
            "matching": cross_entropy(self.matching(read.pooler_output), matches),
        }


def ours(scale: Scale) -> JointPretrainer:
    sizes = Sizes(
        width=scale.width,
        layers=scale.layers,
        heads=scale.heads,
        word_positions=HALF,
        node_positions=HALF,
        dropout=0.1,
    )
    table = torch.randn(scale.nodes, scale.width)
    return JointPretrainer(JointEncoder(scale.bert(), table, MASK_ID, SEP_ID, sizes), True)


def both_batches(scale: Scale, size: int, steps: int) -> tuple[list[Batch], list[Batch]]:
    """The same rows for each side. Their lengths have a median of 52, a mean of 64 and a tail."""
    random = np.random.default_rng(0)
    lengths = random.lognormal(np.log(52), 0.65, size * steps).clip(8, HALF).astype(np.int64)
    trimmed, padded = [], []
    for rows in training_batches(lengths, size, random):
        real = np.arange(HALF) < lengths[rows, None]
        words = random.integers(scale.words, size=real.shape) * real
        nodes = random.integers(scale.nodes, size=real.shape)
        nodes[:, [HALF // 2 - 1, HALF - 1]] = SEP
        of_words, of_nodes = choose(real, random), choose(np.ones_like(real), random)
        shown_words = corrupt(words, of_words, MASK_ID, scale.words, random)
        shown_nodes = corrupt(nodes, of_nodes, MASK, scale.nodes, random)
        nodes %= scale.nodes + 1
        matches, longest = (random.random(size) < 0.8).astype(np.int64), lengths[rows].max()
        none = np.zeros_like(real)
        trimmed.append(
            tensors(
                words=shown_words[:, :longest],
                real=real[:, :longest],
                nodes=shown_nodes,
                extra=np.empty((0, scale.width), np.float32),
                sentences=np.arange(size),
                word_places=np.flatnonzero(np.hstack([of_words[:, :longest], none])),
                node_places=np.flatnonzero(np.hstack([none[:, :longest], of_nodes])),
                words_wanted=words[of_words],
                nodes_wanted=nodes[of_nodes],
                matching_wanted=matches,
                scales=1 / np.array([of_words.sum(), of_nodes.sum(), size], np.float32),
            )
        )
        padded.append(
            tensors(
                words=shown_words,
                real=real.astype(np.int64),
                nodes=shown_nodes,
                wanted=np.where([of_words, of_nodes], [words, nodes], IGNORED),
                matches=matches,
            )
        )
    return trimmed, padded


def tensors(**arrays: np.ndarray) -> Batch:
    return {name: torch.from_numpy(np.ascontiguousarray(a)) for name, a in arrays.items()}


def plain_losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
    return network(**batch)


def steps_a_second(side: str, scale: Scale, batches: list[Batch]) -> float:
    with hardware.device():
        network = Plain(scale) if side == "plain" else ours(scale)
    trainer = Trainer(network, Schedule(len(batches), 1e-4), seed=0)
    times = []
    for losses in trainer.run(batches, plain_losses if side == "plain" else pretraining_losses):
        if trainer.step in (scale.warm_steps, len(batches)):
            # Reading a loss waits for all the work queued on the GPU.
            assert np.isfinite(float(sum(losses.values())))
            times.append(time.perf_counter())
    return scale.timed_steps / (times[1] - times[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiny", action="store_true", help="a toy size, to check the script")
    scale, gpu = TINY if parser.parse_args().tiny else Scale(), torch.cuda.is_available()
    if scale != TINY and not gpu:
        parser.error("the full size needs a GPU")
    name = torch.cuda.get_device_name() if gpu else "CPU"
    print(f"{name}, PyTorch {torch.__version__}, precision {hardware.training_precision()}")
    for size in (8, 32):
        speeds = {}
        sides = both_batches(scale, size, scale.warm_steps + scale.timed_steps)
        for side, batches in zip(("scigraft", "plain"), sides, strict=True):
            speeds[side] = steps_a_second(side, scale, batches)
            memory = f", {torch.cuda.max_memory_allocated() / 2**30:.1f} GiB" if gpu else ""
            print(f"batch {size}, {side}: {speeds[side]:.1f} steps a second{memory}", flush=True)
            gc.collect()
            if gpu:
                torch.cuda.empty_cache()
                torch.cuda.reset_peak_memory_stats()
        print(f"batch {size}, ratio: {speeds['scigraft'] / speeds['plain']:.2f}", flush=True)


if __name__ == "__main__":
    main()
