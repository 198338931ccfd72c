"""The tables of docs/results.md, from `scigraft compare` with the given test files and one seed.

    python benchmarks/results.py DATA OUT --jobs 2

OUT/prepared holds graphs, node vectors and bases, OUT/cells one comparison for each job, and
OUT/logs each job's messages. Whatever is there is reused: delete a folder to have it made again.
The tables, OUT/results.md and OUT/results.json, need only DATA and OUT/cells.
"""

import argparse
import json
import logging
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from dataclasses import asdict, dataclass, field, fields
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import polars as pl

import scigraft
from scigraft.graph.vectors import embed_graph
from scigraft.methods import method_named
from scigraft.progress import log
from scigraft.workflows.compare import compare
from scigraft.workflows.compare.cells import Cell
from scigraft.workflows.compare.design import ALL, SEEN, UNSEEN, Design
from scigraft.workflows.compare.summary import METRIC_NAMES, Subset, measure_subsets

TASKS = (
    "correct", "error_type", "correct_bel", "polarity", "interaction",
    "cell_line", "disease", "location", "species",
)  # fmt: skip
WITHOUT_RELATION = ("polarity", "interaction")
TASK_METHODS = ("lexical", "text", "walks", "transe", "stonkgs", "graft")
MINILM, TINY = "sentence-transformers/all-MiniLM-L6-v2", "google/bert_uncased_L-2_H-128_A-2"
TEST, OTHER_CURATORS, NEW_GRAPH = "test file", "other curators", "conib_adnp.bel"
SHORT_STEPS = 600
SHORT_BASES: dict[str, dict[str, Any]] = {
    "stonkgs, short": {},
    "stonkgs, short, no matching loss": {"mismatches": 0},
    "stonkgs, short, TransE": {"vectors": "transe"},
}
# The rate was chosen on the validation rows of `error_type` and of the pairs.
SMALL_ENCODER: dict[str, Any] = {"encoder": MINILM, "learning_rate": 1.5e-4}
SMALL_RUN = SMALL_ENCODER | {"epochs": 2}
EKI, SHUFFLED_EKI = "eki, 10 events", "eki, shuffled graph"
EKI_VARIANTS = {
    "eki, triples appended": "eki:fusion=appended",
    "eki, no events": "eki:fusion=cls",
    "eki, 1 event": "eki:events=1",
    "eki, 5 events": "eki:events=5",
    EKI: "eki",
    SHUFFLED_EKI: "eki:shuffled=true",
}
WIDER_EKI, SHUFFLED_GRAFT = "eki, graph with the test sentences", "graft, shuffled graph"
PAIR_METHODS = {"lexical": 30, "cbow": 40, "cnn": 50, "bilstm": 60, "text": 90, "eki": 240}
THREAD_LIMITS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "NUMBA_NUM", "RAYON_NUM", "POLARS_MAX")


@dataclass(frozen=True)
class Setup:
    """Where things lie, and each study's rows. A study is a task, "few pairs" or "pairs"."""

    data: Path
    out: Path
    smoke: bool

    def prepared(self, name: str) -> Path:
        return self.out / "prepared" / slug(name)

    def comparison(self, study: str, name: str) -> Path:
        return self.out / "cells" / slug(study) / slug(name) / "comparison.json"

    def unlabelled(self) -> pl.DataFrame:
        rows = self.read("claims/unlabelled.tsv")
        return rows.sample(1500, seed=0) if self.smoke else rows

    def new_graph(self) -> pl.DataFrame:
        return self.read(f"samples/{NEW_GRAPH}").with_columns(label="species")

    def read(self, file: str) -> pl.DataFrame:
        return scigraft.scan(self.data / file).collect()

    def rows(self, study: str) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
        """The training rows, and the rows of each test file."""
        if study in TASKS:
            training = self.read(f"claims/{study}.train.tsv")
            tests = {TEST: self.read(f"claims/{study}.test.tsv")}
        else:
            derived = self.read("pairs/derived.train.jsonl")
            derived = derived.sample(2000, seed=0) if study == "few pairs" else derived
            training = pl.concat([derived, self.read("pairs/scinli.train.jsonl")])
            tests = {TEST: self.read("pairs/scinli.dev.jsonl")}
        if study == "correct":
            tests[OTHER_CURATORS] = self.read("claims/correct.other_curators.tsv")
        if study == "species":
            tests[NEW_GRAPH] = self.new_graph()
        if self.smoke:
            sample = training.sample(160, shuffle=True, seed=0)
            return sample[:130], {name: sample[130 + 15 * n :][:15] for n, name in enumerate(tests)}
        return training, tests


