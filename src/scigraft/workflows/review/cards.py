"""What the page knows about each row that it holds."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import Any

import orjson
import polars as pl

from scigraft.model import prepare
from scigraft.progress import progress
from scigraft.tables.relations import relation_of
from scigraft.tables.sentences import text_columns
from scigraft.text.mentions import Matcher
from scigraft.workflows.review.queue import Queue

LABELS_SHOWN = 5
_EXPLAINED_AT_ONCE = 512
_CONTENT = ("source", "relation", "target", "detail", "paper")


def cards(queue: Queue) -> list[dict[str, Any]]:
    rows = queue.held["row"].struct.unnest()
    texts = prepare(rows).select(text_columns(rows))
    graph = queue.model.fitted.graph
    matcher = Matcher(graph.synonyms if graph else None)
    made = []
    for entry, shown, scores in zip(
        queue.held.drop("scores").iter_rows(named=True),
        texts.iter_rows(),
        _explained(queue, rows),
        strict=True,
    ):
        row = entry.pop("row")
        entry |= {
            "key": _content_key(row, texts.columns),
            "row": {name: cell for name, cell in row.items() if cell},
            "texts": shown,
        }
        if "source" in row:
            entry["phrase"] = relation_of(row["relation"]).phrase
            entry["spans"] = _spans(row, shown[0], scores, matcher)
        made.append(entry | _findings(scores, queue.model.labels))
    return made


def _explained(queue: Queue, rows: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """Each held row's scores, with the columns that explain them."""
    scores = queue.held["scores"].struct.unnest()
    if queue.keeps_all:
        yield from scores.iter_rows(named=True)
        return
    with progress("Explaining", len(rows)) as advance:
        for start in range(0, len(rows), _EXPLAINED_AT_ONCE):
            more = queue.model.score(rows.slice(start, _EXPLAINED_AT_ONCE), explain=True)
            yield from more.with_columns(scores.slice(start, len(more))).iter_rows(named=True)
            advance(len(more))


def _content_key(row: dict[str, str], texts: list[str]) -> str:
    """Browsers keep labels under this key, so a change to the recipe would lose them."""
    content = [row.get(name, "") for name in (*_CONTENT, *texts)]
    return blake2b(orjson.dumps(content), digest_size=12).hexdigest()


def _spans(row: dict[str, str], text: str, scores: dict[str, Any], matcher: Matcher) -> list[Any]:
    """The mentions that the model read, which are taken out of `scores`, or else the matcher's."""
    if "source_spans" in scores:
        return [scores.pop(f"{end}_spans") or [] for end in ("source", "target")]
    names = (row[name] for name in ("source", "target", "source_text", "target_text"))
    return [mentions.spans for mentions in matcher.find(text, *names)]


def _findings(scores: dict[str, Any], labels: list[str]) -> dict[str, Any]:
    if scores.pop("confidence") is None:
        return {"notes": scores["notes"], "likeliest": [], "parts": {}, "explained": {}}
    del scores["prediction"]
    if "events" in scores:
        events, triples = (orjson.loads(scores.pop(name)) for name in ("events", "triples"))
        scores["events"] = [
            {"event": event, "triples": [" ".join(triple) for triple in found]}
            for event, found in zip(events, triples, strict=True)
        ]
    probabilities = [(label, scores.pop(f"p_{label}")) for label in labels]
    parts = [name for name in scores if name.startswith("from_")]
    return {
        "notes": scores.pop("notes"),
        "likeliest": sorted(probabilities, key=lambda pair: -pair[1])[:LABELS_SHOWN],
        "parts": {name.removeprefix("from_"): scores.pop(name) for name in parts},
        "explained": {name: value for name, value in scores.items() if value},
    }
