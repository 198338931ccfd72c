"""Which rows every method trains on and is tested on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.errors import ScigraftError
from scigraft.graph.resolver import pair_keys
from scigraft.methods.base import Method
from scigraft.progress import log
from scigraft.stats import splits
from scigraft.stats.splits import Rows, Split
from scigraft.tables import Kind, Source, Table, merge_label_spellings, scan
from scigraft.tables.exclusion import Exclusion
from scigraft.training import labelled_rows

Mask = NDArray[np.bool_]

ALL, SEEN, UNSEEN = "all rows", "seen pairs", "unseen pairs"


@dataclass(frozen=True, eq=False)
class Design:
    """`folds` holds positions in `rows`. Arrays of results follow `tested`, fold after fold.

    `test_files` has the number of rows from each test file, and is empty in cross-validation.
    """

    name: str
    kind: Kind
    split: Split
    rows: pl.DataFrame
    folds: list[tuple[Rows, Rows]]
    test_files: dict[str, int]

    @classmethod
    def of(
        cls,
        source: Source,
        test: Source | Mapping[str, Source] | None = None,
        *,
        label: str | None = None,
        split: Split = "papers",
        folds: int = 5,
        max_rows: int | None = None,
        seed: int = 0,
    ) -> "Design":
        if split not in get_args(Split):
            raise ScigraftError(f"Split by {', '.join(get_args(Split))}, not by '{split}'.")
        if folds < 2:
            raise ScigraftError(f"Cross-validation needs two folds or more, not {folds}.")
        table, tests = scan(source, label=label), _opened(test, label)
        for other in tests.values():
            if other.kind != table.kind:
                raise ScigraftError(
                    f"{table.name} has {table.kind}s, but {other.name} has {other.kind}s."
                )
        # Every method gets the rows that the most demanding one can read.
        parts = [labelled_rows(part, Method) for part in (table, *tests.values())]  # type: ignore[type-abstract]
        rows = pl.concat(parts)
        rows = rows.with_columns(label=merge_label_spellings(rows["label"]))
        if tests:
            dealt = [_held_out(rows, len(parts[0]), split)]
        else:
            dealt = splits.folds(rows, split, folds, seed)
        dealt = [(_learnable(rows["label"], t, max_rows, seed), tested) for t, tested in dealt]
        sizes = dict(zip(tests, map(len, parts[1:]), strict=True))
        return cls(table.name, table.kind, split, rows, dealt, sizes)

    def fold(self, number: int) -> tuple[pl.DataFrame, pl.DataFrame]:
        """A fold's training rows and test rows, as methods get them."""
        # Told the papers, validation and some methods would keep them apart after all.
        rows = self.rows.with_columns(paper=pl.lit("")) if self.split == "rows" else self.rows
        training, test = self.folds[number]
        return rows[training], rows[test]

    @cached_property
    def labels(self) -> list[str]:
        return self.rows["label"].unique().sort().to_list()

    @cached_property
    def tested(self) -> pl.DataFrame:
        return self.rows[np.concatenate([test for _, test in self.folds])]

    def codes(self, rows: pl.DataFrame) -> Rows:
        """Each row's label as its position in `labels`."""
        return rows["label"].cast(pl.Enum(self.labels)).to_physical().cast(pl.Int64).to_numpy()

    def subsets(self) -> dict[str, Mask]:
        """The groups of tested rows that are reported apart."""
        subsets = {ALL: np.ones(len(self.tested), bool)}
        by_pair = {}
        if self.kind == "claim":
            pairs = pair_keys(self.rows).rank("dense").to_numpy()
            seen = np.concatenate([np.isin(pairs[test], pairs[t]) for t, test in self.folds])
            by_pair = {SEEN: seen, UNSEEN: ~seen} if seen.any() else {}
        subsets |= by_pair
        if len(self.test_files) > 1:
            origins = np.repeat(list(self.test_files), list(self.test_files.values()))
            for name in self.test_files:
                subsets[name] = origins == name
                subsets |= {f"{name}, {part}": subsets[name] & by_pair[part] for part in by_pair}
        return {name: mask for name, mask in subsets.items() if mask.any()}

    def __str__(self) -> str:
        trained = f"{round(np.mean([len(training) for training, _ in self.folds])):,} {self.kind}s"
        if self.test_files:
            files = " and ".join(self.test_files)
            return (
                f"Trained on {trained} of {self.name}; tested on {len(self.tested):,} of {files}."
            )
        return (
            f"{len(self.folds)} folds of {self.name}, split by {self.split}. Each trains on about "
            f"{trained}, and all {len(self.tested):,} are tested once."
        )


def _opened(test: Source | Mapping[str, Source] | None, label: str | None) -> dict[str, Table]:
    if isinstance(test, Mapping):
        return {name: scan(source, label=label) for name, source in test.items()}
    return {} if test is None else {(table := scan(test, label=label)).name: table}


def _held_out(rows: pl.DataFrame, first_test: int, split: Split) -> tuple[Rows, Rows]:
    """Test on the last rows, and keep from training what the split says must be new."""
    training, test = rows[:first_test], rows[first_test:]
    if not test["label"].is_in(training["label"].implode()).any():
        raise ScigraftError(f"No test row has a training label, such as '{training['label'][0]}'.")
    shared = Exclusion(test).covers(training) & (split != "rows")
    if split == "pairs":
        if "source" not in rows.columns:
            raise ScigraftError("Only claims have entity pairs to hold out. Split by papers.")
        shared |= pair_keys(training).is_in(pair_keys(test).implode()).to_numpy()
    what = "paper, sentence or entity pair" if split == "pairs" else "paper or sentence"
    if shared.all():
        raise ScigraftError(f"Every training row shares its {what} with a test row.")
    if shared.any():
        count = f"{shared.sum():,}"
        log.warning("Left out %s training rows that share their %s with a test row.", count, what)
    return np.flatnonzero(~shared), np.arange(first_test, len(rows))


def _learnable(labels: pl.Series, training: Rows, most: int | None, seed: int) -> Rows:
    """At most `most` of the training rows, without any that is alone with its label."""
    training = np.sort(np.random.default_rng(seed).permutation(training)[:most])
    alone = labels.gather(training).is_unique()
    for label in labels.gather(training).filter(alone):
        log.warning("A fold has one training row labelled '%s', too few to learn from.", label)
    training = training[~alone.to_numpy()]
    if labels.gather(training).n_unique() < 2:
        raise ScigraftError(
            "Training needs two labels with two rows each, and a fold has fewer. "
            "Add rows, raise --max-rows or choose another --split."
        )
    return training
