"""The forgetting probe: how many of its training triples a masked language model can restore."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from scigraft.errors import ScigraftError
from scigraft.neural import hardware, masking
from scigraft.neural.batching import Batch, Positions, scoring_batches, training_batches
from scigraft.neural.loop import Schedule, Trainer, to_device
from scigraft.neural.masking import Flags
from scigraft.neural.pretrained import load_pretrained
from scigraft.neural.tokens import Tokens
from scigraft.progress import log, progress
from scigraft.settings import configure
from scigraft.tables import Source, Table, scan
from scigraft.tables.sentences import text_columns
from scigraft.text.extraction import extract_batch
from scigraft.text.parsing import DEFAULT_PARSER, load_parser
from scigraft.text.prose import cut_text

CHARACTERS_AT_ONCE = 20_000
# What the filters may have dropped between two words of an entity, such as "the".
_GAP = r"\W*(?:\w+\W+){0,2}?"


@dataclass(frozen=True, kw_only=True)
class ProbeSettings:
    encoder: str = "google/bert_uncased_L-2_H-128_A-2"
    sentences: int = 500
    epochs: int = 40
    batch_size: int = 32
    learning_rate: float = 2e-3
    max_tokens: int = 128
    parser: str = DEFAULT_PARSER


@dataclass(frozen=True)
class Restored:
    """The shares restored. A triple counts if each of its three parts is, when hidden alone."""

    triples: float
    entities: float
    relations: float


@dataclass(frozen=True)
class Probe:
    """`restored` is for the "untrained" encoder, and after "random masks" or "entity masks"."""

    sentences: int
    triples: int
    restored: dict[str, Restored]

    def __str__(self) -> str:
        lines = [f"{'restored':<12}  triples  entities  relations"] + [
            f"{name:<12}  {share.triples:7.3f}  {share.entities:8.3f}  {share.relations:9.3f}"
            for name, share in self.restored.items()
        ]
        return "\n".join([*lines, f"{self.triples:,} triples in {self.sentences:,} sentences"])


def probe(source: Source, *, seed: int = 0, **settings: Any) -> Probe:
    """Train an encoder on a corpus's first sentences with each kind of mask, and test its recall.

    The keywords are the fields of `ProbeSettings`.
    """
    chosen, table = configure(ProbeSettings, settings, owner="probe"), scan(source)
    if min(chosen.sentences, chosen.epochs) < 1:
        raise ScigraftError("sentences and epochs must be at least 1.")
    # A missing parser should show before an encoder is downloaded.
    load_parser(chosen.parser)
    untrained = _Filler(chosen.encoder)
    corpus = _Corpus(table, chosen)
    restored = {"untrained": _restored(untrained, corpus)}
    for name, whole_parts in (("random masks", False), ("entity masks", True)):
        log.info("Training with %s on %s sentences.", name, f"{len(corpus.parts):,}")
        network = deepcopy(untrained)
        _train(network, corpus, whole_parts, chosen, seed)
        restored[name] = _restored(network, corpus)
    return Probe(len(corpus.parts), sum(map(len, corpus.parts)) // 3, restored)


class _Filler(nn.Module):
    """Gives the logits of the words at the `chosen` places, [places, vocabulary]."""

    def __init__(self, encoder: str) -> None:
        super().__init__()
        self.model, report = load_pretrained(
            "AutoModelForMaskedLM", encoder, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ScigraftError(
                f"The encoder '{encoder}' has no language-model head. "
                f"Use one that does, such as {ProbeSettings.encoder}."
            )

    def forward(self, words: Tensor, real: Tensor, chosen: Tensor) -> Tensor:
        # Scoring the whole vocabulary at every place would be most of the work.
        output = self.model.get_output_embeddings()
        with output.register_forward_pre_hook(lambda _, states: states[0][chosen]):
            return self.model(input_ids=words, attention_mask=real).logits


class _Corpus:
    """Sentences, and for each the token places of its triples: source, relation, target, ..."""

    def __init__(self, table: Table, settings: ProbeSettings) -> None:
        self.tokens = Tokens.of(settings.encoder, settings.max_tokens)
        found: dict[str, list[list[int]]] = {}
        for sentence, triples in _sentences(table, settings.parser):
            offsets = self.tokens([sentence], offsets=True).encodings[0].offsets
            located = ([_places(part, sentence, offsets) for part in parts] for parts in triples)
            if parts := [part for triple in located if all(triple) for part in triple]:
                found[sentence] = parts
            if len(found) == settings.sentences:
                break
        if not found:
            raise ScigraftError(f"Found no triple in {table.name}.")
        self.text, self.parts = self.tokens(list(found)), list(found.values())

    def words(self, rows: Positions) -> tuple[Positions, Flags]:
        arrays = self.text.arrays(rows)
        return arrays["input_ids"], arrays["attention_mask"] > 0


def _sentences(table: Table, parser: str) -> Iterator[tuple[str, list[list[str]]]]:
    """Each sentence that has triples, with them. Only as much is parsed as is asked for."""
    for batch in table.batches(16):
        texts = [text for row in batch.rows[text_columns(batch.rows)].rows() for text in row]
        for piece in cut_text("\n\n".join(texts), CHARACTERS_AT_ONCE):
            found = defaultdict(list)
            for *triple, sentence, _ in extract_batch([("", piece)], parser).triples.rows():
                found[sentence].append(triple)
            yield from found.items()


def _places(part: str, sentence: str, offsets: list[tuple[int, int]]) -> list[int]:
    """The tokens of a part's words, or none unless the sentence has them, once."""
    pattern = _GAP.join(rf"(?<!\w)({re.escape(word)})(?!\w)" for word in part.split())
    matches = list(re.finditer(pattern, sentence, re.IGNORECASE))
    if len(matches) != 1 or matches[0].end() > max(end for _, end in offsets):
        return []
    spans = [matches[0].span(group + 1) for group in range(len(part.split()))]
    return [
        place
        for place, (first, last) in enumerate(offsets)
        if any(first < end and last > start for start, end in spans)
    ]


