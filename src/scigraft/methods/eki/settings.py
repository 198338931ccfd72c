"""EKI's settings. The defaults are the `small` preset."""

from dataclasses import dataclass

from scigraft.errors import ScigraftError
from scigraft.neural.settings import Reading
from scigraft.text.parsing import DEFAULT_PARSER

FUSIONS = ("events", "cls", "appended")


@dataclass(frozen=True, kw_only=True)
class EkiSettings(Reading):
    """`fusion` is "events", or an ablation that retrieves once for the whole row.

    "cls" joins the triples' vector to the row's, and "appended" adds the triples to its text.
    With `read_triples` the encoder reads the triples; without, their word embeddings are pooled.
    """

    fusion: str = "events"
    events: int = 10
    triples: int = 10
    triple_tokens: int = 50
    read_triples: bool = False
    heads: int = 2
    dropout: float = 0.3
    parser: str = DEFAULT_PARSER

    def __post_init__(self) -> None:
        if self.fusion not in FUSIONS:
            raise ScigraftError(f"fusion must be one of {', '.join(FUSIONS)}, not '{self.fusion}'.")
        if min(self.events, self.triples) < 1:
            raise ScigraftError("events and triples must be at least 1.")
        if self.dropout >= 1:
            raise ScigraftError(f"dropout must be below 1, not {self.dropout}.")


PAPER = {
    "encoder": "roberta-base",
    "max_tokens": 196,
    "read_triples": True,
    "train_word_embeddings": True,
    "epochs": 5,
    "batch_size": 64,
    "learning_rate": 5e-5,
    "warmup_steps": 1000,
    "weight_decay": 1.0,
}
