"""The methods. A new one is a subclass of `Method` and a line here."""

import pkgutil

from scigraft.errors import ScigraftError
from scigraft.methods.base import Method

METHODS = {
    "graft": "graft:Graft",
    "stonkgs": "stonkgs:Stonkgs",
    "eki": "eki:Eki",
    "text": "text:Text",
    "walks": "node_baselines:Walks",
    "transe": "node_baselines:TransE",
    "lexical": "lexical:Lexical",
    "cbow": "word_networks:Cbow",
    "cnn": "word_networks:Cnn",
    "bilstm": "word_networks:BiLstm",
}


def method_named(name: str) -> type[Method]:
    if name not in METHODS:
        raise ScigraftError(f"There is no method '{name}'. Choose from: {', '.join(METHODS)}.")
    return pkgutil.resolve_name(f"{__name__}.{METHODS[name]}")


def default_method(kind: str, has_graph: bool) -> str:
    if kind == "claim":
        return "graft"
    return "eki" if kind == "pair" and has_graph else "text"
