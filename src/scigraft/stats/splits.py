"""Splits that keep a paper, and a sentence, on one side."""

from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from scigraft.errors import ScigraftError
from scigraft.graph.resolver import pair_keys
from scigraft.progress import log
from scigraft.tables.sentences import NO_SENTENCE, hashes_by_column

Rows = NDArray[np.int64]
Split = Literal["papers", "pairs", "rows"]

VALIDATION_FOLDS = 7
MOST_VALIDATION_ROWS = 3000


def paper_groups(rows: pl.DataFrame) -> Rows:
    """Number the rows so that those which share a paper or a sentence share a number."""
    count = len(rows)
    hashes = hashes_by_column(rows).ravel()
    sentences = np.unique(hashes, return_inverse=True)[1]
    papers = rows["paper"].rank("dense").to_numpy() + len(hashes)
    keys = np.concatenate([sentences, papers]) + count
    real = np.concatenate([hashes != NO_SENTENCE, (rows["paper"] != "").to_numpy()])
    owners, size = np.resize(np.arange(count), len(keys)), keys.max(initial=0) + 1
    links = sparse.coo_array((np.ones(real.sum()), (owners[real], keys[real])), shape=(size, size))
    components = connected_components(links, directed=False)[1][:count]
    return np.unique(components, return_inverse=True)[1]


def deal(groups: Rows, labels: pl.Series, count: int, seed: int) -> Rows:
    """Give each row a fold. Groups stay whole, and each label is spread as evenly as they allow."""
    codes = labels.rank("dense").to_numpy().astype(np.int64) - 1
    held = sparse.csr_array((np.ones(len(groups)), (groups, codes)))
    totals, sizes = held.sum(axis=0), held.sum(axis=1)
    order = np.random.default_rng(seed).permutation(len(sizes))
    filled, fold_of = np.zeros((count, len(totals))), np.zeros(len(sizes), np.int64)
    # Large groups go first, while there are still small ones to even things out.
    for group in order[np.argsort(-np.log2(sizes[order] + 1).astype(int), kind="stable")]:
        span = slice(held.indptr[group], held.indptr[group + 1])
        present, shares = held.indices[span], held.data[span] / totals[held.indices[span]]
        fold_of[group] = fold = np.argmin(filled[:, present] @ shares + 1e-9 * filled.sum(axis=1))
        filled[fold, present] += shares
    return fold_of[groups]


def folds(
    rows: pl.DataFrame, split: Split = "papers", count: int = 5, seed: int = 0
) -> list[tuple[Rows, Rows]]:
    """Return each fold's training rows and test rows. Every row is tested once.

    `pairs` holds out entity pairs, and also takes the test rows' papers out of training.
    `rows` ignores papers, and is only for reproducing work that did so.
    """
    if split == "pairs" and "source" not in rows.columns:
        raise ScigraftError("Only claims have entity pairs to split by. Split by papers.")
    papers = np.arange(len(rows)) if split == "rows" else paper_groups(rows)
    groups = pair_keys(rows).rank("dense").to_numpy() - 1 if split == "pairs" else papers
    if groups.max() + 1 < count:
        raise ScigraftError(
            f"{count} folds need as many separate {split}, but there are {groups.max() + 1}."
        )
    fold_of = deal(groups, rows["label"], count, seed)
    tests = (np.flatnonzero(fold_of == fold) for fold in range(count))
    return [(np.flatnonzero(~np.isin(papers, papers[test])), test) for test in tests]


def validation_split(rows: pl.DataFrame, seed: int = 0) -> tuple[Rows, Rows]:
    """Hold out about a seventh of the rows, by paper. Every label stays in training."""
    count = max(VALIDATION_FOLDS, len(rows) // MOST_VALIDATION_ROWS)
    held_out = _last_fold(paper_groups(rows), rows["label"], count, seed)
    if not held_out.any():
        log.warning("There are too few papers to hold some out, so validation is by sentence.")
        held_out = _last_fold(
            paper_groups(rows.with_columns(paper=pl.lit(""))), rows["label"], count, seed
        )
    if not held_out.any():
        raise ScigraftError("There are too few different sentences to hold any out for validation.")
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def _last_fold(groups: Rows, labels: pl.Series, count: int, seed: int) -> NDArray[np.bool_]:
    fold_of = deal(groups, labels, count, seed)
    held_out = fold_of == fold_of.max()
    untrained = ~labels.is_in(labels.filter(~held_out).implode()).to_numpy()
    return held_out & ~np.isin(groups, groups[untrained])
