"""Input files: folders, standard input, gzip and text encodings."""

import gzip
import io
import shutil
import sys
import tempfile
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, cast

from charset_normalizer import from_bytes

from scigraft.errors import ScigraftError
from scigraft.tables.limits import MAX_LINE

STDIN = "-"
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]
_ENCODING_SAMPLE = 8 << 20


class InputFile:
    """A file that can be read any number of times. A pipe is first copied to a temporary file."""

    def __init__(self, path: Path) -> None:
        self.name = "standard input" if str(path) == STDIN else str(path)
        self.suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        self.path = path
        if str(path) == STDIN:
            self._spool(sys.stdin.buffer)
        elif not path.exists():
            raise ScigraftError(f"{path} does not exist.")
        elif path.is_fifo():
            with path.open("rb") as pipe:
                self._spool(pipe)
        elif not path.is_file():
            raise ScigraftError(f"{path} is not a file.")
        with self.path.open("rb") as stream:
            self.gzipped = stream.read(2) == b"\x1f\x8b"

    def _spool(self, pipe: IO[bytes]) -> None:
        with tempfile.NamedTemporaryFile(prefix="scigraft-", delete=False) as copy:
            self.path = Path(copy.name)
            weakref.finalize(self, self.path.unlink, missing_ok=True)
            shutil.copyfileobj(pipe, copy)

    @contextmanager
    def bytes(self) -> Iterator[IO[bytes]]:
        try:
            with gzip.open(self.path) if self.gzipped else self.path.open("rb") as stream:
                yield cast(IO[bytes], stream)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise ScigraftError(f"{self.name} is a damaged or truncated gzip file.") from error

    @cached_property
    def encoding(self) -> str:
        with self.bytes() as stream:
            sample = stream.read(_ENCODING_SAMPLE)
        if len(sample) == _ENCODING_SAMPLE:  # It may end within a character.
            sample = sample.rstrip(bytes(range(128, 256)))
        matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100)
        best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        # UTF-16 with no byte-order mark is also valid UTF-8, with a NUL beside each letter.
        if best is None or b"\0" in sample[:2]:
            raise ScigraftError(f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252.")
        return "utf-8-sig" if best.encoding in ("ascii", "utf_8") else best.encoding

    @contextmanager
    def text(self) -> Iterator[IO[str]]:
        with self.bytes() as stream:
            try:
                yield io.TextIOWrapper(stream, self.encoding, newline="")
            except UnicodeError as error:
                raise ScigraftError(
                    f"{self.name} changes its encoding near byte {stream.tell():,}. "
                    "Save it as UTF-8."
                ) from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number, and the line with its line end."""
        with self.text() as stream:
            for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE), ""), 1):
                if len(line) == MAX_LINE:
                    raise ScigraftError(
                        f"{self.name}, line {number}: longer than the limit of "
                        f"{MAX_LINE:,} characters."
                    )
                yield number, line
