"""Parse BEL terms and statements, and spell them one way: short function names, as in BEL 2."""

import re
from dataclasses import dataclass
from functools import lru_cache

from scigraft.tables.limits import MAX_NESTING
from scigraft.tables.relations import relation_of

_SHORT_NAMES = {
    "proteinAbundance": "p", "rnaAbundance": "r", "geneAbundance": "g", "microRNAAbundance": "m",
    "abundance": "a", "biologicalProcess": "bp", "pathology": "path", "o": "path",
    "populationAbundance": "pop", "complexAbundance": "complex", "reaction": "rxn",
    "compositeAbundance": "composite", "activity": "act", "molecularActivity": "ma",
    "degradation": "deg", "translocation": "tloc", "cellSecretion": "sec",
    "cellSurfaceExpression": "surf", "proteinModification": "pmod", "geneModification": "gmod",
    "variant": "var", "fragment": "frag", "fusion": "fus", "location": "loc",
    "substitution": "sub", "truncation": "trunc",
    "kinaseActivity": "kin", "phosphataseActivity": "phos", "catalyticActivity": "cat",
    "peptidaseActivity": "pep", "gtpBoundActivity": "gtp", "transcriptionalActivity": "tscript",
    "transportActivity": "tport", "chaperoneActivity": "chap", "ribosylationActivity": "ribo",
}  # fmt: skip
_ACTIVITIES = {"kin", "phos", "cat", "pep", "gtp", "tscript", "tport", "chap", "ribo"}
_WRAPPERS = {"act", "deg", "tloc", "sec", "surf"}
_FUNCTIONS = {*_SHORT_NAMES.values(), "list", "reactants", "products", "fromLoc", "toLoc"}
_MODIFIERS = {"pmod", "gmod", "var", "frag", "loc", "sub", "trunc"}

QUOTED = r'"(?:[^"\\]|\\.)*+"'
_NAME = rf'(?:{QUOTED}|[^\s(),"!]++)'
_OPEN = re.compile(r"\s*(\w++)\s*\(")
_VALUE = re.compile(rf"\s*(?:([\w.-]++)\s*:\s*)?({_NAME})(?:\s*!\s*({_NAME}))?")
_AFTER_ARGUMENT = re.compile(r"\s*([,)])")
_RELATION = re.compile(r"\s*([A-Za-z]\w*+|[-=][>|]|--|:>|>>|[→⇒])\s*")
_END = re.compile(r"\s*(?:(?://|#).*)?$")
_ARROWS = {"→": "increases", "⇒": "directlyIncreases"}


class BelError(ValueError):
    """Text that is not BEL. The message is one of a few, so that faults can be counted by it."""


class TooDeepError(BelError):
    pass


@dataclass(frozen=True)
class Term:
    function: str
    arguments: tuple["Term | str", ...]

    def __str__(self) -> str:
        return f"{self.function}({', '.join(map(str, self.arguments))})"

    @property
    def entity(self) -> "Term":
        """The term inside any activity, degradation or movement."""
        inner = self.arguments[0]
        return inner.entity if self.function in _WRAPPERS and isinstance(inner, Term) else self

    @property
    def grounding(self) -> str:
        """`NAMESPACE:identifier` of a term about one named entity."""
        first = self.entity.arguments[0]
        value = _VALUE.match(first) if isinstance(first, str) else None
        if not value or not value[1]:
            return ""
        return f"{value[1]}:{value[2].strip(chr(34)).removeprefix(value[1] + ':')}"

    @property
    def modifiers(self) -> list[str]:
        terms = [item for item in self.entity.arguments if isinstance(item, Term)]
        return [str(term) for term in terms if term.function in _MODIFIERS]


Triple = tuple[Term, str, Term]


@lru_cache(maxsize=1024)
def parse_term(text: str) -> Term:
    term, position = _term(text, 0, 1)
    if not _END.match(text, position):
        raise BelError("text after the term")
    return term


def parse_statement(text: str) -> list[Triple]:
    """A statement's triples, with relations by their long names. A lone term has none.

    As in PyBEL, `A -> (B -| C)` gives A increases B, and B decreases C.
    """
    triples: list[Triple] = []
    subject, position = _term(text, 0, 1)
    unclosed = 0
    while found := _RELATION.match(text, position):
        relation = relation_of(_ARROWS.get(found[1], found[1])).name
        nested = text.startswith("(", found.end())
        unclosed += nested
        target, position = _term(text, found.end() + nested, 1 + unclosed)
        if target.function == "list":
            members = [item for item in target.arguments if isinstance(item, Term)]
            triples += [(subject, relation, member) for member in members]
        else:
            triples.append((subject, relation, target))
        if not nested:
            break
        subject = target
    for _ in range(unclosed):
        position = _after_argument(text, position, ")").end()
    if not _END.match(text, position):
        raise BelError("text after the statement")
    return triples


def _term(text: str, position: int, depth: int) -> tuple[Term, int]:
    if depth > MAX_NESTING:
        raise TooDeepError(f"nested deeper than the limit of {MAX_NESTING}")
    opening = _OPEN.match(text, position)
    if not opening:
        raise BelError("not a BEL term")
    function = _SHORT_NAMES.get(opening[1], opening[1])
    if function not in _FUNCTIONS:
        raise BelError("an unknown BEL function")
    arguments: list[Term | str] = []
    position, closed = opening.end(), False
    while not closed:
        if _OPEN.match(text, position):
            inner, position = _term(text, position, depth + 1)
            arguments.append(inner)
        elif value := _VALUE.match(text, position):
            arguments.append(_spell(*value.groups()))
            position = value.end()
        else:
            raise BelError("an empty argument or an unclosed quote")
        mark = _after_argument(text, position, ",)")
        position, closed = mark.end(), mark[1] == ")"
    if function in _ACTIVITIES:
        return Term("act", (*arguments, Term("ma", (function,)))), position
    # BEL 1.0's molecularActivity wraps an entity, where BEL 2's names an activity.
    if function == "ma" and isinstance(arguments[0], Term):
        function = "act"
    return Term(function, tuple(arguments)), position


def _after_argument(text: str, position: int, allowed: str) -> re.Match[str]:
    mark = _AFTER_ARGUMENT.match(text, position)
    if not mark or mark[1] not in allowed:
        raise BelError("an unclosed bracket or quote")
    return mark


def _spell(namespace: str | None, value: str, name: str | None) -> str:
    if namespace is None:
        return value
    return f"{namespace}:{_quoted_if_needed(value)}" + (
        f" ! {_quoted_if_needed(name)}" if name else ""
    )


def _quoted_if_needed(name: str) -> str:
    name = name[1:-1] if name[0] == '"' else name
    return name if name.isalnum() else f'"{name}"'


def named(namespace: str, identifier: str, name: str) -> str:
    """`NAMESPACE:identifier ! name`, or as much of that as is known."""
    first, *rest = ['"' + text.replace('"', r"\"") + '"' for text in (identifier, name) if text]
    return _spell(namespace, first, rest[0] if rest else None)
