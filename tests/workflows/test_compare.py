import json
import random
import shutil
from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import f1_score

import scigraft
from scigraft import Graph, ScigraftError
from scigraft.graph.vectors import VectorSettings, embed_graph
from scigraft.workflows.compare import compare
from scigraft.workflows.compare.design import Design
from scigraft.workflows.pretrain import pretrain

FAMILIES = {family: [f"{family.upper()}{n}" for n in range(100)] for family in ("kin", "rec")}


def cells(out):
    return {file.name: file.stat().st_mtime_ns for file in (out / "cells").iterdir()}


def quick(rows, out, methods="lexical", **options):
    return compare(rows, methods, out, **{"folds": 2, "controls": "none", **options})


@pytest.fixture(scope="module")
def family_claims():
    """No gene occurs twice, so only the graph tells a claim's family."""
    return [
        {"source": a, "target": b, "evidence": f"Seen in {a}.", "paper": a, "label": family}
        for family, genes in FAMILIES.items()
        for a, b in zip(genes[::2], genes[1::2], strict=True)
    ]


def family_graph(paper="elsewhere"):
    draw = random.Random(0)
    graph = Graph.build(
        {"source": a, "relation": "binds", "target": b, "paper": a if paper == "own" else paper}
        for genes in FAMILIES.values()
        for a, b in draw.sample(list(combinations(genes, 2)), 600)
    )
    embed_graph(graph, settings=VectorSettings(dimensions=16))
    return graph


def test_a_graph_that_holds_the_answer_helps(family_claims, tmp_path):
    result = quick(family_claims, tmp_path, "walks", graph=family_graph(), controls="shuffled")
    assert result.verdict.startswith("The graph helped walks: AUROC +0.")
    assert (
        result.subsets["all rows"].difference("walks", "walks, shuffled graph")["auroc"].low > 0.2
    )
    assert result.cautions == []


def test_a_graph_that_knows_nothing_of_the_labels_does_not(family_claims, tmp_path):
    rows = [{**row, "label": "ab"[number % 2]} for number, row in enumerate(family_claims)]
    result = quick(rows, tmp_path, "walks,walks:shuffled=true", graph=family_graph())
    assert result.verdict.startswith("The graph made no measurable difference to walks")


def test_a_gain_from_the_test_papers_is_not_called_help(family_claims, tmp_path):
    result = quick(family_claims, tmp_path, "walks", graph=family_graph("own"), controls="shuffled")
    assert "may be a leak" in result.verdict
    assert "helped" not in result.verdict
    assert "--exclude" in result.cautions[0]


def test_no_verdict_without_the_control_or_enough_papers(family_claims, tmp_path):
    options = {"graph": family_graph(), "test": family_claims[::20]}
    assert "cannot say" in quick(family_claims, tmp_path, "walks", **options).verdict
    result = quick(family_claims, tmp_path, "walks", controls="shuffled", **options)
    assert result.verdict.startswith("There are too few test papers")


def test_scores_are_those_of_train_and_predict(claims, tmp_path):
    spec = "lexical:sentence=false"
    result = quick(claims[:100], tmp_path, spec, test=claims[100:])
    model = scigraft.train(claims[:100], method="lexical", sentence=False)
    truth, found = [row["label"] for row in claims[100:]], model.predict(claims[100:])["prediction"]
    wanted = f1_score(truth, found, average="weighted")
    assert result.subsets["all rows"].scores[spec].weighted_f1 == pytest.approx(wanted)


def test_controls_read_only_their_own_column(claims, tmp_path):
    rows = [
        {**row, "reader": row["label"][0], "belief": ["0.9", "0.2", ""][number % 3]}
        for number, row in enumerate(claims)
    ]
    scores = quick(rows, tmp_path, controls=None).subsets["all rows"].scores
    assert scores["reader alone"].auroc == 1
    for name in ("names alone", "majority label", "belief alone"):
        assert scores[name].auroc == pytest.approx(0.5, abs=0.15)


