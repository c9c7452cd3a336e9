"""One suite over every kind of frame. Each must give the tally of the same rows as arrays."""

from collections import Counter
from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from engines.tallies import assert_same, cells

from unconfuse.count.engines.limits import MAX_SCORES
from unconfuse.count.frames import count_request
from unconfuse.count.grid import grid_of
from unconfuse.count.request import Request
from unconfuse.errors import InputError
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import MAX_LABELS

NAN, INF = float("nan"), float("inf")
MATRIX = {"actual": "a", "predicted": "p"}
random = np.random.default_rng(8)
ROWS = {
    "a": random.integers(-2, 3, 600),
    "p": random.integers(-2, 4, 600).astype(np.int8),
    "q": random.integers(-2, 3, 600),
    "site": random.choice(["north", "south", "Öst 東", ""], 600),
    "patient": random.integers(0, 40, 600) + 2**62,
    "s": random.random(600).round(2),
    "t": random.normal(size=600).astype(np.float32),
    "w": random.random(600).astype(np.float32),
    "n": random.integers(0, 4, 600),
}


def check(source, columns, request):
    tally = count_request(request, source(columns))
    assert_same(tally, count_request(request, columns))
    return tally


def test_matrix_is_a_plain_count_of_pairs(source):
    tally = count_request(Request(MATRIX), source(ROWS))
    pairs = Counter(zip(ROWS["a"].tolist(), ROWS["p"].tolist(), strict=True))
    assert cells(tally) == {pair: [rows] for pair, rows in pairs.items()}
    assert tally.origin.columns == (("actual", "a"), ("predicted", "p"))


REQUESTS = {
    "groups and clusters": Request(MATRIX | {"group:site": "site", "cluster": "patient"}),
    "one column twice": Request(MATRIX | {"group:a": "a"}, weights="n", counts="n"),
    "models": Request({"actual": "a", "model:old": "p", "model:new": "q"}),
    "weights": Request(MATRIX, weights="w"),
    "counts and weights": Request(MATRIX, counts="n", weights="w"),
    "sweep": Request({"actual": "a"}, {"score": "s"}, weights="w"),
    "two scores": Request({"actual": "a"}, {"model:s": "t", "model:n": "n"}),
    "class scores": Request(
        {"actual": "a"}, {"class_scores": ["s", "t"]}, declared=Declared(score_classes=(0, 1))
    ),
}


@pytest.mark.parametrize("name", REQUESTS)
def test_every_shape_of_request(source, name):
    check(source, ROWS, REQUESTS[name])


def test_nulls_and_nan_are_missing(source):
    columns = {
        "a": [1.0, NAN, None, 0.0, -0.0, 1.0],
        "p": [2**62 + 1, 2**62, None, None, 1, 1],
        "g": ["x", None, "NA", "x", None, ""],
        "s": [0.5, NAN, None, INF, -INF, 0.5],
    }
    tally = check(source, columns, Request(MATRIX | {"group:g": "g"}, {"score": "s"}))
    assert set(tally.keys["actual"].labels) == {0, 1, None}


def test_labels_keep_their_types(source):
    columns = {
        "a": [True, False, None],
        "p": [date(2026, 1, 1), date(2026, 1, 2), None],
        "q": [Decimal("0.1"), Decimal("2.5"), None],
        "f": np.array([0.1, 0.1, 2], np.float32),
    }
    check(source, columns, Request(MATRIX | {"group:q": "q", "group:f": "f"}))


def test_odd_column_names(source):
    names = ["true.label", 'a `b` "c"', "^a.*$", "*", "rows", "count", "é; DROP TABLE t"]
    columns = dict(zip(names, (ROWS[name] for name in "apqnwsa"), strict=True))
    keys = dict(zip(["actual", "predicted", "group:1", "group:2"], names, strict=False))
    check(source, columns, Request(keys, {"score": "count"}, "*", "rows"))


def test_counts_past_32_and_53_bits(source):
    columns = {"a": [0, 0, 1, 1], "p": [0, 0, 1, 1], "n": [2**31 - 1, 2**31 + 5, 2**61 + 1, 2**60]}
    tally = count_request(Request(MATRIX, counts="n"), source(columns))
    assert cells(tally) == {(0, 0): [2**32 + 4], (1, 1): [3 * 2**60 + 1]}


