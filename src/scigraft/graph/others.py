"""What papers other than a claim's own say about its entities.

A graph often holds the very claim being judged, so every look-up here leaves out the edges that
share the claim's paper or its sentence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from scigraft.graph.build import NO_PAPER
from scigraft.graph.store import Graph, pair_codes
from scigraft.tables.sentences import NO_SENTENCE, sentence_hashes

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Located:
    """Claims in a graph's numbers; -1 is a node or paper that the graph lacks."""

    source: Numbers
    target: Numbers
    paper: Numbers
    sentence: NDArray[np.uint64]


def _expand(starts: Numbers, stops: Numbers) -> tuple[Numbers, Numbers]:
    """For every position in every range, return the range's number and the position."""
    sizes = stops - starts
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return owners, np.arange(len(owners)) + (stops - np.cumsum(sizes))[owners]


class OtherPapers:
    """Looks up whole batches of claims at once."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._edges = np.asarray(graph.edges)
        self._codes = pair_codes(self._edges["source"], self._edges["target"])

    def locate(self, rows: pl.DataFrame) -> Located:
        return Located(
            self.graph.resolve(rows["source"].to_list()),
            self.graph.resolve(rows["target"].to_list()),
            self.graph.paper_numbers(rows["paper"]),
            sentence_hashes(rows["evidence"]),
        )

    def edges(self, claims: Located) -> pl.DataFrame:
        """The edges between each claim's entities: row, edge, relation, reversed and witness.

        Edges have the same witness if they share a paper or, having none, a sentence.
        """
        loops = claims.source == claims.target
        back = pair_codes(claims.target, np.where(loops, -1, claims.source))
        found = []
        for codes, is_reversed in ((pair_codes(claims.source, claims.target), False), (back, True)):
            rows, numbers = _expand(*self._ranges(codes))
            keep = self._independent(claims, rows, numbers)
            edges = self._edges[numbers[keep]]
            columns = {
                "row": rows[keep],
                "edge": numbers[keep],
                "relation": np.array(edges["relation"]),
                "reversed": np.full(len(edges), is_reversed),
                "witness": np.where(edges["paper"] == NO_PAPER, edges["sentence"], edges["paper"]),
            }
            found.append(pl.DataFrame(columns))
        return pl.concat(found)

    def shared_neighbours(self, claims: Located) -> Numbers:
        """How many third nodes are linked to both of each claim's entities."""
        rows = np.flatnonzero((claims.source >= 0) & (claims.target >= 0))
        rows = rows[claims.source[rows] != claims.target[rows]]
        both = self._links[claims.source[rows]].multiply(self._links[claims.target[rows]]).tocoo()
        rows, middle = rows[both.row], both.col
        keep = (middle != claims.source[rows]) & (middle != claims.target[rows])
        for end in (claims.source, claims.target):
            rows, middle = rows[keep], middle[keep]
            keep = self._linked(claims, rows, pair_codes(end[rows], middle))
            rest = np.flatnonzero(~keep)
            keep[rest] = self._linked(claims, rows[rest], pair_codes(middle[rest], end[rows[rest]]))
        return np.bincount(rows[keep], minlength=len(claims.source))

    @cached_property
    def _links(self) -> sparse.csr_array:
        firsts = self._edges[np.flatnonzero(np.diff(self._codes, prepend=-1))]
        size = len(self.graph.nodes)
        ends = (firsts["source"].astype(np.int32), firsts["target"].astype(np.int32))
        links = sparse.csr_array((np.ones(len(firsts), bool), ends), shape=(size, size))
        return links + links.T

    def _ranges(self, codes: Numbers) -> tuple[Numbers, Numbers]:
        return self._codes.searchsorted(codes), self._codes.searchsorted(codes, side="right")

    def _linked(self, claims: Located, rows: Numbers, codes: Numbers) -> NDArray[np.bool_]:
        starts, stops = self._ranges(codes)
        linked = np.zeros(len(codes), bool)
        # The first edge nearly always settles it, which spares reading a hub's thousands.
        while len(open_ := np.flatnonzero(~linked & (starts < stops))):
            linked[open_] = self._independent(claims, rows[open_], starts[open_])
            starts[open_] += 1
        return linked

    def _independent(self, claims: Located, rows: Numbers, edges: Numbers) -> NDArray[np.bool_]:
        sentences = self._edges["sentence"][edges]
        other_sentence = (sentences != claims.sentence[rows]) | (sentences == NO_SENTENCE)
        return other_sentence & (self._edges["paper"][edges] != claims.paper[rows])
