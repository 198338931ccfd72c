"""What every method is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scigraft.errors import ScigraftError
from scigraft.graph import Graph
from scigraft.progress import log
from scigraft.stats.metrics import Floats
from scigraft.tables import Kind


@dataclass(frozen=True)
class Job:
    """A training job. Rows are the table with cleaned text, and `y`, each label's position."""

    kind: Kind
    labels: list[str]
    train: pl.DataFrame
    validation: pl.DataFrame
    graph: Graph | None = None
    base: Path | None = None
    seed: int = 0

    def warn_if_graph_holds_labelled_papers(self) -> None:
        """For methods whose node vectors cannot leave a row's own paper out."""
        rows = pl.concat([self.train, self.validation])
        if self.graph and (count := int(self.graph.holds(rows).sum())):
            log.warning(
                "The graph holds the papers or sentences of %s labelled rows, so this method's "
                "validation scores may flatter it. Build the graph with --exclude FILE.",
                f"{count:,}",
            )


@dataclass(frozen=True)
class Scores:
    """Logits [rows, labels], the rows to which each note applies, and each part's logits."""

    logits: Floats
    notes: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    parts: dict[str, Floats] = field(default_factory=dict)


class Method(ABC):
    """A way to turn rows into logits. `Model` adds labels, calibration and the folder.

    Rows arrive with cleaned text, never empty of what the method needs. A row's logits must not
    depend on the other rows.
    """

    # A frozen dataclass whose fields all have defaults and are bool, int, float or str.
    Settings: ClassVar[type]
    # Named changes to those defaults.
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    kinds: ClassVar[tuple[Kind, ...]] = ("claim", "pair", "text")
    graph_use: ClassVar[Literal["none", "optional", "required"]] = "none"
    takes_base: ClassVar[bool] = False
    needs_text: ClassVar[bool] = True
    # The kind of node vectors that it reads, unless a base decides that.
    vector_method: ClassVar[str | None] = None

    # The graph whose aliases find a claim's mentions, where the method does not find them itself.
    graph: Graph | None = None
    # Set by a `fit` that goes on to learn from the validation rows: their logits from before that.
    held_out_logits: Floats | None = None

    @classmethod
    @abstractmethod
    def fit(cls, job: Job, settings: Any) -> Self: ...

    @abstractmethod
    def score(self, rows: pl.DataFrame) -> Scores: ...

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write everything that `load` needs into an existing folder."""

    @classmethod
    @abstractmethod
    def load(cls, folder: Path, settings: Any) -> Self: ...

    def embed(self, rows: pl.DataFrame) -> NDArray[np.float32]:
        """One vector for each row."""
        raise ScigraftError("This model has no network, so it has no vectors to give.")

    def explain(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Columns that show what each row's score rests on."""
        return pl.DataFrame()
