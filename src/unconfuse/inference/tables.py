"""Draws of a whole table, or of two models' tables on the same rows, and intervals from them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unconfuse.inference import draws
from unconfuse.inference.averages import SMALL_CLASSES, Support, averager
from unconfuse.inference.distributions import normal_critical
from unconfuse.inference.ends import drawn_ends
from unconfuse.inference.estimate import Estimate
from unconfuse.inference.reasons import within, without
from unconfuse.inference.traits import OF_THE_SAMPLE, average_fault, is_of_the_sample, is_sturdy
from unconfuse.metrics.query import Query
from unconfuse.metrics.table import Table
from unconfuse.tally.arrays import Bools, Codes, Floats, Ints, combine, distinct, sum_by
from unconfuse.tally.view import Classes, View

ONE_CLASS = "only one class has rows"
SPARSE = "it depends on every cell, and too many of them have too few rows"
_LEAST_IN_CLASS, _LEAST_A_CELL = 5, 10
_MOST_CLASSES_IN_FULL = 12


class Figure(NamedTuple):
    """A value that is to get an interval."""

    query: Query
    value: float
    support: Support | None = None

    @property
    def is_drawn_whole(self) -> bool:
        """Whether the draws are of this very figure, not of a part of its classes."""
        return self.support is None or self.support.is_whole


class Cells:
    """The cells of one model or the joint cells of two, with those that the prior adds."""

    def __init__(self, view: View, models: Sequence[str]) -> None:
        self.view = view = view.summed(models, clusters=True)
        self.present = view.present()
        self.classes = int(np.count_nonzero(self.present))
        seen = [view.actual, *view.predicted.values()]
        added, rows = _prior(self.present.nonzero()[0], len(models))
        columns = [np.concatenate(pair) for pair in zip(seen, added, strict=True)]
        if len(models) == 2:
            # Each cell needs its mirror image, for rows to be swapped into.
            images = seen[0], seen[2], seen[1]
            columns = [np.concatenate(pair) for pair in zip(columns, images, strict=True)]
        cell, holders = distinct(*combine(columns, [view.size + 1] * len(columns)))
        self.actual, *self.predicted = (column[holders] for column in columns)
        #: The cell of each of the view's.
        self.cell = cell[: len(view.actual)]
        self.mass = sum_by(self.cell, view.measures.mass.astype(float), len(holders))
        self.urn = draws.filled_urn(
            self.cell,
            view.measures,
            view.cluster and view.cluster.codes,
            sum_by(cell[len(view.actual) :][: len(rows)], rows, len(holders)),
            self.actual,
        )

    @cached_property
    def mirror(self) -> Ints:
        """For each joint cell, the one in which the two models' answers have changed places."""
        first, second = self.predicted
        return np.lexsort([first, second, self.actual])

    def obstacle(self, figure: Figure) -> str | None:
        """Why draws can say nothing of a figure."""
        metric = figure.query.metric
        if is_of_the_sample(metric):
            return OF_THE_SAMPLE
        if self.classes < 2:
            return ONE_CLASS
        if self.urn.has_few_clusters:
            return draws.FEW_CLUSTERS
        if self.classes > 2 and (fault := average_fault(figure.query)):
            return fault
        if figure.support:
            return None if figure.support.is_enough else SMALL_CLASSES
        return None if is_sturdy(metric) or metric.scope == "class" or self._is_full else SPARSE

    @cached_property
    def _is_full(self) -> bool:
        """Whether figures that depend on every cell, as entropies do, are nearly unbiased."""
        view = self.view
        rows = sum_by(view.actual, view.measures.rows, view.size)[self.present]
        enough = rows.min() >= _LEAST_IN_CLASS and view.n >= _LEAST_A_CELL * self.classes**2
        return self.classes == 2 or bool(enough)

    def drawn(self) -> Iterator[Floats]:
        """Blocks of masses, each draw with the sample's total."""
        total = self.mass.sum()
        for mass in self.urn.masses(self.urn.draws, self.view.size):
            mass *= total / np.add.reduce(mass)
            yield mass


