"""Finding a name in a sentence, however the two are spelled."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

from scigraft.graph.entities import spell_out

Span = tuple[int, int]

WORD = re.compile(r"([^\W_]+)")
_GREEK = {
    "alpha": "a", "beta": "b", "gamma": "g", "delta": "d", "epsilon": "e", "zeta": "z",
    "theta": "q", "iota": "i", "kappa": "k", "lambda": "l", "sigma": "s", "η": "h",
}  # fmt: skip
_GREEK_NAME = re.compile("|".join(_GREEK))
_ROMAN = {"I": "1", "II": "2", "III": "3", "IV": "4"}
_ORDINARY = frozenset(
    "a all also an and are as at be but by can cell cells did do for gene had has if in into is it "
    "its may no not of on or our per protein so than that the their then this to up via was we "
    "were when with".split()
)
# Words compare by this many letters where the ending may differ: apoptosis, apoptotic.
_STEM = 6
_GENERIC = _ORDINARY | frozenset(
    word[:_STEM]
    for word in "activity binding complex disease factor family kinase like member negative "
    "pathway positive process protein receptor regulation response serum signaling subunit "
    "transcription type".split()
)
_LIST = re.compile(r"-?\s?\d+[A-Za-z]?(?:(?:\s?/\s?|,? and |,? or |, ?)-?\d+[A-Za-z]?\b)+")
_PREFIX = re.compile(r"\b\w-$")
_SUFFIX = re.compile(r"[ -](?:\d{1,2}|[A-Z])\b")
_SOFT_EDGE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]|[^\W\d]\d|\d[^\W\d]|[a-zA-Z][α-ω]")


@lru_cache(maxsize=1 << 17)
def _fold_word(word: str) -> str:
    """Greek letters become Latin ones, because symbols abbreviate them so: GSK3B is GSK-3β."""
    folded = _ROMAN.get(word) or spell_out(word.replace("η", "h"))
    return _GREEK_NAME.sub(lambda name: _GREEK[name[0]], folded)


def fold(text: str) -> str:
    return "".join(map(_fold_word, WORD.findall(text)))


def stems_of(name: str) -> frozenset[str]:
    return frozenset(_fold_word(word)[:_STEM] for word in WORD.findall(name))


class Sentence:
    """A sentence's words folded and run together, so that hyphens and spaces do not count."""

    def __init__(self, text: str) -> None:
        pieces = WORD.split(text)
        edges = list(accumulate(map(len, pieces)))
        self.text, self.words = text, pieces[1::2]
        self.starts, self.ends = edges[:-1:2], edges[1::2]
        self.folded = list(map(_fold_word, self.words))
        self.joined = "".join(self.folded)
        self.offsets = [0, *accumulate(map(len, self.folded))]

    def occurrences(self, form: str) -> Iterator[tuple[int, int, int, int]]:
        """Yield the first and last word of each, and the letters those have before and after it."""
        at = self.joined.find(form)
        while at >= 0:
            first = bisect_right(self.offsets, at) - 1
            last = bisect_right(self.offsets, at + len(form) - 1) - 1
            if self._is_one_name(first, last):
                yield first, last, at - self.offsets[first], self.offsets[last + 1] - at - len(form)
            at = self.joined.find(form, at + 1)

    def _is_one_name(self, first: int, last: int) -> bool:
        words = self.words[first : last + 1]
        if all(word.lower() in _ORDINARY and not word[1:].isupper() for word in words):
            return False
        # IL-1, 2 is not IL12.
        return not any(
            self.text[self.ends[n]] in ",;" and self.words[n + 1][0].isdigit()
            for n in range(first, last)
            if not self.text[self.ends[n] + 1].isdigit()
        )

    def whole(self, forms: tuple[str, ...]) -> list[Span]:
        return [
            (self.starts[first], self.ends[last])
            for form in forms
            if form in self.joined
            for first, last, before, after in self.occurrences(form)
            if not before and (not after or (after == 1 and self._is_plural(last, form)))
        ]

    def _is_plural(self, word: int, form: str) -> bool:
        return self.words[word][-1] == "s" and (len(form) > 3 or self.words[word][:-1].isupper())

    def inside(self, forms: tuple[str, ...]) -> list[Span]:
        return [
            (self.starts[first], self.ends[last])
            for form in forms
            if len(form) > 2 and form in self.joined
            for first, last, before, after in self.occurrences(form)
            if self._breaks(first, before) and self._breaks(last, len(self.folded[last]) - after)
        ]

    def _breaks(self, number: int, letters: int) -> bool:
        """Whether the word has a seam after that many folded letters."""
        word = self.words[number]
        return letters in (0, len(self.folded[number])) or any(
            len(_fold_word(word[: seam.end() - 1])) == letters
            for start in range(len(word))
            if (seam := _SOFT_EDGE.match(word, start))
        )

    def listed(self, forms: tuple[str, ...]) -> list[Span]:
        """Smad2/3 and "MMP-2 and -9" each name a second gene by its number alone."""
        spans = []
        for listing in _LIST.finditer(self.text):
            word = bisect_right(self.starts, listing.start() - 1) - 1
            if word >= 0:
                stem = fold(self.text[self.starts[word] : listing.start()])
                numbers = re.findall(r"\d+[a-z]?", listing[0].lower())
                if any(stem + number in forms for number in numbers):
                    spans.append((self.starts[word], listing.end()))
        return spans

    def phrase(self, stems: frozenset[str], share: float) -> list[Span]:
        """The best run of words from a longer name, if it has that share of the telling ones."""
        telling = {stem for stem in stems if len(stem) > 3 and stem not in _GENERIC}
        best, span, first = 0, (0, 0), 0
        for number, stem in enumerate(self.stems):
            if stem not in stems:
                first = number + 1
            elif self.words[first] in _ORDINARY and number == first:
                first += 1
            elif self.words[number] not in _ORDINARY:
                count = len(telling.intersection(self.stems[first : number + 1]))
                if count > best or (count and span[0] == self.starts[first]):
                    best, span = count, (self.starts[first], self.ends[number])
        return [span] if best and best >= share * len(telling) else []

    def widen(self, span: Span) -> Span:
        """Take in the letter or number that picks a family's member: E-cadherin, Aurora B."""
        before = _PREFIX.search(self.text, max(span[0] - 3, 0), span[0])
        after = _SUFFIX.match(self.text, span[1])
        return before.start() if before else span[0], after.end() if after else span[1]

    @cached_property
    def stems(self) -> list[str]:
        return [word[:_STEM] for word in self.folded]


@lru_cache(maxsize=1 << 14)
def shape_of(word: str) -> str:
    """Akt12 and Mtor34 are both Xxx99."""
    classes = re.sub(r"\d", "9", re.sub("[a-z]", "x", re.sub("[A-Z]", "X", word)))
    return re.sub(r"(.)\1+", r"\1\1", classes)
