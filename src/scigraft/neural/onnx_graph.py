"""The pass of `forward.py` as an ONNX graph with int8 weights, for one row with no padding.

The graph is written straight from the stored weights. That is quick and needs no PyTorch, so
nothing has to be exported, cached or stored twice.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from scigraft.neural.checkpoint import Checkpoint
from scigraft.neural.layout import Layout, distance_rows

Array = NDArray[np.float32]

INPUT = "input"
# The share of an outlying channel's size, on a logarithmic scale, that moves into the weights.
SMOOTHING = 0.6
_RUNTIME = "com.microsoft"


class Nodes:
    """A graph in the making. Call it with an operator and its inputs: node names or constants."""

    def __init__(self) -> None:
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        name = f"node{len(self._nodes)}"
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        self._nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def int8_linear(self, states: str, weight: Array, bias: Array, levels: int) -> str:
        """Each output's weights are rounded to the whole numbers from `-levels` to `levels`."""
        steps = np.maximum(abs(weight).max(axis=1), 1e-12) / levels
        whole = np.rint(weight / steps[:, None]).astype(np.int8).T
        return self("DynamicQuantizeMatMul", states, whole, steps, "", bias, domain=_RUNTIME)

    def finish(self, output: str) -> bytes:
        given = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["tokens", "width"])
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", [given], [result], self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString()

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name


class EncoderGraph:
    """From a row's summed embeddings, [tokens, width], to its logits, [1, labels].

    `peaks` has the largest input that each channel of a linear part has been seen to take.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        layout: Layout,
        peaks: Mapping[str, Array],
        most_tokens: int,
        levels: int,
    ) -> None:
        self._node = Nodes()
        self._config, self._weights = checkpoint.config, checkpoint.weight_and_bias
        self._layout, self._peaks, self._reach, self._levels = layout, peaks, most_tokens, levels
        self._heads = self._config["num_attention_heads"]
        self._size = self._config["hidden_size"] // self._heads
        self._scale = (self._size * (3 if layout.relative else 1)) ** -0.5
        self._tokens = self._node("Shape", INPUT, end=1)
        self._distances = _distances(checkpoint, most_tokens) if layout.relative else None

    def write(self, head: bool) -> bytes:
        """Without `head`, the graph ends at every token's last state, [tokens, width]."""
        node, layout, count = self._node, self._layout, self._config["num_hidden_layers"]
        states = self._norm(f"{layout.base}.embeddings", INPUT)
        for number in range(count):
            layer = f"{layout.base}.encoder.layer.{number}"
            first_only = head and number == count - 1
            context = self._attend(f"{layer}.attention.self", states, first_only)
            if first_only:
                states = node("Slice", states, [0], [1])
            states = self._add(f"{layer}.attention.output", context, states)
            expanded = node("Gelu", self._linear(f"{layer}.intermediate.dense", states))
            states = self._add(f"{layer}.output", expanded, states)
        if not head:
            return node.finish(states)
        pooled = node("Gemm", states, *self._weights(layout.pooler), transB=1)
        pooled = node("Gelu" if layout.relative else "Tanh", pooled)
        return node.finish(node("Gemm", pooled, *self._weights(layout.classifier), transB=1))

    def _norm(self, block: str, states: str) -> str:
        weights, epsilon = self._weights(f"{block}.LayerNorm"), self._config["layer_norm_eps"]
        return self._node("LayerNormalization", states, *weights, epsilon=epsilon)

    def _add(self, block: str, update: str, states: str) -> str:
        return self._norm(block, self._node("Add", self._linear(f"{block}.dense", update), states))

    def _linear(self, part: str, states: str) -> str:
        weight, bias = self._weights(part)
        if (peaks := self._peaks.get(part)) is not None:
            # A few channels run far larger than the rest, and would take all 256 steps for
            # themselves. They are shrunk and their weights grown (SmoothQuant, Xiao et al. 2023).
            sizes = np.maximum(peaks / (np.median(peaks) + 1e-6), 1) ** SMOOTHING
            states, weight = self._node("Mul", states, 1 / sizes), weight * sizes
        return self._node.int8_linear(states, weight, bias, self._levels)

    def _attend(self, block: str, states: str, first_only: bool) -> str:
        node = self._node
        parts = [self._weights(f"{block}.{name}") for name in self._layout.projections]
        weight, bias = map(np.concatenate, zip(*parts, strict=True))
        projected = node.int8_linear(states, weight, bias, self._levels)
        projected = node("Reshape", projected, [-1, 3 * self._heads, self._size])
        by_head = node("Transpose", projected, perm=[1, 0, 2])
        query, key, value = (
            node("Slice", by_head, [n * self._heads], [(n + 1) * self._heads]) for n in range(3)
        )
        if first_only:
            query = node("Slice", query, [0], [1], [1])
        scores = node("FusedMatMul", query, key, transB=1, alpha=self._scale, domain=_RUNTIME)
        if self._distances is not None:
            as_queries, as_keys = (
                ((self._distances @ w.T + b) * self._scale).T.reshape(self._heads, self._size, -1)
                for w, b in parts[:2]
            )
            score = self._scores_from_first if first_only else self._distance_scores
            scores = node("Add", scores, score(query, key, as_queries, as_keys))
        context = node("Transpose", node("MatMul", node("Softmax", scores), value), perm=[1, 0, 2])
        return node("Reshape", context, [0, -1])

    def _distance_scores(self, query: str, key: str, as_queries: Array, as_keys: Array) -> str:
        converse = self._diagonals(key, as_queries[..., ::-1], 0)
        converse = self._node("Transpose", converse, perm=[0, 2, 1])
        return self._node("Add", self._diagonals(query, as_keys, -1), converse)

    def _diagonals(self, tokens: str, distances: Array, shift: int) -> str:
        """[heads, i, j]: token i times the distance `shift - i + j` places from the middle one."""
        node, count, middle = self._node, self._tokens, [self._reach]
        near = node("Slice", distances, node("Sub", middle, count), node("Add", middle, count), [2])
        flat = node("Reshape", node("MatMul", tokens, near), [0, -1])
        # Cutting the scores into lines that are one shorter moves each line on by one place.
        start, line = node("Add", count, [shift]), node("Sub", node("Add", count, count), [1])
        flat = node("Slice", flat, start, node("Add", start, node("Mul", count, line)), [1])
        lines = node("Reshape", flat, node("Concat", [0, -1], line, axis=0))
        return node("Slice", lines, [0], count, [2])

    def _scores_from_first(self, query: str, key: str, as_queries: Array, as_keys: Array) -> str:
        """For [CLS] as the only query, each key has just one distance."""
        node = self._node
        queries, keys = (
            node("Slice", table[..., self._reach - 1 :], [0], self._tokens, [2])
            for table in (as_queries, as_keys)
        )
        converse = node("Mul", node("Transpose", key, perm=[0, 2, 1]), queries)
        return node("Add", node("MatMul", query, keys), node("ReduceSum", converse, [1]))


def _distances(checkpoint: Checkpoint, reach: int) -> Array:
    table = checkpoint.arrays["deberta.encoder.rel_embeddings.weight"].astype(np.float32)
    gain, bias = checkpoint.weight_and_bias("deberta.encoder.LayerNorm")
    spread = np.sqrt(table.var(axis=1, keepdims=True) + checkpoint.config["layer_norm_eps"])
    normalised = (table - table.mean(axis=1, keepdims=True)) / spread * gain + bias
    return normalised[distance_rows(checkpoint.config, reach)]