def test_a_new_method_costs_only_its_own_cells(claims, tmp_path, tiny_encoder):
    first, before = quick(claims, tmp_path), cells(tmp_path)
    second = quick(claims, tmp_path, "lexical,text:max_tokens=16", encoder=tiny_encoder, epochs=1)
    assert before.items() < cells(tmp_path).items()
    assert len(cells(tmp_path)) == 4
    assert second.entries["lexical"] == first.entries["lexical"]
    assert second.entries["text:max_tokens=16"].settings["encoder"] == tiny_encoder


def test_a_stale_cell_is_never_reused(claims, tmp_path):
    edited = [{**claims[0], "evidence": "Something else."}, *claims[1:]]
    runs = [
        quick(claims, tmp_path),
        quick(edited, tmp_path),
        quick(claims, tmp_path, "lexical:names=false"),
        *(quick(claims, tmp_path, **o) for o in ({"seed": 1}, {"max_rows": 40}, {"split": "rows"})),
    ]
    assert len(cells(tmp_path)) == 2 * len(runs)


def test_cells_follow_a_graphs_contents_and_not_its_path(family_claims, tmp_path):
    out, options = tmp_path / "out", {"test": family_claims[::5], "epochs": 1}
    family_graph().save(tmp_path / "graph")
    quick(family_claims, out, "walks", graph=tmp_path / "graph", **options)
    moved = shutil.move(tmp_path / "graph", tmp_path / "moved:here")
    quick(family_claims, out, [f"walks:graph={moved}"], **options)
    assert len(cells(out)) == 1
    embed_graph(moved, settings=VectorSettings(dimensions=8), overwrite=True)
    quick(family_claims, out, "walks", graph=moved, **options)
    family_graph("other").save(moved, overwrite=True)
    quick(family_claims, out, "walks", graph=moved, **options)
    assert len(cells(out)) == 3


def test_a_damaged_cell_is_named(claims, tmp_path):
    quick(claims, tmp_path)
    (file := next((tmp_path / "cells").iterdir())).write_bytes(b"PK")
    with pytest.raises(ScigraftError, match=f"{file.name} is damaged"):
        quick(claims, tmp_path)
    assert quick(claims, tmp_path, overwrite=True).subsets["all rows"].rows == len(claims)


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        ("lexical,nonsense", {}, "no method 'nonsense'"),
        ("lexical,text:epochs=2,seed=3", {}, "Cannot read the method 'seed=3'"),
        ("lexical,text:colour=red", {}, "no setting 'colour'"),
        ("lexical,walks", {}, "needs a graph"),
        ("lexical,text:encoder=.", {}, "Cannot load the encoder"),
        ("lexical,stonkgs", {}, "needs a base"),
        ("lexical,stonkgs:from=absent", {}, "does not exist"),
        ("lexical:shuffled=true", {}, "no graph to shuffle"),
        ("lexical", {"epochs": 2}, "None of these methods has the setting 'epochs'"),
        ("lexical", {"controls": "reader"}, "no control 'reader'"),
        ("lexical", {"max_rows": 2}, "two labels with two rows"),
        ("lexical", {"metric": "ece"}, "The metric is one of"),
        ("lexical", {"test": [{"text": "A.", "label": "b"}]}, "has claims, but"),
    ],
)
def test_mistakes_are_found_before_any_training(claims, tmp_path, methods, options, message):
    with pytest.raises(ScigraftError, match=message):
        quick(claims, tmp_path / "out", methods, **options)
    assert not (tmp_path / "out").exists()


def test_transe_is_refused_early_where_there_is_no_relation(family_claims, tmp_path):
    with pytest.raises(ScigraftError, match="transe needs relations"):
        quick(family_claims, tmp_path / "out", "lexical,transe", graph=family_graph())
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_things_is_refused(claims, tmp_path):
    (tmp_path / "comparison.html").write_text("mine")
    with pytest.raises(ScigraftError, match="holds no comparison"):
        quick(claims, tmp_path)


