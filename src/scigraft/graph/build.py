"""From a stream of claims to a graph's tables."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.errors import ScigraftError
from scigraft.graph.entities import Entity, parse_entity
from scigraft.graph.resolver import ALIAS_SCHEMA, Synonyms
from scigraft.progress import log, progress
from scigraft.tables import Table
from scigraft.tables.exclusion import Exclusion
from scigraft.tables.sentences import sentence_hashes

EDGE = np.dtype(
    [
        ("source", "<u4"),
        ("target", "<u4"),
        ("relation", "<u4"),
        ("paper", "<u4"),
        ("sentence", "<u8"),
    ]
)
NO_PAPER = 0
BATCH_ROWS = 50_000


class _Numbering(dict[str, int]):
    """Gives each new text the next number."""

    def __missing__(self, text: str) -> int:
        self[text] = number = len(self)
        return number

    def encode(self, texts: pl.Series) -> NDArray[np.uint32]:
        return np.fromiter(map(self.__getitem__, texts.to_list()), np.uint32, len(texts))


def build_tables(
    table: Table, synonyms: Synonyms, exclusion: Exclusion | None
) -> tuple[pl.DataFrame, NDArray[np.void], pl.Series, pl.Series, pl.DataFrame]:
    """Return the nodes, edges, relations, papers and aliases of the graph of `table`."""
    if table.kind != "claim":
        raise ScigraftError(
            f"{table.name} has no source and target columns. "
            "To make a graph from plain text, use: scigraft graph extract"
        )
    texts, relations, papers = _Numbering(), _Numbering(), _Numbering({"": NO_PAPER})
    parts, excluded, nameless = [np.empty(0, EDGE)], 0, 0
    with progress("Reading claims") as advance:
        for batch in table.batches(BATCH_ROWS):
            advance(len(batch.rows))
            rows = batch.rows.with_columns(pl.col("source", "target", "relation").str.strip_chars())
            if exclusion:
                rows = rows.filter(~exclusion.covers(rows))
                excluded += len(batch.rows) - len(rows)
            whole = (rows["source"] != "") & (rows["target"] != "")
            lone = rows.filter(~whole).select(pl.col("source") + pl.col("target")).to_series()
            nameless += int((lone == "").sum())
            texts.encode(lone.filter(lone != ""))
            rows = rows.filter(whole)
            edges = np.empty(len(rows), EDGE)
            edges["source"], edges["target"] = map(texts.encode, (rows["source"], rows["target"]))
            edges["relation"] = relations.encode(rows["relation"])
            edges["paper"] = papers.encode(rows["paper"])
            edges["sentence"] = sentence_hashes(rows["evidence"])
            parts.append(edges)
    if excluded:
        log.info("Left out %s claims from excluded papers and sentences.", f"{excluded:,}")
    if nameless:
        log.warning("Left out %s rows that name no entity.", f"{nameless:,}")
    edges = np.concatenate(parts)
    parts.clear()
    if not len(edges):
        raise ScigraftError(f"{table.name} leaves no claim with both a source and a target.")

    nodes, node_of_text, aliases = _merge_entities(list(texts), synonyms, table.nodes())
    edges["source"], edges["target"] = node_of_text[edges["source"]], node_of_text[edges["target"]]
    return (
        nodes,
        edges,
        pl.Series("relation", list(relations), pl.String),
        pl.Series("paper", list(papers), pl.String),
        pl.concat([synonyms.table, aliases]).unique(maintain_order=True),
    )


def _merge_entities(
    texts: list[str], synonyms: Synonyms, described: pl.DataFrame | None
) -> tuple[pl.DataFrame, NDArray[np.uint32], pl.DataFrame]:
    """Return the nodes, each text's node, and the identifiers met, as aliases."""
    listed = {} if described is None else {row["id"]: row for row in described.to_dicts()}
    entities = [parse_entity(text) for text in texts]
    identifiers = {(entity.name, entity.identifier) for entity in entities if entity.identifier}
    name_of_identifier = {identifier: name for name, identifier in sorted(identifiers)}
    entities = [
        synonyms.standard(replace(entity, name=name_of_identifier.get(entity.name, entity.name)))
        for entity in entities
    ]

    kinds = defaultdict(set)
    for entity in entities:
        if entity.kind:
            kinds[entity.name.casefold()].add(entity.kind)

    def with_kind(entity: Entity) -> Entity:
        known = kinds.get(entity.name.casefold(), set())
        return replace(entity, kind=min(known)) if len(known) == 1 else entity

    entities = [with_kind(entity) for entity in entities]
    spellings = pl.DataFrame(
        {
            "id": [entity.id for entity in entities],
            "name": [
                listed.get(text, {}).get("name") or entity.name
                for text, entity in zip(texts, entities, strict=True)
            ],
            "kind": [entity.kind for entity in entities],
            "description": [listed.get(text, {}).get("description") or "" for text in texts],
        }
    )
    nodes = (
        spellings.group_by("id")
        .agg(pl.col("name").min(), pl.col("kind").first(), pl.col("description").max())
        .sort("id")
    )
    node_of_text = (spellings["id"].rank("dense") - 1).to_numpy().astype(np.uint32)
    return nodes, node_of_text, pl.DataFrame(sorted(identifiers), ALIAS_SCHEMA, orient="row")
