import scigraft
from scigraft.tables import read_aliases
from scigraft.workflows import demo


def test_the_demo_runs_twice_but_spares_the_users_files(cli, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(demo.SETTINGS, "epochs", 1)
    folder = tmp_path / "scigraft-demo"
    for _ in range(2):
        ran = cli("demo", "--encoder", tiny_encoder)
        assert ran.code == 0
    assert "model-labelled" in ran.err
    worst = scigraft.load(folder / "model").predict(folder / "new.tsv").sort("p_correct")
    assert worst["evidence"][0] in ran.out
    assert worst["evidence"][0] in (folder / "review.html").read_text(encoding="utf-8")

    (folder / "labels.jsonl").write_text("{}")
    assert cli("demo", "--encoder", tiny_encoder).code == 2
    assert (folder / "labels.jsonl").exists()


def test_the_example_is_small_and_cites_no_real_paper():
    labelled, new = (scigraft.read(demo.EXAMPLE / name) for name in ("labelled.tsv", "new.tsv"))
    assert len(labelled) * demo.SETTINGS["epochs"] <= 1000
    assert not set(labelled["evidence"]) & set(new["evidence"])
    papers = scigraft.read(demo.EXAMPLE / "known.tsv", edges=True)["paper"]
    assert all(
        paper.startswith("example-") for paper in [*papers, *labelled["paper"], *new["paper"]]
    )
    assert set(read_aliases(demo.EXAMPLE / "aliases.tsv")["name"]) <= {
        name for rows in (labelled, new) for name in [*rows["source"], *rows["target"]]
    }
