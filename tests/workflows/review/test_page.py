import polars as pl
import pytest

import scigraft
from scigraft.tables import COLUMNS
from scigraft.workflows.check import checking_model

HOSTILE = "</script><img src=x onerror=alert(1)><!-- 🧬🧬 GEN1 {{ 7*7 }} activates <b>GEN2</b>"


def claim(evidence, **more):
    return {
        "source": "GEN1",
        "relation": "Activation",
        "target": "GEN2",
        "evidence": evidence,
    } | more


def press(tab, keys):
    for key in keys:
        tab.keyboard.press(key)


def test_filter_label_reload_download_and_train(
    lexical, claims, tab, show, download, cli, tmp_path, tiny_encoder, monkeypatch
):
    new = [
        row
        | {"label": "", "statement_hash": str(-(2**55) - n), "evidence_hash": str(2**63 - 1 - n)}
        for n, row in enumerate(claims[100:])
    ]
    show(lexical, new)
    press(tab, [*"/liver", "Enter", *"x4c"])
    tab.reload()
    assert tab.inner_text("#progress") == "3 of 60 labelled"

    ranked = lexical.predict(new).sort("p_correct").filter(pl.col("evidence").str.contains("liver"))
    records = {record["evidence"]: record for record in download()}
    given = [("incorrect", "incorrect"), ("incorrect", "polarity"), ("correct", "correct")]
    assert len(records) == 3
    for row, (label, tag) in zip(ranked.iter_rows(named=True), given, strict=False):
        assert records[row["evidence"]] == {
            **{name: row.get(name, "") for name in COLUMNS["claim"]},
            "label": label,
            "tag": tag,
            "pa_hash": int(row["statement_hash"]),
            "source_hash": int(row["evidence_hash"]),
        }

    old = pl.DataFrame(claims[:100]).rename({"paper": "pmid"})
    scigraft.write(old, tmp_path / "old.tsv")
    files = [tmp_path / "old.tsv", tmp_path / "labels.jsonl"]
    ran = cli("train", *files, "--method", "lexical", "-o", tmp_path / "model")
    assert ran.code == 0
    assert "kept 103" in ran.err
    assert scigraft.load(tmp_path / "model").labels == ["correct", "incorrect"]
    assert (scigraft.read(new, curations=files[1])["label"] != "").sum() == 3

    monkeypatch.setenv("SCIGRAFT_CACHE", str(tmp_path / "cache"))
    aliases = [{"name": "GEN1", "alias": "one"}]
    checker = checking_model(labelled=files, aliases=aliases, encoder=tiny_encoder)
    assert checker.labels == ["correct", "incorrect"]


def test_labels_follow_the_claim_to_another_page(lexical, claims, tab, show, download):
    show(lexical, claims[:1])
    press(tab, "c")
    show(lexical, claims[::-1])
    assert [record["evidence"] for record in download()] == [claims[0]["evidence"]]


def test_undo_clear_and_keys_that_must_not_label(lexical, claims, tab, show):
    show(lexical, claims)
    press(tab, [*"ccu", "Control+c", *"/cx", "Backspace", "Backspace", "Enter"])
    assert tab.inner_text("#progress") == "1 of 160 labelled"
    assert tab.inner_text("#place") == "2 of 160"
    press(tab, ["k", "Delete"])
    assert tab.is_disabled("#download")
    tab.keyboard.down("x")
    tab.keyboard.down("x")
    assert tab.inner_text("#progress") == "1 of 160 labelled"


def test_orders_and_filters_agree_with_predict(lexical, claims, tab, show):
    scored = lexical.predict(claims)
    show(lexical, claims)
    assert tab.inner_text("blockquote") == scored.sort("p_correct")["evidence"][0]
    tab.select_option("#order", "uncertain")
    assert tab.inner_text("blockquote") == scored.sort("confidence")["evidence"][0]
    tab.select_option("#verdict", "incorrect")
    tab.select_option("#relation", "increases")
    left = scored.filter(prediction="incorrect", relation="increases")
    assert tab.inner_text("#place") == f"1 of {len(left)}"
    tab.select_option("#status", "never")
    press(tab, "cj")
    assert tab.inner_text("#place") == "0 of 0"


def test_markup_stays_text_and_mentions_survive_wide_characters(lexical, tab, show, download):
    row = claim(f"[XREF_BIBR] {HOSTILE}", paper="javascript:alert(1)", detail=HOSTILE)
    show(lexical, [row | {"statement_hash": '1,"tag":"x"', "evidence_hash": "007"}])
    assert tab.inner_text("blockquote") == HOSTILE
    assert tab.locator("blockquote mark").all_inner_texts() == ["GEN1", "GEN2"]
    assert tab.locator("img, #card b, a").count() == 0
    press(tab, "c")
    [record] = download()
    assert (record["evidence"], record["tag"]) == (row["evidence"], "correct")
    assert not {"pa_hash", "source_hash"} & set(record)


