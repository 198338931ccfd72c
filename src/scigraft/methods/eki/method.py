"""Training, scoring and storing EKI."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray

from scigraft.errors import ScigraftError
from scigraft.graph import Graph
from scigraft.graph.search import TripleIndex
from scigraft.methods.base import Job, Method, Scores
from scigraft.methods.eki.inputs import Inputs
from scigraft.methods.eki.network import EventNetwork
from scigraft.methods.eki.settings import PAPER, EkiSettings
from scigraft.neural.batching import Batch, Examples, Positions
from scigraft.neural.classify import fit_classifier, infer
from scigraft.neural.encoder import TextClassifier, as_examples
from scigraft.neural.int8 import Int8Encoder
from scigraft.neural.pretrained import load_pretrained
from scigraft.neural.reader import Reader
from scigraft.neural.tokens import Tokenised, Tokens
from scigraft.progress import log
from scigraft.text.parsing import load_parser


class Eki(Method):
    Settings = EkiSettings
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PAPER}
    graph_use = "required"

    def __init__(self, inputs: Inputs, reader: Reader, network: EventNetwork | None) -> None:
        """`network` shares the reader's encoder. With the triples appended, there is none."""
        self.inputs, self.reader, self.network = inputs, reader, network

    @classmethod
    def fit(cls, job: Job, settings: EkiSettings) -> Self:
        assert job.graph is not None
        width = load_pretrained("AutoConfig", settings.encoder).hidden_size
        if width % settings.heads:
            raise ScigraftError(f"heads must divide the encoder's width, which is {width}.")
        torch.manual_seed(job.seed)
        tokens = Tokens.of(settings.encoder, settings.max_tokens)
        inputs = Inputs(tokens, TripleIndex.of(job.graph), settings)
        taught, checked = inputs.prepare(job.train), inputs.prepare(job.validation)
        matched = np.mean([any(query.triples for query in row) for row in taught.retrieved])
        log.info("%.0f%% of the training rows retrieve a triple.", 100 * matched)

        targets = job.train["y"].to_numpy()
        encoder = TextClassifier.start(
            settings.encoder, as_examples(taught.tokenised), targets, len(job.labels)
        )
        encoder.model.get_input_embeddings().requires_grad_(settings.train_word_embeddings)
        network = _with_fusion(encoder, settings)
        training = inputs.examples(taught), targets
        validation = inputs.examples(checked), job.validation["y"].to_numpy()
        fit_classifier(network or encoder, training, validation, settings, job.seed)
        return cls(inputs, Reader.of_trained(tokens, encoder, checked.texts), network)

    def score(self, rows: pl.DataFrame) -> Scores:
        prepared = self.inputs.prepare(rows)
        found = prepared.retrieved
        notes = {
            "truncated": prepared.tokenised.truncated,
            "no event": np.array([not row for row in found]),
            "no triple retrieved": np.array([not any(q.triples for q in row) for row in found]),
        }
        if self.network is None:
            return Scores(self.reader.logits(prepared.texts)[0], notes)
        examples = self.inputs.examples(prepared)
        if encoder := self.reader.int8_states:
            examples = _with_states(examples, prepared.tokenised, encoder)
        return Scores(infer(self.network, examples), notes)

    def embed(self, rows: pl.DataFrame) -> NDArray[np.float32]:
        prepared = self.inputs.prepare(rows)
        if self.network is None:
            return self.reader.embed(prepared.texts)
        return infer(self.network, self.inputs.examples(prepared), self.network.embed)

    def explain(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`events` is a JSON list of texts, and `triples` holds a list of triples for each."""
        found, wordings = self.inputs.prepare(rows).retrieved, self.inputs.wordings
        columns: dict[str, list[Any]] = {
            "events": [[query.text for query in row] for row in found],
            "triples": [[[wordings[t] for t in query.triples] for query in row] for row in found],
        }
        return pl.DataFrame(
            {
                name: [json.dumps(cell, ensure_ascii=False) for cell in cells]
                for name, cells in columns.items()
            }
        )

    def save(self, folder: Path) -> None:
        self.reader.save(folder / "encoder")
        if self.network:
            self.network.save_fusion(folder)
        self.inputs.index.graph.write(folder / "graph")
        (folder / "search").mkdir()
        self.inputs.index.write(folder / "search")

    @classmethod
    def load(cls, folder: Path, settings: EkiSettings) -> Self:
        if settings.fusion == "events":
            load_parser(settings.parser)
        index = TripleIndex.load(Graph.load(folder / "graph"), folder / "search")
        reader = Reader.load(folder / "encoder")
        if network := _with_fusion(reader.network, settings):
            network.load_fusion(folder)
        return cls(Inputs(reader.tokens, index, settings), reader, network)


def _with_states(examples: Examples, tokenised: Tokenised, encoder: Int8Encoder) -> Examples:
    """The same examples with `states`, which spares the network its own encoder."""
    tokens = tokenised.rows()

    def collate(rows: Positions) -> Batch:
        batch = examples.collate(rows)
        found = torch.from_numpy(encoder([tokens[row] for row in rows]))
        states = found.new_zeros(*batch["input_ids"].shape, found.shape[-1])
        states[batch["attention_mask"].bool()] = found
        return batch | {"states": states}

    return Examples(examples.lengths, collate)


def _with_fusion(encoder: TextClassifier, settings: EkiSettings) -> EventNetwork | None:
    if settings.fusion == "appended":
        return None
    return EventNetwork(
        encoder.model,
        attend=settings.fusion == "events",
        read_triples=settings.read_triples,
        heads=settings.heads,
        dropout=settings.dropout,
    )
