"""node2vec against PecanPy and fastnode2vec: walks, edge list to vectors, and link prediction.

    python -m venv PEERS && PEERS/bin/pip install pecanpy fastnode2vec
    python benchmarks/node_vectors.py DATA PEERS/bin/python

Each tool runs in a process of its own, on the same edges, settings and threads. Imports are not
timed, nor is compilation that can be done beforehand. The peers' walks are timed in their
compiled loops, without the conversion to names that their public functions add.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

# The STonKGs paper's settings, at 128 dimensions.
DIMENSIONS, LENGTH, WALKS, WINDOW, NEGATIVES = 128, 127, 4, 3, 5
# p, q and the nodes in a walk. PecanPy needs minutes for long second-order walks.
WALK_KINDS = [(1.0, 1.0, LENGTH), (0.5, 2.0, 16)]
HELD_OUT = 0.1

# A tool takes the edge list and the threads. It returns a function that prepares walks
# for timing, and one that goes from the file to node names and their vectors.
Walker = Callable[[float, float, int], Callable[[], object]]
Tool = tuple[Walker, Callable[[Path], tuple[list[str], np.ndarray]]]


def scigraft(edges: Path, threads: int) -> Tool:
    from scigraft.graph import Graph
    from scigraft.graph.vectors import VectorSettings, embed_graph
    from scigraft.graph.walks import Neighbours, random_walks

    def walker(p: float, q: float, length: int) -> Callable[[], object]:
        graph = Graph.build(edges.with_suffix(".tsv"))
        links = Neighbours.from_edges(
            graph.edges["source"], graph.edges["target"], len(graph.nodes)
        )
        origins = np.tile(np.arange(len(links)), WALKS)
        return lambda: random_walks(links, origins, length, np.random.default_rng(0), p, q)

    def embed(file: Path) -> tuple[list[str], np.ndarray]:
        settings = VectorSettings(
            dimensions=DIMENSIONS,
            walk_length=LENGTH,
            walks_per_node=WALKS,
            window=WINDOW,
            negatives=NEGATIVES,
        )
        result = embed_graph(Graph.build(file.with_suffix(".tsv")), "node2vec", settings)
        return result.names.to_list(), np.array(result.vectors)

    return walker, embed


def pecanpy(edges: Path, threads: int) -> Tool:
    from numba_progress import ProgressBar
    from pecanpy.pecanpy import FirstOrderUnweighted, SparseOTF

    def walker(p: float, q: float, length: int) -> Callable[[], object]:
        graph = FirstOrderUnweighted() if p == q == 1 else SparseOTF(p=p, q=q)
        graph.read_edg(str(edges), weighted=False, directed=False)
        origins = np.tile(np.arange(graph.num_nodes, dtype=np.uint32), WALKS)
        steps = graph.get_has_nbrs(), graph.get_move_forward()

        def walk() -> object:
            with ProgressBar(total=len(origins), disable=True) as bar:
                started = time.perf_counter()
                graph._random_walks(len(origins), length - 1, 0, origins, *steps, bar)
                return time.perf_counter() - started

        return walk

    def embed(file: Path) -> tuple[list[str], np.ndarray]:
        graph = FirstOrderUnweighted(workers=threads, random_state=0)
        graph.read_edg(str(file), weighted=False, directed=False)
        # Its walk length counts steps, and its negatives are gensim's 5.
        return graph.nodes, graph.embed(DIMENSIONS, WALKS, LENGTH - 1, WINDOW)

    return walker, embed


def fastnode2vec(edges: Path, threads: int) -> Tool:
    import numba
    from fastnode2vec import Graph, Node2Vec
    from fastnode2vec.graph import _random_walk

    def read(file: Path) -> Graph:
        pairs = [line.split() for line in file.read_text().splitlines()]
        return Graph(pairs, directed=False, weighted=False, verbose=False)

    @numba.njit(parallel=True)
    def walk_all(starts: np.ndarray, links: np.ndarray, length: int, p: float, q: float) -> object:
        nodes = len(starts) - 1
        walks = np.empty((nodes * WALKS, length), np.int32)
        for row in numba.prange(len(walks)):
            walks[row] = _random_walk(starts, links, length, p, q, np.int64(row) % nodes)
        return walks

    def walker(p: float, q: float, length: int) -> Callable[[], object]:
        graph = read(edges)
        return lambda: walk_all(graph.indptr, graph.indices, length, p, q)

    def embed(file: Path) -> tuple[list[str], np.ndarray]:
        # With a seed it restarts its generator for every batch of walks, so it gets none.
        model = Node2Vec(
            read(file), DIMENSIONS, LENGTH, WINDOW, workers=threads, negative=NEGATIVES
        )
        model.train(WALKS, verbose=False)
        return list(map(str, model.wv.index_to_key)), model.wv.vectors

    return walker, embed


TOOLS = {tool.__name__: tool for tool in (scigraft, pecanpy, fastnode2vec)}


def measure(name: str, folder: Path, threads: int) -> None:
    """Run in the tool's own process: print its seconds and save its vectors."""
    walker, embed = TOOLS[name](folder / "edges.txt", threads)
    seconds = []
    for kind in WALK_KINDS:
        walk, timings = walker(*kind), []
        while len(timings) < 2 or (len(timings) < 6 and sum(timings) < 2):
            started = time.perf_counter()
            own_timing = walk()
            elapsed = time.perf_counter() - started
            timings.append(own_timing if isinstance(own_timing, float) else elapsed)
        seconds.append(min(timings))
    embed(folder / "warm_up.txt")
    started = time.perf_counter()
    names, vectors = embed(folder / "edges.txt")
    seconds.append(time.perf_counter() - started)
    table = np.zeros((1 + max(int(name[1:]) for name in names), DIMENSIONS), np.float32)
    table[[int(name[1:]) for name in names]] = vectors
    np.save(folder / f"{name}.npy", table)
    print(json.dumps(seconds))


