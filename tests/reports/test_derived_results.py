"""A result that is taken from another says and adds what its rows would."""

import numpy as np
import pytest

import unconfuse as uc

ACTUAL = ["dos", "probe", "normal", "other"]
PREDICTED = ["normal", "probe", "normal", "other"]
DERIVED = {
    "pooled": lambda a, p, **said: uc.by_group(a, p, [0] * len(a), **said).pooled,
    "group": lambda a, p, **said: uc.by_group(a, p, [0] * len(a), **said)[0],
    "model": lambda a, p, **said: uc.compare(a, {"x": p, "y": a}, **said).models["x"],
    "relabelled": lambda a, p, **said: uc.confusion_matrix(a, p, **said).relabel({}),
}


@pytest.mark.parametrize("kind", DERIVED)
def test_folded_results_add_as_their_rows(kind):
    said = {"positive": ["dos", "probe"]}
    derived = DERIVED[kind](ACTUAL, PREDICTED, **said)
    for options in ({}, said):
        both = derived + uc.confusion_matrix(ACTUAL, PREDICTED, **options)
        assert (both.tp, both.fn, both.fp, both.tn) == (2, 2, 0, 4)


def test_a_folded_cut_adds_only_to_its_like():
    cut = uc.sweep(ACTUAL, [0.1, 0.9, 0.2, 0.3], positive=["dos", "probe"]).at(0.5)
    assert (cut + cut).tp == 2
    with pytest.raises(uc.InputError, match="neither positive nor negative"):
        cut + uc.confusion_matrix(ACTUAL, PREDICTED)


@pytest.mark.parametrize("kind", [*DERIVED, "cut"])
def test_the_background_stays_out_of_averages(kind):
    actual, predicted = ["O", "O", "O", "PER", "LOC"], ["O", "O", "PER", "PER", "O"]
    said = {"background": "O", "negative": "O"}
    if kind == "cut":
        derived = uc.sweep(actual, [0, 0, 1, 1, 0], **said).at(0.5)
    else:
        derived = DERIVED[kind](actual, predicted, **said)
    assert derived.f1(average="macro") == 2 * 1 / (2 * 1 + 1 + 1)


def test_a_model_is_not_compared_with_itself():
    both = uc.compare([0, 1] * 20, {"old": [1, 1] * 20, "new": [0, 1] * 20})
    assert both.difference(b="old").value == both.difference(a="new").value == -0.5
    with pytest.raises(uc.InputError, match="both 'old'"):
        both.difference(a="old", b="old")


def test_a_group_with_no_row_left_is_named():
    groups = uc.by_group([0, 1, 1], [0, 1, None], ["north", "north", "east"], missing="drop")
    assert "Every row of 'east' was left out" in groups.report().to_json()


def test_a_row_that_is_left_out_needs_no_cluster():
    assert uc.confusion_matrix([0, 1, 255], [0, 1, 1], clusters=[1, 2, None], ignore=255).n == 2


def test_no_false_alarm_seen_is_no_promise():
    field = uc.ConfusionMatrix.from_counts(tp=95, fn=5, fp=0, tn=100).at_prevalence(0.001, 1e6)
    assert "no false alarm was seen, yet as few as" in " ".join(str(field).split())


def test_weights_too_small_to_multiply_are_refused():
    rows = [0, 1, 1, 0], [0.1, 0.9, 0.3, 0.4]
    assert uc.sweep(*rows, weights=[1e-100] * 4).roc_auc() == pytest.approx(0.75)
    assert uc.sweep(*rows, weights=[1e-100] * 4).at(0.5).mcc() == pytest.approx(2 / np.sqrt(12))
    with pytest.raises(uc.InputError, match="Divide them by the largest"):
        uc.sweep(*rows, weights=[1e-170] * 4)


@pytest.mark.parametrize(
    "call",
    [
        lambda s: s.at(0.5).at_prevalence("1%"),
        lambda s: s.at(0.5).interval("recall", level="x"),
        lambda s: s.at(0.5).recall(label=[0]),
        lambda s: s.at(0.5).relabel({0: [1]}),
        lambda s: s.at(0.5).report(require=0.9),
        lambda s: s.choose(min_recall="0.9"),
        lambda s: s.choose(cost_fn="5", cost_fp=1),
        lambda s: s.at("x"),
        lambda s: s.at(None),
    ],
)
def test_values_of_the_wrong_type(call):
    with pytest.raises(uc.InputError):
        call(uc.sweep([0, 1, 1, 0], [0.1, 0.9, 0.3, 0.4]))


def test_equal_losses_have_one_interval_however_they_are_summed():
    actual, counts = np.ones(4, int), [3, 3, 2, 2]
    score, weights = np.array([2, 2, 0, 0]) / 3, np.array([2, 3.3, 0, 0])

    def ends(rows, **more):
        scores = {"x": score[rows], "y": (np.array([2, 1, 0, 1]) / 3)[rows]}
        result = uc.compare(actual[rows], scores=scores, weights=weights[rows], **more)
        brier = result.report().to_dict()["models"][0]["scores"]["brier"]
        return brier["low"], brier["high"]

    expected = ends(np.arange(4), counts=counts)
    for seed in range(20):
        rows = np.random.default_rng(seed).permutation(np.arange(4).repeat(counts))
        assert ends(rows) == pytest.approx(expected)
