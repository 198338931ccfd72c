"""node2vec: skip-gram with negative sampling over random walks.

Threads that update shared vectors give different results on every run. Here the nodes are
dealt into parts, and each pair of a node and its context falls into the block of their two
parts. Blocks that share neither part touch no common vector, so they run at once and the
result is that of one thread. The parts are dealt anew for each batch of walks, so that any
node can be another's negative.
"""

import numpy as np

from scigraft.graph.kernels import (
    aligned_zeros,
    deal,
    draw,
    grouped,
    in_threads,
    kernel,
    part_count,
    seeds,
    uniform,
)
from scigraft.graph.vector_settings import VectorSettings
from scigraft.graph.walks import Neighbours, random_walks
from scigraft.progress import progress

STEPS_IN_A_BATCH = 500_000
# word2vec's usual rate, and its share of all steps above which a node is thinned out.
LEARNING_RATE = 0.025
COMMON = 1e-3
# Negatives are drawn by frequency to this power. It predicts links better than word2vec's 0.75.
NOISE_POWER = 0.5
NOISE_ENTRIES_PER_NODE = 8


def node2vec(graph: Neighbours, settings: VectorSettings) -> tuple[np.ndarray, np.ndarray]:
    """Each node's vector, shape (nodes, dimensions), and a walk from it, (nodes, walk_length)."""
    rng = np.random.default_rng(settings.seed)

    def walks_from(origins: np.ndarray) -> np.ndarray:
        return random_walks(graph, origins, settings.walk_length, rng, settings.p, settings.q)

    kept = walks_from(np.arange(len(graph)))
    connected = np.flatnonzero(~graph.isolated)
    visits = np.bincount(kept[connected].ravel(), minlength=len(graph))
    model = _SkipGram(visits, settings, rng)
    # A small graph is walked until there is a batch's worth of steps to learn from.
    rounds = max(settings.walks_per_node, STEPS_IN_A_BATCH // visits.sum())
    origins = np.concatenate([rng.permutation(connected) for _ in range(rounds)])
    size = max(1, min(STEPS_IN_A_BATCH // settings.walk_length, len(origins) // 16))
    with progress("Learning from walks", len(origins)) as advance:
        for first in range(0, len(origins), size):
            walks = walks_from(origins[first : first + size])
            model.learn(walks, LEARNING_RATE * (1 - (first + len(walks) / 2) / len(origins)))
            advance(len(walks))
    return model.vectors, kept


class _SkipGram:
    def __init__(
        self, visits: np.ndarray, settings: VectorSettings, rng: np.random.Generator
    ) -> None:
        self.settings, self.rng = settings, rng
        shape = (len(visits), settings.dimensions)
        self.vectors, self.contexts = aligned_zeros(*shape), aligned_zeros(*shape)
        self.vectors += (2 * rng.random(shape, np.float32) - 1) / settings.dimensions
        rarity = COMMON * visits.sum() / np.maximum(visits, 1)
        self.chance = np.minimum(1, np.sqrt(rarity) + rarity).astype(np.float32)
        weights = visits**NOISE_POWER
        entries = np.ceil(weights * NOISE_ENTRIES_PER_NODE / weights[visits > 0].mean())
        self.noise = np.repeat(np.arange(len(visits), dtype=np.int32), entries.astype(np.int64))
        self.ranking = np.argsort(-visits, kind="stable")
        self.parts = part_count(len(visits))

    def learn(self, walks: np.ndarray, rate: float) -> None:
        parts = self.parts
        part = deal(self.ranking, parts, self.rng)
        noise, noise_starts = grouped(self.noise, part[self.noise], parts)
        states = seeds(self.rng, parts)
        pairs, blocks = _pairs(walks, self.chance, self.settings.window, part, parts, states)
        pairs, starts = grouped(pairs, blocks, parts * parts)

        def train(block: int) -> None:
            node_part, context_part = divmod(block, parts)
            _train(
                self.vectors,
                self.contexts,
                pairs[starts[block] : starts[block + 1]],
                noise[noise_starts[context_part] : noise_starts[context_part + 1]],
                self.settings.negatives,
                np.float32(rate),
                states[node_part : node_part + 1] + np.uint64(block),
            )

        for shift in self.rng.permutation(parts):
            in_threads(train, [row * parts + (row + shift) % parts for row in range(parts)])


@kernel
def _pairs(
    walks: np.ndarray,
    chance: np.ndarray,
    window: int,
    part: np.ndarray,
    parts: int,
    states: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Every (node, context) pair, packed into one integer, and its block."""
    pairs = np.empty(walks.size * 2 * window, np.int64)
    blocks = np.empty(len(pairs), np.uint8)
    thinned = np.empty(walks.shape[1], np.int64)
    count = 0
    for walk in walks:
        length = 0
        for node in walk:
            thinned[length] = node
            length += uniform(states, 0) < chance[node]
        for centre in range(length):
            reach = 1 + draw(states, 0, window)
            for other in range(max(0, centre - reach), min(length, centre + reach + 1)):
                pairs[count] = thinned[centre] << 32 | thinned[other]
                blocks[count] = part[thinned[centre]] * parts + part[thinned[other]]
                count += other != centre
    return pairs[:count], blocks[:count]


@kernel
def _train(
    vectors: np.ndarray,
    contexts: np.ndarray,
    pairs: np.ndarray,
    noise: np.ndarray,
    negatives: int,
    rate: float,
    states: np.ndarray,
) -> None:
    dimensions = vectors.shape[1]
    others = np.empty(1 + negatives, np.int64)
    steps = np.empty(1 + negatives, np.float32)
    change = np.zeros(dimensions, np.float32)
    for pair in pairs:
        node, others[0] = pair >> 32, pair & 0xFFFFFFFF
        for k in range(1, 1 + negatives):
            others[k] = noise[draw(states, 0, len(noise))]
        # All the scores come before any update, so that the rows load from memory together.
        for k in range(1 + negatives):
            score = np.float32(0)
            for d in range(dimensions):
                score += vectors[node, d] * contexts[others[k], d]
            steps[k] = score
        for k in range(1 + negatives):
            probability = 1 / (1 + np.exp(-min(max(steps[k], -20.0), 20.0)))
            steps[k] = rate * ((k == 0) - probability)
        for k in range(1 + negatives):
            other, step = others[k], steps[k]
            if k == 0 or other != others[0]:
                for d in range(dimensions):
                    change[d] += step * contexts[other, d]
                    contexts[other, d] += step * vectors[node, d]
        for d in range(dimensions):
            vectors[node, d] += change[d]
            change[d] = 0
