"""From labelled rows to a model."""

import reprlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from scigraft.errors import ScigraftError
from scigraft.files import StrPath
from scigraft.graph import Graph
from scigraft.methods import default_method, method_named
from scigraft.methods.base import Job, Method
from scigraft.model import Model, check_labelled, obstacles, prepare, without_relation
from scigraft.progress import log
from scigraft.settings import configure
from scigraft.stats.calibration import fit_temperature, softmax
from scigraft.stats.splits import validation_split
from scigraft.tables import Kind, Source, Table, merge_label_spellings, scan

MOST_LABELS = 1000


def train(
    source: Source,
    *,
    graph: Graph | StrPath | None = None,
    method: str | None = None,
    base: StrPath | None = None,
    label: str | None = None,
    min_rows: int = 1,
    seed: int = 0,
    **settings: Any,
) -> Model:
    """Train on labelled claims, sentence pairs or texts.

    Papers are held out for early stopping and calibration. `base` is a pre-trained folder for
    `stonkgs`. Labels with fewer than `min_rows` rows are left out. Other keywords, such as
    `encoder`, `epochs` and `preset`, are the method's settings.
    """
    table = scan(source, label=label)
    name = method or default_method(table.kind, graph is not None)
    chosen = method_named(name)
    configured: Any = configure(chosen.Settings, settings, chosen.presets, f"The method {name}")
    check_inputs(name, table.kind, graph is not None, base is not None)
    opened = None if graph is None or chosen.graph_use == "none" else Graph.load(graph)

    rows = _without_rare_labels(labelled_rows(table, chosen, prepared=True), min_rows)
    labels = _labels(rows, table.name)
    rows = rows.with_columns(y=pl.col("label").cast(pl.Enum(labels)).to_physical().cast(pl.Int64))
    uses_relation = table.kind == "claim" and relation_is_usable(rows)
    rows = rows if uses_relation else without_relation(rows)
    training, validation = (rows[part] for part in validation_split(rows, seed))
    log.info(
        "Training %s on %s rows, with %s held out for validation.",
        name,
        f"{len(training):,}",
        f"{len(validation):,}",
    )

    folder = None if base is None else Path(base)
    job = Job(table.kind, labels, training, validation, opened, folder, seed)
    fitted = chosen.fit(job, configured)
    logits = fitted.held_out_logits
    logits = fitted.score(validation).logits if logits is None else logits
    truth = validation["y"].to_numpy()
    temperature = fit_temperature(logits, truth)
    return Model(
        method=name,
        kind=table.kind,
        labels=labels,
        settings=asdict(configured),
        seed=seed,
        uses_relation=uses_relation,
        temperature=temperature,
        held_out=(truth, softmax(logits / temperature)),
        fitted=fitted,
        label_column=label,
    )


def check_inputs(name: str, kind: Kind, has_graph: bool, has_base: bool) -> None:
    """Refuse a method that cannot use what it is given."""
    method = method_named(name)
    if kind not in method.kinds:
        raise ScigraftError(f"The method {name} takes {' or '.join(method.kinds)}s, not {kind}s.")
    if method.graph_use == "required" and not has_graph:
        raise ScigraftError(f"The method {name} needs a graph. Pass one with --graph.")
    if has_base and not method.takes_base:
        raise ScigraftError(
            f"The method {name} has no pre-trained base. Leave out --from, or choose stonkgs."
        )
    if method.graph_use == "none" and has_graph:
        log.info("The method %s makes no use of the graph.", name)


def labelled_rows(table: Table, method: type[Method], *, prepared: bool = False) -> pl.DataFrame:
    """The rows that can be learned from, as read or else prepared. The rest are counted aloud."""
    check_labelled(table)
    rows = table.collect()
    cleaned = prepare(rows)
    reasons = pl.select(
        pl.when(rows["label"] == "").then(pl.lit("no label")).otherwise(obstacles(cleaned, method))
    ).to_series()
    for reason, count in reasons.filter(reasons != "").value_counts(sort=True).iter_rows():
        log.warning("Left out %s of %s rows: %s.", f"{count:,}", f"{len(rows):,}", reason)
    rows = (cleaned if prepared else rows).filter(reasons == "")
    if rows.is_empty():
        raise ScigraftError(f"{table.name} has no complete, labelled row.")
    return rows.with_columns(label=merge_label_spellings(rows["label"]))


def _without_rare_labels(rows: pl.DataFrame, min_rows: int) -> pl.DataFrame:
    common = pl.len().over("label") >= min_rows
    if len(rare := rows.filter(~common)["label"]) == len(rows):
        raise ScigraftError(f"No label has {min_rows:,} rows. Lower --min-rows.")
    if len(rare):
        names = ", ".join(rare.unique().sort())
        log.warning("Left out %s rows with a rare label: %s.", f"{len(rare):,}", names)
    return rows.filter(common)


def _labels(rows: pl.DataFrame, name: str) -> list[str]:
    counts = dict(rows["label"].value_counts().sort("label").iter_rows())
    if len(counts) == 1:
        raise ScigraftError(f"Every label in {name} is '{min(counts)}'. Training needs two labels.")
    if len(counts) > MOST_LABELS:
        raise ScigraftError(
            f"{name} has {len(counts):,} different labels, and the limit is {MOST_LABELS:,}. "
            "Is --label the right column?"
        )
    if single := [label for label, count in counts.items() if count == 1]:
        shown = ", ".join(map(reprlib.repr, single[:5]))
        more = f" and {len(single) - 5} more" if len(single) > 5 else ""
        advice = "Add some, or leave such labels out with --min-rows 2."
        if len(single) > 0.9 * len(rows):
            advice = "Is --label the right column?"
        raise ScigraftError(
            f"In {name}, only one row has the label {shown}{more}. "
            f"Each label needs two rows. {advice}"
        )
    return list(counts)


def relation_is_usable(rows: pl.DataFrame) -> bool:
    if (rows["relation"] == "").all():
        return False
    # A relation that occurs once agrees with its label trivially.
    repeated = rows.filter(pl.len().over("relation") > 1)
    mistakes = sum(map(_minority, repeated.select("relation", "y").partition_by("relation")))
    if 2 * len(repeated) > len(rows) and mistakes < 0.02 * _minority(repeated):
        log.warning(
            "The relation gives the label away in these rows, so the model will not see it."
        )
        return False
    return True


def _minority(rows: pl.DataFrame) -> int:
    """How many rows do not have the commonest label."""
    return len(rows) - int(np.bincount(rows["y"].to_numpy()).max(initial=0))
