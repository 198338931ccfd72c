"""The main job with default settings: build the graph, then train on `correct`.

    python benchmarks/training.py DATA OUT

It writes OUT/graph and OUT/model. Give that model to scoring.py for its accuracy and speed.
"""

import argparse
from pathlib import Path

from scoring import run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    given = parser.parse_args()
    claims, graph = given.data / "claims", given.out / "graph"
    commands = {
        graph: ("graph", "build", claims / "unlabelled.tsv", "--aliases", claims / "aliases.tsv"),
        given.out / "model": ("train", claims / "correct.train.tsv", "--graph", graph),
    }
    for folder, command in commands.items():
        done = run(*command, "-o", folder, "--overwrite")
        print(f"{folder.name}: {done.seconds:.1f} s, peak {done.megabytes:,.0f} MB", flush=True)


if __name__ == "__main__":
    main()
