"""graft: an entailment reader, mixed with what other papers and earlier labels say."""

from scigraft.methods.graft.method import Graft

__all__ = ["Graft"]
