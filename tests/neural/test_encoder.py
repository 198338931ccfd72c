import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from scigraft.neural.classify import infer
from scigraft.neural.encoder import FIRST_SPREAD, TextClassifier, as_examples
from scigraft.neural.tokens import Tokens


@pytest.mark.parametrize("shrink", [1, 0.3])
def test_a_new_head_starts_alike_whatever_the_size_of_its_input(
    shrink, tiny_encoder, claims, tmp_path
):
    torch.manual_seed(0)
    model = AutoModel.from_pretrained(tiny_encoder)
    for weight in model.encoder.parameters():
        if weight.ndim > 1:
            torch.nn.init.normal_(weight, std=0.3)
    torch.nn.init.normal_(model.pooler.dense.weight, std=0.1 * shrink)
    for part in (model, AutoTokenizer.from_pretrained(tiny_encoder)):
        part.save_pretrained(tmp_path)
    examples = as_examples(Tokens.of(tiny_encoder, 64)([row["evidence"] for row in claims[:98]]))
    y = np.repeat([0, 1], [89, 9])

    logits = infer(TextClassifier.start(str(tmp_path), examples, y, 2), examples)
    assert np.exp(logits.mean(0)) == pytest.approx([0.9, 0.1], abs=0.001)
    assert (logits - logits.mean(0)).std() == pytest.approx(FIRST_SPREAD, rel=0.02)
