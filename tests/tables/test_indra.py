import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scigraft import tables
from scigraft.errors import ScigraftError

A, B, C = ({"name": name, "db_refs": {}} for name in "ABC")


def test_a_row_has_all_that_its_evidence_says(save, statements):
    rows = tables.read(save("a.json", statements), label="species")
    assert rows.row(0, named=True) == {
        "source": "MAP2K1",
        "relation": "Phosphorylation",
        "target": "MAPK1",
        "evidence": "Mek-1 phosphorylates Erk-2 [XREF_BIBR].",
        "paper": "11",
        "label": "human",
        "source_text": "Mek-1",
        "target_text": "Erk-2",
        "reader": "reach",
        "statement_hash": "-27880565040410289",
        "evidence_hash": "-9223372036854775808",
        "source_id": "HGNC:6840",
        "target_id": "",
        "detail": "T185; MAP2K1: S218D",
        "belief": "0.9145194475081968",
        "species": "human",
        "cell_line": "our own clone 7b",
        "disease": "",
        "location": "",
        "polarity": "increases",
        "interaction": "direct",
    }
    assert rows["evidence", "paper", "source_text", "interaction"].row(1) == ("", "12", "", "")


def test_a_complex_of_three_gives_each_pair_once(statements):
    rows = tables.read(statements[1:])
    assert rows["source", "target"].rows() == [("A", "B"), ("A", "C"), ("B", "C")]


@pytest.mark.parametrize(
    ("raw", "words"),
    [
        ({"raw_text": ["p53", "Hdm2"], "raw_grounding": [{"HGNC": "11998"}, {}]}, ("Hdm2", "p53")),
        ({"raw_text": ["p53", "Mdm2"]}, ("Mdm2", "p53")),
        ({"raw_text": ["Hdm2", "p53"]}, ("Hdm2", "p53")),
    ],
)
def test_a_complex_s_members_get_their_own_words_in_any_order(raw, words):
    members = [{"name": "MDM2", "db_refs": {}}, {"name": "TP53", "db_refs": {"HGNC": "11998"}}]
    evidence = [{"text": "They bind.", "annotations": {"agents": raw}}]
    rows = tables.read([{"type": "Complex", "members": members, "evidence": evidence}])
    assert rows["source", "target", "source_text", "target_text"].rows() == [
        ("MDM2", "TP53", *words)
    ]


def test_every_container_gives_the_same_rows(save, statements):
    class Statement:
        def __init__(self, content):
            self.to_json = lambda: content

    keyed = {statement["matches_hash"]: statement for statement in statements}
    lines = "".join(json.dumps(statement) + "\n" for statement in statements)
    for source in (
        save("keyed.json", keyed),
        save("rest.json", {"evidence_counts": {"7": 1}, "statements": keyed, "offset": 0}),
        save("named.json", dict(zip("ab", statements, strict=True))),
        save("client.json", {"results": keyed}),
        save("utf16.json", statements, "utf-16"),
        save("lines.jsonl", lines),
        save("lines.json", lines),
        save("list.jsonl", statements),
        map(Statement, statements),
    ):
        assert tables.read(source).equals(tables.read(statements))
    assert tables.read(save("one.json", statements[1])).height == 3


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ({"type": "Gap", "gap": A, "ras": B}, [("A", "B", "decreases")]),
        ({"type": "Deacetylation", "enz": A, "sub": B}, [("A", "B", "decreases")]),
        ({"type": "Autophosphorylation", "enz": A}, [("A", "A", "increases")]),
        (
            {"type": "Conversion", "subj": A, "obj_from": [B], "obj_to": [C]},
            [("A", "B", "decreases"), ("A", "C", "increases")],
        ),
        (
            {
                "type": "Influence",
                "subj": {"type": "Event", "concept": A, "delta": {"polarity": None}},
                "obj": {"type": "Event", "concept": B, "delta": {"polarity": -1}},
            },
            [("A", "B", "decreases")],
        ),
        (
            {
                "type": "Association",
                "members": [{"concept": each, "delta": {"polarity": -1}} for each in (A, B)],
            },
            [("A", "B", "increases")],
        ),
    ],
)
def test_pairs_and_signs(statement, expected):
    assert tables.read([statement])["source", "target", "polarity"].rows() == expected


