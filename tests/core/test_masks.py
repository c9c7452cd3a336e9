"""Arrays of masks, whose cells are not independent rows."""

import pickle

import numpy as np
import pytest

import unconfuse as uc

random = np.random.default_rng(0)
ACTUAL = random.integers(0, 2, (20, 16, 16))
# Each image has its own error rate.
PREDICTED = ACTUAL ^ (random.random(ACTUAL.shape) < random.random((20, 1, 1)) / 2)
IDS = np.arange(20)


def by_cell():
    """The interval of the same cells as flat rows, each with its image's id."""
    flat = uc.confusion_matrix(ACTUAL.ravel(), PREDICTED.ravel(), clusters=IDS.repeat(256))
    return pytest.approx(flat.interval("accuracy")[:3])


@pytest.mark.parametrize(
    "ids",
    [IDS, IDS * 10**12, IDS[:, None, None], [f"scan {one}" for one in IDS], range(20)],
    ids=["numbers", "far apart", "upright", "text", "range"],
)
@pytest.mark.parametrize("form", [np.asarray, list])
def test_masks_take_one_id_each(ids, form):
    matrix = uc.confusion_matrix(form(ACTUAL), form(PREDICTED), clusters=ids)
    assert matrix.interval("accuracy")[:3] == by_cell()


def test_an_accumulator_takes_the_ids_of_each_batch(tmp_path):
    labels, scores, singly = uc.Accumulator(), uc.Accumulator(scores=True), uc.Accumulator()
    for rows in np.split(IDS, [0, 1, 8]):
        labels.update(ACTUAL[rows], PREDICTED[rows], clusters=rows)
        scores.update(ACTUAL[rows], np.moveaxis(np.eye(2)[PREDICTED[rows]], -1, 1), clusters=rows)
    for image in range(20):
        singly.update(ACTUAL[image], PREDICTED[image], clusters=f"scan {image}")
    scores.save(tmp_path / "saved.json")
    for accumulator in (labels, scores, singly, uc.load(tmp_path / "saved.json")):
        assert accumulator.result().interval("accuracy")[:3] == by_cell()


def test_every_batch_has_clusters_or_none_does():
    flat = np.array([0, 1])
    for first, second in ((None, flat), (flat, None)):
        accumulator = uc.Accumulator()
        accumulator.update(flat, flat, clusters=first)
        with pytest.raises(uc.InputError, match="Some batches have clusters"):
            accumulator.update(flat, flat, clusters=second)
        assert accumulator.result().n == 2


def test_bad_ids_are_refused():
    with pytest.raises(uc.InputError, match=r"20 masks of shape \(16, 16\).*19 values"):
        uc.confusion_matrix(ACTUAL, PREDICTED, clusters=IDS[1:])
    with pytest.raises(uc.InputError, match=r"256 rows have no value.*position 19"):
        uc.confusion_matrix(ACTUAL, PREDICTED, clusters=[*range(19), None])


def test_masks_take_one_group_each():
    groups = uc.by_group(ACTUAL, PREDICTED, ["a"] * 5 + ["b"] * 15)
    assert groups["a"].accuracy() == pytest.approx(np.mean(ACTUAL[:5] == PREDICTED[:5]))


def test_a_column_vector_is_no_mask():
    matrix = uc.confusion_matrix(np.array([[0], [1], [1]]), np.array([[0], [1], [0]]))
    assert matrix.interval("accuracy").reason is None


@pytest.mark.parametrize(
    "classes",
    [np.array([0, 1, 18, 255], "u1"), np.array([-100, 0, 3, 7]), np.array([0, 5, 99, 10**9])],
)
def test_large_masks_in_runs_are_counted_exactly(classes):
    random = np.random.default_rng(1)
    actual, predicted = (
        random.integers(0, 3, 40_000).repeat(random.integers(1, 160, 40_000))[: 2200 * 1001]
        for _ in range(2)
    )
    # One pixel of a class that a sample misses, and a stretch that has no runs.
    actual[-3], predicted[5000:9000] = 3, random.integers(0, 3, 4000)
    masks = (classes[one].reshape(2, 1100, 1001) for one in (actual, predicted))
    expected = np.bincount(4 * actual + predicted, minlength=16).reshape(4, 4)
    assert uc.confusion_matrix(*masks, labels=classes).to_numpy().tolist() == expected.tolist()


def test_masks_without_ids_have_no_interval_and_say_why(tmp_path):
    whole = uc.confusion_matrix(ACTUAL, PREDICTED)
    accumulator = uc.Accumulator()
    accumulator.update(ACTUAL, PREDICTED)
    whole.save(tmp_path / "saved.json")
    for matrix in (
        whole,
        uc.confusion_matrix([0, 1], [0, 1]) + whole,
        whole.relabel({0: "soil", 1: "crop"}),
        uc.load(tmp_path / "saved.json"),
        pickle.loads(pickle.dumps(accumulator)).result(),
    ):
        estimate = matrix.interval("accuracy")
        assert estimate.value == matrix.accuracy()
        assert np.isnan([estimate.low, estimate.high]).all()
        assert "clusters=" in estimate.reason


def test_a_report_of_indicators_says_that_they_were_read_as_masks():
    accumulator = uc.Accumulator()
    accumulator.update([[1, 0, 1], [0, 0, 1]], [[1, 1, 1], [0, 0, 0]])
    report = " ".join(str(accumulator.result()).split())
    assert "masks of shape (3,)" in report
    assert "uc.multilabel" in report
