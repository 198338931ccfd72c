"""KGX: a table of edges between identifiers, and a table of nodes that names them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from scigraft.tables.columns import find_column
from scigraft.tables.part import Part
from scigraft.tables.tally import Tally


def lists_nodes(header: Sequence[str]) -> bool:
    return (
        find_column(header, "id") is not None
        and find_column(header, "name", "category") is not None
        and not find_column(
            header, "subject", "source", "text", "abstract", "sentence", "sentence1"
        )
    )


def _lists_edges(header: Sequence[str]) -> bool:
    return {"subject", "predicate", "object"} <= set(header)


def split_off_nodes(
    parts: list[Part], open_beside: Callable[[Path], Part | None]
) -> tuple[list[Part], pl.DataFrame | None]:
    """Set node files apart. Where none is given, `x_nodes.tsv` is found beside `x_edges.tsv`."""
    edge_files = [Path(part.name) for part in parts if _lists_edges(part.columns)]
    if not edge_files:
        return parts, None
    node_parts = [part for part in parts if lists_nodes(part.columns)]
    parts = [part for part in parts if not lists_nodes(part.columns)]
    if not node_parts:
        siblings = (
            open_beside(path.with_name(path.name.replace("edges", "nodes")))
            for path in edge_files
            if "edges" in path.name
        )
        node_parts = [part for part in siblings if part and lists_nodes(part.columns)]
    if not node_parts:
        return parts, None
    nodes = pl.concat(
        part.collect().select(
            pl.col(column).alias(name)
            if (column := find_column(part.columns, name))
            else pl.lit("").alias(name)
            for name in ("id", "name", "description")
        )
        for part in node_parts
    )
    return parts, nodes.unique("id", keep="first", maintain_order=True)


def with_names(part: Part, nodes: pl.DataFrame | None, row_per_paper: bool) -> Part:
    """Fill in an edge table's names and groundings, and keep a negated edge from affirming."""
    if not _lists_edges(part.columns):
        return part
    derived = {}
    for end, column in (("source", "subject"), ("target", "object")):
        entity = pl.col(column).str.strip_chars()
        derived[f"{end}_id"] = entity.str.extract(r"^([\w.]+:\S+)$").fill_null("")
        if nodes is not None:
            derived[f"{end}_text"] = entity.replace_strict(nodes["id"], nodes["name"], default="")
    derived = {name: cell for name, cell in derived.items() if name not in part.columns}
    # KGX's own "relation" is a finer term, from another ontology.
    relation = pl.col("predicate")
    if "negated" in part.columns:
        negated = pl.col("negated").str.strip_chars().str.to_lowercase().is_in(["true", "1"])
        denial = "not " + relation.str.strip_prefix("biolink:")
        relation = pl.when(negated).then(denial).otherwise(relation)
    derived["relation"] = relation

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        for frame in part.frames(tally):
            if frame["publications"].dtype == pl.String:
                frame = frame.with_columns(pl.col("publications").str.split("|"))
            if frame["publications"].dtype == pl.List:
                frame = frame.explode("publications", empty_as_null=True)
            yield frame

    split = row_per_paper and "publications" in part.columns
    return replace(
        part, frames=frames if split else part.frames, derived={**part.derived, **derived}
    )
