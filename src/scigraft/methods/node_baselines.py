"""walks and transe: a linear layer on the maximum over a claim's node vectors. No text is read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from scigraft.errors import ScigraftError
from scigraft.graph import Graph
from scigraft.graph.vectors import PRESETS, NodeVectors, node_vectors
from scigraft.methods.base import Job, Method, Scores
from scigraft.neural.batching import Examples
from scigraft.neural.classify import fit_classifier, infer
from scigraft.neural.settings import Training

Notes = dict[str, NDArray[np.bool_]]


@dataclass(frozen=True, kw_only=True)
class LinearTraining(Training):
    epochs: int = 20
    learning_rate: float = 3e-3
    patience: int = 5
    # The preset of the node vectors, if the graph has none yet.
    vectors: str = "small"

    def __post_init__(self) -> None:
        if self.vectors not in PRESETS:
            raise ScigraftError(f"vectors must be {' or '.join(PRESETS)}, not '{self.vectors}'.")


class _Head(nn.Module):
    """A linear layer on standardised features. Maxima lie far from zero and vary little."""

    mean: Tensor
    spread: Tensor

    def __init__(self, dimensions: int, labels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(labels, dimensions))
        self.bias = nn.Parameter(torch.zeros(labels))
        self.register_buffer("mean", torch.zeros(dimensions))
        self.register_buffer("spread", torch.ones(dimensions))

    def forward(self, features: Tensor) -> Tensor:
        with torch.autocast(features.device.type, enabled=False):
            return (features - self.mean) / self.spread @ self.weight.T + self.bias


class _NodeBaseline(Method):
    Settings = LinearTraining
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": {"vectors": "paper"}}
    kinds = ("claim",)
    graph_use = "required"
    graph: Graph
    needs_text = False
    vector_method: ClassVar[str]

    def __init__(self, graph: Graph, vectors: NodeVectors, labels: int) -> None:
        self.graph, self.vectors = graph, vectors
        self.head = _Head(vectors.dimensions, labels)

    @classmethod
    def fit(cls, job: Job, settings: LinearTraining) -> Self:
        assert job.graph is not None
        job.warn_if_graph_holds_labelled_papers()
        vectors = node_vectors(job.graph, cls.vector_method, PRESETS[settings.vectors])
        self = cls(job.graph, vectors, len(job.labels))
        features, labels = self.embed(job.train), job.train["y"].to_numpy()
        self.head.mean = torch.tensor(features.mean(axis=0))
        self.head.spread = torch.tensor(features.std(axis=0) + 0.01 * np.abs(features).mean())
        # Starting from the labels' frequencies leaves the short schedule to the weights.
        counts = np.bincount(labels, minlength=len(job.labels)) + 1
        self.head.bias.data = torch.tensor(np.log(counts / counts.sum()), dtype=torch.float32)
        validation = _examples(self.embed(job.validation)), job.validation["y"].to_numpy()
        fit_classifier(self.head, (_examples(features), labels), validation, settings, job.seed)
        return self

    def score(self, rows: pl.DataFrame) -> Scores:
        features, notes = self._features(rows)
        return Scores(infer(self.head, _examples(features)), notes)

    def embed(self, rows: pl.DataFrame) -> NDArray[np.float32]:
        return self._features(rows)[0]

    def _features(self, rows: pl.DataFrame) -> tuple[NDArray[np.float32], Notes]:
        """The maximum along both ends' walks. A node that the graph lacks has only itself."""
        maxima, notes = [], {}
        for end in ("source", "target"):
            names = rows[end].to_list()
            nodes = self.graph.resolve(names)
            highest, known = self.vectors.for_nodes(nodes, names), nodes >= 0
            distinct, places = np.unique(nodes[known], return_inverse=True)
            steps = (self.vectors.vectors[step] for step in self.vectors.walks[distinct].T)
            highest[known] = reduce(np.maximum, steps)[places]
            maxima.append(highest)
            notes[f"{end} not in graph"] = ~known
        return np.maximum(*maxima), notes

    def save(self, folder: Path) -> None:
        # Resolving names needs neither the edges nor their papers.
        names = self.graph.with_edges(self.graph.edges[:0])
        names.papers = names.papers.head(1)
        names.write(folder / "graph")
        self.vectors.save(folder / "vectors")
        save_file(self.head.state_dict(), folder / "head.safetensors")

    @classmethod
    def load(cls, folder: Path, settings: LinearTraining) -> Self:
        weights = load_file(folder / "head.safetensors")
        graph, vectors = Graph.load(folder / "graph"), NodeVectors.load(folder / "vectors")
        self = cls(graph, vectors, len(weights["bias"]))
        self.head.load_state_dict(weights)
        return self


class Walks(_NodeBaseline):
    """The maximum over the node2vec vectors along the source's and the target's walks."""

    vector_method = "node2vec"


class TransE(_NodeBaseline):
    """The maximum over TransE's vectors for the source, the relation and the target."""

    vector_method = "transe"

    @classmethod
    def fit(cls, job: Job, settings: LinearTraining) -> Self:
        assert job.graph is not None
        relations = set(job.train["relation"]) - {""}
        if not relations:
            raise ScigraftError(
                "transe needs each claim's relation, and these rows have none, or one that gives "
                "the label away. Use --method walks."
            )
        if relations.isdisjoint(job.graph.relations):
            raise ScigraftError(
                f"transe needs the claims' relations, such as '{min(relations)}', and the graph "
                "has none of them. Build the graph from claims like these, or use --method walks."
            )
        return super().fit(job, settings)

    def _features(self, rows: pl.DataFrame) -> tuple[NDArray[np.float32], Notes]:
        ends, notes = super()._features(rows)
        relations = rows["relation"].to_list()
        notes["relation not in graph"] = self.vectors.relation_numbers(relations) < 0
        return np.maximum(ends, self.vectors.for_relations(relations)), notes


def _examples(features: NDArray[np.float32]) -> Examples:
    lengths = np.ones(len(features), np.int64)
    return Examples(lengths, lambda rows: {"features": torch.tensor(features[rows])})
