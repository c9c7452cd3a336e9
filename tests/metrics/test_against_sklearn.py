"""Seeded random rows, with and without weights, against scikit-learn."""

import numpy as np
import pytest
from metrics.tables import close, figure, per_class, random_rows, table_of
from support import need

sk = need("sklearn.metrics")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


class Sample:
    def __init__(self, seed, weighted):
        self.actual, self.predicted = random_rows(seed)
        random = np.random.default_rng(seed)
        self.weights = random.uniform(0.1, 5, len(self.actual)) if weighted else None
        self.table = table_of(self.actual, self.predicted, weights=self.weights)
        self.labels = self.table.classes.labels

    def peer(self, function, **options):
        return function(self.actual, self.predicted, sample_weight=self.weights, **options)

    def against_rest(self, function, **options):
        return [
            function(
                self.actual == one, self.predicted == one, sample_weight=self.weights, **options
            )
            for one in self.labels
        ]


@pytest.fixture(scope="module", params=range(24))
def sample(request):
    return Sample(request.param, weighted=request.param % 2)


AVERAGED = [
    ("precision", sk.precision_score, {}),
    ("recall", sk.recall_score, {}),
    ("f1", sk.f1_score, {}),
    ("fbeta", sk.fbeta_score, {"beta": 0.3}),
    ("fbeta", sk.fbeta_score, {"beta": 4}),
    ("jaccard", sk.jaccard_score, {}),
]


def test_averages(sample):
    for name, function, parameters in AVERAGED:
        for average in ("macro", "weighted", "micro"):
            expected = sample.peer(function, average=average, **parameters)
            assert figure(sample.table, name, average=average, **parameters) == close(expected)


def test_each_class_is_undefined_where_scikit_learn_divides_by_zero(sample):
    for name, function, parameters in AVERAGED:
        # A class with rows on either side always has a Jaccard index.
        undefined = 0 if name == "jaccard" else np.nan
        expected = sample.peer(function, average=None, zero_division=undefined, **parameters)
        assert per_class(sample.table, name, **parameters) == close(expected)


def test_rates_and_their_averages_follow_from_each_class_s_table(sample):
    tn, fp, fn, tp = sample.peer(sk.multilabel_confusion_matrix).reshape(-1, 4).T.round(11)
    n = tn + fp + fn + tp
    rates = {
        "specificity": (tn, tn + fp, 0),
        "npv": (tn, tn + fn, 0),
        "fpr": (fp, fp + tn, 1),
        "fnr": (fn, fn + tp, 1),
        "prevalence": (tp + fn, n, None),
        "positive_rate": (tp + fp, n, None),
    }
    for name, (part, whole, worst) in rates.items():
        values = part / np.where(whole > 0, whole, np.nan)
        assert per_class(sample.table, name) == close(values)
        if worst is None:
            continue
        values = np.nan_to_num(values, nan=worst)
        averages = {
            "macro": values.mean(),
            "weighted": np.average(values, weights=tp + fn),
            "micro": part.sum() / whole.sum(),
        }
        for average, expected in averages.items():
            assert figure(sample.table, name, average=average) == close(expected)


def test_overall_metrics(sample):
    expected = {
        "accuracy": sample.peer(sk.accuracy_score),
        "error_rate": sample.peer(sk.zero_one_loss),
        "expected_cost": sample.peer(sk.zero_one_loss),
        "errors": sample.peer(sk.zero_one_loss, normalize=False),
        "balanced_accuracy": sample.peer(sk.balanced_accuracy_score),
        "kappa": sample.peer(sk.cohen_kappa_score),
    }
    assert {name: figure(sample.table, name) for name in expected} == close(expected)


def test_the_no_information_rate_is_the_best_constant_answer_s_accuracy(sample):
    constants = [np.full_like(sample.actual, label) for label in sample.labels]
    scores = [
        sk.accuracy_score(sample.actual, one, sample_weight=sample.weights) for one in constants
    ]
    assert figure(sample.table, "no_information_rate") == close(max(scores))


def test_mcc_is_undefined_where_scikit_learn_gives_zero_for_one_label(sample):
    def mcc(actual, predicted, sample_weight):
        if len(set(actual)) == 1 or len(set(predicted)) == 1:
            return np.nan
        return sk.matthews_corrcoef(actual, predicted, sample_weight=sample_weight)

    assert figure(sample.table, "mcc") == close(sample.peer(mcc))
    assert per_class(sample.table, "mcc") == close(sample.against_rest(mcc))


def test_weighted_kappas(sample):
    # scikit-learn measures distance by position, so it is told every point of the scale.
    for weights in ("linear", "quadratic"):
        expected = sample.peer(sk.cohen_kappa_score, weights=weights, labels=range(8))
        assert figure(sample.table, f"{weights}_kappa") == close(expected)


@pytest.mark.parametrize("seed", range(10))
def test_two_class_ratios(seed):
    actual, predicted = random_rows(seed, classes=2, rows=2000)
    weights = np.random.default_rng(seed).uniform(0.1, 5, 2000) if seed % 2 else None
    table = table_of(actual, predicted, weights=weights)
    positive, negative = sk.class_likelihood_ratios(actual, predicted, sample_weight=weights)
    youden = sk.balanced_accuracy_score(actual, predicted, sample_weight=weights, adjusted=True)
    expected = {"lr+": positive, "lr-": negative, "dor": positive / negative, "youden": youden}
    assert {name: figure(table, name) for name in expected} == close(expected)


@pytest.mark.parametrize("seed", range(10))
def test_measures_of_clusterings(seed):
    actual, predicted = random_rows(seed, rows=60)
    table = table_of(actual, predicted)
    expected = {
        "adjusted_rand": sk.adjusted_rand_score(actual, predicted),
        "mutual_information": sk.mutual_info_score(actual, predicted) / np.log(2),
        "relative_information": sk.homogeneity_score(actual, predicted),
    }
    assert {name: figure(table, name) for name in expected} == close(expected)
