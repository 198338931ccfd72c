import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import scigraft
from scigraft import ScigraftError
from scigraft.model import Model
from scigraft.tables import read_raw
from scigraft.workflows.resume import Checkpoint
from scigraft.workflows.scoring import embed_file, predict_file

# The predict command, held still in its second batch.
STALLING = """
import sys
from scigraft.cli import main
from scigraft.model import Model

sizes, predict = [], Model.predict_batch

def stall(self, batch, **options):
    if sum(sizes):
        print("stalled", flush=True)
        sys.stdin.read()
    sizes.append(len(batch))
    return predict(self, batch, **options)

Model.predict_batch = stall
main(sys.argv[1:])
"""


@pytest.fixture(scope="module")
def model(claims, tmp_path_factory):
    folder = tmp_path_factory.mktemp("resume") / "model"
    scigraft.train(claims, method="lexical").save(folder)
    return folder


@pytest.fixture
def stopped(monkeypatch):
    """Interrupt the run within, as its third batch is about to be saved."""
    save = Checkpoint.save

    def save_two(self, number, frame):
        if number == 2:
            raise KeyboardInterrupt
        save(self, number, frame)

    @contextmanager
    def stop():
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Checkpoint, "save", save_two)
            yield

    return stop


@pytest.fixture
def run(model, claims, tmp_path):
    out = tmp_path / "out.tsv"
    return partial(predict_file, model=model, source=claims, out=out, batch_rows=30)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
def test_a_killed_command_is_finished_by_resume(cli, model, claims, tmp_path):
    source, out = tmp_path / "in.tsv", tmp_path / "out.tsv"
    scigraft.write(pl.DataFrame(claims * 30).with_row_index(), source)
    out.write_text("earlier")
    command = ["predict", model, source, "-o", out, "--overwrite"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STALLING, *command], **pipes) as process:
        assert process.stdout.readline() == b"stalled\n"
        second = cli(*command)
        process.send_signal(signal.SIGKILL)
    assert second.code == 2 and "Another run is writing" in second.err
    assert out.read_text() == "earlier"

    assert "An earlier run had finished 2,048" in cli(*command, "--resume").err
    assert out.read_text() == cli("predict", model, source).out
    assert sorted(tmp_path.iterdir()) == [source, out]


@pytest.mark.parametrize("by", ["evidence", "statement"])
@pytest.mark.parametrize("suffix", ["tsv", "csv.gz", "jsonl", "json", "parquet", "xlsx"])
def test_every_format_resumes(run, stopped, tmp_path, by, suffix):
    whole, out = tmp_path / f"whole.{suffix}", tmp_path / f"out.{suffix}"
    run(out=whole, by=by)
    with stopped():
        run(out=out, by=by)
    assert not out.exists()
    assert run(out=out, by=by, resume=True).resumed == 60
    assert_frame_equal(read_raw(out), read_raw(whole))
    assert sorted(tmp_path.iterdir()) == [out, whole]


def test_indra_output_resumes_without_scoring_a_row_twice(
    run, stopped, claims, tmp_path, monkeypatch
):
    agents = {"subj": {"name": "A", "db_refs": {}}, "obj": {"name": "B", "db_refs": {}}}
    evidence = [{"text": claim["evidence"]} for claim in claims]
    source = [
        {"type": "Activation", **agents, "evidence": evidence[start : start + 7]}
        for start in range(0, 160, 7)
    ]
    whole, out = tmp_path / "whole.json", tmp_path / "out.json"
    run(source=source, out=whole)
    with stopped():
        run(source=source, out=out)
    scored, ready = [], Model.ready
    monkeypatch.setattr(Model, "ready", lambda m, rows: scored.append(len(rows)) or ready(m, rows))
    run(source=source, out=out, resume=True)
    assert (sum(scored), len(json.loads(out.read_text()))) == (100, len(source))
    assert out.read_bytes() == whole.read_bytes()


def test_embed_resumes(stopped, claims, tiny_encoder, tmp_path):
    model = scigraft.train(claims, method="text", encoder=tiny_encoder, epochs=1)
    model.save(tmp_path / "model")
    readers = {"out.npy": np.load, "out.parquet": lambda f: pl.read_parquet(f)["embedding"]}
    for name, read in readers.items():
        embed = partial(embed_file, tmp_path / "model", claims, tmp_path / name, batch_rows=30)
        with stopped():
            embed()
        assert embed(resume=True).resumed == 60
        np.testing.assert_allclose(read(tmp_path / name), model.embed(claims), atol=1e-4)


def test_resume_refuses_any_change_and_keeps_the_work(run, stopped, model, claims, tmp_path):
    scigraft.train(claims[:120], method="lexical").save(tmp_path / "other")
    with stopped():
        run()
    changes = [
        ("input", {"source": [*claims[:-1], {**claims[-1], "label": "edited"}]}),
        ("input", {"source": claims[::-1]}),
        ("input", {"source": scigraft.scan(claims, columns={"paper": "label"})}),
        ("model", {"model": tmp_path / "other"}),
        ("options", {"precision": 0.9}),
        ("options", {"by": "statement"}),
    ]
    for what, change in changes:
        with pytest.raises(ScigraftError, match=f"the {what} changed"):
            run(resume=True, **change)
    moved = shutil.copytree(model, tmp_path / "moved", copy_function=shutil.copy)
    assert run(model=moved, resume=True).resumed == 60


def test_unfinished_work_is_discarded_only_on_request(run, stopped, claims, tmp_path, caplog):
    with stopped():
        run()
    with pytest.raises(ScigraftError, match="Pass --resume to finish it"):
        run()
    assert run(source=claims[:100], overwrite=True).resumed == 0
    assert len(read_raw(tmp_path / "out.tsv")) == 100
    assert "without the unfinished work" in caplog.text


def test_resume_starts_a_job_but_does_not_replace_a_finished_one(run):
    assert run(resume=True).rows == 160
    with pytest.raises(ScigraftError, match="already exists"):
        run(resume=True)


def test_a_stop_just_after_the_output_appears_is_resumed_too(run, tmp_path, monkeypatch):
    clear = Checkpoint.clear

    def stop_once_written(self):
        if self.destination.exists():
            raise KeyboardInterrupt
        clear(self)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "clear", stop_once_written)
        run()
    assert run(resume=True).resumed == 150
    assert list(tmp_path.iterdir()) == [tmp_path / "out.tsv"]


def test_input_that_changes_during_the_run_is_refused(run, claims, tmp_path, monkeypatch):
    source, begin = tmp_path / "in.tsv", Checkpoint.begin
    scigraft.write(pl.DataFrame(claims), source)

    def shorten_input(self, job):
        scigraft.write(pl.DataFrame(claims[:90]), source, overwrite=True)
        begin(self, job)

    monkeypatch.setattr(Checkpoint, "begin", shorten_input)
    with pytest.raises(ScigraftError, match="changed while it was being read"):
        run(source=source)
    assert not (tmp_path / "out.tsv").exists()
