"""Rows as the network's tensors. All parsing and retrieval is done here, once."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import torch

from scigraft.graph.search import TripleIndex
from scigraft.methods.eki.retrieval import Retrieved, Retriever, Texts
from scigraft.methods.eki.settings import EkiSettings
from scigraft.neural.batching import Batch, Examples, Positions, pad
from scigraft.neural.encoder import as_examples
from scigraft.neural.tokens import Text, Tokenised, Tokens
from scigraft.progress import progress
from scigraft.tables.sentences import text_columns

ROWS_AT_ONCE = 512


@dataclass(frozen=True)
class Prepared:
    """The texts that the encoder reads, their tokens, and each row's queries."""

    texts: list[Text]
    tokenised: Tokenised
    retrieved: list[list[Retrieved]]


class Inputs:
    def __init__(self, tokens: Tokens, index: TripleIndex, settings: EkiSettings) -> None:
        self.tokens, self.index, self.settings = tokens, index, settings
        self._retriever = Retriever(index, settings)
        # Filled as triples are first retrieved, since most of a large graph never is.
        self.wordings: dict[int, tuple[str, str, str]] = {}
        self._triple_tokens: dict[int, list[int]] = {}

    def prepare(self, rows: pl.DataFrame) -> Prepared:
        texts: list[Texts] = rows.select(text_columns(rows)).rows()
        read = [_for_tokenizer(row) for row in texts]
        tokenised = self.tokens(read, offsets=True)
        retrieved = []
        with progress("Retrieving", len(rows)) as advance:
            for start in range(0, len(rows), ROWS_AT_ONCE):
                part = slice(start, start + ROWS_AT_ONCE)
                found = self._retriever(texts[part], rows["paper"][part], tokenised.encodings[part])
                retrieved += found
                advance(len(found))
        self._learn({t for row in retrieved for query in row for t in query.triples})
        if self.settings.fusion == "appended":
            read = list(map(self._appended, texts, retrieved))
            tokenised = self.tokens(read)
        return Prepared(read, tokenised, retrieved)

    def examples(self, prepared: Prepared) -> Examples:
        plain = as_examples(prepared.tokenised)
        if self.settings.fusion == "appended":
            return plain

        def collate(rows: Positions) -> Batch:
            batch = plain.collate(rows)
            queries = [prepared.retrieved[row] for row in rows]
            return batch | self._knowledge(queries, batch["input_ids"].shape[1])

        return Examples(plain.lengths, collate)

    def _knowledge(self, rows: list[list[Retrieved]], length: int) -> Batch:
        # A row with no event keeps one empty slot, so that attention has something to attend to.
        rows = [queries or [Retrieved("", [], [])] for queries in rows]
        members = np.zeros((len(rows), max(map(len, rows)), length), np.float32)
        present = np.zeros(members.shape[:2], bool)
        for row, queries in enumerate(rows):
            present[row, : len(queries)] = True
            for slot, query in enumerate(queries):
                members[row, slot, query.positions] = 1
        joined = [self._joined(query.triples) for queries in rows for query in queries]
        ids, _ = pad([ids for ids, _ in joined], self.tokens.special.get("pad", 0))
        ranks, _ = pad([ranks for _, ranks in joined])
        arrays = {"members": members, "present": present, "triple_ids": ids, "triple_ranks": ranks}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}

    def _joined(self, triples: list[int]) -> tuple[list[int], list[int]]:
        """[CLS] and the triples, each closed by [SEP]; and the rank of each token's triple."""
        special = self.tokens.special
        ids, ranks = [special.get("cls", 0)], [1]
        for rank, triple in enumerate(triples, 1):
            tokens = [*self._triple_tokens[triple], special.get("sep", 0)]
            ids += tokens
            ranks += [rank] * len(tokens)
        most = min(self.settings.triple_tokens, self.tokens.limit)
        return ids[:most], ranks[:most]

    def _appended(self, texts: Texts, queries: list[Retrieved]) -> Text:
        """The row, and as many whole triples as fit in `triple_tokens`."""
        room, last = self.settings.triple_tokens, texts[-1]
        for triple in queries[0].triples:
            room -= len(self._triple_tokens[triple]) + 1
            if room >= 0:
                last += f" {' '.join(self.wordings[triple])}."
        return _for_tokenizer((*texts[:-1], last))

    def _learn(self, triples: set[int]) -> None:
        new = sorted(triples - self.wordings.keys())
        wordings = self.index.named(new).rows()
        texts = [" ".join(wording) for wording in wordings]
        encodings = self.tokens.tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        self.wordings.update(zip(new, wordings, strict=True))
        self._triple_tokens.update(zip(new, (e.ids for e in encodings), strict=True))


def _for_tokenizer(texts: Texts) -> Text:
    return (texts[0], texts[1]) if len(texts) > 1 else texts[0]
