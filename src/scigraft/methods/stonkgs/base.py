"""The joint network with its tokenizer and graph: what a base and a model both hold."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file

from scigraft.errors import ScigraftError
from scigraft.files import read_manifest, reading_folder
from scigraft.graph import Graph
from scigraft.graph.entities import parse_entity
from scigraft.graph.vectors import NodeVectors
from scigraft.methods.stonkgs.nodes import aligned, earlier_rows, standard_vectors
from scigraft.methods.stonkgs.settings import Shape
from scigraft.neural.batching import Batch, Examples, Positions
from scigraft.neural.joint import SEP, JointEncoder, Sizes
from scigraft.neural.pretrained import load_pretrained
from scigraft.neural.tokens import Tokenised, Tokens

HOLDS, FORMAT_VERSION = "pre-trained base", 1
NAME_PIECES = 8


@dataclass(frozen=True)
class Claims:
    """Rows as numbers. Node numbers past the graph's last go on into the `extra` fields."""

    text: Tokenised
    nodes: Positions
    extra_vectors: NDArray[np.float32]
    extra_names: list[str]
    extra_pieces: Positions
    notes: dict[str, NDArray[np.bool_]]

    def words(self, rows: Positions) -> tuple[Positions, NDArray[np.bool_]]:
        """These rows' tokens, padded to the longest, and which are real."""
        arrays = self.text.arrays(rows)
        return arrays["input_ids"], arrays["attention_mask"] > 0


