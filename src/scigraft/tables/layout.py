"""Match an input's columns to the table's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.cells import as_text, paper_id
from scigraft.tables.columns import (
    COLUMNS,
    OTHER_NAMES,
    REQUIRED,
    Kind,
    find_column,
    listing,
    name_key,
)
from scigraft.tables.part import Part

_TRIMMED = ("source", "relation", "target", "label", "statement_hash", "evidence_hash")
_EDGE_LIST_EXTRAS = {"id", "weight", "category", "negated"}
_KGX_ONLY = {"knowledgelevel", "agenttype", "providedby", "primaryknowledgesource", "publications"}


@dataclass(frozen=True)
class Layout:
    """How an input's columns fill the canonical ones."""

    kind: Kind
    cells: dict[str, pl.Expr]
    uses: set[str]

    def rows(self, given: pl.DataFrame) -> pl.DataFrame:
        cells = {name: self.cells.get(name, pl.lit("")) for name in COLUMNS[self.kind]}
        cells["paper"] = paper_id(cells["paper"])
        cells |= {name: cells[name].str.strip_chars() for name in _TRIMMED if name in cells}
        return as_text(given).select(**cells)


@dataclass(frozen=True)
class Wanted:
    """What the caller asked of an input's columns."""

    columns: Mapping[str, str] = field(default_factory=dict)
    label: str | None = None
    edges: bool | None = False

    def __post_init__(self) -> None:
        known = list(dict.fromkeys(name for names in COLUMNS.values() for name in names))
        for name in self.columns:
            if name not in known:
                raise ScigraftError(
                    f"--column {name}=...: the name before '=' must be one of {', '.join(known)}."
                )

    def fits(self, header: Sequence[str]) -> bool:
        """Whether this row could be the header."""
        return not self._missing(self._kind(header), header)

    def layout(self, part: Part) -> Layout:
        """Choose the kind of table, or say which column is missing."""
        header = part.columns
        found = f"Its columns are {listing(header)}."
        kind = self._kind(header)
        if missing := self._missing(kind, header):
            name = missing[0]
            raise ScigraftError(
                f"{part.name} has no '{self.columns.get(name, name)}' column. {found} "
                f"Name the right one with --column {name}=NAME."
            )
        matched = self._match(kind, header)
        cells = {name: pl.col(column) for name, column in matched.items()}
        cells |= {name: cell for name, cell in part.derived.items() if name not in self.columns}
        if self.label and (column := find_column(header, self.label)):
            cells["label"] = pl.col(column)
        elif self.label in cells:
            cells["label"] = cells[self.label]
        elif self.label:
            raise ScigraftError(f"{part.name} has no '{self.label}' column for --label. {found}")
        return Layout(kind, cells, set(matched.values()))

    def _kind(self, header: Sequence[str]) -> Kind:
        kinds = [kind for kind in REQUIRED if set(self.columns) <= set(COLUMNS[kind])]
        if self.edges or not kinds:
            return "claim"
        # Most of a claim's columns mean that one is misnamed, and not that this is plain text.
        claim = self._match("claim", header)
        if "claim" in kinds and len({"source", "relation", "target"} & set(claim)) > 1:
            return "claim"

        def fit(kind: Kind) -> tuple[bool, int]:
            present = set(REQUIRED[kind]) & set(self._match(kind, header))
            return len(present) == len(REQUIRED[kind]), len(present)

        return max(kinds, key=fit)

    def _missing(self, kind: Kind, header: Sequence[str]) -> list[str]:
        matched = self._match(kind, header)
        required = [*REQUIRED[kind], *self.columns]
        others = {name_key(column) for column in header if column not in matched.values()}
        is_edge_list = others <= _EDGE_LIST_EXTRAS or _KGX_ONLY & set(map(name_key, header))
        if kind == "claim" and (self.edges or (self.edges is None and is_edge_list)):
            required.remove("evidence")
        return [name for name in required if name not in matched]

    def _match(self, kind: Kind, header: Sequence[str]) -> dict[str, str]:
        chosen = {name: find_column(header, column) for name, column in self.columns.items()}
        free = {name_key(column): column for column in reversed(header)}
        free |= {name_key(name): name for name in COLUMNS[kind] if name in header}
        # Beside a subject and an object, a lone "source" says where the row came from.
        if "target" not in free and {"subject", "object"} <= set(free):
            free.pop("source", None)
        matched = {}
        for name in COLUMNS[kind]:
            names = [name, *OTHER_NAMES.get(name, ())]
            if kind == "text" and name == "paper":
                names.append("id")
            usual = (free[key] for key in map(name_key, names) if key in free)
            column = chosen.get(name, next((c for c in usual if c not in chosen.values()), None))
            if column is not None:
                matched[name] = column
        return matched
