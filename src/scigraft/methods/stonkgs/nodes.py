"""Node vectors as the network wants them, in a space that lasts when the graph grows."""

from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.errors import ScigraftError
from scigraft.graph import Graph
from scigraft.graph.vectors import PRESETS, NodeVectors, node_vectors
from scigraft.methods.stonkgs.settings import Shape
from scigraft.neural.loop import start_accelerator


def standard_vectors(graph: Graph, shape: Shape) -> NodeVectors:
    """The graph's vectors, centred and of unit variance, with walks of the shape's length."""
    settings = PRESETS["paper" if shape.width >= PRESETS["paper"].dimensions else "small"]
    settings = replace(settings, walk_length=max(settings.walk_length, shape.walk_length))
    # The first process computes any that are missing, and the others find them stored.
    with start_accelerator().local_main_process_first():
        found = node_vectors(graph, shape.vectors, settings)
    if shape.vectors == "node2vec" and found.walks.shape[1] < shape.walk_length:
        raise ScigraftError(
            f"This network reads walks of {shape.walk_length} nodes, and the graph's have "
            f"{found.walks.shape[1]}. Run: scigraft graph embed GRAPH --overwrite "
            f"--dimensions {settings.dimensions} --walk-length {shape.walk_length}"
        )
    vectors = found.vectors - found.vectors.mean(axis=0)
    spread = vectors.std() or np.float32(1)
    return replace(
        found,
        vectors=np.asarray(vectors / spread),
        relation_vectors=np.asarray(found.relation_vectors / spread),
        walks=np.array(found.walks[:, : shape.walk_length]),
    )


def earlier_rows(names: pl.Series, earlier: pl.Series) -> NDArray[np.int64]:
    """Each name's row in `earlier`, or -1."""
    return names.replace_strict(earlier, np.arange(len(earlier)), default=-1).to_numpy()


def aligned(new: NodeVectors, old: NodeVectors, old_rows: NDArray[np.int64]) -> NodeVectors:
    """Keep the old vectors, and rotate the new ones into their space by the nodes in both."""
    shared = old_rows >= 0
    if not shared.any():
        raise ScigraftError("The graph has no node in common with the base's graph.")
    kept = old.vectors[old_rows[shared]]
    here, there = new.vectors[shared].mean(axis=0), kept.mean(axis=0)
    left, _, right = np.linalg.svd((new.vectors[shared] - here).T @ kept, full_matrices=False)
    rotation = left @ right
    vectors, relations = (new.vectors - here) @ rotation + there, new.relation_vectors @ rotation
    vectors[shared] = kept
    known = old.relation_numbers(new.relations)
    relations[known >= 0] = old.relation_vectors[known[known >= 0]]
    return replace(new, vectors=vectors, relation_vectors=relations)
