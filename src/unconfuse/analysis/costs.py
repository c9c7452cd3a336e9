"""From the costs that a user gives to the cost of a model."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.metrics.core import Prices
from unconfuse.metrics.query import Query
from unconfuse.tally.labels import Label, plain
from unconfuse.tally.spelling import Finder
from unconfuse.tally.view import Classes, View


class Costs(NamedTuple):
    """The price of a miss and a false alarm, or else of each (actual, predicted) pair."""

    miss: float = 0.0
    false_alarm: float = 0.0
    pairs: tuple[tuple[Label, Label, float], ...] = ()

    def priced(self, view: View, query: Query) -> tuple[View, Query]:
        """The view whose classes the costs speak of, and the query with their prices."""
        if (
            self.pairs
            and view.unfolded
            and view.unfolded.predicted
            and not self._covers(view.classes)
        ):
            view = view.unfolded
        return view, query._replace(parameters={"costs": self.prices(view.classes)})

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
        indices = {label: index for index, label in enumerate(classes.labels)}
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
            if actual in indices and predicted in indices:
                grid[indices[actual], indices[predicted]] = cost
        return Prices(grid)


def costs_of(options: Mapping[str, Any]) -> Costs | None:
    """From a report's checked options. `costs` maps (actual, predicted) to a cost."""
    if pairs := options["costs"]:
        return Costs(pairs=tuple((plain(a), plain(p), cost) for (a, p), cost in pairs.items()))
    return None if options["cost_fn"] is None else Costs(options["cost_fn"], options["cost_fp"])
