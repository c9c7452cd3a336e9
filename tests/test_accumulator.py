import copy
import pickle
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import need

import unconfuse as uc

NAN = float("nan")
random = np.random.default_rng(5)


@pytest.fixture(params=[list, np.array], ids=["lists", "arrays"])
def column(request):
    """Integer arrays are held and counted later, and lists are counted at once."""
    return request.param


def filled(*batches, **options):
    accumulator = uc.Accumulator(**options)
    for batch in batches:
        accumulator.update(*batch)
    return accumulator


def table(accumulator):
    return accumulator.result().to_numpy().tolist()


def test_classes_are_learnt_as_they_appear(column):
    accumulator = filled(map(column, ([0, 1], [0, 1])), map(column, ([1, 2], [2, 2])))
    assert table(accumulator) == [[1, 0, 0], [0, 1, 1], [0, 0, 1]]


def test_a_result_on_the_way_leaves_no_guess_behind(column):
    accumulator = filled(map(column, ([0, 0, 0], [0, 0, 0])))
    early = accumulator.result()
    accumulator.update(column([0, 2]), column([0, 2]))
    assert (early.labels, early.n, accumulator.result().labels) == ([0, 1], 3, [0, 2])


@pytest.mark.parametrize("classes", [3, 1000])
def test_many_batches_of_mixed_types_match_scikit_learn(classes):
    actual, predicted = random.integers(-1, classes, (2, 700_000))
    accumulator = uc.Accumulator()
    ends = np.sort(random.integers(0, 600_000, 900))
    batches = zip(np.split(actual, ends), np.split(predicted, ends), strict=True)
    for number, (one, other) in enumerate(batches):
        kind = {5: "i2", 6: ">i8", 7: "f4", 8: object}.get(number % 300, "i8")
        accumulator.update(one.astype(kind), other)
    expected = need("sklearn.metrics").confusion_matrix(actual, predicted)
    assert np.array_equal(accumulator.result().to_numpy(), expected)


def test_a_buffer_may_be_reused_and_booleans_stay_booleans():
    accumulator, buffer = uc.Accumulator(), np.array([True, False])
    accumulator.update(buffer, buffer)
    buffer[:] = True
    accumulator.update(buffer, np.array([0, 1]))
    assert table(accumulator) == [[1, 0], [1, 2]]
    assert list(map(type, accumulator.result().labels)) == [bool, bool]


