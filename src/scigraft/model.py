"""A trained model: scoring, evaluating, saving and loading."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.errors import ScigraftError
from scigraft.files import StrPath, read_manifest, reading_folder, staged, write_manifest
from scigraft.methods import method_named
from scigraft.methods.base import Method
from scigraft.progress import log, progress
from scigraft.stats.calibration import softmax
from scigraft.stats.metrics import Floats, Integers, Metrics, measure
from scigraft.stats.pooling import check_grouping, pool_statements
from scigraft.stats.precision import confidence_threshold
from scigraft.tables import Batch, Kind, Source, Table, scan
from scigraft.tables.cells import label_key
from scigraft.tables.sentences import clean_text, text_columns

if TYPE_CHECKING:
    from scigraft.methods.stonkgs.attention import Attention

FORMAT_VERSION = 1
UNKNOWN = "unknown"

_RECORDED = (
    "method",
    "kind",
    "labels",
    "label_column",
    "settings",
    "seed",
    "uses_relation",
    "temperature",
    "validation_of",
)


@dataclass(eq=False)
class Model:
    """A fitted method with its labels and calibration. `train` and `load` make one."""

    method: str
    kind: Kind
    labels: list[str]
    settings: dict[str, Any] = field(repr=False)
    seed: int = field(repr=False)
    uses_relation: bool = field(repr=False)
    temperature: float = field(repr=False)
    # The validation rows' labels and probabilities.
    held_out: tuple[Integers, Floats] = field(repr=False)
    fitted: Method = field(repr=False)
    label_column: str | None = field(default=None, repr=False)
    # A distilled model has its teacher's validation rows, unless it was given its own.
    validation_of: Literal["itself", "teacher"] = field(default="itself", repr=False)

    @property
    def validation(self) -> Metrics:
        """The scores on the papers held out from training."""
        return measure(*self.held_out, self.labels)

    def predict(
        self,
        source: Source,
        *,
        by: str = "evidence",
        precision: float | None = None,
        explain: bool = False,
    ) -> pl.DataFrame:
        """Return the input's rows with prediction, confidence, p_<label> and notes added.

        With `precision`, the prediction is "unknown" unless validation rows as confident were
        right at least that often. `explain` adds what each score rests on. With
        `by="statement"`, there is one row for each statement, pooled from its evidence.
        """
        self.check_options(by, precision, explain)

        def scored() -> Iterator[pl.DataFrame]:
            with progress("Scoring") as advance:
                for batch in _batches(self.open(source)):
                    yield self.predict_batch(batch, by=by, precision=precision, explain=explain)
                    advance(len(batch.rows))

        if by == "statement":
            return self.pool(scored(), precision=precision)
        return pl.concat(scored(), how="vertical_relaxed")

    def check_options(self, by: str, precision: float | None, explain: bool) -> None:
        """Refuse options of `predict` that cannot be met, or say that they leave no answer."""
        check_grouping(by, self.kind, explain)
        if self._least_confidence(precision) == np.inf:
            log.warning(
                "The model's %s validation rows do not show a precision of %g at any confidence, "
                "so every answer is '%s'. Ask for less, or train on more rows.",
                f"{len(self.held_out[0]):,}",
                precision,
                UNKNOWN,
            )

    def pool(
        self, scored: Iterable[pl.DataFrame], *, precision: float | None = None
    ) -> pl.DataFrame:
        """One row for each statement, from rows of the table with their scores."""
        least = self._least_confidence(precision)
        unsure = pl.when(pl.col("confidence") < least).then(pl.lit(UNKNOWN))
        statements = pool_statements(scored, self.labels)
        return statements.with_columns(prediction=unsure.otherwise("prediction"))

    def predict_batch(
        self,
        batch: Batch,
        *,
        by: str = "evidence",
        precision: float | None = None,
        explain: bool = False,
    ) -> pl.DataFrame:
        """`predict` for one batch of a table from `open`. By statement, it is ready for `pool`."""
        scores = self.score(batch.rows, precision=precision, explain=explain)
        return beside(batch.rows if by == "statement" else batch.given, scores)

    def score(
        self, rows: pl.DataFrame, *, precision: float | None = None, explain: bool = False
    ) -> pl.DataFrame:
        """The columns that `predict` adds, for rows of the table."""
        least = self._least_confidence(precision)
        ready, places, reasons = self.ready(rows)
        scores = self.fitted.score(ready)
        probabilities = softmax(scores.logits / self.temperature)
        confidence = probabilities.max(axis=1)
        answers = np.where(confidence >= least, probabilities.argmax(axis=1), len(self.labels))
        notes = [pl.when(pl.Series(where)).then(pl.lit(n)) for n, where in scores.notes.items()]
        columns = pl.DataFrame(
            {
                "prediction": pl.Series([*self.labels, UNKNOWN]).gather(answers),
                "confidence": confidence.round(6),
                **{
                    f"p_{label}": p.round(6)
                    for label, p in zip(self.labels, probabilities.T, strict=True)
                },
            }
        ).with_columns(notes=pl.concat_str(notes or pl.lit(""), separator="; ", ignore_nulls=True))
        if explain:
            shares = {
                f"from_{part}": _lead(logits / self.temperature, probabilities).round(3)
                for part, logits in scores.parts.items()
            }
            columns = columns.with_columns(**shares).with_columns(self.fitted.explain(ready))
        return columns.select(pl.all().gather(places)).with_columns(
            pl.col("prediction").fill_null(""), pl.col("notes").fill_null(reasons)
        )

    def evaluate(self, source: Source, *, label: str | None = None) -> Metrics:
        """Score labelled rows. A label that the model never saw counts as a mistake.

        `label` names the column of labels, which by default is the one that training used.
        """
        table = self.open(source, label=label or self.label_column)
        check_labelled(table)
        given, found, unlabelled = [], [], 0
        with progress("Scoring") as advance:
            for batch in table.batches():
                rows = batch.rows.filter(pl.col("label") != "")
                unlabelled += len(batch.rows) - len(rows)
                given.append(rows["label"])
                found.append(self.probabilities(rows))
                advance(len(batch.rows))
        probabilities = np.concatenate(found)
        scored = ~np.isnan(probabilities[:, 0])
        if unlabelled or not scored.all():
            log.warning(
                "Left out %d rows with no label and %d that cannot be scored.",
                unlabelled,
                (~scored).sum(),
            )
        truth, labels = self.label_numbers(pl.concat(given).filter(scored), table.name)
        extra = len(labels) - len(self.labels)
        return measure(truth, np.pad(probabilities[scored], ((0, 0), (0, extra))), labels)

    def probabilities(self, rows: pl.DataFrame) -> Floats:
        """[rows, labels] for rows of the table, with NaN where a row cannot be scored."""
        return self.score(rows).select(f"p_{label}" for label in self.labels).to_numpy()

    def embed(self, source: Source) -> NDArray[np.float32]:
        """The network's vector for each row, with NaN where a row cannot be read."""
        return np.concatenate([self.embed_rows(b.rows) for b in _batches(self.open(source))])

    def embed_rows(self, rows: pl.DataFrame) -> NDArray[np.float32]:
        ready, places, _ = self.ready(rows)
        vectors = self.fitted.embed(ready)[places.fill_null(0).to_numpy()]
        vectors[places.is_null().to_numpy()] = np.nan
        return vectors

    def attention(self, source: Source) -> list["Attention | None"]:
        """For `stonkgs`: the attention between each row's words and nodes, where it can be read."""
        if not hasattr(self.fitted, "attention"):
            raise ScigraftError(f"Only stonkgs attends to nodes, and this model is {self.method}.")
        ready, places, _ = self.ready(self.open(source).collect())
        found = self.fitted.attention(ready)
        return [None if place is None else found[place] for place in places]

    def open(self, source: Source, *, label: str | None = None) -> Table:
        """Open input, and check that it is of the kind that the model was trained on."""
        table = scan(source, label=label)
        if table.kind != self.kind:
            raise ScigraftError(
                f"The model scores {self.kind}s, but {table.name} has {table.kind}s."
            )
        return table

    def ready(self, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series, pl.Series]:
        """Return the rows fit for the method, each input row's place among them, and why not."""
        rows = prepare(rows) if self.uses_relation else without_relation(prepare(rows))
        reasons = obstacles(rows, type(self.fitted))
        usable = reasons == ""
        places = pl.select(pl.when(usable).then(usable.cum_sum().cast(pl.Int64) - 1)).to_series()
        # A stand-in row gives the output its columns, and spares every method the empty case.
        stand_in = pl.DataFrame({name: ["none"] for name in rows.columns})
        return rows.filter(usable) if usable.any() else stand_in, places, reasons

    def save(self, folder: StrPath, overwrite: bool = False) -> None:
        """Write one self-contained folder."""
        with staged(folder, overwrite) as draft:
            draft.mkdir()
            self.fitted.save(draft)
            np.savez(draft / "validation.npz", truth=self.held_out[0], found=self.held_out[1])
            recorded = {name: getattr(self, name) for name in _RECORDED}
            scores = asdict(self.validation)
            write_manifest(draft, "model", FORMAT_VERSION, **recorded, validation=scores)

    def _least_confidence(self, precision: float | None) -> float:
        return 0.0 if precision is None else confidence_threshold(*self.held_out, precision)

    def label_numbers(self, given: pl.Series, name: str) -> tuple[Integers, list[str]]:
        """Number labels as the model does. Also return its labels, followed by any new ones."""
        spellings, labels = given.unique().sort().to_list(), list(self.labels)
        known, keys = (
            pl.select(label_key(pl.lit(pl.Series(names, dtype=pl.String)))).to_series().to_list()
            for names in (labels, spellings)
        )
        if set(known).isdisjoint(keys):
            raise ScigraftError(f"No row of {name} has one of the model's labels: {self.labels}.")
        numbers = {key: number for number, key in enumerate(known)}
        for label, key in zip(spellings, keys, strict=True):
            if key not in numbers:
                log.warning("The model never saw the label '%s'. Its rows count as wrong.", label)
                numbers[key] = len(labels)
                labels.append(label)
        return given.replace_strict(spellings, [numbers[key] for key in keys]).to_numpy(), labels


