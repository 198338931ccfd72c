"""Where a sentence mentions an entity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

from scigraft.graph.entities import parse_entity
from scigraft.graph.resolver import Synonyms
from scigraft.text.spelling import WORD, Sentence, Span, fold, stems_of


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


_QUALIFIER = re.compile(r"(?i)^serum |\s(?:family|complex)$|\s*\([^()]*\)$")
# What to cut from a symbol to reach its family or short name: RAB11A, AKT1, p27KIP1.
_SHORTENINGS = tuple(
    map(re.compile, (r"(?<=\d)[a-z]$", r"\d+[a-z]?$", r"(?<=^p\d\d)\D.*|(?<=^p\d{3})\D.*"))
)
_ABBREVIATION = re.compile(r"\s?\(([^\W_][\w/-]{1,11})\)")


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
        sentence = Sentence(text)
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
        own, other = (tuple({*map(fold, spellings)} - {""}) for spellings in (names, aliases))
        families = {cut.sub("", f) for f in own + other if len(f) < 12 for cut in _SHORTENINGS}
        # The initials of a long name are how papers usually write it.
        initials = {
            "".join(word[0] for word in parts).lower()
            for name in names
            if len(parts := WORD.findall(name)) > 2
        }
        phrases = [names[-1], *(alias for alias in aliases if alias.count(" ") > 1)][:4]
        return _Forms(
            own,
            tuple(form for form in other if len(form) > 1 and not form.isdigit()),
            tuple(form for form in families | initials if len(form) > 2),
            tuple(map(stems_of, phrases)),
        )


def _find(sentence: Sentence, forms: _Forms, taken: tuple[Span, ...]) -> Mentions:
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


def _with_abbreviations(sentence: Sentence, spans: list[Span]) -> list[Span]:
    """After "sonic hedgehog (SHH)", the brackets belong to the mention and SHH is one too."""
    found = list(spans)
    for start, end in spans:
        if defined := _ABBREVIATION.match(sentence.text, end):
            short, long = fold(defined[1]), fold(sentence.text[start:end])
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
