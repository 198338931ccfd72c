"""lexical: logistic regression on words, with no encoder and no graph."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from scigraft.methods.bags import BagModel, Vocabulary, apply, regress, with_bigrams, words
from scigraft.methods.base import Job, Method, Scores
from scigraft.stats.calibration import fit_temperature, log_loss

STRENGTHS = (1.0, 10.0, 100.0)


@dataclass(frozen=True)
class LexicalSettings:
    """For claims: whether to read the sentence, and the names of the entities and the relation."""

    sentence: bool = True
    names: bool = True


class Lexical(Method):
    Settings = LexicalSettings

    def __init__(self, model: BagModel, settings: LexicalSettings) -> None:
        self.model, self.settings = model, settings

    @classmethod
    def fit(cls, job: Job, settings: LexicalSettings) -> Self:
        bags = _bags(job.train, settings)
        vocabulary = Vocabulary.of(bags)
        features, checks = map(vocabulary.matrix, (bags, _bags(job.validation, settings)))
        y, truth = job.train["y"].to_numpy(), job.validation["y"].to_numpy()
        fits = [regress(features, y, len(job.labels), c) for c in STRENGTHS]
        logits = [apply(weights, checks) for weights in fits]
        losses = [log_loss(found / fit_temperature(found, truth), truth) for found in logits]
        best = losses.index(min(losses))

        # With the strength chosen, the validation rows are worth learning from too.
        rows = pl.concat([job.train, job.validation])
        bags = _bags(rows, settings)
        vocabulary = Vocabulary.of(bags)
        weights = regress(
            vocabulary.matrix(bags), rows["y"].to_numpy(), len(job.labels), STRENGTHS[best]
        )
        method = cls(BagModel(vocabulary, weights), settings)
        method.held_out_logits = logits[best]
        return method

    def score(self, rows: pl.DataFrame) -> Scores:
        return Scores(self.model.logits(_bags(rows, self.settings)))

    def save(self, folder: Path) -> None:
        self.model.save(folder, "words")

    @classmethod
    def load(cls, folder: Path, settings: LexicalSettings) -> Self:
        return cls(BagModel.load(folder, "words"), settings)


def _bags(rows: pl.DataFrame, settings: LexicalSettings) -> pl.DataFrame:
    if "sentence1" in rows.columns:
        first, second = words(pl.col("sentence1")), words(pl.col("sentence2"))
        shared = first.list.set_intersection(second)
        overlap = 10 * shared.list.len() // second.list.n_unique()
        growth = (second.list.len() - first.list.len()) // 8
        return rows.select(
            first=with_bigrams(first),
            second=with_bigrams(second),
            shared=shared,
            shape=pl.concat_list(pl.format("overlap {}", overlap), pl.format("growth {}", growth)),
        )
    if "text" in rows.columns:
        return rows.select(sentence=with_bigrams(words(pl.col("text"))))
    source, target = words(pl.col("source")), words(pl.col("target"))
    names = pl.concat_list(
        source,
        target,
        *(pl.format(f"{column} {{}}", column) for column in ("source", "relation", "target")),
    )
    sentence = with_bigrams(words(pl.col("evidence")))
    return rows.select(
        sentence=sentence if settings.sentence else sentence.list.head(0),
        names=names if settings.names else names.list.head(0),
    )
