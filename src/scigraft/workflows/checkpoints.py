"""The folder beside a long training run's output: kept checkpoints, and the state to resume."""

import shutil
from pathlib import Path
from typing import Any

from scigraft.errors import ScigraftError
from scigraft.files import read_manifest, reading_folder, staged, write_manifest
from scigraft.neural.loop import Trainer
from scigraft.progress import log

HOLDS, FORMAT_VERSION = "training state", 1


class Checkpoints:
    """`run` is whatever must be the same for a stored state to belong to this run."""

    def __init__(self, out: Path, run: dict[str, Any], overwrite: bool) -> None:
        out = out.resolve()
        self.folder = out.with_name(f"{out.name}.checkpoints")
        self._state, self._run, self._overwrite = self.folder / "resume", run, overwrite

    def kept(self, step: int) -> Path:
        return self.folder / f"step-{step}"

    def save(self, trainer: Trainer, seconds: float) -> None:
        with staged(self._state, overwrite=True) as draft:
            draft.mkdir()
            trainer.save(draft / "trainer.safetensors")
            write_manifest(draft, HOLDS, FORMAT_VERSION, run=self._run, seconds=seconds)

    def restore(self, trainer: Trainer) -> float:
        """Put the trainer where this run stopped, if it did. Return the seconds it had trained."""
        if not self._state.exists():
            if any(self.folder.glob("step-*")):
                self._refuse("the checkpoints of a finished run. Choose another -o")
            return 0.0
        stored = read_manifest(self._state, HOLDS, FORMAT_VERSION)
        if changed := [name for name in self._run if stored["run"].get(name) != self._run[name]]:
            self._refuse(
                f"an unfinished run that differs in {', '.join(changed)}. Repeat its command to "
                "resume it"
            )
            return 0.0
        with reading_folder(self._state, HOLDS):
            trainer.restore(self._state / "trainer.safetensors")
        log.info("Resuming after step %s.", f"{trainer.step:,}")
        return stored["seconds"]

    def _refuse(self, found: str) -> None:
        if not self._overwrite:
            raise ScigraftError(f"{self.folder} holds {found}, or pass --overwrite to start anew.")

    def clear(self) -> None:
        """Remove the state of a finished run. Kept checkpoints stay."""
        shutil.rmtree(self._state, ignore_errors=True)
        if self.folder.is_dir() and not any(self.folder.iterdir()):
            self.folder.rmdir()
