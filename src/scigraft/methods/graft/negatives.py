"""Wrong claims made from right ones, so that the reader attends to sign and direction."""

import random
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from scigraft.stats.metrics import Integers
from scigraft.tables.curations import CORRECT
from scigraft.tables.relations import opposite_of, relation_of
from scigraft.text.claims import Claim


def with_negatives(
    claims: list[Claim], y: Integers, labels: list[str], share: float, seed: int
) -> tuple[list[Claim], NDArray[np.float32]]:
    """Add a spoilt copy of `share` of the claims labelled correct. Targets are [rows, labels]."""
    targets = np.eye(len(labels), dtype=np.float32)[y]
    is_right = np.array([label.lower() == CORRECT for label in labels])
    draw = random.Random(seed)
    wrongs = [
        wrong
        for claim, right in zip(claims, is_right[y], strict=True)
        if right and draw.random() < share and (wrong := spoilt(claim, draw))
    ]
    # Which kind of error a curator would call it is unknown, so each gets its usual share.
    kinds = targets.sum(axis=0) * ~is_right
    return claims + wrongs, np.vstack([targets, *[kinds / kinds.sum()] * len(wrongs)])


def spoilt(claim: Claim, draw: random.Random) -> Claim | None:
    """The claim with its sign, direction or relation changed, where one can be."""
    source, target = claim.mentions
    if not source.spans or not target.spans:
        return None
    if claim.relation.family == "binding":
        return replace(claim, relation=relation_of("Phosphorylation"))
    opposite = opposite_of(claim.relation)
    if (
        opposite
        and claim.relation.directed
        and claim.source != claim.target
        and draw.random() < 0.5
    ):
        return replace(claim, source=claim.target, target=claim.source, mentions=(target, source))
    return replace(claim, relation=opposite) if opposite else None
