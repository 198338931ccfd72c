"""STonKGs on real claims, in parts that run separately.

    python benchmarks/stonkgs.py DATA pretrain --base BASE [--graph GRAPH] [--minutes N]
    python benchmarks/stonkgs.py DATA finetune --base BASE [--seeds N]
    python benchmarks/stonkgs.py DATA paper

pretrain  the small preset on claims/unlabelled.tsv, scored on held-out papers; writes BASE
finetune  BASE on `correct` and `polarity`, beside the same network with no pre-training
paper     the paper preset: its shapes, a real step, padding, and memory at 175,000 nodes
"""

import argparse
import logging
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from gpu_pretraining import Scale, both_batches, ours

import scigraft
from scigraft.methods.stonkgs.base import Base
from scigraft.neural.joint import JointClassifier, pretraining_losses
from scigraft.neural.loop import Schedule, Trainer
from scigraft.workflows.pretrain import pretrain

PAPER_ENCODER = "google-bert/bert-base-cased"


def small_pretraining(claims: Path, base: Path, graph: Path | None, minutes: float | None) -> None:
    rows, started = claims / "unlabelled.tsv", time.perf_counter()
    opened = graph or scigraft.Graph.build(rows, aliases=claims / "aliases.tsv")
    result = pretrain(rows, graph=opened, out=base, minutes=minutes, overwrite=True)
    print(f"{result.steps:,} steps, {(time.perf_counter() - started) / 60:.1f} minutes in all")
    print(result)


def fine_tuning(claims: Path, base: Path, seeds: int, scored: str) -> None:
    print(f"task      pre-trained  seed  {scored} accuracy, weighted F1, AUROC  seconds")
    for task in ("correct", "polarity"):
        for seed in range(seeds):
            for pretrained in (True, False):
                started, rows = time.perf_counter(), claims / f"{task}.train.tsv"
                model = scigraft.train(
                    rows, method="stonkgs", base=base, seed=seed, pretrained=pretrained
                )
                test = claims / f"{task}.test.tsv"
                found = model.evaluate(test) if scored == "test" else model.validation
                print(
                    f"{task:<9} {pretrained!s:<12} {seed:<5} {found.accuracy:.3f}  "
                    f"{found.weighted_f1:.3f}  {found.auroc:.3f}  "
                    f"{time.perf_counter() - started:.0f}",
                    flush=True,
                )


def paper_step(claims: Path) -> None:
    """A few rows and their own small graph: the network's size does not depend on them."""
    rows = scigraft.read(claims / "unlabelled.tsv").sample(40, seed=0)
    graph, started = scigraft.Graph.build(rows), time.perf_counter()
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder) / "base"
        pretrain(rows, graph=graph, out=out, preset="paper", encoder=PAPER_ENCODER, steps=1)
        print(f"pretrain --preset paper --steps 1: {time.perf_counter() - started:.0f} seconds")
        base = Base.load(out)
        joint = base.network
        print(f"{joint.sizes}, node vectors of {base.vectors.dimensions} dimensions")
        own = {n: p for n, p in joint.named_parameters() if not n.startswith("encoder.")}
        print(f"joint Transformer: {sum(p.numel() for p in own.values()):,} parameters")

        torch.manual_seed(0)
        before = Base.start(base.shape, graph).network.state_dict()
        moves = {
            n: float((p.detach() - before[n]).abs().max()) for n, p in joint.named_parameters()
        }
        moved = {name for name, move in moves.items() if move}
        print(
            f"the step moved {len(moved & own.keys())} of its {len(own)} tensors, by at most "
            f"{max(moves.values()):.1e}, and {len(moved - own.keys())} of the language model's"
        )

        encoded, network = base.encode(rows.head(2)), JointClassifier(joint, 2).eval()
        words, real = encoded.words(np.arange(2))
        spare = ((0, 0), (0, joint.sizes.word_positions - words.shape[1]))
        padded = base.batch(encoded, np.pad(words, spare), np.pad(real, spare), encoded.nodes)
        with torch.no_grad():
            alone = [network(**base.examples(encoded).collate(np.array([row]))) for row in (0, 1)]
            gap = (network(**padded) - torch.cat(alone)).abs().max()
        print(f"logits padded to 512 positions and with no padding differ by at most {gap:.1e}")


def paper_memory() -> None:
    scale = Scale()
    trainer = Trainer(ours(scale), Schedule(1, 1e-4), seed=0)
    (losses,) = trainer.run(both_batches(scale, 8, 1)[0], pretraining_losses)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    print(
        f"one step of 8 random rows at {scale.nodes:,} nodes: node loss {losses['nodes']:.1f}, "
        f"peak memory of this whole process {peak / 2**30:.1f} GiB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds claims/")
    parser.add_argument("part", choices=["pretrain", "finetune", "paper"])
    parser.add_argument("--base", type=Path, help="where the small base is kept")
    parser.add_argument("--graph", type=Path, help="the graph of unlabelled.tsv, if already built")
    parser.add_argument("--minutes", type=float, help="a limit on pre-training")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--score", choices=["test", "validation"], default="test")
    arguments = parser.parse_args()
    if arguments.part != "paper" and not arguments.base:
        parser.error(f"{arguments.part} needs --base")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("scigraft").setLevel(logging.INFO)
    claims = arguments.data / "claims"
    if arguments.part == "pretrain":
        small_pretraining(claims, arguments.base, arguments.graph, arguments.minutes)
    elif arguments.part == "finetune":
        fine_tuning(claims, arguments.base, arguments.seeds, arguments.score)
    else:
        paper_step(claims)
        paper_memory()


if __name__ == "__main__":
    main()
