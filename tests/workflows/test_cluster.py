import os
import re
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import polars as pl
import pytest

import scigraft
from scigraft.workflows import cluster, scoring
from scigraft.workflows.cluster import carried, ray_mapper
from scigraft.workflows.scoring import predict_file

ray = pytest.importorskip("ray")
psutil = pytest.importorskip("psutil")


@pytest.fixture(scope="module")
def on_cluster():
    with ray_mapper("local") as mapper:
        yield mapper


@pytest.fixture(scope="module")
def model(claims, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster") / "model"
    scigraft.train(claims, method="lexical").save(folder)
    return folder


def test_the_local_cluster_listens_on_loopback_alone_and_has_no_dashboard(on_cluster):
    assert list(on_cluster(abs, [-1, 2])) == [1, 2]
    processes = psutil.Process().children(recursive=True)
    sockets = [each for process in processes for each in process.net_connections()]
    hosts = {address.ip for each in sockets for address in (each.laddr, each.raddr) if address}
    assert hosts and hosts <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert not any("dashboard.py" in " ".join(process.cmdline()) for process in processes)


def test_output_equals_one_process_output_when_a_worker_is_killed(
    on_cluster, model, claims, tmp_path, monkeypatch
):
    predict_file(model, claims, tmp_path / "alone.tsv", batch_rows=16)
    killed, doomed = tmp_path / "killed", claims[48]["evidence"]

    def dies_once(model, batch, **options):
        if doomed in batch.rows["evidence"] and not killed.exists():
            killed.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return model.predict_batch(batch, **options)

    monkeypatch.setattr(scoring, "Model", SimpleNamespace(predict_batch=dies_once))
    monkeypatch.setattr(cluster, "BATCHES_PER_WORKER", 3)
    predict_file(model, claims, tmp_path / "cluster.tsv", batch_rows=16, ray="local")
    assert int(killed.read_text()) != os.getpid()
    assert (tmp_path / "cluster.tsv").read_bytes() == (tmp_path / "alone.tsv").read_bytes()


def test_the_command_joins_a_running_cluster(on_cluster, model, claims, tmp_path):
    scigraft.write(pl.DataFrame(claims), tmp_path / "in.tsv")
    predict_file(model, tmp_path / "in.tsv", tmp_path / "alone.tsv", by="statement")
    address = ray.get_runtime_context().gcs_address
    arguments = ["predict", model, tmp_path / "in.tsv", "--by", "statement", "--ray", address]
    ran = subprocess.run([sys.executable, "-m", "scigraft", *arguments], capture_output=True)
    assert ran.stdout == (tmp_path / "alone.tsv").read_bytes()
    # A slow machine adds lines of progress, but Ray itself must say nothing.
    assert re.match(rb"(Scoring: .*\n)*Read 160 rows", ran.stderr)


def test_a_wrong_address_is_refused_at_once(model, claims, tmp_path):
    scigraft.write(pl.DataFrame(claims), tmp_path / "in.tsv")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        arguments = ["predict", model, tmp_path / "in.tsv", "--ray", address]
        ran = subprocess.run([sys.executable, "-m", "scigraft", *arguments], capture_output=True)
    assert (ran.returncode, ran.stdout) == (2, b"")
    assert ran.stderr.startswith(b"Error: Cannot join a Ray cluster")


def test_files_reach_a_worker_and_are_removed_afterwards(on_cluster):
    with carried({"inner/file": b"weights"}) as unpack:
        (folder,) = on_cluster(lambda _: unpack(), [None])
        assert (folder / "inner" / "file").read_bytes() == b"weights"
    assert not folder.parent.exists()


def test_a_workers_error_arrives_as_it_was_raised(on_cluster):
    with pytest.raises(scigraft.ScigraftError, match=r"^absent is not a model folder"):
        list(on_cluster(scigraft.load, ["absent"]))


def test_extract_gives_the_same_triples(on_cluster, cli, claims, tmp_path, monkeypatch):
    pytest.importorskip("en_core_web_sm")
    monkeypatch.setattr("scigraft.workflows.extract.BATCH_CHARACTERS", 1000)
    scigraft.write(pl.DataFrame(claims), tmp_path / "in.tsv")
    for name, options in {"alone": [], "cluster": ["--ray", "local"]}.items():
        outputs = ["-o", tmp_path / name, "--triples", tmp_path / f"{name}.tsv"]
        assert cli("graph", "extract", tmp_path / "in.tsv", *outputs, *options).code == 0
    assert (tmp_path / "cluster.tsv").read_bytes() == (tmp_path / "alone.tsv").read_bytes()
