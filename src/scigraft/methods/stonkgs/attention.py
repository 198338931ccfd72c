"""The attention between a row's words and its nodes."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from tokenizers import Encoding

from scigraft.methods.stonkgs.base import Base
from scigraft.neural import hardware
from scigraft.neural.batching import scoring_batches
from scigraft.neural.loop import to_device

LINKS = pl.List(pl.Struct({"word": pl.String, "node": pl.String, "weight": pl.Float64}))


@dataclass(frozen=True, eq=False)
class Attention:
    """`weights[i, j]` joins `words[i]` and `nodes[j]`.

    It is the mean over layers, heads and both directions, summed over the word's pieces.
    `nodes` are the source's walk and then the target's; with TransE, source, relation and target.
    """

    words: list[str]
    nodes: list[str]
    weights: NDArray[np.float32]

    def strongest(self, count: int = 12) -> list[dict[str, str | float]]:
        """The strongest links, without punctuation and with each word and node together once."""
        links: dict[tuple[str, str], float] = {}
        for place in np.argsort(-self.weights, axis=None, kind="stable").tolist():
            word, node = divmod(place, len(self.nodes))
            if len(links) == count:
                break
            if any(map(str.isalnum, self.words[word])):
                weight = round(float(self.weights[word, node]), 4)
                links.setdefault((self.words[word], self.nodes[node]), weight)
        return [{"word": w, "node": n, "weight": weight} for (w, n), weight in links.items()]


def attention_by_row(base: Base, rows: pl.DataFrame) -> Iterator[tuple[int, Attention]]:
    """Each row's number and attention, longest first."""
    claims, network = base.encode(rows, offsets=True), base.network.to(hardware.device()).eval()
    examples, names = base.examples(claims), [*base.vectors.names, *claims.extra_names]
    for batch in scoring_batches(examples.lengths, hardware.scoring_tokens()):
        with torch.no_grad():
            found = network.attention(**to_device(examples.collate(batch), hardware.device()))
        for row, weights in zip(batch.tolist(), found.cpu().numpy(), strict=True):
            words, pieces = _words(rows["evidence"][row], claims.text.encodings[row])
            nodes = claims.nodes[row]
            merged = pieces @ weights[: pieces.shape[1], nodes >= 0]
            yield row, Attention(words, [names[node] for node in nodes[nodes >= 0]], merged)


def _words(sentence: str, encoding: Encoding) -> tuple[list[str], NDArray[np.bool_]]:
    """The words as the sentence writes them, and which tokens make each, [words, tokens]."""
    owners = np.array([-1 if word is None else word for word in encoding.word_ids])
    numbers = np.unique(owners[owners >= 0])
    pieces, offsets = numbers[:, None] == owners, np.array(encoding.offsets)
    return [sentence[offsets[of].min() : offsets[of].max()].strip() for of in pieces], pieces
