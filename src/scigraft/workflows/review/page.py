"""From a model and its input to one HTML file."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import orjson

from scigraft.errors import ScigraftError
from scigraft.files import StrPath, check_destination, staged
from scigraft.model import Model, load
from scigraft.progress import log, progress
from scigraft.stats.metrics import reliability
from scigraft.tables import COLUMNS, Source
from scigraft.tables.curations import CORRECT
from scigraft.workflows.review.cards import cards
from scigraft.workflows.review.queue import DEFAULT_LIMIT, Queue
from scigraft.workflows.review.verdicts import choices

_SCRIPTS = ("elements.js", "labels.js", "summary.js", "card.js", "page.js")


def review(
    model: Model | StrPath,
    source: Source,
    out: StrPath,
    *,
    order: str | None = None,
    limit: int = DEFAULT_LIMIT,
    overwrite: bool = False,
) -> Path:
    """Score `source`, and write a page on which to read and label it.

    The page holds at most `limit` rows: the first in `order`, which is "wrong" or "uncertain".
    """
    check_page(out, overwrite)
    model = load(model)
    table = model.open(source)
    queue = Queue(model, table, order, limit)
    with progress("Scoring") as advance:
        for batch in table.batches():
            queue.add(batch, model.score(batch.rows, explain=queue.keeps_all))
            advance(len(batch))
    return write_page(queue, out, overwrite)


def check_page(out: StrPath, overwrite: bool) -> None:
    """Refuse a name that browsers would not open as a page, such as the input's own."""
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise ScigraftError(f"Cannot write a review page to {out}. End its name in .html.")
    check_destination(out, overwrite)


def write_page(queue: Queue, out: StrPath, overwrite: bool = False) -> Path:
    """Write the page for a queue that has been given every batch."""
    script = "\n".join(map(_asset, _SCRIPTS))
    # Without a "<", no text can end the script element that holds it.
    data = orjson.dumps(_data(queue)).decode().replace("<", "\\u003c")
    html = jinja2.Template(_asset("page.html"), autoescape=True).render(
        name=Path(queue.name).name,
        style=_asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=data,
    )
    with staged(out, overwrite) as draft:
        draft.write_bytes(html.encode())
    if not queue.keeps_all:
        log.info("The page holds the first %s rows of the queue.", f"{queue.limit:,}")
    return Path(out).expanduser()


def _asset(name: str) -> str:
    return (files(__package__) / name).read_text(encoding="utf-8")


def _data(queue: Queue) -> dict[str, Any]:
    model = queue.model
    return {
        "kind": model.kind,
        "method": model.method,
        "columns": COLUMNS[model.kind],
        "labelColumn": model.label_column,
        # Pages that ask the same question share their labels.
        "question": CORRECT if queue.correct else model.label_column or "/".join(model.labels),
        "correct": queue.correct,
        "choices": choices(model),
        "order": queue.order,
        "total": queue.total,
        "histogram": queue.histogram.tolist(),
        "verdicts": queue.verdicts.most_common(),
        "validation": _validation(model, queue.correct),
        "cards": cards(queue),
    }


def _validation(model: Model, correct: str | None) -> dict[str, Any]:
    """How the page's verdicts fared on held-out rows."""
    truth, found = model.held_out
    if correct:
        place = model.labels.index(correct)
        truth, p = (truth == place).astype(np.int64), found[:, place]
        found = np.column_stack([1 - p, p])
    return {
        "rows": len(truth),
        "accuracy": float((found.argmax(axis=1) == truth).mean()),
        "bins": [row for row in np.column_stack(reliability(truth, found)).tolist() if row[0]],
    }
