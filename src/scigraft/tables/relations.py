"""One table of relations, shared by INDRA's, BEL's, SIF's and Biolink's names."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class Relation:
    name: str
    family: str
    sign: int  # -1, 0 or 1. For a modification, it is the sign on the modified form.
    directed: bool
    direct: bool | None  # None where the name does not say
    phrase: str  # reads as "A <phrase> B"


MODIFICATIONS = (
    "Phosphorylation", "Ubiquitination", "Acetylation", "Methylation", "Sumoylation",
    "Hydroxylation", "Glycosylation", "Ribosylation", "Farnesylation", "Geranylgeranylation",
    "Palmitoylation", "Myristoylation",
)  # fmt: skip

_UNDIRECTED = {"binding", "association", "correlation", "equivalence"}

# The name and its other spellings, family, sign, directness and phrase.
_ROWS: list[tuple[str, str, int, bool | None, str]] = [
    ("increases -> 1 +1 upregulates positively_regulates", "regulation", 1, None, "increases"),
    ("decreases -| -1 downregulates negatively_regulates", "regulation", -1, None, "decreases"),
    ("directlyIncreases =>", "regulation", 1, True, "directly increases"),
    ("directlyDecreases =|", "regulation", -1, True, "directly decreases"),
    ("regulates reg", "regulation", 0, None, "regulates"),
    ("affects 0", "regulation", 0, None, "affects"),
    ("Influence", "regulation", 0, None, "influences"),
    ("causes", "regulation", 1, None, "causes"),
    ("contributes_to", "regulation", 1, None, "contributes to"),
    ("prevents", "regulation", -1, None, "prevents"),
    ("disrupts", "regulation", -1, None, "disrupts"),
    ("treats", "treatment", -1, None, "treats"),
    ("causesNoChange cnc", "no_change", 0, None, "does not change"),
    ("Activation activates increases_activity_of", "activity", 1, None, "activates"),
    ("Inhibition inhibits decreases_activity_of", "activity", -1, None, "inhibits"),
    ("GtpActivation", "activity", 1, None, "activates"),
    ("Gef", "activity", 1, True, "is an exchange factor that activates"),
    ("Gap", "activity", -1, True, "is a GTPase-activating protein that inhibits"),
    ("IncreaseAmount increases_abundance_of", "amount", 1, None, "increases the amount of"),
    ("DecreaseAmount decreases_abundance_of", "amount", -1, None, "decreases the amount of"),
    ("increases_expression_of", "amount", 1, None, "increases the expression of"),
    ("decreases_expression_of", "amount", -1, None, "decreases the expression of"),
    ("Autophosphorylation", "phosphorylation", 1, True, "phosphorylates"),
    ("Transphosphorylation", "phosphorylation", 1, True, "phosphorylates"),
    ("Conversion", "conversion", 0, True, "catalyses a conversion of"),
    ("Complex in_complex_with", "binding", 0, True, "binds"),
    ("binds directly_physically_interacts_with", "binding", 0, True, "binds"),
    ("physically_interacts_with", "binding", 0, None, "physically interacts with"),
    ("interacts_with", "binding", 0, None, "interacts with"),
    ("association -- associated_with", "association", 0, None, "is associated with"),
    ("related_to", "association", 0, None, "is related to"),
    ("correlation cor correlated_with", "correlation", 0, None, "correlates with"),
    (
        "positiveCorrelation pos positively_correlated_with",
        "correlation", 1, None, "correlates positively with",
    ),
    (
        "negativeCorrelation neg negatively_correlated_with",
        "correlation", -1, None, "correlates negatively with",
    ),
    ("noCorrelation noCor", "correlation", 0, None, "does not correlate with"),
    ("transcribedTo :>", "expression", 0, True, "is transcribed to"),
    ("translatedTo >> translates_to", "expression", 0, True, "is translated to"),
    ("equivalentTo eq same_as", "equivalence", 0, None, "is equivalent to"),
    ("orthologous orthologous_to", "equivalence", 0, None, "is orthologous to"),
    ("analogousTo analogous", "equivalence", 0, None, "is analogous to"),
    ("isA subclass_of", "structure", 0, None, "is a kind of"),
    ("partOf", "structure", 0, None, "is part of"),
    ("hasMember hasMembers", "structure", 0, None, "has the member"),
    ("hasComponent hasComponents has_part", "structure", 0, None, "has the component"),
    ("hasVariant", "structure", 0, None, "has the variant"),
    ("hasReactant", "structure", 0, None, "has the reactant"),
    ("hasProduct", "structure", 0, None, "has the product"),
    ("subProcessOf", "structure", 0, None, "is a step of"),
    ("rateLimitingStepOf", "structure", 0, None, "is the rate-limiting step of"),
    ("biomarkerFor", "biomarker", 0, None, "is a biomarker for"),
    ("prognosticBiomarkerFor", "biomarker", 0, None, "is a prognostic biomarker for"),
]  # fmt: skip
for _name in MODIFICATIONS:
    _family = _name.lower()
    _verb = _family.removesuffix("ion") + "es"
    _ROWS.append((f"{_name} {_verb}", _family, 1, None, _verb))
    _ROWS.append((f"De{_family} de{_verb}", _family, -1, None, f"de{_verb}"))


def _key(name: str) -> str:
    name = unicodedata.normalize("NFKC", name).strip().lower()
    return re.sub(r"^biolink:|[\s_]|(?<=\w)-(?=\w)|\.0?$", "", name)


_RELATIONS = {
    _key(name): Relation(names.split()[0], family, sign, family not in _UNDIRECTED, direct, phrase)
    for names, family, sign, direct, phrase in _ROWS
    for name in names.split()
}


@lru_cache(maxsize=4096)
def relation_of(name: str) -> Relation:
    """Look a relation up by any of its names. An unknown one is kept as it is, with no sign."""
    if known := _RELATIONS.get(_key(name)):
        return known
    name = name.strip()
    words = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])|_", " ", name.removeprefix("biolink:"))
    return Relation(name, name, 0, True, None, " ".join(words.lower().split()) or "affects")


def opposite_of(relation: Relation) -> Relation | None:
    """The same relation with the other sign, if it has a sign and there is one."""
    wanted = (relation.family, -relation.sign, relation.direct)
    found = (r for r in _RELATIONS.values() if r.sign and (r.family, r.sign, r.direct) == wanted)
    return next(found, None)


def polarity_and_interaction(relation: str, direct: bool | None = None) -> tuple[str, str]:
    """The cells of those two columns. The name of the relation outranks `direct`."""
    known = relation_of(relation)
    if known.direct is not None:
        direct = known.direct
    return POLARITIES[known.sign], INTERACTIONS[direct]


POLARITIES = {1: "increases", -1: "decreases", 0: ""}
INTERACTIONS = {True: "direct", False: "indirect", None: ""}
