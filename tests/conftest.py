import random
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, max_examples=50)
settings.load_profile("repeatable")

GENES = [f"GEN{number}" for number in range(40)]
VERBS = {"correct": ["activates", "stimulates"], "incorrect": ["resembles", "accompanies"]}
PLACES = ["liver", "neurons", "mice", "tumours", "yeast", "muscle", "skin", "blood"]


@pytest.fixture(scope="session")
def shared_data():
    """The real data, which lies beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data is absent")
    return folder


@pytest.fixture(scope="session")
def claims():
    """160 labelled claims from 80 papers. The verb tells the label."""
    draw, rows = random.Random(0), []
    for number in range(160):
        source, target = draw.sample(GENES, 2)
        label = draw.choice(list(VERBS))
        verb, place = draw.choice(VERBS[label]), draw.choice(PLACES)
        rows.append(
            {
                "source": source,
                "relation": draw.choice(["Activation", "increases"]),
                "target": target,
                "evidence": f"{source} {verb} {target} in {place} after {number} hours.",
                "paper": str(1000 + number // 2),
                "label": label,
            }
        )
    return rows


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a random two-layer BERT that knows the words of `claims`, and any letter."""
    import string

    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizer

    characters = string.ascii_lowercase + string.digits
    vocabulary = [
        *["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
        *characters,
        *(f"##{character}" for character in characters),
        *string.punctuation,
        *VERBS["correct"],
        *VERBS["incorrect"],
        *PLACES,
        *["gen", "in", "after", "hours", "increases", "affects", "protein", "the", "and"],
    ]
    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(vocabulary),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        # With the usual small weights, [CLS] hardly depends on the words, and learning takes luck.
        initializer_range=0.1,
    )
    BertForMaskedLM(config).save_pretrained(folder)
    BertTokenizer(vocab={word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    return str(folder)


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a scigraft command in this process."""
    from scigraft.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as exited:
            main([str(argument) for argument in arguments])
        return Ran(exited.value.code, *capsys.readouterr())

    return run
