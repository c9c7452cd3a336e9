"""What must hold for every metric in the registry."""

import itertools
import tracemalloc
from functools import cache

import numpy as np
import pytest
from metrics.tables import (
    close,
    every_metric,
    figures,
    from_grid,
    random_rows,
    table_of,
    tally_of,
)

from unconfuse.errors import InputError
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import matrix_metrics
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.tally.adding import merge
from unconfuse.tally.tally import MAX_ROWS
from unconfuse.tally.viewing import view

pytestmark = pytest.mark.filterwarnings("error")

GRIDS = [
    [[50, 10], [5, 100]],
    [[30, 4, 2], [5, 17, 3], [1, 7, 11]],
    [[9, 0, 0, 1], [3, 0, 0, 0], [0, 0, 0, 0], [2, 0, 4, 6]],
    [[6, 1, 0, 2], [0, 7, 3, 0], [1, 1, 5, 4]],
    [[0, 3], [2, 0]],
    [[7, 0], [0, 0]],
    [[4, 0, 0], [3, 0, 0], [2, 0, 0]],
]


def same(got, expected, tolerance=1e-10):
    np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance)


@cache
def samples():
    """Rows with and without weights, beside their table."""
    found = []
    for seed in range(6):
        actual, predicted = random_rows(seed)
        weights = np.random.default_rng(seed).uniform(0.1, 3, len(actual)) if seed % 2 else None
        found.append((actual, predicted, weights, table_of(actual, predicted, weights=weights)))
    return found


@cache
def every_small_table(classes, most):
    """Each filling of the cells, no answer among them, lies along a further axis."""
    table = from_grid(np.ones((classes, classes + 1), int))
    fillings = np.array(list(itertools.product(range(most + 1), repeat=len(table.weight)))).T
    return table.with_weight(np.ascontiguousarray(fillings[:, 1:]))


@every_metric
def test_row_order_does_not_matter(metric):
    for actual, predicted, weights, table in samples():
        order = np.random.default_rng(0).permutation(len(actual))
        weights = None if weights is None else weights[order]
        shuffled = table_of(actual[order], predicted[order], weights=weights)
        same(figures(metric, shuffled), figures(metric, table), 0 if weights is None else 1e-10)


@every_metric
def test_batches_add_up(metric):
    for actual, predicted, weights, table in samples():
        batches = [
            tally_of(
                actual[rows], predicted[rows], weights=None if weights is None else weights[rows]
            )
            for rows in np.array_split(np.argsort(-actual), 3)
        ]
        merged = SparseTable.of(view(merge(batches)))
        same(figures(metric, merged), figures(metric, table), 0 if weights is None else 1e-10)


@every_metric
def test_names_of_classes_do_not_matter(metric):
    for actual, predicted, weights, table in samples():
        # An ordinal metric may see its scale moved and turned round, and no more.
        names = 40 - np.arange(8) if metric.ordinal else np.array(list("qbxekamz"))
        renamed = table_of(names[actual], names[predicted], weights=weights)
        labels = names[list(table.classes.labels)].tolist()
        same(figures(metric, renamed, labels), figures(metric, table))


@every_metric
def test_only_ordinal_metrics_refuse_an_alphabetical_order(metric):
    table = table_of(["low", "mid", "high", "mid"], ["mid", "mid", "high", "low"])
    if metric.ordinal:
        with pytest.raises(InputError, match="ordered classes"):
            Query(metric).on(table)
    else:
        assert np.shape(Query(metric).on(table)) == ((3,) if metric.scope == "class" else ())


@every_metric
def test_classes_without_rows_change_nothing(metric):
    for actual, predicted, weights, table in samples():
        padded = table_of(actual, predicted, weights=weights, labels=range(-2, 11))
        same(figures(metric, padded, table.classes.labels), figures(metric, table))


@every_metric
def test_a_count_stands_for_that_many_rows(metric):
    actual, predicted = random_rows(1, rows=40)
    counts = np.random.default_rng(1).integers(1, 5, 40)
    repeated = table_of(actual.repeat(counts), predicted.repeat(counts))
    same(figures(metric, table_of(actual, predicted, counts=counts)), figures(metric, repeated), 0)


