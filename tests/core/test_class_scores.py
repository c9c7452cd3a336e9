"""Ties and merged classes, where each class has a score."""

import numpy as np
from pytest import approx  # noqa: PT013

import unconfuse as uc


def test_of_tied_classes_the_earlier_ranks_higher():
    scores = uc.sweep([0, 0, 0, 1, 1, 2], np.full((6, 3), 1 / 3))
    assert scores.accuracy() == approx(3 / 6)
    assert [scores.top_k_accuracy(k) for k in (1, 2, 3)] == approx([3 / 6, 5 / 6, 1])


def test_a_merged_class_is_as_likely_as_the_likeliest_of_its_parts():
    rows = np.array([[0.6, 0.1, 0.3], [0.1, 0.6, 0.3], [0.1, 0.2, 0.7]])
    scores = uc.sweep(["ant", "bee", "cat"], rows, relabel={"ant": "bug", "bee": "bug"})
    assert scores.labels == ["bug", "cat"]
    assert scores.to_numpy().tolist() == [[2, 0], [0, 1]]