class Base:
    def __init__(
        self,
        shape: Shape,
        tokens: Tokens,
        encoder: Any,
        graph: Graph,
        vectors: NodeVectors,
        dropout: float,
    ) -> None:
        self.shape, self.tokens, self.graph, self.vectors = shape, tokens, graph, vectors
        sizes = Sizes(
            width=shape.width,
            layers=shape.layers,
            heads=shape.heads,
            word_positions=tokens.limit,
            node_positions=shape.node_positions,
            names=shape.names,
            dropout=dropout,
        )
        table = torch.from_numpy(np.require(vectors.vectors, requirements="W"))
        special = tokens.special["mask"], tokens.special["sep"]
        self.network = JointEncoder(encoder, table, *special, sizes)

    @classmethod
    def start(cls, shape: Shape, graph: Graph, dropout: float = 0.0) -> "Base":
        """A network that has learned nothing yet."""
        tokens = Tokens.of(shape.encoder, shape.max_tokens)
        if not {"mask", "sep"} <= tokens.special.keys():
            raise ScigraftError(
                f"The encoder '{shape.encoder}' has no [MASK] or [SEP] token. Use one like BERT."
            )
        encoder = load_pretrained("AutoModel", shape.encoder)
        return cls(shape, tokens, encoder, graph, standard_vectors(graph, shape), dropout)

    def restarted(self) -> "Base":
        """The same network with new random weights."""
        return self._with(self.graph, self.vectors)

    def on_graph(self, graph: Graph) -> "Base":
        """The same weights, reading another graph."""
        old_rows = earlier_rows(graph.nodes["id"], self.graph.nodes["id"])
        moved = self._with(
            graph, aligned(standard_vectors(graph, self.shape), self.vectors, old_rows)
        )
        moved.network.load_state_dict(self.network.state_dict())
        return moved

    def _with(self, graph: Graph, vectors: NodeVectors) -> "Base":
        encoder, dropout = self.network.encoder, self.network.sizes.dropout
        return Base(self.shape, self.tokens, encoder, graph, vectors, dropout)

    def encode(self, rows: pl.DataFrame, offsets: bool = False) -> Claims:
        """Number the rows. A node that the graph lacks has a walk that stays where it is."""
        texts = [*rows["source"], *rows["target"]]
        nodes, count = self.graph.resolve(texts), len(self.graph.nodes)
        absent = nodes < 0
        strangers, numbers = np.unique(np.array(texts, object)[absent], return_inverse=True)
        walks = self.vectors.walks[nodes].astype(np.int64)
        walks[absent] = count + numbers[:, None]
        vectors = self.vectors.for_names(strangers.tolist())
        names = [parse_entity(text).name for text in strangers]

        text = self.tokens(rows["evidence"].to_list(), offsets=offsets)
        ends = zip(("source", "target"), np.split(absent, 2), strict=True)
        notes = {f"{end} not in graph": where for end, where in ends}
        middle = sep = np.full((len(rows), 1), SEP)
        if self.shape.vectors == "transe":
            relations, numbers = np.unique(rows["relation"].to_numpy(), return_inverse=True)
            middle = count + len(names) + numbers[:, None]
            vectors = np.concatenate([vectors, self.vectors.for_relations(relations.tolist())])
            names += relations.tolist()
            notes["relation not in graph"] = (
                self.vectors.relation_numbers(names)[middle[:, 0] - count] < 0
            )
        nodes = np.hstack([walks[: len(rows)], middle, walks[len(rows) :], sep])
        notes["truncated"] = text.truncated
        return Claims(text, nodes, vectors, names, self._pieces(names), notes)

    def batch(
        self, claims: Claims, words: Positions, real: NDArray[np.bool_], nodes: Positions
    ) -> Batch:
        """The network's arguments. Names come from `nodes`, so a masked node has none."""
        count = len(self.graph.nodes)
        beyond = nodes >= count
        used, numbers = np.unique(nodes[beyond] - count, return_inverse=True)
        arrays = {"words": words, "real": real, "nodes": nodes.copy()}
        arrays["nodes"][beyond] = count + numbers
        if self.shape.names:
            names = arrays["names"] = self._node_pieces[nodes.clip(0, count - 1)]
            names[beyond], names[nodes < 0] = claims.extra_pieces[used][numbers], -1
        extra = torch.from_numpy(claims.extra_vectors[used])
        return {"extra": extra, **{name: torch.from_numpy(a) for name, a in arrays.items()}}

    def examples(self, claims: Claims) -> Examples:
        """The claims as they are, with nothing masked."""
        return Examples(
            claims.text.lengths + self.shape.node_positions,
            lambda rows: self.batch(claims, *claims.words(rows), claims.nodes[rows]),
        )

    @cached_property
    def _node_pieces(self) -> Positions:
        return self._pieces(self.vectors.names.to_list())

    def _pieces(self, names: list[str]) -> Positions:
        # Some tokenizers spell a word differently after a space, which is where most stand.
        spaced = [f" {name}" for name in names]
        encodings = self.tokens.tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
        pieces = [(encoding.ids + [-1] * NAME_PIECES)[:NAME_PIECES] for encoding in encodings]
        return np.array(pieces, np.int64).reshape(-1, NAME_PIECES)

    def write(self, folder: Path, edges: bool) -> None:
        """Write into an existing folder. The edges serve only to tell which papers were seen."""
        (folder / "shape.json").write_text(json.dumps(asdict(self.shape), indent=2) + "\n")
        self.network.encoder.save_pretrained(folder / "encoder")
        self.tokens.save(folder / "encoder")
        weights = self.network.state_dict()
        own = {name: weight for name, weight in weights.items() if not name.startswith("encoder.")}
        save_file(own, folder / "joint.safetensors")
        graph = self.graph if edges else self.graph.with_edges(self.graph.edges[:0])
        graph.write(folder / "graph")
        self.vectors.save(folder / "vectors")

    @classmethod
    def read(cls, folder: Path, dropout: float = 0.0) -> "Base":
        """Open what `write` wrote."""
        base = cls(
            Shape(**json.loads((folder / "shape.json").read_bytes())),
            Tokens.load(folder / "encoder"),
            load_pretrained("AutoModel", folder / "encoder"),
            Graph.load(folder / "graph"),
            NodeVectors.load(folder / "vectors"),
            dropout,
        )
        encoder = base.network.encoder.state_dict(prefix="encoder.")
        base.network.load_state_dict({**encoder, **load_file(folder / "joint.safetensors")})
        return base

    @classmethod
    def load(cls, folder: Path, dropout: float = 0.0) -> "Base":
        """Open a folder that `pretrain` wrote."""
        read_manifest(folder, HOLDS, FORMAT_VERSION)
        with reading_folder(folder, HOLDS):
            return cls.read(folder.expanduser(), dropout)
