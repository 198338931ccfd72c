"""graph extract and graph search."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from scigraft.cli import options
from scigraft.cli.app import graph_app
from scigraft.errors import ScigraftError


@graph_app.command()
def extract(
    files: options.Files,
    out: options.OutFolder,
    triples: Annotated[
        Path | None, typer.Option(metavar="OUT", help="Also write the triples as a claim table.")
    ] = None,
    raw: Annotated[
        bool, options.flag("--raw", "Turn the filters off and keep each sentence's wording.")
    ] = False,
    min_count: Annotated[
        int, typer.Option(min=1, help="Keep the entities of at least this many sentences.")
    ] = 2,
    parser: Annotated[
        str, typer.Option(metavar="NAME", help="An installed spaCy pipeline, or its folder.")
    ] = "en_core_web_sm",
    processes: Annotated[
        int | None, typer.Option(min=1, help="How many to parse with.", show_default="every core")
    ] = None,
    ray: options.Ray = None,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Extract a graph from papers, without labels."""
    from scigraft.files import check_destination
    from scigraft.progress import log
    from scigraft.tables import scan
    from scigraft.workflows.cluster import ray_mapper
    from scigraft.workflows.extract import extract_graph

    if triples and triples.expanduser().resolve().is_relative_to(out.expanduser().resolve()):
        raise ScigraftError(f"{triples} lies in the graph's folder. Give --triples another place.")
    check_destination(out, overwrite, "graph")
    table = scan(files, columns=options.assignments(column))
    with ray_mapper(ray) if ray else nullcontext() as map_batches:
        graph = extract_graph(
            table,
            parser=parser,
            raw=raw,
            min_count=min_count,
            triples=triples,
            overwrite=overwrite,
            processes=processes,
            map_batches=map_batches,
        )
    graph.save(out, overwrite)
    log.info("Wrote %s: %s nodes, %s edges.", out, f"{len(graph.nodes):,}", f"{len(graph.edges):,}")


@graph_app.command()
def search(
    graph: options.GraphFolder,
    text: Annotated[
        str, typer.Argument(metavar="TEXT", help="Words or a sentence; no character is special.")
    ],
    top: Annotated[int, typer.Option(min=1, help="How many triples to show.")] = 10,
    out: options.OutTable = None,
    overwrite: options.Overwrite = False,
) -> None:
    """List the triples that best match a text, by BM25."""
    from scigraft.graph.search import search as search_graph
    from scigraft.progress import log
    from scigraft.tables import writer

    with writer(out, overwrite=overwrite) as output:
        output.write(found := search_graph(graph, text, top))
    if found.is_empty():
        log.info("No triple shares a word with that text.")