class Judge:
    """Evaluates figures on masses of some cells, leaving out the empty classes where it can."""

    def __init__(self, seen: Table, actual: Codes, predicted: Codes, present: Bools) -> None:
        self.classes, self.joins = seen.classes, seen.joins
        self.cell, holders = distinct(*combine([actual, predicted], [seen.size + 1] * 2))
        self.actual, self.predicted = actual[holders], predicted[holders]
        self.merges = not np.array_equal(holders, np.arange(len(actual)))
        self.present = present

    def __call__(self, figures: Sequence[Figure], mass: Floats) -> Floats:
        """Figures by draws."""
        results = np.empty((len(figures), *mass.shape[1:]))
        if mass.shape[1:] == (1,):
            # Sums are quicker without an axis of draws.
            mass = mass[:, 0]
        if self.merges:
            mass = sum_by(self.cell, mass, len(self.actual))
        table = narrow = Table(self.classes, self.actual, self.predicted, mass, self.joins)
        if self._narrowed:
            narrow = Table(*self._narrowed, mass, self.joins[self.present])
        averaged = averager(narrow.outcomes)
        for at, (query, _, support) in enumerate(figures):
            if support:
                results[at] = averaged(support.query, support.known[self.present])
            else:
                results[at] = query.on(table if _needs_every_class(query) else narrow)
        return results

    @cached_property
    def _narrowed(self) -> tuple[Classes, Codes, Codes] | None:
        if self.present.all():
            return None
        kept = self.present.nonzero()[0]
        codes = np.append(self.present.cumsum() - 1, len(kept))
        classes = self.classes._replace(
            labels=tuple(self.classes.labels[place] for place in kept.tolist()),
            positive=None,
            aside=tuple(int(codes[place]) for place in self.classes.aside if self.present[place]),
        )
        return classes, codes[self.actual], codes[self.predicted]


def _needs_every_class(query: Query) -> bool:
    """Whether it names a class, or may do so through prices, an order or other parameters."""
    named = query.place is not None or (bool(query.parameters) and not query.average)
    return named or query.metric.ordinal


def on_blocks(evaluate: Callable[[Floats], Floats], masses: Iterable[Floats]) -> Floats:
    return np.concatenate([evaluate(mass) for mass in masses], axis=1)


def drawn_intervals(
    cells: Cells,
    figures: Sequence[Figure],
    evaluate: Callable[[Sequence[Figure], Floats], Floats],
    level: float,
) -> list[Estimate]:
    """`evaluate` gives figures by draws. With two models' cells, the figures are differences."""
    obstacles = [cells.obstacle(one) for one in figures]
    able = [one for one, obstacle in zip(figures, obstacles, strict=True) if not obstacle]
    found: Iterator[tuple[float, float, float]] = iter(())
    if able:
        centres = np.array([one.value for one in able])
        if partial := [at for at, one in enumerate(able) if not one.is_drawn_whole]:
            centres[partial] = evaluate([able[at] for at in partial], cells.mass)
        drawn = on_blocks(lambda mass: evaluate(able, mass), cells.drawn())
        sturdy = np.array([is_sturdy(one.query.metric) for one in able])
        averaged = np.array([one.support is not None and cells.classes > 2 for one in able])
        low, high = drawn_ends(centres, drawn, cells.urn.tail(level), sturdy, averaged)
        found = zip(centres.tolist(), low.tolist(), high.tolist(), strict=True)

    def finished(figure: Figure, centre: float, low: float, high: float) -> Estimate:
        least, most = figure.query.metric.bounds
        bounds = (least, most) if len(cells.predicted) == 1 else (least - most, most - least)
        if figure.support:
            low, high = figure.support.widened(centre, low, high, normal_critical(level), bounds)
        return within(figure.value, low, high, draws.METHOD, bounds)

    return [
        without(figure.value, obstacle) if obstacle else finished(figure, *next(found))
        for figure, obstacle in zip(figures, obstacles, strict=True)
    ]


def _prior(classes: Ints, models: int) -> tuple[list[Ints], Floats]:
    """Cells, and their rows: one right row in all, and one that each model alone gets wrong.

    Past a few classes, each class's wrong part lies in one cell instead of being spread.
    """
    count = len(classes)
    shifts = np.arange(1, count) if count <= _MOST_CLASSES_IN_FULL else np.array([count // 2])
    right = np.tile(classes, len(shifts))
    wrong = classes[(np.arange(count) + shifts[:, None]).ravel() % count]
    columns = [
        np.concatenate(
            [classes, *(wrong if erring == column else right for erring in range(models))]
        )
        for column in range(-1, models)
    ]
    rows = np.full(len(columns[0]), 1 / max(len(right), 1))
    rows[:count] = 1 / count
    return columns, rows
