"""Support: what other papers in the graph say about a claim's two entities."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.graph import Graph
from scigraft.graph.others import Located, OtherPapers
from scigraft.stats.metrics import Floats
from scigraft.tables.relations import relation_of

EDGES_SHOWN = 12

# Each edge is joined to its claim, whose columns end in _claimed.
_along = ~(pl.col("reversed") & pl.col("directed") & pl.col("directed_claimed"))
# A claim with no sign sees other papers' signs as they are.
_agreement = pl.col("sign") * pl.col("sign_claimed").replace(0, 1)
_same_relation = (pl.col("family") == pl.col("family_claimed")) & (
    pl.col("sign") == pl.col("sign_claimed")
)

# Stored weights follow this order.
_COUNTED = {
    "any": pl.col("row").is_not_null(),
    "along": _along,
    "reversed": ~_along,
    "same relation": _along & _same_relation,
    "same sign": _along & (_agreement > 0),
    "opposite sign": _along & (_agreement < 0),
    "direct": pl.col("direct"),
}


class Support:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._others = OtherPapers(graph)
        self._relations = _described(graph.relations.to_list())

    def features(self, rows: pl.DataFrame) -> tuple[Floats, dict[str, NDArray[np.bool_]]]:
        """Return logs of counts of papers, all zero where the graph is silent, and notes."""
        located = self._others.locate(rows)
        found = (
            self._edges(rows, located)
            .group_by("row")
            .agg(pl.col("witness").filter(kind).n_unique().alias(n) for n, kind in _COUNTED.items())
        )
        counts = np.zeros((len(rows), len(_COUNTED) + 1))
        counts[found["row"].to_numpy(), :-1] = found.drop("row").to_numpy()
        counts[:, -1] = self._others.shared_neighbours(located)
        # Readers often link a name to itself, so such edges repeat a mistake more than confirm it.
        counts[located.source == located.target] = 0
        notes = {
            "source not in graph": located.source < 0,
            "target not in graph": located.target < 0,
        }
        return np.hstack([np.log1p(counts), counts[:, [0, -1]] > 0]), notes

    def edges(self, rows: pl.DataFrame) -> pl.Series:
        """For each row, some of other papers' edges and their stance towards it."""
        signed = pl.col("sign_claimed") != 0
        stance = (
            pl.when(_along & (_same_relation | (signed & (_agreement > 0))))
            .then(pl.lit("supports"))
            .when(_along & signed & ((_agreement < 0) | (pl.col("family") == "no_change")))
            .then(pl.lit("contradicts"))
            .otherwise(pl.lit("related"))
        )
        found = (
            self._edges(rows, self._others.locate(rows))
            .with_columns(stance=stance)
            .unique(["row", "relation", "reversed", "witness"], keep="first", maintain_order=True)
            # Taking turns keeps a lone contradiction in view among many agreements.
            .sort("row", pl.int_range(pl.len()).over("row", "stance"), "stance")
            .filter(pl.int_range(pl.len()).over("row") < EDGES_SHOWN)
        )
        named = self.graph.named(self.graph.edges[found["edge"].to_numpy()])
        listed = (
            named.with_columns(found["row"], found["stance"])
            .group_by("row")
            .agg(edges=pl.struct(pl.exclude("row")))
        )
        every = pl.DataFrame({"row": np.arange(len(rows))})
        return every.join(listed, on="row", how="left", maintain_order="left")["edges"].fill_null(
            []
        )

    def _edges(self, rows: pl.DataFrame, located: Located) -> pl.DataFrame:
        edges = self._others.edges(located)
        claimed = _described(rows["relation"].to_list()).select(pl.all().name.suffix("_claimed"))
        return edges.hstack(self._relations[edges["relation"]]).hstack(claimed[edges["row"]])


def _described(names: Sequence[str]) -> pl.DataFrame:
    relations = list(map(relation_of, names))
    return pl.DataFrame(
        {
            "family": [relation.family for relation in relations],
            "sign": [relation.sign for relation in relations],
            "directed": [relation.directed for relation in relations],
            "direct": [bool(relation.direct) for relation in relations],
        }
    )
