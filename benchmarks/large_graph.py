"""Time and peak memory of `graph build` and the walks, on a graph of the STonKGs paper's size.

    python benchmarks/large_graph.py [--scale 0.1]

The claims are generated, with a few very busy nodes as in real graphs. At full size their file
takes about 2 GB of the temporary folder.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from pathlib import Path

NODES, EDGES = 175_000, 13_600_000
RELATIONS = ["Activation", "Inhibition", "Phosphorylation", "IncreaseAmount", "Complex"]
CLAIMS_IN_A_PAPER = 5
BATCH = 200_000

# The paper's walks: four from each node, of 127 nodes each.
WALK = """
import sys
import numpy as np
from scigraft.graph import Graph
from scigraft.graph.walks import Neighbours, random_walks

graph = Graph.load(sys.argv[1])
links = Neighbours.from_edges(graph.edges["source"], graph.edges["target"], len(graph.nodes))
origins = np.tile(np.arange(len(links)), 4)
random_walks(links, origins, 127, np.random.default_rng(0), *map(float, sys.argv[2:]))
"""


def generate(file: Path, nodes: int, edges: int) -> None:
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    with file.open("wb") as out:
        for first in range(0, edges, BATCH):
            rows = np.arange(first, min(first + BATCH, edges))
            source, target = (nodes * rng.random((2, len(rows))) ** 3).astype(np.int64)
            source = np.where(rows < nodes, rows, source)
            relation = pl.Series(RELATIONS).gather(rng.integers(len(RELATIONS), size=len(rows)))
            claims = pl.DataFrame({"row": rows, "a": source, "b": target, "relation": relation})
            sentence = "In experiment {}, G{} changed the activity of G{} in a dose-dependent way."
            claims.select(
                source=pl.format("p(HGNC:G{})", "a"),
                relation="relation",
                target=pl.format("p(HGNC:G{})", "b"),
                evidence=pl.format(sentence, "row", "a", "b"),
                pmid=10_000_000 + pl.col("row") // CLAIMS_IN_A_PAPER,
            ).write_csv(out, separator="\t", include_header=not first)


def report(step: str, *arguments: str) -> None:
    """Run Python with these arguments, and print the whole process's time and peak memory."""
    started = time.perf_counter()
    child = os.posix_spawn(sys.executable, [sys.executable, *arguments], os.environ)
    _, status, usage = os.wait4(child, 0)
    if status:
        sys.exit(f"{step} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{step:20}{time.perf_counter() - started:7.1f} s{peak / 1e9:7.2f} GB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--scale", type=float, default=1.0, help="a share of the paper's size")
    scale = parser.parse_args().scale
    nodes, edges = round(NODES * scale), round(EDGES * scale)
    with tempfile.TemporaryDirectory() as scratch:
        claims, graph = Path(scratch, "claims.tsv"), str(Path(scratch, "graph"))
        # A child's peak memory starts from its parent's, so this process has to stay small.
        writer = multiprocessing.Process(target=generate, args=(claims, nodes, edges))
        writer.start()
        writer.join()
        if writer.exitcode:
            sys.exit("The claims could not be written")
        print(f"{nodes:,} nodes, {edges:,} claims, {claims.stat().st_size / 1e9:.2f} GB of TSV")
        report("graph build", "-m", "scigraft", "graph", "build", str(claims), "-o", graph)
        report("walks, p=1 q=1", "-c", WALK, graph, "1", "1")
        report("walks, p=0.5 q=2", "-c", WALK, graph, "0.5", "2")


if __name__ == "__main__":
    main()
