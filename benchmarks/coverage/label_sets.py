"""Coverage, width and test size for the averages of sets of labels whose labels go together.

Run it with `python -m benchmarks.coverage.label_sets`. The standard method beside ours is the
plain delta method with the row, or the cluster, as the unit.
"""

import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

import unconfuse as uc

SAMPLES = 400
_TRUTH_ROWS = 400_000
_AVERAGES = ("macro.f1", "macro.precision", "macro.recall", "weighted.f1")
_COMPARED = ("macro.f1", "micro.f1", "samples.f1", "hamming_loss")


class Population(NamedTuple):
    """Labels come from topics, and a hard row or cluster is wrong on many labels at once."""

    rows: int
    labels: int
    #: The commonest label's share of the rows. The rarest has a tenth of it, if it is skewed.
    share: float
    errors: float
    #: The correlation of one row's errors, on the probit scale.
    together: float
    is_skewed: bool = False
    #: Labels come in sets of this many copies, as a label and its parents do.
    copies: int = 1
    cluster_rows: int = 1
    is_weighted: bool = False

    def draw(self, random: Any, rows: int) -> tuple[Any, Any, Any]:
        """The actual labels and two equally good models' labels."""
        from scipy.special import ndtri

        size = self.labels // self.copies
        shares = self.share * (np.geomspace(1, 0.1, size) if self.is_skewed else np.ones(size))

        def noise(together: float) -> Any:
            shared = random.normal(size=(rows // self.cluster_rows, 1)).repeat(self.cluster_rows, 0)
            return together**0.5 * shared + (1 - together) ** 0.5 * random.normal(size=(rows, size))

        actual = noise(0.3) < ndtri(shares)
        limits = ndtri(self.errors), ndtri(self.errors * shares / (1 - shares))
        old, new = (actual ^ (noise(self.together) < np.where(actual, *limits)) for _ in range(2))
        return tuple(one.repeat(self.copies, 1) for one in (actual, old, new))  # type: ignore[return-value]

    def design(self, random: Any) -> dict[str, Any]:
        clusters = np.arange(self.rows) // self.cluster_rows if self.cluster_rows > 1 else None
        weights = random.lognormal(0, 0.8, self.rows) if self.is_weighted else None
        return {"clusters": clusters, "weights": weights}


POPULATIONS = {
    "50 rows, 5 labels": Population(50, 5, 0.3, 0.2, 0.5),
    "1,000 rows, 10 labels, independent errors": Population(1000, 10, 0.2, 0.2, 0),
    "500 rows, 20 skewed labels": Population(500, 20, 0.2, 0.25, 0.5, is_skewed=True),
    "300 rows, 60 rare labels": Population(300, 60, 0.08, 0.3, 0.3, is_skewed=True),
    "100 rows, rare errors that come together": Population(100, 12, 0.3, 0.02, 0.9),
    "300 rows, labels in fours": Population(300, 20, 0.2, 0.15, 0.3, is_skewed=True, copies=4),
    "30 clusters of 20 rows": Population(600, 8, 0.25, 0.15, 0.5, cluster_rows=20),
    "200 rows, 30 labels, few rows nearly all wrong": Population(200, 30, 0.1, 0.03, 0.97),
    "300 weighted rows": Population(300, 8, 0.25, 0.15, 0.5, is_weighted=True),
}


def study(population: Population, samples: int) -> Iterator[str]:
    """A line for each average, and one for the share of true nulls that each test rejects."""
    random = np.random.default_rng(0)
    whole = uc.multilabel(*population.draw(random, _TRUTH_ROWS)[:2])
    truths = np.array([whole.metric(name) for name in _AVERAGES])
    ends, p = np.empty((samples, 2, len(_AVERAGES), 2)), np.empty((samples, len(_COMPARED)))
    for at in range(samples):
        (actual, old, new), design = (
            population.draw(random, population.rows),
            population.design(random),
        )
        result = uc.multilabel(actual, old, **design)
        for side, method in enumerate((None, "classic")):
            ends[at, side] = [result.interval(name, method=method)[1:3] for name in _AVERAGES]  # type: ignore[arg-type,index]
        both: Any = uc.multilabel(actual, {"old": old, "new": new}, **design)
        p[at] = [both.difference(name).p for name in _COMPARED]
    covered = ((ends[..., 0] <= truths) & (truths <= ends[..., 1])).mean(axis=0)
    widths = np.median(ends[..., 1] - ends[..., 0], axis=0)
    for at, name in enumerate(_AVERAGES):
        ours, plain = (f"{covered[side, at]:.1%} ({widths[side, at]:.3f})" for side in range(2))
        yield f"{name:16} {ours}, plain {plain}, ratio {widths[0, at] / widths[1, at]:.2f}"
    sizes = zip(_COMPARED, (p < 0.05).mean(axis=0), strict=True)
    yield "size: " + ", ".join(f"{name} {size:.1%}" for name, size in sizes)


if __name__ == "__main__":
    for title, population in POPULATIONS.items():
        print(title, *study(population, int(sys.argv[1]) if sys.argv[1:] else SAMPLES), sep="\n  ")
