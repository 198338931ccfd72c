"""A claim and its sentence, written for an encoder that knows entailment."""

import re
from bisect import bisect
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from scigraft.graph.entities import aspect_of, parse_entity
from scigraft.tables.relations import MODIFICATIONS, Relation, relation_of
from scigraft.text.cues import is_weakened
from scigraft.text.mentions import Matcher, Mentions

# Neutral names make the encoder read the sentence, where real ones let it recall the pair.
SOURCE_NAME, TARGET_NAME = "Protein1", "Protein2"

# Past this many characters, evidence is cut to the part around its mentions.
LONGEST_PASSAGE = 600
MARGIN = 150

_CAUSAL = {"", "regulation", "activity", "amount", *map(str.lower, MODIFICATIONS)}


@dataclass(frozen=True)
class Claim:
    """A row of the table, with the places where its evidence mentions its entities."""

    evidence: str
    source: str
    relation: Relation
    target: str
    mentions: tuple[Mentions, Mentions]

    @property
    def first_mentions(self) -> list[str]:
        """The words that first name the source and the target; empty where none do."""
        return [self.evidence[slice(*m.spans[0])] if m.spans else "" for m in self.mentions]

    @cached_property
    def source_is_removed(self) -> bool:
        """Whether the sentence reports what happens without the source, which flips the sign."""
        return any(is_weakened(self.evidence, span) for span in self.mentions[0].spans)

    def with_mentions_as(self, source_name: str, target_name: str) -> str:
        """The evidence with each mention replaced."""
        names = dict.fromkeys(self.mentions[1].spans, target_name)
        names |= dict.fromkeys(self.mentions[0].spans, source_name)
        pieces, done = [], 0
        for (start, end), name in sorted(names.items()):
            pieces += [self.evidence[done:start], name]
            done = end
        return "".join(pieces) + self.evidence[done:]

    def premise_and_hypothesis(self) -> tuple[str, str]:
        """An entity that was not found keeps its name, which the encoder may yet recognise."""
        first, second = (mentions.spans for mentions in self.mentions)
        source = SOURCE_NAME if first else parse_entity(self.source).name
        target = TARGET_NAME if second else parse_entity(self.target).name
        target = source if first and first == second else target
        premise = _passage(self.with_mentions_as(SOURCE_NAME, TARGET_NAME))
        return premise, f"{self._worded(source)} {target}."

    def _worded(self, source: str) -> str:
        """The claim up to its target, in the terms of the sentence's experiment."""
        family, sign = self.relation.family, self.relation.sign
        aspect = aspect_of(self.target) if family in ("regulation", "") else family
        of = f" the {aspect} of" if aspect else ""
        if self.source_is_removed and family in _CAUSAL:
            return f"Loss of {source} {('affects', 'decreases', 'increases')[sign]}{of}"
        return f"{source} {self.relation.phrase}{of if aspect != family else ''}"


def claims_of(rows: pl.DataFrame, matcher: Matcher) -> list[Claim]:
    columns = ("evidence", "source", "relation", "target", "source_text", "target_text")
    return [
        Claim(
            text, source, relation_of(relation), target, matcher.find(text, source, target, *words)
        )
        for text, source, relation, target, *words in rows.select(columns).rows()
    ]


def _passage(text: str) -> str:
    """The sentences around the closest two mentions, where the whole is long."""
    if len(text) <= LONGEST_PASSAGE:
        return text
    sources, targets = (
        [found.start() for found in re.finditer(name, text)] for name in (SOURCE_NAME, TARGET_NAME)
    )
    if not sources and not targets:
        return text
    first, last = sorted(closest(sources or targets, targets or sources))
    start = text.rfind(". ", 0, max(first - MARGIN, 0))
    end = text.find(". ", last + MARGIN)
    return text[start + 2 if start >= 0 else 0 : end + 1 if end >= 0 else None]


def closest(firsts: list[int], seconds: list[int]) -> tuple[int, int]:
    """The two nearest positions, one from each ascending list."""
    pairs = []
    for first in firsts:
        place = bisect(seconds, first)
        pairs += [(first, second) for second in seconds[max(place - 1, 0) : place + 1]]
    return min(pairs, key=lambda pair: abs(pair[0] - pair[1]))