def slug(name: str) -> str:
    return "-".join(name.replace(",", "").lower().split())


# What the jobs do.


def build_claim_graph(setup: Setup) -> None:
    # The unlabelled claims hold the BEL file that the species model must never have seen.
    aliases = None if setup.smoke else setup.data / "claims/aliases.tsv"
    graph = scigraft.Graph.build(setup.unlabelled(), aliases=aliases, exclude=setup.new_graph())
    graph.save(setup.prepared("claim graph"))


def extract_pair_graph(setup: Setup, name: str, study: str, with_test: bool) -> None:
    from scigraft.workflows.extract import extract_graph

    design = Design.of(*setup.rows(study))
    rows = pl.concat(design.fold(0)[: 1 + with_test]).drop("label")
    extract_graph(rows, min_count=1 if setup.smoke else 2, processes=1).save(setup.prepared(name))


def pretrain_base(setup: Setup, name: str, settings: dict[str, Any]) -> None:
    from scigraft.workflows.pretrain import pretrain

    graph, out = setup.prepared("claim graph"), setup.prepared(name)
    settings = settings | ({"steps": 3} if setup.smoke else {})
    pretrain(setup.unlabelled(), graph=graph, out=out, exclude=setup.new_graph(), **settings)


def run_on_test(setup: Setup, study: str, name: str, spec: str, options: dict[str, Any]) -> None:
    if setup.smoke:
        takes = {f.name for f in fields(method_named(spec.partition(":")[0]).Settings)}
        options = options | {k: v for k, v in {"encoder": TINY, "epochs": 1}.items() if k in takes}
    training, tests = setup.rows(study)
    controls = None if spec == "lexical" else "none"
    out = setup.comparison(study, name).parent
    compare(training, [spec], out, test=tests, controls=controls, **options)


def run_on_folds(setup: Setup, task: str, split: Any) -> None:
    out = setup.comparison(f"{task} folds", split).parent
    folds = 2 if setup.smoke else 5
    compare(setup.rows(task)[0], "lexical", out, controls="none", split=split, folds=folds)


@dataclass(frozen=True, eq=False)
class Job:
    """`seconds` is a rough guess that only orders the jobs. `groups` are what --only selects."""

    name: str
    product: Path
    work: Callable[[], object]
    seconds: float
    groups: tuple[str, ...]
    needs: tuple["Job", ...] = ()


def all_jobs(setup: Setup) -> Iterator[Job]:
    def prerequisite(name: str, work: Callable[[], object], seconds: float) -> Job:
        return Job(name, setup.prepared(name), work, seconds, ("graphs",))

    claims = prerequisite("claim graph", partial(build_claim_graph, setup), 5)
    vectors = {
        kind: Job(
            kind,
            claims.product / kind,
            partial(embed_graph, claims.product, kind),
            20,
            ("graphs",),
            (claims,),
        )
        for kind in ("node2vec", "transe")
    }

    def base(name: str, seconds: float, **settings: Any) -> Job:
        work = partial(pretrain_base, setup, name, settings)
        needs = (vectors[settings.get("vectors", "node2vec")],)
        return Job(name, setup.prepared(name), work, seconds, ("bases",), needs)

    def pair_graph(name: str, study: str, with_test: bool, seconds: float) -> Job:
        work = partial(extract_pair_graph, setup, name, study, with_test)
        return prerequisite(name, work, seconds)

    def cell(
        study: str, name: str, spec: str, seconds: float, tables: str, *needs: Job, **options: Any
    ) -> Job:
        work = partial(run_on_test, setup, study, name, spec, options)
        product = setup.comparison(study, name)
        return Job(f"{study}: {name}", product, work, seconds, tuple(tables.split()), needs)

    default_base, graph = base("stonkgs", 200), claims.product
    yield from (claims, *vectors.values(), default_base)
    for task in TASKS:
        tables = "tasks species" if task == "species" else "tasks"
        and_graph = f"{tables} graph" if task == "correct" else tables
        and_variants = f"{tables} stonkgs" if task == "correct" else tables
        yield cell(task, "lexical", "lexical", 10, and_graph)
        yield cell(task, "text", "text:useful_steps=200", 25, tables, **SMALL_ENCODER)
        yield cell(task, "walks", "walks", 15, tables, vectors["node2vec"], graph=graph)
        if task not in WITHOUT_RELATION:
            yield cell(task, "transe", "transe", 15, tables, vectors["transe"], graph=graph)
        folder = default_base.product
        yield cell(task, "stonkgs", "stonkgs", 20, and_variants, default_base, base=folder)
        yield cell(task, "graft", "graft", 70, and_graph, claims, graph=graph)
        for split in ("papers", "rows"):
            product = setup.comparison(f"{task} folds", split)
            work = partial(run_on_folds, setup, task, split)
            yield Job(f"{task}: folds by {split}", product, work, 12, ("folds",))
    yield cell("correct", SHUFFLED_GRAFT, "graft:shuffled=true", 70, "graph", claims, graph=graph)

    for name, settings in SHORT_BASES.items():
        yield (short := base(f"{name} base", 100, steps=SHORT_STEPS, encoder=TINY, **settings))
        yield cell("correct", name, "stonkgs", 20, "stonkgs", short, base=short.product)

    few = pair_graph("few pairs graph", "few pairs", False, 30)
    wider = pair_graph("few pairs and test graph", "few pairs", True, 45)
    full = pair_graph("pairs graph", "pairs", False, 90)
    yield from (few, wider, full)
    yield cell("few pairs", "text", "text", 25, "eki", **SMALL_RUN)
    for name, spec in (*EKI_VARIANTS.items(), (WIDER_EKI, "eki")):
        own = wider if name == WIDER_EKI else few
        yield cell("few pairs", name, spec, 100, "eki", own, graph=own.product, **SMALL_RUN)
    for method, seconds in PAIR_METHODS.items():
        if method == "eki":
            yield cell("pairs", method, method, seconds, "pairs", full, graph=full.product)
        else:
            yield cell("pairs", method, method, seconds, "pairs")


