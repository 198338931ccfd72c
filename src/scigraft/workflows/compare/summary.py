"""From probabilities to scores, and differences with intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from json import dumps

import numpy as np

from scigraft.stats.intervals import METRICS, Interval, bootstrap
from scigraft.stats.metrics import Floats, Metrics, confusion, measure, reliability
from scigraft.stats.splits import paper_groups
from scigraft.workflows.compare.cells import Cell
from scigraft.workflows.compare.design import Design
from scigraft.workflows.compare.variants import Variant

METRIC_NAMES = {
    "weighted_f1": "weighted F1",
    "macro_f1": "macro F1",
    "accuracy": "accuracy",
    "auroc": "AUROC",
    "ece": "calibration error",
}


@dataclass(frozen=True)
class Difference:
    """`name` minus `against`, in each metric that is defined."""

    name: str
    against: str
    intervals: dict[str, Interval]


@dataclass(frozen=True)
class Subset:
    """The results on some of the tested rows. A group shares a paper or a sentence."""

    rows: int
    groups: int
    scores: dict[str, Metrics]
    differences: list[Difference]

    def difference(self, name: str, against: str) -> dict[str, Interval]:
        return next(d.intervals for d in self.differences if (d.name, d.against) == (name, against))


@dataclass(frozen=True)
class Entry:
    """A method or a control, over all tested rows.

    `confusion` has a row for each true label. `reliability` has the rows, mean confidence and
    accuracy of each bin of confidence. `cells` names the entry's files.
    """

    method: str
    settings: dict[str, object]
    is_control: bool
    uses_graph: bool
    has_base: bool
    shuffled_control: str | None
    training_seconds: float
    rows_per_second: float
    weighted_f1_by_fold: list[float]
    confusion: list[list[int]]
    reliability: list[tuple[int, float, float]]
    cells: list[str]


@dataclass(frozen=True)
class Comparison:
    """What `compare` found. `metric` is the one that the verdict rests on."""

    verdict: str
    cautions: list[str]
    protocol: str
    split: str
    metric: str
    labels: list[str]
    entries: dict[str, Entry]
    subsets: dict[str, Subset]

    def to_json(self) -> str:
        return dumps(asdict(self), indent=2, ensure_ascii=False) + "\n"


def measure_subsets(
    design: Design,
    probabilities: Mapping[str, Floats],
    contrasts: Sequence[tuple[str, str]],
    seed: int = 0,
) -> dict[str, Subset]:
    """Score each system on each subset, with an interval for each pair in `contrasts`."""
    truth, groups = design.codes(design.tested), paper_groups(design.tested)
    subsets = {}
    for subset, mask in design.subsets().items():
        found = {name: values[mask] for name, values in probabilities.items()}
        scores = {name: measure(truth[mask], found[name], design.labels) for name in found}
        draws = bootstrap(truth[mask], list(found.values()), groups[mask], seed)
        resampled = dict(zip(found, draws, strict=True))
        differences = [
            Difference(
                name,
                against,
                {
                    metric: Interval.around(
                        getattr(scores[name], metric) - getattr(scores[against], metric),
                        resampled[name][metric] - resampled[against][metric],
                    )
                    for metric in METRICS
                    if getattr(scores[name], metric) is not None
                },
            )
            for name, against in contrasts
        ]
        count = len(np.unique(groups[mask]))
        subsets[subset] = Subset(int(mask.sum()), count, scores, differences)
    return subsets


def entry_of(
    design: Design, variant: Variant, control: str | None, cells: Mapping[str, Cell]
) -> Entry:
    truth, found = design.codes(design.tested), pooled(list(cells.values()))
    by_fold = [
        measure(design.codes(design.rows[test]), cell.probabilities, design.labels).weighted_f1
        for (_, test), cell in zip(design.folds, cells.values(), strict=True)
    ]
    bins = zip(*(column.tolist() for column in reliability(truth, found)), strict=True)
    return Entry(
        method=variant.method,
        settings=variant.settings,
        is_control=variant.is_control,
        uses_graph=variant.uses_graph,
        has_base=variant.base is not None,
        shuffled_control=control,
        training_seconds=float(np.mean([cell.training_seconds for cell in cells.values()])),
        rows_per_second=len(truth) / sum(cell.scoring_seconds for cell in cells.values()),
        weighted_f1_by_fold=by_fold,
        confusion=confusion(truth, found.argmax(axis=1), len(design.labels)).tolist(),
        reliability=[counted for counted in bins if counted[0]],
        cells=list(cells),
    )


def pooled(cells: Sequence[Cell]) -> Floats:
    """One variant's probabilities for all tested rows."""
    return np.concatenate([cell.probabilities for cell in cells])
