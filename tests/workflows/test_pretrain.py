import json
import os
import re
import socket
import subprocess
import sys
from collections import Counter

import numpy as np
import polars as pl
import pytest
import torch
from safetensors.torch import load_file

import scigraft
from scigraft.errors import ScigraftError
from scigraft.graph import Graph
from scigraft.methods.stonkgs.base import Base
from scigraft.methods.stonkgs.corpus import Corpus
from scigraft.methods.stonkgs.tasks import NO_PARTNER, Puzzles, partners
from scigraft.neural.joint import MASK, JointPretrainer
from scigraft.neural.loop import Trainer
from scigraft.workflows.pretrain import pretrain


@pytest.fixture(scope="module")
def rows(claims):
    return scigraft.read(claims)


@pytest.fixture(scope="module")
def graph(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pretrain") / "graph"
    Graph.build(rows).save(folder)
    return folder


@pytest.fixture(scope="module")
def run(rows, graph, tiny_encoder):
    def run(out, source=rows, **changes):
        tiny = {"encoder": tiny_encoder, "width": 32, "heads": 2, "batch_size": 8, "steps": 4}
        return pretrain(source, out=out, **{"graph": graph, **tiny, **changes})

    return run


@pytest.fixture(scope="module")
def base(run, graph):
    return run(graph.with_name("base"), train_outputs=True).folder


def weights(folder):
    return load_file(folder / "joint.safetensors") | load_file(folder / "heads.safetensors")


def test_all_three_tasks_are_learned_and_recorded(run, tmp_path, caplog):
    caplog.set_level("INFO", "scigraft")
    genes = np.random.default_rng(0).integers(20, size=1500)
    many = [
        {"source": f"GEN{a}", "target": f"GEN{a + 20}", "evidence": f"GEN{a} in mice after {n}."}
        for n, a in enumerate(genes)
    ]
    fast = {"steps": 125, "batch_size": 16, "layers": 1, "learning_rate": 1e-2}
    result = run(tmp_path / "base", many, graph=Graph.build(many), **fast)
    for task in ("words", "nodes"):
        assert result.held_out[task].accuracy > result.held_out[task].most_frequent
    assert result.held_out["matching"].accuracy > 0.8
    assert result.held_out["matching"].most_frequent == 0.5
    manifest = json.loads((tmp_path / "base/scigraft.json").read_text())
    assert manifest["held_out"]["words"]["accuracy"] == result.held_out["words"].accuracy
    shown = np.array(re.findall(r"words (\S+), nodes (\S+), matching (\S+)", caplog.text), float)
    assert (shown[-1] < shown[0]).all()


def test_a_masked_word_or_node_never_reaches_the_network(base, rows):
    opened, random, chosen = Base.load(base), np.random.default_rng(0), np.arange(len(rows))
    claims = opened.encode(rows)
    batch = Puzzles(opened, claims, chosen, partners(rows, claims, random), random).batch(chosen)
    read = []
    opened.network.encoder.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0]))
    JointPretrainer(opened.network, train_outputs=False)(**batch)

    shown = torch.cat([read[0], batch["nodes"][: len(rows)]], dim=1).flatten()
    truth = np.hstack([claims.words(chosen)[0], claims.nodes % (len(opened.graph.nodes) + 1)])
    for kind, mask in (("word", opened.tokens.special["mask"]), ("node", MASK)):
        places = batch[f"{kind}_places"]
        assert (shown[places] == mask).numpy().mean() == pytest.approx(0.8, abs=0.07)
        assert batch[f"{kind}s_wanted"].tolist() == truth.flatten()[places].tolist()
    assert (batch["names"][batch["nodes"] == MASK] == -1).all()
    masked = batch["nodes"].numpy() == MASK
    right = batch["matching_wanted"].numpy() == 1
    assert masked[right].mean() == pytest.approx(masked[~right].mean(), abs=0.04)


