"""Which unlabelled claims a student learns from."""

import random
from collections import Counter

import numpy as np

from scigraft.methods.graft.negatives import spoilt
from scigraft.text.claims import Claim

# Added to each relation's share of the labelled claims, so that one they lack is still drawn.
LEAST_SHARE = 0.005
# The chance of a claim whose sentence lacks a mention, beside one that has both.
UNMENTIONED = 0.3
SPOILT_SHARE = 0.25


def choose_lessons(
    claims: list[Claim], labelled_relations: list[str], count: int, seed: int
) -> list[Claim]:
    """Draw claims in random order, favouring those like the ones that the teacher knows best."""
    offered, known = Counter(claim.relation.name for claim in claims), Counter(labelled_relations)
    # The square root stops half-way between the offered mix of relations and the labelled one.
    by_relation = {
        name: np.sqrt((known[name] / known.total() + LEAST_SHARE) / times)
        for name, times in offered.items()
    }
    weights = np.array(
        [
            by_relation[claim.relation.name]
            * (1 if all(mentions.spans for mentions in claim.mentions) else UNMENTIONED)
            for claim in claims
        ]
    )
    generator, draw = np.random.default_rng(seed), random.Random(seed)
    chosen = np.argsort(generator.exponential(1 / weights))[:count]
    return [
        (draw.random() < SPOILT_SHARE and spoilt(claims[row], draw)) or claims[row]
        for row in generator.permutation(chosen)
    ]
