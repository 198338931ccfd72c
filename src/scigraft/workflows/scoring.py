"""Score or embed from file to file, a batch at a time."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import polars as pl

from scigraft.errors import ScigraftError
from scigraft.files import StrPath
from scigraft.model import UNKNOWN, Model, beside
from scigraft.tables import Batch, Source, writer
from scigraft.workflows.batch_job import BATCH_ROWS, batch_job


@dataclass
class Summary:
    """What a run did. `rows` counts input rows; the other counts are of the rows written."""

    rows: int = 0
    resumed: int = 0
    seconds: float = 0.0
    statements: int | None = None
    precision: float | None = None
    predictions: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)

    def count(self, scored: pl.DataFrame) -> None:
        self.predictions.update(dict(scored["prediction"].value_counts().rows()))
        for notes, count in scored["notes"].value_counts().rows():
            self.notes.update(dict.fromkeys(filter(None, notes.split("; ")), count))

    def __str__(self) -> str:
        rate = (self.rows - self.resumed) / self.seconds
        lines = [f"{self.rows:,} rows in {self.seconds:,.1f} s, {rate:,.0f} rows a second."]
        if self.resumed:
            lines.append(f"An earlier run had finished {self.resumed:,} of them.")
        if self.statements is not None:
            lines.append(f"Pooled into {self.statements:,} statements.")
        for label, count in self.predictions.most_common():
            lines.append(f"{count:>11,}  {label or 'not scored'}")
        lines += [f"{count:>11,}  note: {note}" for note, count in self.notes.most_common()]
        if self.precision is not None and (total := self.predictions.total()):
            share = 1 - (self.predictions[UNKNOWN] + self.predictions[""]) / total
            lines.append(f"Answered {share:.1%} at a precision of {self.precision:g}.")
        return "\n".join(lines)


def predict_file(
    model: StrPath | Model,
    source: Source,
    out: StrPath | None = None,
    *,
    by: str = "evidence",
    precision: float | None = None,
    explain: bool = False,
    overwrite: bool = False,
    resume: bool = False,
    ray: str | None = None,
    batch_rows: int = BATCH_ROWS,
) -> Summary:
    """Write what `Model.predict` returns to a file, or as TSV to standard output.

    `resume` goes on from where a killed run stopped. `ray` is a cluster's address, or "local".
    """
    started, summary = time.perf_counter(), Summary(precision=precision)
    step = partial(Model.predict_batch, by=by, precision=precision, explain=explain)
    with batch_job(model, source, out, overwrite=overwrite, resume=resume) as job:
        job.model.check_options(by, precision, explain)
        origin = job.table if by == "evidence" else None
        with (
            writer(job.draft, origin=origin) as output,
            job.results("Scoring", step, batch_rows, ray) as frames,
        ):
            if by == "statement":
                statements = job.model.pool(frames, precision=precision)
                summary.statements = len(statements)
                frames = _slices(statements)
            for frame in frames:
                output.write(frame)
                summary.count(frame)
    summary.rows, summary.resumed = job.rows, job.resumed
    summary.seconds = time.perf_counter() - started
    return summary


def embed_file(
    model: StrPath | Model,
    source: Source,
    out: StrPath,
    *,
    overwrite: bool = False,
    resume: bool = False,
    ray: str | None = None,
    batch_rows: int = BATCH_ROWS,
) -> Summary:
    """Write each row's vector: as a .npy matrix, or in .parquet after the input's columns."""
    started, suffix = time.perf_counter(), Path(out).suffix.lower()
    if suffix not in (".parquet", ".npy"):
        raise ScigraftError(f"Cannot write vectors to {out}. End its name in .parquet or .npy.")
    summary = Summary()
    with (
        batch_job(model, source, out, overwrite=overwrite, resume=resume) as job,
        job.results("Embedding", partial(_embed), batch_rows, ray) as frames,
    ):
        assert job.draft is not None
        with writer(job.draft) if suffix == ".parquet" else _npy(job.draft, job.rows) as output:
            for frame in frames:
                output.write(frame)
                unread = int(frame["embedding"].arr.first().is_nan().sum())
                summary.notes += Counter({"cannot be read, so its vector is NaN": unread})
    summary.rows, summary.resumed = job.rows, job.resumed
    summary.seconds = time.perf_counter() - started
    return summary


def _embed(model: Model, batch: Batch) -> pl.DataFrame:
    return beside(batch.given, pl.Series("embedding", model.embed_rows(batch.rows)).to_frame())


def _slices(frame: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """At least one, so that an empty result still has its header."""
    return (frame.slice(start, BATCH_ROWS) for start in range(0, len(frame) or 1, BATCH_ROWS))


class _Matrix:
    """Appends the `embedding` column to a .npy file whose length is known."""

    def __init__(self, stream: IO[bytes], rows: int) -> None:
        self.stream, self.rows = stream, rows

    def write(self, frame: pl.DataFrame) -> None:
        vectors = frame["embedding"].to_numpy().astype("<f4")
        if not self.stream.tell():
            shape = (self.rows, vectors.shape[1])
            header = {"descr": "<f4", "fortran_order": False, "shape": shape}
            np.lib.format.write_array_header_1_0(self.stream, header)
        self.stream.write(vectors.tobytes())


@contextmanager
def _npy(path: Path, rows: int) -> Iterator[_Matrix]:
    with path.open("wb") as stream:
        yield _Matrix(stream, rows)
