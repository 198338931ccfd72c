"""Methods and controls on the same rows, and whether the graph helped."""

from scigraft.workflows.compare.run import compare
from scigraft.workflows.compare.summary import Comparison

__all__ = ["Comparison", "compare"]
