"""text: an encoder fine-tuned on the words alone."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.methods.base import Job, Method, Scores
from scigraft.neural import tokens
from scigraft.neural.reader import Reader
from scigraft.neural.settings import Reading
from scigraft.tables.sentences import text_columns


def texts_of(rows: pl.DataFrame) -> list[tokens.Text]:
    """Each row's sentence, or its two sentences."""
    texts = rows.select(text_columns(rows))
    return texts.rows() if texts.width == 2 else texts.to_series().to_list()  # type: ignore[return-value]


class Text(Method):
    Settings = Reading
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {
            "encoder": "dmis-lab/biobert-v1.1",
            "max_tokens": 512,
            "epochs": 5,
            "batch_size": 16,
            "learning_rate": 5e-5,
            "warmup_share": 0.0,
            "train_word_embeddings": True,
        }
    }

    def __init__(self, reader: Reader) -> None:
        self.reader = reader

    def lessons(self, rows: pl.DataFrame, count: int, seed: int) -> list[tokens.Text]:
        """At most `count` texts for a student to learn from, out of shuffled rows."""
        return list(dict.fromkeys(texts_of(rows)))[:count]

    @classmethod
    def fit(cls, job: Job, settings: Reading) -> Self:
        training, validation = (
            (texts_of(rows), rows["y"].to_numpy()) for rows in (job.train, job.validation)
        )
        return cls(Reader.fit(training, validation, len(job.labels), settings, job.seed))

    def score(self, rows: pl.DataFrame) -> Scores:
        logits, truncated = self.reader.logits(texts_of(rows))
        return Scores(logits, {"truncated": truncated})

    def embed(self, rows: pl.DataFrame) -> NDArray[np.float32]:
        return self.reader.embed(texts_of(rows))

    def save(self, folder: Path) -> None:
        self.reader.save(folder / "encoder")

    @classmethod
    def load(cls, folder: Path, settings: Reading) -> Self:
        return cls(Reader.load(folder / "encoder"))
