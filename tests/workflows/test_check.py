import json

import polars as pl
import pytest

import scigraft
from scigraft.tables import read_raw
from scigraft.workflows import check as workflow
from scigraft.workflows import datasets
from scigraft.workflows.check import check, checking_model

ALIASES = [{"name": "GEN1", "alias": "alphin"}]
NEW = {"source": "GEN1", "relation": "increases", "target": "NEW", "evidence": "Alphin ups NEW."}


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setenv("SCIGRAFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(datasets, "GITHUB", str(tmp_path / "nowhere"))


@pytest.fixture
def trained(monkeypatch):
    """The rows of each training, which a quick method stands in for."""
    seen = []

    def train(rows, **_):
        seen.append(rows)
        return scigraft.train(rows, method="lexical")

    monkeypatch.setattr(workflow, "train", train)
    return seen


@pytest.fixture
def kinds(claims):
    names = {"resembles": "grounding", "accompanies": "no_relation"}
    return [row | {"label": names.get(row["evidence"].split()[1], "correct")} for row in claims]


def test_the_command_offline(cli, kinds, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new = [NEW | {"notes": "mine"}, NEW | {"evidence": "", "notes": ""}]
    for name, rows in {"new": new, "labelled": kinds, "aliases": ALIASES}.items():
        scigraft.write(pl.DataFrame(rows), f"{name}.tsv")
    ran = cli(
        *["check", "new.tsv", "-o", "out.tsv", "--review", "page.html", "--encoder", tiny_encoder],
        *["--labelled", "labelled.tsv", "--aliases", "aliases.tsv"],
    )
    [folder] = (tmp_path / "cache" / "models").iterdir()
    assert str(folder) in ran.err
    expected = scigraft.load(folder).predict([NEW]).row(0, named=True)
    first, second = read_raw("out.tsv").to_dicts()
    assert float(first.pop("p_correct")) == pytest.approx(expected["p_correct"], abs=1e-4)
    likeliest = max(["grounding", "no_relation"], key=lambda kind: expected[f"p_{kind}"])
    assert first == NEW | {"previous_notes": "mine", "likeliest_error": likeliest, "notes": ""}
    assert [second[name] for name in ("p_correct", "likeliest_error")] == ["", ""]
    assert second["notes"] == "no evidence"
    assert "Alphin ups NEW." in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_aliases_join_the_users_graph_and_hide_none_of_its_nodes(kinds, tiny_encoder):
    graph = scigraft.Graph.build([NEW | {"paper": "7"}])
    aliases = [*ALIASES, {"name": "OTHER", "alias": "NEW"}]
    model = checking_model(labelled=kinds[:40], aliases=aliases, graph=graph, encoder=tiny_encoder)
    scored = model.predict([NEW | {"evidence": "Alphin raises NEW."}], explain=True)
    assert scored["notes"][0] == ""
    assert scored["edges"][0][0]["paper"] == "7"


def test_the_model_is_reused_until_its_data_changes(claims, trained, tmp_path, monkeypatch):
    data = {"labelled": claims, "aliases": ALIASES}
    check([NEW], tmp_path / "a.tsv", **data)
    check(claims, tmp_path / "b.tsv", **data)
    assert len(trained) == 1
    next((tmp_path / "cache").rglob("validation.npz")).unlink()
    changes = [
        {},
        {"labelled": claims[1:]},
        {"aliases": [{"name": "GEN1", "alias": "betin"}]},
        {"graph": scigraft.Graph.build(claims)},
        {"graph": scigraft.Graph.build(claims[1:])},
        {"encoder": "another"},
    ]
    for change in changes * 2:
        checking_model(**data | change)
    monkeypatch.setattr(workflow, "FORMAT_VERSION", 99)
    checking_model(**data)
    assert len(trained) == 2 + len(changes)


def test_tags_refine_labels_later_rows_win_and_rare_kinds_fold(kinds, trained):
    def relabel(n, label, tag=""):
        return kinds[n] | {"label": label, "tag": tag}

    later = [
        relabel(0, "incorrect", "grounding"),
        relabel(1, "Correct.", "polarity"),
        relabel(2, "incorrect", "mod_site"),
        relabel(3, "Agent conditions"),
        relabel(4, ""),
        *(relabel(n, "incorrect") for n in range(5, 15)),
    ]
    checking_model(labelled=kinds + later, aliases=ALIASES)
    labels = dict(trained[0].select("evidence", "label").iter_rows())
    assert len(trained[0]) == len(kinds)
    expected = ["grounding", "correct", "other", "other", kinds[4]["label"], "incorrect"]
    assert [labels[row["evidence"]] for row in kinds[:6]] == expected


def test_a_single_odd_label_does_not_stop_training(kinds, trained):
    model = checking_model(labelled=[*kinds, NEW | {"label": "incorrect"}], aliases=ALIASES)
    assert model.labels == ["correct", "grounding", "no_relation"]


def test_failed_downloads(claims, trained, caplog):
    pytest.importorskip("pooch")
    with pytest.raises(scigraft.ScigraftError, match="holdout_large"):
        checking_model()
    assert checking_model(labelled=claims).labels == ["correct", "incorrect"]
    assert "without those aliases" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source": [{"text": "Words."}]}, "takes claims"),
        ({"out": "scores.docx"}, "Cannot tell what to write"),
        ({"review": "out.tsv"}, "End its name in .html"),
        ({"labelled": [NEW | {"label": "yes"}]}, "labelled 'correct'"),
    ],
)
def test_bad_input_is_refused_before_training(
    claims, trained, tmp_path, monkeypatch, change, message
):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(scigraft.ScigraftError, match=message):
        check(
            **{"source": [NEW], "out": "out.tsv", "labelled": claims, "aliases": ALIASES} | change
        )
    assert not trained
    assert not list(tmp_path.iterdir())


def test_real_statements_get_their_scores_back(shared_data, kinds, trained, tmp_path):
    statements = shared_data / "samples" / "indra_statements.json"
    check(statements, tmp_path / "out.json", labelled=kinds, aliases=ALIASES)
    written = json.loads((tmp_path / "out.json").read_bytes())
    assert len(written) == len(json.loads(statements.read_bytes()))
    assert 0 < written[0]["evidence"][0]["annotations"]["scigraft"]["p_correct"] < 1
