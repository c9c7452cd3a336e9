"""Files that release 0.1 saved. Every later release must open them, so never write them again."""

from pathlib import Path

import pytest

import unconfuse as uc
from unconfuse.tally.saved import KINDS, load_result

SAMPLES = Path(__file__).parent / "schema-1"

# The rows of every sample that does not say otherwise.
ACTUAL = [1, 1, 1, 1, 0, 0, 0, 0, 0, 0]
PREDICTED = [1, 1, 1, 0, 1, 1, 0, 0, 0, 0]
SCORE = [0.9, 0.8, 0.6, 0.3, 0.7, 0.5, 0.4, 0.2, 0.2, 0.1]
SITE = ["north", "south"] * 5
CLASS_SCORES = [[0.5, 0.3, 0.2], [0.5, 0.3, 0.2], [0.5, 0.3, 0.2], [0.1, 0.2, 0.7]]


def sample(kind):
    released = SAMPLES / f"{kind}.json"
    (path,) = [released] if released.exists() else SAMPLES.parent.glob(f"*/{kind}.json")
    return uc.load(path)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_has_a_sample_that_saves_again(kind, tmp_path):
    first = sample(kind)
    first.save(tmp_path / "again.json")
    again = uc.load(tmp_path / "again.json")
    assert load_result(tmp_path / "again.json").kind == kind
    assert type(again) is type(first)
    assert again.result() == first.result() if kind == "accumulator" else again == first


def test_matrix():
    """Cat, cat, dog and padding, against cat, nothing, dog and cat; with counts and weights."""
    cm = sample("matrix")
    assert (cm.labels, cm.n, cm.left_out["ignored"]) == (["dog", "cat", "emu"], 2**53 + 4, 7)
    assert (cm.count("cat", "cat"), cm.errors) == (2**53 + 1, 1)
    assert cm.to_numpy()[0, 0] == 2 * 0.25


def test_groups():
    groups = sample("groups")
    assert groups == uc.by_group(ACTUAL, PREDICTED, {"site": SITE})
    assert {site: cm.recall() for site, cm in groups.items()} == {"north": 1, "south": 0.5}


def test_comparison():
    models = sample("comparison").models
    assert [(name, cm.accuracy()) for name, cm in models.items()] == [("old", 0.7), ("new", 1)]


def test_sweep():
    sweep = sample("sweep")
    assert sweep == uc.sweep(ACTUAL, SCORE)
    assert sweep.roc_auc() == pytest.approx((6 + 6 + 5 + 3) / 24)
    assert (sweep.at(0.5).tp, sweep.at(0.5).fp) == (3, 2)


def test_class_scores():
    scores = sample("class_scores")
    assert scores == uc.sweep([0, 1, 2, 2], CLASS_SCORES)
    assert (scores.accuracy(), scores.top_k_accuracy(2)) == (0.5, 0.75)


def test_projection():
    projection = sample("projection")
    assert projection.prevalence == 0.1
    assert projection.precision() == pytest.approx(0.1 * 0.75 / (0.1 * 0.75 + 0.9 / 3))


def test_choice():
    """The goal is a recall of 0.75 or more."""
    choice = sample("choice")
    assert (choice.threshold, choice.tp, choice.fp) == (0.6, 3, 1)


def test_accumulator():
    """The rows of the class scores, and padding of -100."""
    accumulator = sample("accumulator")
    accumulator.update([1, -100], CLASS_SCORES[2:])
    assert (accumulator.result().accuracy(), accumulator.top_k_accuracy(2)) == (2 / 5, 4 / 5)


def test_multilabel():
    sets = sample("multilabel")
    assert sets == uc.multilabel([{"a", "b"}, {"b"}, set()], [{"a", "c"}, {"b"}, set()])
    assert (sets.hamming_loss(), sets.exact_match()) == pytest.approx((2 / 9, 2 / 3))
