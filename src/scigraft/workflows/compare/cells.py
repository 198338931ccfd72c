"""A cell is one variant on one fold. Its file is named after everything that went into it."""

import hashlib
import json
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from scigraft.errors import ScigraftError
from scigraft.files import MANIFEST, staged
from scigraft.graph import Graph
from scigraft.graph.vectors import METHODS, PRESETS, VectorSettings, node_vectors
from scigraft.stats.metrics import Floats
from scigraft.workflows.compare.design import Design
from scigraft.workflows.compare.variants import Variant


@dataclass(frozen=True)
class Cell:
    """The test rows' probabilities [rows, labels], and the seconds spent on them."""

    probabilities: Floats
    training_seconds: float
    scoring_seconds: float

    def save(self, file: Path) -> None:
        with staged(file, overwrite=True) as draft:
            np.savez_compressed(draft, **vars(self))

    @classmethod
    def load(cls, file: Path) -> "Cell":
        try:
            with np.load(file) as stored:
                return cls(**{name: stored[name][()] for name in stored})
        # NumPy, zipfile and zlib each have their own exceptions.
        except Exception as error:
            raise ScigraftError(f"{file} is damaged. Delete it to train it again.") from error


def cell_folder(out: Path) -> Path:
    """Where the cells lie, after checking that `out` is new or is a comparison's folder."""
    folder = out / "cells"
    if out.exists() and (out.is_file() or (any(out.iterdir()) and not folder.is_dir())):
        raise ScigraftError(f"{out} exists, and holds no comparison. Choose another name.")
    return folder


def cell_names(design: Design, variants: list[Variant], seed: int) -> dict[str, list[str]]:
    """Each variant's file name for each fold. Paths play no part, so folders can move."""
    folds = [
        _digest(design.labels, *(rows.write_csv() for rows in design.fold(number)))
        for number in range(len(design.folds))
    ]
    graphs = {g: _graph_digest(g) for g in {variant.graph for variant in variants} if g}
    names = {}
    for variant in variants:
        recipe = (
            version("scigraft"),
            variant.method,
            {key: _setting_digest(key, value) for key, value in variant.settings.items()},
            variant.graph and graphs[variant.graph],
            variant.base and (variant.base / MANIFEST).exists() and _folder_digest(variant.base),
            variant.shuffled,
            seed,
        )
        names[variant.name] = [f"{variant.method}-{_digest(recipe, fold)}.npz" for fold in folds]
    return names


def chosen_vectors(graph: Graph) -> dict[str, VectorSettings]:
    """The settings of the graph's node vectors, unless training would make the same ones."""
    stored = {name: node_vectors(graph, name).settings for name in METHODS if graph.derived(name)}
    return {name: settings for name, settings in stored.items() if settings != PRESETS["small"]}


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def _graph_digest(graph: Graph) -> str:
    tables = graph.nodes, graph.relations.to_frame(), graph.papers.to_frame(), graph.synonyms.table
    return _digest(
        hashlib.sha256(np.ascontiguousarray(graph.edges).view(np.uint8).data).hexdigest(),
        [table.write_csv() for table in tables],
        {name: asdict(settings) for name, settings in chosen_vectors(graph).items()},
    )


def _setting_digest(name: str, value: object) -> object:
    is_local = name in ("encoder", "parser") and value and any(Path(str(value)).glob("config.*"))
    return _folder_digest(Path(str(value))) if is_local else value


def _folder_digest(folder: Path) -> str:
    digests = {}
    for file in filter(Path.is_file, folder.rglob("*")):
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        digests[file.relative_to(folder).as_posix()] = digest
    return _digest(digests)
