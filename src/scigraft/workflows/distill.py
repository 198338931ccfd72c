"""A small, fast model, taught by a trained one on unlabelled rows."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from scigraft.errors import ScigraftError
from scigraft.files import StrPath
from scigraft.model import Model, load
from scigraft.neural.tokens import Text
from scigraft.progress import log
from scigraft.settings import configure
from scigraft.stats.metrics import Integers
from scigraft.tables import Source, Table
from scigraft.training import labelled_rows

FEWEST_ROWS = 100
# The method picks its lessons from a sample this many times as large.
CHOICE = 4


def distill(
    model: Model | StrPath,
    source: Source,
    *,
    validation: Source | None = None,
    seed: int = 0,
    **settings: Any,
) -> Model:
    """Return `model` with a smaller encoder. Its other parts and its calibration stay.

    `source` needs no labels, and should resemble what the student will score. `validation` is
    labelled rows that the teacher never trained on; without it, the validation scores remain the
    teacher's. Other keywords are settings, such as `layers`, `rows` (the most to use) and `epochs`.
    """
    from scigraft.neural.student import Distilling, Student, teach

    teacher, configured = load(model), configure(Distilling, settings, owner="distill")
    fitted: Any = copy.copy(teacher.fitted)
    if getattr(fitted, "reader", None) is None:
        raise ScigraftError(f"Only graft and text models can be distilled, not {teacher.method}.")
    table = teacher.open(source)
    labelled = None if validation is None else _labelled(teacher, validation)
    network = Student(fitted.reader.checkpoint, configured.layers)
    texts = _sample(teacher, table, configured.rows, seed)
    log.info("Teaching a student on %s different rows.", f"{len(texts):,}")
    fitted.reader = teach(network, fitted.reader, texts, configured, seed)

    student = replace(teacher, fitted=fitted, validation_of="teacher")
    if labelled is None:
        return student
    rows, truth = labelled
    return replace(student, held_out=(truth, student.probabilities(rows)), validation_of="itself")


def _labelled(teacher: Model, source: Source) -> tuple[pl.DataFrame, Integers]:
    table = teacher.open(source)
    rows = labelled_rows(table, type(teacher.fitted))
    truth, labels = teacher.label_numbers(rows["label"], table.name)
    if unknown := labels[len(teacher.labels) :]:
        raise ScigraftError(f"{table.name} has the label '{unknown[0]}', which the model lacks.")
    return rows, truth


def _sample(teacher: Model, table: Table, most: int, seed: int) -> list[Text]:
    """Texts for the student: shuffled, and each one once."""
    random, kept = np.random.default_rng(seed), pl.DataFrame()
    for batch in table.batches(max(CHOICE * most, 4096)):
        rows, places, _ = teacher.ready(batch.rows)
        rows = rows.head(places.count())
        kept = pl.concat([kept, rows.with_columns(draw=random.random(len(rows)))])
        kept = kept.sort("draw").head(CHOICE * most)
    fitted: Any = teacher.fitted
    texts = list(dict.fromkeys(fitted.lessons(kept.drop("draw"), most, seed))) if len(kept) else []
    if len(texts) < FEWEST_ROWS:
        raise ScigraftError(
            f"Distilling needs at least {FEWEST_ROWS} different, complete rows, and does best with "
            f"tens of thousands, but got {len(texts)} from {table.name}."
        )
    return texts
