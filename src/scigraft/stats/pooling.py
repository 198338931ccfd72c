"""One score for each statement, from the scores of its evidence."""

from collections.abc import Iterable, Sequence

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.tables.relations import relation_of
from scigraft.tables.sentences import NO_SENTENCE, sentence_hashes

_NAMES = ("source", "relation", "target", "statement_hash")
_COUNTS = ("evidence_count", "paper_count")


def check_grouping(by: str, kind: str, explain: bool) -> None:
    if by not in ("evidence", "statement"):
        raise ScigraftError(f"Scores are given by 'evidence' or by 'statement', not by '{by}'.")
    if by == "statement" and kind != "claim":
        raise ScigraftError(f"Only claims pool into statements, and this model scores {kind}s.")
    if by == "statement" and explain:
        raise ScigraftError("--explain is about one piece of evidence. Leave out --by statement.")


def pool_statements(scored: Iterable[pl.DataFrame], labels: Sequence[str]) -> pl.DataFrame:
    """Pool frames of claims with their p_<label> and notes into one row for each statement.

    Each paper has one vote, the mean over its distinct sentences, and the result is the mean of
    the votes. Readers repeat their mistakes from paper to paper, so a product would overstate.
    """
    scores = [f"p_{label}" for label in labels]
    names, readings = [], []
    for frame in scored:
        frame = _with_keys(frame)
        names.append(frame.select("statement", *_NAMES).unique("statement", maintain_order=True))
        notes = pl.col("notes").cast(pl.Categorical)
        readings.append(frame.select("statement", "pair", "paper", "sentence", notes, *scores))
    rows = pl.concat(readings)
    likeliest = pl.concat_list(scores).list.arg_max().replace_strict(dict(enumerate(labels)))
    return (
        pl.concat(names)
        .unique("statement", keep="first", maintain_order=True)
        .join(_counts(rows), on="statement", how="left", maintain_order="left")
        .join(_mean_vote(rows, scores), on="statement", how="left", maintain_order="left")
        .with_columns(prediction=likeliest.fill_null(""), confidence=pl.max_horizontal(scores))
        .select(*_NAMES, *_COUNTS, "prediction", "confidence", *scores, "notes")
    )


def _with_keys(claims: pl.DataFrame) -> pl.DataFrame:
    """Hashes stand for the text, so that none of it has to be kept."""
    relations = {name: relation_of(name) for name in claims["relation"].unique()}
    undirected = [name for name, relation in relations.items() if not relation.directed]
    swap = pl.col("relation").is_in(undirected) & (pl.col("source") > pl.col("target"))
    pair = pl.struct(
        first=pl.when(swap).then("target").otherwise("source"),
        second=pl.when(swap).then("source").otherwise("target"),
        relation=pl.col("relation").replace({name: r.name for name, r in relations.items()}),
    ).hash()
    given = pl.col("statement_hash")
    paper = pl.when(pl.col("paper") != "").then(pl.col("paper").hash())
    sentence = pl.lit(pl.Series(sentence_hashes(claims["evidence"])))
    return claims.with_columns(
        statement=pl.when(given != "").then(given.hash()).otherwise(pair),
        pair=pair,
        paper=paper,
        # Rows with no sentence are repeats only within one paper.
        sentence=pl.when(sentence != NO_SENTENCE).then(sentence).otherwise(paper),
    )


def _mean_vote(rows: pl.DataFrame, scores: Sequence[str]) -> pl.DataFrame:
    means = [pl.mean(name) for name in scores]
    return (
        rows.drop_nulls(scores)
        .group_by("statement", "sentence")
        .agg(pl.min("paper"), *means)
        .group_by("statement", pl.coalesce("paper", "sentence"))
        .agg(means)
        .group_by("statement")
        .agg(mean.round(6) for mean in means)
    )


def _counts(rows: pl.DataFrame) -> pl.DataFrame:
    counts = rows.group_by("statement").agg(
        evidence_count=pl.len(),
        paper_count=pl.col("paper").drop_nulls().n_unique(),
        pairs=pl.n_unique("pair"),
        notes=pl.col("notes").unique(),
    )
    several = pl.when(pl.col("pairs") > 1).then(pl.lit("first of several pairs")).otherwise(None)
    notes = pl.concat_list(pl.col("notes").cast(pl.List(pl.String)), several).list.join("; ")
    distinct = notes.str.split("; ").list.filter(pl.element() != "").list.unique().list.sort()
    return counts.with_columns(notes=distinct.list.join("; "))
