"""A graph's node vectors and walks. Computing them needs Numba; using them does not."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from scigraft.errors import ScigraftError, require
from scigraft.files import StrPath, check_destination, reading_folder
from scigraft.graph.entities import parse_entity
from scigraft.graph.store import Graph
from scigraft.graph.vector_settings import PRESETS, VectorSettings
from scigraft.progress import log

if TYPE_CHECKING:
    from scigraft.graph.text_vectors import Namesakes

__all__ = ["METHODS", "PRESETS", "NodeVectors", "VectorSettings", "embed_graph", "node_vectors"]

METHODS = ("node2vec", "transe")
_ARRAYS = ("vectors", "walks", "relation_vectors")


@dataclass(frozen=True, eq=False)
class NodeVectors:
    """Row i of `names`, `vectors` and `walks` belongs to the graph's node i.

    `vectors` is float32 of shape (nodes, dimensions). `walks` is int32 of shape (nodes, length),
    and each walk starts at its own node. Walks hold no padding: an isolated node's stays where
    it is, and TransE's have length 1. `relation_vectors` has a row for each of `relations`,
    which are the graph's for TransE and none for node2vec.
    """

    method: str
    settings: VectorSettings
    names: pl.Series
    relations: list[str]
    vectors: np.ndarray
    walks: np.ndarray
    relation_vectors: np.ndarray

    @property
    def dimensions(self) -> int:
        return self.vectors.shape[1]

    def for_names(self, names: Sequence[str]) -> np.ndarray:
        """Vectors for entities that the graph lacks, each from its own name or BEL term alone."""
        if not len(names):
            return np.empty((0, self.dimensions), np.float32)
        distinct, rows = np.unique(np.array(names, object), return_inverse=True)
        return self._namesakes.vectors([parse_entity(name).name for name in distinct])[rows]

    def for_nodes(self, nodes: np.ndarray, names: Sequence[str]) -> np.ndarray:
        """Vectors for `nodes = graph.resolve(names)`, taken from the name where a node is -1."""
        found, absent = np.asarray(self.vectors[nodes]), np.flatnonzero(nodes < 0)
        found[absent] = self.for_names([names[row] for row in absent.tolist()])
        return found

    def relation_numbers(self, relations: Sequence[str]) -> np.ndarray:
        """Each relation's row in `relation_vectors`, or -1 where it is empty or unknown."""
        numbers = {name: number for number, name in enumerate(self.relations) if name}
        return np.array([numbers.get(name.strip(), -1) for name in relations], np.int64)

    def for_relations(self, relations: Sequence[str]) -> np.ndarray:
        """TransE's vector for each relation. An empty or unknown one moves nothing: it is zero."""
        numbers = self.relation_numbers(relations)
        return np.where(numbers[:, None] < 0, np.float32(0), self.relation_vectors[numbers])

    @cached_property
    def _namesakes(self) -> "Namesakes":
        from scigraft.graph.text_vectors import Namesakes

        return Namesakes(self.names.to_list(), np.asarray(self.vectors))

    def save(self, folder: StrPath) -> None:
        """Write into a new or empty sub-folder of a graph or a model."""
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        for name in _ARRAYS:
            np.save(folder / f"{name}.npy", getattr(self, name))
        self.names.to_frame("name").write_parquet(folder / "names.parquet")
        about = {
            "method": self.method,
            "settings": asdict(self.settings),
            "relations": self.relations,
        }
        (folder / "vectors.json").write_text(json.dumps(about, indent=2) + "\n")

    @classmethod
    def load(cls, folder: StrPath) -> "NodeVectors":
        """Open what `save` wrote. The arrays stay on disk."""
        folder = Path(folder)
        with reading_folder(folder, "node vector"):
            about = json.loads((folder / "vectors.json").read_bytes())
            names = pl.read_parquet((folder / "names.parquet").read_bytes())["name"]
            arrays = [np.load(folder / f"{name}.npy", mmap_mode="r") for name in _ARRAYS]
            settings = VectorSettings(**about["settings"])
            return cls(about["method"], settings, names, about["relations"], *arrays)


