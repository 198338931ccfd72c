"""Who does what to what: the clauses of a parsed sentence, as nodes of its tree."""

from collections.abc import Iterator
from typing import NamedTuple

from scigraft.text.lexicon import NEGATIONS
from scigraft.text.tree import SUBJECTS, Word, in_order

# Lists multiply, so a longer one is more likely a flattened table than a statement.
MAX_CONJUNCTS = 20

_RELATIVE_PRONOUNS = frozenset({"that", "which", "who", "whom"})
_AUXILIARIES = frozenset({"aux", "auxpass"})
_OBJECTS = ("dobj", "attr", "oprd", "acomp")
_PREPOSITIONS = ("prep", "agent", "dative")
_DETAILS = frozenset({*_OBJECTS, *_PREPOSITIONS, "npadvmod", "advmod", "xcomp", "advcl", "ccomp"})


class Clause(NamedTuple):
    """An apposition has an empty `predicate`. `details` head the verb's remaining phrases."""

    subject: Word
    predicate: list[Word]
    object: Word
    details: list[Word]
    verb: Word | None


def find_clauses(words: list[Word]) -> Iterator[Clause]:
    """Yield one clause for each verb or apposition and each of its subjects and objects."""
    for word in words:
        if word.dep == "appos":
            if word.is_noun and word.head.is_noun:
                yield Clause(word.head, [], word, [], None)
        elif word.is_verb and (subject := subject_of(word)):
            for predicate, target, details in _complements(word, _verb_group(word)):
                for one in _members(subject):
                    for other in _members(target):
                        yield Clause(one, predicate, other, details, word)


def subject_of(verb: Word) -> Word | None:
    """Find a verb's subject, which it may share with another verb or take from a noun."""
    while True:
        if subject := verb.child(*SUBJECTS):
            return _antecedent(subject, verb)
        if verb.dep in ("acl", "relcl"):
            return verb.head
        if verb.dep == "xcomp":
            # Without an object to control it, it is part of the other verb's predicate.
            return verb.head.child("dobj")
        is_participle = verb.dep == "advcl" and verb.tag in ("VBG", "VBN")
        if not (verb.dep == "conj" or is_participle) or not verb.head.is_verb:
            return None
        verb = verb.head


def _antecedent(word: Word, verb: Word) -> Word:
    return verb.head if verb.dep == "relcl" and word.lower in _RELATIVE_PRONOUNS else word


def _members(head: Word) -> list[Word]:
    return (
        [head] if head.is_verb else [w for w in head.conjuncts()[:MAX_CONJUNCTS] if not w.is_verb]
    )


def _verb_group(verb: Word) -> list[Word]:
    """The verb with its auxiliaries, particle, negation and the adverbs among them."""
    group = [verb]
    for child in verb.children:
        if child.dep in _AUXILIARIES or child.dep in ("neg", "prt"):
            group.append(child)
        elif child.dep in ("advmod", "preconj") and (
            child.lower in NEGATIONS or (child.index == verb.index - 1 and child.tag != "WRB")
        ):
            group += child.subtree()
    if verb.dep == "conj" and not verb.child(*SUBJECTS, *_AUXILIARIES):
        group += _shared_auxiliaries(verb)
    return group


def _shared_auxiliaries(verb: Word) -> list[Word]:
    """In "does not bind or activate", both verbs are negated; with "but", only the first is."""
    first = verb.head
    joiner = first.child("cc")
    if joiner and joiner.lower == "nor":
        return [joiner]
    while first.dep == "conj" and not first.child(*_AUXILIARIES):
        first = first.head
    if first.tag != verb.tag:
        return []
    shared = _AUXILIARIES if joiner and joiner.lower == "but" else {*_AUXILIARIES, "neg"}
    if verb.child("dobj"):
        shared = shared - {"auxpass"}
    return [child for child in first.children if child.dep in shared]


def _complements(verb: Word, group: list[Word]) -> Iterator[tuple[list[Word], Word, list[Word]]]:
    """Yield each predicate that starts with `group`, with its object and the other phrases."""
    details = [
        child
        for child in verb.children
        if child.dep in _DETAILS
        and child not in group
        and (child.index > verb.index or child.dep in ("prep", "npadvmod", "ccomp"))
    ]
    after = [child for child in details if child.index > verb.index]
    first = verb.child(*_OBJECTS) or verb.child("agent") or _shared_object(verb)
    first = first or next((child for child in after if child.dep != "advmod"), None)
    first = first or next(iter(after), None) or verb.child("ccomp")
    if first is None:
        return
    rest = [child for child in details if child is not first]
    if first.dep == "acomp" and (link := first.child("prep", "xcomp")):
        # "is similar to", "is able to learn"
        group, first = [*group, *(w for w in first.subtree(("prep", "xcomp", "conj", "cc")))], link
    if first.dep == "xcomp" and first.is_verb:
        inner = [
            (predicate, target, more + rest)
            for action in first.conjuncts()
            if action.is_verb and not action.child(*SUBJECTS)
            for predicate, target, more in _complements(action, group + _verb_group(action))
        ]
        yield from inner or [(in_order(group), first, rest)]
    elif first.dep in _PREPOSITIONS and first.child("pobj", "pcomp"):
        # "performs better on"
        adverbs = [w for w in after if w.dep == "advmod" and w.index < first.index]
        group = group + [word for adverb in adverbs for word in adverb.subtree()]
        rest = [child for child in rest if child not in adverbs]
        for preposition in first.conjuncts():
            if target := preposition.child("pobj", "pcomp"):
                yield in_order([*group, preposition]), target, rest
    else:
        yield in_order(group), _antecedent(first, verb), rest


def _shared_object(verb: Word) -> Word | None:
    """In "binds and activates B", the parser gives B to the second verb alone."""
    other = verb.child("conj")
    if other and other.index == verb.index + 2 and other.tag == verb.tag:
        return other.child("dobj", "agent")
    return None