def test_splitting_by_rows_leaks_papers_as_the_published_protocol_did(claims, tmp_path):
    labels = random.Random(0).choices("ab", k=40)
    rows = [
        {**row, "evidence": f"Paper{n // 4} row{n}.", "paper": n // 4, "label": labels[n // 4]}
        for n, row in enumerate(claims)
    ]
    by_papers, by_rows = (quick(rows, tmp_path, split=s, folds=5) for s in ("papers", "rows"))
    assert by_papers.subsets["all rows"].scores["lexical"].accuracy < 0.7
    assert np.mean(by_rows.entries["lexical"].weighted_f1_by_fold) > 0.85
    assert by_rows.subsets["all rows"].groups == 40
    training, test = Design.of(rows, split="rows").fold(0)
    assert (len(training), len(test), set(training["paper"])) == (128, 32, {""})


def test_training_rows_from_a_test_paper_are_left_out(claims):
    training, _ = Design.of(claims[:101], claims[101:]).fold(0)
    assert len(training) == 100


def test_seen_pairs_and_test_files_are_reported_apart(claims, tmp_path):
    seen = [{**row, "evidence": f"Again, {row['evidence']}", "paper": ""} for row in claims[:12]]
    unseen = [{**row, "source": "NEW", "label": "unheard of"} for row in claims[150:]]
    result = quick(claims[:150], tmp_path, test={"old": seen, "new": unseen})
    assert {name: subset.rows for name, subset in result.subsets.items()} == {
        **{"all rows": 22, "seen pairs": 12, "unseen pairs": 10},
        **{"old": 12, "old, seen pairs": 12, "new": 10, "new, unseen pairs": 10},
    }
    assert result.subsets["new"].scores["lexical"].accuracy == 0
    assert list(Design.of(claims, seen, split="pairs").subsets()) == ["all rows"]


def test_a_label_too_rare_for_some_folds_does_not_stop_the_run(claims, tmp_path):
    rows = [{**row, "label": "rare"} if n in (0, 9) else row for n, row in enumerate(claims)]
    scores = quick(rows, tmp_path).subsets["all rows"].scores["lexical"]
    assert (scores.rows, scores.per_label["rare"].recall) == (len(claims), 0)


def test_the_command_writes_a_table_json_and_an_inert_page(claims, cli, tmp_path):
    hostile = "<script>alert(1)</script>"
    labels = [hostile, *(f"label {number}" for number in range(13))]
    rows = [{**row, "label": labels[number % 14]} for number, row in enumerate(claims)]
    scigraft.write(scigraft.read(rows), file := tmp_path / "claims.tsv")
    ran = cli("compare", file, "--methods", "lexical", "--folds", 2, "-o", tmp_path / "out")
    report = json.loads((tmp_path / "out/comparison.json").read_text())
    page = (tmp_path / "out/comparison.html").read_text()
    assert (ran.code, ran.out.splitlines()[0]) == (0, report["verdict"])
    assert "names alone minus lexical" in ran.out
    assert f"<h1>{report['verdict']}</h1>" in page
    assert "&lt;script&gt;" in page
    assert "(the rest)" in page
    assert not any(text in page for text in ("<script", "src=", "href=", "url("))


def test_a_base_is_keyed_by_its_contents_and_qualifies_the_verdict(claims, tiny_encoder, tmp_path):
    graph, base, out = Graph.build(claims[:60]), tmp_path / "base", tmp_path / "out"
    options = {"test": claims[120:], "graph": graph, "base": base, "epochs": 1}
    for seed, controls in enumerate(["none", "shuffled"]):
        small = {"encoder": tiny_encoder, "steps": 2, "width": 16, "overwrite": True}
        pretrain(claims[:60], graph=graph, out=base, seed=seed, **small)
        result = quick(claims[60:120], out, "stonkgs", controls=controls, **options)
    assert len(cells(out)) == 3
    assert result.verdict.startswith("Beyond pre-training, the graph")
    assert "shuffles only the walks" in result.cautions[0]
