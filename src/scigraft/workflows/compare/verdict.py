"""Whether the graph helped, in plain words that claim no more than the intervals show."""

from collections.abc import Mapping

from scigraft.graph import Graph
from scigraft.stats.intervals import Interval
from scigraft.workflows.compare.design import ALL, UNSEEN, Design
from scigraft.workflows.compare.summary import METRIC_NAMES, Entry, Subset
from scigraft.workflows.compare.variants import Variant

# Their node vectors have seen every edge, so they cannot leave a row's own paper out.
LEARN_FROM_EVERY_EDGE = ("walks", "transe", "stonkgs")

_FINDINGS = {
    1: "helped {}",
    0: "made no measurable difference to {}",
    -1: "hurt {}",
}
_ON_UNSEEN = {
    1: "there was a gain",
    0: "there was no measurable difference",
    -1: "there was a loss",
}


def leaks_of(design: Design, variants: list[Variant]) -> dict[str, int]:
    """How many tested rows come from each method's own graph, where that can raise its score."""
    leaks = {}
    for variant in variants:
        if variant.method in LEARN_FROM_EVERY_EDGE and not variant.shuffled:
            graphs = variant.graph, variant.base and variant.base / "graph"
            leaks[variant.name] = max(
                int(Graph.load(graph).holds(design.tested).sum()) for graph in graphs if graph
            )
    return {name: count for name, count in leaks.items() if count}


def verdict_of(
    entries: Mapping[str, Entry],
    subsets: Mapping[str, Subset],
    metric: str,
    leaks: Mapping[str, int],
) -> str:
    sentences = []
    for name, entry in entries.items():
        if not entry.shuffled_control:
            continue
        gain = subsets[ALL].difference(name, entry.shuffled_control)[metric]
        finding = _finding(gain, entry.has_base, name in leaks).format(name)
        sentences.append(f"{finding}: {METRIC_NAMES[metric]} {gain} against a shuffled graph.")
        unseen = subsets.get(UNSEEN)
        on_unseen = unseen and unseen.difference(name, entry.shuffled_control).get(metric)
        if on_unseen and on_unseen.low is not None and on_unseen.sign != gain.sign:
            sentences.append(f"On unseen entity pairs {_ON_UNSEEN[on_unseen.sign]}: {on_unseen}.")
    if sentences:
        return " ".join(sentences)
    uses_graph = any(entry.uses_graph for entry in entries.values())
    why = "was also run on a shuffled graph" if uses_graph else "used a graph"
    return f"This comparison cannot say whether a graph helps: no method {why}."


def _finding(gain: Interval, has_base: bool, leaks: bool) -> str:
    if gain.low is None:
        return "There are too few test papers to say what the graph does for {}"
    if leaks and gain.sign > 0:
        return "The graph holds test papers, so the gain of {} may be a leak"
    return f"{'Beyond pre-training, the' if has_base else 'The'} graph {_FINDINGS[gain.sign]}"


def cautions_of(
    design: Design,
    entries: Mapping[str, Entry],
    overall: Subset,
    metric: str,
    leaks: Mapping[str, int],
) -> list[str]:
    """What a reader should know before acting on the verdict."""
    cautions = [
        f"The graph holds the papers or sentences of {count:,} test rows, which {name} cannot "
        "leave out. Build the graph with --exclude FILE."
        for name, count in leaks.items()
    ]
    cautions += [
        f"The control of {name} shuffles only the walks: its base learned from the real graph."
        for name, entry in entries.items()
        if entry.has_base and entry.shuffled_control
    ]
    best = max(entries, key=lambda name: getattr(overall.scores[name], metric))
    if any(entry.uses_graph for entry in entries.values()) and not entries[best].uses_graph:
        cautions.append(f"The highest {METRIC_NAMES[metric]} needs no graph: {best}.")
    if design.split == "rows":
        cautions.append(
            "Splitting by rows puts a paper on both sides, so these scores overstate how a model "
            "does on new papers."
        )
    return cautions
