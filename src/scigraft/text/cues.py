"""The few kinds of word on which the meaning of an experimental finding turns."""

import re
from functools import lru_cache

# Each kind's words, by their openings. A closing $ means the whole word.
_OPENINGS = {
    "loss": "knock kd$ ko$ sirna shrna rnai si$ sh$ silenc deplet defici delet ablat null$ lack "
    "loss$ absenc inhibitor antagonis antisense dominant neutrali",
    "down": "inhibit suppress repress reduc decreas downreg down$ block attenuat abrogat abolish "
    "impair prevent diminish antagoni inactivat degrad lower negative disrupt dampen",
    "up": "activates activated activating activate$ stimulat induce inducing increas enhanc promot "
    "upreg up$ trigger augment elevat potentiat transactiv drive amplif rais stabili",
    "amount": "express mrna transcription$ transcript$ level production secretion synthesis "
    "promoter release accumulation induction abundance",
    "activity": "activit activation signaling signalling pathway function",
    "binding": "bind bound$ interact associat complex recruit dimer heterodimer coimmunop "
    "immunoprec ligand",
    "modification": "phosphoryl dephosphoryl autophosph ubiquit acetyl deacetyl methylat sumoyl",
    "doubt": "whether$ if$ may$ might$ could$ hypothes investigat examin determine$ test$ tested$ "
    "asked$ assess evaluat explor unclear$ unknown$ possib",
    "denial": "not$ no$ neither$ nor$ fail unable$ without$ independent unaffected$ cannot$",
    "agent": "by$ via$ through$ dependent$ mediate",
    "clause": "but$ whereas$ while$ although$ which$ that$ ;$",
    "list": "and$ or$ ,$ /$",
}
_KIND = re.compile(
    "|".join(f"(?P<{kind}>{'|'.join(words.split())})" for kind, words in _OPENINGS.items())
)
_LOSS = (
    r"(?:knock\w*(?:[ -](?:down|out))?|silenc\w+|deplet\w+|deficien\w+|deletion|ablation|loss|"
    r"absence|lack\w*|inhibition|inhibiting|inhibitors?|blockade|blocking|suppression|inactivation|"
    r"down-? ?regulation|s[ih]RNAs?|RNAi|null|KO|antagonists?|dominant.negative)"
)
_LOSS_BEFORE = re.compile(
    rf"(?i)\b{_LOSS}(?: of| against| targeting| in)?(?: the| endogenous)?[ -]$"
)
_LOSS_AFTER = re.compile(
    rf"(?i)(?: gene| activity| expression| specific)?[ -]{_LOSS}\b(?! of)|\s?\(?[-−]\s?/\s?[-−]"
)


@lru_cache(maxsize=1 << 16)
def kind_of(word: str) -> str:
    """The kind of a lower-case word, or nothing."""
    found = _KIND.match(word)
    return found.lastgroup or "" if found else ""


def is_weakened(text: str, span: tuple[int, int]) -> bool:
    """Whether the mention is of something taken away, as in "knockdown of X" or "X-null mice"."""
    start, end = span
    return bool(
        _LOSS_BEFORE.search(text, max(start - 45, 0), start) or _LOSS_AFTER.match(text, end)
    )
