import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, ByT5Tokenizer

from scigraft.errors import ScigraftError
from scigraft.neural.encoder import TextClassifier
from scigraft.neural.pretrained import load_pretrained, restore_classifier
from scigraft.neural.reader import Reader
from scigraft.neural.settings import Reading
from scigraft.neural.tokens import Tokens

SENTENCE = "the protein activates gen1"
COMMIT = "a" * 40
SIZES = {
    "vocab_size": 160,
    "hidden_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "max_position_embeddings": 34,
}


@pytest.fixture
def hub(tiny_encoder, tmp_path):
    """A hub that serves the tiny encoder: the environment that uses it, and the paths asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            file = Path(tiny_encoder, self.path.rpartition("/")[2])
            found = "/resolve/" in self.path and file.is_file()
            body = file.read_bytes() if found else b""
            if self.path == "/api/models/lab/tiny":
                found, body = True, json.dumps({"id": "lab/tiny", "sha": COMMIT}).encode()
            self.send_response(200 if found else 404)
            self.send_header("X-Repo-Commit", COMMIT)
            self.send_header("ETag", hashlib.sha1(body).hexdigest())
            self.send_header("Content-Length", str(len(body)))
            if not found:
                self.send_header("X-Error-Code", "EntryNotFound")
            self.end_headers()
            self.wfile.write(body * (self.command == "GET"))

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        others = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        address = f"http://127.0.0.1:{server.server_port}"
        yield {**others, "HF_ENDPOINT": address, "HF_HOME": str(tmp_path)}, asked
        server.shutdown()


def test_a_first_use_gets_the_vocabulary_and_a_second_asks_nothing(hub, tiny_encoder):
    environment, asked = hub
    script = f"""
import os, urllib.request
from scigraft.neural.pretrained import load_pretrained
from scigraft.neural.tokens import Tokens
for _ in range(2):
    print(Tokens.of("lab/tiny", 64)([{SENTENCE!r}]).encodings[0].ids)
    load_pretrained("AutoModel", "lab/tiny")
    urllib.request.urlopen(os.environ["HF_ENDPOINT"] + "/mark/resolve/config.json")
"""
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    expected = AutoTokenizer.from_pretrained(tiny_encoder)(SENTENCE).input_ids
    assert list(map(json.loads, printed.splitlines())) == [expected, expected]
    assert asked[-2:] == ["/mark/resolve/config.json"] * 2
    # The first of these starts a conversion of the weights, and the second is telemetry.
    assert not {"/api/models/lab/tiny/commits/main", "/api/agent-harnesses"} & set(asked)


def test_no_kernels_come_from_the_hub(tiny_encoder):
    started = load_pretrained("AutoModelForSequenceClassification", tiny_encoder)
    restored = restore_classifier(TextClassifier(started).checkpoint())
    assert not started.use_kernels and not restored.use_kernels


def test_a_folder_without_a_tokenizer_is_refused(tiny_encoder, tmp_path):
    shutil.copy(Path(tiny_encoder, "config.json"), tmp_path)
    with pytest.raises(ScigraftError, match="has no vocabulary"):
        Tokens.of(str(tmp_path), 64)


def test_a_folder_with_only_vocab_txt_is_read(tiny_encoder, tmp_path):
    shutil.copy(Path(tiny_encoder, "config.json"), tmp_path)
    whole = AutoTokenizer.from_pretrained(tiny_encoder)
    (tmp_path / "vocab.txt").write_text("\n".join(whole.convert_ids_to_tokens(range(len(whole)))))
    found = Tokens.of(str(tmp_path), 64)([SENTENCE.upper()]).encodings[0].ids
    assert found == whole(SENTENCE).input_ids


def test_a_tokenizer_written_in_python_is_refused(tmp_path):
    AutoConfig.for_model("t5").save_pretrained(tmp_path)
    ByT5Tokenizer().save_pretrained(tmp_path)
    with pytest.raises(ScigraftError, match="no fast tokenizer"):
        Tokens.of(str(tmp_path), 64)


@pytest.mark.parametrize(
    "family", ["albert", "camembert", "deberta", "distilbert", "llama", "mpnet"]
)
def test_other_families_train_and_score_at_their_longest(family, tiny_encoder, tmp_path):
    config = AutoConfig.for_model(family, **SIZES)
    config.pad_token_id = config.pad_token_id or 0
    AutoModel.from_config(config).save_pretrained(tmp_path)
    tokenizer = AutoTokenizer.from_pretrained(tiny_encoder)
    tokenizer.pad_token = tokenizer.convert_ids_to_tokens(config.pad_token_id)
    tokenizer.save_pretrained(tmp_path)
    rows = [(SENTENCE * n, "gen2") for n in (1, 2, 20)], np.arange(3)
    reader = Reader.fit(rows, rows, 3, Reading(encoder=str(tmp_path), epochs=1), seed=0)
    reader.save(tmp_path / "reader")
    with torch.autocast("cpu"):
        assert reader.network(input_ids=torch.tensor([[2, 3]])).isfinite().all()
    logits, truncated = Reader.load(tmp_path / "reader").logits(rows[0])
    np.testing.assert_allclose(logits, reader.logits(rows[0])[0], atol=1e-6)
    assert logits.shape == (3, 3) and truncated.tolist() == [False, False, True]
