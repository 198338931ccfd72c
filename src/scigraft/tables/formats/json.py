"""JSON and JSON Lines: plain records, or INDRA's and PyBEL's documents."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, Any

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables import json_stream
from scigraft.tables.formats import indra, nodelink
from scigraft.tables.inputs import InputFile
from scigraft.tables.part import IsHeader, Part, records_part

# Each item comes with its line number, its position or its key.
Items = Callable[[], Iterator[tuple[int | str, Any]]]

_WRAPPERS = ("statements", "results", "curations", "data", "rows", "records", "items", "claims")


def read(file: InputFile, is_header: IsHeader) -> Part:
    if _has_a_record_on_each_line(file):
        return items_part(file.name, "line", lambda: json_stream.lines(file))
    json_stream.check_whole(file)
    prefix, shape = _find_items(file)
    if shape == "graph":
        return nodelink.read(file)
    if shape == "keyed":
        return items_part(file.name, "key", lambda: json_stream.keyed_items(file, prefix))
    return items_part(file.name, "item", lambda: enumerate(json_stream.items(file, prefix), 1))


def items_part(name: str, unit: str, items: Items) -> Part:
    if any(indra.is_statement(item) for _, item in islice(items(), 20)):
        return indra.statements_part(name, unit, items)
    return records_part(name, lambda: ((f"{unit} {place}", item) for place, item in items()))


def _has_a_record_on_each_line(file: InputFile) -> bool:
    with file.text() as stream:
        first, _, rest = stream.read(1 << 20).lstrip().partition("\n")
    if file.suffix in (".jsonl", ".ndjson"):
        return not first.startswith("[") and first.strip() != "{"
    return first.startswith("{") and first.rstrip().endswith("}") and rest.startswith("{")


def _find_items(file: InputFile) -> tuple[str, str]:
    """The path to the document's items, and whether they are a list, keyed, or a graph."""
    for prefix, event, value in json_stream.events(file):
        if prefix in ("", *_WRAPPERS) and event == "start_array":
            return f"{prefix}.item".lstrip("."), "list"
        if prefix in ("statements", "results") and event == "start_map":
            return prefix, "keyed"
        if prefix in ("nodes", "links") and event == "start_array":
            return "", "graph"
        if prefix == "" and event == "map_key" and value.lstrip("-").isdigit():
            return "", "keyed"
        if event == "start_map" and prefix.partition(".")[2] in ("enz", "sub", "subj", "obj"):
            return "", "keyed"
        if prefix == "" and event == "end_map":
            return "", "list"
    raise ScigraftError(f"{file.name} is empty: it holds no JSON list or record.")


class LinesWriter:
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream

    def write(self, frame: pl.DataFrame) -> None:
        self.stream.write(frame.write_ndjson().encode())

    def finish(self) -> None:
        pass


class ListWriter:
    """One JSON list, with an item on each line."""

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream
        self.started = False

    def add(self, item: bytes) -> None:
        self.stream.write((b",\n" if self.started else b"[\n") + item)
        self.started = True

    def write(self, frame: pl.DataFrame) -> None:
        for line in frame.write_ndjson().encode().splitlines():
            self.add(line)

    def finish(self) -> None:
        self.stream.write(b"\n]\n" if self.started else b"[]\n")
