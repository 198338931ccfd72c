"""predict and embed."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from scigraft.cli import options
from scigraft.cli.app import app

Resume = Annotated[bool, options.flag("--resume", "Finish a run that was stopped or killed.")]


@app.command()
def predict(
    model: options.ModelFolder,
    files: options.Files,
    out: options.OutTable = None,
    by: Annotated[
        Literal["evidence", "statement"],
        typer.Option(help="Write a row for each input row, or pool each statement's evidence."),
    ] = "evidence",
    precision: Annotated[
        float | None,
        typer.Option(
            metavar="P", help="Answer 'unknown' unless answers this sure are right this often."
        ),
    ] = None,
    explain: Annotated[bool, options.flag("--explain", "Add what each score rests on.")] = False,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
    resume: Resume = False,
    ray: options.Ray = None,
) -> None:
    """Score claims, sentence pairs or texts with a trained model."""
    from scigraft.progress import log
    from scigraft.tables import scan
    from scigraft.workflows.scoring import predict_file

    table = scan(files, columns=options.assignments(column))
    summary = predict_file(
        model,
        table,
        out,
        by=by,
        precision=precision,
        explain=explain,
        overwrite=overwrite,
        resume=resume,
        ray=ray,
    )
    log.info("%s\nScored %s%s", table.tally, summary, f"\nWrote {out}." if out else "")


@app.command()
def embed(
    model: options.ModelFolder,
    files: options.Files,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="A .parquet or .npy file to write.")
    ],
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
    resume: Resume = False,
    ray: options.Ray = None,
) -> None:
    """Write the model's vector for each row."""
    from scigraft.progress import log
    from scigraft.tables import scan
    from scigraft.workflows.scoring import embed_file

    table = scan(files, columns=options.assignments(column))
    summary = embed_file(model, table, out, overwrite=overwrite, resume=resume, ray=ray)
    log.info("%s\nEmbedded %s\nWrote %s.", table.tally, summary, out)
