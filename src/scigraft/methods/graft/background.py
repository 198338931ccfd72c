"""Every part of graft but the reader."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from scigraft.graph import Graph
from scigraft.graph.resolver import Synonyms
from scigraft.methods.bags import BagModel, apply
from scigraft.methods.graft.linear import CrossFitting
from scigraft.methods.graft.mix import Flags
from scigraft.methods.graft.precedent import Precedent, keyed
from scigraft.methods.graft.support import Support
from scigraft.methods.graft.wording import wording_bags
from scigraft.methods.graft.words import labels_named, word_bags
from scigraft.stats.metrics import Floats
from scigraft.text.claims import Claim

# Naming is a share, and this puts it on the scale of the other signals' logits.
NAMING = 3


@dataclass(frozen=True)
class Findings:
    """Each signal's logits [rows, labels], which rows' pairs were labelled before, and notes."""

    signals: dict[str, Floats]
    seen: Flags
    notes: dict[str, Flags]


@dataclass(frozen=True)
class Background:
    labels: list[str]
    prior: Floats
    synonyms: Synonyms
    words: BagModel
    wording: BagModel
    precedent: Precedent
    support: Support | None
    support_weights: Floats

    @classmethod
    def fit(
        cls,
        rows: pl.DataFrame,
        claims: list[Claim],
        labels: list[str],
        graph: Graph | None,
        seed: int,
    ) -> tuple["Background", Findings]:
        """Also return the findings for these rows, each made without the row's paper."""
        synonyms = graph.synonyms if graph else Synonyms()
        fitting, keys, signals = CrossFitting(rows, len(labels), seed), keyed(rows, synonyms), {}
        words, signals["words"] = fitting.words(word_bags(rows, claims, synonyms))
        wording, signals["wording"] = fitting.wording(wording_bags(claims, synonyms))
        support = Support(graph) if graph else None
        weights: Floats = np.zeros((1, len(labels)))
        if support:
            weights, signals["support"] = fitting.support(support.features(rows)[0], keys["pair"])
        precedent = Precedent(keys.with_columns(rows["y"]))
        fitted = cls(labels, fitting.prior, synonyms, words, wording, precedent, support, weights)
        return fitted, fitted._findings(rows, keys, signals, {})

    def find(self, rows: pl.DataFrame, claims: list[Claim]) -> Findings:
        notes: dict[str, Flags] = {}
        signals = {
            "words": self.words.logits(word_bags(rows, claims, self.synonyms)),
            "wording": self.wording.logits(wording_bags(claims, self.synonyms)),
        }
        if self.support:
            features, notes = self.support.features(rows)
            signals["support"] = apply(self.support_weights, features)
        return self._findings(rows, keyed(rows, self.synonyms), signals, notes)

    def _findings(
        self,
        rows: pl.DataFrame,
        keys: pl.DataFrame,
        fitted: dict[str, Floats],
        notes: dict[str, Flags],
    ) -> Findings:
        pair, claim = self.precedent.logits(keys, self.prior)
        signals = {
            **fitted,
            "naming": NAMING * labels_named(rows, self.labels),
            "pair": pair,
            "claim": claim,
        }
        return Findings(signals, (pair != 0).any(axis=1), notes)

    def save(self, folder: Path) -> None:
        self.words.save(folder, "words")
        self.wording.save(folder, "wording")
        self.precedent.cases.write_parquet(folder / "precedent.parquet")
        np.save(folder / "support.npy", self.support_weights)
        if self.support:
            self.support.graph.write(folder / "graph")
        described = {"labels": self.labels, "prior": self.prior.tolist()}
        (folder / "labels.json").write_text(json.dumps(described))

    @classmethod
    def load(cls, folder: Path) -> "Background":
        described = json.loads((folder / "labels.json").read_text())
        graph = Graph.load(folder / "graph") if (folder / "graph").exists() else None
        return cls(
            described["labels"],
            np.array(described["prior"]),
            graph.synonyms if graph else Synonyms(),
            BagModel.load(folder, "words"),
            BagModel.load(folder, "wording"),
            Precedent(pl.read_parquet((folder / "precedent.parquet").read_bytes())),
            Support(graph) if graph else None,
            np.load(folder / "support.npy"),
        )
