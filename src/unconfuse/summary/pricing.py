"""From the costs that a user gives to the cost of a model."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.inference.estimate import Confidence
from unconfuse.inference.intervals import intervals
from unconfuse.metrics.costs import Prices
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Table
from unconfuse.summary.model import Confusion, CostSummary
from unconfuse.tally.labels import Label, plain
from unconfuse.tally.spelling import Finder
from unconfuse.tally.table import PREDICTED
from unconfuse.tally.view import Classes, View


class Costs(NamedTuple):
    """The price of a miss and a false alarm, or else of each (actual, predicted) pair."""

    miss: float = 0.0
    false_alarm: float = 0.0
    pairs: tuple[tuple[Label, Label, float], ...] = ()

    def priced(self, view: View) -> tuple[View, Query]:
        """The view whose classes the costs speak of, and the query for its expected cost."""
        if (
            self.pairs
            and view.unfolded
            and view.unfolded.predicted
            and not self._covers(view.classes)
        ):
            view = view.unfolded
        return view, Query(lookup("expected_cost"), parameters={"costs": self.prices(view.classes)})

    def _covers(self, classes: Classes) -> bool:
        return all(len({pair[side] for pair in self.pairs}) <= 2 for side in (0, 1)) and {
            str(label) for label in classes.labels
        } == {str(pair[0]) for pair in self.pairs}

    def prices(self, classes: Classes) -> Prices:
        size = len(classes.labels)
        if not self.pairs:
            positive = classes.need_positive(f"{option('cost_fn')}")
            grid = np.zeros((2, 2))
            grid[positive, 1 - positive], grid[1 - positive, positive] = self.miss, self.false_alarm
            return Prices(grid)
        find = Finder(classes.labels, from_text=classes.from_text)
        places = {label: place for place, label in enumerate(classes.labels)}
        given = {(find(actual), find(predicted)): cost for actual, predicted, cost in self.pairs}
        for actual in classes.labels:
            for predicted in classes.labels:
                if actual != predicted and (actual, predicted) not in given:
                    raise InputError(
                        f"The costs have no price for answering {quoted(predicted)} when the "
                        f"actual class is {quoted(actual)}.",
                        f"Price every confusion among {listed(classes.labels)}.",
                    )
        grid = np.zeros((size, size))
        for (actual, predicted), cost in given.items():
            if actual in places and predicted in places:
                grid[places[actual], places[predicted]] = cost
        return Prices(grid)


def costs_of(cost_fn: float | None, cost_fp: float | None, costs: Any) -> Costs | None:
    """Users' keywords, checked. `costs` maps (actual, predicted) to a cost."""
    if costs is None and cost_fn is None and cost_fp is None:
        return None
    both = f"{option('cost_fn')} and {option('cost_fp')}"
    if costs is None:
        if cost_fn is None or cost_fp is None:
            raise InputError("One kind of error has a cost and the other none.", f"Pass {both}.")
        if not all(
            isinstance(one, Real) and 0 <= float(one) < math.inf for one in (cost_fn, cost_fp)
        ):
            raise InputError(
                f"{both} are {quoted(cost_fn)} and {quoted(cost_fp)}.",
                "Pass finite costs, 0 or more.",
            )
        return Costs(float(cost_fn), float(cost_fp))
    if cost_fn is not None or cost_fp is not None:
        raise InputError("Costs are given twice.", f"Pass {option('costs')}, or else {both}.")
    if not (isinstance(costs, Mapping) and costs and all(map(_is_price, costs.items()))):
        raise InputError(
            "costs must say which class is actual and which predicted, with a finite cost each.",
            "Pass a mapping such as {(actual, predicted): cost, ...}.",
        )
    return Costs(pairs=tuple((plain(a), plain(p), float(cost)) for (a, p), cost in costs.items()))


def _is_price(item: tuple[Any, Any]) -> bool:
    pair, cost = item
    is_pair = isinstance(pair, tuple) and len(pair) == 2
    return is_pair and isinstance(cost, Real) and math.isfinite(cost)


def summarise_costs(view: View, costs: Costs, confidence: Confidence, top: int) -> CostSummary:
    view, query = costs.priced(view)
    prices: Prices = query.parameters["costs"]
    matrix, table = view.matrix(), Table.of(view)
    actual, predicted = matrix.actual, matrix.predicted[PREDICTED]
    spent = prices.of(actual, predicted) * table.mass
    total, cases = float(spent.sum()), table.outcomes.positives
    with np.errstate(invalid="ignore", divide="ignore"):
        constant = cases @ prices.grid / table.n
        shares, parts = table.mass / cases[actual], spent / spent[spent > 0].sum()
    dearest = [
        Confusion(
            int(actual[cell]),
            int(predicted[cell]),
            int(matrix.measures.rows[cell]),
            float(shares[cell]),
            float(parts[cell]),
            float(spent[cell]),
        )
        for cell in np.lexsort((predicted, actual, -spent))[:top]
        if spent[cell] > 0
    ]
    best = int(constant.argmin())
    expected = intervals(view, [query], confidence)[0]
    return CostSummary(expected, total, view.classes, best, float(constant[best]), dearest)
