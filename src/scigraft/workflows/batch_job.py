"""Run a model over a table's batches: checked first, saved as it goes, here or on a cluster."""

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from importlib.metadata import version
from itertools import chain, zip_longest
from pathlib import Path

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.files import MANIFEST, StrPath, read_manifest
from scigraft.model import FORMAT_VERSION, Model, load
from scigraft.progress import progress
from scigraft.tables import Batch, Source, Table
from scigraft.tables.cells import as_text
from scigraft.workflows.cluster import carried, ray_mapper
from scigraft.workflows.resume import Checkpoint, checkpointed

# Enough rows to sort into even lengths, and few enough that a kill costs under a minute.
BATCH_ROWS = 2048

# Takes a model and a batch. Its keywords are the job's options.
Step = partial[pl.DataFrame]


@dataclass
class BatchJob:
    model: Model
    folder: Path
    table: Table
    checkpoint: Checkpoint | None
    rows: int = 0
    resumed: int = 0

    @property
    def draft(self) -> Path | None:
        """Where to write the output. None is standard output."""
        return None if self.checkpoint is None else self.checkpoint.draft

    @contextmanager
    def results(
        self, task: str, step: Step, size: int, ray: str | None
    ) -> Iterator[Iterator[pl.DataFrame]]:
        """Check the options and the whole input, then yield the step's result for each batch."""
        blank = step(self.model, self.table.blank())
        digests = self._survey(size)
        done = 0
        if self.checkpoint is not None:
            self.checkpoint.begin(self._describe(task, step, digests))
            done = len(self.checkpoint)
        self.resumed = done * size
        with ExitStack() as stack:
            batches = _unchanged(self.table, size, digests, done)
            fresh: Iterator[pl.DataFrame]
            if ray:
                mapper = stack.enter_context(ray_mapper(ray, gpus=True))
                unpack = stack.enter_context(carried(_model_files(self.folder, Path.read_bytes)))
                fresh = mapper(_OnWorker(unpack, step), batches)
            else:
                fresh = (step(self.model, batch) for batch in batches)
            advance = stack.enter_context(progress(task, self.rows - self.resumed))

            def recorded() -> Iterator[pl.DataFrame]:
                for number, frame in enumerate(fresh, done):
                    # With the last batch unsaved, a one-batch job needs no checkpoint.
                    if self.checkpoint is not None and number < len(digests) - 1:
                        self.checkpoint.save(number, frame)
                    advance(len(frame))
                    yield frame

            saved = () if self.checkpoint is None else self.checkpoint.saved()
            yield chain(saved, recorded()) if digests else iter([blank])

    def _survey(self, size: int) -> list[bytes]:
        """Reading is quick beside scoring, and finds a bad last line before the night is spent."""
        digests = []
        with progress("Checking") as advance:
            for batch in self.table.batches(size):
                digests.append(_digest(batch))
                self.rows += len(batch)
                advance(len(batch))
        return digests

    def _describe(self, task: str, step: Step, digests: Sequence[bytes]) -> dict[str, str]:
        job = {
            "input": hashlib.sha256(b"".join(digests)).hexdigest(),
            "options": f"{task} {step.keywords}",
            "version of scigraft or Polars": f"{version('scigraft')} {pl.__version__}",
        }
        if len(digests) > 1:
            job["model"] = repr(_model_files(self.folder, _file_digest))
        return job


@contextmanager
def batch_job(
    model: StrPath | Model, source: Source, out: StrPath | None, *, overwrite: bool, resume: bool
) -> Iterator[BatchJob]:
    """Claim the destination and open the model and the input. On success, publish the `draft`."""
    with ExitStack() as stack:
        checkpoint = None
        if out is not None and str(out) != "-":
            checkpoint = stack.enter_context(checkpointed(out, overwrite=overwrite, resume=resume))
        elif resume:
            raise ScigraftError("Standard output cannot be resumed. Name a file with -o.")
        if isinstance(model, Model):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "model"
            model.save(folder)
        else:
            folder = Path(model).expanduser()
        opened = load(model)
        yield BatchJob(opened, folder, opened.open(source), checkpoint)


class _OnWorker:
    """A step that loads its model once, on the worker where it is first called."""

    def __init__(self, unpack: Callable[[], Path], step: Step) -> None:
        self.unpack, self.step = unpack, step

    @cached_property
    def model(self) -> Model:
        return load(self.unpack())

    def __call__(self, batch: Batch) -> pl.DataFrame:
        return self.step(self.model, batch)


def _model_files(folder: Path, read: Callable[[Path], bytes]) -> dict[str, bytes]:
    names = [MANIFEST, *read_manifest(folder, "model", FORMAT_VERSION)["files"]]
    return {name: read(folder / name) for name in names}


def _file_digest(path: Path) -> bytes:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


def _digest(batch: Batch) -> bytes:
    digest = hashlib.sha256(repr(batch.given.schema).encode())
    for frame in (batch.rows, as_text(batch.given)):
        digest.update(frame.hash_rows().to_numpy().tobytes())
    return digest.digest()


def _unchanged(table: Table, size: int, digests: Sequence[bytes], start: int) -> Iterator[Batch]:
    """The batches from number `start` on, as they were when they were checked."""
    for number, (batch, digest) in enumerate(zip_longest(table.batches(size), digests)):
        if batch is None or _digest(batch) != digest:
            raise ScigraftError(f"{table.name} changed while it was being read.")
        if number >= start:
            yield batch
