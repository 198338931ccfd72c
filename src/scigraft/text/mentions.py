"""Where a sentence mentions an entity."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from itertools import accumulate

from scigraft.graph.entities import parse_entity, spell_out
from scigraft.graph.resolver import Synonyms

Span = tuple[int, int]


class Match(IntEnum):
    """How an entity was found, from the surest way down."""

    NAME = 0
    ALIAS = 1
    PART = 2  # inside a longer word or a list: hPLTP, Akt1 for AKT, Smad2/3 for SMAD3
    RELATIVE = 3  # its family, or some words of its name: Akt for AKT1
    MISSING = 4


@dataclass(frozen=True)
class Mentions:
    spans: tuple[Span, ...] = ()
    match: Match = Match.MISSING


_WORD = re.compile(r"([^\W_]+)")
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
_QUALIFIER = re.compile(r"(?i)^serum |\s(?:family|complex)$|\s*\([^()]*\)$")
# What to cut from a symbol to reach its family or short name: RAB11A, AKT1, p27KIP1.
_SHORTENINGS = tuple(
    map(re.compile, (r"(?<=\d)[a-z]$", r"\d+[a-z]?$", r"(?<=^p\d\d)\D.*|(?<=^p\d{3})\D.*"))
)
_LIST = re.compile(r"-?\s?\d+[A-Za-z]?(?:(?:\s?/\s?|,? and |,? or |, ?)-?\d+[A-Za-z]?\b)+")
_ABBREVIATION = re.compile(r"\s?\(([^\W_][\w/-]{1,11})\)")
_PREFIX = re.compile(r"\b\w-$")
_SUFFIX = re.compile(r"[ -](?:\d{1,2}|[A-Z])\b")
_SOFT_EDGE = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]|[^\W\d]\d|\d[^\W\d]|[a-zA-Z][α-ω]")


@lru_cache(maxsize=1 << 17)
def _fold_word(word: str) -> str:
    """Greek letters become Latin ones, because symbols abbreviate them so: GSK3B is GSK-3β."""
    folded = _ROMAN.get(word) or spell_out(word.replace("η", "h"))
    return _GREEK_NAME.sub(lambda name: _GREEK[name[0]], folded)


def _fold(text: str) -> str:
    return "".join(map(_fold_word, _WORD.findall(text)))


class _Sentence:
    """A sentence with its words folded and run together, so that hyphens and spaces do not count."""

    def __init__(self, text: str) -> None:
        pieces = _WORD.split(text)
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
                stem = _fold(self.text[self.starts[word] : listing.start()])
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


@dataclass(frozen=True)
class _Forms:
    names: tuple[str, ...]
    aliases: tuple[str, ...]
    families: tuple[str, ...]
    stems: tuple[frozenset[str], ...]


class Matcher:
    """Finds entities by their names and aliases, across hyphens, Greek letters and plurals."""

    def __init__(self, synonyms: Synonyms | None = None) -> None:
        self._synonyms = synonyms or Synonyms()
        self._forms = lru_cache(maxsize=1 << 14)(self._forms_of)

    def find(
        self, text: str, source: str, target: str, source_text: str = "", target_text: str = ""
    ) -> tuple[Mentions, Mentions]:
        """Find a claim's two entities. `source_text` and `target_text` are known words for them.

        No two spans overlap, unless the entities are the same and have a single mention.
        """
        sentence = _Sentence(text)
        ends = [self._forms(source, source_text), self._forms(target, target_text)]
        found = [_find(sentence, forms, ()) for forms in ends]
        if ends[0].names == ends[1].names:
            spans, match = found[0].spans, found[0].match
            return Mentions(spans[:1], match), Mentions(spans[1:] or spans, match)

        # Where both claim the same words, the surer and then the longer mention keeps them.
        def rank(mentions: Mentions) -> tuple[bool, int]:
            longest = max((end - start for start, end in mentions.spans), default=0)
            return mentions.match > Match.ALIAS, -longest

        keeper = int(rank(found[1]) < rank(found[0]))
        taken = found[keeper].spans
        if any(_overlaps(span, taken) for span in found[1 - keeper].spans):
            found[1 - keeper] = _find(sentence, ends[1 - keeper], taken)
        return found[0], found[1]

    def _forms_of(self, text: str, words: str) -> _Forms:
        entity = parse_entity(text)
        entities = entity.members or (entity,)
        names = [spelling for e in entities for spelling in (e.name, _QUALIFIER.sub("", e.name))]
        standard = [self._synonyms.standard(parse_entity(name)).name for name in names]
        aliases = [words, *standard, *(a for s in standard for a in self._synonyms.aliases(s))]
        # Symbols put the Greek letter last and papers often first: synuclein alpha.
        aliases += [" ".join(a.split()[::-1]) for a in aliases if a.count(" ") == 1]
        own, other = (tuple({*map(_fold, spellings)} - {""}) for spellings in (names, aliases))
        families = {cut.sub("", f) for f in own + other if len(f) < 12 for cut in _SHORTENINGS}
        # The initials of a long name are how papers usually write it.
        initials = {
            "".join(word[0] for word in parts).lower()
            for name in names
            if len(parts := _WORD.findall(name)) > 2
        }
        phrases = [names[-1], *(alias for alias in aliases if alias.count(" ") > 1)][:4]
        return _Forms(
            own,
            tuple(form for form in other if len(form) > 1 and not form.isdigit()),
            tuple(form for form in families | initials if len(form) > 2),
            tuple(map(_stems, phrases)),
        )


def _stems(name: str) -> frozenset[str]:
    return frozenset(_fold_word(word)[:_STEM] for word in _WORD.findall(name))


def _find(sentence: _Sentence, forms: _Forms, taken: tuple[Span, ...]) -> Mentions:
    def attempts() -> Iterator[tuple[list[Span], Match]]:
        named, every = sentence.whole(forms.names), forms.names + forms.aliases
        yield named + sentence.whole(forms.aliases), Match.NAME if named else Match.ALIAS
        yield sentence.listed(every) + sentence.inside(every), Match.PART
        yield list(map(sentence.widen, sentence.whole(forms.families))), Match.RELATIVE
        yield sentence.phrase(forms.stems[0], 0.5), Match.RELATIVE
        # An alias is weaker evidence than the name, so one loose word of it is not enough.
        for stems in forms.stems[1:]:
            runs = sentence.phrase(stems, 0.7)
            yield [run for run in runs if " " in sentence.text[slice(*run)]], Match.RELATIVE

    for spans, match in attempts():
        if free := [span for span in spans if not _overlaps(span, taken)]:
            found = _merged(_with_abbreviations(sentence, free))
            if kept := tuple(span for span in found if not _overlaps(span, taken)):
                return Mentions(kept, match)
    return Mentions()


def _with_abbreviations(sentence: _Sentence, spans: list[Span]) -> list[Span]:
    """After "sonic hedgehog (SHH)", the brackets belong to the mention and SHH is one too."""
    found = list(spans)
    for start, end in spans:
        if defined := _ABBREVIATION.match(sentence.text, end):
            short, long = _fold(defined[1]), _fold(sentence.text[start:end])
            letters = iter(long)
            if (defined.span(1) in spans) or all(letter in letters for letter in short):
                found += [(start, defined.end()), *sentence.whole((short,))]
    return found


def _overlaps(span: Span, others: tuple[Span, ...]) -> bool:
    return any(span[0] < end and start < span[1] for start, end in others)


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