# Running them.


def missing_jobs(wanted: list[Job]) -> list[Job]:
    """The jobs to run, those at the head of the longest chains first."""
    chains: dict[Job, float] = {}

    def visit(job: Job, after: float) -> None:
        if not job.product.exists():
            chains[job] = max(chains.get(job, 0), job.seconds + after)
            for need in job.needs:
                visit(need, chains[job])

    for job in wanted:
        visit(job, 0)
    return sorted(chains, key=lambda job: -chains[job])


def run_logged(work: Callable[[], object], file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    log.handlers, log.propagate = [logging.FileHandler(file, "w", encoding="utf-8")], False
    log.setLevel(logging.INFO)
    try:
        work()
    except Exception:
        log.exception("The job failed.")
        raise


def run_jobs(waiting: list[Job], workers: int, logs: Path) -> list[Job]:
    """Return the jobs that failed, or that needed one that did."""
    os.environ.update({f"{name}_THREADS": "1" for name in THREAD_LIMITS}, TTY_COMPATIBLE="0")
    # Each worker is a pool of its own, so one that dies takes no other job with it.
    new_worker = partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    idle = [new_worker() for _ in range(workers)]
    running: dict[Future[None], tuple[Job, ProcessPoolExecutor, float]] = {}
    failed, started = [], time.monotonic()
    while True:
        ready = [job for job in waiting if all(need.product.exists() for need in job.needs)]
        for job in ready[: len(idle)]:
            waiting.remove(job)
            worker, file = idle.pop(), logs / f"{slug(job.name.replace(':', ''))}.log"
            running[worker.submit(run_logged, job.work, file)] = job, worker, time.monotonic()
        if not running:
            break
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            job, worker, since = running.pop(future)
            now, error = time.monotonic(), future.exception()
            outcome = f"FAILED: {error!r}" if error else f"{now - since:.0f} s"
            print(f"[{now - started:4.0f} s] {job.name}, {outcome}", file=sys.stderr, flush=True)
            if error:
                failed.append(job)
                worker.shutdown(wait=False)
            idle.append(new_worker() if error else worker)
    for worker in idle:
        worker.shutdown(wait=False)
    return failed + waiting


# The tables. A cell is a number, an interval, text, or None where its job has not run.


@dataclass
class Table:
    title: str
    note: str
    header: list[str]
    rows: list[list[Any]] = field(default_factory=list)

    def __str__(self) -> str:
        def shown(cell: Any) -> str:
            return f"{cell:.3f}" if isinstance(cell, float) else "" if cell is None else str(cell)

        rule = ["---"] * len(self.header)
        lines = (f"| {' | '.join(map(shown, row))} |" for row in (self.header, rule, *self.rows))
        return f"## {self.title}\n\n{self.note}\n\n" + "\n".join(lines) + "\n"


class Study:
    """The finished cells of one study, scored together so that their differences are paired."""

    def __init__(
        self, setup: Setup, study: str, names: list[str], *contrasts: tuple[str, str]
    ) -> None:
        self.design, found = design_of(setup, study), {}
        for name in names:
            if (file := setup.comparison(study, name)).exists():
                entries = json.loads(file.read_bytes())["entries"]
                for title, entry in zip([name, *list(entries)[1:]], entries.values(), strict=True):
                    found[title] = Cell.load(
                        file.parent / "cells" / entry["cells"][0]
                    ).probabilities
        self.contrasts = [pair for pair in contrasts if set(pair) <= set(found)]
        self.subsets = measure_subsets(self.design, found, self.contrasts)

    def subset(self, name: str) -> Subset | None:
        return self.subsets.get(ALL if name == TEST and TEST not in self.subsets else name)

    def score(self, name: str, metric: str, on: str = TEST) -> float | None:
        subset = self.subset(on)
        return getattr(subset.scores[name], metric) if subset and name in subset.scores else None

    def gain(self, name: str, against: str, metric: str, on: str = TEST) -> Any:
        subset, is_known = self.subset(on), (name, against) in self.contrasts
        return subset.difference(name, against).get(metric) if subset and is_known else None

    def size(self, on: str = TEST) -> str:
        return f"{subset.rows if (subset := self.subset(on)) else 0:,}"

    @property
    def trained(self) -> str:
        return f"{len(self.design.folds[0][0]):,}"


@cache
def design_of(setup: Setup, study: str) -> Design:
    return Design.of(*setup.rows(study))


def task_tables(setup: Setup) -> Iterator[Table]:
    contrast = "graft", "lexical"
    studies = [Study(setup, task, list(TASK_METHODS), contrast) for task in TASKS]
    note = "All training rows. `text` is all-MiniLM-L6-v2, for about 200 steps at 0.00015."
    for metric in ("weighted_f1", "auroc"):
        header = ["task", "train / test", "majority", *TASK_METHODS, "graft minus lexical"]
        table = Table(f"The nine tasks: {METRIC_NAMES[metric]}", note, header)
        for task, study in zip(TASKS, studies, strict=True):
            scores = [study.score(name, metric) for name in ("majority label", *TASK_METHODS)]
            sizes = f"{study.trained} / {study.size()}"
            table.rows.append([task, sizes, *scores, study.gain(*contrast, metric)])
        yield table


def graph_tables(setup: Setup) -> Iterator[Table]:
    contrast = "graft", SHUFFLED_GRAFT
    study = Study(setup, "correct", [*contrast, "lexical"], contrast)
    names = [*contrast, "lexical", "names alone", "reader alone"]
    note = f"One model for each column, trained on {study.trained} rows of `correct`."
    for metric in ("auroc", "weighted_f1"):
        header = ["tested on", "rows", *names, "graft minus shuffled"]
        table = Table(f"Does the graph help graft? {METRIC_NAMES[metric]}", note, header)
        for file in (TEST, OTHER_CURATORS):
            for on in (file, f"{file}, {SEEN}", f"{file}, {UNSEEN}"):
                scores = [study.score(name, metric, on) for name in names]
                table.rows.append([on, study.size(on), *scores, study.gain(*contrast, metric, on)])
        yield table


def stonkgs_tables(setup: Setup) -> Iterator[Table]:
    names, short = ["stonkgs", *SHORT_BASES], next(iter(SHORT_BASES))
    study = Study(setup, "correct", names, *((name, short) for name in names if name != short))
    header = ["base", "weighted F1", "AUROC", "minus short, in AUROC", f"AUROC, {OTHER_CURATORS}"]
    note = f"On `correct`. Short bases have {SHORT_STEPS:,} steps and a two-layer language model."
    table = Table("STonKGs' variants", note, header)
    for name in names:
        scores = [study.score(name, metric) for metric in ("weighted_f1", "auroc")]
        travelled = study.score(name, "auroc", OTHER_CURATORS)
        table.rows.append([name, *scores, study.gain(name, short, "auroc"), travelled])
    yield table


def pair_tables(setup: Setup, name_of_study: str) -> Iterator[Table]:
    is_few = name_of_study == "few pairs"
    names = ["text", *EKI_VARIANTS, WIDER_EKI] if is_few else list(PAIR_METHODS)
    contrasts = [(name, "text") for name in names if name != "text"]
    study = Study(setup, name_of_study, names, *contrasts, (EKI, SHUFFLED_EKI))
    note = (
        f"{study.trained} training pairs, with a graph from their sentences and "
        f"{'all-MiniLM-L6-v2 for 2 epochs at 0.00015' if is_few else 'default settings'}. "
        f"Tested on {study.size()} of SciNLI's development pairs. They name no papers, so "
        "intervals resample sentences."
    )
    header = ["method", "macro F1", "accuracy", "minus text", *["minus shuffled"] * is_few]
    table = Table("EKI's variants" if is_few else "Sentence pairs", note, header)
    for name in names:
        scores = [study.score(name, metric) for metric in ("macro_f1", "accuracy")]
        gains = [study.gain(name, other, "macro_f1") for other in ("text", SHUFFLED_EKI)]
        table.rows.append([name, *scores, *gains[: 1 + is_few]])
    yield table


def fold_tables(setup: Setup) -> Iterator[Table]:
    note = "`lexical` on each training file: weighted F1, as the mean over five folds."
    table = Table("Folds by row", note, ["task", "by paper", "by row", "inflation"])
    for task in TASKS:
        files = [setup.comparison(f"{task} folds", split) for split in ("papers", "rows")]
        if all(file.exists() for file in files):
            entries = (json.loads(file.read_bytes())["entries"]["lexical"] for file in files)
            by_paper, by_row = (fmean(entry["weighted_f1_by_fold"]) for entry in entries)
            table.rows.append([task, by_paper, by_row, by_row - by_paper])
    yield table


def species_tables(setup: Setup) -> Iterator[Table]:
    study = Study(setup, "species", list(TASK_METHODS))
    human = setup.new_graph().filter(species="human")["evidence"]
    of_mice = human.str.contains(r"(?i)\bmice\b|\bmouse\b|Adnp\+/").sum()
    note = (
        f"The `species` models on the {study.size(NEW_GRAPH)} claims of `{NEW_GRAPH}`, against its "
        "own annotations. They come from one paper, which is kept out of the graph and the base."
        f" Of the {len(human)} marked human, {of_mice} name mice or a mouse genotype."
    )
    table = Table("Species in a new graph", note, ["method", "accuracy", "weighted F1", "AUROC"])
    for name in ("majority label", *TASK_METHODS):
        metrics = "accuracy", "weighted_f1", "auroc"
        table.rows.append([name, *(study.score(name, metric, NEW_GRAPH) for metric in metrics)])
    yield table


TABLES: dict[str, Callable[[Setup], Iterator[Table]]] = {
    "tasks": task_tables,
    "graph": graph_tables,
    "stonkgs": stonkgs_tables,
    "pairs": partial(pair_tables, name_of_study="pairs"),
    "eki": partial(pair_tables, name_of_study="few pairs"),
    "folds": fold_tables,
    "species": species_tables,
}


def write_tables(setup: Setup) -> str:
    tables = [table for make in TABLES.values() for table in make(setup)]
    warning = "A smoke run: its rows, encoders and steps are not the ones named below.\n\n"
    markdown = warning * setup.smoke + "\n".join(map(str, tables))
    setup.out.mkdir(parents=True, exist_ok=True)
    (setup.out / "results.md").write_text(markdown, encoding="utf-8")
    (setup.out / "results.json").write_text(json.dumps(list(map(asdict, tables)), indent=1) + "\n")
    return markdown


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--jobs", type=int, default=1, help="worker processes, of one thread each")
    parser.add_argument(
        "--only",
        action="append",
        choices=[*TABLES, "graphs", "bases"],
        help="one table's jobs, or only the graphs with their vectors, or the bases; repeatable",
    )
    parser.add_argument("--named", default="", help="only the jobs whose names match this pattern")
    parser.add_argument("--tables-only", action="store_true", help="train nothing")
    parser.add_argument(
        "--smoke",
        action="store_true",
        help="try every job in OUT/smoke, with a tiny encoder and a few training rows as tests",
    )
    given = parser.parse_args()
    out = given.out / "smoke" if given.smoke else given.out
    setup, failed = Setup(given.data.resolve(), out.resolve(), given.smoke), []
    if not given.tables_only:
        wanted = [job for job in all_jobs(setup) if set(job.groups) & set(given.only or TABLES)]
        wanted = [job for job in wanted if re.search(given.named, job.name)]
        failed = run_jobs(missing_jobs(wanted), given.jobs, setup.out / "logs")
    log.setLevel(logging.ERROR)
    print(write_tables(setup))
    if failed:
        sys.exit(f"Not done: {'; '.join(job.name for job in failed)}. See {setup.out / 'logs'}.")


if __name__ == "__main__":
    main()
