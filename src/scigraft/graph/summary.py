"""A graph or one of its entities, described in plain text."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.graph.store import Graph


def describe_graph(graph: Graph, top: int) -> str:
    edges, size = graph.edges, len(graph.nodes)
    degrees = sum(np.bincount(edges[end], minlength=size) for end in ("source", "target"))
    uses = np.bincount(edges["relation"], minlength=len(graph.relations))
    return "\n".join(
        [
            f"{size:,} nodes, {len(edges):,} edges, {len(graph.papers) - 1:,} papers, "
            f"{len(graph.synonyms.table):,} aliases",
            "\nCommonest relations",
            *_ranking(graph.relations, uses, top),
            "\nNodes with the most edges",
            *_ranking(graph.nodes["name"], np.asarray(degrees), top),
        ]
    )


def describe_entity(graph: Graph, entity: str, top: int) -> str:
    node = graph.nodes.row(graph.node(entity), named=True)
    claims = graph.about(entity)
    aliases = ", ".join(graph.synonyms.aliases(node["name"]))
    lines = [
        f"{node['name']} ({node['kind']})" if node["kind"] else node["name"],
        node["description"],
        f"Also known as: {aliases}" if aliases else "",
        f"\n{len(claims):,} different claims\n papers  claim",
        *(
            f"{papers:>7,}  {source} {relation or 'affects'} {target}"
            for source, relation, target, papers, _ in claims.head(top).iter_rows()
        ),
    ]
    return "\n".join(filter(None, lines))


def _ranking(names: pl.Series, counts: NDArray[np.int64], top: int) -> list[str]:
    best = np.argsort(-counts, kind="stable")[:top]
    return [f"{counts[place]:>11,}  {names[int(place)] or '(none)'}" for place in best]
