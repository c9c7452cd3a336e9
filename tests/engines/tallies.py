"""Tallies in a form that can be compared, and the same form worked out row by row."""

from collections import defaultdict

import numpy as np
import pytest


def _value(item):
    if isinstance(item, list):
        return tuple(map(_value, item))
    return None if item != item else item


def cells(tally):
    """{(labels, then scores): [rows, weight, squared weight]}"""
    columns = [[key.labels[code] for code in key.codes.tolist()] for key in tally.keys.values()]
    columns += [list(map(_value, score.tolist())) for score in tally.scores.values()]
    measures = [part.tolist() for part in tally.measures if part is not None]
    found = defaultdict(lambda: [0] * len(measures))
    for cell, each in zip(zip(*columns, strict=True), zip(*measures, strict=True), strict=True):
        found[cell] = [total + part for total, part in zip(found[cell], each, strict=True)]
    return dict(found)


def assert_same(tally, expected):
    """Equal in labels, their types, their order and rows; and in weights, to rounding."""
    assert (list(tally.keys), list(tally.scores)) == (list(expected.keys), list(expected.scores))
    assert tally.measures.rows.dtype == np.int64
    for name, key in tally.keys.items():
        typed = sorted(map(repr, key.labels))
        assert typed == sorted(map(repr, expected.keys[name].labels))
        assert key.order == expected.keys[name].order
    ours, theirs = cells(tally), cells(expected)
    assert {cell: sums[0] for cell, sums in ours.items()} == {
        cell: sums[0] for cell, sums in theirs.items()
    }
    if expected.measures.weight is not None:
        weights = np.array([ours[cell][1:] for cell in theirs])
        assert weights == pytest.approx(np.array([sums[1:] for sums in theirs.values()]), rel=1e-11)
