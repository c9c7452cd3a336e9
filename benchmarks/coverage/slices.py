"""How often the search for slices reports one on noise, and how often it finds a planted one.

`python -m benchmarks.coverage.slices` exits 1 if either misses its target.
"""

import argparse
import sys
from functools import partial

import numpy as np

import unconfuse as uc

SAMPLES = 400
LEAST_QUIET, LEAST_FOUND = 0.95, 0.9
PLANTED = "f0 = 1, f1 = 1 and f2 = 1"


def categories(random, rows, features, values=5):
    return {f"f{at}": random.integers(0, values, rows) for at in range(features)}


def answers(random, rates, rows):
    """The actual and the predicted labels, where each row is wrong at its rate."""
    actual = random.integers(0, 2, rows)
    return actual, actual ^ (random.random(rows) < rates)


def independent(random, rows=10_000, features=12, values=5, rate=0.1):
    return uc.slices(*answers(random, rate, rows), categories(random, rows, features, values))


def correlated(random, rows=2000):
    """Three measures of one thing, of which one is skewed and one often missing, and a grade."""
    shared = random.normal(size=rows)
    a, b, c, d = shared + 0.5 * random.normal(size=(4, rows))
    c[random.random(rows) < 0.1] = np.nan
    features = {"a": a, "b": np.exp(b), "c": c, "d": np.digitize(d, [-1, 0, 1])}
    return uc.slices(*answers(random, 0.1, rows), features)


def weighted(random, rows=3000):
    weights = random.lognormal(0, 1.2, rows)
    return uc.slices(*answers(random, 0.05, rows), categories(random, rows, 5), weights=weights)


def clustered(random, clusters, size, rates):
    """Clusters differ in their error rate. Three features describe them, and two their rows."""
    cluster = np.repeat(np.arange(clusters), random.poisson(size, clusters))
    features = categories(random, len(cluster), 2, 3)
    features |= {f"g{at}": random.integers(0, 4, clusters)[cluster] for at in range(3)}
    labels = answers(random, rates(random, clusters)[cluster], len(cluster))
    return uc.slices(*labels, features, clusters=cluster)


def varied(random, clusters):
    """A mean of 0.1, and a correlation of 0.17 within clusters."""
    return random.beta(0.5, 4.5, clusters)


def few_noisy(random, clusters):
    return np.where(random.random(clusters) < 0.03, 0.9, 0.01)


NOISE = {
    "12 features, 10,000 rows": independent,
    "200 rows": partial(independent, rows=200, features=4, values=3, rate=0.3),
    "One feature of 100 values": partial(independent, features=1, values=100),
    "Rare errors, 3 in 1,000": partial(independent, features=5, rate=0.003),
    "Correlated numbers": correlated,
    "Uneven weights": weighted,
    "300 clusters of 10 rows": partial(clustered, clusters=300, size=10, rates=varied),
    "20 clusters of 100 rows": partial(clustered, clusters=20, size=100, rates=varied),
    "A few noisy clusters": partial(clustered, clusters=100, size=20, rates=few_noisy),
}


def planted(random, rows=10_000):
    """One row in 125 has 40% errors, against 10%. Whole numbers also form runs, which is harder."""
    features = categories(random, rows, 12)
    inside = (features["f0"] == 1) & (features["f1"] == 1) & (features["f2"] == 1)
    return uc.slices(*answers(random, np.where(inside, 0.4, 0.1), rows), features)


def share_quiet(draw, samples, random):
    return np.mean([not draw(random) for _ in range(samples)])


def share_found(samples, random):
    """It counts only where a slice has exactly the planted conditions."""
    return np.mean([PLANTED in map(str, planted(random)) for _ in range(samples)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=SAMPLES, help="of each population")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random, is_missed = np.random.default_rng(options.seed), False
    print("| Population | Outcome | Share of samples |\n| --- | --- | --: |")
    for name, draw in NOISE.items():
        quiet = share_quiet(draw, options.samples, random)
        is_missed |= quiet < LEAST_QUIET
        print(f"| {name} | Nothing reported | {quiet:.1%} |", flush=True)
    found = share_found(options.samples, random)
    print(f"| A slice of 0.8% with 40% errors | Found | {found:.1%} |")
    return int(is_missed or found < LEAST_FOUND)


if __name__ == "__main__":
    sys.exit(main())
