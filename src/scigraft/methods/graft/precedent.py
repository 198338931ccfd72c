"""Precedent: how training claims from other papers about the same pair were labelled."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from scigraft.graph.resolver import Synonyms, entity_keys, pair_keys
from scigraft.stats.metrics import Floats
from scigraft.tables.relations import relation_of
from scigraft.tables.sentences import sentence_hashes


def keyed(rows: pl.DataFrame, synonyms: Synonyms) -> pl.DataFrame:
    """Each row's pair, claim, paper and sentence. `claim` tells apart the claims about a pair."""
    sources = entity_keys(rows["source"], synonyms).to_list()
    relations = map(relation_of, rows["relation"].to_list())
    claims = [
        f"{source}\t{relation.name}" if relation.directed else relation.name
        for source, relation in zip(sources, relations, strict=True)
    ]
    return pl.DataFrame(
        {
            "pair": pair_keys(rows, synonyms),
            "claim": claims,
            "paper": rows["paper"],
            "sentence": sentence_hashes(rows["evidence"]),
        }
    )


@dataclass(frozen=True)
class Precedent:
    """`cases` holds the keys of the training rows, and their labels as `y`."""

    cases: pl.DataFrame

    @property
    def relations(self) -> list[str]:
        return self.cases["claim"].str.split("\t").list.last().to_list()

    def logits(self, keys: pl.DataFrame, prior: Floats) -> tuple[Floats, Floats]:
        """How far the labels of the same pair, and of the same claim, move each label's odds."""
        paper, sentence = pl.col("paper_case"), pl.col("sentence_case")
        found = (
            keys.with_row_index("row")
            .join(self.cases, on="pair", suffix="_case", maintain_order="left_right")
            .filter((paper == "") | (paper != pl.col("paper")), sentence != pl.col("sentence"))
            .with_columns(witness=pl.when(paper == "").then(sentence.cast(str)).otherwise(paper))
        )

        def shift(cases: pl.DataFrame) -> Floats:
            # A paper has one vote, however many of its sentences were labelled.
            cells = cases.select("row", "y", 1 / pl.len().over("row", "witness"))
            rows, labels, shares = (column.to_numpy() for column in cells)
            votes = np.zeros((len(keys), len(prior)))
            np.add.at(votes, (rows, labels), shares)
            return np.log((votes / prior + 1) / (votes.sum(axis=1, keepdims=True) + 1))

        return shift(found), shift(found.filter(pl.col("claim") == pl.col("claim_case")))
