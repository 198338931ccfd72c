"""graph build and graph show."""

from pathlib import Path
from typing import Annotated

import typer

from scigraft.cli import options
from scigraft.cli.app import graph_app


@graph_app.command()
def build(
    files: options.Files,
    out: options.OutFolder,
    aliases: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with name and alias columns.")
    ] = None,
    exclude: options.Exclude = None,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Build a graph from claims or edge lists."""
    from scigraft.files import check_destination
    from scigraft.graph import Graph
    from scigraft.progress import log
    from scigraft.tables import scan

    check_destination(out, overwrite, "graph")
    table = scan(files, columns=options.assignments(column), edges=True)
    graph = Graph.build(table, aliases=aliases, exclude=exclude or None)
    graph.save(out, overwrite)
    log.info("%s", table.tally)
    sizes = f"{len(graph.nodes):,} nodes, {len(graph.edges):,} edges"
    log.info("Wrote %s: %s, %s aliases.", out, sizes, f"{len(graph.synonyms.table):,}")


@graph_app.command()
def show(
    graph: options.GraphFolder,
    entity: Annotated[
        str | None, typer.Argument(metavar="ENTITY", help="A name, alias, CURIE or BEL term.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="How many lines to show in each list.")] = 20,
) -> None:
    """Summarise a graph, or list the claims about one entity."""
    from scigraft.graph import Graph
    from scigraft.graph.summary import describe_entity, describe_graph

    opened = Graph.load(graph)
    typer.echo(describe_entity(opened, entity, top) if entity else describe_graph(opened, top))
