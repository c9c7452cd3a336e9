"""Features are counted in each engine, and give the slices that arrays give."""

import numpy as np

import unconfuse as uc


def test_slices(source):
    random = np.random.default_rng(0)
    level = random.integers(0, 1000, 3000) / 1000
    site = random.choice(["north", "south", None], 3000)
    actual = random.integers(0, 2, 3000)
    rates = np.where((level >= 0.7) & (site == "north"), 0.6, 0.05)
    columns = {
        "id": np.arange(3000),
        "actual": actual,
        "predicted": actual ^ (random.random(3000) < rates),
        "level": level.astype(np.float32),
        "bytes": [None, *random.integers(-(10**6), 10**6, 2999).tolist()],
        "site": site.tolist(),
    }
    found = uc.slices("actual", "predicted", data=source(columns))
    assert (str(found[0]), found[0].n) == ("level >= 0.7 and site = north", (rates == 0.6).sum())
    assert list(found) == list(uc.slices("actual", "predicted", data=columns))
