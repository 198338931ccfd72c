"""Logistic regression on bags of terms, weighted by TF-IDF."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from scigraft.stats.metrics import Floats, Integers

MOST_TERMS = 300_000


def words(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.extract_all(r"\w+")


def with_bigrams(terms: pl.Expr) -> pl.Expr:
    bigrams = terms.list.eval((pl.element().shift() + " " + pl.element()).drop_nulls())
    return pl.concat_list(terms, bigrams)


def as_bag(bags: Iterable[list[str]]) -> pl.Series:
    """A column of lists of terms, none of which holds a line end."""
    # Polars splits text many times faster than it converts Python's lists.
    joined = pl.Series(list(map("\n".join, bags)), dtype=pl.String)
    return joined.replace("", None).str.split("\n")


def _counts(bags: pl.DataFrame) -> pl.DataFrame:
    """How often each row holds each term of each bag."""
    return (
        bags.with_row_index("row")
        .unpivot(index="row", variable_name="bag", value_name="term")
        .explode("term")
        .drop_nulls()
        .group_by("row", "bag", "term")
        .len()
    )


@dataclass(frozen=True)
class Vocabulary:
    """The terms of each bag, with their inverse document frequencies.

    `bags` is a frame with a column of lists of terms for each bag. Each is normalised alone, so a
    long sentence does not drown two names.
    """

    terms: pl.DataFrame

    @classmethod
    def of(cls, bags: pl.DataFrame) -> "Vocabulary":
        return cls(
            _counts(bags)
            .group_by("bag", "term")
            .len()
            .sort("len", "bag", "term", descending=True)
            .head(MOST_TERMS)
            .select("bag", "term", idf=((len(bags) + 1) / (pl.col("len") + 1)).log() + 1)
        )

    def matrix(self, bags: pl.DataFrame) -> sparse.csr_array:
        value = (1 + pl.col("len").log()) * pl.col("idf")
        cells = (
            _counts(bags)
            .join(self.terms.with_row_index("column"), on=["bag", "term"])
            .sort("row", "column")
            .select("row", "column", value / value.pow(2).sum().over("row", "bag").sqrt())
        )
        rows, columns, values = (series.to_numpy() for series in cells)
        places = (rows.astype(np.int32), columns.astype(np.int32))
        return sparse.csr_array((values, places), shape=(len(bags), len(self.terms)))


def regress(
    features: sparse.csr_array | Floats,
    y: Integers,
    labels: int,
    c: float,
    row_weights: Floats | None = None,
) -> Floats:
    """Fit a logistic regression. Return its weights [features + 1, labels], the biases last."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    present, weights = np.unique(y), np.zeros((features.shape[1] + 1, labels))
    # A label with no training row gets the odds of one that has half a row.
    weights[-1] = np.where(np.isin(np.arange(labels), present), 0, -np.log(2 * len(y)))
    if len(present) == 1 or features.shape[1] == 0:
        return weights
    # The vectors are too short to repay threads.
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        fitted = LogisticRegression(C=c, solver="newton-cg", tol=1e-4).fit(features, y, row_weights)
    found = np.vstack([fitted.coef_.T, fitted.intercept_])
    weights[:, present] = np.hstack([-found, found]) / 2 if len(present) == 2 else found
    return weights


def apply(weights: Floats, features: sparse.csr_array | Floats) -> Floats:
    return features @ weights[:-1] + weights[-1]


@dataclass(frozen=True)
class BagModel:
    vocabulary: Vocabulary
    weights: Floats

    def logits(self, bags: pl.DataFrame) -> Floats:
        return apply(self.weights, self.vocabulary.matrix(bags))

    def save(self, folder: Path, name: str) -> None:
        self.vocabulary.terms.write_parquet(folder / f"{name}.parquet")
        np.save(folder / f"{name}.npy", self.weights)

    @classmethod
    def load(cls, folder: Path, name: str) -> "BagModel":
        terms = pl.read_parquet((folder / f"{name}.parquet").read_bytes())
        return cls(Vocabulary(terms), np.load(folder / f"{name}.npy"))
