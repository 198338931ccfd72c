"""Fitting graft's linear parts, and scoring each training row from other papers alone."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import sparse

from scigraft.methods.bags import BagModel, Vocabulary, apply, regress
from scigraft.methods.graft.words import WORD_BAG_WEIGHTS
from scigraft.stats.metrics import Floats, Integers
from scigraft.stats.splits import deal, paper_groups

FOLDS = 5
# Inverse strengths of regularisation, chosen by cross-validation on training files.
WORDS_C, WORDING_C, SUPPORT_C = 3.0, 2.0, 0.3
# Imagined papers with ordinary labels that every term has, so that a rare term proves little.
SMOOTHING_PAPERS = 4


class CrossFitting:
    """Each method returns a part fitted on all rows, and logits from fits that lacked the row."""

    def __init__(self, rows: pl.DataFrame, labels: int, seed: int) -> None:
        self.y, self.labels = rows["y"].to_numpy(), labels
        self.papers = paper_groups(rows)
        if self.papers.max() < FOLDS:
            self.papers = paper_groups(rows.with_columns(paper=pl.lit("")))
        self.fold_of = deal(self.papers, rows["y"], FOLDS, seed)
        self.prior = np.bincount(self.y, minlength=labels) / len(self.y)

    def words(self, bags: pl.DataFrame) -> tuple[BagModel, Floats]:
        vocabulary = Vocabulary.of(bags)
        features = vocabulary.matrix(bags)
        by_bag = vocabulary.terms["bag"].replace_strict(WORD_BAG_WEIGHTS, default=1.0).to_numpy()

        def fit(rows: Integers) -> Floats:
            scales = by_bag * self._telling(features[rows], rows)
            scaled = features[rows] @ sparse.diags_array(scales)
            size = np.sqrt((scaled.data**2).sum() / len(rows) / 3) or 1.0
            weights = self._regress(sparse.csr_array(scaled / size), rows, WORDS_C)
            weights[:-1] *= scales[:, None] / size
            return weights

        weights, logits = self._cross(features, fit)
        return BagModel(vocabulary, weights), logits

    def wording(self, bags: pl.DataFrame) -> tuple[BagModel, Floats]:
        vocabulary = Vocabulary.of(bags)
        features = vocabulary.matrix(bags)
        weights, logits = self._cross(
            features, lambda rows: self._regress(features[rows], rows, WORDING_C)
        )
        return BagModel(vocabulary, weights), logits

    def support(self, features: Floats, pairs: pl.Series) -> tuple[Floats, Floats]:
        # One row a pair: its rows share their features, and a few pairs have hundreds.
        counts = pairs.to_frame("pair").select(pl.len().over("pair")).to_series().to_numpy()

        def fit(rows: Integers) -> Floats:
            weights = regress(
                features[rows], self.y[rows], self.labels, SUPPORT_C, 1 / counts[rows]
            )
            weights[-1] = 0
            return weights

        return self._cross(features, fit)

    def _regress(self, features: sparse.csr_array, rows: Integers, c: float) -> Floats:
        """Weights whose logits leave out how common each label is; the mix adds that once."""
        weights = regress(features, self.y[rows], self.labels, c)
        weights[-1] -= np.log(self.prior)
        return weights

    def _cross(
        self, features: sparse.csr_array | Floats, fit: Callable[[Integers], Floats]
    ) -> tuple[Floats, Floats]:
        logits = np.zeros((len(self.y), self.labels))
        for fold in np.unique(self.fold_of):
            held_out = self.fold_of == fold
            if not held_out.all():
                logits[held_out] = apply(fit(np.flatnonzero(~held_out)), features[held_out])
        return fit(np.arange(len(self.y))), logits

    def _telling(self, features: sparse.csr_array, rows: Integers) -> Floats:
        """How unlike all papers' labels are those of the papers with each term.

        Scaling by this lets one word such as "HeLa" outweigh the many that only mark a paper.
        """
        votes, vote_of = np.unique(
            self.papers[rows] * self.labels + self.y[rows], return_inverse=True
        )
        held = (_indicator(vote_of, len(votes)) @ features > 0).astype(np.float32)
        counts = (_indicator(votes % self.labels, self.labels) @ held).toarray()
        usual = (np.bincount(votes % self.labels, minlength=self.labels)[:, None] + 1e-9) / len(
            votes
        )
        shares = (counts + SMOOTHING_PAPERS * usual) / (counts.sum(axis=0) + SMOOTHING_PAPERS)
        return np.sqrt((shares * np.log(shares / usual)).sum(axis=0).clip(min=0))


def _indicator(groups: Integers, count: int) -> sparse.csr_array:
    """[groups, items], with a 1 where the item is in the group."""
    places = (groups, np.arange(len(groups)))
    return sparse.csr_array((np.ones(len(groups), np.float32), places), shape=(count, len(groups)))
