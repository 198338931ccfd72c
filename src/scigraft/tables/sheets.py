"""Curation sheets, whose marks under Checked, Correct and Changed become labels."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import polars as pl

from scigraft.tables.columns import find_column
from scigraft.tables.curations import CORRECT, INCORRECT, without_curators
from scigraft.tables.part import Part
from scigraft.tables.tally import Tally

_TRIPLE = {"source": "Subject", "relation": "Predicate", "target": "Object"}
_UUID = "INDRA UUID"


def labelled_by_marks(part: Part, open_beside: Callable[[Path], Part | None]) -> Part:
    """Label each row's triple. An unmarked row was not curated, so it gets no label.

    A changed row shows the curator's own triple, which is correct. Where the file of extracted
    triples lies beside the sheet, the row becomes the extracted triple, which is incorrect.
    """
    marks = [find_column(part.columns, name) for name in ("Checked", "Correct", "Changed")]
    if None in marks or find_column(part.columns, "label"):
        return part
    checked, correct, changed = (pl.col(str(name)).str.strip_chars() != "" for name in marks)
    part = without_curators(part)
    label = pl.when(correct | changed).then(pl.lit(CORRECT)).when(checked).then(pl.lit(INCORRECT))
    derived = {"label": label.otherwise(pl.lit(""))}
    if belief := find_column(part.columns, "Belief", "Confidence"):
        derived["belief"] = pl.col(belief)
    extracted = _extracted_triples(part, open_beside)
    if extracted is None:
        return replace(part, derived=derived)

    fixed = checked & changed & pl.col(_UUID).is_in(extracted[_UUID].implode())
    triple = {
        name: pl.when(fixed)
        .then(pl.col(_UUID).replace_strict(extracted[_UUID], extracted[column], default=""))
        .otherwise(column)
        for name, column in _TRIPLE.items()
    }
    differs = pl.any_horizontal(
        pl.col(name).str.replace_all(r"\s", "") != pl.col(column).str.replace_all(r"\s", "")
        for name, column in _TRIPLE.items()
    )
    derived["label"] = pl.when(differs).then(pl.lit(INCORRECT)).otherwise(derived["label"])

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        return (frame.with_columns(**triple) for frame in part.frames(tally))

    return replace(part, columns=[*part.columns, *triple], frames=frames, derived=derived)


def _extracted_triples(
    sheet: Part, open_beside: Callable[[Path], Part | None]
) -> pl.DataFrame | None:
    """`GENE.bel.tsv` beside `GENE_curated.xlsx`, without statements that made several triples."""
    columns = [_UUID, *_TRIPLE.values()]
    if not sheet.name.endswith("_curated.xlsx") or not set(columns) <= set(sheet.columns):
        return None
    sibling = open_beside(Path(sheet.name.removesuffix("_curated.xlsx") + ".bel.tsv"))
    if sibling is None or not set(columns) <= set(sibling.columns):
        return None
    return (
        sibling.collect()[columns].unique().unique(_UUID, keep="none").filter(pl.col(_UUID) != "")
    )
