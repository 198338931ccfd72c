"""Graft a knowledge graph onto a language model to check and classify scientific claims."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from scigraft.errors import ScigraftError
    from scigraft.graph import Graph
    from scigraft.model import Model, load
    from scigraft.tables import read, scan, write
    from scigraft.training import train

__all__ = ["Graph", "Model", "ScigraftError", "load", "read", "scan", "train", "write"]

# Names load on first use, which keeps the command line quick to start.
_HOMES = {
    "Graph": "graph",
    "Model": "model",
    "ScigraftError": "errors",
    "load": "model",
    "read": "tables",
    "scan": "tables",
    "train": "training",
    "write": "tables",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'scigraft' has no attribute '{name}'")
    return getattr(importlib.import_module(f"scigraft.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
