"""Score claims with no labels of one's own, by a model that is trained once and cached."""

from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import Any

import polars as pl

from scigraft.errors import ScigraftError
from scigraft.files import StrPath, check_destination
from scigraft.graph import Graph
from scigraft.graph.resolver import ALIAS_SCHEMA, Synonyms
from scigraft.graph.store import FORMAT_VERSION as GRAPH_VERSION
from scigraft.model import FORMAT_VERSION, Model, beside, load
from scigraft.progress import log, progress
from scigraft.tables import Source, Table, label_of_tag, read_aliases, scan, writer
from scigraft.tables.cells import column_text, label_key
from scigraft.tables.curations import CORRECT, INCORRECT
from scigraft.training import train
from scigraft.workflows import datasets
from scigraft.workflows.review import Queue, check_page, write_page
from scigraft.workflows.review.verdicts import OTHER, likeliest_error

FEWEST_OF_A_KIND = 10
_CLAIM = ["source", "relation", "target", "evidence", "paper", "detail"]
_LEARNED = [*_CLAIM, "source_text", "target_text", "label"]


def check(
    source: Source,
    out: StrPath | None = None,
    *,
    review: StrPath | None = None,
    overwrite: bool = False,
    **training: Any,
) -> None:
    """Write the input's rows with p_correct, likeliest_error and notes, and a `review` page.

    Other keywords are those of `checking_model`.
    """
    table = _claims(source)
    # A pass over the input finds its faults now, and not after training.
    if not sum(map(len, table.batches())):
        raise ScigraftError(f"{table.name} has no claims to check.")
    if review:
        check_page(review, overwrite)
    # The user has not heard of the graph that holds the labelled claims' names.
    unwanted = [] if training.get("graph") else ["source not in graph", "target not in graph"]
    notes = pl.col("notes").str.split("; ").list.filter(~pl.element().is_in(unwanted))

    doubted = unscored = 0
    with writer(out, overwrite=overwrite, origin=table) as output:
        model = checking_model(**training)
        queue = Queue(model, table) if review else None
        with progress("Checking", table.tally.kept) as advance:
            for batch in table.batches():
                scores = model.score(batch.rows, explain=bool(queue and queue.keeps_all))
                scores = scores.with_columns(notes.list.join("; "))
                found = scores.select(
                    "p_correct", likeliest_error(model).alias("likeliest_error"), "notes"
                )
                output.write(beside(batch.given, found))
                doubted += int((found["p_correct"] < 0.5).sum())
                unscored += found["p_correct"].null_count()
                if queue:
                    queue.add(batch, scores)
                advance(len(batch))
    log.info("%s\n%s claims are more likely wrong than right.", table.tally, f"{doubted:,}")
    if unscored:
        log.warning("%s claims could not be scored. Their notes say why.", f"{unscored:,}")
    if queue and review:
        write_page(queue, review, overwrite)


def checking_model(
    *,
    labelled: Source | None = None,
    aliases: Source | None = None,
    graph: Graph | StrPath | None = None,
    mirror: StrPath | None = None,
    encoder: StrPath | None = None,
) -> Model:
    """The model of correctness and kinds of error, from the cache or else newly trained.

    `labelled` and `aliases` replace INDRA's public curations, and HGNC's and FamPlex's names.
    """
    own_graph = None if graph is None else Graph.load(graph)
    own_aliases = None if aliases is None else read_aliases(aliases)
    if labelled is None:
        labelled = datasets.table(["indra-curations"], mirror)
    rows = _curated_rows(_claims(labelled))
    names = _public_aliases(mirror) if own_aliases is None else own_aliases
    if encoder is not None and Path(encoder).is_dir():
        encoder = Path(encoder).resolve()

    digest = sha256(f"{FORMAT_VERSION} {GRAPH_VERSION} {encoder}".encode())
    for part in _contents(rows, names, own_graph):
        digest.update(sha256(part).digest())
    folder = datasets.cache_folder() / "models" / digest.hexdigest()[:16]
    if folder.exists():
        try:
            log.info("Using the model in %s", folder)
            return load(folder)
        except ScigraftError as error:
            log.warning("%s", error)

    check_destination(folder, overwrite=True)
    log.info("Training a model, once. Its encoder is downloaded if it is not on this machine.")
    known = _with_aliases(own_graph, names) if own_graph else _names_of(rows, names)
    model = train(rows, graph=known, method="graft", encoder=encoder, new_corpus=True)
    model.save(folder, overwrite=True)
    log.info("Validation, %s.\nSaved the model in %s", model.validation, folder)
    return model


