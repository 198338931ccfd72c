"""A graph from papers, without labels."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import polars as pl
from joblib import Parallel, cpu_count, delayed

from scigraft.errors import ScigraftError
from scigraft.files import StrPath
from scigraft.graph import Graph
from scigraft.progress import log, progress
from scigraft.tables import Source, Table, Writer, scan, writer
from scigraft.tables.sentences import clean_text, sentence_hashes, text_columns
from scigraft.text.extraction import TRIPLE_COLUMNS, Extracted, extract_batch
from scigraft.text.parsing import DEFAULT_PARSER, load_parser
from scigraft.text.prose import cut_text

Texts = list[tuple[str, str]]
# Like `map`: applies a picklable function to each batch, and yields the results in order.
BatchMap = Callable[[Callable[[Texts], Extracted], Iterable[Texts]], Iterable[Extracted]]

# About a second of parsing.
BATCH_CHARACTERS = 150_000
# A process takes two seconds to start, so it needs this much text to be worth starting.
CHARACTERS_PER_PROCESS = 400_000
PAPERS_AT_ONCE = 64


def extract_graph(
    source: Source,
    *,
    parser: str = DEFAULT_PARSER,
    raw: bool = False,
    min_count: int = 2,
    triples: StrPath | None = None,
    overwrite: bool = False,
    processes: int | None = None,
    map_batches: BatchMap | None = None,
) -> Graph:
    """Extract a graph from text files, tables of texts, or the sentences of pairs or claims.

    Entities lose their stop words, single letters and numbers, and must occur in `min_count`
    sentences; `raw` keeps every triple in the sentence's own words instead. `triples` names a file
    for the claim table. The work is spread over `processes`, by default one for each core, unless
    `map_batches` spreads it some other way.
    """
    if min_count < 1 or (processes is not None and processes < 1):
        raise ScigraftError("min_count and processes must be at least 1.")
    table = scan(source)
    with (
        nullcontext() if triples is None else writer(triples, overwrite=overwrite) as output,
        tempfile.TemporaryDirectory(prefix="scigraft-") as scratch,
    ):
        # Reading everything first finds a bad file, as loading finds a bad parser, before the work.
        characters = sum(len(text) for _, text in _texts(table))
        log.info("%s", table.tally)
        if not characters:
            raise ScigraftError(f"{table.name} has no text.")
        if map_batches is None:
            most = processes or cpu_count()
            map_batches = on_processes(max(1, min(most, characters // CHARACTERS_PER_PROCESS)))
        load_parser(parser)

        found, kept = Path(scratch, "found.parquet"), Path(scratch, "kept.parquet")
        work = partial(extract_batch, parser=parser, raw=raw)
        entities, total = _gather(map_batches(work, _batches(table)), found, characters)
        if not total:
            advice = "" if raw else " --raw keeps those that the filters drop."
            raise ScigraftError(f"Found no triple in {table.name}.{advice}")
        if not raw:
            frequent = {name for name, count in entities.items() if count >= min_count}
            _keep_frequent(found, kept, frequent, table.name)
            found = kept
        if output:
            _copy(found, output)
        return Graph.build(found)


def on_processes(count: int) -> BatchMap:
    """A map over this machine's cores that reads only a few batches ahead."""

    def map_batches(
        work: Callable[[Texts], Extracted], batches: Iterable[Texts]
    ) -> Iterable[Extracted]:
        run = Parallel(count, return_as="generator", batch_size=1)
        return run(delayed(work)(batch) for batch in batches)

    return map_batches


def _texts(table: Table) -> Iterator[tuple[str, str]]:
    """Each (paper, text). Pairs and claims repeat their sentences, which count only once."""
    if table.kind == "text":
        for batch in table.batches(PAPERS_AT_ONCE):
            yield from batch.rows.select("paper", "text").iter_rows()
        return
    seen: set[int] = set()
    for batch in table.batches():
        for column in text_columns(batch.rows):
            rows = batch.rows.select("paper", clean_text(pl.col(column)))
            for row, key in zip(rows.rows(), sentence_hashes(rows[column]).tolist(), strict=True):
                if (mark := hash((row[0], key))) not in seen:
                    seen.add(mark)
                    yield row


def _batches(table: Table) -> Iterator[Texts]:
    batch: Texts = []
    size = 0
    for paper, text in _texts(table):
        for piece in cut_text(text, BATCH_CHARACTERS):
            batch.append((paper, piece))
            size += len(piece)
            if size >= BATCH_CHARACTERS:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch


def _gather(results: Iterable[Extracted], file: Path, characters: int) -> tuple[Counter[str], int]:
    """Write the triples to `file`. Return the entities' frequencies and the number of triples."""
    entities: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    with writer(file) as output, progress("Extracting, in characters", characters) as advance:
        for result in results:
            output.write(result.triples)
            entities.update(result.entities)
            counts.update(result.counts, triples=len(result.triples))
            advance(result.counts["characters"], f"{counts['sentences']:,} sentences")
    log.info(
        "Found %s triples in %s sentences. Skipped %s repeats, %s that are not prose or too long, "
        "and %s on which the parser failed.",
        *(f"{counts[n]:,}" for n in ("triples", "sentences", "repeated", "not prose", "failed")),
    )
    return entities, counts["triples"]


def _keep_frequent(found: Path, kept: Path, frequent: set[str], name: str) -> None:
    count = 0
    with writer(kept) as output:
        for batch in scan(found).batches():
            rows = batch.rows.select(list(TRIPLE_COLUMNS))
            ends = rows.select("source", "target").iter_rows()
            rows = rows.filter([a.lower() in frequent and b.lower() in frequent for a, b in ends])
            output.write(rows)
            count += len(rows)
    if not count:
        raise ScigraftError(
            f"Every triple in {name} has an entity that is too rare. "
            "For so little text, pass --min-count 1 or --raw."
        )
    log.info("Kept %s triples whose entities are frequent enough.", f"{count:,}")


def _copy(file: Path, output: Writer) -> None:
    for batch in scan(file).batches():
        output.write(batch.rows.select(list(TRIPLE_COLUMNS)))
