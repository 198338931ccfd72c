"""Wording: terms for how a sentence links two entities. With no names, they suit new genes too."""

import re
from itertools import pairwise
from math import log2

import polars as pl

from scigraft.graph.entities import aspect_of
from scigraft.graph.resolver import Synonyms
from scigraft.methods.bags import as_bag
from scigraft.text.claims import Claim, closest
from scigraft.text.cues import kind_of
from scigraft.text.spelling import shape_of

_TOKEN = re.compile(r"\w+|[(),;:/-]")
_SOURCE, _TARGET = "src_", "tgt_"
_STEM = 6
_WINDOW = 5
_SIGNS = {"up": 1, "down": -1}


def wording_bags(claims: list[Claim], synonyms: Synonyms) -> pl.DataFrame:
    sentences = list(map(_Wording, claims))
    return pl.DataFrame(
        {
            "between": as_bag(sentence.between() for sentence in sentences),
            "near": as_bag(sentence.near() for sentence in sentences),
            "cues": as_bag(sentence.cues() for sentence in sentences),
            "sentence": as_bag(sentence.anywhere() for sentence in sentences),
            "layout": as_bag(s.layout() + _how_mentioned(s.claim, synonyms) for s in sentences),
        }
    )


class _Wording:
    """A sentence's tokens, and the places of the source's and target's nearest mentions."""

    def __init__(self, claim: Claim) -> None:
        tokens = _TOKEN.findall(claim.with_mentions_as(f" {_SOURCE} ", f" {_TARGET} ").lower())
        self.claim, self.stems = claim, [token[:_STEM] for token in tokens]
        self.kinds = list(map(kind_of, tokens))
        aspect = aspect_of(claim.target) if claim.relation.family == "regulation" else ""
        self.family = aspect or claim.relation.family
        self.relation = f"{self.family}{claim.relation.sign}"
        sources, targets = (
            [place for place, token in enumerate(tokens) if token == end] if end in tokens else []
            for end in (_SOURCE, _TARGET)
        )
        self.has_both = bool(sources and targets)
        source, target = closest(sources, targets) if self.has_both else (0, 0)
        self.places = ([source], [target]) if self.has_both else (sources[:1], targets[:1])
        self.first, self.last = sorted((source, target))
        self.in_order = source < target or not claim.relation.directed
        self.way = f"{'>' if self.in_order else '<'}{self.relation}"

    def anywhere(self) -> list[str]:
        return [f"{self.relation} {stem}" for stem in self.stems]

    def between(self) -> list[str]:
        if not self.has_both:
            return []
        inside = self.stems[self.first + 1 : self.last]
        return [
            *inside,
            *(f"{self.way} {stem}" for stem in inside),
            *map(" ".join, pairwise(self.stems[self.first : self.last + 1])),
            *([f"only {self.way} {' '.join(inside)}"] if len(inside) < 4 else []),
        ]

    def near(self) -> list[str]:
        terms = []
        ends = "st" if self.claim.relation.directed else "ee"
        for end, places in zip(ends, self.places, strict=True):
            for place in places:
                start = max(place - _WINDOW, 0)
                for step, stem in enumerate(self.stems[start : place + _WINDOW + 1], start - place):
                    terms.append(f"{end} {self.relation} {stem}")
                    if 0 < abs(step) < 3:
                        terms += [f"{end}{step} {stem}", f"{end}{step > 0} {self.relation} {stem}"]
        return terms

    def layout(self) -> list[str]:
        loop = f"loop {self.claim.source == self.claim.target}"
        terms = [self.relation, f"length {len(self.stems) // 10}", loop, f"{loop} {self.relation}"]
        if self.has_both:
            gap = f"gap {int(1.5 * log2(self.last - self.first))}"
            terms += [gap, f"{gap} {self.relation}", self.way]
        return terms

    def cues(self) -> list[str]:
        """The same by kinds of word, so that a rare verb shares what common ones taught."""
        family, removed = self.family, self.claim.source_is_removed
        terms = [f"doubt {'doubt' in self.kinds}", f"removed {removed} {self.relation}"]
        if not self.has_both:
            return terms
        inside = list(filter(None, self.kinds[self.first + 1 : self.last]))
        target = self.places[1][0]
        terms += [
            f"doubt before {'doubt' in self.kinds[: self.first]}",
            f"agent {'agent' in inside} {self.in_order} {family}",
            f"count {min(len(inside), 5)}",
            *(term for kind in set(inside) for term in (kind, f"{kind} {family}")),
            *(f"{self.way} {a} {b}" for a, b in pairwise(["^", *inside, "$"])),
            *(f"at {k} {family}" for k in set(self.kinds[max(target - 3, 0) : target + 3]) if k),
        ]
        # "Knockdown of A reduced B" agrees with "A increases B".
        claimed = (self.claim.relation.sign or 1) * (-1 if removed else 1)
        if signs := [_SIGNS[kind] * claimed for kind in inside if kind in _SIGNS]:
            by_source, by_target = (signs[0], signs[-1])[:: 1 if self.in_order else -1]
            acts = self.in_order or "agent" in inside
            terms += [
                f"agree {by_source} {by_target}",
                f"agree {by_target} {removed} {acts} {family}",
            ]
        return terms


def _how_mentioned(claim: Claim, synonyms: Synonyms) -> list[str]:
    """A short, lower-case or shared alias is how a reader comes to name the wrong gene."""
    terms = [" ".join(mentions.match.name for mentions in claim.mentions)]
    for end, mentions, said in zip("st", claim.mentions, claim.first_mentions, strict=True):
        how = mentions.match.name
        terms += [how, f"{end} {how}", f"{end} times {min(len(mentions.spans), 3)}"]
        if said:
            terms += [
                f"{how} shape {shape_of(said)[:6]}",
                f"{how} letters {min(len(said), 6)}",
                f"{how} owners {min(len(synonyms.owners(said)), 3)}",
            ]
    return terms