def _claims(source: Source) -> Table:
    table = scan(source)
    if table.kind != "claim":
        raise ScigraftError(f"check takes claims, but {table.name} has {table.kind}s.")
    return table


def _curated_rows(table: Table) -> pl.DataFrame:
    """Each claim once, with its latest label: correct, incorrect or a kind of error."""
    label, tag = (
        label_key(pl.col(name).str.strip_chars().str.replace_all(r"\s+", "_"))
        for name in ("label", "tag")
    )
    # A tag refines a label, but does not overrule it.
    refines = (label == "") | (label.is_in([INCORRECT, OTHER]) & (label_of_tag(tag) == INCORRECT))
    parts = [pl.DataFrame(schema=dict.fromkeys(_LEARNED, pl.String))]
    for batch in table.batches():
        tags = column_text(batch.given["tag"]) if "tag" in batch.given else pl.lit("")
        tagged = batch.rows.with_columns(tag=tags)
        parts.append(
            tagged.with_columns(label=pl.when(refines).then(tag).otherwise(label))[_LEARNED]
        )
    given = pl.concat(parts)
    filled = given.filter(pl.col("label") != "")
    rows = filled.unique(_CLAIM, keep="last", maintain_order=True)
    if len(rows) < len(given):
        log.info(
            "Left out %s rows with no label, and %s that a later row labels again.",
            f"{len(given) - len(filled):,}",
            f"{len(filled) - len(rows):,}",
        )
    right = (rows["label"] == CORRECT).sum()
    if min(right, len(rows) - right) < 2:
        raise ScigraftError(
            f"{table.name} needs at least two claims labelled 'correct', and two labelled "
            "'incorrect' or with a kind of error."
        )
    return rows.with_columns(label=_without_rare_kinds(rows["label"]))


def _without_rare_kinds(labels: pl.Series) -> pl.Series:
    counts = dict(labels.filter(labels != CORRECT).value_counts().sort("label").iter_rows())
    common = [kind for kind, count in counts.items() if count >= FEWEST_OF_A_KIND]
    rare = [kind for kind in counts if kind not in common]
    if not set(common) - {INCORRECT, OTHER}:
        return labels.replace(list(counts), INCORRECT)
    # One row cannot be a label of its own, but it still shows what a wrong claim is like.
    enough = OTHER in common or sum(counts[kind] for kind in rare) > 1
    home = OTHER if enough else max(common, key=counts.__getitem__)
    if rare:
        log.info("Too rare to learn apart, and so counted as '%s': %s.", home, ", ".join(rare))
    return labels.replace(dict.fromkeys(rare, home))


def _public_aliases(mirror: StrPath | None) -> pl.DataFrame:
    try:
        return datasets.table(["hgnc", "famplex"], mirror)
    except datasets.DownloadError as error:
        log.warning("%s\nGoing on without those aliases, so fewer mentions will be found.", error)
        return pl.DataFrame(schema=ALIAS_SCHEMA)


def _contents(rows: pl.DataFrame, aliases: pl.DataFrame, graph: Graph | None) -> Iterator[Any]:
    """The bytes that a model is made from, whatever files they came in."""
    tables = [rows, aliases]
    if graph:
        yield graph.edges.data
        tables += [graph.nodes, graph.synonyms.table]
        tables += [graph.relations.to_frame(), graph.papers.to_frame()]
    yield from (table.write_csv().encode() for table in tables)


def _names_of(rows: pl.DataFrame, aliases: pl.DataFrame) -> Graph:
    """Names and no edges: what the labelled claims say of a pair already counts as precedent."""
    graph = Graph.build(rows, aliases=aliases)
    return graph.with_edges(graph.edges[:0])


def _with_aliases(graph: Graph, aliases: pl.DataFrame) -> Graph:
    # A node that goes by one of the new aliases must still be found under that name.
    added = Synonyms(aliases)
    kept = [(name, name) for name in graph.nodes["name"] if added.owners(name) - {name}]
    tables = [graph.synonyms.table, aliases, pl.DataFrame(kept, ALIAS_SCHEMA, orient="row")]
    merged = pl.concat(tables).unique(maintain_order=True)
    return Graph(graph.nodes, graph.edges, graph.relations, graph.papers, merged)
