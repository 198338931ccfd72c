"""The rows most worth reading, and a summary of all rows, gathered from a stream."""

from collections import Counter

import numpy as np
import polars as pl

from scigraft.errors import ScigraftError
from scigraft.model import Model
from scigraft.tables import Batch, Table
from scigraft.tables.cells import column_text
from scigraft.tables.columns import find_column
from scigraft.workflows.review.verdicts import correct_label, likeliest_error

DEFAULT_LIMIT = 10_000
LARGEST_LIMIT = 100_000
HISTOGRAM_BINS = 20


class Queue:
    """Holds the first `limit` rows in `order`: "wrong" (most likely wrong) or "uncertain".

    A model that does not judge correctness calls a row wrong when it doubts the row's own label.
    """

    def __init__(
        self, model: Model, table: Table, order: str | None = None, limit: int = DEFAULT_LIMIT
    ) -> None:
        self.model, self.name, self.limit = model, table.name, limit
        self.correct = correct_label(model)
        self.order = order or ("wrong" if self.correct else "uncertain")
        if self.order not in ("wrong", "uncertain"):
            raise ScigraftError(f"The order is wrong or uncertain, not '{order}'.")
        if not 1 <= limit <= LARGEST_LIMIT:
            raise ScigraftError(f"A page holds 1 to {LARGEST_LIMIT:,} rows, not {limit:,}.")
        first = next(table.batches(limit + 1), None)
        if first is None:
            raise ScigraftError(f"{table.name} has no rows to review.")
        if self.order == "wrong" and not self.correct and not self._has_labels(table):
            raise ScigraftError(
                f"{table.name} has no labels to doubt, and the model has no label 'correct'. "
                "Use --order uncertain."
            )
        # Rows that are sure to be kept can be explained as they are scored, which saves a pass.
        self.keeps_all = len(first) <= limit
        self.total = 0
        self.histogram = np.zeros(HISTOGRAM_BINS, np.int64)
        self.verdicts: Counter[str] = Counter()
        self.held = pl.DataFrame()

    def add(self, batch: Batch, scores: pl.DataFrame) -> None:
        """Take a batch with its `Model.score`, which must be explained if `keeps_all`."""
        labels = self._labels(batch)
        entries = self._judge(scores, labels).with_columns(
            row=batch.rows.with_columns(label=labels).to_struct(), scores=scores.to_struct()
        )
        entries = entries.with_row_index("number", self.total + 1)
        self.total += len(entries)
        self.verdicts.update(entries["verdict"])
        self.histogram += np.histogram(entries["score"].drop_nulls(), HISTOGRAM_BINS, (0, 1))[0]
        self.held = (
            pl.concat([self.held, entries], how="diagonal_relaxed")
            .sort(self.order, descending=True, nulls_last=True, maintain_order=True)
            .head(self.limit)
        )

    def _judge(self, scores: pl.DataFrame, labels: pl.Series) -> pl.DataFrame:
        if self.correct:
            p = pl.col(f"p_{self.correct}")
            verdict = pl.when(p >= 0.5).then(pl.lit(self.correct))
            return scores.select(
                score=p,
                wrong=1 - p,
                uncertain=pl.min_horizontal(p, 1 - p),
                verdict=verdict.otherwise(likeliest_error(self.model)),
            )
        given = labels.str.to_lowercase()
        of_given = (pl.when(given == name.lower()).then(f"p_{name}") for name in self.model.labels)
        return scores.select(
            score="confidence",
            wrong=1 - pl.coalesce(of_given),
            uncertain=1 - pl.col("confidence"),
            verdict="prediction",
        )

    def _labels(self, batch: Batch) -> pl.Series:
        """The labels that the rows came with, from the column that the model was trained on."""
        for frame in (batch.given, batch.rows):
            if column := find_column(frame.columns, self.model.label_column or ""):
                return column_text(frame[column]).str.strip_chars()
        return batch.rows["label"]

    def _has_labels(self, table: Table) -> bool:
        return any((self._labels(batch) != "").any() for batch in table.batches())
