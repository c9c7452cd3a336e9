"""The search for slices, beside pysubgroup's fastest exhaustive search."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pysubgroup as ps

import unconfuse as uc
from benchmarks.harness import Job, Peer

ROWS, FEATURES, VALUES = 1_000_000, 12, 5


def jobs() -> Iterator[Job]:
    random = np.random.default_rng(0)
    features = pd.DataFrame({f"f{at}": random.integers(0, VALUES, ROWS) for at in range(FEATURES)})
    inside = (features.f0 == 1) & (features.f3 == 2) & (features.f7 == 3)
    actual = random.integers(0, 2, ROWS)
    predicted = actual ^ (random.random(ROWS) < np.where(inside, 0.4, 0.1))

    def ours():
        worst = uc.slices(actual, predicted, features)[0]
        return {(one.feature, *one.values) for one in worst.conditions}, worst.n

    def theirs():
        rows = features.assign(wrong=actual != predicted)
        selectors = [ps.EqualitySelector(name, one) for name in features for one in range(VALUES)]
        task = ps.SubgroupDiscoveryTask(
            rows, ps.BinaryTarget("wrong", True), selectors, ps.StandardQF(0.5), 10, depth=3
        )
        _, worst, counts = ps.DFS(ps.BitSetRepresentation).execute(task).results[0]
        return {(one.attribute_name, one.attribute_value) for one in worst.selectors}, counts[0]

    yield Job(
        f"Slices, {FEATURES} features of {VALUES} values, depth 3, {ROWS:,} rows",
        ours,
        [Peer("pysubgroup", theirs, target=20, agrees=lambda ours, theirs: ours == theirs)],
    )
