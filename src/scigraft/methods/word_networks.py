"""cbow, cnn and bilstm: small networks over word vectors that are learned from scratch."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from scigraft.methods.bags import words
from scigraft.methods.base import Job, Method, Scores
from scigraft.neural.batching import Batch, Examples, Positions, pad
from scigraft.neural.classify import fit_classifier, infer
from scigraft.neural.settings import Training
from scigraft.tables.sentences import text_columns

PADDING, UNKNOWN, FIRST_WORD = 0, 1, 2
MOST_WORDS = 50_000
DROPOUT = 0.3


@dataclass(frozen=True, kw_only=True)
class WordSettings(Training):
    epochs: int = 10
    learning_rate: float = 3e-3
    width: int = 128
    max_tokens: int = 128


# Each pooler turns word vectors [rows, words, width] and their mask into [rows, width].


class _Mean(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        return vectors.sum(1) / mask.sum(1, keepdim=True)


class _Convolution(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(nn.Conv1d(width, width, n, padding="same") for n in (3, 5))

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        narrow, wide = (_highest(layer(vectors.mT).mT.relu(), mask) for layer in self.filters)
        return narrow + wide


class _Recurrence(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(width, width, batch_first=True)
        self.backwards = nn.LSTM(width, width, batch_first=True)

    def forward(self, vectors: Tensor, mask: Tensor) -> Tensor:
        # Reversing each row up to its own length keeps the padding last, without slow packing.
        places = (mask.sum(1, keepdim=True) - mask.cumsum(1)).unsqueeze(2)
        ahead, _ = self.forwards(vectors)
        behind, _ = self.backwards(vectors.take_along_dim(places, 1))
        return _highest(ahead + behind.take_along_dim(places, 1), mask)


def _highest(states: Tensor, mask: Tensor) -> Tensor:
    return states.masked_fill(~mask.unsqueeze(2), -torch.inf).amax(1)


class _Network(nn.Module):
    """Takes word numbers [rows, words] for a row's text, or for each of its two texts."""

    def __init__(self, pooler: nn.Module, width: int, size: int, texts: int, labels: int) -> None:
        super().__init__()
        self.pooler, self.dropout = pooler, nn.Dropout(DROPOUT)
        self.words = nn.Embedding(size, width, padding_idx=PADDING)
        self.words.weight.data *= 0.1
        self.hidden = nn.Linear(width if texts == 1 else 4 * width, width)
        self.head = nn.Linear(width, labels)

    def forward(self, **texts: Tensor) -> Tensor:
        return self.head(self.dropout(self.embed(**texts)))

    def embed(self, **texts: Tensor) -> Tensor:
        pooled = [self.pooler(self.dropout(self.words(t)), t != PADDING) for t in texts.values()]
        if len(pooled) == 2:
            first, second = pooled
            pooled += [(first - second).abs(), first * second]
        return self.hidden(torch.cat(pooled, 1)).relu()


class _WordMethod(Method):
    Settings = WordSettings
    pooler: ClassVar[type[nn.Module]]

    def __init__(self, known: pl.Series, texts: int, labels: int, settings: WordSettings) -> None:
        self.known, self.limit, width = known, settings.max_tokens, settings.width
        self.network = _Network(self.pooler(width), width, FIRST_WORD + len(known), texts, labels)

    @classmethod
    def fit(cls, job: Job, settings: WordSettings) -> Self:
        texts = _words_of(job.train)
        seen = pl.concat(texts.get_columns()).explode().drop_nulls().rename("word").value_counts()
        # Words that occur once teach the vector for unknown words.
        common = seen.filter(pl.col("count") > 1).sort("count", "word", descending=True)
        torch.manual_seed(job.seed)
        self = cls(common["word"].head(MOST_WORDS), texts.width, len(job.labels), settings)
        training, validation = (
            (self._examples(rows), rows["y"].to_numpy()) for rows in (job.train, job.validation)
        )
        fit_classifier(self.network, training, validation, settings, job.seed)
        return self

    def score(self, rows: pl.DataFrame) -> Scores:
        too_long = _words_of(rows).select(pl.any_horizontal(pl.all().list.len() > self.limit))
        logits = infer(self.network, self._examples(rows))
        return Scores(logits, {"truncated": too_long.to_series().to_numpy()})

    def embed(self, rows: pl.DataFrame) -> NDArray[np.float32]:
        return infer(self.network, self._examples(rows), self.network.embed)

    def _examples(self, rows: pl.DataFrame) -> Examples:
        numbers = {word: number for number, word in enumerate(self.known, FIRST_WORD)}
        texts = {
            column.name: [
                [numbers.get(word, UNKNOWN) for word in text] or [UNKNOWN]
                for text in column.list.head(self.limit).to_list()
            ]
            for column in _words_of(rows)
        }

        def collate(chosen: Positions) -> Batch:
            return {n: torch.from_numpy(pad([t[r] for r in chosen])[0]) for n, t in texts.items()}

        return Examples(np.sum([list(map(len, t)) for t in texts.values()], axis=0), collate)

    def save(self, folder: Path) -> None:
        self.known.to_frame().write_parquet(folder / "words.parquet")
        # On a GPU, an LSTM's weights are views of one buffer, which safetensors refuses.
        weights = {name: t.to("cpu", copy=True) for name, t in self.network.state_dict().items()}
        save_file(weights, folder / "network.safetensors")

    @classmethod
    def load(cls, folder: Path, settings: WordSettings) -> Self:
        known = pl.read_parquet((folder / "words.parquet").read_bytes())["word"]
        weights = load_file(folder / "network.safetensors")
        texts = 1 if weights["hidden.weight"].shape[1] == settings.width else 2
        self = cls(known, texts, len(weights["head.bias"]), settings)
        self.network.load_state_dict(weights)
        return self


class Cbow(_WordMethod):
    """The mean of the word vectors."""

    pooler = _Mean


class Cnn(_WordMethod):
    """The maximum of filters over three and five words."""

    pooler = _Convolution


class BiLstm(_WordMethod):
    """The maximum of an LSTM's states, read in both directions."""

    pooler = _Recurrence


def _words_of(rows: pl.DataFrame) -> pl.DataFrame:
    """The words of each row's texts. A claim's second text is its source, relation and target."""
    texts = [pl.col(name) for name in text_columns(rows)]
    if "source" in rows.columns:
        texts.append(pl.concat_str("source", "relation", "target", separator=" "))
    return rows.select(map(words, texts))
