"""Controls that read one column of a row, or none."""

import numpy as np
import polars as pl
from scipy import sparse

from scigraft.methods.bags import apply, regress
from scigraft.stats.calibration import softmax
from scigraft.stats.metrics import Floats, Integers


def shortcut(
    name: str, training: pl.DataFrame, y: Integers, test: pl.DataFrame, labels: int
) -> Floats:
    """The test rows' probabilities from the labels' frequencies, the reader or the belief."""
    if name == "majority":
        return np.tile(np.bincount(y, minlength=labels) / len(y), (len(test), 1))
    cells = pl.concat([training[name], test[name]])
    features = _readers(cells) if name == "reader" else _beliefs(cells)
    weights = regress(features[: len(y)], y, labels, c=10.0)
    return softmax(apply(weights, features[len(y) :]))


def _readers(cells: pl.Series) -> sparse.csr_array:
    places = np.arange(len(cells), dtype=np.int32), cells.rank("dense").cast(pl.Int32).to_numpy()
    return sparse.csr_array((np.ones(len(cells)), places))


def _beliefs(cells: pl.Series) -> Floats:
    """Each belief's log odds, and whether there is one."""
    belief = cells.cast(pl.Float64, strict=False).clip(0.001, 0.999).to_numpy()
    return np.column_stack([np.nan_to_num(np.log(belief / (1 - belief))), np.isnan(belief)])
