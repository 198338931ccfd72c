"""The table's columns, and the other names that they go by."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

Kind = Literal["claim", "pair", "text"]

REQUIRED: dict[Kind, tuple[str, ...]] = {
    "claim": ("source", "target", "evidence"),
    "pair": ("sentence1", "sentence2"),
    "text": ("text",),
}
COLUMNS: dict[Kind, tuple[str, ...]] = {
    "claim": (
        "source", "relation", "target", "evidence", "paper", "label", "source_text", "target_text",
        "reader", "statement_hash", "evidence_hash", "source_id", "target_id", "detail", "belief",
        "species", "cell_line", "disease", "location", "polarity", "interaction",
    ),
    "pair": ("sentence1", "sentence2", "paper", "label"),
    "text": ("text", "paper", "label"),
}  # fmt: skip
UNLABELLED_CLAIM = [name for name in COLUMNS["claim"] if name != "label"]

OTHER_NAMES = {
    "source": ("subject", "subj"),
    "target": ("object", "obj"),
    "relation": ("predicate", "stmt_type", "relationship"),
    "evidence": ("evidence_text", "sentence", "supporting_text", "text"),
    "paper": (
        "pmid",
        "pubmed_id",
        "pubmed",
        "paper_id",
        "publications",
        "citation_reference",
        "pmcid",
        "doi",
    ),
    "label": ("class", "gold_label"),
    "reader": ("source_api", "api", "primary_knowledge_source"),
    "statement_hash": ("pa_hash", "matches_hash", "stmt_hash"),
    "evidence_hash": ("source_hash",),
    "sentence1": ("premise",),
    "sentence2": ("hypothesis",),
    "text": ("sentence", "abstract"),
}


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What is left of a header without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_column(header: Sequence[str], *names: str) -> str | None:
    """The header's spelling of the first of `names` that it has."""
    for name in names:
        if name in header:
            return name
        for column in header:
            if name_key(column) == name_key(name) != "":
                return column
    return None


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:30])
    return shown + (", ..." if len(names) > 30 else "")