def test_a_row_that_cannot_be_scored_comes_last_with_its_reason(lexical, claims, tab, show):
    show(lexical, [claim(""), claims[0]])
    press(tab, "j")
    assert tab.inner_text("#card .notice") == "no evidence"


def test_a_large_file_keeps_the_top_of_the_queue_and_says_so(lexical, claims, tab, show):
    many = [row | {"evidence": f"{row['evidence']} {n}"} for n in range(30) for row in claims]
    show(lexical, many, limit=7)
    assert tab.inner_text("#held") == "This page holds the 7 most likely wrong of 4,800 claims."
    worst = lexical.predict(many).sort("p_correct", maintain_order=True)["evidence"][:7]
    assert tab.locator("#queue small").all_inner_texts() == worst.to_list()


def test_graft_shows_its_parts_and_other_papers(claims, tiny_encoder, tab, show):
    edges = [claim("", paper="11"), claim("", paper="12", relation="Inhibition")]
    graph = scigraft.Graph.build(edges, aliases=[{"name": "GEN1", "alias": "alphin"}])
    model = scigraft.train(claims, graph=graph, encoder=tiny_encoder, epochs=1)
    row = claim("🧬 Alphin activates GEN2.", paper="13", source_id="HGNC:1", detail="S473")
    for rows, limit in (([row], 1), ([row, claim("")], 1)):
        show(model, rows, limit=limit)
        assert tab.locator("blockquote mark").all_inner_texts() == ["Alphin", "GEN2"]
        assert {"reading", "support"} <= set(tab.locator(".centred .name").all_inner_texts())
        assert tab.locator("#card tr").all_inner_texts() == [
            "contradicts\tGEN1 Inhibition GEN2\tPubMed 12",
            "supports\tGEN1 Activation GEN2\tPubMed 11",
        ]
    assert tab.get_attribute("dl a", "href") == "https://pubmed.ncbi.nlm.nih.gov/13"
    assert "HGNC:1" in tab.inner_text("h2")
    assert "S473" in tab.inner_text("dl")


def test_stonkgs_shows_attention(claims, tiny_encoder, tab, show):
    pytest.importorskip("numba")
    graph = scigraft.Graph.build(claims)
    settings = {"encoder": tiny_encoder, "epochs": 1, "pretrained": False}
    model = scigraft.train(claims[:30], graph=graph, method="stonkgs", **settings)
    show(model, claims[:1])
    link = model.predict(claims[:1], explain=True)["attention"][0][0]
    assert f"{link['word']} → {link['node']}" in tab.inner_text("#card")


def test_eki_shows_events_and_triples(tiny_encoder, tab, show, download):
    pairs = [
        {"sentence1": f"Cats chase {n} mice.", "sentence2": f"{n} ran.", "label": "ab"[n % 2]}
        for n in range(20)
    ]
    graph = scigraft.Graph.build([{"source": "cats", "relation": "hunt", "target": "mice"}])
    show(scigraft.train(pairs, graph=graph, encoder=tiny_encoder, epochs=1), pairs[:1])
    assert tab.locator("blockquote").all_inner_texts() == ["Cats chase 0 mice.", "0 ran."]
    assert "cats hunt mice" in tab.inner_text("#card table")
    press(tab, "2")
    assert download() == [pairs[0] | {"paper": "", "label": "b"}]


def test_texts_with_any_labels_in_any_column(tab, show, download):
    topics = ["__proto__", "<i>", *(f"topic{n}" for n in range(38))]
    texts = [{"text": f"On {topic}, {n}", "topic": topic} for topic in topics for n in range(3)]
    model = scigraft.train(texts, label="topic", method="lexical")
    show(model, [texts[0], texts[6] | {"topic": "<i>"}], order="wrong")
    assert tab.inner_text("blockquote") == texts[6]["text"]
    tab.locator("#choices button").last.click()
    press(tab, "2")
    assert [(record["label"], record["topic"]) for record in download()] == [
        ("__proto__", "__proto__"),
        ("topic9", "topic9"),
    ]


def test_a_browser_without_storage_says_so_and_still_downloads(
    lexical, claims, tab, show, download
):
    tab.add_init_script("Storage.prototype.setItem = () => { throw new Error('full') }")
    show(lexical, claims)
    press(tab, "c")
    assert tab.is_visible("#unsaved")
    assert len(download()) == 1


def test_a_narrow_window_needs_no_sideways_scrolling(lexical, tab, show):
    tab.set_viewport_size({"width": 360, "height": 700})
    show(lexical, [claim("W" * 400, source="X" * 200)])
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
