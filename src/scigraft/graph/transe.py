"""TransE: unit vectors for nodes, such that source + relation lies near target.

As in node2vec, the nodes are dealt into parts, and blocks of edges that share no part run at
once with the result of one thread. All blocks need the relations, so each moves its own copy
and the copies are averaged.
"""

import numpy as np

from scigraft.graph.kernels import deal, draw, grouped, in_threads, kernel, part_count, seeds
from scigraft.graph.vector_settings import VectorSettings
from scigraft.progress import progress

LEARNING_RATE = 0.05
MARGIN = 1.0


def transe(
    triples: np.ndarray, nodes: int, relations: int, settings: VectorSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Vectors of the nodes and of the relations, from rows of (source, relation, target)."""
    rng = np.random.default_rng(settings.seed)
    vectors = rng.standard_normal((nodes, settings.dimensions), np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    translations = np.zeros((relations, settings.dimensions), np.float32)
    ranking = np.argsort(-np.bincount(triples[:, ::2].ravel(), minlength=nodes), kind="stable")
    with progress("Learning from triples", settings.epochs) as advance:
        for epoch in range(settings.epochs):
            rate = np.float32(LEARNING_RATE * (1 - epoch / settings.epochs))
            _epoch(vectors, translations, triples, ranking, rate, rng)
            advance()
    return vectors, translations


def _epoch(
    vectors: np.ndarray,
    translations: np.ndarray,
    triples: np.ndarray,
    ranking: np.ndarray,
    rate: np.float32,
    rng: np.random.Generator,
) -> None:
    parts = part_count(len(vectors))
    part = deal(ranking, parts, rng)
    members, member_starts = grouped(np.arange(len(vectors)), part, parts)
    order = rng.permutation(len(triples))
    sources, targets = part[triples[order, 0]], part[triples[order, 2]]
    # Turn t pairs part a with part a XOR t, so no part is in two blocks of a turn.
    blocks = (sources ^ targets) * parts + np.minimum(sources, targets)
    order, starts = grouped(order, blocks, parts * parts)
    states = seeds(rng, parts * parts)
    moved: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def train(block: int) -> None:
        rows = triples[order[starts[block] : starts[block + 1]]]
        used, rows[:, 1] = np.unique(rows[:, 1], return_inverse=True)
        copy = translations[used]
        _train(vectors, copy, rows, part, members, member_starts, rate, states[[block]])
        moved[block] = used, copy

    for turn in rng.permutation(parts):
        ready = [turn * parts + low for low in range(parts) if low <= low ^ turn]
        in_threads(train, ready)
        copies = np.zeros(len(translations), np.float32)
        for block in ready:
            used, copy = moved.pop(block)
            copies[used] += 1
            translations[used] += (copy - translations[used]) / copies[used, None]


@kernel
def _train(
    vectors: np.ndarray,
    translations: np.ndarray,
    triples: np.ndarray,
    part: np.ndarray,
    members: np.ndarray,
    member_starts: np.ndarray,
    rate: float,
    states: np.ndarray,
) -> None:
    """Keep each triple's squared distance a margin below that of a copy with one end replaced."""
    dimensions = vectors.shape[1]
    true, false = np.empty(dimensions, np.float32), np.empty(dimensions, np.float32)
    for row in range(len(triples)):
        kept, relation, replaced = triples[row, 0], triples[row, 1], triples[row, 2]
        sign = np.float32(1)
        if draw(states, 0, 2):
            kept, replaced, sign = replaced, kept, -sign
        first, last = member_starts[part[replaced]], member_starts[part[replaced] + 1]
        impostor = members[first + draw(states, 0, last - first)]
        for d in range(dimensions):
            expected = vectors[kept, d] + sign * translations[relation, d]
            true[d], false[d] = expected - vectors[replaced, d], expected - vectors[impostor, d]
        if _square(false) - _square(true) < MARGIN:
            _move(vectors[replaced], true, rate)
            _move(vectors[impostor], false, -rate)
            for d in range(dimensions):
                false[d] -= true[d]
                translations[relation, d] += sign * rate * false[d]
            _move(vectors[kept], false, rate)


@kernel
def _move(vector: np.ndarray, direction: np.ndarray, rate: float) -> None:
    """Take a step, and return to the unit sphere."""
    for d in range(len(vector)):
        vector[d] += rate * direction[d]
    shrink = np.float32(1 / np.sqrt(_square(vector)))
    for d in range(len(vector)):
        vector[d] *= shrink


@kernel
def _square(vector: np.ndarray) -> np.float32:
    # In a loop that also wrote, the order of the sum could depend on the arrays' addresses.
    total = np.float32(0)
    for d in range(len(vector)):
        total += vector[d] * vector[d]
    return total
