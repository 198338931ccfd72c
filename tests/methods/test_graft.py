import random

import numpy as np
import polars as pl
import pytest

import scigraft
from scigraft.methods.graft.lessons import choose_lessons
from scigraft.methods.graft.negatives import with_negatives
from scigraft.methods.graft.support import Support
from scigraft.text.claims import claims_of
from scigraft.text.mentions import Matcher


def claim(source, relation, target, paper, evidence=None, **more):
    evidence = evidence or f"Report {paper} on {source} and {target}."
    cells = {"source": source, "relation": relation, "target": target, "evidence": evidence}
    return cells | {"paper": str(paper), **more}


def support(edges, rows):
    return Support(scigraft.Graph.build(edges)).features(scigraft.read(rows))[0]


@pytest.mark.parametrize("seed", range(5))
def test_a_claim_s_own_paper_and_sentence_add_no_support(seed):
    draw = random.Random(seed)

    def edges(papers, genes, evidence=None):
        relations = ["increases", "Inhibition", "Complex"]
        ends = (draw.sample(genes, 2) for _ in papers)
        return [
            claim(source, draw.choice(relations), target, paper, evidence)
            for (source, target), paper in zip(ends, papers, strict=True)
        ]

    others, judged = edges(range(15), "ABCDEF"), claim("A", "increases", "B", 99, "A raises B.")
    own = [judged, *edges([99] * 40, "ABCDEFGH"), *edges(range(50, 70), "ABCG", "a raises B")]
    assert np.array_equal(support(others + own, [judged]), support(others, [judged]))


def test_support_counts_papers_and_not_their_repeats():
    judged = [claim("A", "Activation", "B", 0)]
    once = [claim("A", "increases", "B", 1)]
    repeated = [claim("A", "increases", "B", 1, f"Again {n}.") for n in range(5)]
    assert np.array_equal(support(repeated, judged), support(once, judged))
    assert (
        support([*once, claim("A", "increases", "B", 2)], judged).sum()
        > support(once, judged).sum()
    )


@pytest.fixture(scope="module")
def planted():
    """Claims that are right when another paper agrees, in sentences that say nothing."""
    draw, rows, edges = random.Random(0), [], []
    for n in range(200):
        agrees = draw.random() < 0.5
        rows.append(claim(f"S{n}", "Activation", f"T{n}", n, label="right" if agrees else "wrong"))
        edges.append(claim(f"S{n}", "increases" if agrees else "decreases", f"T{n}", 1000 + n))
    return rows, scigraft.Graph.build(edges + rows)


@pytest.fixture(scope="module")
def model(planted, tiny_encoder):
    return scigraft.train(planted[0][:150], graph=planted[1], encoder=tiny_encoder, epochs=1)


def test_the_graph_tells_what_the_sentence_cannot(planted, model, tiny_encoder):
    rows = planted[0]
    assert model.evaluate(rows[150:]).accuracy > 0.95
    alone = scigraft.train(rows[:150], encoder=tiny_encoder, epochs=1)
    assert alone.evaluate(rows[150:]).accuracy < 0.75


def test_explanations_show_other_papers_edges(planted, model):
    rows = planted[0][150:160]
    for number, row in enumerate(model.predict(rows, explain=True).to_dicts(), 1150):
        stance = "supports" if row["label"] == "right" else "contradicts"
        assert [(edge["paper"], edge["stance"]) for edge in row["edges"]] == [(str(number), stance)]
        assert row["from_support"] > 0
        assert row["evidence"][slice(*row["source_spans"][0])] == row["source"]


def test_unknown_entities_are_scored_and_noted(model):
    scored = model.predict([claim("NEW", "Activation", "T1", 5000, "NEW acts.")], explain=True)
    assert scored["notes"][0] == "source not in graph; target not found in sentence"
    assert scored["prediction"][0] in model.labels
    assert scored.select("from_support", "from_precedent").row(0) == (0, 0)


def test_precedent_comes_from_other_papers_only(model, planted):
    trained_on = planted[0][0]
    elsewhere = trained_on | {"paper": "5000", "evidence": "S0 and T0 again."}
    rows = [trained_on, elsewhere | {"paper": "0"}, trained_on | {"paper": "5000"}, elsewhere]
    used = model.predict(rows, explain=True)["from_precedent"] != 0
    assert used.to_list() == [False, False, False, True]


def test_with_no_relation_it_learns_the_sign_from_other_papers(planted, tiny_encoder):
    rows = pl.DataFrame(planted[0]).drop("relation")
    model = scigraft.train(rows[:150], graph=planted[1], encoder=tiny_encoder, epochs=1)
    assert model.evaluate(rows[150:]).accuracy > 0.95


def test_negatives_contradict_correct_claims_only():
    rows = scigraft.read(
        [claim("AKT", "Activation", "BAD", n, "AKT fires BAD.") for n in range(40)]
    )
    claims, y = claims_of(rows, Matcher()), np.array([0, 0, 1, 2] * 10)
    more, targets = with_negatives(claims, y, ["Correct", "grounding", "other"], 1, 0)
    made = {(c.source, c.relation.name, c.target) for c in more[40:]}
    assert made == {("AKT", "Inhibition", "BAD"), ("BAD", "Activation", "AKT")}
    assert targets[40:].tolist() == [[0, 0.5, 0.5]] * 20
    assert len(with_negatives(claims, y, ["human", "mouse", "rat"], 1, 0)[0]) == 40


def test_for_a_new_corpus_a_habit_of_the_labelled_one_counts_for_less(tiny_encoder):
    # The tiny encoder's vocabulary lacks both words, so only the linear parts can tell them apart.
    habits = {"right": "qqqq", "wrong": "zzzz"}
    rows = [
        claim("A", "Activation", f"T{n}", n, f"A acts on T{n} {habits[label]}.", label=label)
        for n, label in enumerate(["right", "wrong"] * 60)
    ]
    usual, wary = (
        scigraft.train(rows, encoder=tiny_encoder, epochs=1, new_corpus=new).fitted.mix.weights
        for new in (False, True)
    )
    for part in ("words", "wording"):
        assert 0 < wary[part][0] < usual[part][0] / 2


def test_lessons_favour_familiar_relations_and_found_mentions():
    kinds = [("Complex", None), ("association", None), ("Complex", "Neither is named.")]
    rows = [claim("AKT1", kind, "MTOR", n, text) for n, (kind, text) in enumerate(kinds * 300)]
    offered = claims_of(scigraft.read(rows), Matcher(None))
    kind_of = {id(each): n % 3 for n, each in enumerate(offered)}
    lessons = choose_lessons(offered, ["Complex"] * 10, 300, seed=0)
    familiar, strange, unnamed = np.bincount([kind_of[id(c)] for c in lessons if id(c) in kind_of])
    assert len(lessons) == 300 > familiar + strange + unnamed
    assert familiar > 1.5 * unnamed > 1.5 * strange > 0
    assert len(choose_lessons(offered, ["Complex"], 5000, seed=0)) == len(offered)
