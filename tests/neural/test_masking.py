import numpy as np
import pytest

from scigraft.neural.masking import choose, corrupt


def test_fifteen_percent_are_chosen_and_split_eighty_ten_ten():
    random = np.random.default_rng(0)
    ids, eligible = np.full((1000, 200), 7), np.tile(np.arange(200) < 150, (1000, 1))
    chosen = choose(eligible, random)
    shown = corrupt(ids, chosen, -1, 100_000, random)

    assert not chosen[~eligible].any()
    assert chosen[eligible].mean() == pytest.approx(0.15, abs=0.005)
    assert (shown[chosen] == -1).mean() == pytest.approx(0.8, abs=0.01)
    assert (shown[chosen] == 7).mean() == pytest.approx(0.1, abs=0.01)
    assert (shown[~chosen] == 7).all()
    assert (ids == 7).all()
