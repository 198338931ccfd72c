"""A BEL triple and its context as a row, for scripts and node-link JSON alike."""

from collections.abc import Mapping, Sequence

from scigraft.tables.bel_terms import Term
from scigraft.tables.cells import species_name
from scigraft.tables.relations import polarity_and_interaction

COLUMNS = [
    "source", "relation", "target", "evidence", "paper", "source_id", "target_id", "detail",
    "species", "cell_line", "disease", "location", "polarity", "interaction",
]  # fmt: skip

# Only these are kept: an annotation of any other name may identify a curator.
_CONTEXT = (("cellline",), ("disease", "meshdisease"), ("cellstructure", "location"))
_CONDITIONS = ("cell", "anatomy", "meshanatomy", "tissue")
_INDIRECT = ("increases", "decreases")


def paper_of(database: str, identifier: str) -> str:
    """A citation outside PubMed may be no more than a place holder, which would join papers."""
    if database.lower() in ("pubmed", "pmid", "pmc", "doi") or not identifier:
        return "" if identifier == "0" else identifier
    return "" if identifier.strip("0 ") == "" else f"{database}:{identifier}"


def row(
    source: Term,
    relation: str,
    target: Term,
    evidence: str,
    paper: str,
    annotations: Mapping[str, Sequence[str]],
) -> tuple[str, ...]:
    values = {key.lower(): value for key, value in annotations.items()}
    species = "|".join(sorted(map(species_name, values.get("species", ()))))
    context = [
        "|".join(sorted(v for key in keys for v in values.get(key, ()))) for keys in _CONTEXT
    ]
    detail = [*source.modifiers, *target.modifiers]
    detail += [f"{key}: {'|'.join(sorted(values[key]))}" for key in _CONDITIONS if key in values]
    return (
        str(source), relation, str(target), evidence, paper, source.grounding, target.grounding,
        "; ".join(detail), species, *context,
        *polarity_and_interaction(relation, False if relation in _INDIRECT else None),
    )  # fmt: skip
