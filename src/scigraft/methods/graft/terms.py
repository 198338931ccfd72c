"""The terms of graft's two linear parts.

Words says what a sentence is about, and suits labels such as a cell line. Wording says how it
links the two entities, without their names, so it carries over to new genes.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from math import log2

import numpy as np
import polars as pl

from scigraft.graph.resolver import Synonyms, entity_keys
from scigraft.methods.bags import words
from scigraft.stats.metrics import Floats
from scigraft.text.claims import Claim, closest

# The first letters of each word, and the punctuation that shapes a clause.
_TOKEN = re.compile(r"(\w{1,6}|[(),;:/-])(?:(?<=\w)\w*)?")
_SOURCE, _TARGET = "src_", "tgt_"
_WINDOW = 5
_STEM = 5
_FILLERS = {"of", "the", "and", "or", "non", "cell", "cells", "line"}

# How much each bag counts, beside 1 for the others.
WORD_BAG_WEIGHTS = {"names": 0.7, "mentions": 0.5}


def word_bags(rows: pl.DataFrame, claims: list[Claim], synonyms: Synonyms) -> pl.DataFrame:
    keys = zip(*(entity_keys(rows[end], synonyms) for end in ("source", "target")), strict=True)
    mentions = [
        [
            term
            for key, said in zip(pair, _first_mentions(claim), strict=True)
            for term in (f"{key}={said.lower()}", _shape(said))
        ]
        for pair, claim in zip(keys, claims, strict=True)
    ]
    sentence = words(pl.col("evidence"))
    whole = (pl.format(f"{column} {{}}", column) for column in ("source", "relation", "target"))
    return rows.select(
        words=sentence,
        stems=sentence.list.eval(pl.element().str.slice(0, _STEM)),
        # Letter case tells a mouse's Mtor from a human's MTOR.
        cased=pl.col("evidence").str.extract_all(r"\w+(?:-\w+)*"),
        names=pl.concat_list(words(pl.col("source")), words(pl.col("target")), *whole),
        mentions=_listed(mentions),
    )


def labels_named(rows: pl.DataFrame, labels: list[str]) -> Floats:
    """How much of each label's own name each row holds, from 0 to 1: "MCF-7 cells" names MCF7."""
    text = pl.concat_str("evidence", "source", "target", separator=" ")
    tokens = pl.concat_list(
        words(text), words(text.str.replace_all("-", "")), text.str.extract_all(r"\d+")
    )
    held = rows.select(tokens.list.eval(pl.element().str.slice(0, _STEM))).to_series()
    names = [
        {word[:_STEM] for word in re.findall(r"[^\W_]+", label.lower()) if word not in _FILLERS}
        for label in labels
    ]
    # A word that several labels share says little about any of them.
    sharing = Counter(stem for name in names for stem in name)
    named = np.zeros((len(rows), len(labels)))
    for label, name in enumerate(names):
        weights = {stem: sharing[stem] ** -2.0 for stem in sorted(name)}
        for stem, weight in weights.items():
            named[:, label] += held.list.contains(stem).to_numpy() * weight / sum(weights.values())
    return np.sqrt(named)


def wording_bags(claims: list[Claim], synonyms: Synonyms) -> pl.DataFrame:
    bags = zip(*(_wording(claim, synonyms) for claim in claims), strict=True)
    names = ("between", "near", "layout", "sentence")
    return pl.DataFrame(
        [_listed(terms).alias(name) for name, terms in zip(names, bags, strict=True)]
    )


def _wording(claim: Claim, synonyms: Synonyms) -> tuple[list[str], ...]:
    relation = f"{claim.relation.family}{claim.relation.sign}"
    tokens = _TOKEN.findall(claim.with_mentions_as(f" {_SOURCE} ", f" {_TARGET} ").lower())
    places = [[n for n, token in enumerate(tokens) if token == end] for end in (_SOURCE, _TARGET)]
    loop = claim.source == claim.target
    layout = [relation, f"length {len(tokens) // 10}", f"loop {loop}", f"loop {loop} {relation}"]
    layout += _how_mentioned(claim, synonyms)

    between = []
    if all(places):
        source, target = closest(*places)
        first, last = sorted((source, target))
        way = f"{'>' if source < target or not claim.relation.directed else '<'}{relation}"
        gap = f"gap {int(1.5 * log2(last - first))}"
        layout += [gap, f"{gap} {relation}", way]
        inside = tokens[first + 1 : last]
        between = [*inside, *(f"{way} {token}" for token in inside)]
        between += map(" ".join, pairwise(tokens[first : last + 1]))
        if len(inside) < 4:
            between.append(f"only {way} {' '.join(inside)}")
        places = [[source], [target]]

    near = []
    for end, found in zip("st" if claim.relation.directed else "ee", places, strict=True):
        for place in found[:1]:
            for other in range(max(place - _WINDOW, 0), min(place + _WINDOW + 1, len(tokens))):
                token, step = tokens[other], other - place
                near.append(f"{end} {relation} {token}")
                if 0 < abs(step) < 3:
                    near += [f"{end}{step} {token}", f"{end}{step > 0} {relation} {token}"]
    return between, near, layout, [f"{relation} {token}" for token in tokens]


def _how_mentioned(claim: Claim, synonyms: Synonyms) -> list[str]:
    """A short, lower-case or shared alias is how a reader comes to name the wrong gene."""
    terms = [" ".join(mentions.match.name for mentions in claim.mentions)]
    for end, mentions, said in zip("st", claim.mentions, _first_mentions(claim), strict=True):
        how = mentions.match.name
        terms += [how, f"{end} {how}", f"{end} times {min(len(mentions.spans), 3)}"]
        if said:
            terms += [
                f"{how} shape {_shape(said)[:6]}",
                f"{how} letters {min(len(said), 6)}",
                f"{how} owners {min(len(synonyms.owners(said)), 3)}",
            ]
    return terms


def _listed(bags: Iterable[list[str]]) -> pl.Series:
    # Polars splits text many times faster than it converts Python's lists. No term has a line end.
    joined = pl.Series(list(map("\n".join, bags)), dtype=pl.String)
    return joined.replace("", None).str.split("\n")


def _first_mentions(claim: Claim) -> list[str]:
    return [claim.evidence[slice(*m.spans[0])] if m.spans else "" for m in claim.mentions]


@lru_cache(maxsize=1 << 14)
def _shape(word: str) -> str:
    """Akt12 and Mtor34 are both Xxx99."""
    classes = re.sub(r"\d", "9", re.sub("[a-z]", "x", re.sub("[A-Z]", "X", word)))
    return re.sub(r"(.)\1+", r"\1\1", classes)
