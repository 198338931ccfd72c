"""What an entity's text names, whether it is a plain name, a CURIE or a BEL term."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

GENE = "gene"

_FUNCTIONS = {
    GENE: "p proteinAbundance r rnaAbundance g geneAbundance m microRNAAbundance "
    "complex complexAbundance",
    "substance": "a abundance pop populationAbundance",
    "process": "bp biologicalProcess path o pathology",
}
_NAMESPACES = {
    GENE: "hgnc hgnc.symbol mgi rgd fplx up uniprot uniprotkb egid ncbigene ensembl mirbase",
    "substance": "chebi pubchem pubchem.compound chembl drugbank hmdb schem",
    "process": "gobp do doid meshd meshpp hp efo mondo sdis",
    "": "go mesh",
}
_KIND_OF_FUNCTION = {name: kind for kind, names in _FUNCTIONS.items() for name in names.split()}
_KIND_OF_NAMESPACE = {name: kind for kind, names in _NAMESPACES.items() for name in names.split()}

_QUOTED = r'"(?:[^"\\]|\\.)*"'
_WORD = r'[^\s"(),!]++'
_CONCEPT = rf"(?:([A-Za-z][\w.-]*):)?({_QUOTED}|{_WORD})(?:\s*!\s*({_QUOTED}|{_WORD}))?"
_CURIE = re.compile(_CONCEPT)
_TERM = re.compile(r"[A-Za-z]+\(.*\)", re.DOTALL)
_ABUNDANCE = re.compile(rf"\b({'|'.join(_KIND_OF_FUNCTION)})\(\s*{_CONCEPT}\s*(?=[,)])")
_GROUP = re.compile(r"\b(composite|rxn|reaction)(?:Abundance)?\(")

_ASPECTS = {
    "activity": r"^(?:act|kin|phos|cat|pep|gtp|tscript|tport|chap|ribo|\w*[aA]ctivity)\(",
    "degradation": r"^deg(?:radation)?\(",
    "translocation": r"^(?:tloc|translocation)\(",
    "secretion": r"^(?:sec|cellSecretion)\(",
    "phosphorylation": r"\b(?:pmod|proteinModification)\(Ph?\b",
    "modification": r"\b(?:pmod|proteinModification)\(",
    "expression": r"^(?:r|rnaAbundance)\(",
}

_GREEK = {
    code: unicodedata.name(chr(code)).split()[-1].lower().replace("lamda", "lambda")
    for code in range(ord("α"), ord("ω") + 1)
}
# A separator between digits and a sign that ends a word or fills brackets both carry meaning.
_SEPARATORS = re.compile(r"(?<=\d)[\s_.‐-―-]+(?=\D)|(?<=[^\d(])[\s_.‐-―-]+(?=\w)")


@dataclass(frozen=True)
class Entity:
    """A name and its kind: gene, substance, process, group, or empty where the text is silent.

    A gene, its products and its orthologues of the same name are one entity, in any state.
    """

    name: str
    kind: str = ""
    identifier: str = ""
    members: tuple["Entity", ...] = ()

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.name.casefold()}" if self.kind else self.name.casefold()


def spell_out(text: str) -> str:
    """Fold the letter case and write Greek letters by name."""
    text = text.casefold()
    return text if text.isascii() else text.translate(_GREEK)


def loosen(name: str) -> str:
    """Fold a name further, so that `TNF-α` and `tnf alpha` meet."""
    name = spell_out(name)
    return name if name.isalnum() else _SEPARATORS.sub("", name)


@lru_cache(maxsize=1 << 16)
def parse_entity(text: str) -> Entity:
    """Read `MTOR`, `HGNC:MTOR` or `act(p(hgnc:3942 ! MTOR))`. Any other text is a plain name."""
    text = " ".join(text.split())
    if _TERM.fullmatch(text) and (found := _ABUNDANCE.findall(text)):
        members = {_concept(_KIND_OF_FUNCTION[function], *rest) for function, *rest in found}
        if len(members) == 1:
            return members.pop()
        ordered = tuple(sorted(members, key=lambda member: member.id))
        joint = " + " if _GROUP.search(text) else "/"
        return Entity(joint.join(member.name for member in ordered), "group", members=ordered)
    if curie := _CURIE.fullmatch(text):
        namespace, value, name = curie.groups("")
        if namespace.lower() in _KIND_OF_NAMESPACE or (namespace and name):
            return _concept(_KIND_OF_NAMESPACE.get(namespace.lower(), ""), namespace, value, name)
    return Entity(text)


@lru_cache(maxsize=1 << 16)
def aspect_of(text: str) -> str:
    """What a BEL term singles out of its entity, such as its activity; otherwise nothing."""
    return next((aspect for aspect, mark in _ASPECTS.items() if re.search(mark, text)), "")


def _concept(kind: str, namespace: str, value: str, name: str) -> Entity:
    value, name = (part.strip('"').replace('\\"', '"') for part in (value, name))
    curie = f"{namespace.upper()}:{value}"
    if name:
        return Entity(name, kind, identifier=curie)
    # A bare number means something only within its namespace.
    return Entity(curie if namespace and value.isdigit() else value, kind)
