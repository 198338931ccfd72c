"""A lean pass through the layers of a BERT, RoBERTa or DeBERTa that Transformers has loaded.

It gives Transformers' results with less work: one projection for queries, keys and values, only
the distances that a batch holds, and the last layer for [CLS] alone when the rest is not wanted.
"""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.checkpoint import checkpoint

from scigraft.neural.layout import Layout, distance_rows

# One long sentence would set the peak memory of a whole training run on a laptop, so batches
# larger than this compute each layer again for the gradients.
MOST_TOKENS_REMEMBERED = 3072
# cuDNN's attention is left out, because it compiles anew for every length.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
# Low enough to hide padding, and finite in half precision.
_HIDDEN = -30_000.0


def encode(
    base: Any,
    layout: Layout,
    states: Tensor,
    mask: Tensor,
    *,
    first_only: bool = False,
    trace: list[Tensor] | None = None,
) -> Tensor:
    """From the output of `base.embeddings` to the last states, [rows, tokens or 1, width].

    Each layer's states are appended to `trace`.
    """
    config, layers = base.config, base.encoder.layer
    heads, tokens = config.num_attention_heads, states.shape[1]
    if states.is_cpu and torch.is_autocast_enabled("cpu"):
        # bfloat16 kernels are compiled and kept for each length, at tens of megabytes apiece.
        extra = -tokens % 8
        states, mask = functional.pad(states, (0, 0, 0, extra)), functional.pad(mask, (0, extra))
    dropped, unattended = (
        share * base.training
        for share in (config.hidden_dropout_prob, config.attention_probs_dropout_prob)
    )
    padding = (mask == 0)[:, None, None] * _HIDDEN
    distances = _distances(base, states.shape[1]) if layout.relative else None
    # With distances, a score is the sum of three products.
    scale = (config.hidden_size // heads * (3 if layout.relative else 1)) ** -0.5

    def step(layer: Any, states: Tensor, first_only: bool) -> Tensor:
        parts = [getattr(layer.attention.self, name) for name in layout.projections]
        weight, bias = torch.cat([p.weight for p in parts]), torch.cat([p.bias for p in parts])
        query, key, value = _by_head(functional.linear(states, weight, bias), heads)
        if first_only:
            states, query = states[:, :1], query[:, :, :1]
        offsets = padding.to(query.dtype)
        if distances is not None:
            projected = functional.linear(_dropout(distances, dropped), weight, bias) * scale
            offsets = _distance_scores(query, key, _by_head(projected, heads)) + offsets
        context = _attend(query, key, value, offsets, scale, unattended)
        states = _add(layer.attention.output, context, states, dropped)
        return _add(
            layer.output, functional.gelu(layer.intermediate.dense(states)), states, dropped
        )

    recompute = base.training and states.is_cpu and mask.numel() > MOST_TOKENS_REMEMBERED
    run = partial(checkpoint, step, use_reentrant=False) if recompute else step
    with sdpa_kernel(_KERNELS):
        for layer in layers:
            states = run(layer, states, first_only and layer is layers[-1])
            if trace is not None:
                trace.append(states[:, :tokens])
    return states[:, :tokens]


def _by_head(projected: Tensor, heads: int) -> tuple[Tensor, ...]:
    """[..., tokens, 3 * width] as queries, keys and values, each [..., heads, tokens, size]."""
    return projected.unflatten(-1, (3, heads, -1)).transpose(-4, -2).unbind(-3)


def _distances(base: Any, tokens: int) -> Tensor:
    """The embeddings of the distances within `tokens`, rounded up to a size that suits a GPU."""
    table = base.encoder.rel_embeddings
    rows = torch.from_numpy(distance_rows(vars(base.config), tokens + -tokens % 8))
    rows = rows.to(table.weight.device, non_blocking=table.weight.is_cuda)
    return base.encoder.LayerNorm(table(rows))


def _distance_scores(query: Tensor, key: Tensor, distances: tuple[Tensor, ...]) -> Tensor:
    """Each query against its distance from each key, plus the converse."""
    as_queries, as_keys, _ = distances
    reach = as_keys.shape[1] // 2
    forward = _diagonals(query, as_keys, reach - 1, key.shape[2])
    return forward + _diagonals(key, as_queries.flip(1), reach, query.shape[2]).mT


def _diagonals(tokens: Tensor, distances: Tensor, zero: int, count: int) -> Tensor:
    """[rows, heads, i, j]: token i times distance `zero - i + j`, as a view with no look-up."""
    rows, heads, length, size = tokens.shape
    scores = torch.bmm(tokens.transpose(0, 1).reshape(heads, -1, size), distances.mT)
    width = scores.shape[-1]
    strides = (length * width, rows * length * width, width - 1, 1)
    return scores.as_strided((rows, heads, length, count), strides, zero)


def _attend(
    query: Tensor, key: Tensor, value: Tensor, offsets: Tensor, scale: float, dropped: float
) -> Tensor:
    if dropped and query.is_cpu:
        # The CPU has no fused kernel with dropout.
        weights = torch.add(offsets, query @ key.mT, alpha=scale).softmax(-1)
        context = _dropout(weights, dropped) @ value
    else:
        context = functional.scaled_dot_product_attention(
            query, key, value, offsets.contiguous(), dropped, scale=scale
        )
    return context.transpose(1, 2).flatten(2)


def _add(block: Any, update: Tensor, states: Tensor, dropped: float) -> Tensor:
    return block.LayerNorm(states + _dropout(block.dense(update), dropped))


def _dropout(values: Tensor, share: float) -> Tensor:
    """On a CPU, drawing the mask is most of the cost, so each draw serves eight values."""
    if not share:
        return values
    if not values.is_cpu:
        return functional.dropout(values, share)
    draws = torch.empty(-(-values.numel() // 8), dtype=torch.int64).random_(-(2**63), None)
    least = round(256 * share)
    kept = draws.view(torch.uint8)[: values.numel()].ge_(least).view(values.shape)
    return values * kept.to(values.dtype).mul_(256 / (256 - least))
