"""From a paper's raw text to its sentences."""

import re
from collections.abc import Iterator

from scigraft.text.lexicon import COMPOUND_ENDS, SENTENCE_OPENERS

MAX_SENTENCE_CHARACTERS = 2_000

_BREAKS = ("\n\n", "\n\r\n", ".\n", ". ", " ")
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n")
_WORD = re.compile(r"[^\W\d_]+(?:- ?[^\W\d_]+)*")
# These two start at a rare character and then look back, which is far faster than the reverse.
_LINE_END_HYPHEN = re.compile(r"-(?<=[^\W\d_]-) (?!(?:and|or|to)\b)([^\W\d_]+)")
_SENTENCE_END = re.compile(r"""[.!?]["'”’)\]]* (?=["'“‘(\[]?(\w+))""")
_LAST_WORD = re.compile(r"[^\W\d_]*$")
_ABBREVIATION = re.compile(
    r"(?:\b(?i:al|approx|ca|cf|dr|eqn?s?|figs?|mrs?|ms|prof|refs?|resp|sec|st|tab|viz|vol|vs)"
    r"|\b(?:No|[A-Za-z]\.[A-Za-z]))$"
)
_INITIAL = re.compile(r"(?:^|\b[A-Z][a-z]+ )[A-Z]$")
_CITATION = re.compile(
    r"\((?:[^()]{0,600}[ ,])?(?:19|20)\d\d[a-z]?(?:[,;:][^()]{0,80})? ?\)|\[\d[\d,;–\- ]{0,80}\]"
)


def split_sentences(text: str) -> list[str]:
    """Split at blank lines and at sentence ends, after mending words broken across lines."""
    paragraphs = (" ".join(part.split()) for part in _PARAGRAPH_BREAK.split(text))
    sentences = []
    for paragraph in mend_hyphens("\n".join(paragraphs)).split("\n"):
        start = 0
        for end in _SENTENCE_END.finditer(paragraph):
            if _ends_sentence(paragraph[max(start, end.start() - 20) : end.start()], end[1]):
                sentences.append(paragraph[start : end.end() - 1])
                start = end.end()
        if paragraph:
            sentences.append(paragraph[start:])
    return sentences


def _ends_sentence(before: str, next_word: str) -> bool:
    # Names such as mTOR and p53 open sentences too.
    if next_word.isalpha() and next_word.islower():
        return False
    if _INITIAL.search(before) and next_word.istitle() and next_word not in SENTENCE_OPENERS:
        return False
    return not _ABBREVIATION.search(before)


def mend_hyphens(text: str) -> str:
    """Turn "clus- ter" into "cluster", but "rule- based" into "rule-based".

    The rest of the text is the dictionary: the hyphen stays between two words that it knows.
    """
    if "- " not in text:
        return text
    whole = [word for word in set(_WORD.findall(text.lower())) if " " not in word]
    known = {part for word in whole for part in word.split("-")}

    def mend(match: re.Match[str]) -> str:
        left = _LAST_WORD.search(text[max(0, match.start() - 30) : match.start()])
        head, tail = left[0].lower() if left else "", match[1]
        is_compound = head + tail.lower() not in known and (
            not tail.islower()
            or tail in COMPOUND_ENDS
            or (head in known and tail in known and len(tail) > 2)
        )
        return f"-{tail}" if is_compound else tail

    return _LINE_END_HYPHEN.sub(mend, text)


def without_citations(sentence: str) -> str:
    """Remove "(Lin, 2004)" and "[3, 4]", which a parser takes for part of the sentence."""
    *cited, last = _CITATION.split(sentence)
    return ("".join(part.rstrip() for part in cited) + last).strip()


def is_prose(sentence: str) -> bool:
    """Tell a sentence from a row of a table, a formula or a page with no full stop."""
    return (
        len(sentence) <= MAX_SENTENCE_CHARACTERS
        and " " in sentence
        and 2 * sum(map(str.isalpha, sentence)) > len(sentence) - sentence.count(" ")
    )


def cut_text(text: str, most: int) -> Iterator[str]:
    """Cut a long text into pieces of at most `most` characters, between paragraphs if it can."""
    start = 0
    while len(text) - start > most:
        breaks = (text.rfind(mark, start + most // 2, start + most) for mark in _BREAKS)
        end = next((place + 1 for place in breaks if place >= 0), start + most)
        yield text[start:end]
        start = end
    yield text[start:]
