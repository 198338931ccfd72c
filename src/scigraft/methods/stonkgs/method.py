"""Fine-tuning a base, and scoring with it."""

from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file

from scigraft.errors import ScigraftError
from scigraft.methods.base import Job, Method, Scores
from scigraft.methods.stonkgs.attention import LINKS, Attention, attention_by_row
from scigraft.methods.stonkgs.base import Base
from scigraft.methods.stonkgs.settings import (
    FINE_TUNING_PRESETS,
    PRETRAINING_PRESETS,
    FineTuning,
    Pretraining,
)
from scigraft.neural.classify import fit_classifier, infer
from scigraft.neural.joint import JointClassifier
from scigraft.settings import configure


class Stonkgs(Method):
    Settings = FineTuning
    presets = FINE_TUNING_PRESETS
    kinds = ("claim",)
    graph_use = "optional"
    takes_base = True

    def __init__(self, base: Base, labels: int) -> None:
        self.base, self.network = base, JointClassifier(base.network, labels)
        self.graph = base.graph

    @classmethod
    def fit(cls, job: Job, settings: FineTuning) -> Self:
        torch.manual_seed(job.seed)
        base = _starting_point(job, settings)
        if base.shape.vectors == "transe" and (job.train["relation"] == "").all():
            raise ScigraftError(
                "This base reads each claim's relation, and these rows have none, or one that "
                "gives the label away. Use a base pre-trained with vectors=node2vec."
            )
        base.network.encoder.requires_grad_(settings.train_encoder)
        self = cls(base, len(job.labels))
        training, validation = (
            (base.examples(base.encode(rows)), rows["y"].to_numpy())
            for rows in (job.train, job.validation)
        )
        fit_classifier(self.network, training, validation, settings, job.seed)
        return self

    def score(self, rows: pl.DataFrame) -> Scores:
        claims = self.base.encode(rows)
        return Scores(infer(self.network, self.base.examples(claims)), claims.notes)

    def embed(self, rows: pl.DataFrame) -> NDArray[np.float32]:
        return infer(self.base.network, self.base.examples(self.base.encode(rows)))

    def attention(self, rows: pl.DataFrame) -> list[Attention]:
        """The attention between each row's words and its nodes."""
        found = dict(attention_by_row(self.base, rows))
        return [found[row] for row in range(len(rows))]

    def explain(self, rows: pl.DataFrame) -> pl.DataFrame:
        links = {row: found.strongest() for row, found in attention_by_row(self.base, rows)}
        return pl.Series("attention", [links[row] for row in range(len(rows))], LINKS).to_frame()

    def save(self, folder: Path) -> None:
        self.base.write(folder, edges=False)
        save_file(self.network.head.state_dict(), folder / "head.safetensors")

    @classmethod
    def load(cls, folder: Path, settings: FineTuning) -> Self:
        head = load_file(folder / "head.safetensors")
        self = cls(Base.read(folder), len(head["bias"]))
        self.network.head.load_state_dict(head)
        return self


def _starting_point(job: Job, settings: FineTuning) -> Base:
    if job.base is None:
        if settings.pretrained or job.graph is None:
            raise ScigraftError(
                "stonkgs fine-tunes a pre-trained base. First run: scigraft pretrain FILE --graph "
                "GRAPH -o BASE, then pass --from BASE. For the same network with no "
                "pre-training, pass --graph GRAPH --set pretrained=false."
            )
        job.warn_if_graph_holds_labelled_papers()
        changes = {"preset": settings.network, "encoder": settings.encoder or None}
        shape = configure(Pretraining, changes, PRETRAINING_PRESETS, "stonkgs").shape
        return Base.start(shape, job.graph, settings.dropout)

    base = Base.load(job.base, settings.dropout)
    if settings.encoder not in ("", base.shape.encoder):
        raise ScigraftError(
            f"{job.base} was pre-trained with the encoder '{base.shape.encoder}', and works with "
            "no other. Leave out --encoder."
        )
    replace(job, graph=base.graph).warn_if_graph_holds_labelled_papers()
    if job.graph is not None:
        if not np.array_equal(job.graph.edges, base.graph.edges):
            job.warn_if_graph_holds_labelled_papers()
        base = base.on_graph(job.graph)
    return base if settings.pretrained else base.restarted()
