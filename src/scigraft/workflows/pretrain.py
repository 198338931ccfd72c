"""Pre-training a STonKGs base on unlabelled claims."""

import time
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from scigraft.errors import ScigraftError
from scigraft.files import (
    StrPath,
    check_destination,
    is_main_process,
    read_manifest,
    reading_folder,
    staged,
    write_manifest,
)
from scigraft.graph import Graph
from scigraft.methods.stonkgs.base import FORMAT_VERSION, HOLDS, Base
from scigraft.methods.stonkgs.corpus import Corpus
from scigraft.methods.stonkgs.nodes import earlier_rows
from scigraft.methods.stonkgs.settings import PRETRAINING_PRESETS, Pretraining
from scigraft.methods.stonkgs.tasks import Score, measure, puzzle_batches, start_from_frequencies
from scigraft.neural.joint import JointPretrainer, pretraining_losses
from scigraft.neural.loop import Schedule, Trainer
from scigraft.progress import log, progress
from scigraft.settings import configure
from scigraft.tables import Source, scan
from scigraft.workflows.checkpoints import Checkpoints

USUAL_STEPS, MOST_EPOCHS = 2000, 10
BATCHES_IN_A_WINDOW = 32
ROWS_TO_COUNT = 8192
STEPS_BETWEEN_TIMINGS = 25
LOSS_LINES, MOST_STEPS_A_LINE = 20, 200

_HEADS = "heads.safetensors"
_TITLES = {"words": "masked words", "nodes": "masked nodes", "matching": "text-claim matching"}


@dataclass(frozen=True)
class Pretrained:
    """A base's folder, its steps in this run, and each task's score on held-out papers."""

    folder: Path
    steps: int
    held_out: dict[str, Score]

    def __fspath__(self) -> str:
        return str(self.folder)

    def __str__(self) -> str:
        return "\n".join(
            f"{_TITLES[task]}: {score.accuracy:.1%} of {score.count:,} right "
            f"(most frequent guess {score.most_frequent:.1%})"
            for task, score in self.held_out.items()
        )


def pretrain(
    source: Source,
    *,
    graph: Graph | StrPath,
    out: StrPath,
    base: StrPath | None = None,
    exclude: Source | None = None,
    seed: int = 0,
    overwrite: bool = False,
    **settings: Any,
) -> Pretrained:
    """Pre-train on claims and write a base to `out`. The same call resumes an interrupted run.

    `base` is an earlier base to go on from, and `exclude` holds labelled rows whose papers and
    sentences are left out. Other keywords, such as `preset`, `steps` and `minutes`, are settings.
    """
    out = check_destination(out, overwrite, HOLDS)
    earlier = None if base is None else Path(base)
    configured, opened = _configured(settings, earlier), Graph.load(graph)
    corpus = Corpus(scan(source), exclude)
    log.info("%s", corpus.table.tally)
    if exclude is not None:
        _warn_if_graph_holds(opened, exclude)
    return _Run(corpus, opened, earlier, configured, seed, out, overwrite).finish()


