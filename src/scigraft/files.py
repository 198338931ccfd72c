"""Output that appears whole or not at all, and the manifest of a stored folder."""

import errno
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from scigraft.errors import ScigraftError

StrPath = str | os.PathLike[str]

MANIFEST = "scigraft.json"


def check_destination(path: StrPath, overwrite: bool = False, holds: str | None = None) -> Path:
    """Refuse a destination that cannot or must not be written. Call it before long work.

    `holds` is what the folder to be written holds, as its manifest will say.
    """
    path = Path(path).expanduser()
    if holds:
        _check_same_kind(path, holds)
    if path.is_dir() and any(path.iterdir()) and not (path / MANIFEST).exists():
        raise ScigraftError(f"{path} is a folder that scigraft did not write. Choose another name.")
    if not overwrite and (any(path.iterdir()) if path.is_dir() else path.exists()):
        raise ScigraftError(f"{path} already exists. Pass --overwrite to replace it.")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise ScigraftError(f"{path} is neither a file nor a folder, so it cannot be replaced.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise ScigraftError(f"Cannot write in {path.parent}: {error.strerror}.") from error
    return path


def _check_same_kind(path: Path, holds: str | None) -> None:
    """Overwriting is for an earlier result, not for an input that was named by mistake."""
    if path.is_file():
        raise ScigraftError(f"{path} is a file, and the result is a folder. Choose another name.")
    if (held := _held_in(path)) not in (None, holds):
        raise ScigraftError(f"{path} holds a {held}, not a {holds}. Choose another name.")


def _held_in(folder: Path) -> str | None:
    with suppress(ScigraftError), reading_folder(folder, "stored"):
        return json.loads((folder / MANIFEST).read_bytes())["holds"]
    return None


@contextmanager
def staged(path: StrPath, overwrite: bool = False) -> Iterator[Path]:
    """Yield an unused path to write a file or folder at, and move that to `path` on success."""
    path = check_destination(path, overwrite).resolve()
    stage = Path(tempfile.mkdtemp(prefix=f".{path.name}.", suffix=".partial", dir=path.parent))
    draft, replaced = stage / path.name, stage / f"{path.name}.replaced"
    try:
        yield draft
        if path.is_dir() and draft.is_file():
            raise ScigraftError(f"{path} is a folder, and the result is a file.")
        # A rename replaces a file in one step, but a folder has to make way first.
        if draft.is_dir() and path.exists():
            _check_same_kind(path, _held_in(draft))
            path.rename(replaced)
        draft.replace(path)
    except Exception as error:
        # Polars and safetensors each wrap the system's error in a class of their own.
        if not isinstance(error, ScigraftError) and os.strerror(errno.ENOSPC) in str(error):
            raise ScigraftError(f"Cannot write {path}: the disk is full.") from error
        raise
    finally:
        if replaced.exists() and not path.exists():
            replaced.rename(path)
        shutil.rmtree(stage, ignore_errors=True)


def write_manifest(folder: Path, holds: str, version: int, **fields: Any) -> None:
    """Say what a finished folder holds. The file sizes let a later read notice damage."""
    sizes = {
        file.relative_to(folder).as_posix(): file.stat().st_size
        for file in sorted(folder.rglob("*"))
        if file.is_file() and file != folder / MANIFEST
    }
    manifest = {"holds": holds, "format_version": version, **fields, "files": sizes}
    text = json.dumps(manifest, indent=2, ensure_ascii=False)
    (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")
    # safetensors lets only the owner read its files, which would spoil a shared folder.
    for file in folder.rglob("*.safetensors"):
        shutil.copymode(folder / MANIFEST, file)


def read_manifest(folder: StrPath, holds: str, version: int) -> dict[str, Any]:
    """Read a folder's manifest, after checking its kind, its version and that it is whole."""
    folder = Path(folder).expanduser()
    if not (folder / MANIFEST).is_file():
        cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
        raise ScigraftError(f"{folder} is not a {holds} folder: {cause}.")
    with reading_folder(folder, holds):
        manifest: dict[str, Any] = json.loads((folder / MANIFEST).read_bytes())
        if manifest["holds"] != holds:
            raise ScigraftError(f"{folder} holds a {manifest['holds']}, not a {holds}.")
        if manifest["format_version"] > version:
            raise ScigraftError(
                f"{folder} has format version {manifest['format_version']}, and this scigraft "
                f"reads up to {version}. Upgrade scigraft."
            )
        for name, size in manifest["files"].items():
            if not (folder / name).is_file():
                raise ValueError(f"{name} is missing")
            # Git and editors may change a JSON file's line ends; its parser finds real damage.
            if not name.endswith(".json") and (folder / name).stat().st_size != size:
                raise ValueError(f"{name} should have {size:,} bytes")
    return manifest


@contextmanager
def reading_folder(folder: StrPath, holds: str) -> Iterator[None]:
    """Report any failure to decode a stored folder as damage to that folder."""
    try:
        yield
    except ScigraftError:
        raise
    # Each storage library has its own exception, and tokenizers raises plain Exception.
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise ScigraftError(f"The {holds} folder {folder} is damaged: {cause}") from error


def is_main_process() -> bool:
    """Whether this is the process that writes and reports, when several train together."""
    return os.environ.get("RANK", "0") == "0"
