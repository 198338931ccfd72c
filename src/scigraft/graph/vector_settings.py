"""The settings of node2vec and TransE."""

from dataclasses import dataclass

from scigraft.errors import ScigraftError

# A step takes about as many tries as p or q is far from 1, hence their limits.
_LIMITS = {
    "dimensions": (1, 4096),
    "walk_length": (2, 4096),
    "walks_per_node": (1, 1000),
    "window": (1, 50),
    "negatives": (1, 100),
    "p": (0.001, 1000),
    "q": (0.001, 1000),
    "epochs": (1, 100_000),
    "descriptions": (0, 100),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True, kw_only=True)
class VectorSettings:
    """The defaults are the `small` preset."""

    dimensions: int = 128
    # node2vec
    walk_length: int = 31
    walks_per_node: int = 10
    window: int = 3
    negatives: int = 5
    p: float = 1.0
    q: float = 1.0
    # TransE
    epochs: int = 100
    # The length of the vector added for a node's description; 1 is a typical node vector's.
    descriptions: float = 0.0
    seed: int = 0

    def __post_init__(self) -> None:
        for name, (low, high) in _LIMITS.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise ScigraftError(f"{name} must be from {low:,} to {high:,}, but is {value}.")


PRESETS = {
    "small": VectorSettings(),
    "paper": VectorSettings(dimensions=768, walk_length=127, walks_per_node=4),
}
