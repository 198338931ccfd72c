import json
import re
from collections import Counter
from importlib import import_module

import pytest

from scigraft import tables
from scigraft.tables.bel_terms import parse_term

pytestmark = pytest.mark.reference

TWO_WAY = {"association", "positiveCorrelation", "negativeCorrelation"}


@pytest.fixture
def pybel():
    return import_module("pybel")


def parse(pybel, path, citation_clearing):
    return pybel.from_bel_script(
        str(path),
        manager=pybel.Manager(connection="sqlite://"),
        no_identifier_validation=True,
        allow_naked_names=True,
        citation_clearing=citation_clearing,
    )


def claim(source, relation, target, evidence, paper):
    """What both readers should agree on.

    PyBEL rewrites BEL 1.0's modifiers and sorts a complex's members, so a term is compared by the
    names in it. It stores a correlation both ways round, and keeps the backslash before a quote.
    """

    def names(term):
        terms = [item for item in term.arguments if not isinstance(item, str)]
        if term.function in ("ma", "pmod", "var", "sub", "trunc", "fromLoc", "toLoc"):
            return set()
        if term.function == "tloc":
            return names(terms[0])
        if term.function == "fus" or any(item.function == "fus" for item in terms):
            return {"a fusion"}
        return {item for item in term.arguments if isinstance(item, str)}.union(*map(names, terms))

    ends = [frozenset(names(parse_term(term))) for term in (source, target)]
    text = re.sub(r"[\s\\]", "", evidence)
    return frozenset(ends) if relation in TWO_WAY else tuple(ends), relation, text, paper


def our_claims(path):
    rows = tables.read(path)["source", "relation", "target", "evidence", "paper"].rows()
    return {claim(*row) for row in rows}


def their_claims(graph):
    """A set, as PyBEL merges repeats. The edges that it infers from a term's parts are left out."""
    return {
        claim(
            u.as_bel(), edge["relation"], v.as_bel(), edge["evidence"], edge["citation"].identifier
        )
        for u, v, edge in graph.edges(data=True)
        if "evidence" in edge
    }


def test_a_bel_2_script(pybel, shared_data):
    path = shared_data / "samples" / "conib_adnp.bel"
    assert our_claims(path) == their_claims(parse(pybel, path, citation_clearing=True))


def test_a_bel_1_script(pybel, shared_data):
    # With clearing, PyBEL loses the statements whose evidence is set before their citation.
    path = shared_data / "samples" / "selventa_small.bel"
    graph = parse(pybel, path, citation_clearing=False)
    ours, theirs = our_claims(path), their_claims(graph)
    assert theirs <= ours
    # PyBEL drops the evidence of structural statements, and refuses two nested statements.
    refused = [error.line for _, error, _ in graph.warnings]
    assert len(refused) == 2
    extra = Counter(relation for _, relation, _, _ in ours - theirs)
    assert extra == {"hasMember": 3, "hasComponent": 4, "causesNoChange": 1, "increases": 3}


@pytest.mark.parametrize(
    "name", ["conib_adnp.bel.nodelink.json", "selventa_small.bel.nodelink.json.gz"]
)
def test_node_link_json(pybel, shared_data, name):
    path = shared_data / "samples" / name
    graph = (pybel.from_nodelink_gz if name.endswith(".gz") else pybel.from_nodelink_file)(
        str(path)
    )
    expected = Counter(
        (str(parse_term(source)), relation, str(parse_term(target)), edge.get("evidence", ""))
        for u, v, edge in graph.edges(data=True)
        for source, relation, target in [pybel.canonicalize.edge_to_tuple(u, v, edge)]
    )
    rows = tables.read(path)["source", "relation", "target", "evidence"].rows()
    assert Counter(rows) == expected


def test_the_older_node_link_layout_which_pybel_no_longer_loads(pybel, shared_data):
    path = shared_data / "samples" / "cbn_apoptosis.bel.nodelink.json"
    with pytest.raises(ValueError, match="neither a name nor identifier"):
        pybel.from_nodelink_file(str(path))
    assert tables.read(path).height == len(json.loads(path.read_bytes())["links"])
