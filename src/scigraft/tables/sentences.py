"""What counts as a sentence, and when two sentences are the same."""

from hashlib import blake2b

import numpy as np
import polars as pl
from numpy.typing import NDArray

NO_SENTENCE = 0

_MARKER = r"(?:XREF_[A-Z]+|\bxref\b)"
_BRACKETED_MARKERS = rf"\s*[(\[][\s,;]*{_MARKER}(?:[\s,;–-]|and|{_MARKER})*[)\]]"
_MARKERS = rf"\s*{_MARKER}(?:[\s,;–-]*{_MARKER})*"
_PLACEHOLDER = (
    r"(?i)^(?:no evidence(?: text)?|gwas central|modified assertion|quotation|from mutations file"
    r"|(?:from full text[\s-]*)?(?:(?:fig(?:ure)?|table)\.?\s*s?\d+[a-z]?)?"
    r"|phosphoelm data from pmid.*)\.?$"
)


def clean_text(text: pl.Expr) -> pl.Expr:
    """Drop reference markers and spare white space. Placeholder evidence becomes empty."""
    text = (
        text.str.replace_all(_BRACKETED_MARKERS, "")
        .str.replace_all(_MARKERS, "")
        .str.replace_all(r"\s{2,}|[^\S ]", " ")
        .str.strip_chars()
    )
    return text.str.replace(_PLACEHOLDER, "")


def sentence_hashes(texts: pl.Series) -> NDArray[np.uint64]:
    """Hash each text's letters and digits, or give `NO_SENTENCE` where it has none.

    Graphs and models store these values, so the recipe is part of their format.
    """
    letters = clean_text(pl.lit(texts)).str.to_lowercase().str.replace_all(r"[\W_]+", "")
    digests = b"".join(
        blake2b(text, digest_size=8).digest() if text else bytes(8)
        for text in pl.select(letters.cast(pl.Binary)).to_series().to_list()
    )
    return np.frombuffer(digests, dtype="<u8")


def text_columns(rows: pl.DataFrame) -> list[str]:
    """The columns of a claim, pair or text table that hold its sentences."""
    return [name for name in ("evidence", "sentence1", "sentence2", "text") if name in rows.columns]


def hashes_by_column(rows: pl.DataFrame) -> NDArray[np.uint64]:
    """The sentence hashes of a table, shaped [text columns, rows]."""
    return np.stack([sentence_hashes(rows[name]) for name in text_columns(rows)])
