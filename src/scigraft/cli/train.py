"""train and evaluate."""

from typing import Annotated

import typer

from scigraft.cli import options
from scigraft.cli.app import app


@app.command()
def train(
    files: options.Files,
    out: options.OutFolder,
    graph: options.GraphOption = None,
    method: Annotated[
        str | None,
        typer.Option(
            help="graft, stonkgs, eki, text, walks, transe, lexical, cbow, cnn or bilstm. "
            "By default claims get graft, pairs with a graph eki, and the rest text."
        ),
    ] = None,
    encoder: options.Encoder = None,
    base: options.Base = None,
    label: options.Label = None,
    epochs: options.Epochs = None,
    preset: options.Preset = None,
    setting: options.Settings = None,
    min_rows: Annotated[
        int, typer.Option(min=1, help="Leave out the labels that have fewer rows than this.")
    ] = 1,
    seed: options.Seed = 0,
    curations: options.Curations = None,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Train a model on labelled claims, sentence pairs or texts."""
    from scigraft import training
    from scigraft.files import check_destination, is_main_process
    from scigraft.progress import log
    from scigraft.tables import scan

    check_destination(out, overwrite, "model")
    table = scan(files, columns=options.assignments(column), label=label, curations=curations)
    settings = {"encoder": encoder, "epochs": epochs, "preset": preset}
    model = training.train(
        table,
        graph=graph,
        method=method,
        base=base,
        label=label,
        min_rows=min_rows,
        seed=seed,
        **{**settings, **options.settings(setting, training.train)},
    )
    if is_main_process():
        model.save(out, overwrite)
    log.info("%s\nValidation, %s.\nWrote %s.", table.tally, model.validation, out)


@app.command()
def evaluate(
    model: options.ModelFolder,
    files: options.Files,
    as_json: options.Json = False,
    label: options.Label = None,
    curations: options.Curations = None,
    column: options.Columns = None,
) -> None:
    """Measure a model on labelled rows."""
    import json
    from dataclasses import asdict

    from scigraft.model import load
    from scigraft.progress import log
    from scigraft.tables import scan

    opened = load(model)
    label = label or opened.label_column
    table = scan(files, columns=options.assignments(column), label=label, curations=curations)
    metrics = opened.evaluate(table)
    log.info("%s", table.tally)
    if as_json:
        typer.echo(json.dumps(asdict(metrics), indent=2))
        return
    typer.echo(f"{metrics}\n\n   rows  precision  recall     F1  label")
    for name, of in metrics.per_label.items():
        typer.echo(f"{of.rows:>7,}  {of.precision:9.3f}  {of.recall:6.3f}  {of.f1:5.3f}  {name}")