def test_what_makes_no_row_is_counted_with_its_place(save, statements):
    odd = [
        {"type": "Phosphorylation", "sub": A, "evidence": [{}, {}]},
        {"type": "Activation", "subj": None, "obj": A},
        {"type": "ActiveForm", "agent": A},
        {"type": "Activation", "subj": A, "obj": B, "evidence": "a sentence"},
    ]
    lines = [*map(json.dumps, statements + odd), "{oops", ""]
    table = tables.scan(save("a.jsonl", "\n".join(lines)))
    assert table.collect().height == 5
    assert table.tally.skipped == {
        "an agent is missing": 3,
        "ActiveForm has no pair of agents": 1,
        "a field of the wrong type": 1,
        "not valid JSON": 1,
    }
    assert "a.jsonl, line 7)" in str(table.tally)


def test_a_mostly_unreadable_file_ends_the_job(statements):
    with pytest.raises(ScigraftError, match="mostly unreadable: 9 of 14"):
        tables.read([*statements, *[{"type": "Nonsense"}] * 9])


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("a", max_size=1),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["name", "db_refs"]), inner),
    max_leaves=4,
)


@given(st.sampled_from(["subj", "evidence", "type", "context", "annotations", "text"]), json_values)
def test_no_damaged_field_ends_the_job(field, value):
    good = {"type": "Activation", "subj": A, "obj": B, "evidence": [{"text": "x"}]}
    damaged = {**good, "evidence": [{field: value}], field: value}
    assert tables.read([good] * 9 + [damaged])["source"][:9].to_list() == ["A"] * 9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n{"text": "a"},\n{"text": "b"}', "truncated: it ends at line 3"),
        ('[\n{"text": "a"},\n{"text": "b', "truncated: it ends at line 3"),
        ('[\n{"text": "a},\n{"text": "b"}]', "not valid JSON near line [23]"),
        ('[{"text": ' + "[" * 500_000, "line 1 .*nested deeper than the limit of 64"),
        ('[{"text": ' + "1" * 5000 + "}]", "limit of 4,000 digits"),
    ],
    ids=["truncated", "truncated in a string", "unclosed quote", "nested", "long number"],
)
def test_broken_json_fails_before_any_row(save, text, message):
    with pytest.raises(ScigraftError, match=message):
        tables.scan(save("a.json", text))


def test_half_a_surrogate_pair_is_no_crash(save):
    rows = tables.read_raw(save("a.jsonl", r'{"text": "a\ud83d", "more": ["\ud83d"]}'))
    assert rows.rows() == [("a?", '["?"]')]


def test_brackets_and_escapes_in_text_are_not_nesting(save):
    text = '\\"[{' * 40_000 + "\\"
    assert tables.read(save("a.json", [{"text": text}]))["text"].to_list() == [text]


def test_scores_go_back_into_unchanged_statements(save, statements, tmp_path):
    statements.insert(1, {"type": "ActiveForm", "agent": A, "evidence": [{}], "big": 10**30})
    table = tables.scan(save("a.json", statements))
    with tables.writer(tmp_path / "out.json", origin=table) as output:
        for number, batch in enumerate(table.batches(1)):
            output.write(batch.given.with_columns(confidence=number / 4))
    written = json.loads((tmp_path / "out.json").read_text())
    first, second = written[0]["evidence"]
    assert first["annotations"].pop("scigraft") == {"confidence": 0}
    assert second.pop("annotations") == {"scigraft": {"confidence": 0.25}}
    pairs = written[2]["evidence"][0].pop("annotations")["scigraft"]["pairs"]
    assert pairs[2] == {"source": "B", "target": "C", "confidence": 1}
    assert written == statements


def test_other_rows_cannot_go_back(statements, tmp_path):
    with (
        pytest.raises(ScigraftError, match="cannot go back"),
        tables.writer(tmp_path / "out.json", origin=tables.scan(statements)) as output,
    ):
        output.write(pl.DataFrame({"confidence": [0.5]}))