class _Run:
    def __init__(
        self,
        corpus: Corpus,
        graph: Graph,
        earlier: Path | None,
        settings: Pretraining,
        seed: int,
        out: Path,
        overwrite: bool,
    ) -> None:
        self.corpus, self.settings, self.out, self.overwrite = corpus, settings, out, overwrite
        torch.manual_seed(seed)
        if earlier is None:
            self.base = Base.start(settings.shape, graph, settings.dropout)
            self.network = JointPretrainer(self.base.network, settings.train_outputs)
            sample = next(corpus.windows(ROWS_TO_COUNT, ROWS_TO_COUNT, 0, seed))
            start_from_frequencies(self.network, self.base, sample)
        else:
            self.base, self.network = _continued(earlier, graph, settings)
        per_epoch = -(-corpus.size // settings.batch_size)
        steps = settings.steps or min(USUAL_STEPS, MOST_EPOCHS * per_epoch)
        warmup = int(steps * settings.warmup_share)
        schedule = Schedule(steps, settings.learning_rate, warmup, settings.weight_decay)
        self.steps, self.trainer = steps, Trainer(self.network, schedule, seed)

        vectors = self.base.vectors
        run = {
            **asdict(replace(settings, minutes=0, keep_every=0, save_minutes=0)),
            "seed": seed,
            "claims": corpus.digest,
            "graph": blake2b(vectors.walks.tobytes() + vectors.vectors[0].tobytes()).hexdigest(),
            "base": earlier and str(earlier.expanduser().resolve()),
        }
        self.checkpoints = Checkpoints(out, run, overwrite)
        self.seconds = self.checkpoints.restore(self.trainer)

    def finish(self) -> Pretrained:
        log.info(
            "Pre-training on %s claims, less the papers of %s that are held out.",
            f"{self.corpus.size:,}",
            f"{len(self.corpus.held_out):,}",
        )
        self._train()
        result = self._write(self.out, self.overwrite)
        if is_main_process():
            self.checkpoints.clear()
        self.trainer.accelerator.wait_for_everyone()
        return result

    def _train(self) -> None:
        trainer, settings, size = self.trainer, self.settings, self.settings.batch_size
        windows = self.corpus.windows(
            BATCHES_IN_A_WINDOW * size, settings.buffer_size, self.steps * size, trainer.seed
        )
        batches = puzzle_batches(self.base, windows, trainer, size, settings.mismatches)
        report = _LossReport(trainer)
        saved = time.monotonic()
        started = saved - self.seconds
        self._keep_to_time(self.seconds)
        with (
            progress("Pre-training", self.steps - trainer.step) as advance,
            closing(trainer.run(batches, pretraining_losses)) as run,
        ):
            for losses in run:
                advance()
                report.add(losses)
                if trainer.step % STEPS_BETWEEN_TIMINGS == 0:
                    self._keep_to_time(trainer.agreed(time.monotonic() - started))
                keep = settings.keep_every and trainer.step % settings.keep_every == 0
                if keep:
                    self._write(self.checkpoints.kept(trainer.step), overwrite=True)
                due = keep or time.monotonic() - saved >= 60 * settings.save_minutes
                if due and is_main_process():
                    trainer.check_finite()
                    self.checkpoints.save(trainer, time.monotonic() - started)
                    saved = time.monotonic()

    def _keep_to_time(self, seconds: float) -> None:
        """Shorten the schedule, so that the learning rate reaches zero as the time runs out."""
        if self.settings.minutes and seconds:
            steps = min(self.steps, int(self.trainer.step * 60 * self.settings.minutes / seconds))
            warmup = int(steps * self.settings.warmup_share)
            self.trainer.schedule = replace(self.trainer.schedule, steps=steps, warmup_steps=warmup)

    def _write(self, folder: Path, overwrite: bool) -> Pretrained:
        scores = measure(
            self.network, self.base, self.corpus.held_out, self.settings.mismatches > 0
        )
        result = Pretrained(folder, self.trainer.step, scores)
        if is_main_process():
            with staged(folder, overwrite) as draft:
                draft.mkdir()
                self.base.write(draft, edges=True)
                heads = self.network.heads.named_parameters()
                save_file({n: p.data for n, p in heads if p.requires_grad}, draft / _HEADS)
                write_manifest(
                    draft,
                    HOLDS,
                    FORMAT_VERSION,
                    settings=asdict(self.settings),
                    seed=self.trainer.seed,
                    steps=result.steps,
                    held_out={task: asdict(score) for task, score in scores.items()},
                )
        log.info("After %s steps, on held-out papers:\n%s\nWrote %s.", result.steps, result, folder)
        return result


class _LossReport:
    """Logs each task's mean loss since the line before."""

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        self._recent: list[dict[str, torch.Tensor]] = []

    def add(self, losses: dict[str, torch.Tensor]) -> None:
        self._recent.append(losses)
        trainer, recent, last = self._trainer, self._recent, self._trainer.schedule.steps
        if len(recent) >= min(last / LOSS_LINES, MOST_STEPS_A_LINE) or trainer.step in (1, last):
            means = {t: trainer.agreed(sum(r[t] for r in recent) / len(recent)) for t in losses}
            shown = ", ".join(f"{task} {mean:.3f}" for task, mean in means.items())
            log.info("Step %s, losses: %s", f"{trainer.step:,}", shown)
            recent.clear()


def _configured(changes: dict[str, Any], earlier: Path | None) -> Pretraining:
    if earlier is None:
        return configure(Pretraining, changes, PRETRAINING_PRESETS, "pretrain")
    before = read_manifest(earlier, HOLDS, FORMAT_VERSION)["settings"] | {"minutes": 0.0}
    shape = asdict(Pretraining(**before).shape)
    presets = {
        "small": before,
        "paper": PRETRAINING_PRESETS["paper"] | {"encoder": shape["encoder"]},
    }
    settings = configure(Pretraining, changes, presets, "pretrain")
    for name, value in shape.items():
        if getattr(settings, name) != value:
            raise ScigraftError(f"{earlier} has {name}={value}, which --from cannot change.")
    return settings


def _continued(folder: Path, graph: Graph, settings: Pretraining) -> tuple[Base, JointPretrainer]:
    """An earlier base on this graph, with each node's output row moved to its new number."""
    old = Base.load(folder, settings.dropout)
    base = old.on_graph(graph)
    network = JointPretrainer(base.network, settings.train_outputs)
    with reading_folder(folder, HOLDS):
        stored = load_file(folder.expanduser() / _HEADS)
    rows = torch.tensor(
        [*earlier_rows(graph.nodes["id"], old.graph.nodes["id"]), len(old.graph.nodes)]
    )
    heads = network.heads.state_dict()
    heads["nodes.bias"].fill_(stored["nodes.bias"].median())
    for name, value in stored.items():
        if name in ("nodes.weight", "nodes.bias"):
            heads[name][rows >= 0] = value[rows[rows >= 0]]
        else:
            heads[name].copy_(value)
    log.info("Going on from %s, with %s new nodes.", folder, f"{int((rows < 0).sum()):,}")
    return base, network


def _warn_if_graph_holds(graph: Graph, exclude: Source) -> None:
    if graph.holds(scan(exclude).collect()).any():
        log.warning("The graph holds excluded papers. Build it with --exclude as well.")
