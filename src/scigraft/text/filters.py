"""Triples fit for a graph: short entities, without stop words, single letters and numbers."""

import re

from scigraft.text import lexicon
from scigraft.text.clauses import Clause, find_clauses
from scigraft.text.reliability import is_assertion, is_reliable
from scigraft.text.tree import Word, wording
from scigraft.text.triples import Triple

_MODIFIERS = frozenset({"compound", "amod", "nmod", "nummod", "poss", "det", "predet"})
_NAME = re.compile(r"[^\W_]+(?:[-‐/.'’+][^\W_]+)*\+?")
_LETTER_OR_NUMBER = re.compile(r"[^\W\d_]|[\d.,%]+")


def filtered_triples(words: list[Word]) -> list[Triple]:
    """Trim each reliable clause to two entities and a relation.

    An entity that names nothing, such as "we", comes back empty. Its triple is no edge, but still
    counts towards the other entity's frequency.
    """
    triples = []
    for clause in find_clauses(words) if is_assertion(words) else ():
        if is_reliable(clause, words):
            source = _entity(clause.subject, clause, words)
            target = _entity(clause.object, clause, words)
            if source.lower() != target.lower():
                triples.append(Triple(source, _relation(clause), target))
    return list(dict.fromkeys(triples))


def _relation(clause: Clause) -> str:
    """The predicate without tense: "has not been shown in" gives "not shown in"."""
    predicate = [word for word in clause.predicate if word.lower not in lexicon.IDLE_ADVERBS]
    while _starts_with_auxiliary(predicate):
        del predicate[0]
    kept = [
        "not" if word.lower in ("n't", "n’t", "nor", "neither") else word.lower
        for word in predicate
    ]
    if _is_denied(clause.subject) or _is_denied(clause.object):
        kept.insert(1 if predicate and predicate[0].tag == "MD" else 0, "not")
    return " ".join(kept).replace("ca not", "can not").replace("wo not", "will not") or "is"


def _starts_with_auxiliary(predicate: list[Word]) -> bool:
    return (
        len(predicate) > 1
        and predicate[0].dep in ("aux", "auxpass")
        and predicate[0].lower in lexicon.AUXILIARIES
    )


def _is_denied(noun: Word) -> bool:
    """Whether the noun carries the negation: "no effect", "none of them", "B but not C"."""
    if noun.lower in ("none", "neither"):
        return True
    before = [child for child in noun.children if child.index < noun.index]
    if noun.dep == "conj":
        before += [w for w in noun.head.children if noun.head.index < w.index < noun.index]
        if any(word.lower == "or" for word in before):
            before += noun.head.children
    return any(word.lower in lexicon.NEGATIONS for word in before)


def _entity(noun: Word, clause: Clause, words: list[Word], is_owner: bool = False) -> str:
    """The noun with its modifiers and its "of" phrase, or nothing if that names no entity."""
    of = next((child for child in noun.children if child.lower == "of"), None)
    owner = of.child("pobj") if of else None
    if owner and _is_quantity(noun):
        return _entity(owner, clause, words)
    names = _chunk(noun, words)
    if not names or (of and (not owner or noun.lower == "terms")):
        return ""
    name = " ".join(names)
    if owner:
        owned = "" if owner.child("conj") else _entity(owner, clause, words, is_owner=True)
        return owned and f"{name} of {owned}"
    if noun.lower in lexicon.EMPTY_NOUNS and not (noun.child("compound") and len(names) > 1):
        return ""
    is_bare = len(names) == 1 and name.islower() and not is_owner
    return "" if is_bare and _leans_on_context(noun, clause) else name


def _is_quantity(noun: Word) -> bool:
    if noun.lower in lexicon.INDEFINITE_QUANTITIES:
        return any(child.lower in ("a", "an") for child in noun.children)
    return noun.lower in lexicon.QUANTITIES


def _leans_on_context(noun: Word, clause: Clause) -> bool:
    """Whether a lone noun means little once trimmed: "this method", "evidence that ..."."""
    own_verb = clause.verb.first_conjunct if clause.verb else None
    return any(
        child.lower in lexicon.BACK_REFERENCES
        or child.dep in ("acl", "relcl", "prep", "ccomp")
        or (child.dep == "nummod" and (child.lower == "one" or not child.lower.isalpha()))
        for child in noun.children
        if child is not own_verb
    )


def _chunk(noun: Word, words: list[Word]) -> list[str]:
    """The words of a noun chunk that survive the filters, or none if it is not a clean chunk."""
    if not noun.is_noun or noun.lower in lexicon.STOP_WORDS:
        return []
    modifiers = [c for c in noun.children if c.index < noun.index and c.dep in _MODIFIERS]
    start = min((word.index for child in modifiers for word in child.subtree()), default=noun.index)
    chunk = words[start : noun.index + 1]
    if _is_cut_short(chunk, words) or any(map(_spoils_chunk, chunk)):
        return []
    names = wording(chunk).split()
    if start == 0 and names and names[0].istitle() and not chunk[0].tag.startswith("NNP"):
        names[0] = names[0].lower()
    names = [
        name
        for name in names
        if name.lower() not in lexicon.STOP_WORDS and not _LETTER_OR_NUMBER.fullmatch(name)
    ]
    # In "N tokens" and "C count", the letter says more than what is left.
    if len(names) == 1 and any(w.dep == "compound" and len(w.text) == 1 for w in modifiers):
        return []
    return names if all(map(_NAME.fullmatch, names)) else []


def _is_cut_short(chunk: list[Word], words: list[Word]) -> bool:
    """Whether the name goes on past the chunk, as in "hyper-parameters" or "Algorithm 1"."""
    first, last = chunk[0], chunk[-1]
    if first.index and words[first.index - 1].text in ("-", "/"):
        return True
    return any(
        word.text in ("-", "/")
        or word.tag == "VBG"
        or (word.is_noun and len(word.text) > 1)
        or (word.tag == "CD" and last.text.istitle())
        for word in words[last.index + 1 : last.index + 2]
    )


def _spoils_chunk(word: Word) -> bool:
    """Lists, owners, authors and measures ("more than 20 hours") do not survive trimming."""
    return (
        word.tag in ("CC", "POS", ",")
        or word.dep == "quantmod"
        or word.lower in ("al", "al.", "%")
        or word.lower in lexicon.SCARCITIES
        or (word.head.dep == "nummod" and word.tag != "HYPH")
    )
