"""The table's columns, and how an input's own names map to them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.cells import column_text, paper_id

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
    "paper": ("pmid", "pubmed_id", "pubmed", "paper_id", "publications", "pmcid", "doi"),
    "label": ("class", "gold_label"),
    "reader": ("source_api", "api", "primary_knowledge_source"),
    "statement_hash": ("pa_hash", "matches_hash", "stmt_hash"),
    "evidence_hash": ("source_hash",),
    "sentence1": ("premise",),
    "sentence2": ("hypothesis",),
    "text": ("sentence", "abstract"),
}
_TRIMMED = ("source", "relation", "target", "label", "statement_hash", "evidence_hash")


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


@dataclass(frozen=True)
class Layout:
    """Which of an input's columns fills each canonical one."""

    kind: Kind
    filled_by: dict[str, str]

    def rows(self, given: pl.DataFrame) -> pl.DataFrame:
        """The canonical table of these input rows."""
        rows = pl.DataFrame(
            {name: column_text(given[column]) for name, column in self.filled_by.items()}
        )
        cells = {name: pl.col(name) if name in rows else pl.lit("") for name in COLUMNS[self.kind]}
        cells["paper"] = paper_id(cells["paper"])
        cells |= {name: cells[name].str.strip_chars() for name in _TRIMMED if name in cells}
        return rows.select(**cells)


@dataclass(frozen=True)
class Wanted:
    """What the caller asked of an input's columns."""

    columns: Mapping[str, str] = field(default_factory=dict)
    label: str | None = None
    edges: bool = False

    def __post_init__(self) -> None:
        known = list(dict.fromkeys(name for names in COLUMNS.values() for name in names))
        for name in self.columns:
            if name not in known:
                raise ScigraftError(
                    f"--column {name}=...: the name before '=' must be one of {', '.join(known)}."
                )

    def fits(self, header: Sequence[str]) -> bool:
        """Whether this row could be the header."""
        return any(not self._missing(kind, self._match(kind, header)) for kind in REQUIRED)

    def layout(self, header: Sequence[str], place: str) -> Layout:
        """Choose the kind of table, or say which column is missing."""
        found = f"Its columns are {listing(header)}."
        matches = {kind: self._match(kind, header) for kind in REQUIRED}
        kind = self._kind(matches)
        filled_by = matches[kind]
        if missing := self._missing(kind, filled_by):
            name = missing[0]
            raise ScigraftError(
                f"{place} has no '{self.columns.get(name, name)}' column. {found} "
                f"Name the right one with --column {name}=NAME."
            )
        if self.label:
            column = find_column(header, self.label) or filled_by.get(self.label)
            if column is None:
                raise ScigraftError(f"{place} has no '{self.label}' column for --label. {found}")
            filled_by["label"] = column
        return Layout(kind, filled_by)

    def _kind(self, matches: dict[Kind, dict[str, str]]) -> Kind:
        kinds = [kind for kind in REQUIRED if set(self.columns) <= set(COLUMNS[kind])]
        if self.edges or not kinds:
            return "claim"
        # Most of a claim table's columns mean a misnamed one, and not a table of plain texts.
        if "claim" in kinds and len({"source", "relation", "target"} & set(matches["claim"])) > 1:
            return "claim"
        for kind in kinds:
            if not self._missing(kind, matches[kind]):
                return kind
        return max(kinds, key=lambda kind: len(set(REQUIRED[kind]) & set(matches[kind])))

    def _missing(self, kind: Kind, filled_by: dict[str, str]) -> list[str]:
        required = ("source", "target") if self.edges else REQUIRED[kind]
        return [name for name in required if name not in filled_by]

    def _match(self, kind: Kind, header: Sequence[str]) -> dict[str, str]:
        chosen = {name: find_column(header, column) for name, column in self.columns.items()}
        free = {name_key(column): column for column in reversed(header)}
        # Beside a subject and an object, a lone "source" says where the row came from.
        if "target" not in free and {"subject", "object"} <= set(free):
            free.pop("source", None)
        filled_by = {}
        for name in COLUMNS[kind]:
            names = [name, *OTHER_NAMES.get(name, ())]
            if kind == "text" and name == "paper":
                names.append("id")
            usual = (free[key] for key in map(name_key, names) if key in free)
            column = chosen.get(name) or next((c for c in usual if c not in chosen.values()), None)
            if column is not None:
                filled_by[name] = column
        return filled_by
