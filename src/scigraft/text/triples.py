"""Triples in the sentence's own words."""

from typing import NamedTuple

from scigraft.text.clauses import Clause, find_clauses
from scigraft.text.tree import Word, in_order, wording

_COORDINATION = ("conj", "cc", "preconj")
_ASIDES = ("relcl", "appos", "parataxis")


class Triple(NamedTuple):
    source: str
    relation: str
    target: str


def raw_triples(words: list[Word]) -> list[Triple]:
    """Every clause, with whole phrases as its arguments. An apposition's relation is "is"."""
    triples = (_raw_triple(clause) for clause in find_clauses(words))
    return [triple for triple in dict.fromkeys(triples) if all(triple)]


def _raw_triple(clause: Clause) -> Triple:
    target = _phrase(clause.object, clause)
    details = [_phrase(head, clause) for head in clause.details]
    return Triple(
        _phrase(clause.subject, clause),
        wording(clause.predicate) or "is",
        " ".join(filter(None, [target, *details])),
    )


def _phrase(head: Word, clause: Clause) -> str:
    """The words under `head`, without what is a clause or a list member in its own right."""
    words = [head]
    for child in head.children:
        is_separate = child.dep in _COORDINATION and not head.is_verb and head not in clause.details
        if not is_separate and child.dep not in _ASIDES and not _holds(child, clause.verb):
            words += child.subtree(_ASIDES)
    words = in_order(words)
    inside = [place for place, word in enumerate(words) if word.dep != "punct"]
    return wording(words[inside[0] : inside[-1] + 1]) if inside else ""


def _holds(branch: Word, word: Word | None) -> bool:
    while word and word is not branch and word.head is not word:
        word = word.head
    return word is branch
