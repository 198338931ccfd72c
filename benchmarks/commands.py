"""Time every command, through the command line and the library, at two sizes ten times apart.

    python benchmarks/commands.py DATA [--only NAME]

Each run is a new process, so its time includes start-up. Peak memory is that of its largest
process. The encoder is tiny, which leaves the cost of everything around it in plain view.
`data get` is left out, since it would time the network.
"""

import argparse
import csv
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from itertools import islice, product
from pathlib import Path
from string import Formatter

ENCODER = "google/bert_uncased_L-2_H-128_A-2"
# The smaller size of each input. Papers are JSON Lines, and the rest are TSV.
SMALL = {"claims": 10_000, "unscored": 1_000, "few": 100, "labelled": 150, "papers": 3}
SCALES = (1, 10)
# Names that stand for another case's output, with its scale if that is fixed.
PRODUCTS = {
    "graph": ("graph build", None),
    "vectors": ("graph embed", None),
    "triples": ("graph extract", None),
    "model": ("train", 10),
}


@dataclass(frozen=True)
class Case:
    """A command and the same work in Python. {names} are paths, and `size` is the input's name."""

    size: str | None
    arguments: str
    code: str
    suffix: str = ""


def using(module: str, call: str) -> str:
    return f"from scigraft.{module} import {call.partition('(')[0]}; {call}"


CASES = {
    "demo": Case(
        None,
        "-o {out} --encoder {encoder}",
        using("workflows.demo", "demo({out}, encoder={encoder})"),
    ),
    "convert": Case(
        "claims", "{claims} -o {out}", using("tables", "convert({claims}, {out})"), ".parquet"
    ),
    "graph build": Case(
        "claims",
        "{claims} --aliases {aliases} -o {out}",
        "scigraft.Graph.build({claims}, aliases={aliases}).save({out})",
    ),
    "graph embed": Case("claims", "{copy}", using("graph.vectors", "embed_graph({copy})")),
    "graph show": Case(
        "claims",
        "{graph}",
        using("graph.summary", "describe_graph(scigraft.Graph.load({graph}), 20)"),
    ),
    "graph extract": Case(
        "papers",
        "{papers} -o {out}",
        using("workflows.extract", "extract_graph({papers}).save({out})"),
    ),
    "graph search": Case(
        "papers",
        "{triples} 'language model'",
        using("graph.search", "search({triples}, 'language model')"),
    ),
    "pairs": Case(
        "papers",
        "{papers} -o {out}",
        using("workflows.pairs", "write_pairs({papers}, {out})"),
        ".jsonl",
    ),
    "pretrain": Case(
        "few",
        "{few} --graph {vectors} --encoder {encoder} --steps {steps} -o {out}",
        using(
            "workflows.pretrain",
            "pretrain({few}, graph={vectors}, encoder={encoder}, steps={steps}, out={out})",
        ),
    ),
    "train": Case(
        "labelled",
        "{labelled} --graph {graph} --encoder {encoder} --epochs 1 -o {out}",
        "scigraft.train({labelled}, graph={graph}, encoder={encoder}, epochs=1).save({out})",
    ),
    "predict": Case(
        "unscored",
        "{model} {unscored} -o {out}",
        using("workflows.scoring", "predict_file({model}, {unscored}, {out})"),
        ".tsv",
    ),
    "evaluate": Case(
        "labelled", "{model} {labelled}", "scigraft.load({model}).evaluate({labelled})"
    ),
    "embed": Case(
        "few",
        "{model} {few} -o {out}",
        using("workflows.scoring", "embed_file({model}, {few}, {out})"),
        ".parquet",
    ),
    "review": Case(
        "few",
        "{model} {few} -o {out}",
        using("workflows.review", "review({model}, {few}, {out})"),
        ".html",
    ),
    "compare": Case(
        "labelled",
        "{labelled} --methods lexical -o {out}",
        using("workflows.compare.run", "compare({labelled}, 'lexical', {out})"),
    ),
    "distill": Case(
        "labelled",
        "{model} {labelled} --set epochs=1 -o {out}",
        using("workflows.distill", "distill({model}, {labelled}, epochs=1).save({out})"),
    ),
    # Its first run trains a model, which is what `train` times. These are later runs.
    "check": Case(
        "few",
        "{few} --labelled {curated} --aliases {aliases} --encoder {encoder} -o {out}",
        using(
            "workflows.check",
            "check({few}, {out}, labelled={curated}, aliases={aliases}, encoder={encoder})",
        ),
        ".tsv",
    ),
    "probe": Case(
        "papers",
        "{papers} --encoder {encoder} --sentences {sentences} --epochs 1",
        using(
            "workflows.probe", "probe({papers}, encoder={encoder}, sentences={sentences}, epochs=1)"
        ),
    ),
    "data list": Case(
        None, "", "import scigraft.workflows.datasets as d; list(map(d.cached_paths, d.DATASETS))"
    ),
}


