"""Scoring in int8 with ONNX Runtime. Nothing here imports PyTorch unless there may be a GPU."""

import os
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from scigraft.neural.checkpoint import Checkpoint
from scigraft.neural.layout import Layout

Array = NDArray[np.float32]
# A row's token numbers above their segment numbers, [2, tokens].
Row = NDArray[np.integer]

# Rounding noise as a share of the logits' spread. This much costs about 0.003 of AUROC.
MOST_NOISE = 0.15


@dataclass(frozen=True)
class Sample:
    """What the full network did on some validation rows: enough to make and check an int8 one."""

    rows: list[Row]
    logits: Array
    peaks: dict[str, Array]

    def save(self, file: Path) -> None:
        ends = np.cumsum([row.shape[1] for row in self.rows])
        rows = {"tokens": np.hstack(self.rows), "ends": ends, "logits": self.logits}
        save_file({**rows, **self.peaks}, file)

    @classmethod
    def load(cls, file: Path) -> "Sample":
        arrays = load_file(file)
        rows = np.hsplit(arrays.pop("tokens"), arrays.pop("ends")[:-1])
        return cls(rows, arrays.pop("logits"), arrays)


class Int8Encoder:
    """Runs each row alone, so no scale or padding comes from its neighbours; one row to a core."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        layout: Layout,
        peaks: Mapping[str, Array],
        most_tokens: int,
        *,
        head: bool,
    ) -> None:
        from scigraft.neural.onnx_graph import EncoderGraph

        graph = EncoderGraph(checkpoint, layout, peaks, most_tokens, _weight_levels())
        self._session = _session(graph.write(head))
        name = f"{layout.base}.embeddings.{{}}_embeddings.weight".format
        self._words = checkpoint.arrays[name("word")]
        nothing = np.zeros((most_tokens, 1))
        self._positions, self._segments = (
            checkpoint.arrays.get(name(table), nothing).astype(np.float32)
            for table in ("position", "token_type")
        )
        if layout.base == "roberta":
            self._positions = self._positions[checkpoint.config["pad_token_id"] + 1 :]

    def __call__(self, rows: Sequence[Row]) -> Array:
        """Logits [rows, labels]; without the head, states [all tokens, width]."""
        with ThreadPoolExecutor(_cores()) as workers:
            return np.concatenate(list(workers.map(self._score, rows)))

    def _score(self, row: Row) -> Array:
        words, segments = row
        embedded = self._segments.take(segments, axis=0, mode="clip") + self._words[words]
        return self._session.run(None, {"input": embedded + self._positions[: len(words)]})[0]


def is_wanted() -> bool:
    """Whether int8 is installed, allowed, and this machine's fastest way."""
    if os.environ.get("SCIGRAFT_FULL_PRECISION", "") not in ("", "0"):
        return False
    return bool(find_spec("onnxruntime") and find_spec("onnx")) and not _has_gpu()


def agree(rounded: Array, full: Array) -> bool:
    """Noise is judged against the spread between rows, since calibration may rescale both."""
    rounded, full = (logits - logits.mean(axis=1, keepdims=True) for logits in (rounded, full))
    return bool(np.square(rounded - full).mean() <= MOST_NOISE**2 * full.var(axis=0).mean())


def _has_gpu() -> bool:
    # Asking PyTorch takes seconds, so look for a driver first.
    if not (shutil.which("nvidia-smi") or any(map(os.path.exists, ("/dev/nvidiactl", "/dev/kfd")))):
        return False
    from scigraft.neural.hardware import device

    return device().type == "cuda"


def _cores() -> int:
    """Like PyTorch, heed OMP_NUM_THREADS, by which Ray and batch systems share out a machine."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _weight_levels() -> int:
    """127, or 63 where the processor's sums of two products overflow, as with AVX2 alone."""
    from scigraft.neural.onnx_graph import INPUT, Nodes

    nodes, ones = Nodes(), np.ones((64, 64), np.float32)
    session = _session(nodes.finish(nodes.int8_linear(INPUT, ones, 0 * ones[0], 127)))
    return 127 if np.allclose(session.run(None, {INPUT: ones})[0], 64, rtol=0.01) else 63


def _session(graph: bytes) -> Any:
    # By default it reports to its makers, and it reads this as it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    # It would keep a plan of memory for every length of row.
    options.enable_mem_pattern = False
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
