"""A comparison as one self-contained HTML page."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from jinja2 import Environment, StrictUndefined

from scigraft.stats.intervals import LEVEL, RESAMPLES
from scigraft.workflows.compare.summary import METRIC_NAMES, Comparison, Entry
from scigraft.workflows.compare.terminal import score_table
from scigraft.workflows.compare.variants import SHORTCUTS

MOST_LABELS_SHOWN = 12
_TICK_STEPS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


@dataclass(frozen=True)
class Axis:
    """Round ticks that include zero, for every plot of differences on the page."""

    ticks: list[float]

    @classmethod
    def covering(cls, values: list[float]) -> "Axis":
        low, high = min([-0.001, *values]), max([0.001, *values])
        step = next(step for step in _TICK_STEPS if high - low <= 5 * step)
        return cls((step * np.arange(np.floor(low / step), np.ceil(high / step) + 1)).tolist())

    def place(self, value: float) -> str:
        return f"{(value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]):.2%}"


def render_page(comparison: Comparison) -> str:
    intervals = [
        difference.intervals[comparison.metric]
        for subset in comparison.subsets.values()
        for difference in subset.differences
        if comparison.metric in difference.intervals
    ]
    ends = [end for i in intervals for end in (i.low, i.value, i.high) if end is not None]
    pages = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return pages.from_string(template).render(
        comparison=comparison,
        metric_name=METRIC_NAMES[comparison.metric],
        tables={name: score_table(comparison, name) for name in comparison.subsets},
        axis=Axis.covering(ends),
        confusions={
            name: _confusion(entry, comparison.labels)
            for name, entry in comparison.entries.items()
            if entry.method not in SHORTCUTS
        },
        level=f"{LEVEL:.0%}",
        resamples=f"{RESAMPLES:,}",
    )


def _confusion(entry: Entry, labels: list[str]) -> list[tuple[str, list[int]]]:
    """Each true label with its row of counts. Too many labels to draw share a last row."""
    counts = np.array(entry.confusion)
    if len(labels) > MOST_LABELS_SHOWN:
        order = np.argsort(-counts.sum(axis=1), kind="stable")
        starts = np.arange(MOST_LABELS_SHOWN)
        counts = np.add.reduceat(np.add.reduceat(counts[order][:, order], starts), starts, axis=1)
        labels = [*(labels[place] for place in order[: starts[-1]]), "(the rest)"]
    return list(zip(labels, counts.tolist(), strict=True))