def split_links(data: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Links to learn from, held-out links between their nodes, and as many unlinked pairs."""
    from scigraft.graph import Graph

    edges = Graph.build(data / "claims" / "unlabelled.tsv").edges
    links = np.unique(np.sort(np.stack([edges["source"], edges["target"]], 1)), axis=0)
    rng = np.random.default_rng(0)
    links = rng.permutation(links[links[:, 0] != links[:, 1]])
    held, kept = np.split(links, [int(HELD_OUT * len(links))])
    held = held[np.isin(held, kept).all(1)]
    known = set(map(tuple, links.tolist()))
    drawn = np.sort(rng.choice(np.unique(kept), (2 * len(held), 2))).tolist()
    unlinked = [pair for pair in drawn if pair[0] != pair[1] and tuple(pair) not in known]
    return kept, held, np.array(unlinked[: len(held)])


def link_auroc(vectors: np.ndarray, linked: np.ndarray, unlinked: np.ndarray) -> float:
    """node2vec's own test: a logistic regression on the product of two nodes' vectors."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score
    from sklearn.preprocessing import scale

    pairs = np.concatenate([linked, unlinked])
    products = scale((vectors[pairs[:, 0]] * vectors[pairs[:, 1]]).astype(float))
    labels = np.arange(len(pairs)) < len(linked)
    return cross_val_score(LogisticRegression(), products, labels, scoring="roc_auc").mean()


def write_links(links: np.ndarray, file: Path) -> None:
    lines = "".join(f"n{source}\tn{target}\n" for source, target in links.tolist())
    file.write_text(lines)
    file.with_suffix(".tsv").write_text("source\ttarget\n" + lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder that holds claims/unlabelled.tsv")
    parser.add_argument("peers", help="a Python interpreter with pecanpy and fastnode2vec")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    threads = str(arguments.threads)
    environment = os.environ | {"NUMBA_NUM_THREADS": threads, "POLARS_MAX_THREADS": threads}
    kept, held, unlinked = split_links(arguments.data)
    print(f"{len(np.unique(kept)):,} nodes, {len(kept):,} links, {len(held):,} held out")
    columns = [f"walks p={p:g} q={q:g}" for p, q, _ in WALK_KINDS] + ["to vectors", "link AUROC"]
    print(f"{threads + ' threads':16}" + "".join(f"{column:>18}" for column in columns))
    seconds = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_links(kept, folder / "edges.txt")
        write_links(kept[:50], folder / "warm_up.txt")
        for name in TOOLS:
            python = sys.executable if name == "scigraft" else arguments.peers
            command = [python, __file__, "--measure", name, scratch, threads]
            seconds[name] = json.loads(subprocess.check_output(command, env=environment))
            auroc = link_auroc(np.load(folder / f"{name}.npy"), held, unlinked)
            cells = "".join(f"{value:>16.3f} s" for value in seconds[name])
            print(f"{name:16}{cells}{auroc:>18.4f}", flush=True)
    ratios = np.minimum(seconds["pecanpy"], seconds["fastnode2vec"]) / seconds["scigraft"]
    print(f"{'best peer / ours':16}" + "".join(f"{ratio:>16.1f} x" for ratio in ratios))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2], Path(sys.argv[3]), int(sys.argv[4]))
    else:
        main()