def embed_graph(
    graph: Graph | StrPath,
    method: str = "node2vec",
    settings: VectorSettings = PRESETS["small"],
    *,
    overwrite: bool = False,
) -> NodeVectors:
    """Compute node vectors and store them with the graph. Only `overwrite` replaces others."""
    graph = Graph.load(graph)
    if not overwrite and (stored := _stored(graph, method)):
        if stored.settings == settings:
            return stored
        raise ScigraftError(
            f"The graph already has {method} vectors with other settings. "
            "Pass --overwrite to replace them."
        )
    if graph.folder:
        check_destination(graph.folder / _checked(method), overwrite=True)
    computed = compute_vectors(graph, method, settings)
    with graph.store_derived(method) as folder:
        computed.save(folder)
    return node_vectors(graph, method)


def node_vectors(
    graph: Graph, method: str = "node2vec", settings: VectorSettings = PRESETS["small"]
) -> NodeVectors:
    """The graph's stored vectors, whatever their settings. If it has none, `settings` make them."""
    if stored := _stored(graph, method):
        return stored
    log.info(
        "The graph has no %s vectors yet, so they are computed now, with %s dimensions. "
        "To choose their settings, use: scigraft graph embed",
        method,
        settings.dimensions,
    )
    computed = compute_vectors(graph, method, settings)
    try:
        with graph.store_derived(method) as folder:
            computed.save(folder)
    except (ScigraftError, OSError) as error:
        log.info("They could not be stored with the graph, and serve this run only. %s", error)
    return computed


def compute_vectors(graph: Graph, method: str, settings: VectorSettings) -> NodeVectors:
    """Compute node vectors without storing them."""
    require("numba", "vectors")
    from scigraft.graph.node2vec import node2vec
    from scigraft.graph.transe import transe
    from scigraft.graph.walks import Neighbours

    edges, size, descriptions = graph.edges, len(graph.nodes), graph.nodes["description"]
    neighbours = Neighbours.from_edges(edges["source"], edges["target"], size)
    if neighbours.isolated.all():
        raise ScigraftError("Node vectors need an edge between two nodes, and the graph has none.")
    if settings.descriptions and not (descriptions != "").any():
        raise ScigraftError("The graph's nodes have no descriptions to add to their vectors.")

    if _checked(method) == "node2vec":
        vectors, walks = node2vec(neighbours, settings)
        relations, translations = [], np.empty((0, settings.dimensions), np.float32)
    else:
        relations, walks = graph.relations.to_list(), np.arange(size, dtype=np.int32)[:, None]
        if not any(relations):
            raise ScigraftError("TransE needs relations, and the graph has none. Use node2vec.")
        vectors, translations = transe(_distinct_triples(edges), size, len(relations), settings)
    if neighbours.isolated.any() or settings.descriptions:
        _add_words(vectors, graph.nodes, neighbours.isolated, settings.descriptions)
    names = graph.nodes["name"]
    return NodeVectors(method, settings, names, relations, vectors, walks, translations)


def _add_words(
    vectors: np.ndarray, nodes: pl.DataFrame, isolated: np.ndarray, weight: float
) -> None:
    """Place isolated nodes by their names, and add descriptions with the given weight."""
    from scigraft.graph.text_vectors import Namesakes, description_vectors, typical_length

    if isolated.any():
        namesakes = Namesakes(nodes["name"].filter(~isolated).to_list(), vectors[~isolated])
        vectors[isolated] = namesakes.vectors(nodes["name"].filter(isolated).to_list())
    if weight:
        described = description_vectors(nodes["description"].to_list(), vectors.shape[1])
        vectors += weight * typical_length(vectors) * described


def _distinct_triples(edges: np.ndarray) -> np.ndarray:
    columns = {name: np.array(edges[name]) for name in ("source", "relation", "target")}
    triples = pl.DataFrame(columns).filter(pl.col("source") != pl.col("target"))
    return triples.unique(maintain_order=True).to_numpy(order="c")


def _stored(graph: Graph, method: str) -> NodeVectors | None:
    folder = graph.derived(_checked(method))
    return NodeVectors.load(folder) if folder else None


def _checked(method: str) -> str:
    if method not in METHODS:
        raise ScigraftError(f"Node vectors come from {' or '.join(METHODS)}, not '{method}'.")
    return method
