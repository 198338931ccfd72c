"""scigraft compare"""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from scigraft.cli import options
from scigraft.cli.app import app


@app.command()
def compare(
    files: options.Files,
    methods: Annotated[
        str,
        typer.Option(
            metavar="A,B",
            help="Methods, each with optional settings: text,eki:events=5:epochs=2. "
            "The others are measured against the first.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(
            "--out", "-o", metavar="DIR", help="The folder for the report and finished cells."
        ),
    ],
    test: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Test on this file, not on folds. May be repeated."),
    ] = None,
    graph: options.GraphOption = None,
    split: Annotated[
        Literal["papers", "pairs", "rows"],
        typer.Option(help="What is new in the test rows: papers, also entity pairs, or just rows."),
    ] = "papers",
    folds: Annotated[int, typer.Option(min=2, help="The number of folds.")] = 5,
    controls: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="majority, names, reader, belief, shuffled or none. By default, all that apply.",
        ),
    ] = None,
    metric: Annotated[
        str | None,
        typer.Option(
            help="What the verdict rests on: auroc (the default for two labels), macro_f1 "
            "(for more), weighted_f1 or accuracy."
        ),
    ] = None,
    max_rows: Annotated[
        int | None, typer.Option(min=1, help="Train every method on the same sample of rows.")
    ] = None,
    encoder: options.Encoder = None,
    base: options.Base = None,
    epochs: options.Epochs = None,
    label: options.Label = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    curations: options.Curations = None,
    column: options.Columns = None,
    overwrite: Annotated[bool, options.flag("--overwrite", "Train finished cells again.")] = False,
) -> None:
    """Compare methods and controls on the same rows, and say whether the graph helped."""
    from scigraft.progress import log
    from scigraft.tables import scan
    from scigraft.workflows.compare import run
    from scigraft.workflows.compare.terminal import render_text

    reading: dict[str, Any] = {
        "columns": options.assignments(column),
        "label": label,
        "curations": curations,
    }
    table = scan(files, **reading)
    tests = {str(file): scan(file, **reading) for file in test or []}
    comparison = run.compare(
        table,
        methods,
        out,
        test=tests,
        graph=graph,
        base=base,
        controls=controls,
        split=split,
        folds=folds,
        max_rows=max_rows,
        metric=metric,
        seed=seed,
        overwrite=overwrite,
        encoder=encoder,
        epochs=epochs,
    )
    typer.echo(comparison.to_json().rstrip() if as_json else render_text(comparison))
    for read in (table, *tests.values()):
        log.info("%s: %s", read.name, read.tally)
    log.info("Wrote %s and comparison.json.", out / "comparison.html")
