"""Putting graft's parts together."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.methods.base import Job, Method, Scores
from scigraft.methods.graft.background import Background
from scigraft.methods.graft.lessons import choose_lessons
from scigraft.methods.graft.mix import Mix
from scigraft.methods.graft.negatives import with_negatives
from scigraft.neural.reader import Reader
from scigraft.neural.settings import Reading
from scigraft.neural.tokens import Text
from scigraft.stats.metrics import Floats
from scigraft.text.claims import Claim, claims_of
from scigraft.text.mentions import Matcher

# The parts that users see, and the signals behind each.
PARTS = {
    "reading": ("reading",),
    "wording": ("wording",),
    "words": ("words", "naming"),
    "support": ("support",),
    "precedent": ("pair", "claim"),
}


@dataclass(frozen=True, kw_only=True)
class GraftSettings(Reading):
    """Neutral names leave the encoder less to learn than `text` has."""

    useful_steps: int = 200
    learning_rate: float = 1e-4
    negatives: float = 0.3
    new_corpus: bool = False


class Graft(Method):
    Settings = GraftSettings
    kinds = ("claim",)
    graph_use = "optional"

    def __init__(self, reader: Reader, background: Background, mix: Mix) -> None:
        self.reader, self.background, self.mix = reader, background, mix
        self._matcher = Matcher(background.synonyms)

    @classmethod
    def fit(cls, job: Job, settings: GraftSettings) -> Self:
        rows = pl.concat([job.train, job.validation])
        claims = claims_of(rows, Matcher(job.graph.synonyms if job.graph else None))
        y, taught, held = rows["y"].to_numpy(), slice(len(job.train)), slice(len(job.train), None)
        lessons, targets = with_negatives(
            claims[taught], y[taught], job.labels, settings.negatives, job.seed
        )
        checks = _texts(claims[held])
        reader = Reader.fit(
            (_texts(lessons), targets), (checks, y[held]), len(job.labels), settings, job.seed
        )
        background, found = Background.fit(rows, claims, job.labels, job.graph, job.seed)

        signals = {name: logits[held] for name, logits in found.signals.items()}
        signals["reading"] = _beyond(background.prior, reader.logits(checks)[0])
        mix = Mix.fit(found.signals, found.seen, y)
        mix = mix.with_reading(signals, found.seen[held], y[held], settings.new_corpus)
        method = cls(reader, background, mix)
        method.held_out_logits = mix.logits(signals, found.seen[held])
        return method

    def score(self, rows: pl.DataFrame) -> Scores:
        claims = claims_of(rows, self._matcher)
        found = self.background.find(rows, claims)
        reading, truncated = self.reader.logits(_texts(claims))
        signals = {**found.signals, "reading": _beyond(self.background.prior, reading)}
        weighed = self.mix.weigh(signals, found.seen)
        parts = {
            part: np.sum([weighed[name] for name in names], axis=0)
            for part, names in PARTS.items()
            if names[0] in weighed
        }
        missing = np.array([[not mentions.spans for mentions in c.mentions] for c in claims])
        notes = {
            **found.notes,
            "source not found in sentence": missing[:, 0],
            "target not found in sentence": missing[:, 1],
            "truncated": truncated,
        }
        return Scores(self.mix.logits(signals, found.seen), notes, parts)

    def texts(self, rows: pl.DataFrame) -> list[Text]:
        """What the reader is given for these rows."""
        return _texts(claims_of(rows, self._matcher))

    def lessons(self, rows: pl.DataFrame, count: int, seed: int) -> list[Text]:
        """At most `count` texts for a student to learn from, out of shuffled rows."""
        claims, relations = claims_of(rows, self._matcher), self.background.precedent.relations
        return _texts(choose_lessons(claims, relations, count, seed))

    def embed(self, rows: pl.DataFrame) -> NDArray[np.float32]:
        return self.reader.embed(self.texts(rows))

    def explain(self, rows: pl.DataFrame) -> pl.DataFrame:
        claims = claims_of(rows, self._matcher)
        columns = [
            pl.Series(
                f"{end}_spans",
                [list(map(list, claim.mentions[place].spans)) for claim in claims],
                pl.List(pl.List(pl.Int64)),
            )
            for place, end in enumerate(("source", "target"))
        ]
        support = self.background.support
        return pl.DataFrame([*columns, support.edges(rows)] if support else columns)

    def save(self, folder: Path) -> None:
        self.reader.save(folder / "encoder")
        self.background.save(folder)
        (folder / "mix.json").write_text(json.dumps(asdict(self.mix), indent=2))

    @classmethod
    def load(cls, folder: Path, settings: Reading) -> Self:
        mix = Mix(**json.loads((folder / "mix.json").read_text()))
        return cls(Reader.load(folder / "encoder"), Background.load(folder), mix)


def _texts(claims: list[Claim]) -> list[Text]:
    return [claim.premise_and_hypothesis() for claim in claims]


def _beyond(prior: Floats, logits: Floats) -> Floats:
    """What the logits say beyond how common each label is."""
    return logits - np.log(prior)
