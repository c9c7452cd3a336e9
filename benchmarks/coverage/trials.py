"""Drawing many samples of one scenario, and counting the intervals that hold the truth."""

from typing import NamedTuple
from zlib import crc32

import numpy as np

from benchmarks.coverage.populations import CLUSTERS, DESIGNS, Sample

FLOOR = 0.9
RESAMPLES = 400


class Trial:
    """One family of figures in one population.

    A subclass has `keys`, each a kind and a name, and their `truths`. Its `draw` makes what a model
    says of a sample; `ours` gives estimates for some keys, and `resampled` every bootstrap figure.
    """

    two_classes_only = False
    many_classes_only = False
    groups = 1
    designs = DESIGNS

    def __init__(self, source, design):
        self.source, self.design = source, design

    @classmethod
    def suits(cls, source):
        return not (cls.many_classes_only if source.size == 2 else cls.two_classes_only)


class Coverage(NamedTuple):
    """Of one figure's intervals in one scenario. Samples with no interval are not counted."""

    samples: int
    given: int
    held: int
    width: float

    @classmethod
    def of(cls, ends, truth):
        ends = np.reshape(ends, (-1, 2))
        low, high = ends[~np.isnan(ends).any(axis=1)].T
        held = (low <= truth + 1e-12) & (truth - 1e-12 <= high)
        with np.errstate(invalid="ignore"):
            widths = np.sort(np.nan_to_num(high - low, nan=np.inf, posinf=np.inf))
        return cls(
            len(ends), len(low), int(held.sum()), widths[len(low) // 2] if len(low) else np.nan
        )

    @property
    def share(self):
        return self.held / self.given if self.given else np.nan

    @property
    def is_rare(self):
        """Whether the interval is so nearly always withheld that its coverage cannot be told."""
        return self.given <= 0.05 * self.samples

    @property
    def is_doubtful(self):
        """Whether it lies less than a standard error above the floor."""
        return not self.is_rare and self.share < FLOOR + np.sqrt(FLOOR * (1 - FLOOR) / self.given)


def run(trial, rows, samples, resampled=0, doublings=0):
    """Our coverage and the bootstrap's, by key.

    The figures whose coverage is in doubt get as many samples again, up to `doublings` times.
    """
    rng = np.random.default_rng(crc32(f"{type(trial).__name__} {trial.design} {rows}".encode()))
    clusters = CLUSTERS[rows] * trial.groups
    ours, theirs = ({key: [] for key in trial.keys} for _ in range(2))
    truths = dict(zip(trial.keys, trial.truths, strict=True))
    keys = list(trial.keys)
    for doubling in range(doublings + 1):
        for number in range(samples << max(doubling - 1, 0)):
            sample = Sample(trial.source, rows * trial.groups, clusters, trial.design, rng)
            drawn = trial.draw(sample)
            found = trial.ours(sample, drawn, keys)
            for key in keys:
                ours[key].append(found[key][1:3])
            if not doubling and number < resampled:
                ends = _percentiles(trial.resampled(sample, drawn, sample.resampled(RESAMPLES)))
                for key, pair in zip(keys, ends, strict=True):
                    theirs[key] += [pair] if found[key].method else []
        keys = [key for key in keys if Coverage.of(ours[key], truths[key]).is_doubtful]
        if not keys:
            break
    return {
        key: (Coverage.of(ours[key], truth), Coverage.of(theirs[key], truth))
        for key, truth in truths.items()
    }


def _percentiles(figures):
    """Of the resamples in which each figure is defined."""
    ordered, count = np.sort(figures), np.count_nonzero(~np.isnan(figures), axis=1)
    ranks = np.rint(np.outer(count - 1, [0.025, 0.975])).astype(int)
    return np.take_along_axis(ordered, ranks, axis=1)
