"""The claims to pre-train on, streamed, and the papers held out from them."""

from collections import Counter
from collections.abc import Iterator
from hashlib import blake2b
from itertools import count

import numpy as np
import polars as pl

from scigraft.errors import ScigraftError
from scigraft.progress import log, progress
from scigraft.tables import Source, Table
from scigraft.tables.exclusion import Exclusion
from scigraft.tables.sentences import clean_text, sentence_hashes

HELD_OUT_SHARE, MOST_HELD_OUT = 0.05, 2000
# One paper can make a thousand claims, and would then be most of what is measured.
MOST_HELD_OUT_OF_A_PAPER = 20

_NEEDED = ("source", "target", "evidence")


class Corpus:
    """Reads the table once to choose `held_out`, and again for each pass of training."""

    def __init__(self, table: Table, exclude: Source | None = None) -> None:
        if table.kind != "claim":
            raise ScigraftError(f"Pre-training takes claims, but {table.name} has {table.kind}s.")
        self.table, self.size = table, 0
        self._exclusion = None if exclude is None else Exclusion(exclude)
        self.held_out, self.digest = self._survey()
        self._held_out = Exclusion(self.held_out)

    def windows(
        self, size: int, buffer_size: int, wanted: int, seed: int
    ) -> Iterator[pl.DataFrame]:
        """Shuffled training rows without end, `size` or fewer at a time.

        A run that wants fewer rows than there are samples them from the whole table.
        """
        share = max(wanted, buffer_size) / self.size
        for epoch in count():
            random, empty = np.random.default_rng([seed, epoch]), True
            for buffer in self._buffers(buffer_size, share, random):
                order, empty = random.permutation(len(buffer)), False
                for start in range(0, len(order), size):
                    yield buffer[order[start : start + size]]
            if empty and share >= 1:
                raise ScigraftError(
                    f"{self.table.name} has too few papers to hold some out and train on the rest."
                )
            share = 1 if empty else share

    def _buffers(
        self, size: int, share: float, random: np.random.Generator
    ) -> Iterator[pl.DataFrame]:
        waiting, total = [], 0
        for rows in self._usable(Counter()):
            rows = rows.filter(random.random(len(rows)) < share)
            waiting.append(rows.filter(~self._held_out.covers(rows)))
            if (total := total + len(waiting[-1])) >= size:
                yield pl.concat(waiting, rechunk=True)
                waiting, total = [], 0
        if total:
            yield pl.concat(waiting, rechunk=True)

    def _usable(self, left_out: Counter[str]) -> Iterator[pl.DataFrame]:
        for batch in self.table.batches():
            rows = batch.rows.select(
                pl.col("source", "relation", "target").str.strip_chars(),
                clean_text(pl.col("evidence")),
                "paper",
            )
            for name in _NEEDED:
                left_out[f"no {name}"] += (rows[name] == "").arg_true().len()
                rows = rows.filter(rows[name] != "")
            if self._exclusion:
                excluded = self._exclusion.covers(rows)
                left_out["an excluded paper or sentence"] += int(excluded.sum())
                rows = rows.filter(~excluded)
            yield rows

    def _survey(self) -> tuple[pl.DataFrame, str]:
        """Hold out the papers with the lowest hashes, which stay much the same as a table grows."""
        left_out: Counter[str] = Counter()
        digest, lowest = blake2b(digest_size=16), pl.DataFrame()
        with progress("Reading") as advance:
            for rows in self._usable(left_out):
                self.size += len(rows)
                digest.update(rows.write_csv(include_header=False).encode())
                owners = rows["paper"].zip_with(rows["paper"] != "", rows["evidence"])
                rows = rows.with_columns(hash=sentence_hashes(owners))
                lowest = (
                    pl.concat([lowest, rows], how="diagonal")
                    .sort("hash", maintain_order=True)
                    .filter(pl.int_range(pl.len()).over("hash") < MOST_HELD_OUT_OF_A_PAPER)
                    .head(MOST_HELD_OUT)
                )
                advance(len(rows))
        for reason, number in (+left_out).most_common():
            log.warning("Left out %s rows: %s.", f"{number:,}", reason)
        if not self.size:
            raise ScigraftError(f"{self.table.name} has no claim left to pre-train on.")
        wanted = max(1, int(HELD_OUT_SHARE * self.size))
        return lowest.head(wanted).drop("hash"), digest.hexdigest()
