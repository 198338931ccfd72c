"""The papers and sentences of labelled data, to be kept out of graphs and pre-training."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.tables import Source, scan
from scigraft.tables.sentences import NO_SENTENCE, hashes_by_column


class Exclusion:
    """Recognises rows that share a paper or a sentence with `source`."""

    def __init__(self, source: Source) -> None:
        rows = scan(source).collect()
        self._papers = rows["paper"].filter(rows["paper"] != "").unique()
        self._sentences = np.setdiff1d(hashes_by_column(rows), np.uint64(NO_SENTENCE))

    def covers(self, rows: pl.DataFrame) -> NDArray[np.bool_]:
        same_paper = rows["paper"].is_in(self._papers.implode()).to_numpy()
        return same_paper | np.isin(hashes_by_column(rows), self._sentences).any(axis=0)
