"""The graph, in memory and as a folder."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.errors import ScigraftError
from scigraft.files import MANIFEST, StrPath, read_manifest, reading_folder, staged, write_manifest
from scigraft.graph.build import build_tables
from scigraft.graph.resolver import Resolver, Synonyms
from scigraft.tables import Source, read_aliases, scan
from scigraft.tables.exclusion import Exclusion
from scigraft.tables.sentences import NO_SENTENCE, hashes_by_column

FORMAT_VERSION = 1


def pair_codes(sources: NDArray[Any], targets: NDArray[Any]) -> NDArray[np.int64]:
    """One sortable number for each ordered pair of nodes; negative if either is absent."""
    return sources.astype(np.int64) << 32 | targets.astype(np.int64)


class Graph:
    """Nodes, and one edge for each claim made about them.

    `nodes` has an id, name, kind and description in each row, and a node's number is its row.
    `edges` is a structured array sorted by source and target. Its relation and paper fields are
    positions in `relations` and `papers` (paper 0 is none), and its sentence field is a hash.
    """

    def __init__(
        self,
        nodes: pl.DataFrame,
        edges: NDArray[np.void],
        relations: pl.Series,
        papers: pl.Series,
        aliases: pl.DataFrame,
        folder: Path | None = None,
    ) -> None:
        self.nodes, self.edges, self.relations, self.papers = nodes, edges, relations, papers
        self.synonyms = Synonyms(aliases)
        self.folder = folder

    def __repr__(self) -> str:
        return f"<Graph of {len(self.nodes):,} nodes and {len(self.edges):,} edges>"

    @classmethod
    def build(
        cls, source: Source, *, aliases: Source | None = None, exclude: Source | None = None
    ) -> "Graph":
        """Build from claims or edge lists, without the papers and sentences of `exclude`."""
        table = scan(source, edges=True)
        synonyms = Synonyms(None if aliases is None else read_aliases(aliases))
        exclusion = None if exclude is None else Exclusion(exclude)
        nodes, edges, *names = build_tables(table, synonyms, exclusion)
        return cls(nodes, _in_order(edges), *names)  # type: ignore[arg-type]

    @classmethod
    def load(cls, folder: "StrPath | Graph") -> "Graph":
        """Open a graph folder. The edges stay on disk. A graph that is open comes back as it is."""
        if isinstance(folder, Graph):
            return folder
        folder = Path(folder).expanduser()
        read_manifest(folder, "graph", FORMAT_VERSION)
        with reading_folder(folder, "graph"):
            nodes, relations, papers, aliases = (
                pl.read_parquet((folder / f"{name}.parquet").read_bytes())
                for name in ("nodes", "relations", "papers", "aliases")
            )
            edges = np.load(folder / "edges.npy", mmap_mode="r")
            return cls(nodes, edges, relations["relation"], papers["paper"], aliases, folder)

    def save(self, folder: StrPath, overwrite: bool = False) -> None:
        """Write the graph as a folder, with its node vectors and search index if it has them."""
        with staged(folder, overwrite) as draft:
            self.write(draft)
            for manifest in self._home.glob(f"*/{MANIFEST}"):
                shutil.copytree(manifest.parent, draft / manifest.parent.name)
        self.folder = Path(folder).expanduser()

    def write(self, folder: Path) -> None:
        """Write the nodes and edges alone into a new folder, as a model does with its graph."""
        folder.mkdir()
        self.nodes.write_parquet(folder / "nodes.parquet")
        self.relations.to_frame().write_parquet(folder / "relations.parquet")
        self.papers.to_frame().write_parquet(folder / "papers.parquet")
        self.synonyms.table.write_parquet(folder / "aliases.parquet")
        np.save(folder / "edges.npy", self.edges)
        write_manifest(
            folder, "graph", FORMAT_VERSION, nodes=len(self.nodes), edges=len(self.edges)
        )

    def with_edges(self, edges: NDArray[np.void]) -> "Graph":
        """The same nodes with other edges."""
        return Graph(self.nodes, _in_order(edges), self.relations, self.papers, self.synonyms.table)

    @cached_property
    def resolver(self) -> Resolver:
        return Resolver(self.nodes, self.synonyms)

    def resolve(self, names: Iterable[str]) -> NDArray[np.int64]:
        """Each name's node number, or -1 where the graph lacks it or it could be two nodes."""
        return np.fromiter(map(self.resolver.resolve, names), np.int64)

    def paper_numbers(self, papers: pl.Series) -> NDArray[np.int64]:
        """Each paper's position in `papers`, or -1 where it is empty or the graph lacks it."""
        known, numbers = self._sorted_papers
        places = known.search_sorted(papers).clip(upper_bound=len(known) - 1)
        found = (known.gather(places) == papers) & (papers != "")
        return np.where(found.to_numpy(), numbers[places.to_numpy()], -1)

    def holds(self, rows: pl.DataFrame) -> NDArray[np.bool_]:
        """Which rows of a table share a paper or a sentence with an edge."""
        hashes = hashes_by_column(rows)
        sentences = np.isin(hashes, self.edges["sentence"]) & (hashes != NO_SENTENCE)
        return sentences.any(axis=0) | (self.paper_numbers(rows["paper"]) >= 0)

    @cached_property
    def _sorted_papers(self) -> tuple[pl.Series, NDArray[np.int64]]:
        order = self.papers.arg_sort()
        return self.papers.gather(order), order.to_numpy().astype(np.int64)

    def named(self, edges: NDArray[np.void]) -> pl.DataFrame:
        """Some edges as a table of source, relation, target and paper."""
        names = self.nodes["name"]
        columns = {
            "source": names,
            "relation": self.relations,
            "target": names,
            "paper": self.papers,
        }
        return pl.DataFrame(
            {field: values.gather(np.array(edges[field])) for field, values in columns.items()}
        )

    def node(self, entity: str) -> int:
        """The number of the one node that `entity` names."""
        candidates = self.resolver.candidates(entity)
        if len(candidates) == 1:
            return candidates[0]
        if not candidates:
            raise ScigraftError(f"The graph has no node that '{entity}' names for certain.")
        options = ", ".join(self.nodes["id"].gather(candidates))
        raise ScigraftError(f"'{entity}' could be any of {options}. Give its name or its BEL term.")

    def about(self, entity: str) -> pl.DataFrame:
        """The claims about an entity, with how many papers and edges make each, commonest first."""
        node = self.node(entity)
        edges = self.edges[(self.edges["source"] == node) | (self.edges["target"] == node)]
        paper = pl.col("paper")
        return (
            self.named(edges)
            .group_by("source", "relation", "target", maintain_order=True)
            .agg(papers=paper.filter(paper != "").n_unique(), edges=pl.len())
            .sort("papers", "edges", descending=True, maintain_order=True)
        )

    def derived(self, name: str) -> Path | None:
        """The sub-folder of something computed from this graph, if it has been stored."""
        folder = self._home / name
        if not folder.is_dir():
            return None
        read_manifest(folder, "graph index", FORMAT_VERSION)
        return folder

    @contextmanager
    def store_derived(self, name: str) -> Iterator[Path]:
        """Yield an empty folder to fill. It replaces `derived(name)` once it is whole."""
        with staged(self._home / name, overwrite=True) as draft:
            draft.mkdir()
            yield draft
            write_manifest(draft, "graph index", FORMAT_VERSION)

    @property
    def _home(self) -> Path:
        return self.folder or Path(self._scratch.name)

    @cached_property
    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="scigraft-graph-")


def _in_order(edges: NDArray[np.void]) -> NDArray[np.void]:
    return edges[np.argsort(pair_codes(edges["source"], edges["target"]), kind="stable")]
