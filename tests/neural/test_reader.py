import os
import subprocess
import sys
from importlib.util import find_spec
from unittest.mock import patch

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file
from transformers import AutoModelForSequenceClassification

from scigraft.neural import int8
from scigraft.neural.encoder import TextClassifier
from scigraft.neural.reader import Reader
from scigraft.neural.tokens import Tokens

# Importing it here would come before its telemetry is turned off.
pytestmark = pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs the 'fast' extra")


@pytest.fixture(autouse=True)
def cpu_only(monkeypatch):
    monkeypatch.setattr(int8, "_has_gpu", lambda: False)


@pytest.fixture(scope="module")
def texts(claims):
    pairs = [(row["evidence"] * (1 + n % 5), row["source"]) for n, row in enumerate(claims[:60])]
    return [*pairs, "", "one text alone"]


@pytest.fixture
def reader(random_model, tiny_encoder, texts):
    return Reader.of_trained(Tokens.of(tiny_encoder, 60), TextClassifier(random_model), texts)


@pytest.fixture
def folder(reader, tmp_path):
    reader.save(tmp_path / "reader")
    return tmp_path / "reader"


def only(*families):
    return pytest.mark.parametrize("random_model", families, indirect=True)


def full_logits(reader, texts):
    return Reader(reader.tokens, reader.network).logits(texts)[0]


def test_the_usual_families_score_in_int8_close_to_full_precision(reader, texts):
    assert reader.uses_int8 == (reader.network.layout is not None)
    np.testing.assert_allclose(reader.logits(texts)[0], full_logits(reader, texts), atol=0.06)


@only("bert", "roberta", "deberta", "deberta with positions")
def test_rounding_is_all_that_sets_the_onnx_graph_apart(reader, folder, texts, monkeypatch):
    def exact(nodes, states, weight, bias, levels):
        return nodes("Gemm", states, weight, bias, transB=1)

    monkeypatch.setattr("scigraft.neural.onnx_graph.Nodes.int8_linear", exact)
    loaded = Reader.load(folder)
    assert loaded.uses_int8
    np.testing.assert_allclose(loaded.logits(texts)[0], full_logits(reader, texts), atol=1e-5)


@only("deberta")
def test_a_row_scores_the_same_whatever_its_neighbours(reader, texts):
    repeated = texts + texts[::-1]
    logits, truncated = reader.logits(repeated)
    alone = [reader.logits([text]) for text in repeated]
    assert np.array_equal(logits, np.concatenate([each[0] for each in alone]))
    assert truncated.any() and truncated.tolist() == [each[1][0] for each in alone]


def test_saving_at_half_size_changes_nothing(reader, folder, texts):
    loaded = Reader.load(folder)
    (folder / "model.safetensors").rename(folder / "moved")
    assert np.array_equal(loaded.logits(texts)[0], reader.logits(texts)[0])
    np.testing.assert_allclose(loaded.embed(texts), reader.embed(texts), atol=1e-6)
    assert {array.dtype.name for array in load_file(folder / "moved").values()} == {"float16"}


@only("bert")
def test_transformers_opens_a_saved_network_that_was_never_rounded(random_model, tmp_path):
    TextClassifier(random_model).checkpoint().save(tmp_path)
    opened = AutoModelForSequenceClassification.from_pretrained(tmp_path, dtype="float32")
    torch.testing.assert_close(opened.state_dict(), random_model.state_dict(), atol=0, rtol=0)


@only("deberta")
def test_a_model_made_in_full_precision_is_fast_elsewhere(reader, texts, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("SCIGRAFT_FULL_PRECISION", "1")
        slow = Reader.of_trained(reader.tokens, reader.network, texts)
        assert np.array_equal(slow.logits(texts)[0], full_logits(reader, texts))
        slow.save(tmp_path / "slow")
    assert Reader.load(tmp_path / "slow").uses_int8


@only("deberta")
def test_int8_is_dropped_where_it_disagrees(reader, folder, texts, monkeypatch):
    monkeypatch.setattr(int8, "_weight_levels", lambda: 1)
    loaded = Reader.load(folder)
    assert not loaded.uses_int8
    np.testing.assert_allclose(loaded.logits(texts)[0], full_logits(reader, texts), atol=1e-6)


@only("deberta")
def test_int8_needs_neither_pytorch_nor_transformers(folder):
    script = (
        "import pathlib, sys; from scigraft.neural import int8, reader;"
        "int8._has_gpu = lambda: False;"
        "reader.Reader.load(pathlib.Path(sys.argv[1])).logits(['a text']);"
        "print({'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, folder], text=True) == "set()\n"


def test_onnx_runtime_is_imported_with_its_telemetry_off(monkeypatch):
    def importing(name, *_):
        raise ImportError(f"{name} {os.environ.get('ORT_DISABLE_TELEMETRY')}")

    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    with pytest.raises(ImportError, match="onnxruntime 1"), patch("builtins.__import__", importing):
        int8._session(b"")
