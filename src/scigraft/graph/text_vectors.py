"""Vectors from a node's words: its name, when it has no edges, and its description."""

import hashlib
from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.pipeline import Pipeline, make_pipeline

from scigraft.graph.entities import spell_out

NAMESAKES = 10
WORD_BUCKETS = 2**15


def typical_length(vectors: np.ndarray) -> float:
    return float(np.median(np.sqrt(np.einsum("ij,ij->i", vectors, vectors))))


class Namesakes:
    """Places a name among the nodes with similar names: MAPK15 near MAPK1 and MAPK14."""

    def __init__(self, names: Sequence[str], vectors: np.ndarray) -> None:
        self._vectors, self._length = vectors, typical_length(vectors)
        self._weigh = _tfidf(analyzer="char_wb", ngram_range=(3, 4), preprocessor=spell_out)
        self._nodes_by_ngram = self._weigh.fit_transform(names).T.tocsr()

    def vectors(self, names: Sequence[str]) -> np.ndarray:
        """A vector of typical length for each name, which depends on that name alone."""
        result = np.empty((len(names), self._vectors.shape[1]), np.float32)
        for row, ngrams in enumerate(self._weigh.transform(names) if names else []):
            likeness = ngrams @ self._nodes_by_ngram
            best = np.lexsort((likeness.indices, -likeness.data))[:NAMESAKES]
            blend = likeness.data[best] ** 2 @ self._vectors[likeness.indices[best]]
            # The name's own direction tells apart names with the same namesakes, or with none.
            own = _hashed(spell_out(names[row]), len(blend))
            result[row] = self._length * _unit(_unit(blend) + 0.1 * _unit(own))
        return result


def description_vectors(descriptions: Sequence[str], dimensions: int) -> np.ndarray:
    """Unit vectors whose cosines follow the descriptions' shared words. No words give zeros."""
    words = _tfidf(n_features=WORD_BUCKETS, stop_words="english").fit_transform(descriptions)
    buckets = _hashed("words", WORD_BUCKETS * dimensions).reshape(-1, dimensions)
    return _unit(words @ buckets)


def _tfidf(**options: object) -> Pipeline:
    counts = HashingVectorizer(alternate_sign=False, norm=None, dtype=np.float32, **options)
    return make_pipeline(counts, TfidfTransformer())


def _hashed(text: str, size: int) -> np.ndarray:
    """Random numbers that, unlike NumPy's, are sure to be the same in every release."""
    return np.frombuffer(hashlib.shake_128(text.encode()).digest(size), np.int8) + np.float32(0.5)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