@every_metric
def test_scale_free_is_true_exactly_where_scaling_changes_nothing(metric):
    unchanged = []
    for grid in map(np.array, GRIDS):
        plain = figures(metric, from_grid(grid))
        for factor in (7, 4_000_000_000, MAX_ROWS // int(grid.sum())):
            scaled = figures(metric, from_grid(grid * factor))
            unchanged.append(scaled == close(plain))
            assert (np.isfinite(scaled) == np.isfinite(plain)).all()
    assert all(unchanged) == metric.scale_free


@every_metric
def test_weights_never_pass_for_a_sample_size(metric):
    """Equal weights leave a figure alone, or scale it as a count, or make it undefined."""
    for actual, predicted, _, _ in samples():
        plain = figures(metric, table_of(actual, predicted))
        for weight in (1e-30, 0.1, 1e30):
            weighted = table_of(actual, predicted, weights=np.full(len(actual), weight))
            values = figures(metric, weighted) / (1 if metric.scale_free else weight)
            same(values, np.nan if metric.needs_rows else plain, 1e-7)


@every_metric
def test_values_lie_within_the_bounds(metric):
    low, high = metric.bounds
    lopsided = every_small_table(3, 1)
    sizes = 10 ** np.random.default_rng(0).integers(0, 18, lopsided.weight.shape)
    for table in (every_small_table(2, 3), lopsided, lopsided.with_weight(lopsided.weight * sizes)):
        values = figures(metric, table)
        defined = values[~np.isnan(values)]
        assert low - 1e-12 <= defined.min() <= defined.max() <= high + 1e-12


@every_metric
def test_further_axes_equal_one_table_at_a_time(metric):
    random = np.random.default_rng(2)
    for grid in GRIDS:
        table = from_grid(grid)
        shape = (len(table.weight), 2, 3)
        for mass in (random.integers(0, 4, shape), random.gamma(2, 5, shape)):
            together = figures(metric, table.with_weight(mass))
            for place in np.ndindex(2, 3):
                alone = figures(metric, table.with_weight(mass[:, *place]))
                same(together[:, *place], alone, 1e-7)


@every_metric
def test_all_classes_at_once_equal_one_at_a_time(metric):
    for table in map(from_grid, GRIDS):
        same(Query(metric).of_class(table.outcomes), figures(metric, table)[: table.size])


@every_metric
def test_cells_without_rows_change_nothing(metric):
    full = from_grid(np.ones((4, 5), int))
    grid = np.pad(GRIDS[2], [(0, 0), (0, 1)])
    sparse = from_grid(grid)
    dense = SparseTable(
        full.classes, full.actual, full.predicted, grid[full.actual, full.predicted]
    )
    same(figures(metric, dense), figures(metric, sparse))


@every_metric
def test_a_vanishing_cell_is_as_good_as_none(metric):
    """Draws under a small prior hold the smallest floats there are."""
    table = from_grid([[30, 4, 2], [5, 17, 3], [1, 7, 11]])
    none, tiny = (
        table.with_weight(np.where(table.weight == 1, x, table.weight)) for x in (0.0, 5e-324)
    )
    same(figures(metric, tiny), figures(metric, none))


@every_metric
def test_no_model_beats_a_perfect_one(metric):
    if metric.better is None:
        assert metric.worst is None
        return
    sign = 1 if metric.better == "higher" else -1
    table = every_small_table(2, 3)
    table = table.with_weight(table.weight[:, table.counts.positives.all(axis=0)])
    perfect = table.along(table.actual == table.predicted) * table.counts.positives[table.actual]
    best, values = (figures(metric, one) for one in (table.with_weight(perfect), table))
    assert not (sign * values > sign * best + 1e-12).any()
    assert (sign * values < sign * best).any()


@every_metric
@pytest.mark.parametrize("grid", [[[50, 10], [5, 100]], [[30, 4, 2], [5, 20, 3], [1, 7, 20]]])
def test_withholding_a_tenth_of_the_right_answers_does_not_help(metric, grid):
    silent = np.diag(grid) // 10
    withheld = figures(metric, from_grid(np.column_stack([grid - np.diag(silent), silent])))
    assert np.isfinite(withheld).all()
    if metric.better:
        sign = 1 if metric.better == "higher" else -1
        assert sign * withheld[-1] <= sign * figures(metric, from_grid(grid))[-1]


@every_metric
def test_a_metric_that_can_be_undefined_says_when(metric):
    nothing = Outcomes(*np.zeros((4, 1)))
    values = [figures(metric, every_small_table(2, 3)), Query(metric).of_class(nothing)]
    assert any(np.isnan(one).any() for one in values) == ("Undefined" in metric.notes)


@every_metric
def test_it_is_described(metric):
    notes = metric.notes
    assert "?" in notes["Question"]
    assert notes["Formula"]
    assert notes["Misleads"].endswith(".")
    assert "Source" in notes or ".catalogue." not in metric.formula.__module__


def test_nothing_is_quadratic_in_the_classes():
    actual = np.arange(100_000).repeat(2)
    predicted = np.where(np.arange(200_000) % 2, actual, actual[::-1])
    table = table_of(actual, predicted)
    tracemalloc.start()
    try:
        for metric in matrix_metrics():
            assert np.isfinite(Query(metric).on(table)).all(), metric.name
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 60e6
