"""Texts in, logits out: a tokenizer and a fine-tuned encoder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from scigraft.neural import int8
from scigraft.neural.checkpoint import Checkpoint
from scigraft.neural.layout import layout_of
from scigraft.neural.settings import Reading
from scigraft.neural.tokens import Text, Tokenised, Tokens
from scigraft.progress import log

if TYPE_CHECKING:
    from scigraft.neural.classify import Targets
    from scigraft.neural.encoder import TextClassifier

SAMPLE_FILE = "sample.safetensors"
# int8 is checked on this many rows after training, and on this many tokens at every load.
CHECKED_ROWS, SAMPLE_TOKENS = 512, 4096


class Reader:
    """Scores in int8 where that is installed and agrees with `sample`, and otherwise in PyTorch."""

    def __init__(
        self,
        tokens: Tokens,
        network: "TextClassifier | Checkpoint",
        sample: int8.Sample | None = None,
    ) -> None:
        self.tokens, self._source, self._sample = tokens, network, sample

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
        return cls.of_trained(tokens, network, validation[0])

    @classmethod
    def of_trained(
        cls, tokens: Tokens, network: "TextClassifier", validation: Sequence[Text]
    ) -> "Reader":
        """Finish a trained network: round it to be stored at half size, and check it in int8."""
        from scigraft.neural.encoder import as_examples

        network.half().float()
        if network.layout is None:
            return cls(tokens, network)
        chosen = np.random.default_rng(0).permutation(len(validation))[:CHECKED_ROWS]
        tokenised = tokens([validation[row] for row in chosen])
        logits, peaks = network.logits_and_peaks(as_examples(tokenised))
        rows, kept = tokenised.rows(), max(2, (tokenised.lengths.cumsum() <= SAMPLE_TOKENS).sum())
        reader = cls(tokens, network, int8.Sample(rows[:kept], logits[:kept], peaks))
        if reader._int8 and not int8.agree(reader._int8(rows), logits):
            log.info("This model loses too much in int8, so it will score in full precision.")
            return cls(tokens, network)
        return reader

    @cached_property
    def network(self) -> "TextClassifier":
        """The PyTorch network. A loaded reader makes it only when asked."""
        from scigraft.neural.encoder import TextClassifier

        source = self._source
        return TextClassifier.restore(source) if isinstance(source, Checkpoint) else source

    @property
    def checkpoint(self) -> Checkpoint:
        source = self._source
        return source if isinstance(source, Checkpoint) else source.checkpoint()

    @property
    def uses_int8(self) -> bool:
        return self._int8 is not None

    def logits(self, texts: Sequence[Text]) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """Return the logits, and which texts were too long to be read whole."""
        tokenised, places = self._distinct(texts)
        if self._int8:
            logits = self._int8(tokenised.rows())
        else:
            from scigraft.neural.classify import infer
            from scigraft.neural.encoder import as_examples

            logits = infer(self.network, as_examples(tokenised))
        return logits[places], tokenised.truncated[places]

    def embed(self, texts: Sequence[Text]) -> NDArray[np.float32]:
        from scigraft.neural.classify import infer
        from scigraft.neural.encoder import as_examples

        tokenised, places = self._distinct(texts)
        return infer(self.network, as_examples(tokenised), self.network.embed)[places]

    def save(self, folder: Path) -> None:
        folder.mkdir()
        self.tokens.save(folder)
        self.checkpoint.save(folder)
        if self._sample:
            self._sample.save(folder / SAMPLE_FILE)

    @classmethod
    def load(cls, folder: Path) -> "Reader":
        file = folder / SAMPLE_FILE
        sample = int8.Sample.load(file) if file.exists() else None
        return cls(Tokens.load(folder), Checkpoint.load(folder), sample)

    def _distinct(self, texts: Sequence[Text]) -> tuple[Tokenised, list[int]]:
        """Each different text once, and where every text is among them."""
        numbers: dict[Text, int] = {}
        places = [numbers.setdefault(text, len(numbers)) for text in texts]
        return self.tokens(list(numbers)), places

    @cached_property
    def _int8(self) -> int8.Int8Encoder | None:
        if self._sample is None or not int8.is_wanted():
            return None
        rounded = self._rounded(head=True)
        # int8 kernels differ between processors.
        if rounded and int8.agree(rounded(self._sample.rows), self._sample.logits):
            return rounded
        log.info("This model loses too much in int8 here, so it scores in full precision.")
        return None

    @cached_property
    def int8_states(self) -> int8.Int8Encoder | None:
        """Gives every token's last state, where int8 is in use."""
        return self._rounded(head=False) if self.uses_int8 else None

    def _rounded(self, head: bool) -> int8.Int8Encoder | None:
        checkpoint = self.checkpoint
        if not (layout := layout_of(checkpoint.config)) or self._sample is None:
            return None
        return int8.Int8Encoder(
            checkpoint, layout, self._sample.peaks, self.tokens.limit, head=head
        )
