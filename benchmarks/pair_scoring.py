"""How fast `eki` scores sentence pairs, parsing and retrieval included, beside `text`.

    python benchmarks/pair_scoring.py DATA [--graph GRAPH]

Speed does not depend on the weights, so each model has one pass over a few pairs.
"""

import argparse
import time
from pathlib import Path

import scigraft

TRAINING_ROWS, SCORED_ROWS = 250, 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--graph", type=Path, help="the training pairs' graph, if already made")
    given = parser.parse_args()
    files = [given.data / "pairs" / f"{name}.train.jsonl" for name in ("derived", "scinli")]
    graph = given.graph or scigraft.extract_graph(files)
    pairs = scigraft.read(files).sample(TRAINING_ROWS + SCORED_ROWS, shuffle=True, seed=0)

    speeds = {}
    for method in ("text", "eki"):
        model = scigraft.train(pairs.head(TRAINING_ROWS), method=method, graph=graph, epochs=1)
        start = time.perf_counter()
        model.predict(pairs.tail(SCORED_ROWS))
        speeds[method] = SCORED_ROWS / (time.perf_counter() - start)
        print(f"{method}: {speeds[method]:.0f} rows a second, int8 {model.fitted.reader.uses_int8}")
    print(f"eki runs at {speeds['eki'] / speeds['text']:.2f} of text's speed")


if __name__ == "__main__":
    main()
