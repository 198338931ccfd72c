import numpy as np
import pytest

import scigraft

METHODS = ["cbow", "cnn", "bilstm"]
QUICK = {"width": 16, "epochs": 8, "batch_size": 16, "learning_rate": 0.02}


def as_kind(claims, kind):
    shapes = {
        "claim": lambda row: row,
        "text": lambda row: {"text": row["evidence"], "label": row["label"]},
        "pair": lambda row: {
            "sentence1": f"We studied {row['source']} in paper {row['paper']}.",
            "sentence2": row["evidence"],
            "label": row["label"],
        },
    }
    return list(map(shapes[kind], claims))


@pytest.mark.parametrize("kind", ["claim", "pair", "text"])
@pytest.mark.parametrize("method", METHODS)
def test_learns_the_verb_and_survives_saving(claims, method, kind, tmp_path):
    rows = as_kind(claims, kind)
    model = scigraft.train(rows[:130], method=method, **QUICK)
    assert model.evaluate(rows[130:]).accuracy > 0.9
    model.save(tmp_path / "model")
    loaded = scigraft.load(tmp_path / "model")
    assert loaded.predict(rows).equals(model.predict(rows))
    assert loaded.embed(rows).shape == (len(rows), 16)


@pytest.mark.parametrize("method", METHODS)
def test_a_rows_vector_ignores_its_batch(claims, method):
    model = scigraft.train(as_kind(claims, "text"), method=method, width=16, epochs=1)
    rows = [{"text": text} for text in ("GEN1 activates liver", "?!", "mice " * 500)]
    alone = np.concatenate([model.embed([row]) for row in rows])
    np.testing.assert_allclose(model.embed(rows), alone, atol=1e-5)
    assert model.predict(rows)["notes"].to_list() == ["", "", "truncated"]


@pytest.mark.parametrize("method", ["cnn", "bilstm"])
def test_reads_word_order(method):
    orders = {"up": "kinase activates factor", "down": "factor activates kinase"}
    rows = [
        {"text": f"{words} after {hours} hours", "label": label}
        for hours in range(60)
        for label, words in orders.items()
    ]
    assert scigraft.train(rows, method=method, **QUICK).validation.accuracy == 1
