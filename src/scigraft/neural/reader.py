"""Texts in, logits out: a tokenizer and a fine-tuned encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from scigraft.neural.settings import Reading
from scigraft.neural.tokens import Text, Tokens

if TYPE_CHECKING:
    from scigraft.neural.classify import Targets
    from scigraft.neural.encoder import TextClassifier


class Reader:
    def __init__(self, tokens: Tokens, network: "TextClassifier") -> None:
        self.tokens, self.network = tokens, network

    @classmethod
    def fit(
        cls,
        training: tuple[Sequence[Text], "Targets"],
        validation: tuple[Sequence[Text], "Targets"],
        labels: int,
        settings: Reading,
        seed: int,
    ) -> "Reader":
        import torch

        from scigraft.neural.classify import fit_classifier
        from scigraft.neural.encoder import TextClassifier, as_examples

        torch.manual_seed(seed)
        tokens = Tokens.of(settings.encoder, settings.max_tokens)
        taught, checked = ((as_examples(tokens(texts)), y) for texts, y in (training, validation))
        network = TextClassifier.start(settings.encoder, *taught, labels)
        network.model.get_input_embeddings().requires_grad_(settings.train_word_embeddings)
        fit_classifier(network, taught, checked, settings, seed)
        return cls(tokens, network)

    def logits(self, texts: Sequence[Text]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Return the logits, and which texts were too long to be read whole."""
        from scigraft.neural.classify import infer
        from scigraft.neural.encoder import as_examples

        tokenised = self.tokens(texts)
        return infer(self.network, as_examples(tokenised)), tokenised.truncated

    def embed(self, texts: Sequence[Text]) -> NDArray[np.float32]:
        from scigraft.neural.classify import infer
        from scigraft.neural.encoder import as_examples

        return infer(self.network, as_examples(self.tokens(texts)), self.network.embed)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.tokens.save(folder)
        self.network.save(folder)

    @classmethod
    def load(cls, folder: Path) -> "Reader":
        from scigraft.neural.encoder import TextClassifier

        return cls(Tokens.load(folder), TextClassifier.load(folder))
