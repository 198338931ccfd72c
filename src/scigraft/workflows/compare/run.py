"""Train the cells that are missing, and report on all of them."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from scigraft.errors import ScigraftError
from scigraft.files import StrPath, check_destination, staged
from scigraft.graph import Graph
from scigraft.graph.shuffle import shuffled
from scigraft.graph.vectors import embed_graph
from scigraft.progress import log
from scigraft.stats.splits import Split
from scigraft.tables import Source
from scigraft.training import train
from scigraft.workflows.compare.cells import Cell, cell_folder, cell_names, chosen_vectors
from scigraft.workflows.compare.checks import check_trainable
from scigraft.workflows.compare.design import ALL, Design
from scigraft.workflows.compare.page import render_page
from scigraft.workflows.compare.shortcuts import shortcut
from scigraft.workflows.compare.summary import Comparison, entry_of, measure_subsets, pooled
from scigraft.workflows.compare.variants import SHORTCUTS, Variant, variants_of
from scigraft.workflows.compare.verdict import cautions_of, leaks_of, verdict_of

DECIDING_METRICS = ("weighted_f1", "macro_f1", "accuracy", "auroc")
ROWS_AT_ONCE = 4096


def compare(
    source: Source,
    methods: str | Sequence[str],
    out: StrPath,
    *,
    test: Source | Mapping[str, Source] | None = None,
    graph: Graph | StrPath | None = None,
    base: StrPath | None = None,
    label: str | None = None,
    controls: str | Sequence[str] | None = None,
    split: Split = "papers",
    folds: int = 5,
    max_rows: int | None = None,
    metric: str | None = None,
    seed: int = 0,
    overwrite: bool = False,
    **settings: Any,
) -> Comparison:
    """Train and score methods and controls on the same folds, or on `test`.

    A method is a name with optional settings, such as "eki:events=5". `test` may map names to
    several sources, which are also reported apart. Other keywords, such as `encoder`, go to every
    method that has that setting. `out` gets the report, and keeps finished cells for later calls.
    """
    design = Design.of(
        source, test, label=label, split=split, folds=folds, max_rows=max_rows, seed=seed
    )
    metric = _deciding_metric(metric, design)
    variants = variants_of(design, methods, controls, graph, base, settings)
    names = cell_names(design, variants, seed)
    folder = cell_folder(Path(out).expanduser())
    files = {variant: [folder / name for name in names[variant]] for variant in names}
    _fill(design, variants, files, seed, overwrite)

    comparison = _summarise(design, variants, files, metric, seed)
    for ending, text in (("json", comparison.to_json()), ("html", render_page(comparison))):
        with staged(folder.parent / f"comparison.{ending}", overwrite=True) as draft:
            draft.write_text(text, encoding="utf-8")
    return comparison


def _deciding_metric(metric: str | None, design: Design) -> str:
    tested_labels = design.tested["label"].n_unique()
    if metric is None:
        return "auroc" if len(design.labels) == tested_labels == 2 else "macro_f1"
    if metric not in DECIDING_METRICS:
        raise ScigraftError(f"The metric is one of {', '.join(DECIDING_METRICS)}, not '{metric}'.")
    if metric == "auroc" and tested_labels == 1:
        raise ScigraftError("Every test row has the same label, so AUROC is undefined.")
    return metric


def _fill(
    design: Design,
    variants: list[Variant],
    files: Mapping[str, list[Path]],
    seed: int,
    overwrite: bool,
) -> None:
    @cache
    def control_graph(graph: Graph) -> Graph:
        control = shuffled(graph, seed)
        for method, settings in chosen_vectors(graph).items():
            embed_graph(control, method, settings)
        return control

    count = len(design.folds)
    cells = {files[v.name][fold]: (v, fold) for fold in range(count) for v in variants}
    missing = {file: cell for file, cell in cells.items() if overwrite or not file.exists()}
    check_trainable(design, [variant for variant, _ in missing.values()])
    check_destination(next(iter(cells)), overwrite=True)
    log.info("%s\n%d of %d cells are already done.", design, len(cells) - len(missing), len(cells))
    for number, (file, (variant, fold)) in enumerate(missing.items(), 1):
        # Another process may have got there first.
        if overwrite or not file.exists():
            log.info("Cell %d of %d: %s, fold %d.", number, len(missing), variant.name, fold + 1)
            _train_cell(design, fold, variant, control_graph, seed).save(file)


def _train_cell(
    design: Design, fold: int, variant: Variant, control: Callable[[Graph], Graph], seed: int
) -> Cell:
    (training, test), labels = design.fold(fold), design.labels
    graph = control(variant.graph) if variant.shuffled and variant.graph else variant.graph
    started = perf_counter()
    if variant.method in SHORTCUTS:
        found = shortcut(variant.method, training, design.codes(training), test, len(labels))
        return Cell(found, 0.0, perf_counter() - started)
    model = train(
        training,
        method=variant.method,
        graph=graph,
        base=variant.base,
        seed=seed,
        **variant.settings,
    )
    trained = perf_counter()
    unlabelled = test.with_columns(label=np.full(len(test), ""))
    scored = [model.probabilities(rows) for rows in unlabelled.iter_slices(ROWS_AT_ONCE)]
    # A label that this fold did not train on is never predicted.
    found = np.zeros((len(test), len(labels)))
    found[:, [labels.index(label) for label in model.labels]] = np.concatenate(scored)
    return Cell(found, trained - started, perf_counter() - trained)


def _summarise(
    design: Design,
    variants: list[Variant],
    files: Mapping[str, list[Path]],
    metric: str,
    seed: int,
) -> Comparison:
    entries, probabilities = {}, {}
    for variant in variants:
        cells = {file.name: Cell.load(file) for file in files[variant.name]}
        twins = (v.name for v in variants if v != variant and v == variant.on_shuffled_graph())
        entries[variant.name] = entry_of(design, variant, next(twins, None), cells)
        probabilities[variant.name] = pooled(list(cells.values()))
    contrasts = [(name, e.shuffled_control) for name, e in entries.items() if e.shuffled_control]
    first, *others = entries
    contrasts += [(name, first) for name in others if name not in dict(contrasts).values()]
    subsets = measure_subsets(design, probabilities, list(dict.fromkeys(contrasts)), seed)
    leaks = leaks_of(design, variants)
    return Comparison(
        verdict=verdict_of(entries, subsets, metric, leaks),
        cautions=cautions_of(design, entries, subsets[ALL], metric, leaks),
        protocol=str(design),
        split=design.split,
        metric=metric,
        labels=design.labels,
        entries=entries,
        subsets=subsets,
    )
