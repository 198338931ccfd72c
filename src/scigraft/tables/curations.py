"""INDRA's curation records, as labels."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.progress import log
from scigraft.tables.cells import as_text
from scigraft.tables.columns import OTHER_NAMES, find_column, name_key
from scigraft.tables.layout import Layout
from scigraft.tables.part import Part
from scigraft.tables.tally import Tally

CORRECT, INCORRECT = "correct", "incorrect"

_HASHES = ["statement_hash", "evidence_hash"]
_CLAIM = ["source", "relation", "target", "evidence"]


def label_of_tag(tag: pl.Expr) -> pl.Expr:
    """Only the tag `correct` is right, as INDRA counts it."""
    tag = tag.str.strip_chars().str.to_lowercase()
    return pl.when(tag.is_in([CORRECT, ""])).then(tag).otherwise(pl.lit(INCORRECT))


def merge_curations(records: pl.DataFrame, keys: Sequence[str]) -> pl.DataFrame:
    """One row for each value of `keys`, with the `tag` that its curations agree on.

    The majority says whether the claim is right, and the commonest tag on that side says why.
    A tie leaves the tag empty.
    """
    tag = pl.col("tag").str.strip_chars().str.to_lowercase()
    faults = tag.filter(label_of_tag(tag) == INCORRECT)
    lead = (tag == CORRECT).sum().cast(pl.Int64) - faults.len()
    verdict = pl.when(lead > 0).then(pl.lit(CORRECT)).when(lead < 0).then(faults.mode().min())
    merged = records.group_by(keys, maintain_order=True).agg(
        pl.exclude("tag").first(), verdict.otherwise(pl.lit("")).alias("tag")
    )
    return merged[records.columns]


def without_curators(part: Part) -> Part:
    """Drop the columns that name a person."""
    kept = [name for name in part.columns if not name_key(name).startswith(("curator", "email"))]

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        return (frame[kept] for frame in part.frames(tally))

    return replace(part, columns=kept, frames=frames)


def labelled_by_tags(part: Part) -> Part:
    """Read a flat file of curations as claims, with the repeats of a claim merged."""
    if "tag" not in part.columns:
        return part
    part = without_curators(part)
    if not find_column(part.columns, "target", "object") and "pa_hash" in part.columns:
        raise ScigraftError(
            f"{part.name} holds curation records, without their statements. "
            "Give the statements as the input, and this file with --curations."
        )
    claim = ["stmt_type", "subject", "object", "evidence_text"]
    if not set(claim) <= set(part.columns) or "label" in part.columns:
        return part
    hashes = (find_column(part.columns, name, *OTHER_NAMES[name]) for name in _HASHES)
    keys = [*claim, *filter(None, [*hashes, find_column(part.columns, "pmid")])]

    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        records = part.collect()
        for row in records.select(~pl.struct(keys).is_first_distinct()).to_series().arg_true():
            tally.skip("merged with an earlier curation", f"{part.name}, row {row + 1}")
        yield merge_curations(records, keys)

    return replace(part, frames=frames, derived={"label": label_of_tag(pl.col("tag"))})


def join_curations(
    parts: Sequence[tuple[Part, Layout]], curations: Iterable[pl.DataFrame]
) -> list[Part]:
    """Give each curated row its `label` and `tag`. Other rows stay as they were."""
    if any(layout.kind != "claim" for _, layout in parts):
        raise ScigraftError("--curations labels claims, and the input holds none.")
    records = pl.concat(map(_keys_and_tag, curations))
    hashed = records.filter(pl.col("evidence_hash") != "")
    unhashed = records.filter(pl.col("evidence_hash") == "", pl.col("source") != "")
    by_claim = merge_curations(unhashed[[*_CLAIM, "tag"]], _CLAIM)
    curated_rows = pl.concat(
        [records[_HASHES + _CLAIM].clear()]
        + [
            rows.join(wanted, on=keys, how="semi")
            for part, layout in parts
            for frame in part.frames(Tally())
            for rows in [layout.rows(frame)[_HASHES + _CLAIM]]
            for wanted, keys in ((hashed, ["evidence_hash"]), (by_claim, _CLAIM))
        ]
    )
    by_hashes = _settle_hashes(hashed[[*_HASHES, "tag"]], curated_rows[_HASHES].unique())
    matched = by_hashes.height + by_claim.join(curated_rows, on=_CLAIM, how="semi").height
    if not matched:
        raise ScigraftError(
            f"None of the {records.height:,} curations is about a claim in {parts[0][0].name}. "
            "A curation needs the `pa_hash` and `source_hash` of a statement and its evidence."
        )
    log.info("%s curations label %s pieces of evidence.", f"{records.height:,}", f"{matched:,}")
    return [_with_tags(part, layout, by_hashes, by_claim) for part, layout in parts]


def _keys_and_tag(frame: pl.DataFrame) -> pl.DataFrame:
    def cell(name: str) -> pl.Expr:
        # A curation's "text" is a comment.
        names = [name, *(other for other in OTHER_NAMES.get(name, ()) if other != "text")]
        column = find_column(frame.columns, *names)
        return pl.col(column).str.strip_chars() if column else pl.lit("")

    tag = pl.when(cell("tag") == "").then(cell("label")).otherwise(cell("tag"))
    return frame.select(**{name: cell(name) for name in _HASHES + _CLAIM}, tag=tag)


def _settle_hashes(records: pl.DataFrame, present: pl.DataFrame) -> pl.DataFrame:
    """The tag of each pair of hashes in the input.

    A record's statement hash often differs from the export's. Its evidence hash alone then
    serves, if only one statement has that evidence, in the records and in the input.
    """
    records = merge_curations(records, _HASHES)
    alone = pl.col("evidence_hash").is_unique()
    exact = records.join(present, on=_HASHES, how="semi")
    loose = present.filter(alone).join(
        records.filter(alone).drop("statement_hash"), "evidence_hash"
    )
    return pl.concat([exact, loose[exact.columns]]).unique(_HASHES)


def _with_tags(part: Part, layout: Layout, by_hashes: pl.DataFrame, by_claim: pl.DataFrame) -> Part:
    def frames(tally: Tally) -> Iterator[pl.DataFrame]:
        for frame in map(as_text, part.frames(tally)):
            rows = layout.rows(frame).with_columns(
                pl.col("evidence").str.strip_chars(),
                own=frame.get_column("tag", default=pl.lit("")),
            )
            for tags, keys, name in ((by_hashes, _HASHES, "first"), (by_claim, _CLAIM, "second")):
                rows = rows.join(tags.rename({"tag": name}), keys, "left", maintain_order="left")
            tag = pl.coalesce("first", "second")
            yield frame.with_columns(
                rows.select(
                    label=pl.when(tag.is_null()).then("label").otherwise(label_of_tag(tag)),
                    tag=tag.fill_null(pl.col("own")),
                )
            )

    columns = list(dict.fromkeys([*part.columns, "label", "tag"]))
    derived = {name: cell for name, cell in part.derived.items() if name != "label"}
    return replace(part, columns=columns, frames=frames, derived=derived)
