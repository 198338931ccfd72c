"""Graft a knowledge graph onto a language model to check and classify scientific claims."""
