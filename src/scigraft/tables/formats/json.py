"""JSON and JSON Lines."""

from collections.abc import Iterator
from typing import IO, Any

import orjson
import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.inputs import InputFile
from scigraft.tables.part import IsHeader, Part, records_part


def read(file: InputFile, is_header: IsHeader) -> Part:
    def records() -> Iterator[tuple[str, Any]]:
        for number, line in file.lines():
            if line.strip():
                try:
                    yield f"line {number}", orjson.loads(line)
                except ValueError as error:
                    raise ScigraftError(f"{file.name}, line {number}: bad JSON.") from error

    return records_part(file.name, records)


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
