"""The curator's loop: check, --precision, the review queue and the page's opening time.

    python benchmarks/curation.py DATA MODEL [--graph GRAPH] [--encoder NAME] [--smoke]

MODEL is the default model, trained on correct.train.tsv. `check` trains its own, on
error_type.train.tsv, with GRAPH and the encoder if given. --smoke only shows that the script runs:
it uses a few training rows and a tiny encoder.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import polars as pl
from playwright.sync_api import sync_playwright

import scigraft
from scigraft.model import UNKNOWN, Model
from scigraft.stats.metrics import auroc
from scigraft.workflows.check import check
from scigraft.workflows.review import Queue, review

PRECISION = 0.9
QUEUE_ROWS, PAGE_ROWS, OPENINGS, SMOKE_ROWS = 200, 10_000, 5, 250
TEST_FILES = ("correct.test.tsv", "correct.other_curators.tsv")
TINY_ENCODER = "google/bert_uncased_L-2_H-128_A-2"
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def measure_check(sample: Path, test: pl.DataFrame, scratch: Path, **training: Any) -> None:
    for run in ("first", "cached"):
        start = time.perf_counter()
        out, page = scratch / f"{run}.parquet", scratch / f"{run}.html"
        check(sample, out, review=page, **training)
        p = pl.read_parquet(out)["p_correct"]
        print(
            f"check on {sample.name}, {run} run: {time.perf_counter() - start:.0f} s, "
            f"{p.count()} of {len(p)} rows scored, {(p < 0.5).sum()} likely wrong"
        )
    check(test, scratch / "test.parquet", **training)
    scored = pl.read_parquet(scratch / "test.parquet").drop_nulls("p_correct")
    area = auroc((scored["label"] == "correct").to_numpy(), scored["p_correct"].to_numpy())
    print(f"check on {len(scored)} of the last file's {len(test)} rows: AUROC {area:.3f}")


def measure_model(model: Model, name: str, test: pl.DataFrame) -> None:
    table = scigraft.scan(test)
    queue = Queue(model, table, "wrong", QUEUE_ROWS)
    [batch] = table.batches(len(test))
    scores = model.score(batch.rows, precision=PRECISION)
    queue.add(batch, scores)

    answered = ~scores["prediction"].is_in([UNKNOWN, ""])
    right = (scores["prediction"] == test["label"]).filter(answered)
    print(
        f"{name}, --precision {PRECISION}: answered {len(right)} of {len(test)} "
        f"({len(right) / len(test):.1%}), precision {right.sum() / max(len(right), 1):.3f}"
    )
    first = (queue.held["row"].struct["label"] != "correct").sum()
    wrong = test["label"] != "correct"
    print(
        f"{name}: {first} errors among the first {QUEUE_ROWS} of the queue, and "
        f"{QUEUE_ROWS * wrong.sum() / len(test):.0f} expected at random ({wrong.sum()} in all)"
    )


def measure_page(model: Model, claims: pl.DataFrame, scratch: Path) -> None:
    if not (chromium := shutil.which("chromium")):
        print("The page was not timed: chromium is not on the PATH.")
        return
    page = review(model, claims, scratch / "page.html")
    seconds = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        for _ in range(OPENINGS):
            tab = browser.new_page()
            start = time.perf_counter()
            tab.goto(page.as_uri())
            tab.wait_for_selector("#card blockquote")
            tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            seconds.append(time.perf_counter() - start)
            tab.close()
    print(
        f"A page of {len(claims):,} claims, {page.stat().st_size / 1e6:.1f} MB, is drawn in "
        f"{statistics.median(seconds):.2f} s (median of {OPENINGS}; slowest {max(seconds):.2f} s)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--graph", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--smoke", action="store_true")
    options = parser.parse_args()
    claims, model = options.data / "claims", scigraft.load(options.model)

    labelled = scigraft.read(claims / "error_type.train.tsv")
    pool = scigraft.read(claims / "unlabelled.tsv").sample(PAGE_ROWS, seed=0)
    if options.smoke:
        labelled, pool = labelled.head(SMOKE_ROWS), pool.head(SMOKE_ROWS)
        tests = {"training rows": scigraft.read(claims / "correct.train.tsv").head(SMOKE_ROWS)}
    else:
        tests = {name: scigraft.read(claims / name) for name in TEST_FILES}

    with tempfile.TemporaryDirectory() as folder:
        os.environ["SCIGRAFT_CACHE"] = folder
        for name, test in tests.items():
            measure_model(model, name, test)
        measure_page(model, pool, Path(folder))
        measure_check(
            options.data / "samples" / "indra_statements.json",
            list(tests.values())[-1],
            Path(folder),
            labelled=labelled,
            aliases=claims / "aliases.tsv",
            graph=options.graph,
            encoder=TINY_ENCODER if options.smoke else options.encoder,
        )


if __name__ == "__main__":
    main()