def _train(
    network: _Filler, corpus: _Corpus, whole_parts: bool, settings: ProbeSettings, seed: int
) -> None:
    random, lengths = np.random.default_rng(seed), corpus.text.lengths
    steps = settings.epochs * len(training_batches(lengths, settings.batch_size, random))
    trainer = Trainer(network, Schedule(steps, settings.learning_rate, steps // 20), seed)
    special, vocabulary = corpus.tokens.special, corpus.tokens.tokenizer.get_vocab_size()
    distinct = [sorted(set(map(tuple, parts))) for parts in corpus.parts]
    # Both kinds of mask hide the same number of tokens, on average.
    in_parts = sum(len(part) for parts in distinct for part in parts)
    share = masking.CHOSEN_SHARE * (lengths - 2).sum() / in_parts

    def choose(rows: Positions, words: Positions) -> Flags:
        if not whole_parts:
            return masking.choose(~np.isin(words, list(special.values())), random)
        chosen = np.zeros(words.shape, bool)
        for line, row in zip(chosen, rows, strict=True):
            for part in distinct[row]:
                line[list(part)] |= random.random() < share
        return chosen

    def batches() -> Iterator[Batch]:
        while True:
            for rows in training_batches(lengths, settings.batch_size, random):
                words, real = corpus.words(rows)
                if (chosen := choose(rows, words)).any():
                    shown = masking.corrupt(words, chosen, special["mask"], vocabulary, random)
                    yield _tensors(words=shown, real=real, chosen=chosen, wanted=words[chosen])

    def losses(network: nn.Module, batch: Batch) -> dict[str, Tensor]:
        wanted = batch.pop("wanted")
        return {"loss": cross_entropy(network(**batch).float(), wanted)}

    with progress("Training", steps) as advance, closing(trainer.run(batches(), losses)) as run:
        for _ in run:
            advance()


def _restored(network: _Filler, corpus: _Corpus) -> Restored:
    """Hide each part in turn. It is restored if each of its tokens is the likeliest one."""
    rows = np.repeat(np.arange(len(corpus.parts)), list(map(len, corpus.parts)))
    parts = [part for parts in corpus.parts for part in parts]
    right = np.zeros(len(parts), bool)
    network.to(hardware.device()).eval()
    for tests in scoring_batches(corpus.text.lengths[rows], hardware.scoring_tokens()):
        words, real = corpus.words(rows[tests])
        chosen = np.zeros(words.shape, bool)
        for line, test in zip(chosen, tests, strict=True):
            line[parts[test]] = True
        shown = np.where(chosen, corpus.tokens.special["mask"], words)
        batch = to_device(_tensors(words=shown, real=real, chosen=chosen), hardware.device())
        with torch.no_grad(), hardware.scoring_precision():
            shown[chosen] = network(**batch).argmax(1).cpu().numpy()
        right[tests] = (shown == words).all(axis=1)
    by_triple = right.reshape(-1, 3)
    shares = by_triple.all(axis=1), by_triple[:, ::2], by_triple[:, 1]
    return Restored(*(float(share.mean()) for share in shares))


def _tensors(**arrays: Positions | Flags) -> Batch:
    return {name: torch.tensor(array) for name, array in arrays.items()}