def test_counts_past_64_bits_are_refused(source):
    frame = source({"a": [0] * 5, "p": [0] * 5, "n": [2**62] * 5})
    with pytest.raises(InputError, match="64 bits"):
        count_request(Request(MATRIX, counts="n"), frame)


@pytest.mark.parametrize(
    ("part", "bad"),
    [("weights", -0.5), ("weights", NAN), ("weights", None), ("counts", 1.5), ("counts", -1)],
)
def test_bad_weights_and_counts(source, part, bad):
    frame = source({"a": [0, 1, 1, 0], "p": [0, 1, 0, 0], "x": [1, 2, bad, 1]})
    with pytest.raises(InputError, match=r"column 'x' must .* 1 is not"):
        count_request(Request(MATRIX, **{part: "x"}), frame)


def test_scores_must_be_numbers(source):
    with pytest.raises(InputError, match=r"column 'site' must .*number"):
        count_request(Request({"actual": "a"}, {"score": "site"}), source(ROWS))


def test_a_list_is_no_label(source):
    with pytest.raises(InputError, match="several values"):
        count_request(Request(MATRIX), source({"a": [[1], [1, 2], [3]], "p": [1, 2, 3]}))


def test_no_rows(source):
    empty = {name: values[:0] for name, values in ROWS.items()}
    tally = count_request(Request(MATRIX, {"score": "s"}, weights="w"), source(empty))
    assert cells(tally) == {}


@pytest.mark.parametrize("thresholds", [50, [-3.5, 0.1, 0.3, 0.7, 1e9]], ids=["even", "listed"])
def test_grid_is_exact_at_and_beside_each_threshold(source, thresholds):
    grid = np.array(grid_of(thresholds))
    near = [grid, np.nextafter(grid, INF), np.nextafter(grid, -INF), grid.astype(np.float32)]
    scores = np.concatenate([*near, random.normal(size=300), [NAN, INF, -INF, -0.0, 1e-300]])
    columns = {"a": [0] * (len(scores) + 1), "s": [*scores.tolist(), None]}
    declared = Declared(grid=tuple(grid.tolist()), lower_is_positive=("model:low",))
    request = Request({"actual": "a"}, {"model:high": "s", "model:low": "s"}, declared=declared)
    tally = check(source, columns, request)
    rows, high, low = tally.measures.rows, *tally.scores.values()
    for threshold in grid:
        assert rows[high >= threshold].sum() == (scores >= threshold).sum()
        assert rows[low <= threshold].sum() == (scores <= threshold).sum()


def test_an_unknown_column_lists_the_columns(source):
    with pytest.raises(InputError, match=r"no column 'sight'.*mean 'site'.*'patient'"):
        count_request(Request({"actual": "a", "predicted": "sight"}), source(ROWS))


def test_values_cannot_join_a_lazy_frame(lazy_source):
    with pytest.raises(InputError, match="Add them to the frame"):
        count_request(Request({"actual": "a", "predicted": ROWS["p"]}), lazy_source(ROWS))


def test_too_many_scores_offer_a_grid(lazy_source):
    length = MAX_SCORES + 1000
    frame = lazy_source({"a": np.arange(length) % 2, "s": np.arange(length) / length})
    with pytest.raises(InputError, match=r"1,000,000.*thresholds="):
        count_request(Request({"actual": "a"}, {"score": "s"}), frame)
    scores = {"model:one": "s", "model:two": "s"}
    gridded = Request({"actual": "a"}, scores, declared=Declared(grid=grid_of(3)))
    quarter = [length // 4]
    assert cells(count_request(gridded, frame)) == {
        (label, step, step): quarter for label in (0, 1) for step in (0.0, 0.5)
    }


def test_ids_are_no_labels(lazy_source):
    ids = np.arange(MAX_LABELS + 1000)
    with pytest.raises(InputError, match="column 'p' look like ids"):
        count_request(Request(MATRIX), lazy_source({"a": ids % 2, "p": ids * 7}))
