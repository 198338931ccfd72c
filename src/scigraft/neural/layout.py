"""Where BERT, RoBERTa and DeBERTa keep their weights, for the passes that we run ourselves."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Layout:
    """Transformers' names for the parts in which the families differ."""

    base: str
    projections: tuple[str, str, str]
    pooler: str
    classifier: str
    # DeBERTa attends to the distance between two tokens as well as to their content.
    relative: bool = False


_PLAIN = ("query", "key", "value")
_ROBERTA = Layout("roberta", _PLAIN, "classifier.dense", "classifier.out_proj")
_LAYOUTS = {
    "bert": Layout("bert", _PLAIN, "bert.pooler.dense", "classifier"),
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "deberta-v2": Layout(
        "deberta", ("query_proj", "key_proj", "value_proj"), "pooler.dense", "classifier", True
    ),
}


def layout_of(config: Mapping[str, Any]) -> Layout | None:
    """None for another family or an unusual configuration, which Transformers must run."""
    layout = _LAYOUTS.get(config["model_type"])
    if layout is None or config["hidden_act"] != "gelu" or config.get("is_decoder"):
        return None
    if not layout.relative:
        return layout
    width = config["hidden_size"]
    usual = (
        config["relative_attention"]
        and config.get("share_att_key")
        and config.get("norm_rel_ebd") == "layer_norm"
        and config.get("position_buckets", 0) > 0
        and sorted(config["pos_att_type"] or []) == ["c2p", "p2c"]
        and config["pooler_hidden_act"] == "gelu"
        and config.get("embedding_size", width) == width
        and not config.get("conv_kernel_size")
    )
    return layout if usual else None


def distance_rows(config: Mapping[str, Any], reach: int) -> NDArray[np.int64]:
    """DeBERTa's embedding row for each distance, query minus key, from `reach - 1` to `-reach`.

    Near distances have a row each, and far ones share rows on a logarithmic scale.
    """
    span, near = config["position_buckets"], config["position_buckets"] // 2
    furthest = config["max_relative_positions"]
    furthest = furthest if furthest > 0 else config["max_position_embeddings"]
    distances = np.arange(reach - 1, -reach - 1, -1)
    far = np.log(np.maximum(abs(distances), near) / near) / np.log((furthest - 1) / near)
    buckets = np.minimum(abs(distances), near) + np.ceil(far * (near - 1)).astype(np.int64)
    return np.clip(span + np.sign(distances) * buckets, 0, 2 * span - 1)
