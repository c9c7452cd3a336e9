"""Columns in different codings stop the run, and a model that is mostly right never does."""

import numpy as np
import pytest

import unconfuse as uc
from unconfuse import confusion_matrix as cm

ROWS = [4, 12, 60, 2000]


def model(random, classes, rows, *, outputs=None, accuracy=0.8):
    """Actual classes from 0, and predictions whose errors fall anywhere among `outputs`."""
    actual = random.choice(classes, rows, p=random.dirichlet(np.full(classes, 2)))
    actual[:2] = 0, classes - 1
    predicted = actual.copy()
    wrong = 2 + random.permutation(rows - 2)[: int(rows * (1 - accuracy))]
    predicted[wrong] = random.integers(0, outputs or classes, len(wrong))
    return actual, predicted


def refuses(actual, predicted, **options):
    try:
        cm(actual, predicted, **options)
    except uc.InputError:
        return True
    return False


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("spell", [int, "class {}".format, lambda code: code * 3 - 1])
def test_a_model_that_is_mostly_right_is_never_refused(rows, spell):
    random = np.random.default_rng(rows)
    for _ in range(60):
        classes = int(random.choice([2, 3, 10, 300]))
        outputs = classes + int(random.choice([0, 1, 8, 1000]))
        columns = model(random, classes, rows, outputs=outputs, accuracy=random.uniform(0.55, 1))
        actual, predicted = ([spell(code) for code in column.tolist()] for column in columns)
        assert cm(actual, predicted).accuracy() == pytest.approx(np.mean(np.equal(*columns)))


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("unknown", [None, "wrong", "keep"])
def test_classes_from_one_against_classes_from_zero_always_stop(rows, unknown):
    random = np.random.default_rng(rows)
    for _ in range(40):
        classes = int(random.choice([2, 3, 10, 300]))
        actual, predicted = model(random, classes, rows, accuracy=random.uniform(0.4, 1))
        assert refuses(actual + 1, predicted, unknown=unknown)
        assert refuses(actual, predicted + 1, unknown=unknown)


@pytest.mark.parametrize("rows", ROWS)
@pytest.mark.parametrize("coding", [(0, 255), (-1, 1), (1, 2), (2, 4), ("no", "yes"), ("a", "b")])
def test_two_classes_in_another_coding_always_stop(rows, coding):
    random = np.random.default_rng(rows)
    for _ in range(15):
        actual, predicted = model(random, 2, rows, accuracy=random.uniform(0.4, 1))
        assert refuses(np.take(coding, actual), predicted)
        assert refuses(actual, np.take(coding, predicted))


@pytest.mark.parametrize("rows", ROWS)
def test_fractions_against_two_classes_always_stop(rows):
    random = np.random.default_rng(rows)
    for _ in range(30):
        labels, votes = model(random, 2, rows)
        shares = votes.astype(float)
        split = random.permutation(rows)[: random.integers(1, rows)]
        shares[split] = random.choice([0.2, 0.4, 0.6, 0.8], len(split))
        with pytest.raises(uc.InputError, match="are scores"):
            cm(labels, shares)
        with pytest.raises(uc.InputError, match="Actual comes first"):
            cm(shares, labels)


def test_a_shift_is_seen_where_the_ends_have_no_rows():
    assert refuses([3, 7, 12, 12], [2, 6, 11, 11])


@pytest.mark.parametrize("coding", [(0, 255), (0, 128, 255)])
def test_masks_that_agree_only_on_the_background_stop(coding):
    mask = np.zeros((2, 32, 32), np.uint8)
    mask[0, :4, :4], mask[1, :2, :3] = 1, len(coding) - 1
    assert refuses(np.take(coding, mask), mask)
    assert refuses(mask, np.take(coding, mask))


def test_fine_labels_against_coarse_stop_though_most_rows_are_normal():
    fine = ["normal"] * 90 + ["pod", "nmap"] * 5
    assert refuses(fine, ["normal"] * 90 + ["attack"] * 10)
    assert refuses(fine, ["normal"] * 90 + ["dos", "probe"] * 5)
    assert cm(fine, ["normal"] * 90 + ["attack"] * 10, negative="normal").accuracy() == 1


def test_a_model_of_ten_digits_is_judged_on_two():
    actual, predicted = [3] * 220 + [8] * 280, [3] * 215 + [0, 1, 4, 5, 6] + [8] * 280
    assert cm(actual, predicted).accuracy() == 495 / 500


def test_half_stars_are_classes_where_most_are_right():
    assert cm([1, 1.5, 2, 3, 4], [1, 2, 2, 3, 4]).accuracy() == 0.8
    assert cm([1, 1.5, 2, 3, 4], [1, 1.5, 2.5, 3, 4]).accuracy() == 0.8


@pytest.mark.parametrize("flags", [(0, 1), (False, True), ("no", "yes"), ("N", "Y")])
@pytest.mark.parametrize("side", [{"negative": "ok"}, {"positive": ["dos", "bot", "scan"]}])
def test_flags_go_with_any_classes_once_a_side_is_named(flags, side):
    actual, predicted = ["ok", "ok", "dos", "scan", "bot"], [flags[up] for up in (0, 1, 1, 0, 1)]
    groups = uc.by_group(actual, predicted, list("aaabb"), **side)
    for matrix in (cm(actual, predicted, **side), groups["a"] + groups["b"]):
        assert (matrix.tp, matrix.fn, matrix.fp, matrix.tn) == (2, 1, 1, 1)
    assert refuses(actual, predicted)


@pytest.mark.parametrize(
    ("actual", "positive"), [([0, 0, 0, 255, 255, 255], 255), ([1, 1, 1, 2, 2, 2], 2)]
)
def test_flags_go_with_numbered_classes(actual, positive):
    matrix = cm(actual, [0, 0, 1, 1, 1, 0], positive=positive)
    assert (matrix.tp, matrix.fn, matrix.fp, matrix.tn) == (2, 1, 1, 2)


def test_zero_and_one_are_flags_among_digits_only_where_the_rows_show_it():
    digits = np.arange(100) % 10
    assert cm(digits, (digits == 7) * 1, positive=7).accuracy() == 1
    assert cm([0, 0, 1, 1, 2], [0, 0, 1, 1, 1], positive=2).recall() == 0


def test_flags_are_not_read_against_their_meaning_or_for_a_class_that_is_absent():
    assert refuses(["no", "yes", "yes"], [0, 1, 1], positive="no")
    assert refuses(["ok", "dos", "bot"], [0, 1, 1], negative="okay")
    assert refuses(["ok", "dos", "bot"], [1, -1, -1], negative="ok")


def test_flags_for_one_side_say_nothing_of_another():
    matrix = cm(["ok", "dos", "bot"], [0, 1, 1], negative="ok")
    with pytest.raises(uc.InputError, match="'not ok'"):
        matrix.binary("dos")
