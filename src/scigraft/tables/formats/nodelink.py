"""PyBEL's node-link JSON, in the layouts of versions 0.14 and 0.15."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables import json_stream
from scigraft.tables.bel_terms import BelError, Term, named, parse_term
from scigraft.tables.cells import cell_text
from scigraft.tables.formats import bel_rows
from scigraft.tables.inputs import InputFile
from scigraft.tables.part import Part, row_frames
from scigraft.tables.tally import Tally

_WRAPPERS = {
    "Activity": "act",
    "Degradation": "deg",
    "Translocation": "tloc",
    "CellSecretion": "sec",
    "CellSurfaceExpression": "surf",
}


def read(file: InputFile) -> Part:
    nodes = [
        cell_text(node.get("bel")) if isinstance(node, dict) else ""
        for node in json_stream.items(file, "nodes.item")
    ]
    if not any(nodes):
        raise ScigraftError(f"{file.name} is a graph, but not PyBEL's: no node has a `bel` term.")

    def rows(tally: Tally) -> Iterator[tuple[str, ...]]:
        for number, link in enumerate(json_stream.items(file, "links.item"), 1):
            try:
                yield _row(link, nodes)
            except BelError as error:
                tally.fault(str(error), f"{file.name}, link {number}")
            except (AttributeError, LookupError, TypeError, ValueError):
                tally.fault("a missing node or field", f"{file.name}, link {number}")

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        return row_frames(rows(tally), bel_rows.COLUMNS)

    return Part(file.name, bel_rows.COLUMNS, frames)


def _row(link: dict[str, Any], nodes: list[str]) -> tuple[str, ...]:
    if min(link["source"], link["target"]) < 0:
        raise IndexError
    citation = link.get("citation") or {}
    return bel_rows.row(
        _term(nodes[link["source"]], link.get("source_modifier") or link.get("subject") or {}),
        cell_text(link["relation"]),
        _term(nodes[link["target"]], link.get("target_modifier") or link.get("object") or {}),
        cell_text(link.get("evidence")),
        bel_rows.paper_of(
            cell_text(citation.get("namespace") or citation.get("db")),
            cell_text(citation.get("identifier") or citation.get("db_id")),
        ),
        {key: _values(values) for key, values in (link.get("annotations") or {}).items()},
    )


def _values(values: Any) -> list[str]:
    if not isinstance(values, list | dict):
        values = [values]
    return [_name(value) if isinstance(value, dict) else cell_text(value) for value in values]


def _name(concept: dict[str, Any]) -> str:
    return cell_text(concept.get("name") or concept.get("identifier"))


def _term(bel: str, modifier: dict[str, Any]) -> Term:
    """A node's term, inside the wrapper that PyBEL keeps on the link."""

    def naming(function: str, concept: dict[str, Any]) -> Term:
        namespace, identifier, name = (
            cell_text(concept.get(key)) for key in ("namespace", "identifier", "name")
        )
        return Term(function, (name if namespace == "bel" else named(namespace, identifier, name),))

    term, effect = parse_term(bel), modifier.get("effect") or {}
    if modifier.get("location"):
        term = Term(term.function, (*term.arguments, naming("loc", modifier["location"])))
    wrapper = _WRAPPERS.get(modifier.get("modifier", ""))
    if wrapper == "act" and effect:
        return Term(wrapper, (term, naming("ma", effect)))
    places = [naming(key, effect[key]) for key in ("fromLoc", "toLoc") if key in effect]
    return Term(wrapper, (term, *places)) if wrapper else term
