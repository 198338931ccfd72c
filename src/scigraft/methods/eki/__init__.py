"""eki: event-centric knowledge infusion."""

from scigraft.methods.eki.method import Eki

__all__ = ["Eki"]
