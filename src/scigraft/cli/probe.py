"""scigraft probe"""

from typing import Annotated

import typer

from scigraft.cli import options
from scigraft.cli.app import app


@app.command()
def probe(
    files: options.Files,
    encoder: options.Encoder = None,
    sentences: Annotated[
        int | None, typer.Option(min=1, help="How many sentences with triples to learn.")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="The passes over them.")] = None,
    setting: options.Settings = None,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    column: options.Columns = None,
) -> None:
    """Measure how many of a corpus's triples an encoder can restore after training on it."""
    import json
    from dataclasses import asdict

    from scigraft.tables import scan
    from scigraft.workflows import probe as workflow

    table = scan(files, columns=options.assignments(column))
    settings = {"encoder": encoder, "sentences": sentences, "epochs": epochs}
    result = workflow.probe(
        table, seed=seed, **{**settings, **options.settings(setting, workflow.probe)}
    )
    typer.echo(json.dumps(asdict(result), indent=2) if as_json else result)
