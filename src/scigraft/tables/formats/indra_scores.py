"""Write INDRA statements back, with scores in each evidence's annotations."""

from collections import deque
from typing import IO, Any

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.cells import to_json
from scigraft.tables.formats.json import ListWriter
from scigraft.tables.table import Table


class Writer:
    """Takes one row for each of the origin's, and reads the origin again in step with them."""

    def __init__(self, stream: IO[bytes], origin: Table) -> None:
        self.output, self.origin = ListWriter(stream), origin
        self.statements = origin.statements()
        self.next = next(self.statements, None)
        self.rows: deque[tuple[dict[str, Any], dict[str, Any]]] = deque()

    def write(self, frame: pl.DataFrame) -> None:
        scores = [name for name in frame.columns if name not in self.origin.given_columns]
        pair = [name for name in ("source", "target") if name in frame]
        for row in frame[pair + scores].iter_rows(named=True):
            self.rows.append(({name: row.pop(name) for name in pair}, row))
        self._write_scored()

    def finish(self) -> None:
        self._write_scored()
        if self.next or self.rows:
            raise ScigraftError(
                f"The rows to write are not those of {self.origin.name}, so they cannot go back "
                "into its statements. Write .jsonl or .tsv instead."
            )
        self.output.finish()

    def _write_scored(self) -> None:
        while self.next and len(self.next[1]) <= len(self.rows):
            statement, evidences = self.next
            scored: dict[int, list[Any]] = {}
            for evidence in evidences:
                scored.setdefault(id(evidence), []).append(self.rows.popleft())
            if any(evidences):
                # Copies, because the statements may be the caller's own dicts.
                annotated = [_annotated(item, scored[id(item)]) for item in statement["evidence"]]
                statement = {**statement, "evidence": annotated}
            self.output.add(to_json(statement))
            self.next = next(self.statements, None)


def _annotated(evidence: Any, rows: list[tuple[dict[str, Any], dict[str, Any]]]) -> Any:
    if evidence is None or not rows[0][1]:
        return evidence
    scores = rows[0][1] if len(rows) == 1 else {"pairs": [pair | row for pair, row in rows]}
    return {**evidence, "annotations": {**(evidence.get("annotations") or {}), "scigraft": scores}}
