"""BM25 search over a graph's triples."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.errors import ScigraftError, require
from scigraft.files import StrPath, reading_folder
from scigraft.graph.entities import spell_out
from scigraft.graph.store import Graph, pair_codes

FOLDER = "search"
PAPERS_SHOWN = 5

_WORD = re.compile(r"[^\W_]+")
_PLURAL = re.compile(r"(?<=\w\w[^\Wisu])s\b")
_HUMP = r"([a-z])([A-Z])"
_STOP_WORDS = frozenset(
    {"a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "in", "is", "it", "of", "on"}
    | {"or", "our", "that", "the", "this", "to", "was", "we", "were", "which", "with"}
)


class Hits(NamedTuple):
    """Triple numbers and their scores, best first."""

    triples: NDArray[np.int64]
    scores: NDArray[np.float64]


class Postings(NamedTuple):
    """The triples that hold word n, and its weights in them, are at starts[n]:starts[n + 1]."""

    starts: NDArray[np.integer]
    triples: NDArray[np.integer]
    weights: NDArray[np.float32]


def search(graph: Graph | StrPath, text: str, top: int = 10) -> pl.DataFrame:
    """The triples that best match `text`, with their scores and some of their papers."""
    if top < 1:
        raise ScigraftError(f"top must be at least 1, not {top}.")
    index = TripleIndex.of(Graph.load(graph))
    hits = index.search(text, top)
    papers = [index.papers_of(triple) for triple in hits.triples]
    return index.named(hits.triples).with_columns(
        score=pl.Series(hits.scores.round(3)),
        papers=pl.Series([len(names) for names in papers], dtype=pl.Int64),
        paper=pl.Series(["|".join(names[:PAPERS_SHOWN]) for names in papers], dtype=pl.String),
    )


def search_words(text: str) -> list[str]:
    """Stored indexes hold these words, so the recipe is part of their format."""
    return [w for w in _WORD.findall(_PLURAL.sub("", spell_out(text))) if w not in _STOP_WORDS]


class TripleIndex:
    """Each distinct triple is one document, however many edges state it."""

    def __init__(self, graph: Graph, words: list[str], postings: Postings) -> None:
        self.graph, self._postings = graph, postings
        self._numbers = {word: number for number, word in enumerate(words)}
        self._first_edges, self._triple_of_edge, self._edge_counts = _distinct_triples(graph)

    @classmethod
    def of(cls, graph: Graph) -> "TripleIndex":
        """Open the graph's index, or build it and keep it with the graph for next time."""
        if folder := graph.derived(FOLDER):
            return cls.load(graph, folder)
        index = cls.build(graph)
        # A graph in a read-only place can still be searched.
        with suppress(ScigraftError, OSError), graph.store_derived(FOLDER) as folder:
            index.write(folder)
        return index

    @classmethod
    def build(cls, graph: Graph) -> "TripleIndex":
        bm25s = require("bm25s", "papers")
        numbers: dict[str, int] = {}

        def encode(names: pl.Series) -> list[list[int]]:
            return [[numbers.setdefault(w, len(numbers)) for w in search_words(n)] for n in names]

        nodes = encode(graph.nodes["name"])
        relations = encode(graph.relations.str.replace_all(_HUMP, "$1 $2"))
        edges = graph.edges[_distinct_triples(graph)[0]][["source", "relation", "target"]]
        documents = [nodes[a] + relations[r] + nodes[b] for a, r, b in edges.tolist()]
        if not any(documents):
            raise ScigraftError("The graph's triples have no words to search.")
        model = bm25s.BM25(auto_compile=False)
        model.index((documents, numbers), create_empty_token=False, show_progress=False)
        postings = Postings(*(model.scores[part] for part in ("indptr", "indices", "data")))
        return cls(graph, list(numbers), postings)

    def write(self, folder: Path) -> None:
        """Write plain arrays, which outlast any release of bm25s, into an existing folder."""
        pl.DataFrame({"word": list(self._numbers)}).write_parquet(folder / "words.parquet")
        for name, array in self._postings._asdict().items():
            np.save(folder / f"{name}.npy", array)

    @classmethod
    def load(cls, graph: Graph, folder: Path) -> "TripleIndex":
        with reading_folder(folder, "search index"):
            words = pl.read_parquet((folder / "words.parquet").read_bytes())["word"].to_list()
            arrays = (np.load(folder / f"{name}.npy", mmap_mode="r") for name in Postings._fields)
            return cls(graph, words, Postings(*map(np.asarray, arrays)))

    def search(self, text: str, top: int, hidden: NDArray[np.int64] | None = None) -> Hits:
        """The `top` triples that share a word with `text`, apart from the `hidden` ones."""
        starts, triples, weights = self._postings
        words = sorted({self._numbers[w] for w in search_words(text) if w in self._numbers})
        ranges = [slice(0), *(slice(starts[word], starts[word + 1]) for word in words)]
        found, places = np.unique(np.concatenate([triples[r] for r in ranges]), return_inverse=True)
        scores = np.bincount(places, np.concatenate([weights[r] for r in ranges])).astype(float)
        if hidden is not None and len(hidden):
            shown = ~np.isin(found, hidden)
            found, scores = found[shown], scores[shown]
        if len(found) > top:
            leading = scores >= np.partition(scores, -top)[-top]
            found, scores = found[leading], scores[leading]
        best = np.argsort(-scores, kind="stable")[:top]
        return Hits(found[best].astype(np.int64), scores[best])

    def stated_only_by(self, paper: int, sentences: NDArray[np.uint64]) -> NDArray[np.int64]:
        """The triples that nothing states but this paper (-1 for none) and these sentences."""
        papers = [paper] if paper >= 0 else []
        edges = np.union1d(self._by_paper.rows(papers), self._by_sentence.rows(sentences))
        triples, counts = np.unique(self._triple_of_edge[edges], return_counts=True)
        return triples[counts == self._edge_counts[triples]]

    def named(self, triples: Sequence[int] | NDArray[np.int64]) -> pl.DataFrame:
        """Triples as a table of source, relation and target."""
        edges = self.graph.edges[self._first_edges[np.asarray(triples, np.int64)]]
        return self.graph.named(edges).drop("paper")

    def papers_of(self, triple: int) -> list[str]:
        numbers = np.unique(self.graph.edges["paper"][self._by_triple.rows([triple])])
        return [name for name in self.graph.papers.gather(numbers) if name]

    @cached_property
    def _by_paper(self) -> "_Lookup":
        return _Lookup(self.graph.edges["paper"])

    @cached_property
    def _by_sentence(self) -> "_Lookup":
        return _Lookup(self.graph.edges["sentence"])

    @cached_property
    def _by_triple(self) -> "_Lookup":
        return _Lookup(self._triple_of_edge)


class _Lookup:
    """Finds the rows of a column that hold given values."""

    def __init__(self, column: NDArray[Any]) -> None:
        self._order = np.argsort(np.asarray(column))
        self._sorted = np.asarray(column)[self._order]

    def rows(self, values: Sequence[int] | NDArray[Any]) -> NDArray[np.int64]:
        wanted = np.asarray(values, self._sorted.dtype)
        starts, ends = self._sorted.searchsorted(wanted), self._sorted.searchsorted(wanted, "right")
        parts = [self._order[a:b] for a, b in zip(starts, ends, strict=True) if a < b]
        return np.concatenate([self._order[:0], *parts])


def _distinct_triples(graph: Graph) -> tuple[NDArray[np.int64], ...]:
    """Each triple's first edge, each edge's triple, and each triple's number of edges."""
    edges = graph.edges
    pairs = np.unique(pair_codes(edges["source"], edges["target"]), return_inverse=True)[1]
    codes = pair_codes(pairs, edges["relation"])
    return np.unique(codes, return_index=True, return_inverse=True, return_counts=True)[1:]
