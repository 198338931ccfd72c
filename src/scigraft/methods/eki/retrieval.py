"""A row's events, and what other papers in the graph say about each."""

from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from tokenizers import Encoding

from scigraft.graph.search import TripleIndex
from scigraft.methods.eki.settings import EkiSettings
from scigraft.tables.sentences import NO_SENTENCE, sentence_hashes
from scigraft.text.events import Event, Span, find_events
from scigraft.text.pairs import LABEL_OF_LINK
from scigraft.text.parsing import load_parser
from scigraft.text.prose import split_sentences

# A row's sentence, or its two sentences.
Texts = tuple[str, ...]


class Retrieved(NamedTuple):
    """A query, the positions of its tokens in the row, and the triples that it found."""

    text: str
    positions: list[int]
    triples: list[int]


class Retriever:
    def __init__(self, index: TripleIndex, settings: EkiSettings) -> None:
        self.index, self.settings = index, settings

    def __call__(
        self, texts: Sequence[Texts], papers: pl.Series, encodings: Sequence[Encoding]
    ) -> list[list[Retrieved]]:
        """Each row's queries and their triples. `encodings` must have offsets."""
        read = [_parts_read(*row) for row in zip(texts, encodings, strict=True)]
        if self.settings.fusion == "events":
            events = self._events(chain.from_iterable(read))
            queries = [
                self._chosen([events[text] for text in row], encoding)
                for row, encoding in zip(read, encodings, strict=True)
            ]
        else:
            queries = [[(" ".join(row), [0])] for row in read]
        numbers = self.index.graph.paper_numbers(papers).tolist()
        return [
            self._retrieve(*row) for row in zip(queries, numbers, _own_hashes(texts), strict=True)
        ]

    def _events(self, sentences: Iterable[str]) -> dict[str, list[Event]]:
        distinct = list(dict.fromkeys(sentences))
        trees = load_parser(self.settings.parser).parse(distinct)
        return {
            sentence: find_events(sentence, words or [])
            for sentence, words in zip(distinct, trees, strict=True)
        }

    def _chosen(self, events: list[list[Event]], encoding: Encoding) -> list[tuple[str, list[int]]]:
        """Take the two sentences' events in turn, so that a limit starves neither."""
        located = [
            [(event.text, token_positions(encoding, side, event.spans)) for event in found]
            for side, found in enumerate(found[: self.settings.events] for found in events)
        ]
        in_turn = chain.from_iterable(zip_longest(*located))
        return [event for event in in_turn if event and event[1]][: self.settings.events]

    def _retrieve(
        self, queries: list[tuple[str, list[int]]], paper: int, sentences: NDArray[np.uint64]
    ) -> list[Retrieved]:
        top, hidden = self.settings.triples, self.index.stated_only_by(paper, sentences)
        return [
            Retrieved(text, positions, self.index.search(text, top, hidden).triples.tolist())
            for text, positions in queries
        ]


def token_positions(encoding: Encoding, side: int, spans: Sequence[Span]) -> list[int]:
    """The tokens that overlap these character spans of the first (0) or second (1) sentence."""
    tokens = zip(encoding.sequence_ids, encoding.offsets, strict=True)
    return [
        position
        for position, (sentence, (first, last)) in enumerate(tokens)
        if sentence == side and any(first < end and last > start for start, end in spans)
    ]


def _parts_read(texts: Texts, encoding: Encoding) -> Texts:
    """What truncation left of each text, which bounds the parser's work too."""
    ends = dict(zip(encoding.sequence_ids, (end for _, end in encoding.offsets), strict=True))
    return tuple(text[: ends.get(side, 0)] for side, text in enumerate(texts))


def _own_hashes(texts: Sequence[Texts]) -> list[NDArray[np.uint64]]:
    """The hashes under which a graph could hold each row's sentences.

    A pair's second sentence has lost the linking phrase that it had in its paper.
    """
    forms = []
    for row in texts:
        parts = [split_sentences(text) for text in row]
        openings = parts[1][:1] if len(row) > 1 else []
        linked = [f"{link} {opening}" for opening in openings for link in LABEL_OF_LINK]
        forms.append(list({*row, *chain.from_iterable(parts), *linked}))
    hashes = sentence_hashes(pl.Series(list(chain.from_iterable(forms)), dtype=pl.String))
    by_row = np.split(hashes, np.cumsum([len(row) for row in forms])[:-1])
    return [row[row != NO_SENTENCE] for row in by_row]
