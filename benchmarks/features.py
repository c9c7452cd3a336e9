"""Each feature of the Python objects, beside what its users would otherwise run."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import rapidstats
from sklearn import calibration, metrics
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.proportion import proportion_confint

import unconfuse as uc
from benchmarks.harness import SIZES, Job, Peer, close, predictions


def score_jobs(rows: int) -> Iterator[Job]:
    actual = predictions(rows, 2)[0]
    random = np.random.default_rng(1)
    score = 1 / (1 + np.exp(0.5 - random.normal(size=rows) - actual))
    tied, weights = score.round(2), random.random(rows)

    def least_recall() -> float:
        _, recall, thresholds = metrics.roc_curve(actual, score, drop_intermediate=False)
        return thresholds[np.argmax(recall >= 0.9)]

    yield Job(
        "ROC AUC, tied scores",
        lambda: uc.sweep(actual, tied).roc_auc(),
        [Peer("rapidstats", lambda: rapidstats.metrics.roc_auc(actual, tied))],
    )
    yield Job(
        "ROC AUC, weights",
        lambda: uc.sweep(actual, score, weights=weights).roc_auc(),
        [Peer("rapidstats", lambda: rapidstats.metrics.roc_auc(actual, score, weights))],
    )
    yield Job(
        "Average precision",
        lambda: uc.sweep(actual, score).average_precision(),
        [Peer("rapidstats", lambda: rapidstats.metrics.average_precision(actual, score))],
    )
    yield Job(
        "ROC curve",
        lambda: uc.sweep(actual, score).roc_curve(),
        [Peer("scikit-learn", lambda: metrics.roc_curve(actual, score, drop_intermediate=False))],
    )
    yield Job(
        "Choosing a threshold",
        lambda: uc.sweep(actual, score).choose(min_recall=0.9).threshold,
        [Peer("scikit-learn", least_recall)],
    )
    yield Job(
        "Reliability table",
        lambda: [one.predicted for one in uc.sweep(actual, score).reliability()],
        [
            Peer(
                "scikit-learn",
                lambda: calibration.calibration_curve(
                    actual, score, n_bins=10, strategy="quantile"
                )[1],
                agrees=lambda ours, theirs: np.allclose(ours, theirs, atol=0.01),
            )
        ],
    )


def class_score_job(rows: int) -> Job:
    actual = predictions(rows, 5)[0]
    scores = np.random.default_rng(1).random((rows, 5)) + 0.3 * np.eye(5)[actual]
    scores /= scores.sum(axis=1, keepdims=True)

    def ours():
        result = uc.sweep(actual, scores)
        return result.top_k_accuracy(2), result.roc_auc()

    def theirs():
        top = metrics.top_k_accuracy_score(actual, scores, k=2)
        return top, metrics.roc_auc_score(actual, scores, multi_class="ovr")

    return Job("Top-2 accuracy and macro AUC, 5 classes", ours, [Peer("scikit-learn", theirs)])


def group_job(rows: int) -> Job:
    actual, predicted = predictions(rows, 2)
    site = np.random.default_rng(1).integers(0, min(1000, rows // 50), rows)

    def ours():
        return uc.by_group(actual, predicted, site).rates("recall")

    def with_polars():
        frame = pl.DataFrame({"a": actual, "p": predicted, "site": site}).filter(pl.col("a") == 1)
        counts = frame.group_by("site").agg(pl.col("p").sum(), pl.len()).sort("site")
        return proportion_confint(counts["p"].to_numpy(), counts["len"].to_numpy(), method="wilson")

    def agrees(rates, ends) -> bool:
        return np.allclose([rate.low for rate in rates.values()], ends[0], atol=0.03)

    return Job(
        "Recall with intervals, up to 1,000 groups",
        ours,
        [Peer("Polars, statsmodels", with_polars, agrees=agrees)],
    )


def models_job(rows: int) -> Job:
    actual, random = predictions(rows, 2)[0], np.random.default_rng(1)
    models = {f"m{place}": actual ^ (random.random(rows) < 0.1) for place in range(10)}

    def ours():
        return [change.p for change in uc.compare(actual, models).differences("accuracy").values()]

    def theirs():
        right = [pd.Series(column == actual) for column in models.values()]
        tables = (
            np.bincount(2 * a + b, minlength=4).reshape(2, 2) for a, b in combinations(right, 2)
        )
        return [mcnemar(table).pvalue for table in tables]

    # The mid-p value lies under the exact one by at most the chance of the count itself.
    peer = Peer(
        "statsmodels",
        theirs,
        agrees=lambda ours, theirs: np.allclose(ours, theirs, atol=3 / rows**0.5),
    )
    return Job("Ten models, every pair tested", ours, [peer])


def cost_job(rows: int) -> Job:
    actual, predicted = predictions(rows, 2)
    return Job(
        "Expected cost",
        lambda: uc.confusion_matrix(actual, predicted).metric(
            "expected_cost", cost_fn=5, cost_fp=1
        ),
        [
            Peer(
                "scikit-learn",
                lambda: (
                    (metrics.confusion_matrix(actual, predicted) * [[0, 1], [5, 0]]).sum() / rows
                ),
            )
        ],
    )


def label_set_job(rows: int) -> Job:
    random = np.random.default_rng(0)
    actual = random.random((rows, 8)) < 0.2
    predicted = actual ^ (random.random((rows, 8)) < 0.05)
    return Job(
        "Multilabel macro F1, 8 labels",
        lambda: uc.multilabel(actual, predicted).f1(average="macro"),
        [
            Peer(
                "scikit-learn",
                lambda: metrics.f1_score(actual, predicted, average="macro"),
                agrees=close,
            )
        ],
    )


def jobs() -> Iterator[Job]:
    for rows in SIZES:
        for make in (score_jobs, class_score_job, group_job, models_job, cost_job, label_set_job):
            made = make(rows)
            for job in [made] if isinstance(made, Job) else made:
                yield job._replace(name=f"{job.name}, {rows:,} rows")
