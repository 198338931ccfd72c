"""Faults that would otherwise show only when a cell trains, perhaps hours in."""

import polars as pl

from scigraft.errors import ScigraftError, require
from scigraft.methods import method_named
from scigraft.neural.pretrained import load_pretrained
from scigraft.stats.splits import validation_split
from scigraft.training import relation_is_usable
from scigraft.workflows.compare.design import Design
from scigraft.workflows.compare.variants import SHORTCUTS, Variant


def check_trainable(design: Design, variants: list[Variant]) -> None:
    variants = [variant for variant in variants if variant.method not in SHORTCUTS]
    vectors = [(variant, _node_vectors(variant)) for variant in variants]
    for number in range(len(design.folds) if variants else 0):
        training, _ = design.fold(number)
        validation_split(training)
        for variant, kind in vectors:
            if kind == "transe":
                _check_relations(training.with_columns(y=design.codes(training)), variant)
    for variant, kind in vectors:
        if kind and variant.graph and (variant.shuffled or not variant.graph.derived(kind)):
            require("numba", "vectors")
    for encoder in _named(variants, "encoder"):
        load_pretrained("AutoTokenizer", encoder)
        load_pretrained("AutoModel", encoder)
    for parser in _named(variants, "parser"):
        from scigraft.text.parsing import load_parser

        load_parser(parser)


def _node_vectors(variant: Variant) -> str | None:
    """The kind of node vectors that the variant reads. A base must open to say."""
    method = method_named(variant.method)
    if not method.takes_base:
        return method.vector_method
    from scigraft.methods.stonkgs.base import Base

    if variant.base is None:
        if variant.settings["pretrained"] or variant.graph is None:
            raise ScigraftError(
                f"{variant.name} needs a base from scigraft pretrain. Pass it with --from, or "
                "compare stonkgs:pretrained=false with --graph."
            )
        return "node2vec"
    shape = Base.load(variant.base).shape
    if variant.settings["encoder"] not in ("", shape.encoder):
        raise ScigraftError(f"{variant.name} must keep its base's encoder, '{shape.encoder}'.")
    return shape.vectors


def _named(variants: list[Variant], ending: str) -> set[str]:
    """The values of the settings with this ending. A base brings its own."""
    return {
        value
        for variant in variants
        for name, value in variant.settings.items()
        if name.endswith(ending) and isinstance(value, str) and value and not variant.base
    }


def _check_relations(training: pl.DataFrame, variant: Variant) -> None:
    known = set(training["relation"]) - {""}
    if variant.graph and not variant.base:
        known &= set(variant.graph.relations)
    if not known or not relation_is_usable(training):
        raise ScigraftError(
            f"{variant.name} needs relations that the graph has too, and that do not give the "
            "label away. Leave it out of --methods."
        )
