"""The settings of STonKGs. The defaults are the `small` preset."""

from dataclasses import dataclass, fields
from typing import Any

from scigraft.errors import ScigraftError
from scigraft.graph.vectors import METHODS
from scigraft.neural.settings import Training


@dataclass(frozen=True, kw_only=True)
class Shape:
    """What a base fixes for everything that is trained from it."""

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    max_tokens: int = 128
    vectors: str = "node2vec"
    walk_length: int = 4
    names: bool = True
    width: int = 128
    layers: int = 2
    heads: int = 4

    def __post_init__(self) -> None:
        if self.vectors not in METHODS:
            raise ScigraftError(f"vectors must be {' or '.join(METHODS)}, not '{self.vectors}'.")
        if self.width % self.heads:
            raise ScigraftError(f"width ({self.width}) must divide by heads ({self.heads}).")
        _check_range(self, layers=(1, 96), width=(2, 8192), max_tokens=(4, 8192))

    @property
    def shape(self) -> "Shape":
        """These settings alone, without those of a subclass."""
        return Shape(**{field.name: getattr(self, field.name) for field in fields(Shape)})

    @property
    def node_positions(self) -> int:
        """Two walks, each followed by [SEP]; or TransE's source, relation, target and [SEP]."""
        return 4 if self.vectors == "transe" else 2 * self.walk_length + 2


@dataclass(frozen=True, kw_only=True)
class Pretraining(Shape):
    """With `steps` at 0, small tables get fewer steps than large ones."""

    steps: int = 0
    minutes: float = 0.0
    batch_size: int = 32
    learning_rate: float = 2e-3
    warmup_share: float = 0.04
    weight_decay: float = 0.01
    dropout: float = 0.0
    # Mismatched pairs for each claim. With none, there is no matching loss.
    mismatches: float = 1.0
    train_outputs: bool = False
    buffer_size: int = 250_000
    keep_every: int = 0
    save_minutes: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_range(self, mismatches=(0, 1), dropout=(0, 0.9), warmup_share=(0, 1))


@dataclass(frozen=True, kw_only=True)
class FineTuning(Training):
    """Without `pretrained`, the joint Transformer starts from random weights."""

    learning_rate: float = 3e-4
    dropout: float = 0.1
    train_encoder: bool = False
    pretrained: bool = True
    # Where there is no base: the preset that gives the network its shape, and another encoder.
    network: str = "small"
    encoder: str = ""

    def __post_init__(self) -> None:
        _check_range(self, dropout=(0, 0.9))


def _check_range(settings: object, **limits: tuple[float, float]) -> None:
    for name, (low, high) in limits.items():
        if not low <= (value := getattr(settings, name)) <= high:
            raise ScigraftError(f"{name} must be from {low:,} to {high:,}, but is {value}.")


PRETRAINING_PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "encoder": "dmis-lab/biobert-v1.1",
        "max_tokens": 256,
        "walk_length": 127,
        "names": False,
        "width": 768,
        "layers": 12,
        "heads": 12,
        "steps": 300_000,
        "batch_size": 8,
        "learning_rate": 1e-4,
        "warmup_share": 0.0,
        "dropout": 0.1,
        "mismatches": 0.25,
        "train_outputs": True,
        "keep_every": 150_000,
        "save_minutes": 15.0,
    }
}

FINE_TUNING_PRESETS: dict[str, dict[str, Any]] = {
    "paper": {
        "network": "paper",
        "epochs": 5,
        "batch_size": 16,
        "learning_rate": 5e-5,
        "warmup_share": 0.0,
    }
}
