"""The features of a view, each as a few bins and the conditions that can be set on them."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from unconfuse.analysis.words import group_title
from unconfuse.errors import joined
from unconfuse.tally.arrays import Array, Bools, Floats, Ints, sum_by
from unconfuse.tally.labels import Label, in_order
from unconfuse.tally.ranges import FEATURE, as_numbers, is_named_as_code, ranged
from unconfuse.tally.tally import Key, detail_key
from unconfuse.tally.view import View

#: Of a feature with more values than this, only the commonest are searched.
MOST_VALUES = 200
_MOST_ORDERED = 12
#: Among a few numbers, which may be codes, the part of the search that runs of them get.
_FOR_RUNS = 0.15

#: The first bin of a condition, and the one after its last.
Run = tuple[int, int]


class Condition(NamedTuple):
    """A feature has one of some `values`, or else lies from `low` to just under `high`.

    Among the values None is missing, and an end that is None is open.
    """

    feature: str
    values: tuple[Label, ...] | None = None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.values is None:
            if self.high is None:
                return f"{self.feature} >= {self.low:.15g}"
            start = "" if self.low is None else f"{self.low:.15g} <= "
            return f"{start}{self.feature} < {self.high:.15g}"
        if self.values == (None,):
            return f"{self.feature} is missing"
        titles = [group_title([value]) for value in self.values]
        said = joined(titles, "or") if len(titles) < 4 else f"{titles[0]} to {titles[-1]}"
        return f"{self.feature} {'is' if said.startswith(tuple('<=>≤≥')) else '='} {said}"


class Feature:
    """Its first bins may be in order. Values too rare to be a slice share a last bin."""

    def __init__(self, view: View, detail: str, fewest_rows: int) -> None:
        self.name, name = detail.removeprefix(FEATURE), detail_key(detail)
        # Ranges are chosen from the rows that are judged.
        tally = view.tally._replace(measures=view.measures)
        own = view.details[detail]._replace(order=view.tally.keys[name].order)
        key, self._edges = ranged(name, own, tally)
        self._counted = own
        rows = sum_by(key.codes, view.measures.rows, len(key.labels))
        ordered = key.labels[: len(self._edges) - 1] if self._edges else _in_rank(name, key)
        common = np.argsort(-rows, kind="stable")[:MOST_VALUES]
        others = {key.labels[code] for code in common[rows[common] >= fewest_rows].tolist()}
        self._labels = [*ordered, *in_order(others - {None, *ordered})[0], *(others & {None})]
        indices = {label: index for index, label in enumerate(self._labels)}
        moves = np.array([indices.get(label, len(indices)) for label in key.labels], np.uint8)
        self.size = max(int(moves.max()) + 1, len(indices))
        #: The bin of each cell.
        self.bins: Array = moves.take(key.codes)
        self.varies = bool(np.count_nonzero(np.bincount(moves, rows)) > 1)

        every, last = len(ordered), len(self._labels)
        singles = [(index, index + 1) for index in range(last)]
        longer = [run for run in combinations(range(every + 1), 2) if 1 < run[1] - run[0] < every]
        tails = [run for run in longer if run[0] == 0 or run[1] == every]
        #: The conditions, of which the first `basic` are single bins or reach an end.
        self.runs: list[Run] = [*singles, *tails, *(run for run in longer if run not in tails)]
        self.basic = len(singles) + len(tails)
        weights = np.ones(len(self.runs))
        if self._edges:
            weights[last : self.basic] = 3
        elif longer:
            weights[last:] = _FOR_RUNS * last / len(longer)
        #: Each condition's part of the feature's allowance for chance.
        self.weights: Floats = weights / weights.sum()
        ends: Ints = np.array(self.runs, np.int64).reshape(-1, 2)
        bins = np.arange(self.size)[:, None]
        #: Bins by conditions: 1 where the condition holds.
        self.holds: Floats = ((ends[:, 0] <= bins) & (bins < ends[:, 1])).astype(float)

    def cells(self, run: Run) -> Bools:
        """Which cells meet a condition."""
        return (self.bins >= run[0]) & (self.bins < run[1])

    def as_counted(self, values: Sequence[Label]) -> list[Label]:
        """The labels, as they came, that stand for some values."""
        cells = np.isin(self.bins, list(map(self._labels.index, values)))
        return list(self._counted.take(cells).labels)

    def condition(self, run: Run) -> Condition:
        """A run of bins in the user's own terms."""
        start, stop = run
        if stop < len(self._edges):
            return Condition(self.name, None, self._edges[start], self._edges[stop])
        return Condition(self.name, tuple(self._labels[start:stop]))


def _in_rank(name: str, key: Key) -> Sequence[Label]:
    """The values in their order, if they are a few numbers or ordered categories."""
    present = set(key.labels) - {None}
    if len(present) > _MOST_ORDERED or is_named_as_code(name):
        return ()
    if key.order and present <= set(key.order):
        return [label for label in key.order if label in present]
    return () if np.isnan(as_numbers(present, from_text=False)).any() else in_order(present)[0]


def features_of(view: View, fewest_rows: int) -> list[Feature]:
    """Every feature that the view carries, in the order of its columns."""
    return [Feature(view, name, fewest_rows) for name in view.details if name.startswith(FEATURE)]