def load(folder: "StrPath | Model") -> Model:
    """Open a model folder, with no network and no pickle. An open model comes back as it is."""
    if isinstance(folder, Model):
        return folder
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder, "model", FORMAT_VERSION)
    with reading_folder(folder, "model"), np.load(folder / "validation.npz") as held_out:
        method = method_named(manifest["method"])
        return Model(
            **{name: manifest[name] for name in _RECORDED},
            held_out=(held_out["truth"], held_out["found"]),
            fitted=method.load(folder, method.Settings(**manifest["settings"])),
        )


def check_labelled(table: Table) -> None:
    if not table.has("label"):
        raise ScigraftError(f"{table.name} has no label column. Name one with --label COLUMN.")


def prepare(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows as every method sees them."""
    rows = rows.with_columns(clean_text(pl.col(text_columns(rows))))
    if "relation" not in rows.columns:
        return rows
    return rows.with_columns(pl.col("source", "relation", "target").str.strip_chars())


def without_relation(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(relation=pl.lit("")) if "relation" in rows.columns else rows


def obstacles(rows: pl.DataFrame, method: type[Method]) -> pl.Series:
    """Why each prepared row cannot be scored; empty where it can."""
    needed: list[str] = [name for name in ("source", "target") if name in rows.columns]
    needed += text_columns(rows) if method.needs_text else []
    lacks = [pl.when(pl.col(name) == "").then(pl.lit(f"no {name}")) for name in needed]
    return rows.select(pl.concat_str(lacks, separator="; ", ignore_nulls=True)).to_series()


def beside(given: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """Both frames' columns. Scores already in `given` are kept, as previous_<name>."""
    while clashes := [name for name in scores.columns if name in given.columns]:
        given = given.rename(
            lambda name: f"previous_{name}" if name.rpartition("previous_")[2] in clashes else name
        )
    return given.hstack(scores)


def _batches(table: Table) -> Iterator[Batch]:
    """At least one, so that a table with no rows still gives a result with columns."""
    batches = table.batches()
    yield next(batches, table.blank())
    yield from batches


def _lead(logits: Floats, probabilities: Floats) -> Floats:
    """How far these logits put each row's likeliest label ahead of its second likeliest."""
    second, first = np.take_along_axis(logits, probabilities.argsort(axis=1)[:, -2:], axis=1).T
    return first - second
