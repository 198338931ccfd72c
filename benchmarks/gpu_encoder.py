"""Scoring and training on a GPU, beside the same encoder in plain Transformers at half precision.

    PYTHONPATH=src python benchmarks/gpu_encoder.py DATA ENCODER

It needs only PyTorch, Transformers and Accelerate. Both sides get the same sentences of
DATA/claims/unlabelled.tsv, tokenise them within the time, and are timed after a short first run.
"""

import argparse
import copy
import csv
import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from scigraft.neural import hardware
from scigraft.neural.classify import fit_classifier
from scigraft.neural.encoder import TextClassifier, as_examples
from scigraft.neural.reader import Reader
from scigraft.neural.settings import Reading
from scigraft.neural.tokens import Tokens

SETTINGS = Reading(epochs=1)
DEVICE = hardware.device()
ON_GPU = DEVICE.type == "cuda"
# As many rows as `predict` hands over at once.
ROWS_AT_ONCE = 4096


def sentences(data: Path, count: int) -> list[str]:
    with (data / "claims" / "unlabelled.tsv").open(encoding="utf-8", newline="") as file:
        distinct = {row["evidence"] for row in csv.DictReader(file, delimiter="\t")}
    return random.Random(0).sample(sorted(distinct), count)


def labels(texts: list[str]) -> list[int]:
    return [len(text) % 2 for text in texts]


def timed(work: Callable[[list[str]], Any], texts: list[str]) -> tuple[float, Any]:
    """Rows a second, and the result."""
    for part in (texts[: len(texts) // 8], texts):
        start = time.perf_counter()
        result = work(part)
        if ON_GPU:
            torch.cuda.synchronize()
    return len(texts) / (time.perf_counter() - start), result


def score(reader: Reader, texts: list[str]) -> np.ndarray:
    starts = range(0, len(texts), ROWS_AT_ONCE)
    return np.concatenate([reader.logits(texts[n : n + ROWS_AT_ONCE])[0] for n in starts])


def train(network: TextClassifier, tokens: Tokens, texts: list[str]) -> None:
    parts = [(as_examples(tokens(part)), np.array(labels(part))) for part in (texts, texts[:8])]
    fit_classifier(network, *parts, SETTINGS, seed=0)


def plain_score(model: Any, tokenise: Any, size: int, texts: list[str]) -> np.ndarray:
    with torch.inference_mode():
        batches = (tokenise(texts[n : n + size]).to(DEVICE) for n in range(0, len(texts), size))
        return torch.cat([model(**batch).logits for batch in batches]).float().cpu().numpy()


def plain_train(model: Any, tokenise: Any, texts: list[str]) -> None:
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(trained, SETTINGS.learning_rate, fused=True)
    for start in range(0, len(texts), SETTINGS.batch_size):
        batch = texts[start : start + SETTINGS.batch_size]
        wanted = torch.tensor(labels(batch), device=DEVICE)
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=ON_GPU):
            loss = model(**tokenise(batch).to(DEVICE), labels=wanted).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimiser.step()
        optimiser.zero_grad()


def report(task: str, ours: float, plain: float) -> None:
    print(f"{task}: {ours:,.0f} rows/s against {plain:,.0f}, {ours / plain:.1f} times", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("encoder", help="a model name or folder")
    parser.add_argument("--random-weights", action="store_true", help="if ENCODER has none")
    parser.add_argument("--tiny", action="store_true", help="a few rows, to try it on a CPU")
    given = parser.parse_args()

    texts = sentences(given.data, 32 if given.tiny else 16_384)
    tokens = Tokens.of(given.encoder, SETTINGS.max_tokens)
    options = {"padding": True, "truncation": True, "return_tensors": "pt"}
    tokenise = partial(
        AutoTokenizer.from_pretrained(given.encoder), max_length=tokens.limit, **options
    )
    model = (
        AutoModelForSequenceClassification.from_config(AutoConfig.from_pretrained(given.encoder))
        if given.random_weights
        else AutoModelForSequenceClassification.from_pretrained(given.encoder, use_kernels=False)
    ).to(DEVICE, torch.float32)
    model.eval().get_input_embeddings().requires_grad_(SETTINGS.train_word_embeddings)
    network = TextClassifier(copy.deepcopy(model))
    name = torch.cuda.get_device_name() if ON_GPU else "No GPU"
    print(f"{name}; {len(texts):,} sentences of {tokens(texts).lengths.mean():.0f} tokens")

    ours, found = timed(partial(score, Reader(tokens, network)), texts)
    half = copy.deepcopy(model).half() if ON_GPU else model
    for size in (32, 256):
        plain, expected = timed(partial(plain_score, half, tokenise, size), texts)
        report(f"Scoring, Transformers in batches of {size}", ours, plain)
    print(f"Largest difference in a logit: {abs(found - expected).max():.4f}")

    texts = texts[:4096]
    ours, _ = timed(partial(train, network, tokens), texts)
    plain, _ = timed(partial(plain_train, model.train(), tokenise), texts)
    report(f"Training on {len(texts):,}, both in batches of {SETTINGS.batch_size}", ours, plain)


if __name__ == "__main__":
    main()
