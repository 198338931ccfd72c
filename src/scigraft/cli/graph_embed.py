"""scigraft graph embed"""

from dataclasses import replace
from typing import Annotated, Any, Literal

import typer

from scigraft.cli.app import graph_app
from scigraft.cli.options import GraphFolder, Overwrite, Seed, flag

Count = int | None


@graph_app.command()
def embed(
    graph: GraphFolder,
    method: Annotated[
        Literal["node2vec", "transe"], typer.Option(help="Learn from walks, or from triples.")
    ] = "node2vec",
    preset: Annotated[
        Literal["small", "paper"], typer.Option(help="Where the settings below start from.")
    ] = "small",
    dimensions: Annotated[Count, typer.Option(help="The size of a vector.")] = None,
    walk_length: Annotated[Count, typer.Option(help="Nodes in a walk.")] = None,
    walks_per_node: Annotated[Count, typer.Option(help="Walks to learn from.")] = None,
    window: Annotated[Count, typer.Option(help="How far a node's context reaches.")] = None,
    negatives: Annotated[Count, typer.Option(help="Random nodes set against each context.")] = None,
    p: Annotated[float | None, typer.Option("--p", help="Below 1, walks turn back more.")] = None,
    q: Annotated[float | None, typer.Option("--q", help="Below 1, walks stray further.")] = None,
    epochs: Annotated[Count, typer.Option(help="TransE's passes over the triples.")] = None,
    descriptions: Annotated[
        bool, flag("--descriptions", "Add the nodes' descriptions to their vectors.")
    ] = False,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Compute node vectors and walks, and store them in the graph's folder."""
    from scigraft.graph.vectors import PRESETS, embed_graph
    from scigraft.progress import log

    options = {
        "dimensions": dimensions,
        "walk_length": walk_length,
        "walks_per_node": walks_per_node,
        "window": window,
        "negatives": negatives,
        "p": p,
        "q": q,
        "epochs": epochs,
    }
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    settings = replace(PRESETS[preset], descriptions=float(descriptions), seed=seed, **given)
    nodes, size = embed_graph(graph, method, settings, overwrite=overwrite).vectors.shape
    log.info("%s holds %s vectors of %s dimensions.", graph / method, f"{nodes:,}", size)
