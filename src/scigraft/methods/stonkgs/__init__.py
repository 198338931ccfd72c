"""stonkgs: a Transformer pre-trained on sentences together with walks through the graph."""

from scigraft.methods.stonkgs.method import Stonkgs

__all__ = ["Stonkgs"]
