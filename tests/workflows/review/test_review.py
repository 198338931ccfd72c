import pytest

import scigraft
from scigraft.workflows.review import review
from scigraft.workflows.review.verdicts import choices


def test_the_command_writes_one_file_and_keeps_an_earlier_one(lexical, claims, cli, tmp_path):
    lexical.save(tmp_path / "model")
    scigraft.write(scigraft.read(claims), tmp_path / "claims.tsv")
    command = ["review", tmp_path / "model", tmp_path / "claims.tsv", "-o", tmp_path / "page.html"]
    assert "the first 5 rows" in cli(*command, "--limit", 5).err
    page = (tmp_path / "page.html").read_bytes()
    assert cli(*command).code == 2
    assert (tmp_path / "page.html").read_bytes() == page


def test_only_the_rows_that_are_kept_are_explained(lexical, claims, tmp_path, monkeypatch):
    explained = []
    monkeypatch.setattr(lexical.fitted, "explain", lambda rows: explained.append(len(rows)) or [])
    review(lexical, claims, tmp_path / "page.html", limit=9)
    assert explained == [9]


@pytest.mark.parametrize(
    ("options", "message"), [({"order": "best"}, "wrong or uncertain"), ({"limit": 0}, "1 to")]
)
def test_bad_options_are_refused(lexical, claims, tmp_path, options, message):
    with pytest.raises(scigraft.ScigraftError, match=message):
        review(lexical, claims, tmp_path / "page.html", **options)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Correct", "Wrong"], ["Correct", "Wrong", "Wrong", "Wrong"]),
        (["correct", "polarity", "other"], ["correct", "other", "polarity", "other"]),
        (["correct", "polarity", "incorrect"], ["correct", "incorrect", "polarity", "incorrect"]),
    ],
)
def test_keys_give_the_models_own_labels(claims, labels, expected):
    rows = [row | {"label": labels[n % len(labels)]} for n, row in enumerate(claims[:30])]
    offered = {c.name: c.label for c in choices(scigraft.train(rows, method="lexical"))}
    assert [offered[name] for name in ("correct", "incorrect", "polarity", "mod_site")] == expected
