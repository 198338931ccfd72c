"""Cells as text: conversion, paper identifiers, labels, and the guard against formulas."""

from decimal import Decimal
from typing import Any

import orjson
import polars as pl

_SPECIES = {
    "9606": "human", "homo sapiens": "human",
    "10090": "mouse", "mus musculus": "mouse",
    "10116": "rat", "rattus norvegicus": "rat",
}  # fmt: skip
_FORMULA = r"^(?:['\s]*[=+\-@]|'*[\t\r])"
_HARMLESS = r"^(?:[+-](?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[-=][>|]|--|[+-])$"


def to_json(value: Any) -> bytes:
    """JSON in which every number keeps its digits."""
    return orjson.dumps(_exact(value), default=str, option=orjson.OPT_SERIALIZE_NUMPY)


def _exact(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _exact(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_exact(item) for item in value]
    if isinstance(value, str) and not value.isascii():
        return whole_characters(value)
    return orjson.Fragment(str(value)) if type(value) in (Decimal, int) else value


def whole_characters(text: str) -> str:
    """JSON can spell half of a surrogate pair, which is no character. It becomes `?`."""
    return text.encode(errors="replace").decode()


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, bool | list | tuple | dict):
        return to_json(value).decode()
    return str(value)


def column_text(column: pl.Series) -> pl.Series:
    """Any column as text with no nulls. Lists and structs become JSON."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
        return pl.Series(column.name, map(cell_text, column.to_list()), pl.String)
    if column.dtype.is_float():
        column = column.fill_nan(None)
    return column.cast(pl.String).fill_null("")


def as_text(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column_text(column) for column in frame])


def paper_id(paper: pl.Expr) -> pl.Expr:
    """Make one paper one identifier, however it was saved: `PMID:12345` and `12345.0` are 12345."""
    paper = (
        paper.str.normalize("NFKC")
        .str.strip_chars()
        .str.replace_all(r"(?i)(^|\|)(?:pmid|pubmed)\s*[:_]?\s*(\d)", "${1}${2}")
        .str.replace(r"^(\d+)[.,]0{1,2}$|^(?i:n/?a|#n/a|nan|none|null)$", "${1}")
    )
    whole_number = paper.cast(pl.Float64, strict=False).round().cast(pl.Int64, strict=False)
    return (
        pl.when(paper.str.contains(r"^[1-9]\d{0,2}(?:[,. ]\d{3}){1,2}$"))
        .then(paper.str.replace_all(r"\D", ""))
        .when(paper.str.contains(r"^\d\.\d+[eE]\+?0?\d$"))
        .then(whole_number.cast(pl.String))
        .otherwise(paper)
    )


def species_name(species: str) -> str:
    """One name for the usual species, which files give by number, in Latin or in English."""
    return _SPECIES.get(species.lower().rpartition(":")[2], species)


def label_key(labels: pl.Expr) -> pl.Expr:
    """The same for labels that differ only in letter case, spacing or a closing full stop."""
    key = labels.str.normalize("NFKC").str.to_lowercase()
    return key.str.replace_all(r"[\s\p{C}]", "").str.replace(r"(\w)\.$", "$1")


def merge_label_spellings(labels: pl.Series) -> pl.Series:
    """Give the labels with one `label_key` their commonest spelling."""
    labels, key = labels.str.strip_chars(), label_key(pl.col("label"))
    spellings = (
        labels.drop_nulls()
        .rename("label")
        .value_counts()
        .sort("count", "label", descending=True)
        .with_columns(commonest=pl.col("label").first().over(key))
    )
    return labels.replace(spellings["label"], spellings["commonest"])


def _needs_guard(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_HARMLESS)


def guard_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run."""
    text = pl.col(pl.String)
    return frame.with_columns(pl.when(~_needs_guard(text)).then(text).otherwise("'" + text))


def unguard_formulas(frame: pl.DataFrame) -> pl.DataFrame:
    """Undo `guard_formulas` exactly."""
    columns = []
    for column in frame:
        if column.str.starts_with("'").any():
            rest = pl.lit(column).str.strip_prefix("'")
            column = pl.select(pl.when(_needs_guard(rest)).then(rest).otherwise(column)).to_series()
        columns.append(column)
    return pl.DataFrame(columns)
