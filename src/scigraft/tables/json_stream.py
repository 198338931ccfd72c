"""Stream the items of a JSON file of any size. Numbers keep their digits."""

import json
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import IO, Any

import ijson
import numpy as np

from scigraft.errors import ScigraftError
from scigraft.tables.inputs import InputFile
from scigraft.tables.limits import MAX_CELL, MAX_DIGITS, MAX_NESTING

_CHUNK = 1 << 16
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{}'))
_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"0" * 9)
_DECODER = json.JSONDecoder(parse_float=Decimal, strict=False)


class _Structure:
    """Follows quotes and brackets, at several times the speed of parsing."""

    def __init__(self) -> None:
        self.depth = 0
        self.in_string = False
        self._unbroken = 0
        self._escape = self._tail = b""

    def feed(self, data: bytes) -> str | None:
        """Take the next bytes, and return what is wrong with them."""
        data = (self._escape + data).replace(b"\\\\", b"").replace(b'\\"', b"")
        self._escape = b"\\" if data.endswith(b"\\") else b""
        marks = data.translate(_STEPS, _NOT_STRUCTURE)
        self._unbroken = 0 if b'"' in marks else self._unbroken + len(data)
        pieces = marks.replace(b'""', b"").split(b'"')
        steps = np.frombuffer(b"".join(pieces[self.in_string :: 2]), np.int8)
        self.in_string ^= len(pieces) % 2 == 0
        if steps.size:
            depths = self.depth + steps.cumsum()
            self.depth = int(depths[-1])
            if depths.max() > MAX_NESTING:
                return f"nested deeper than the limit of {MAX_NESTING}"
        # ijson's C parser crashes on an integer that Python refuses.
        digits = self._tail + data.translate(_DIGITS_TO_ZERO)
        self._tail = digits[-MAX_DIGITS:]
        if b"0" * (MAX_DIGITS + 1) in digits:
            return f"a number is longer than the limit of {MAX_DIGITS:,} digits"
        if self.in_string and self._unbroken > MAX_CELL:
            return f"a text is longer than the limit of {MAX_CELL:,} characters"
        return None


def check_whole(file: InputFile) -> None:
    """Refuse a truncated or oversized document before any work is spent on it."""
    structure, line, read = _Structure(), 1, 0
    with file.text() as stream:
        while chunk := stream.read(_CHUNK):
            if problem := structure.feed(chunk.encode()):
                raise ScigraftError(
                    f"{file.name}, from line {line:,} (character {read + 1:,}): {problem}."
                )
            line += chunk.count("\n")
            read += len(chunk)
    if structure.in_string:
        for _ in events(file):  # The parser can say where a quote was left open.
            pass
    if structure.depth > 0:
        raise _truncated(file, line, read)


def _truncated(file: InputFile, line: int, read: int) -> ScigraftError:
    return ScigraftError(
        f"{file.name} is truncated: it ends at line {line:,} (character {read:,}) with a bracket "
        "or quote still open. Export or download it again."
    )


class _Feed:
    """Hands text to the parser as UTF-8, and keeps the place."""

    def __init__(self, stream: IO[str]) -> None:
        self.stream, self.chunk = stream, ""
        self.line, self.offset = 1, 0

    def read(self, size: int) -> bytes:
        self.line += self.chunk.count("\n")
        self.offset += len(self.chunk)
        self.chunk = self.stream.read(size)
        return self.chunk.encode()


def _parsed(file: InputFile, parse: Callable[..., Iterator[Any]], *prefix: str) -> Iterator[Any]:
    with file.text() as stream:
        feed = _Feed(stream)
        try:
            yield from parse(feed, *prefix, multiple_values=True, buf_size=_CHUNK)
        except (ijson.JSONError, ValueError, ArithmeticError) as error:
            if not feed.chunk:
                raise _truncated(file, feed.line, feed.offset) from error
            # The parser gives the cause, and on its next line the text around the fault.
            cause, near, *_ = [*map(str.strip, str(error).splitlines()), "", ""]
            flat = feed.chunk.replace("\r", " ").replace("\n", " ")
            line = feed.line + feed.chunk.count("\n", 0, flat.find(near) + len(near) // 2)
            raise ScigraftError(
                f"{file.name} is not valid JSON near line {line:,}, at '{near}': {cause}"
            ) from error


def events(file: InputFile) -> Iterator[tuple[str, str, Any]]:
    return _parsed(file, ijson.parse)


def items(file: InputFile, prefix: str) -> Iterator[Any]:
    """The values at an ijson path, such as `item` for those of a list."""
    return _parsed(file, ijson.items, prefix)


def keyed_items(file: InputFile, prefix: str) -> Iterator[tuple[str, Any]]:
    return _parsed(file, ijson.kvitems, prefix)


def lines(file: InputFile) -> Iterator[tuple[int, Any]]:
    """Each line's number and value. A `ValueError` stands in for a line that is not JSON."""
    for number, line in file.lines():
        if line.isspace():
            continue
        if line.count("[") + line.count("{") > MAX_NESTING and (
            problem := _Structure().feed(line.encode())
        ):
            raise ScigraftError(f"{file.name}, line {number:,}: {problem}.")
        try:
            yield number, _DECODER.decode(line)
        except (ValueError, ArithmeticError) as error:
            if not line.endswith(("\n", "\r")):
                raise ScigraftError(
                    f"{file.name} is truncated: its last line, {number:,}, is not whole JSON."
                ) from error
            yield number, ValueError(f"not valid JSON ({getattr(error, 'msg', error)})")
