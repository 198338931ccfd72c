"""The knowledge graph: its store, its entity resolver and what is computed from its edges."""

from scigraft.graph.store import Graph

__all__ = ["Graph"]
