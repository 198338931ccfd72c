"""One module for each format. It has `read(file, is_header)`, `write(frames...)` or both."""

from importlib import import_module
from pathlib import Path

from scigraft.errors import ScigraftError
from scigraft.files import MANIFEST
from scigraft.tables.inputs import InputFile
from scigraft.tables.part import IsHeader, Part

READERS = {
    ".tsv": "delimited",
    ".tab": "delimited",
    ".csv": "delimited",
    ".json": "json",
    ".jsonl": "json",
    ".ndjson": "json",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".bel": "bel",
    ".sif": "sif",
    ".txt": "text",
    ".md": "text",
}
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")


def read_file(file: InputFile, is_header: IsHeader) -> Part:
    part: Part = import_module(f"{__name__}.{_format(file)}").read(file, is_header)
    return part


def files_in(folder: Path) -> list[Path]:
    """The files of known formats in and below a folder, but not hidden, lock or stored ones."""
    if (folder / MANIFEST).exists():
        raise ScigraftError(f"{folder} is a model or graph folder, where a table was expected.")
    stored = [manifest.parent for manifest in folder.rglob(MANIFEST)]
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not any(map(path.is_relative_to, stored))
        and Path(path.name.lower().removesuffix(".gz")).suffix in READERS
        and not any(name.startswith((".", "~$")) for name in path.relative_to(folder).parts)
    ]
    if not files:
        raise ScigraftError(f"The folder {folder} has no file ending in {', '.join(READERS)}.")
    return files


def _format(file: InputFile) -> str:
    with file.bytes() as stream:
        start = stream.read(4096)
    if file.suffix in (".pkl", ".pickle") or start.startswith(_PICKLE_STARTS):
        raise ScigraftError(
            f"{file.name} is a pickle, which can run code, so scigraft does not open it. "
            "If you trust it, convert it in Python: import pickle, indra.statements as s; "
            f"s.stmts_to_json_file(pickle.load(open({file.name!r}, 'rb')), 'statements.json')"
        )
    if not start:
        raise ScigraftError(f"{file.name} is empty.")
    if file.suffix in READERS:
        return READERS[file.suffix]
    if start.startswith(b"%PDF"):
        raise ScigraftError(f"{file.name} is a PDF. Save its text as a .txt file first.")
    if start[:4] in _SIGNATURES and b"\0" in start:
        return _SIGNATURES[start[:4]]
    with file.text() as stream:
        text = stream.read(65536).lstrip()
    if text.startswith(("[", "{")):
        return "json"
    if any(line.startswith(("SET ", "DEFINE ")) for line in text.splitlines()):
        return "bel"
    return "delimited"
