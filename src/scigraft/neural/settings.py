"""How a classifier is trained. Each neural method's settings extend these."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Training:
    """With `epochs` at 0, there are enough passes for about `useful_steps` steps."""

    epochs: int = 0
    useful_steps: int = 300
    batch_size: int = 32
    learning_rate: float = 6e-5
    warmup_share: float = 0.1
    warmup_steps: int = 0
    weight_decay: float = 0.01
    patience: int = 2


@dataclass(frozen=True, kw_only=True)
class Reading(Training):
    """Fine-tuning a pre-trained encoder."""

    encoder: str = "cross-encoder/nli-deberta-v3-xsmall"
    max_tokens: int = 256
    train_word_embeddings: bool = False
