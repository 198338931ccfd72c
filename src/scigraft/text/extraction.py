"""A batch of texts to its triples. This is the unit of work that processes or machines share."""

from collections import Counter
from dataclasses import dataclass

import polars as pl

from scigraft.text.filters import filtered_triples
from scigraft.text.parsing import DEFAULT_PARSER, load_parser
from scigraft.text.prose import is_prose, split_sentences, without_citations
from scigraft.text.triples import raw_triples

TRIPLE_COLUMNS = dict.fromkeys(("source", "relation", "target", "evidence", "paper"), pl.String)


@dataclass(frozen=True)
class Extracted:
    """A batch's triples, and how many sentences name each entity, in lower case.

    `counts` has the numbers of characters and sentences, and of the sentences that were
    "repeated" within their text, "not prose" or "failed".
    """

    triples: pl.DataFrame
    entities: Counter[str]
    counts: Counter[str]


def extract_batch(
    rows: list[tuple[str, str]], parser: str = DEFAULT_PARSER, raw: bool = False
) -> Extracted:
    """Extract from (paper, text) rows. The frequency filter needs every batch, and comes later."""
    counts: Counter[str] = Counter()
    entities: Counter[str] = Counter()
    sentences, found = _sentences(rows, counts), []
    trees = load_parser(parser).parse([without_citations(sentence) for sentence, _ in sentences])
    for origin, words in zip(sentences, trees, strict=True):
        if words is None:
            counts["failed"] += 1
        elif raw:
            found += [(*triple, *origin) for triple in raw_triples(words)]
        elif triples := filtered_triples(words):
            found += [(*triple, *origin) for triple in triples if all(triple)]
            entities.update({name.lower() for t in triples for name in (t.source, t.target)})
    return Extracted(pl.DataFrame(found, TRIPLE_COLUMNS, orient="row"), entities, counts)


def _sentences(rows: list[tuple[str, str]], counts: Counter[str]) -> list[tuple[str, str]]:
    """Each sentence worth parsing, with its paper."""
    kept = []
    for paper, text in rows:
        sentences = split_sentences(text)
        distinct = dict.fromkeys(sentences)
        prose = [(sentence, paper) for sentence in distinct if is_prose(sentence)]
        counts["characters"] += len(text)
        counts["sentences"] += len(sentences)
        counts["repeated"] += len(sentences) - len(distinct)
        counts["not prose"] += len(distinct) - len(prose)
        kept += prose
    return kept
