"""Dependency parsing with a spaCy pipeline."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from scigraft.errors import ScigraftError, require
from scigraft.text.tree import Word, common_label, link

DEFAULT_PARSER = "en_core_web_sm"

# The rules read only tags and dependencies, and the rest takes over half of a pipeline's time.
UNUSED_COMPONENTS = ("attribute_ruler", "lemmatizer", "ner", "senter")
# Batches this small stay in the processor's cache.
BATCH_SENTENCES = 32
# spaCy remembers every word that it meets, so a fresh pipeline keeps memory flat.
MAX_REMEMBERED_STRINGS = 300_000

# Pipelines trained on news read the end of "binds GSK3B." as an initial, and the start of
# "A activates B" as an article.
_STOP_AFTER_CAPITAL = re.compile(r"\.(?<=[A-Z]\.)$")
_LETTER_A = re.compile(r"^A(?= [a-z]+[^\Wisu]s (?:[A-Z]|the |an? ))")


class Parser:
    """Turns sentences into trees. `name` is an installed spaCy pipeline or a pipeline's folder."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._load()
        self._threads = ThreadpoolController()
        sample = self.pipeline("Cells divide.")
        if not (sample.has_annotation("DEP") and sample.has_annotation("TAG")):
            raise ScigraftError(
                f"The spaCy pipeline '{name}' does not tag and parse. "
                f"Choose one that does, such as {DEFAULT_PARSER}."
            )

    def _load(self) -> None:
        spacy = require("spacy", "papers")
        try:
            self.pipeline = spacy.load(self.name, exclude=UNUSED_COMPONENTS)
        except (OSError, ValueError, ImportError, AttributeError) as error:
            raise ScigraftError(_load_failure(self.name, error)) from error
        # NumPy's matrix product is about twice as fast as the one that spaCy ships with.
        operations = require("thinc.api", "papers").NumpyOps(use_blis=False)
        for _, component in self.pipeline.pipeline:
            if hasattr(getattr(component, "model", None), "walk"):
                for layer in component.model.walk():
                    layer.ops = operations
        strings = self.pipeline.vocab.strings
        self._label = cache(lambda key: common_label(strings[key]))
        self._most_strings = len(strings) + MAX_REMEMBERED_STRINGS

    def parse(self, sentences: Sequence[str]) -> Iterator[list[Word] | None]:
        """Yield each sentence's words, or None where the pipeline failed on it.

        Trees that are dropped one by one spare the garbage collector a tenth of the running time.
        """
        for start in range(0, len(sentences), BATCH_SENTENCES):
            if len(self.pipeline.vocab.strings) > self._most_strings:
                self._load()
            batch = sentences[start : start + BATCH_SENTENCES]
            texts = [_STOP_AFTER_CAPITAL.sub(" .", text) for text in batch]
            with self._threads.limit(limits=1, user_api="blas"):
                docs = self._docs([_LETTER_A.sub("X", text) for text in texts])
            for doc, text in zip(docs, texts, strict=True):
                yield None if doc is None else self._words(doc, text)

    def _docs(self, texts: list[str]) -> list[Any]:
        try:
            return list(self.pipeline.pipe(texts))
        # A pipeline may hold anyone's components, which may raise anything.
        except Exception:
            return [self._docs([text])[0] for text in texts] if len(texts) > 1 else [None]

    def _words(self, doc: Any, text: str) -> list[Word]:
        columns = doc.to_array(["IDX", "LENGTH", "TAG", "DEP", "HEAD"])
        label = self._label
        words = [
            Word(index, start, text[start : start + length], label(tag), label(dep))
            for index, (start, length, tag, dep, _) in enumerate(columns.tolist())
        ]
        steps = columns[:, 4].astype("int64").tolist()
        return link(words, [index + step for index, step in enumerate(steps)])


@cache
def load_parser(name: str, /) -> Parser:
    """Load a pipeline once in each process."""
    return Parser(name)


def _load_failure(name: str, error: Exception) -> str:
    if "[E050]" not in str(error):
        cause = str(error).strip().partition("\n")[0]
        return f"Cannot load '{name}' as a spaCy pipeline: {cause}"
    missing = f"The spaCy pipeline '{name}' is not installed."
    if name.startswith("en_core_web_"):
        return f"{missing} Run: python -m spacy download {name}"
    return f"{missing} Install its package with pip, or name the folder that holds it."
