"""The whole loop on a small bundled example: graph, training, scores and the review page."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.files import (
    MANIFEST,
    StrPath,
    check_destination,
    read_manifest,
    staged,
    write_manifest,
)
from scigraft.graph import Graph
from scigraft.progress import log
from scigraft.tables import write
from scigraft.training import train
from scigraft.workflows.review import review

FORMAT_VERSION = 1
EXAMPLE = Path(str(files(__name__) / "example"))
SETTINGS: dict[str, Any] = {"epochs": 5, "batch_size": 16}


def demo(
    folder: StrPath = "scigraft-demo", *, encoder: str | None = None, overwrite: bool = False
) -> pl.DataFrame:
    """Fill `folder` with the example and all that is made from it. Return the scored claims."""
    folder = check_destination(folder, overwrite=True, holds="demo")
    with staged(folder, overwrite or _is_untouched_demo(folder)) as draft:
        shutil.copytree(EXAMPLE, draft, copy_function=shutil.copyfile)
        log.info("The example is invented and model-labelled. It is no source of facts.")
        graph = Graph.build(draft / "known.tsv", aliases=draft / "aliases.tsv")
        graph.save(draft / "graph")
        model = train(draft / "labelled.tsv", graph=graph, encoder=encoder, **SETTINGS)
        model.save(draft / "model")
        scored = model.predict(draft / "new.tsv")
        write(scored, draft / "scored.tsv")
        review(model, draft / "new.tsv", draft / "review.html")
        write_manifest(draft, "demo", FORMAT_VERSION)
    return scored


def _is_untouched_demo(folder: Path) -> bool:
    """Whether replacing the folder would lose nothing but an earlier demo."""
    try:
        written = {*read_manifest(folder, "demo", FORMAT_VERSION)["files"], MANIFEST}
    except ScigraftError:
        return False
    finished = (folder / MANIFEST).stat().st_mtime
    return all(
        file.relative_to(folder).as_posix() in written and file.stat().st_mtime <= finished
        for file in folder.rglob("*")
        if file.is_file() and file.name != ".DS_Store"
    )
