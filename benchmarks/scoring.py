"""Scoring speed on the CPU, from file to file, beside plain Transformers and STonKGs as published.

    python benchmarks/scoring.py DATA MODEL [--student SMALL] [--accuracy] [--memory]

Our times are whole `scigraft predict` commands on random claims of DATA/claims/unlabelled.tsv,
start-up included. The baselines get a sample of the same claims, and their start-up is left out.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import polars as pl

import scigraft

FULL_PRECISION_ROWS, TRANSFORMERS_ROWS, STONKGS_ROWS = 2000, 640, 12
MEMORY_ROWS = (50_000, 500_000)
TEST_FILES = ("correct.test.tsv", "correct.other_curators.tsv")


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: bytes


def run(*arguments: str | Path, full_precision: bool = False) -> Run:
    command = [sys.executable, "-m", "scigraft", *arguments]
    settings = {**os.environ, "SCIGRAFT_FULL_PRECISION": str(int(full_precision))}
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read().decode())
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Run(time.perf_counter() - start, peak, output)


def predict(model: Path, claims: pl.DataFrame, count: int, full_precision: bool = False) -> Run:
    """Score the first `count` claims, going round again if there are too few."""
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "claims.tsv"), Path(folder, "scored.tsv")
        with source.open("wb") as file:
            for start in range(0, count, len(claims)):
                claims.head(count - start).write_csv(file, separator="\t", include_header=not start)
        return run("predict", model, source, "-o", out, full_precision=full_precision)


def transformers_speed(model: scigraft.Model, claims: pl.DataFrame) -> float:
    """The same weights on the same texts, in float32 and unsorted batches of 32."""
    import torch

    texts = model.fitted.texts(model.ready(model.open(claims).collect())[0])
    network, tokens = model.fitted.reader.network.model.eval(), model.fitted.reader.tokens
    for part in (texts[:32], texts):
        start = time.perf_counter()
        for first in range(0, len(part), 32):
            batch = tokens(part[first : first + 32])
            arrays = batch.arrays(range(len(batch.lengths)))
            with torch.inference_mode():
                network(**{name: torch.from_numpy(array) for name, array in arrays.items()})
    speed = len(texts) / (time.perf_counter() - start)
    print(f"The encoder reads {tokens(texts).lengths.mean():.0f} tokens a row.")
    return speed


def stonkgs_speed() -> float:
    """BERT-base over 256 positions and then over 512, a row at a time, in float32."""
    import torch
    from transformers import BertConfig, BertModel

    bert = BertModel(BertConfig()).eval()
    for count in (1, STONKGS_ROWS):
        start = time.perf_counter()
        with torch.inference_mode():
            for positions in (256, 512) * count:
                bert(torch.randint(1000, (1, positions)))
    return STONKGS_ROWS / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--student", type=Path)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--accuracy", action="store_true", help="also score the test files")
    parser.add_argument("--memory", action="store_true", help="at 50,000 and 500,000 rows")
    given = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)

    folder = given.data / "claims"
    claims = pl.read_csv(folder / "unlabelled.tsv", separator="\t", infer_schema=False)
    claims = claims.sample(fraction=1, shuffle=True, seed=0)
    ways = {"model": (given.model, False), "model, full precision": (given.model, True)}
    if given.student:
        ways["student"] = (given.student, False)

    # Commands come first: a child's peak memory is never reported as less than its parent's.
    print(f"scigraft --help: {min(run('--help').seconds for _ in range(3)):.2f} s")
    print(
        f"Ten rows: {sorted(predict(given.model, claims, 10).seconds for _ in range(3))[1]:.2f} s"
    )
    speeds = {}
    for name, (model, full) in ways.items():
        count = min(given.rows, FULL_PRECISION_ROWS) if full else given.rows
        done = predict(model, claims, count, full)
        speeds[name] = count / done.seconds
        print(f"{name}: {count:,} rows in {done.seconds:.1f} s, peak {done.megabytes:,.0f} MB")
    for count in MEMORY_ROWS if given.memory else ():
        done = predict(given.student or given.model, claims, count)
        print(f"Memory: {count:,} rows in {done.seconds:.0f} s, peak {done.megabytes:,.0f} MB")
    for file in TEST_FILES if given.accuracy else ():
        for name, (model, full) in ways.items():
            done = run("evaluate", model, folder / file, "--json", full_precision=full)
            scores = json.loads(done.output)
            print(f"{file}, {name}: AUROC {scores['auroc']:.4f}, ECE {scores['ece']:.4f}")

    model, sample = scigraft.load(given.model), claims.head(min(given.rows, TRANSFORMERS_ROWS))
    if not model.fitted.reader.uses_int8:
        print("int8 is NOT in use for this model on this machine.")
    plain, stonkgs = transformers_speed(model, sample), stonkgs_speed()
    speeds[f"Transformers ({len(sample)} rows)"] = plain
    speeds[f"STonKGs ({STONKGS_ROWS} rows)"] = stonkgs
    print(f"\n{'':<26}{'rows/s':>8}{'× Transformers':>16}{'× STonKGs':>11}")
    for name, speed in speeds.items():
        print(f"{name:<26}{speed:>8.1f}{speed / plain:>16.2f}{speed / stonkgs:>11.0f}")


if __name__ == "__main__":
    main()
