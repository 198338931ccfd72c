"""A comparison as plain text."""

from statistics import fmean

from scigraft.stats.intervals import LEVEL, METRICS
from scigraft.workflows.compare.design import ALL
from scigraft.workflows.compare.summary import METRIC_NAMES, Comparison
from scigraft.workflows.compare.variants import SHORTCUTS


def score_table(comparison: Comparison, subset: str) -> list[list[str]]:
    """A header, and a row for each entry. A split by rows adds the STonKGs paper's own figure."""
    by_fold = subset == ALL and comparison.split == "rows"
    header = ["", *METRIC_NAMES.values(), *["F1, mean of folds"] * by_fold]
    table = [header + ["rows/s"] * (subset == ALL)]
    for name, scores in comparison.subsets[subset].scores.items():
        entry = comparison.entries[name]
        values = [getattr(scores, metric) for metric in METRICS]
        values += [fmean(entry.weighted_f1_by_fold)] * by_fold
        speed = "" if entry.method in SHORTCUTS else f"{entry.rows_per_second:,.0f}"
        shown = ("" if value is None else f"{value:.3f}" for value in values)
        table.append([name, *shown, *[speed] * (subset == ALL)])
    return table


def render_text(comparison: Comparison) -> str:
    metric = comparison.metric
    blocks = ["\n".join([comparison.verdict, *comparison.cautions]), comparison.protocol]
    for name, subset in comparison.subsets.items():
        table = score_table(comparison, name)
        table[0][0] = f"{name} ({subset.rows:,})"
        blocks.append(_aligned(table))
        differences = [
            [f"  {d.name} minus {d.against}", str(d.intervals[metric])]
            for d in subset.differences
            if metric in d.intervals
        ]
        if differences:
            header = ["  difference", f"{METRIC_NAMES[metric]} ({LEVEL:.0%} interval)"]
            blocks.append(_aligned([header, *differences]))
    return "\n\n".join(blocks)


def _aligned(table: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in table
    )