def test_mismatches_are_other_rows_real_claims_and_never_true(base, rows):
    # Each sentence makes 20 claims, so that a careless draw is often true.
    rows = rows.with_columns(evidence=rows["evidence"].gather(np.arange(len(rows)) // 20))
    others = partners(rows, Base.load(base).encode(rows), np.random.default_rng(0))
    drawn = others[others != NO_PARTNER]
    assert len(set(drawn)) == len(drawn) > len(rows) / 2
    made = set(rows.select("evidence", "source", "target").rows())
    wrong = rows[drawn].with_columns(rows["evidence"].filter(others != NO_PARTNER))
    assert made.isdisjoint(wrong.select("evidence", "source", "target").rows())
    assert made.isdisjoint(wrong.select("evidence", "target", "source").rows())


def test_a_pass_gives_each_row_once_but_none_held_out_or_excluded(rows, caplog):
    echoes = rows.with_columns(paper=pl.lit("echo ") + pl.col("paper"))
    rows, labelled = pl.concat([rows, echoes]), rows.head(10)
    corpus = Corpus(scigraft.scan(rows), exclude=labelled)
    assert "Left out 20 rows: an excluded paper" in caplog.text
    barred = pl.concat([corpus.held_out, labelled], how="diagonal")
    allowed = rows.filter(
        ~pl.col("paper").is_in(barred["paper"].implode()),
        ~pl.col("evidence").is_in(barred["evidence"].implode()),
    )
    windows = corpus.windows(100, buffer_size=1000, wanted=10**6, seed=0)
    seen = pl.concat([next(windows) for _ in range(3)])
    assert len(corpus.held_out) == 15
    assert Counter(seen["evidence", "paper"].rows()) == Counter(allowed["evidence", "paper"].rows())
    assert seen["paper"].to_list() != allowed["paper"].to_list()


def test_a_short_run_on_a_long_table_samples_all_of_it(rows):
    long = pl.concat([rows] * 100).with_columns(
        evidence=pl.int_range(pl.len()).cast(pl.String), paper=pl.lit("")
    )
    first = next(Corpus(scigraft.scan(long)).windows(500, buffer_size=500, wanted=500, seed=0))
    assert first["evidence"].cast(pl.Int64).max() > 15_000


def test_an_interrupted_run_resumes_to_the_same_weights(run, tmp_path, monkeypatch, caplog):
    caplog.set_level("INFO", "scigraft")
    options = {"steps": 26, "dropout": 0.1, "save_minutes": 0}
    run(tmp_path / "whole", **options | {"save_minutes": 9})
    save = Trainer.save

    def save_until_interrupted(trainer, file):
        if trainer.step == 23:
            raise KeyboardInterrupt
        save(trainer, file)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "save", save_until_interrupted)
        run(tmp_path / "broken", **options)
    assert not (tmp_path / "broken").exists()
    with pytest.raises(ScigraftError, match="differs in seed"):
        run(tmp_path / "broken", **options, seed=1)

    run(tmp_path / "broken", **options)
    assert "Resuming after step 22." in caplog.text
    torch.testing.assert_close(
        weights(tmp_path / "broken"), weights(tmp_path / "whole"), atol=0, rtol=0
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "whole"]


def test_a_kept_checkpoint_can_be_fine_tuned_from_the_command_line(
    cli, rows, graph, tiny_encoder, tmp_path
):
    scigraft.write(rows, file := tmp_path / "claims.tsv")
    tiny = ["--encoder", tiny_encoder, "--set", "width=32", "--set", "mismatches=0"]
    steps = ["--steps", 3, "--keep-every", 2]
    ran = cli("pretrain", file, "--graph", graph, "-o", tmp_path / "base", *tiny, *steps)
    assert ran.code == 0
    assert "masked words" in ran.err
    assert "matching" not in ran.err
    kept = tmp_path / "base.checkpoints/step-2"
    last, early = weights(tmp_path / "base"), weights(kept)
    assert torch.equal(last["matching.0.weight"], early["matching.0.weight"])
    assert not torch.equal(last["positions"], early["positions"])
    method = ["--method", "stonkgs", "--from", kept, "--epochs", 1]
    assert cli("train", file, "-o", tmp_path / "model", *method).code == 0


def test_minutes_shorten_the_run(run, tmp_path):
    assert run(tmp_path / "base", steps=10**6, minutes=1e-6).steps == 25


def test_a_grown_graph_keeps_old_nodes_and_places_new_ones_among_them(base, rows, tmp_path):
    about = rows.filter((pl.col("source") == "GEN0") | (pl.col("target") == "GEN0"))
    twin = about.with_columns(pl.col("source", "target").replace("GEN0", "ATWIN"))
    grown = pl.concat([twin, rows.reverse()])
    options = {"base": base, "steps": 1, "learning_rate": 0}
    out = pretrain(grown, graph=Graph.build(grown), out=tmp_path / "more", **options).folder

    old, new = Base.load(base), Base.load(out)
    moved = new.graph.resolve(old.graph.nodes["name"])
    assert moved.tolist() != list(range(len(moved)))
    np.testing.assert_array_equal(new.vectors.vectors[moved], old.vectors.vectors)
    added = new.vectors.vectors[new.graph.node("ATWIN")]
    distances = np.linalg.norm(old.vectors.vectors - added, axis=1)
    assert distances.argmin() == old.graph.node("GEN0")
    before, after = weights(base), weights(out)
    for name in ("nodes.weight", "nodes.bias"):
        after[name] = after[name][[*moved, -1]]
    torch.testing.assert_close(after, before)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"walk_length": 127}, "scigraft graph embed"),
        ({"heads": 5}, "must divide"),
        ({"vectors": "glove"}, "node2vec or transe"),
        ({"mismatches": 2}, "from 0 to 1"),
        ({"source": [{"text": "Not a claim."}]}, "takes claims"),
        ({"source": [{"source": "A", "target": "B", "evidence": "Only."}]}, "too few papers"),
    ],
)
@pytest.mark.usefixtures("base")
def test_bad_input_is_refused_and_leaves_nothing(run, tmp_path, changes, message):
    with pytest.raises(ScigraftError, match=message):
        run(tmp_path / "base", **changes)
    assert not any(tmp_path.iterdir())


