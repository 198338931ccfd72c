"""Arguments and options that several commands share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from scigraft.errors import ScigraftError


def flag(name: str, help: str, **more: Any) -> Any:
    """An option that takes no value. Without the empty metavar, --help shows one."""
    return typer.Option(name, metavar="", help=help, **more)


Files = Annotated[
    list[Path],
    typer.Argument(metavar="FILE", help="Files or folders in any readable format; - is stdin."),
]
ModelFolder = Annotated[Path, typer.Argument(metavar="MODEL", help="A folder written by train.")]
GraphFolder = Annotated[
    Path, typer.Argument(metavar="GRAPH", help="A folder from graph build or graph extract.")
]
OutFolder = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder to write.")]
OutTable = Annotated[
    Path | None,
    typer.Option(
        "--out",
        "-o",
        metavar="FILE",
        help="The file to write, in place of standard output. Its ending picks the format.",
    ),
]
Overwrite = Annotated[bool, flag("--overwrite", "Replace existing output.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="NAME=YOURS", help="Name a column, as in evidence=Quote."),
]
Label = Annotated[str | None, typer.Option(metavar="COLUMN", help="The column of labels.")]
Curations = Annotated[
    Path | None, typer.Option(metavar="FILE", help="INDRA curation records to join as labels.")
]
Exclude = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Leave out this file's papers and sentences."),
]
GraphOption = Annotated[
    Path | None,
    typer.Option("--graph", metavar="GRAPH", help="A folder from graph build or graph extract."),
]
Base = Annotated[
    Path | None, typer.Option("--from", metavar="BASE", help="A folder written by pretrain.")
]
Epochs = Annotated[int | None, typer.Option(min=1, help="The most passes to make.")]
Preset = Annotated[str | None, typer.Option(metavar="NAME", help="small (the default) or paper.")]
Encoder = Annotated[
    str | None, typer.Option(metavar="NAME", help="A Hugging Face model name or a local folder.")
]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The random seed.")]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="NAME=VALUE", help="Change a setting. A wrong name lists them all."
    ),
]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on this Ray cluster; 'local' starts one here."),
]
Json = Annotated[bool, flag("--json", "Print JSON.")]


def assignments(items: list[str] | None) -> dict[str, str]:
    """Parse repeated NAME=VALUE options."""
    for item in items or []:
        if "=" not in item:
            raise ScigraftError(f"Expected NAME=VALUE, but got '{item}'.")
    return dict(item.split("=", 1) for item in items or [])


def settings(items: list[str] | None, function: Callable[..., Any]) -> dict[str, Any]:
    """Parse --set, whose names go to `function` as keywords beside its own arguments."""
    chosen = assignments(items)
    for name in chosen.keys() & inspect.signature(function).parameters.keys():
        raise ScigraftError(f"There is no setting '{name}'. Look for its own option in --help.")
    return chosen
