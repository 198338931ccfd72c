"""Labelled sentence pairs from papers, without labelling."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.files import StrPath
from scigraft.progress import log, progress
from scigraft.tables import Source, Table, scan, writer
from scigraft.text.pairs import LABEL_OF_LINK, NEUTRAL, PaperPairs
from scigraft.text.prose import split_sentences
from scigraft.workflows.extract import PAPERS_AT_ONCE

PAIR_COLUMNS = dict.fromkeys(("sentence1", "sentence2", "label", "paper"), pl.String)


def make_pairs(source: Source, *, seed: int = 0) -> pl.DataFrame:
    """Label adjacent sentences by their linking phrase, and add neutral pairs from the same papers.

    There are as many neutral pairs as the other labels have on average.
    """
    return pl.concat(_pairs_by_paper(scan(source), seed), rechunk=True)


def write_pairs(
    source: Source, out: StrPath | None, *, seed: int = 0, overwrite: bool = False
) -> None:
    """Write `make_pairs` to a file or to standard output, a paper at a time."""
    with writer(out, overwrite=overwrite) as output:
        for pairs in _pairs_by_paper(scan(source), seed):
            output.write(pairs)


def _pairs_by_paper(table: Table, seed: int) -> Iterator[pl.DataFrame]:
    if table.kind != "text":
        raise ScigraftError(
            f"{table.name} holds {table.kind}s. Give papers: text files, or a table with a "
            "text column."
        )
    draw, linked_labels = random.Random(seed), len(set(LABEL_OF_LINK.values()))
    counts: Counter[str] = Counter()
    with progress("Reading papers") as advance:
        for paper, rows in groupby(_named_texts(table), key=lambda row: row[0]):
            candidates = PaperPairs([s for _, text in rows for s in split_sentences(text)])
            pairs = candidates.linked()
            counts.update(pair.label for pair in pairs)
            owed = -(-(counts.total() - counts[NEUTRAL]) // linked_labels) - counts[NEUTRAL]
            neutral = candidates.neutral(min(owed, len(pairs)), draw)
            counts[NEUTRAL] += len(neutral)
            advance()
            if pairs:
                found = [(*pair, paper) for pair in pairs + neutral]
                yield pl.DataFrame(found, PAIR_COLUMNS, orient="row")
    log.info("%s", table.tally)
    if not counts.total():
        raise ScigraftError(
            f"No sentence in {table.name} follows another and opens with a linking phrase, "
            'such as "However,".'
        )
    shares = ", ".join(f"{count:,} {label}" for label, count in sorted(counts.items()))
    log.info("Made %s pairs: %s.", f"{counts.total():,}", shares)


def _named_texts(table: Table) -> Iterator[tuple[str, str]]:
    """Each (paper, text). An unnamed text gets a name, so that splits keep its pairs together."""
    rows = (
        row
        for batch in table.batches(PAPERS_AT_ONCE)
        for row in batch.rows.select("paper", "text").iter_rows()
    )
    for number, (paper, text) in enumerate(rows, 1):
        yield paper or f"text-{number}", text
