"""A sentence's dependency tree, in one set of labels whichever pipeline parsed it."""

from collections.abc import Container, Iterable
from operator import attrgetter

SUBJECTS = frozenset({"nsubj", "nsubjpass", "csubj", "csubjpass"})
CLAUSES = frozenset({"relcl", "acl", "advcl", "ccomp", "xcomp", "pcomp", "parataxis", "csubj"})

# Universal Dependencies' names, which scispaCy uses, for the labels of spaCy's English pipelines.
_RENAMED = {
    "acl:relcl": "relcl",
    "aux:pass": "auxpass",
    "cc:preconj": "preconj",
    "compound:prt": "prt",
    "csubj:pass": "csubjpass",
    "det:predet": "predet",
    "flat": "compound",
    "iobj": "dative",
    "nmod:npmod": "npadvmod",
    "nmod:poss": "poss",
    "nmod:tmod": "npadvmod",
    "nsubj:pass": "nsubjpass",
    "obj": "dobj",
    "obl": "nmod",
    "obl:agent": "nmod",
}


def common_label(label: str) -> str:
    return _RENAMED.get(label, label)


class Word:
    """A token with its Penn Treebank tag and its place in the tree. A root is its own head."""

    __slots__ = ("children", "dep", "head", "index", "lower", "start", "tag", "text")

    def __init__(self, index: int, start: int, text: str, tag: str, dep: str) -> None:
        self.index, self.start, self.text, self.tag, self.dep = index, start, text, tag, dep
        self.lower = text.lower()
        self.head = self
        self.children: list[Word] = []

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_noun(self) -> bool:
        return self.tag.startswith("NN")

    @property
    def is_verb(self) -> bool:
        """Whether this is the main verb of a clause, unlike "has" or "trained" before a noun."""
        return self.tag.startswith("VB") and (self.dep in CLAUSES or self.dep in ("ROOT", "conj"))

    @property
    def first_conjunct(self) -> "Word":
        """The word that starts this one's list, of verbs if it is a verb and else of phrases."""
        word = self
        while word.dep == "conj" and word.head.is_verb == self.is_verb:
            word = word.head
        return word

    def child(self, *deps: str) -> "Word | None":
        for child in self.children:
            if child.dep in deps:
                return child
        return None

    def subtree(self, without: Container[str] = ()) -> "list[Word]":
        """This word and those below it, in no order, leaving out branches with these labels."""
        words = [self]
        for word in words:
            words += [child for child in word.children if child.dep not in without]
        return words

    def conjuncts(self) -> "list[Word]":
        """This word and those coordinated with it: B, C and D in "B, C and D"."""
        words = [self]
        for word in words:
            words += [child for child in word.children if child.dep == "conj"]
        return words


def link(words: list[Word], heads: list[int]) -> list[Word]:
    """Join the words into a tree in which prepositions and copulas head their phrases."""
    for word, head in zip(words, heads, strict=True):
        word.head = words[head]
    for word in [word for word in words if word.dep in ("case", "cop")]:
        if word.dep == "cop":
            _promote_copula(word, words)
        elif word.tag != "POS" and word.head.dep == "nmod":
            _promote(word, "pobj")
    for word in words:
        if word.head is word:
            word.dep = "ROOT"
        else:
            word.head.children.append(word)
    for word in words:
        if word.children and word.tag in ("NNS", "VBZ"):
            _mend_present_verb(word)
    return words


def _mend_present_verb(word: Word) -> None:
    """A tagger or a parser may take "lowers" for a noun. If either sees a verb, it is one."""
    if word.child("nsubj"):
        word.tag = "VBZ" if word.child("dobj") else word.tag
    elif word.tag == "VBZ" and word.child("dobj") and (subject := word.child("compound")):
        earlier = [child for child in word.children if child.index < subject.index]
        subject.dep = "nsubj"
        for child in earlier:
            if child.dep in ("det", "amod", "poss"):
                word.children.remove(child)
                child.head = subject
                subject.children.insert(0, child)


def _promote(word: Word, dep: str) -> None:
    """Swap a function word with its head, which becomes its `dep`."""
    content = word.head
    word.head = word if content.head is content else content.head
    word.dep = "prep" if dep == "pobj" else content.dep
    content.head, content.dep = word, dep


def _promote_copula(copula: Word, words: list[Word]) -> None:
    complement = copula.head
    _promote(copula, "acomp" if complement.tag.startswith("JJ") else "attr")
    for word in words:
        is_clausal = word.dep in ("neg", "advcl") or (word.dep == "conj" and word.is_verb)
        if word.head is complement and (word.index < copula.index or is_clausal):
            word.head = copula


def in_order(words: Iterable[Word]) -> list[Word]:
    return sorted(words, key=attrgetter("index"))


def wording(words: list[Word]) -> str:
    """Write the words out, with no space between those that touched in the sentence."""
    text, end = "", -1
    for word in words:
        text += word.text if word.start == end else f" {word.text}"
        end = word.start + len(word.text)
    return text.strip()
