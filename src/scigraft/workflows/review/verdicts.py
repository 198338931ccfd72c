"""What a model's labels mean to a curator, and which labels the page offers."""

from dataclasses import dataclass
from itertools import chain, repeat

import polars as pl

from scigraft.model import Model
from scigraft.tables.curations import CORRECT, INCORRECT

OTHER = "other"
# INDRA's curation tags.
ERROR_KINDS = {
    "no_relation": "The sentence does not relate the two.",
    "wrong_relation": "They are related, but in another way or direction.",
    "grounding": "A mention was taken for the wrong entity.",
    "polarity": "The sign is the opposite.",
    "act_vs_amt": "Activity was taken for amount, or amount for activity.",
    "entity_boundaries": "Only part of a longer name was read.",
    "hypothesis": "The sentence asks or guesses, and does not report.",
    "negative_result": "The sentence says that it does not happen.",
    "agent_conditions": "A mutation or another condition is missing or wrong.",
    "mod_site": "The modified site is missing or wrong.",
    OTHER: "Wrong in some other way.",
}
# The page itself takes j, k and u.
_KEYS = "1234567890oabdefghilmnpqrstvwyz"


@dataclass(frozen=True)
class Choice:
    """A button. The download gives `name` as the curation's tag, and `label` as the label."""

    name: str
    label: str
    key: str
    hint: str = ""


def correct_label(model: Model) -> str | None:
    """The label that calls a claim right, if the model judges that."""
    found = [label for label in model.labels if label.casefold() == CORRECT]
    return found[0] if found and model.kind == "claim" else None


def likeliest_error(model: Model) -> pl.Expr:
    """From a model's scores, the likeliest label of those that name a kind of error."""
    errors = [label for label in model.labels if label != correct_label(model)]
    kinds = [label for label in errors if label.casefold() != INCORRECT] or errors
    place = pl.concat_list(pl.col(f"p_{kind}") for kind in kinds).list.arg_max()
    return place.replace_strict(dict(enumerate(kinds)), default="", return_dtype=pl.String)


def choices(model: Model) -> list[Choice]:
    """The page's buttons. Their labels are the model's own, so that old and new labels mix."""
    keys = chain(_KEYS, repeat(""))
    correct = correct_label(model)
    if correct is None:
        return [Choice(label, label, key) for label, key in zip(model.labels, keys, strict=False)]
    errors = {label.casefold(): label for label in model.labels if label != correct}
    wrong = errors.get(INCORRECT) or errors.get(OTHER) or INCORRECT
    if len(errors) == 1:
        _, wrong = errors.popitem()
    kinds = [kind for kind in dict.fromkeys([*ERROR_KINDS, *errors]) if kind != INCORRECT]
    return [
        Choice(CORRECT, correct, "c", "The sentence states the claim."),
        Choice(INCORRECT, wrong, "x", "Wrong, without saying how."),
        *(
            Choice(kind, errors.get(kind, errors.get(OTHER, wrong)), key, ERROR_KINDS.get(kind, ""))
            for kind, key in zip(kinds, keys, strict=False)
        ),
    ]
