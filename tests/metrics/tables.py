"""Tables from rows or grids, and figures from tables."""

import numpy as np
import pytest

from unconfuse.count.arrays.rows import count_rows
from unconfuse.count.request import Request
from unconfuse.metrics.query import AVERAGES, Query, ask
from unconfuse.metrics.registry import matrix_metrics
from unconfuse.metrics.table import SparseTable
from unconfuse.tally.declared import declare
from unconfuse.tally.tally import ACTUAL, PREDICTED
from unconfuse.tally.viewing import view

every_metric = pytest.mark.parametrize("metric", matrix_metrics(), ids=lambda metric: metric.name)


def tally_of(actual, predicted, counts=None, weights=None, **declared):
    keys = {ACTUAL: actual, PREDICTED: predicted}
    return count_rows(Request(keys, {}, counts, weights, declare(**declared)))


def table_of(actual, predicted, **options):
    return SparseTable.of(view(tally_of(actual, predicted, **options)))


def from_grid(grid, **options):
    """Actual is on the rows. A column after the last class holds the rows with no answer."""
    grid = np.asarray(grid)
    actual, predicted = grid.nonzero()
    answers = [None if one == len(grid) else one for one in predicted.tolist()]
    options = {"labels": range(len(grid)), "missing": "wrong", **options}
    return table_of(actual, answers, counts=grid[actual, predicted], **options)


def from_counts(tp, fn, fp, tn):
    return from_grid([[tn, fp], [fn, tp]])


def random_rows(seed, classes=None, rows=None):
    """Labels from 0 up, with uneven class sizes and an accuracy that varies with the seed."""
    random = np.random.default_rng(seed)
    classes = classes or int(random.integers(2, 8))
    rows = rows or int(random.choice([8, 30, 300]))
    actual, guesses = (
        random.choice(classes, rows, p=random.dirichlet(np.full(classes, 2))) for _ in range(2)
    )
    return actual, np.where(random.random(rows) < random.random(), actual, guesses)


def figure(table, name, label=None, average=None, **parameters):
    return float(
        ask(table.classes, Query.parse(name)._replace(parameters=parameters), label, average).on(
            table
        )
    )


def per_class(table, name, **parameters):
    return [figure(table, name, label, **parameters) for label in table.classes.labels]


def figures(metric, table, labels=None):
    """All that can be asked of a metric: each class's value, then the averages or the whole."""
    places = range(table.size) if labels is None else map(table.classes.index_of, labels)
    queries = [Query(metric, place) for place in places]
    if metric.scope == "overall":
        queries.append(Query(metric))
    elif metric.worst is not None:
        queries += [Query(metric, average=average) for average in AVERAGES]
    return np.array([query.on(table) for query in queries])


def close(expected, tolerance=1e-10):
    return pytest.approx(expected, rel=tolerance, abs=tolerance, nan_ok=True)