def test_going_on_cannot_change_the_shape(run, base, tmp_path):
    with pytest.raises(ScigraftError, match="has width=32"):
        run(tmp_path / "more", base=base, width=64)


# Batches of 5 split unevenly, and one of 1 leaves a process with nothing.
TRAINING = """
import sys
import numpy as np
import scigraft
from scigraft.files import is_main_process
from scigraft.neural import hardware
from scigraft.workflows.pretrain import pretrain

hardware.training_precision = lambda: "no"
rows, graph, encoder, out = sys.argv[1:]
pretrain(rows, graph=graph, out=out + "0", encoder=encoder, width=32, batch_size=1, steps=3)
pretrain(rows, graph=graph, out=out, base=out + "0", batch_size=5, steps=10)
model = scigraft.train(rows, method="stonkgs", base=out, batch_size=5, epochs=1, dropout=0)
if is_main_process():
    np.save(out + ".npy", model.embed(rows))
"""


@pytest.mark.usefixtures("base")
def test_two_processes_equal_one(rows, graph, tiny_encoder, tmp_path):
    scigraft.write(rows, tmp_path / "claims.tsv")
    (tmp_path / "training.py").write_text(TRAINING)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    two = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    for name, launcher in {"one": [], "two": [*two, f"--master-port={port}"]}.items():
        command = [
            sys.executable,
            *launcher,
            "training.py",
            "claims.tsv",
            graph,
            tiny_encoder,
            name,
        ]
        environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"}
        subprocess.run(command, cwd=tmp_path, env=environment, check=True, timeout=300)
    np.testing.assert_allclose(
        np.load(tmp_path / "two.npy"), np.load(tmp_path / "one.npy"), atol=1e-3
    )
