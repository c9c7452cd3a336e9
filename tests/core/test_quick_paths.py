"""Inputs that take a quicker way give what the general one, or plain arithmetic, gives."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

import unconfuse as uc


def outcome(actual, predicted, **options):
    try:
        result = uc.confusion_matrix(actual, predicted, **options)
    except uc.InputError as error:
        return str(error)
    report = result.report().to_dict()
    return result.labels, result.positive, result.to_numpy().tolist(), report, str(result + result)


@pytest.mark.parametrize("classes", [2, 3, 30])
@pytest.mark.parametrize("right", [0.2, 0.9])
@pytest.mark.parametrize("step", [1, -1, 10**15, 10**30])
def test_integers_need_no_cleaning(classes, right, step):
    random = np.random.default_rng(classes)
    actual, guess = random.integers(classes, size=20), random.integers(classes + 2, size=20)
    predicted = np.where(random.random(20) < right, actual, guess)
    columns = [[step * label for label in one.tolist()] for one in (actual, predicted)]
    # Declaring anything, even to no effect, takes the general way.
    assert outcome(*columns) == outcome(*columns, no_na=True)


@pytest.mark.parametrize("labels", [[0, 1], [1, 0], [False, True], [0, 1, 2], [0]])
def test_listed_integers_need_no_cleaning(labels):
    columns = [0, 1, 1, 0], [0, 1, 0, 0]
    assert outcome(*columns, labels=labels) == outcome(*columns, labels=labels, no_na=True)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("tied", [False, True])
def test_weighted_scores_that_differ_only_in_their_last_digits(dtype, tied):
    random = np.random.default_rng(0)
    size = 30_000
    steps = random.integers(size // 2, size=size) if tied else random.permutation(size)
    score = ((1 + steps * np.finfo(dtype).eps) * random.choice([-1, 1], size)).astype(dtype)
    actual, weights = random.integers(2, size=size), random.random(size)
    counts = random.integers(3, size=size)
    sweep = uc.sweep(actual, score, weights=weights, counts=counts)
    mass = weights * counts
    assert sweep.roc_auc() == pytest.approx(roc_auc_score(actual, score, sample_weight=mass))
    expected = roc_curve(actual, score, sample_weight=mass, drop_intermediate=False)
    np.testing.assert_allclose(sweep.roc_curve()[:2], expected[:2])
    assert np.array_equal(sweep.thresholds, np.unique(score[counts > 0])[::-1])


def test_integers_with_groups_models_or_scores_need_no_cleaning():
    random = np.random.default_rng(0)
    actual, first, second, site = random.integers(2, size=(4, 60))
    score = random.random(60)
    for make in (
        lambda **more: uc.by_group(actual, first, site, clusters=np.arange(60) // 2, **more),
        lambda **more: uc.compare(actual, {"first": first, "second": second}, **more),
        lambda **more: uc.sweep(actual, score, groups=site, **more),
    ):
        assert str(make()) == str(make(no_na=True))


def test_a_mask_in_runs_with_a_noisy_stretch():
    random = np.random.default_rng(0)
    actual, predicted = random.integers(19, size=(2, 6000), dtype=np.uint8).repeat(1000, axis=1)
    predicted[100_000:700_000] = random.integers(19, size=600_000)
    expected = np.bincount(actual.astype(int) * 19 + predicted).reshape(19, 19)
    assert np.array_equal(uc.confusion_matrix(actual, predicted).to_numpy(), expected)


@pytest.mark.parametrize("width", [2, 8])
def test_enough_rows_of_indicators_to_be_tried_for_runs(width):
    actual, predicted = np.random.default_rng(0).integers(2, size=(2, 2_200_000, width), dtype=bool)
    expected = np.count_nonzero(actual & predicted) / np.count_nonzero(actual)
    assert uc.multilabel(actual, predicted).recall(average="micro") == pytest.approx(expected)
