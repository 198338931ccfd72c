"""STonKGs's network: one Transformer over a sentence's words and a claim's nodes."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import (
    cross_entropy,
    gelu,
    layer_norm,
    linear,
    scaled_dot_product_attention,
)

# Node numbers that stand for no node. Being negative, they leave node i at row i of every table.
MASK, SEP = -2, -1

EPSILON = 1e-12
# cuDNN's attention is left out, because it compiles anew for each length of batch.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True, kw_only=True)
class Sizes:
    width: int
    layers: int
    heads: int
    word_positions: int
    node_positions: int
    names: bool = False
    dropout: float = 0.0


class Layer(nn.Module):
    """BERT's layer, which can leave out the positions that nothing reads afterwards."""

    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        width, self.heads = sizes.width, sizes.heads
        self.attend, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.expand, self.shrink = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.first_norm, self.second_norm = (nn.LayerNorm(width, EPSILON) for _ in range(2))
        self.dropout = nn.Dropout(sizes.dropout)
        for part in (self.attend, self.merge, self.expand, self.shrink):
            # BERT's 0.02, scaled so that a narrow network starts as lively as a wide one.
            nn.init.normal_(part.weight, std=0.02 * (768 / width) ** 0.5)
            nn.init.zeros_(part.bias)

    def forward(self, states: Tensor, bias: Tensor, keep: Tensor | None = None) -> Tensor:
        """[pairs, positions, width], or [kept, width] for places `keep` in the flattened batch."""
        dropout = self.dropout.p if self.training else 0.0
        read = scaled_dot_product_attention(*self._heads(states), bias, dropout)
        read = read.transpose(1, 2).flatten(2)
        if keep is not None:
            states, read = (part.flatten(0, 1).index_select(0, keep) for part in (states, read))
        states = self.first_norm(states + self.dropout(self.merge(read)))
        return self.second_norm(states + self.dropout(self.shrink(gelu(self.expand(states)))))

    def attention(self, states: Tensor, bias: Tensor) -> Tensor:
        """The mean over heads, [pairs, positions, positions]."""
        queries, keys, _ = self._heads(states)
        return (queries @ keys.mT / queries.shape[-1] ** 0.5 + bias).softmax(-1).mean(1)

    def _heads(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        parts = self.attend(states).unflatten(-1, (3, self.heads, -1)).unbind(2)
        return parts[0].transpose(1, 2), parts[1].transpose(1, 2), parts[2].transpose(1, 2)


class Names(nn.Module):
    """Tells each node how it is spelled, and both halves which word pieces they share."""

    def __init__(self, encoder_width: int, sizes: Sizes) -> None:
        super().__init__()
        self.spelling = nn.Linear(encoder_width, sizes.width, bias=False)
        self.in_words = nn.Linear(3, sizes.width, bias=False)
        self.in_nodes = nn.Linear(sizes.node_positions, sizes.width, bias=False)
        for part in (self.in_words, self.in_nodes):
            nn.init.normal_(part.weight, std=0.5)

    def forward(self, words: Tensor, names: Tensor, embedding: nn.Module) -> tuple[Tensor, Tensor]:
        """What to add to the words and to the nodes."""
        real = names >= 0
        spelled = _standard((embedding(names.clamp(min=0)) * real[..., None]).sum(2))
        same = names[..., None] == words[:, None, None, :]
        found = same.any(3)
        share = found.sum(2) / real.sum(2).clamp(min=1)
        overlap = torch.stack([share, share == 1, found[..., 0]], dim=-1)
        mentions = (same.any(2) * share[..., None]).mT
        return self.in_nodes(mentions), self.spelling(spelled) + self.in_words(overlap)


class JointEncoder(nn.Module):
    """A frozen language model, a frozen table of node vectors, and the Transformer over both.

    A batch pairs sentences with claims, and holds:
    - `words` and `real`, [sentences, tokens]: token numbers, and which are not padding;
    - `nodes`, [pairs, node positions]: rows of the table, MASK or SEP. Numbers past the table's
      end go on into `extra`, [vectors, dimensions];
    - `sentences`, [pairs]: each pair's sentence, if pairs share them;
    - `names`, [pairs, node positions, pieces]: each node's name as tokens, padded with -1.
    """

    table: Tensor
    special: Tensor

    def __init__(
        self, encoder: Any, table: Tensor, mask_id: int, sep_id: int, sizes: Sizes
    ) -> None:
        super().__init__()
        self.sizes, self.encoder = sizes, encoder.requires_grad_(False).eval()
        with torch.no_grad():
            special = encoder(torch.tensor([[mask_id], [sep_id]], device=encoder.device))[0][:, 0]
        self.register_buffer("special", _standard(special))
        self.register_buffer("table", table, persistent=False)

        def fitted(width: int) -> nn.Module:
            as_it_is = width == sizes.width and not sizes.names
            return nn.Identity() if as_it_is else nn.Linear(width, sizes.width)

        self.from_words, self.from_nodes = fitted(special.shape[1]), fitted(table.shape[1])
        spelling_width = encoder.get_input_embeddings().weight.shape[1]
        self.names = Names(spelling_width, sizes) if sizes.names else None
        # Inputs have unit variance, beside which BERT's 0.02 would hide position and segment.
        positions = sizes.word_positions + sizes.node_positions
        self.positions = nn.Parameter(0.3 * torch.randn(positions, sizes.width))
        self.segments = nn.Parameter(0.3 * torch.randn(2, sizes.width))
        self.norm, self.dropout = nn.LayerNorm(sizes.width, EPSILON), nn.Dropout(sizes.dropout)
        self.layers = nn.ModuleList(Layer(sizes) for _ in range(sizes.layers))

    def train(self, mode: bool = True) -> "JointEncoder":
        super().train(mode)
        self.encoder.train(mode and any(p.requires_grad for p in self.encoder.parameters()))
        return self

    @sdpa_kernel(_KERNELS)
    def forward(self, places: Tensor | None = None, **batch: Tensor) -> Tensor:
        """The last states of each pair's [CLS], then of `places` in the flattened batch."""
        states, bias = self.inputs(**batch)
        keep = torch.arange(len(states), device=states.device) * states.shape[1]
        for layer in self.layers[:-1]:
            states = layer(states, bias)
        return self.layers[-1](states, bias, keep if places is None else torch.cat([keep, places]))

    @sdpa_kernel(_KERNELS)
    def attention(self, **batch: Tensor) -> Tensor:
        """[pairs, tokens, node positions]: the mean over layers, heads and both directions."""
        states, bias = self.inputs(**batch)
        total, tokens = torch.zeros(()), batch["words"].shape[1]
        layer: Any
        for layer in self.layers:
            total, states = total + layer.attention(states, bias), layer(states, bias)
        return (total + total.mT)[:, :tokens, tokens:] / (2 * len(self.layers))

    def inputs(
        self,
        words: Tensor,
        real: Tensor,
        nodes: Tensor,
        extra: Tensor,
        sentences: Tensor | None = None,
        names: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """What the first layer reads, and the attention bias that shuts out padding."""
        text = self.from_words(_standard(self.encoder(words, attention_mask=real.long())[0]))
        if sentences is not None:
            text, words, real = (part.index_select(0, sentences) for part in (text, words, real))
        graph = self._node_inputs(nodes, extra)
        if self.names:
            embedding = self.encoder.get_input_embeddings()
            for_words, for_nodes = self.names(words.where(real, -2), names, embedding)
            text, graph = text + for_words, graph + for_nodes
        # Nodes keep their positions however little padding there is.
        text = text + (self.positions[: words.shape[1]] + self.segments[0])
        graph = graph + (self.positions[self.sizes.word_positions :] + self.segments[1])
        states = self.dropout(self.norm(torch.cat([text, graph], dim=1)))
        return states, _attention_bias(real, states)

    def _node_inputs(self, nodes: Tensor, extra: Tensor) -> Tensor:
        count = len(self.table)
        vectors = self.table[nodes.clamp(0, count - 1)]
        if len(extra):
            vectors = vectors.where(nodes[..., None] < count, extra[(nodes - count).clamp(min=0)])
        mask, sep = self.from_words(self.special)
        nodes = nodes[..., None]
        return self.from_nodes(vectors).where(nodes != MASK, mask).where(nodes != SEP, sep)


class JointClassifier(nn.Module):
    """A linear layer on [CLS]."""

    def __init__(self, joint: JointEncoder, labels: int) -> None:
        super().__init__()
        self.joint, self.head = joint, nn.Linear(joint.sizes.width, labels)

    def forward(self, **batch: Tensor) -> Tensor:
        return self.head(self.joint.dropout(self.joint(**batch)))


class Prediction(nn.Module):
    """BERT's output layer, with weights that start from the candidates' own vectors."""

    def __init__(self, width: int, vectors: Tensor, trained: bool) -> None:
        super().__init__()
        count, dimensions = vectors.shape
        self.transform = nn.Sequential(
            nn.Linear(width, dimensions), nn.GELU(), nn.LayerNorm(dimensions, EPSILON)
        )
        vectors = vectors.detach() - vectors.detach().mean(0)
        self.weight = nn.Parameter(vectors / vectors.norm(dim=1).mean(), requires_grad=trained)
        self.bias = nn.Parameter(torch.zeros(count))

    def forward(self, states: Tensor) -> Tensor:
        weight: Tensor = self.weight
        bias: Tensor = self.bias
        # A GPU's fast matrix kernels need a multiple of eight columns.
        if spare := -len(bias) % 8 * states.is_cuda:
            weight = nn.functional.pad(weight, (0, 0, 0, spare))
            bias = nn.functional.pad(bias, (0, spare), value=-torch.inf)
        return linear(self.transform(states), weight, bias)


class JointPretrainer(nn.Module):
    """Predicts masked words, masked nodes ([SEP] comes last), and whether a pair matches."""

    def __init__(self, joint: JointEncoder, train_outputs: bool) -> None:
        super().__init__()
        width, words = joint.sizes.width, joint.encoder.get_input_embeddings().weight
        nodes = nn.functional.pad(joint.table, (0, 0, 0, 1))
        self.joint = joint
        self.heads = nn.ModuleDict(
            {
                "words": Prediction(width, words, train_outputs),
                "nodes": Prediction(width, nodes, train_outputs),
                "matching": nn.Sequential(nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 2)),
            }
        )

    def forward(self, **batch: Tensor) -> dict[str, Tensor]:
        """The summed loss of each task for which the batch has `<task>_wanted`."""
        wanted = {task: batch.pop(f"{task}_wanted", None) for task in self.heads}
        return {
            task: cross_entropy(logits.float(), answers, reduction="sum")
            for task, logits in self.logits(**batch).items()
            if (answers := wanted[task]) is not None
        }

    def logits(
        self, word_places: Tensor, node_places: Tensor, **batch: Tensor
    ) -> dict[str, Tensor]:
        """Logits at the given places of the flattened batch alone, and for each pair."""
        states = self.joint(torch.cat([word_places, node_places]), **batch)
        pairs, words, nodes = states.split(
            [len(batch["nodes"]), len(word_places), len(node_places)]
        )
        read = {"words": words, "nodes": nodes, "matching": pairs}
        return {task: head(read[task]) for task, head in self.heads.items()}


def pretraining_losses(network: nn.Module, batch: dict[str, Tensor]) -> dict[str, Tensor]:
    """For `Trainer.run`. The batch's `scales`, one for each task, turn the sums into means."""
    scales = batch.pop("scales")
    sums = network(**batch).items()
    return {task: loss * scale for (task, loss), scale in zip(sums, scales, strict=False)}


def _standard(vectors: Tensor) -> Tensor:
    return layer_norm(vectors, vectors.shape[-1:])


def _attention_bias(real: Tensor, states: Tensor) -> Tensor:
    """[pairs, 1, 1, positions], made once in the type and alignment that GPU kernels want."""
    device, positions = states.device.type, states.shape[1]
    mixed = torch.is_autocast_enabled(device)
    dtype = torch.get_autocast_dtype(device) if mixed else states.dtype
    bias = states.new_zeros(len(states), 1, 1, positions + -positions % 16, dtype=dtype)
    bias[:, 0, 0, : real.shape[1]].masked_fill_(~real, -torch.inf)
    return bias[..., :positions]
