"""Labelled sentence pairs from linking phrases, after SciNLI (Sadat and Caragea, 2022)."""

import random
import re
from typing import NamedTuple

from scigraft.text.lexicon import FUNCTION_WORDS, SENTENCE_OPENERS
from scigraft.text.prose import is_prose

NEUTRAL = "neutral"
LABEL_OF_LINK = {
    "However": "contrasting",
    "On the other hand": "contrasting",
    "In contrast": "contrasting",
    "On the contrary": "contrasting",
    "Therefore": "reasoning",
    "Thus": "reasoning",
    "Consequently": "reasoning",
    "As a result": "reasoning",
    "As a consequence": "reasoning",
    "From here, we can infer": "reasoning",
    "From here, we can infer that": "reasoning",
    "Specifically": "entailment",
    "Precisely": "entailment",
    "In particular": "entailment",
    "Particularly": "entailment",
    "That is": "entailment",
    "In other words": "entailment",
}
FEWEST_WORDS = 4
DRAWS_FOR_EACH_NEUTRAL = 20

# Without their comma most phrases link nothing: "In contrast to", "That is why", "However large".
_LINK = re.compile(
    rf"({'|'.join(LABEL_OF_LINK)}) ?, "
    r"|(Therefore|Thus(?! far)|Consequently|From here, we can infer(?: that)?) "
)
_FINISHED = re.compile(r"""[.!?]["'”’)\]]*$""")


class Pair(NamedTuple):
    sentence1: str
    sentence2: str
    label: str


class PaperPairs:
    """The pairs that one paper's sentences give."""

    def __init__(self, sentences: list[str]) -> None:
        self._sentences = sentences
        self._links = [_LINK.match(sentence) for sentence in sentences]
        self._whole = [_is_whole(s, link) for s, link in zip(sentences, self._links, strict=True)]
        self._seconds = [
            place
            for place in range(1, len(sentences))
            if self._links[place] and self._whole[place] and self._whole[place - 1]
        ]
        self._words = {word for sentence in sentences for word in sentence.split()}

    def linked(self) -> list[Pair]:
        """Adjacent sentences whose second opens with a linking phrase, which is removed."""
        pairs = (
            Pair(self._sentences[place - 1], self._second(place), LABEL_OF_LINK[link[1] or link[2]])
            for place in self._seconds
            if (link := self._links[place])
        )
        return list(dict.fromkeys(pairs))

    def neutral(self, count: int, draw: random.Random) -> list[Pair]:
        """Up to `count` pairs that are not adjacent, two in three sharing a linked sentence."""
        plain = [p for p, whole in enumerate(self._whole) if whole and not self._links[p]]
        firsts = [place - 1 for place in self._seconds]
        ways = [
            way for way in ((plain, plain), (plain, self._seconds), (firsts, plain)) if all(way)
        ]
        # A repeated sentence can be adjacent in one place and far off in another.
        adjacent = {(self._sentences[p - 1], self._second(p)) for p in self._seconds}
        pairs: dict[Pair, None] = {}
        for _ in range(count * DRAWS_FOR_EACH_NEUTRAL if ways else 0):
            first, second = map(draw.choice, draw.choice(ways))
            texts = self._sentences[first], self._second(second)
            is_apart = abs(first - second) > 1 and texts[0] != self._sentences[second]
            if is_apart and texts not in adjacent:
                pairs[Pair(*texts, NEUTRAL)] = None
            if len(pairs) == count:
                break
        return list(pairs)

    def _second(self, place: int) -> str:
        """The sentence as it reads after a phrase, so that its capital gives no label away."""
        sentence = self._sentences[place]
        if link := self._links[place]:
            return sentence[link.end() :]
        opening = sentence.partition(" ")[0]
        lowered = opening[0].lower() + opening[1:]
        is_common = opening in SENTENCE_OPENERS or lowered in FUNCTION_WORDS or "," in opening
        is_name = not is_common and lowered not in self._words
        return sentence if is_name else lowered + sentence[len(opening) :]


def _is_whole(sentence: str, link: re.Match[str] | None) -> bool:
    """Rule out headings, formulas and the halves of a sentence that a page break cut."""
    opening = sentence.partition(" ")[0]
    return (
        is_prose(sentence)
        and not (opening.isalpha() and opening.islower())
        and _FINISHED.search(sentence[-8:]) is not None
        and len(sentence[link.end() if link else 0 :].split()) >= FEWEST_WORDS
    )
