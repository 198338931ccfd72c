"""scigraft pretrain"""

from pathlib import Path
from typing import Annotated

import typer

from scigraft.cli import options
from scigraft.cli.app import app


@app.command()
def pretrain(
    files: options.Files,
    graph: Annotated[Path, typer.Option("--graph", metavar="GRAPH", help="A graph folder.")],
    out: options.OutFolder,
    preset: options.Preset = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Optimisation steps.")] = None,
    minutes: Annotated[
        float | None, typer.Option(min=0, help="Take fewer steps if need be, to train this long.")
    ] = None,
    base: Annotated[
        Path | None, typer.Option("--from", metavar="BASE", help="An earlier base to go on from.")
    ] = None,
    keep_every: Annotated[
        int | None, typer.Option(min=0, metavar="STEPS", help="Keep a base this often on the way.")
    ] = None,
    encoder: options.Encoder = None,
    exclude: options.Exclude = None,
    setting: options.Settings = None,
    seed: options.Seed = 0,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Pre-train a base for stonkgs on unlabelled claims. The same command resumes a broken run."""
    from scigraft.tables import scan
    from scigraft.workflows.pretrain import pretrain

    settings = {
        "preset": preset,
        "steps": steps,
        "minutes": minutes,
        "keep_every": keep_every,
        "encoder": encoder,
    }
    pretrain(
        scan(files, columns=options.assignments(column)),
        graph=graph,
        out=out,
        base=base,
        exclude=exclude or None,
        seed=seed,
        overwrite=overwrite,
        **{**settings, **options.settings(setting, pretrain)},
    )
