"""Which clauses can stand as facts of three short parts.

A clause is left out when its words do not lie as the parse says they should, since a parser errs
most in those places, and when it would say something else without its other phrases.
"""

import re

from scigraft.text import lexicon
from scigraft.text.clauses import Clause
from scigraft.text.tree import SUBJECTS, Word, wording

_FORMULA = re.compile(r"[=<>|{}∈∑×→←≤≥∀∼≈^_\\:;]")
_COLLECTIVES = lexicon.INDEFINITE_QUANTITIES | {"data", "none"}
_FINITE = frozenset({"VBZ", "VBP", "VBD", "MD"})
_SECOND_COMPLEMENTS = frozenset({"oprd", "ccomp", "xcomp", "acomp", "dobj"})


def is_assertion(words: list[Word]) -> bool:
    """Rule out questions, and captions such as "Table 2: Results obtained by ..."."""
    return len(words) > 2 and words[-1].text != "?" and words[2].text != ":"


def is_reliable(clause: Clause, words: list[Word]) -> bool:
    verb, subject, target = clause.verb, clause.subject, clause.object
    if verb is None:
        return _is_definition(subject, target, words)
    return (
        target.is_noun
        and _follows_subject(verb, subject, words)
        and _precedes_object(clause, verb, words)
        and _is_clear_member(subject, words)
        and _is_clear_member(target, words)
        and _is_affirmed(verb)
        and not _FORMULA.search(wording(words[subject.index : target.index]))
    )


def _is_definition(name: Word, description: Word, words: list[Word]) -> bool:
    """Accept "BLEU, a metric, ...", and not the lists and formulas that parse the same way."""
    article = description.child("det")
    return (
        article is not None
        and article.lower in ("a", "an")
        and article.index == name.index + 2
        and words[name.index + 1].text == ","
        and not description.child("conj")
        and not name.text.islower()
    )


def _is_affirmed(verb: Word) -> bool:
    """Rule out "if A binds B", "we did not find that A binds B" and the like."""
    verb = verb.first_conjunct
    mark = verb.child("mark")
    if any(word.lower in lexicon.CONDITIONS for word in verb.children):
        return False
    if verb.dep != "ccomp" and not (mark and mark.lower == "that"):
        return True
    near = [word for child in verb.head.children if child is not verb for word in child.subtree()]
    return not any(word.lower in lexicon.DOUBTS for word in [verb.head, *near])


def _follows_subject(verb: Word, subject: Word, words: list[Word]) -> bool:
    if subject.index > verb.index:
        return False
    while verb.dep == "conj" and not verb.child(*SUBJECTS):
        forms = (verb.head.tag, _finite(verb.head).tag)
        if verb.tag not in forms and not verb.child("aux", "auxpass"):
            return False
        if any(w.dep in SUBJECTS for w in words[verb.head.index : verb.index]):
            return False
        verb = verb.head
    if verb.dep in ("acl", "relcl"):
        return _describes(verb, subject, words)
    finite = _finite(verb)
    if finite.tag in ("VBG", "VBN", "VB", "TO") or not verb.child(*SUBJECTS):
        return False
    # A verb that disagrees with its subject is usually a noun, or another noun's verb.
    if finite.tag == "VBZ":
        return subject.tag != "NNS" or subject.lower == "data"
    if finite.tag == "VBP" and subject.tag == "NN":
        return len(subject.first_conjunct.conjuncts()) > 1 or subject.lower in _COLLECTIVES
    return True


def _finite(verb: Word) -> Word:
    return verb.child("aux", "auxpass") or verb


def _describes(verb: Word, noun: Word, words: list[Word]) -> bool:
    """Whether a relative clause or a participle is about the noun, and not an earlier one."""
    pronoun = verb.child(*SUBJECTS)
    if pronoun and pronoun.tag not in ("WDT", "WP"):
        return False
    if not pronoun and (verb.tag != "VBN" or verb.child("dobj", "xcomp")):
        return False
    if verb.lower in lexicon.FALSE_PARTICIPLES and not pronoun:
        return False
    holder = noun.first_conjunct
    if holder.dep == "pobj" and words[holder.head.index - 1].is_noun:
        return False
    gap = words[noun.index + 1 : verb.index]
    return all(word.tag != "TO" and (word.head is verb or word.text == ",") for word in gap)


def _precedes_object(clause: Clause, verb: Word, words: list[Word]) -> bool:
    first = clause.object.first_conjunct
    last = clause.predicate[-1]
    if first.index < last.index or (last.lower == "between" and first.child("conj")):
        return False
    # "Makes the task easier" is not "makes the task".
    if any(w.dep in _SECOND_COMPLEMENTS and w.index > verb.index for w in clause.details):
        return False
    if first.dep == "dobj" and (_has_destination(first) or verb.child("auxpass")):
        return False
    # "Takes as input ..."
    if last.lower == "as" and first.tag == "NN" and not first.child("det"):
        return False
    # What a verb follows at once is that verb's subject.
    is_main = verb.dep not in ("acl", "relcl")
    after = words[clause.object.index + 1 : clause.object.index + 2]
    if is_main and any(word.tag in _FINITE for word in after):
        return False
    if any(not word.text.isalpha() and word.dep != "neg" for word in clause.predicate):
        return False
    # The verb is the tail of a word, as in "re-use".
    if words[verb.index - 1].text == "-":
        return False
    # "Is not the only cause" does not deny the cause.
    if verb.child("neg") and any(word.lower in ("only", "sole") for word in first.children):
        return False
    # "The aim is to parse text" is not about the aim.
    if verb.lower in ("is", "are", "was", "were", "be") and verb.child("xcomp"):
        return False
    between = words[verb.index + 1 : min(word.index for word in first.subtree())]
    return all(w in clause.predicate or w.dep in ("cc", "conj", "neg") for w in between)


def _has_destination(noun: Word) -> bool:
    """Whether a third part is needed, as in "maps words to vectors" or "treats it as a task"."""
    return any(
        word.dep in ("prep", "dative") and word.lower in ("to", "into", "onto", "as")
        for word in noun.children + noun.head.children
        if word.index > noun.index and not word.child("amod")
    )


def _is_clear_member(noun: Word, words: list[Word]) -> bool:
    """Whether a noun in a list is whole, unlike "training" in "training and test sets"."""
    following = noun.child("conj")
    if noun.tag == "NN" and following and following.tag == "NNS":
        shares_head = following.child("compound") and not following.child("det")
        if shares_head and not noun.child("compound", "amod"):
            return False
    while noun.dep == "conj":
        between = words[noun.head.index + 1 : min(word.index for word in noun.subtree())]
        if not noun.head.is_noun or any(w.dep not in ("cc", "punct", "neg") for w in between):
            return False
        noun = noun.head
    return True
