"""distill."""

from pathlib import Path
from typing import Annotated

import typer

from scigraft.cli import options
from scigraft.cli.app import app


@app.command()
def distill(
    model: options.ModelFolder,
    files: options.Files,
    out: options.OutFolder,
    rows: Annotated[
        int | None, typer.Option(min=1, help="The most rows to learn from; 30,000 by default.")
    ] = None,
    layers: Annotated[
        int | None, typer.Option(min=1, help="The student's layers; two fifths by default.")
    ] = None,
    validation: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Labelled rows, new to MODEL, to validate the student."),
    ] = None,
    setting: options.Settings = None,
    seed: options.Seed = 0,
    column: options.Columns = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make a smaller, faster model from a trained one and unlabelled rows."""
    from scigraft.files import check_destination, is_main_process
    from scigraft.model import load
    from scigraft.progress import log
    from scigraft.tables import scan
    from scigraft.workflows import distill as workflow

    check_destination(out, overwrite, "model")
    teacher, columns = load(model), options.assignments(column)
    table = scan(files, columns=columns)
    labelled = validation and scan(validation, columns=columns, label=teacher.label_column)
    settings = {"rows": rows, "layers": layers, **options.settings(setting, workflow.distill)}
    student = workflow.distill(teacher, table, validation=labelled, seed=seed, **settings)
    if is_main_process():
        student.save(out, overwrite)
    scores = (
        f"Validation, {student.validation}."
        if validation
        else "Its validation scores, which --precision relies on, are still the teacher's. "
        "Pass --validation FILE for its own."
    )
    log.info("%s\nWrote %s.\n%s", table.tally, out, scores)
