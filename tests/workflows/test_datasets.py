import json
import threading
from dataclasses import replace
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import scigraft
from scigraft.tables import read_aliases
from scigraft.workflows import datasets

pytest.importorskip("pooch")

CURATION = {
    "pa_hash": -(2**55) - 1,
    "source_hash": 2**63 - 1,
    "stmt_type": "Activation",
    "subject": "A",
    "object": "B",
    "evidence_text": "A blocks B.",
    "pmid": "1",
    "tag": "polarity",
    "curator": "someone",
}
FILES = {
    "holdout_large.jsonl": json.dumps(CURATION) + "\n",
    "eval_curation_v1.jsonl": json.dumps(CURATION | {"object": "C", "tag": "correct"}) + "\n",
    "dev.jsonl": '{"id": "0", "sentence1": "One.", "sentence2": "two.", "label": "neutral"}\n',
    "hgnc_entries.tsv": (
        "HGNC ID\tApproved symbol\tApproved name\tStatus\tAlias symbols\tPrevious symbols\n"
        "HGNC:1\tGEN1\tgene one, long\tApproved\tNA, G1\t\n"
        "HGNC:2\tGEN2\tsymbol withdrawn\tSymbol Withdrawn\t\t\n"
    ),
    "grounding_map.csv": '"Fam (a, b)",FPLX,FAM,,\r\nlone,UP,P1,,\r\nkin,GO,GO:1,FPLX,FAM\r\n',
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        body = FILES[Path(self.path).name].encode()
        if self.server.fault == "hang up":
            return
        self.send_response(404 if self.server.fault == "absent" else 200)
        self.send_header("Content-Length", len(body) + (self.server.fault == "cut short"))
        self.end_headers()
        self.wfile.write(body.upper() if self.server.fault == "corrupt" else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """A local server that stands in for GitHub, with the checksums of its small files."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.fault = [], None
        monkeypatch.setattr(datasets, "GITHUB", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("SCIGRAFT_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        for name, dataset in datasets.DATASETS.items():
            texts = {place: FILES.get(Path(place).name, "") for place in dataset.files}
            sums = {place: sha256(text.encode()).hexdigest() for place, text in texts.items()}
            monkeypatch.setitem(datasets.DATASETS, name, replace(dataset, files=sums))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_file_is_fetched_once_and_again_when_damaged(cli, server):
    assert "(downloaded)" not in cli("data", "list").out
    ran = cli("data", "get", "scinli-dev")
    path = Path(ran.out.strip())
    assert "CC BY-SA 4.0" in ran.err
    assert "Sadat and Caragea" in ran.err
    assert "scinli-dev (downloaded)" in cli("data", "list").out
    cli("data", "get", "scinli-dev")
    assert len(server.asked) == 1
    path.write_text("damaged")
    cli("data", "get", "scinli-dev")
    assert path.read_text() == FILES["dev.jsonl"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("absent", "HTTP status 404"),
        ("corrupt", "checksum"),
        ("cut short", "Could not fetch"),
        ("hang up", "Could not fetch"),
    ],
)
def test_a_failed_download_leaves_nothing(cli, server, tmp_path, fault, message):
    server.fault = fault
    ran = cli("data", "get", "scinli-dev", "-o", tmp_path / "pairs.tsv")
    assert ran.code == 2
    assert message in ran.err.splitlines()[-1]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_mirror_is_a_folder_or_an_address(cli, server, tmp_path):
    assert "No such file" in cli("data", "get", "scinli-dev", "--mirror", tmp_path).err
    (tmp_path / "dev.jsonl").write_bytes(FILES["dev.jsonl"].encode())
    assert cli("data", "get", "scinli-dev", "--mirror", tmp_path).code == 0
    assert cli("data", "get", "hgnc", "--mirror", f"{datasets.GITHUB}/copies/").code == 0
    assert server.asked == ["/copies/hgnc_entries.tsv"]


def test_names_become_one_table_of_aliases(cli, tmp_path):
    assert cli("data", "get", "hgnc", "famplex", "-o", tmp_path / "aliases.tsv").code == 0
    assert read_aliases(tmp_path / "aliases.tsv").rows() == [
        ("GEN1", "gene one, long"),
        ("GEN1", "NA"),
        ("GEN1", "G1"),
        ("FAM", "Fam (a, b)"),
        ("FAM", "kin"),
    ]


def test_curations_keep_their_tags_and_hashes_but_not_their_curators(cli, tmp_path):
    assert cli("data", "get", "indra-curations", "-o", tmp_path / "curations.tsv").code == 0
    rows = scigraft.read(tmp_path / "curations.tsv", label="tag")
    assert rows["label"].to_list() == ["polarity", "correct"]
    assert rows["evidence_hash"][0] == str(2**63 - 1)
    assert "someone" not in (tmp_path / "curations.tsv").read_text()


def test_bad_names_are_refused(cli, tmp_path):
    assert "Choose from: indra-curations" in cli("data", "get", "indra").err
    assert "one by one" in cli("data", "get", "hgnc", "scinli-dev", "-o", tmp_path / "x.tsv").err
