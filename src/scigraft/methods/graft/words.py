"""Words: terms for what a sentence is about, which suit labels such as a cell line."""

import re
from collections import Counter

import numpy as np
import polars as pl

from scigraft.graph.resolver import Synonyms, entity_keys
from scigraft.methods.bags import as_bag, words
from scigraft.stats.metrics import Floats
from scigraft.text.claims import Claim
from scigraft.text.spelling import shape_of

_STEM = 5
_FILLERS = {"of", "the", "and", "or", "non", "cell", "cells", "line"}

# How much each bag counts, beside 1 for the others.
WORD_BAG_WEIGHTS = {"names": 0.7, "mentions": 0.5}


def word_bags(rows: pl.DataFrame, claims: list[Claim], synonyms: Synonyms) -> pl.DataFrame:
    keys = zip(*(entity_keys(rows[end], synonyms) for end in ("source", "target")), strict=True)
    mentions = [
        [
            term
            for key, said in zip(pair, claim.first_mentions, strict=True)
            for term in (f"{key}={said.lower()}", shape_of(said))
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
        mentions=as_bag(mentions),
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