class Bench:
    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder

    def measure(self, name: str, scale: int, way: str) -> tuple[float, float]:
        """Seconds and peak megabytes."""
        case, out = CASES[name], self.output(name, scale, way)
        template = case.arguments if way == "cli" else case.code
        fields = [field for _, field, _, _ in Formatter().parse(template) if field]
        values = {field: self.value(field, scale, out) for field in fields}
        if way == "cli":
            words = [word.format_map(values) for word in shlex.split(f"{name} {template}")]
            return self.run(["-m", "scigraft", *words])
        literals = {field: repr(value) for field, value in values.items()}
        return self.run(["-c", f"import scigraft; {template.format_map(literals)}"])

    def output(self, name: str, scale: int, way: str) -> Path:
        return self.folder / f"{name}-{scale}-{way}{CASES[name].suffix}"

    def value(self, field: str, scale: int, out: Path) -> str | int:
        if field in PRODUCTS:
            name, fixed = PRODUCTS[field]
            made = self.output(name, fixed or scale, "cli")
            if not made.exists():
                self.measure(name, fixed or scale, "cli")
            return str(made)
        if field in SMALL:
            return str(self.sample(field, SMALL[field] * scale))
        if field == "copy":
            return str(shutil.copytree(str(self.value("graph", scale, out)), out))
        if field == "curated":
            return str(self.sample("labelled", SMALL["labelled"]))
        aliases = str(self.data / "claims" / "aliases.tsv")
        plain: dict[str, str | int] = {"out": str(out), "encoder": ENCODER, "aliases": aliases}
        return (plain | {"steps": 3 * scale, "sentences": 20 * scale})[field]

    def sample(self, kind: str, count: int) -> Path:
        """Streamed, since a child's peak memory counts this process's too."""
        path = self.folder / f"{kind}-{count}.{'jsonl' if kind == 'papers' else 'tsv'}"
        if path.exists():
            return path
        if kind == "papers":
            with (self.data / "corpus" / "acl_papers.jsonl").open("rb") as papers:
                path.write_bytes(b"".join(islice(papers, count)))
            return path
        name = "correct.train.tsv" if kind == "labelled" else "unlabelled.tsv"
        with (
            (self.data / "claims" / name).open(encoding="utf-8", newline="") as source,
            path.open("w", encoding="utf-8", newline="") as target,
        ):
            total = sum(1 for _ in csv.reader(source, "excel-tab"))
            chosen = {0, *random.Random(0).sample(range(1, total), count)}
            source.seek(0)
            rows = enumerate(csv.reader(source, "excel-tab"))
            csv.writer(target, "excel-tab").writerows(row for n, row in rows if n in chosen)
        return path

    def run(self, arguments: list[str]) -> tuple[float, float]:
        environment = os.environ | {"SCIGRAFT_CACHE": str(self.folder / "cache")}
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            with subprocess.Popen(
                [sys.executable, *arguments], stdout=subprocess.DEVNULL, stderr=log, env=environment
            ) as process:
                _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            if status:
                log.seek(0)
                raise RuntimeError(f"{shlex.join(arguments)} failed:\n{log.read()[-2000:]}")
        return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", action="append", choices=CASES, metavar="NAME")
    options = parser.parse_args()
    print("| command | input | CLI, s | library, s | CLI, MB | library, MB |")
    print("|---|---|--:|--:|--:|--:|")
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.data.resolve(), Path(folder))
        # In this order, a command is timed before another needs its output.
        names = [name for name in CASES if name in (options.only or CASES)]
        for name, scale in product(names, SCALES):
            size = CASES[name].size
            if size is None and scale > 1:
                continue
            unit = "papers" if size == "papers" else "claims"
            row = f"| {name} | {f'{SMALL[size] * scale:,} {unit}' if size else 'its own'} |"
            try:
                if name == "check" and scale == 1:
                    bench.measure(name, scale, "cli")
                    bench.output(name, scale, "cli").unlink()
                cli, library = (bench.measure(name, scale, way) for way in ("cli", "library"))
                row += f" {cli[0]:.1f} | {library[0]:.1f} | {cli[1]:,.0f} | {library[1]:,.0f} |"
            except RuntimeError as error:
                print(error, file=sys.stderr)
                row, failed = f"{row} failed | | | |", True
            print(row, flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
