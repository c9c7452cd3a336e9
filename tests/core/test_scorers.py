"""`uc.scorer`, against scikit-learn's own scorers."""

import pickle

import numpy as np
import pytest
import sklearn
from pytest import approx  # noqa: PT013
from scipy import sparse
from sklearn.datasets import load_iris, make_classification, make_multilabel_classification
from sklearn.dummy import DummyClassifier
from sklearn.exceptions import UndefinedMetricWarning, UnsetMetadataPassedError
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, SGDClassifier
from sklearn.metrics import (
    f1_score,
    get_scorer,
    hamming_loss,
    make_scorer,
    recall_score,
    roc_auc_score,
)
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import unconfuse as uc

FEATURES, TARGET = make_classification(500, weights=[0.8], random_state=0)


@pytest.mark.parametrize(
    ("ours", "theirs", "sign"),
    [
        (uc.scorer("specificity"), make_scorer(recall_score, pos_label=0), 1),
        (uc.scorer("f1", average="macro"), "f1_macro", 1),
        (uc.scorer("mcc"), "matthews_corrcoef", 1),
        (uc.scorer("roc_auc"), "roc_auc", 1),
        (uc.scorer("average_precision"), "average_precision", 1),
        (uc.scorer("average_precision", negative=0), "average_precision", 1),
        (uc.scorer("brier"), "neg_brier_score", 1),
        (uc.scorer("error_rate"), make_scorer(lambda y, p: np.mean(y != p)), -1),
        (
            uc.scorer(cost_fn=5, cost_fp=1),
            make_scorer(lambda y, p: np.mean(5 * (y > p) + (y < p))),
            -1,
        ),
    ],
)
def test_scorers_have_the_right_value_and_sign(ours, theirs, sign):
    features, target = make_classification(200, flip_y=0.2, random_state=0)
    scoring = {"ours": pickle.loads(pickle.dumps(ours)), "theirs": theirs}
    scores = cross_validate(
        LogisticRegression(), features, target, scoring=scoring, error_score="raise"
    )
    assert scores["test_ours"] == approx(sign * scores["test_theirs"])


def test_a_search_in_two_processes():
    features, target = load_iris(return_X_y=True)
    searches = [
        GridSearchCV(
            LogisticRegression(max_iter=500), {"C": [1e-4, 1]}, scoring=scoring, n_jobs=jobs
        ).fit(features, target)
        for scoring, jobs in ((uc.scorer("recall", average="macro"), 2), ("recall_macro", 1))
    ]
    assert searches[0].best_params_ == searches[1].best_params_
    assert searches[0].best_score_ == approx(searches[1].best_score_)


def test_a_scorer_of_scores_joins_classes_by_a_map():
    features, target = load_iris(return_X_y=True)
    model = LogisticRegression(max_iter=500).fit(features[:, :1], target)
    with pytest.raises(uc.InputError, match="relabel="):
        uc.scorer("roc_auc", positive=[1, 2])(model, features[:, :1], target)
    joined = uc.scorer("roc_auc", relabel={2: 1}, positive=1)(model, features[:, :1], target)
    assert joined == approx(
        roc_auc_score(target > 0, 1 - model.predict_proba(features[:, :1])[:, 0])
    )


def test_a_bad_scorer_fails_before_any_fitting():
    for arguments in (("recal",), ("prevalence",), ("expected_cost",)):
        with pytest.raises(uc.InputError):
            uc.scorer(*arguments)


@pytest.mark.filterwarnings("ignore")
def test_an_undefined_score_never_wins():
    ours, theirs = (
        LogisticRegressionCV(scoring=scoring).fit(FEATURES, TARGET)
        for scoring in (uc.scorer("mcc"), "matthews_corrcoef")
    )
    assert approx(theirs.C_) == ours.C_
    assert ours.predict(FEATURES).any()


@pytest.mark.parametrize(("name", "worst"), [("mcc", -1), ("precision", 0), ("fdr", -1)])
def test_an_undefined_score_is_the_worst_and_warns(name, worst):
    with pytest.warns(UndefinedMetricWarning, match="undefined"):
        assert uc.scorer(name)(DummyClassifier().fit(FEATURES, TARGET), FEATURES, TARGET) == worst


def test_weights_are_routed_once_they_are_asked_for():
    weights = np.where(TARGET, 10.0, 1.0)

    def scores(scoring, name="sample_weight"):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        return cross_validate(model, FEATURES, TARGET, scoring=scoring, params={name: weights})

    with pytest.raises(RuntimeError, match="enable_metadata_routing"):
        uc.scorer("f1").set_score_request(sample_weight=True)
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(UnsetMetadataPassedError, match="set_score_request"):
            scores(uc.scorer("f1"))
        theirs = scores(get_scorer("f1").set_score_request(sample_weight=True))["test_score"]
        ours = scores(uc.scorer("f1").set_score_request(sample_weight=True))
        renamed = scores({"f1": uc.scorer("f1").set_score_request(sample_weight="w")}, "w")
    assert ours["test_score"] == approx(theirs)
    assert renamed["test_f1"] == approx(theirs)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_sets_of_labels_are_judged_as_sets(form):
    features, target = make_multilabel_classification(allow_unlabeled=False, random_state=0)
    model = OneVsRestClassifier(LogisticRegression(C=0.01)).fit(features, form(target))
    for ours, theirs in (
        (uc.scorer("accuracy"), "accuracy"),
        (uc.scorer("f1", average="macro"), "f1_macro"),
        (uc.scorer("f1", average="samples"), "f1_samples"),
        (uc.scorer("hamming_loss"), make_scorer(hamming_loss, greater_is_better=False)),
    ):
        rows = model, features, form(target)
        assert ours(*rows) == approx(get_scorer(theirs)(*rows))


@pytest.mark.parametrize("name", ["roc_auc", "average_precision"])
def test_areas_come_from_the_decision_function_where_probabilities_saturate(name):
    rows = SGDClassifier("modified_huber", random_state=0).fit(FEATURES, TARGET), FEATURES, TARGET
    assert uc.scorer(name)(*rows) == approx(get_scorer(name)(*rows))


def test_scores_for_pairs_of_classes_are_refused():
    features, target = load_iris(return_X_y=True)
    for model in (
        SVC(decision_function_shape="ovo"),
        make_pipeline(SVC(decision_function_shape="ovo")),
    ):
        with pytest.raises(uc.InputError, match="pairs of classes"):
            uc.scorer("roc_auc")(model.fit(features, target), features, target)
    model = SVC().fit(features, target)
    assert uc.scorer("roc_auc")(model, features, target) == approx(
        roc_auc_score(np.eye(3)[target], model.decision_function(features))
    )


def cost(actual, predicted):
    return np.mean(5 * (actual > predicted) + (actual < predicted))


@pytest.mark.parametrize(
    ("ours", "theirs", "classes"),
    [
        (uc.scorer(cost_fn=5, cost_fp=1), make_scorer(cost, greater_is_better=False), [0, 1]),
        (uc.scorer("mcc"), "matthews_corrcoef", [0, 1]),
        (uc.scorer("f1", positive="ill"), make_scorer(f1_score, pos_label="ill"), ["well", "ill"]),
    ],
)
def test_a_scorer_tunes_a_threshold(ours, theirs, classes):
    mine, peer = (
        TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring, thresholds=20, cv=3).fit(
            FEATURES, np.array(classes)[TARGET]
        )
        for scoring in (ours, theirs)
    )
    assert (mine.best_threshold_, mine.best_score_) == approx(
        (peer.best_threshold_, peer.best_score_)
    )
