"""Public data, from pinned addresses into the user's cache."""

import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from scigraft.errors import ScigraftError, require
from scigraft.files import StrPath
from scigraft.progress import log
from scigraft.tables import read, read_raw, scan

GITHUB = "https://raw.githubusercontent.com"
_CURATIONS = "haohangyan/indra-belief-model/9d8858f8d45e484b715f4bbb42f5161989c967fc/data/benchmark"
_SCINLI = "pratt-sark/datasets/8e22f9ee8c67fcf4028cbe4d5c4e0c10c2a90651/SciNLI_dataset"
_SELVENTA = "cthoyt/selventa-knowledge/a85a96a26ef348592fc10312d8af7f0edf50ca37/selventa_knowledge"
# HGNC's own download changes every week, and INDRA's releases keep a fixed copy.
_INDRA = "gyorilab/indra/1.24.0/indra/resources"


class DownloadError(ScigraftError):
    """A file could not be fetched whole."""


@dataclass(frozen=True)
class Dataset:
    about: str
    licence: str
    credit: str
    # Each file's place on GitHub, and its SHA-256 where that is known.
    files: dict[str, str | None]
    table: Callable[[list[Path]], pl.DataFrame]


def _curations(paths: list[Path]) -> pl.DataFrame:
    return pl.concat(batch.rows.with_columns(batch.given["tag"]) for batch in scan(paths).batches())


def _hgnc_aliases(paths: list[Path]) -> pl.DataFrame:
    lists = ["Alias symbols", "Previous symbols"]
    genes = read_raw(paths, ["Approved symbol", "Approved name", "Status", *lists])
    aliases = genes.filter(Status="Approved").select(
        name="Approved symbol", alias=pl.concat_list("Approved name", pl.col(lists).str.split(", "))
    )
    return aliases.explode("alias").filter(pl.col("alias") != "")


def _famplex_aliases(paths: list[Path]) -> pl.DataFrame:
    # The file has no header. A row is a text, then pairs of a namespace and an identifier.
    rows = pl.read_csv(paths[0].read_bytes(), has_header=False, infer_schema=False)
    text, *pairs = rows.columns
    family = pl.coalesce(
        pl.when(pl.col(namespace) == "FPLX").then(identifier)
        for namespace, identifier in zip(pairs[::2], pairs[1::2], strict=True)
    )
    return rows.select(name=family, alias=text).drop_nulls()


DATASETS = {
    "indra-curations": Dataset(
        "Text-mined claims, each tagged correct or with its kind of error",
        "MIT, as the repository's pyproject.toml states",
        "INDRA's curators, by way of github.com/haohangyan/indra-belief-model",
        {
            f"{_CURATIONS}/holdout_large.jsonl": (
                "b5fd618b3cda37166ab6a28c8841a2d176d974b83e6ef4acd5d736dcc99168d2"
            ),
            f"{_CURATIONS}/eval_curation_v1.jsonl": (
                "8e266acefd191e25a92f88febcb6f6d7f1b3be8c8d8f45a18012f76d9930f600"
            ),
        },
        _curations,
    ),
    "scinli-dev": Dataset(
        "SciNLI's development set: 2,000 labelled sentence pairs",
        "CC BY-SA 4.0",
        "Sadat and Caragea (2022), SciNLI",
        {
            f"{_SCINLI}/dev.jsonl": (
                "a90c11074b4dd78ec0ce829c1619de90bcd45754ae3219a565699cd1a501c10a"
            )
        },
        read,
    ),
    "selventa-small": Dataset(
        "Selventa's small corpus: about 2,000 curated BEL statements",
        "CC BY-NC-SA 3.0, which rules out commercial use",
        "Selventa, by way of github.com/cthoyt/selventa-knowledge",
        {f"{_SELVENTA}/small_corpus.bel": None},
        read,
    ),
    "hgnc": Dataset(
        "Names and aliases of human genes",
        "CC0",
        "The HUGO Gene Nomenclature Committee, as INDRA 1.24.0 carries its table",
        {
            f"{_INDRA}/hgnc_entries.tsv": (
                "a86c0a210385c95ba3251b0202250f4af0f1dd3e8369313ce49f9df92da6ea46"
            )
        },
        _hgnc_aliases,
    ),
    "famplex": Dataset(
        "Names and aliases of protein families and complexes",
        "CC0",
        "FamPlex (github.com/sorgerlab/famplex), as INDRA 1.24.0 carries its table",
        {
            f"{_INDRA}/famplex/grounding_map.csv": (
                "a4585ea83411b017c64ba3989b346724a8161b426bc1f1a7ded65534b0cf5879"
            )
        },
        _famplex_aliases,
    ),
}


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "scigraft"
    return Path(os.environ.get("SCIGRAFT_CACHE") or usual).expanduser()


def cached_paths(name: str) -> list[Path]:
    """Where a data set's files are, or will be."""
    if name not in DATASETS:
        raise ScigraftError(f"There is no data set '{name}'. Choose from: {', '.join(DATASETS)}.")
    return [cache_folder() / "downloads" / Path(place).name for place in DATASETS[name].files]


def fetch(name: str, mirror: StrPath | None = None) -> list[Path]:
    """Return a data set's files, after downloading any that are absent or damaged.

    `mirror` is a base address or a folder that has the files under their own names.
    """
    paths, dataset = cached_paths(name), DATASETS[name]
    log.info("%s: %s.\n  Licence: %s", name, dataset.about, dataset.licence)
    log.info("  Credit: %s", dataset.credit)
    for path, (place, checksum) in zip(paths, dataset.files.items(), strict=True):
        address = f"{str(mirror).rstrip('/')}/{path.name}" if mirror else f"{GITHUB}/{place}"
        _retrieve(address, checksum, path)
    return paths


def table(names: Sequence[str], mirror: StrPath | None = None) -> pl.DataFrame:
    """Data sets of one kind as one table: of claims, of pairs, or of `name` and `alias`."""
    tables = []
    for name in names:
        paths = fetch(name, mirror)
        tables.append(DATASETS[name].table(paths))
    if len({tuple(each.columns) for each in tables}) > 1:
        raise ScigraftError(f"{' and '.join(names)} do not fit in one table. Get them one by one.")
    return pl.concat(tables)


def _retrieve(address: str, checksum: str | None, path: Path) -> None:
    pooch = require("pooch", "downloads")

    def download(url: str, draft: str, owner: Any) -> None:
        log.info("  Fetching %s%s", url, "" if checksum else ", which has no known checksum")
        if url.startswith(("http://", "https://")):
            pooch.HTTPDownloader()(url, draft, owner)
        else:
            shutil.copyfile(Path(url).expanduser(), draft)

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(address, checksum, path.name, path.parent, downloader=download)
    except OSError as error:
        # The messages of failed connections run to several lines of internals.
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = f"HTTP status {status}" if status else error.strerror or type(error).__name__
        raise DownloadError(
            f"Could not fetch {address} into {path.parent}: {cause}. "
            "Try again, or name another source with --mirror."
        ) from error
    except ValueError as error:
        raise DownloadError(
            f"{address} does not have the expected checksum, so it was not kept. "
            "Try again, or name another source with --mirror."
        ) from error
