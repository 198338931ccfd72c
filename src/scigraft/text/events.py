"""Events: each verb of a sentence, with the chunks that depend on it."""

from typing import NamedTuple

from scigraft.text.clauses import subject_of
from scigraft.text.prose import mend_hyphens, without_citations
from scigraft.text.tree import CLAUSES, SUBJECTS, Word, in_order

Span = tuple[int, int]

_OUTSIDE = CLAUSES | {"appos", "mark", "dep"}


class Event(NamedTuple):
    """`spans` are the event's stretches of the sentence, as character offsets."""

    text: str
    spans: tuple[Span, ...]


def find_events(sentence: str, words: list[Word]) -> list[Event]:
    """One event for each verb, those of main clauses first."""
    verbs = sorted((word for word in words if word.is_verb), key=_depth)
    events = []
    for verb in verbs:
        spans = _spans(_event_words(verb))
        text = " ".join(sentence[start:end] for start, end in spans)
        events.append(Event(mend_hyphens(without_citations(text)), spans))
    return events


def _depth(word: Word) -> int:
    depth = 0
    while word.head is not word:
        depth, word = depth + (word.dep != "conj"), word.head
    return depth


def _event_words(verb: Word) -> list[Word]:
    heads = [
        child
        for child in verb.children
        if child.dep not in _OUTSIDE and child.dep not in ("punct", "cc", "conj")
    ]
    # A subject that is shared with another verb, or that a relative pronoun stands for.
    subject = subject_of(verb)
    if subject and subject not in heads and not subject.is_verb:
        heads = [subject, *(head for head in heads if head.dep not in SUBJECTS)]
    return in_order({verb, *(word for head in heads for word in head.subtree(_OUTSIDE))})


def _spans(words: list[Word]) -> tuple[Span, ...]:
    runs: list[list[Word]] = []
    for word in words:
        if runs and runs[-1][-1].index == word.index - 1:
            runs[-1].append(word)
        else:
            runs.append([word])
    trimmed = ([word for word in run if word.dep != "punct"] for run in runs)
    return tuple((run[0].start, run[-1].end) for run in trimmed if run)
