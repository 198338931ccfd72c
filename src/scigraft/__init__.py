"""Graft a knowledge graph onto a language model to check and classify scientific claims."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scigraft.errors import ScigraftError as ScigraftError
    from scigraft.graph import Graph as Graph
    from scigraft.graph.search import search as search
    from scigraft.graph.shuffle import shuffled as shuffled
    from scigraft.graph.vector_settings import VectorSettings as VectorSettings
    from scigraft.graph.vectors import embed_graph as embed_graph
    from scigraft.model import Model as Model
    from scigraft.model import load as load
    from scigraft.tables import convert as convert
    from scigraft.tables import read as read
    from scigraft.tables import scan as scan
    from scigraft.tables import write as write
    from scigraft.tables import writer as writer
    from scigraft.training import train as train
    from scigraft.workflows.check import check as check
    from scigraft.workflows.compare import compare as compare
    from scigraft.workflows.distill import distill as distill
    from scigraft.workflows.extract import extract_graph as extract_graph
    from scigraft.workflows.pairs import make_pairs as make_pairs
    from scigraft.workflows.pretrain import pretrain as pretrain
    from scigraft.workflows.probe import probe as probe
    from scigraft.workflows.review import review as review
    from scigraft.workflows.scoring import embed_file as embed_file
    from scigraft.workflows.scoring import predict_file as predict_file

# Names load on first use, which keeps the command line quick to start.
_HOMES = {
    "ScigraftError": "errors",
    "Graph": "graph",
    "search": "graph.search",
    "shuffled": "graph.shuffle",
    "VectorSettings": "graph.vector_settings",
    "embed_graph": "graph.vectors",
    "Model": "model",
    "load": "model",
    "convert": "tables",
    "read": "tables",
    "scan": "tables",
    "write": "tables",
    "writer": "tables",
    "train": "training",
    "check": "workflows.check",
    "compare": "workflows.compare",
    "distill": "workflows.distill",
    "extract_graph": "workflows.extract",
    "make_pairs": "workflows.pairs",
    "pretrain": "workflows.pretrain",
    "probe": "workflows.probe",
    "review": "workflows.review",
    "embed_file": "workflows.scoring",
    "predict_file": "workflows.scoring",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'scigraft' has no attribute '{name}'")
    return getattr(importlib.import_module(f"scigraft.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
