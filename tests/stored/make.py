"""Write a tiny graph, base and model for each method, with the scores that they give.

    python tests/stored/make.py tests/stored/v1

Run it once for each new format version, and never change or remake an older version's folder:
those stand for what users have stored.
"""

import json
import sys
import tempfile
from contextlib import chdir
from itertools import permutations
from pathlib import Path

import torch
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

import scigraft
from scigraft.graph.vectors import VectorSettings, embed_graph
from scigraft.methods import METHODS

NAMES = {
    "MTOR": "FRAP1",
    "AKT1": "PKB-α",
    "TP53": "p53",
    "MDM2": "Hdm2",
    "NA": "NA",
    "EGFR": "HER1",
}
VERBS = {"correct": "activates", "incorrect": "resembles"}
LONG = {"epochs": 30, "patience": 30, "batch_size": 16, "learning_rate": 0.02}
SETTINGS = {
    "lexical": {},
    **dict.fromkeys(["stonkgs", "walks", "transe"], LONG),
    **dict.fromkeys(["cbow", "cnn", "bilstm"], LONG | {"width": 8}),
    **dict.fromkeys(["graft", "text", "eki"], LONG | {"encoder": "encoder"}),
}


def claims():
    for number, (source, target) in enumerate(list(permutations(NAMES, 2)) * 2):
        label = "correct" if "AKT1" in (source, target) else "incorrect"
        yield {
            "source": f"p(HGNC:{source})",
            "relation": ["Activation", "decreases", "Complex"][number % 3],
            "target": target,
            "evidence": f"{NAMES[source]} {VERBS[label]} {target} in trial {number} [XREF_BIBR].",
            "paper": str(100 + number // 2),
            "label": label,
        }


def write_encoder(folder):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *VERBS.values(), "in", "trial", "."]
    words += [name.lower() for name in NAMES]
    torch.manual_seed(0)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "max_position_embeddings": 64}
    sizes["initializer_range"] = 0.3
    config = BertConfig(vocab_size=len(words), num_hidden_layers=1, num_attention_heads=2, **sizes)
    BertForMaskedLM(config).save_pretrained(folder)
    BertTokenizer(vocab={word: n for n, word in enumerate(words)}).save_pretrained(folder)


def main(out):
    rows = list(claims())
    pairs = [
        {"sentence1": row["evidence"], "label": row["label"]}
        | {"sentence2": f"{row['target']} binds it in run {number}."}
        for number, row in enumerate(rows)
    ]
    graph = scigraft.Graph.build(rows, aliases=[{"name": n, "alias": a} for n, a in NAMES.items()])
    for kind in ("node2vec", "transe"):
        embed_graph(graph, kind, VectorSettings(dimensions=8, walk_length=2))
    scigraft.search(graph, "MTOR")
    graph.save(out / "graph")

    write_encoder("encoder")
    shape = {
        "encoder": "encoder",
        "width": 8,
        "layers": 1,
        "walk_length": 2,
        "heads": 2,
        "max_tokens": 32,
    }
    scigraft.pretrain(rows, graph=graph, out=out / "base", steps=5, **shape)
    expected = {}
    for method in METHODS:
        settings = SETTINGS[method]
        table = pairs if method == "eki" else rows
        base = out / "base" if method == "stonkgs" else None
        scigraft.train(table, method=method, graph=graph, base=base, **settings).save(out / method)
        # Some rows are from training, and some are new in paper and in entity.
        tried = (
            table[:3]
            + table[5:6]
            + [row | {"paper": "7", "target": "MDM4"} for row in table[28:30]]
        )
        tried += [row | {"paper": "8", "evidence": "Hdm2 activates p53."} for row in table[17:19]]
        scored = scigraft.load(out / method).predict(tried)
        assert scored["p_correct"].std() > 0.03, f"{method} gives scores too flat to show a change"
        expected[method] = scored.drop("prediction", "confidence", "p_incorrect").to_dicts()
    (out / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    # The encoder's name is stored, so it must not be a path on this machine.
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(destination)