def test_memory_does_not_grow_with_the_batches():
    batch, accumulator = random.integers(0, 10, (2, 4096)), uc.Accumulator()
    tracemalloc.start()
    for _ in range(5000):
        accumulator.update(*batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert accumulator.result().n == 5000 * 4096
    assert peak < 32e6


def test_masks_with_void_pixels_weights_and_counts():
    accumulator = uc.Accumulator(ignore=255)
    mask = np.array([[[0, 255], [1, 1]]], np.uint8)
    accumulator.update(mask, np.ones_like(mask), weights=np.full(mask.shape, 2.0))
    accumulator.update([0], [0], weights=[0.5], counts=[4])
    cm = accumulator.result()
    assert (cm.n, cm.left_out["ignored"], cm.tn, cm.fp, cm.tp) == (7, 1, 2, 2, 4)


@pytest.mark.parametrize(
    ("options", "batch", "keywords", "words"),
    [
        ({}, ([0, 1], [0]), {}, "has 2 rows"),
        ({}, ([0, 1], [[0.1, 0.9], [0.8, 0.2]]), {}, "shape"),
        ({}, ([0, 1], [0.2, 0.9]), {}, "scores"),
        ({}, ([0, 1], [0, NAN]), {}, "missing="),
        ({}, (["1", "0"], ["1", "1"]), {}, "mix numbers and text"),
        ({}, ([0, 1], [0, 1]), {"weights": [1, -1]}, "finite weight"),
        ({}, ([0, 1], [0, 1]), {"weights": [1, 1]}, "every batch"),
        ({}, ([0], [0]), {"counts": [2**63 - 2]}, "64 bits"),
        ({"labels": [0, 1, 3]}, ([0, 2], [0, 1]), {}, "also holds 2.*position 1"),
        ({"labels": [0, 1]}, ([0, 1], [0, -(2**63)]), {}, "also holds"),
        ({"labels": [0, 1], "ignore": -100}, ([0, 1], [2**40, 1]), {}, "also holds"),
        ({"labels": [0, 1], "relabel": {2: 1, 3: 5}}, ([2, 3], [0, 1]), {}, "also holds 5"),
    ],
)
def test_a_refused_batch_changes_nothing(column, options, batch, keywords, words):
    accumulator = filled(map(column, ([0, 1, 1], [0, 1, 0])), **options)
    before = accumulator + uc.Accumulator(**options)
    accumulator.update(column([1]), column([1]))
    with pytest.raises(uc.InputError, match=words):
        accumulator.update(*map(column, batch), **keywords)
    before.update([1], [1])
    assert accumulator.result() == before.result()
    assert (accumulator.result().n, accumulator.result().count(1, 1)) == (4, 2)


def test_integers_after_text_or_weights_are_refused():
    with pytest.raises(uc.InputError, match="mix numbers and text"):
        filled((["1"], ["0"]), np.array([[1], [0]]))
    weighted = uc.Accumulator()
    weighted.update([1], [0], weights=[2])
    with pytest.raises(uc.InputError, match="every batch"):
        weighted.update(np.array([1]), np.array([0]))


def test_fractions_that_are_classes():
    assert table(filled(([0.5, 1], [1, 1]), ([1], [0.5]))) == [[0, 1], [1, 1]]


def test_the_whole_is_checked_in_the_result(column):
    with pytest.raises(uc.InputError, match="different codings"):
        filled(map(column, ([-1, 1], [0, 1]))).result()
    with pytest.raises(uc.InputError, match="no rows"):
        filled(map(column, ([], []))).result()


def test_workers_pool_counts_not_metrics(column):
    first = filled(map(column, ([1], [1])))
    second = filled(map(column, ([1, 1, 1, 1], [1, 0, 0, 0])))
    assert sum([first, uc.Accumulator(), second]).result().recall() == 0.4
    assert (first.result().n, second.result().n) == (1, 4)
    assert first.merge(second) is first
    second.reset()
    assert first.merge(first).result().n == 10


@pytest.mark.parametrize(
    ("other", "words"),
    [
        (lambda: filled(([1], [1]), ignore=3), "differ in ignore"),
        (lambda: filled((["1"], ["1"])), "mix numbers and text"),
        (lambda: filled(([5], [5]), labels=[5, 6]), "also holds 1"),
        (lambda: uc.Accumulator(scores=True), "scores=True"),
    ],
)
def test_what_cannot_be_added_is_refused(other, words):
    mine = filled(([1], [1]))
    with pytest.raises(uc.InputError, match=words):
        mine.merge(other())
    assert table(mine) == [[0, 0], [0, 1]]


def through_a_file(accumulator, folder):
    accumulator.save(folder / "state.json")
    return uc.load(folder / "state.json")


COPIES = [
    lambda accumulator, _: pickle.loads(pickle.dumps(accumulator)),
    lambda accumulator, _: copy.copy(accumulator),
    through_a_file,
]


@pytest.mark.parametrize("copied", COPIES)
def test_a_copy_goes_on_by_itself(copied, column, tmp_path):
    original = copied(uc.Accumulator(labels=[2, 1], ignore=9), tmp_path)
    original.update(column([1, 9]), column([2, 2]))
    twin = copied(original, tmp_path)
    twin.update(column([2]), column([2]))
    assert (table(original), table(twin)) == ([[0, 0], [1, 0]], [[1, 0], [1, 0]])
    twin.reset()
    twin.update(column([1, 9]), column([1, 1]))
    assert table(twin) == [[0, 0], [0, 1]]


@pytest.mark.parametrize("copied", COPIES)
def test_top_k_matches_scikit_learn(copied, tmp_path):
    metrics = need("sklearn.metrics")
    names = np.array(["ant", "bee", "cat", "dog", "eel"])
    actual, scores, weights = random.choice(names, 90), random.random((90, 5)), random.random(90)
    halves = [uc.Accumulator(scores=True, labels=names) for _ in range(3)]
    for start in range(0, 90, 30):
        rows = slice(start, start + 30)
        halves[start // 60].update(actual[rows].tolist(), scores[rows], weights=weights[rows])
    total = sum(copied(half, tmp_path) for half in halves)
    for k in (1, 2, 4):
        expected = metrics.top_k_accuracy_score(actual, scores, k=k, sample_weight=weights)
        assert total.top_k_accuracy(k) == pytest.approx(expected)
    expected = metrics.confusion_matrix(actual, names[scores.argmax(1)], sample_weight=weights)
    assert total.result().to_numpy() == pytest.approx(expected)


@pytest.mark.parametrize(("missing", "judged"), [("wrong", 3), ("drop", 2)])
def test_ties_padding_and_nan_among_scores(missing, judged):
    scores = [[1, 1, 0], [1, 1, 0], [NAN, 0, 0], [0, 0, 1], [0, 0, 1]]
    accumulator = filled(([0, 1, 0, -100, None], scores), scores=True, ignore=-100, missing=missing)
    assert accumulator.result().labels == [0, 1, 2]
    assert accumulator.result().accuracy() == accumulator.top_k_accuracy(1) == 1 / judged
    assert accumulator.top_k_accuracy(2) == accumulator.top_k_accuracy(3) == 2 / judged


@pytest.mark.parametrize(
    ("batch", "words"),
    [
        (([0, 1], [0.2, 0.9]), "one score a row"),
        (([0, 1], np.ones((2, 4))), "other batches"),
        (([0, 3], np.ones((2, 3))), "also holds 3"),
        (([0, 1], np.ones((3, 3))), "needs shape"),
        ((np.zeros((2, 5), int), np.ones((2, 5, 3))), "axis 1"),
        (([0], [[NAN, 1, 0]]), "missing="),
    ],
)
def test_a_refused_batch_of_scores_changes_nothing(batch, words):
    accumulator = filled(([2], [[0.5, 0.2, 0.3]]), scores=True)
    with pytest.raises(uc.InputError, match=words):
        accumulator.update(*map(np.array, batch))
    assert (accumulator.result().n, accumulator.top_k_accuracy(2)) == (1, 1)


@pytest.mark.parametrize("labels", [None, [3, 1, 2, 0]])
def test_many_small_batches_of_scores(labels):
    actual, scores = random.integers(-1, 4, 160_000), random.random((160_000, 4), "f4")
    batches = zip(np.split(actual, 500), np.split(scores, 500), strict=True)
    accumulator = filled(*batches, scores=True, labels=labels, ignore=-1)
    ordered = np.array(labels or range(4))[np.argsort(-scores, kind="stable")]
    for k in (1, 2, 3):
        hits = (ordered[:, :k] == actual[:, None]).any(axis=1)
        assert accumulator.top_k_accuracy(k) == hits.sum() / (actual >= 0).sum()
    assert accumulator.result().count(0, 3) == ((actual == 0) & (ordered[:, 0] == 3)).sum()


def test_scores_of_different_widths_do_not_add():
    narrow, wide = (filled(([0], np.ones((1, width))), scores=True) for width in (2, 3))
    with pytest.raises(uc.InputError, match="other batches"):
        narrow + wide


def test_top_k_needs_scores():
    with pytest.raises(uc.InputError, match="scores=True"):
        filled(([0], [0])).top_k_accuracy(1)


@pytest.mark.parametrize("headings", [("dog", "cat"), ("p_dog", "p_cat")])
def test_a_frame_of_scores_is_matched_by_its_headings_and_index(headings):
    import pandas as pd

    accumulator = uc.Accumulator(scores=True, labels=["cat", "dog"])
    scores = pd.DataFrame([[0.1, 0.9], [0.9, 0.1]], columns=headings)
    accumulator.update(["cat", "dog"], scores)
    assert accumulator.result().accuracy() == 1
    with pytest.raises(uc.InputError, match="different orders"):
        accumulator.update(pd.Series(["dog", "cat"], index=[1, 0]), scores)


def test_threads_may_update_read_and_merge_at_once():
    accumulator, other = uc.Accumulator(), filled(([0, 1], [1, 1]))
    actual, predicted = np.array([0, 1, 1]), np.array([0, 1, 0])

    def work(_):
        for step in range(500):
            accumulator.update(actual, predicted)
            if step % 50 == 0:
                accumulator.update([0, 0], [0, 0])
                accumulator.merge(other).result()

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(usual)
    assert table(accumulator) == [[2080, 40], [2000, 2040]]
