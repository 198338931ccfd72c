"""Finished batches, kept beside a long job's destination so that a killed run can go on."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from scigraft.errors import ScigraftError
from scigraft.files import StrPath, check_destination, reading_folder
from scigraft.progress import log


class Checkpoint:
    """A hidden folder with the job's description, its finished batches, and the growing output.

    A resumed run writes its output afresh from those batches, so no format has to be appendable.
    """

    def __init__(self, destination: Path, resume: bool) -> None:
        self.destination, self.resume = destination, resume
        self.folder = destination.with_name(f".{destination.name}.resume")
        self.lock = self.folder / "lock"
        self.draft = self.folder / "output" / destination.name
        self._job = self.folder / "job.json"
        self._published = self.folder / "published"

    def __len__(self) -> int:
        count = 0
        while self._job.exists() and self._batch(count).exists():
            count += 1
        return count

    def begin(self, job: Mapping[str, str]) -> None:
        """Record what the results depend on, or check that none of it has changed."""
        if len(self) and self.resume:
            with reading_folder(self.folder, "checkpoint"):
                earlier = json.loads(self._job.read_bytes())
            if changed := [name for name in job if job[name] != earlier.get(name)]:
                raise ScigraftError(
                    f"Cannot resume {self.destination}: the {' and the '.join(changed)} changed. "
                    "To start again, pass --overwrite in place of --resume."
                )
        else:
            if len(self):
                log.warning("Starting again, without the unfinished work in %s.", self.folder)
            self.clear()
            _write_whole(self._job, json.dumps(job).encode())

    def save(self, number: int, frame: pl.DataFrame) -> None:
        _write_whole(self._batch(number), frame.write_ipc(None, compression="lz4").getvalue())

    def saved(self) -> Iterator[pl.DataFrame]:
        for number in range(len(self)):
            with reading_folder(self.folder, "checkpoint"):
                frame = pl.read_ipc(self._batch(number).read_bytes())
            yield frame

    def publish(self) -> None:
        """Move the output into place, and leave a way to know it if a kill comes right after."""
        _write_whole(self._published, _stamp(self.draft))
        self.draft.replace(self.destination)
        self.clear()

    def wrote_destination(self) -> bool:
        both = self._published.exists() and self.destination.exists()
        return both and self._published.read_bytes() == _stamp(self.destination)

    def clear(self) -> None:
        # Without the description, whatever a kill leaves here counts for nothing.
        self._job.unlink(missing_ok=True)
        for path in set(self.folder.iterdir()) - {self.lock, self.draft.parent}:
            path.unlink()

    def discard_draft(self) -> None:
        shutil.rmtree(self.draft.parent, ignore_errors=True)

    def _batch(self, number: int) -> Path:
        return self.folder / f"{number}.arrow"


@contextmanager
def checkpointed(out: StrPath, *, overwrite: bool, resume: bool) -> Iterator[Checkpoint]:
    """Hold `out` for this run alone. On success, the checkpoint's `draft` takes its place."""
    if Path(out).expanduser().is_dir():
        raise ScigraftError(f"{out} is a folder, and the result is a file.")
    checkpoint = Checkpoint(check_destination(out, overwrite=True).resolve(), resume)
    with _locked(checkpoint):
        if len(checkpoint) and not (resume or overwrite):
            raise ScigraftError(
                f"An unfinished run for {out} left its work in {checkpoint.folder}. "
                "Pass --resume to finish it, or --overwrite to start again."
            )
        overwrite = overwrite or checkpoint.wrote_destination()
        if resume and not (overwrite or len(checkpoint)) and checkpoint.destination.exists():
            raise ScigraftError(
                f"There is nothing to resume: {out} already exists, and a run's output appears "
                "only when it is whole. Pass --overwrite to replace it."
            )
        check_destination(out, overwrite)
        checkpoint.discard_draft()
        checkpoint.draft.parent.mkdir()
        try:
            yield checkpoint
            # Another program may have taken the name meanwhile.
            check_destination(out, overwrite)
        except (KeyboardInterrupt, SystemExit):
            if len(checkpoint):
                log.info("Stopped. Add --resume to the same command to go on from here.")
            raise
        checkpoint.publish()


@contextmanager
def _locked(checkpoint: Checkpoint) -> Iterator[None]:
    """The system frees the lock when its process dies, so it is never stale."""
    checkpoint.folder.mkdir(exist_ok=True)
    lock = FileLock(checkpoint.lock, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise ScigraftError(f"Another run is writing {checkpoint.destination}.") from None
    try:
        yield
    finally:
        checkpoint.discard_draft()
        if not len(checkpoint):
            checkpoint.clear()
        with suppress(OSError):  # Windows removes it on release.
            checkpoint.lock.unlink()
        lock.release()
        with suppress(OSError):  # It stays while it holds work.
            checkpoint.folder.rmdir()


def _write_whole(path: Path, data: bytes) -> None:
    draft = path.with_suffix(".partial")
    with draft.open("wb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(path)


def _stamp(file: Path) -> bytes:
    status = file.stat()
    return f"{status.st_size} {status.st_mtime_ns}".encode()
