"""Counting in DuckDB gives what counting arrays gives."""

from collections import Counter

import duckdb
import numpy as np
import pytest

from unconfuse import InputError
from unconfuse.count.arrays.rows import count_rows
from unconfuse.count.engines.sql import FileRules, count_relation
from unconfuse.count.grid import grid_of
from unconfuse.count.request import Request
from unconfuse.tally.declared import Declared

GRIDS = [None, 2, 11, 101, 1001, [0.5], [-3, 0.1, 0.3, 0.7, 2]]


def measures_by_cell(tally):
    found = Counter()
    labels = [[str(key.labels[code]) for code in key.codes] for key in tally.keys.values()]
    for at, cell in enumerate(zip(*labels, map(str, tally.scores["score"] + 0.0), strict=True)):
        for name, measure in tally.measures._asdict().items():
            found[*cell, name] += measure[at]
    return found


@pytest.mark.parametrize("rules", [None, FileRules(str), FileRules(str, scattered=True)])
@pytest.mark.parametrize("lower", [(), ("score",)])
@pytest.mark.parametrize("grid", GRIDS, ids=str)
def test_the_same_tally_as_from_arrays(grid, lower, rules):
    rng = np.random.default_rng(0)
    edges = np.arange(101) / 100
    score = np.concatenate(
        [edges, np.nextafter(edges, 2), np.nextafter(edges, -2), [np.nan, np.inf, -np.inf, -3, 7]]
    )
    columns = [
        rng.integers(0, 3, len(score)),
        score,
        rng.integers(0, 4, len(score)),
        rng.integers(0, 9, len(score)) / 4,
    ]
    rows = ", ".join(f"({a}, '{s}'::DOUBLE, {n}, {w})" for a, s, n, w in zip(*columns, strict=True))
    relation = duckdb.sql(f'FROM (VALUES {rows}) t(a, "s ""x""", counts, w)')
    declared = Declared(grid=grid_of(grid), lower_is_positive=lower)

    def request(actual, score, counts, weights):
        return Request({"actual": actual}, {"score": score}, counts, weights, declared)

    counted = count_relation(relation, request(*relation.columns), rules)
    assert measures_by_cell(counted) == measures_by_cell(count_rows(request(*columns)))


def test_counts_are_exact_up_to_64_bits():
    def total(*counts):
        rows = ", ".join(f"(1, {count})" for count in counts)
        relation = duckdb.sql(f"FROM (VALUES {rows}) t(a, n)")
        return count_relation(relation, Request({"actual": "a"}, counts="n")).measures.rows.tolist()

    assert total(1 << 62, (1 << 62) - 1) == [(1 << 63) - 1]
    with pytest.raises(InputError, match="64 bits"):
        total(1 << 62, 1 << 62)


def test_integer_scores_that_floats_would_tie_are_refused():
    relation = duckdb.sql(f"FROM (VALUES (1, 5), (0, {(1 << 53) + 1})) t(a, s)")
    with pytest.raises(InputError, match=r"2\*\*53.*at position 1"):
        count_relation(relation, Request({"actual": "a"}, {"score": "s"}))


def test_an_enum_keeps_its_order():
    relation = duckdb.sql("SELECT 'high'::ENUM('low', 'mid', 'high') AS a")
    key = count_relation(relation, Request({"actual": "a"})).keys["actual"]
    assert (key.labels, key.order) == (["high"], ("low", "mid", "high"))
