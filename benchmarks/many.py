"""Many groups, models, classes and clusters, through the command as a whole process."""

import csv
import io
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import READ, ours, script
from benchmarks.harness import COMMAND, Job, Peer, close, first_release, output_of, predictions

ROWS = 100_000
OF_GROUPS = """
for _, rows in frame.groupby('site'):
    both = rows.actual, rows.predicted
    metrics.confusion_matrix(*both), metrics.classification_report(*both, output_dict=True)
    metrics.balanced_accuracy_score(*both), metrics.cohen_kappa_score(*both)
    print(metrics.matthews_corrcoef(*both))
"""
OF_MODELS = """
from itertools import combinations
from statsmodels.stats.contingency_tables import mcnemar
actual = frame.pop('actual')
for name in frame:
    metrics.classification_report(actual, frame[name])
    metrics.matthews_corrcoef(actual, frame[name])
right = frame.eq(actual, axis=0)
for a, b in combinations(frame, 2):
    mcnemar(pandas.crosstab(right[a], right[b]))
    print(right[b].mean() - right[a].mean())
"""
OF_CLASSES = """
import json
report = metrics.classification_report(frame.actual, frame.predicted, output_dict=True)
print(json.dumps(report))
"""
OF_CLASS_SCORES = """
actual = frame.pop('actual')
metrics.classification_report(actual, frame.to_numpy().argmax(axis=1), zero_division=0)
metrics.top_k_accuracy_score(actual, frame, k=5)
metrics.average_precision_score(actual, frame)
print(metrics.roc_auc_score(actual, frame, multi_class='ovr'))
"""
OF_CLUSTERS = """
import statsmodels.api as sm
metrics.classification_report(frame.actual, frame.predicted)
right = (frame.actual == frame.predicted) * 1.0
fit = sm.OLS(right, right * 0 + 1).fit(cov_type='cluster', cov_kwds={'groups': frame.patient})
print(*fit.conf_int().iloc[0])
"""


def numbers(text: str) -> list[float]:
    return list(map(float, text.split()))


def same_errors(ours: str, theirs: str) -> bool:
    first, second = (json.loads(text) for text in (ours, theirs))
    return all(first.get(key) == second.get(key) for key in ("n", "errors"))


def group_jobs(file: Path) -> Iterator[Job]:
    actual, predicted = predictions(ROWS, 10)
    site = np.random.default_rng(1).integers(0, 3000, ROWS)
    pd.DataFrame({"actual": actual, "predicted": predicted, "site": site}).to_csv(file, index=False)

    def in_json(text: str) -> list[float]:
        return [group["overall"]["mcc"]["value"] for group in json.loads(text)["groups"]]

    def in_csv(text: str) -> list[str]:
        rows = csv.DictReader(io.StringIO(text))
        return [row["value"] for row in rows if row["group"] and row["metric"] == "mcc"]

    for format, found in (("json", in_json), ("csv", in_csv)):
        yield Job(
            f"report as {format.upper()}, 3,000 groups, {ROWS:,} rows",
            lambda format=format: output_of(
                COMMAND, "report", file, "--by=site", "--format", format
            ),
            [
                Peer(
                    "pandas, scikit-learn",
                    script(READ + OF_GROUPS, file),
                    10,
                    lambda text, theirs, found=found: close(found(text), numbers(theirs)),
                )
            ],
        )


def model_job(file: Path, models: int) -> Job:
    actual = predictions(ROWS, 10)[0]
    random = np.random.default_rng(1)
    answers = {
        f"m{at}": np.where(random.random(ROWS) < 0.8, actual, random.integers(0, 10, ROWS))
        for at in range(models)
    }
    pd.DataFrame({"actual": actual, **answers}).to_csv(file, index=False)

    def agrees(text: str, theirs: str) -> bool:
        pairs = json.loads(text)["pairs"]
        return close([pair["differences"]["accuracy"]["value"] for pair in pairs], numbers(theirs))

    arguments = "compare", file, *(f"--predicted={name}" for name in answers)
    peers = [Peer("pandas, scikit-learn, statsmodels", script(READ + OF_MODELS, file), 2, agrees)]
    if models == 20:
        peers.append(first_release(20, same_errors, *arguments))
    return Job(f"compare, {models} models, {ROWS:,} rows", ours(*arguments), peers)


def class_job(file: Path) -> Job:
    """The peer gives three metrics of each class, and we give seven with their intervals."""
    actual, predicted = predictions(10 * ROWS, ROWS)
    pd.DataFrame({"actual": actual, "predicted": predicted}).to_csv(file, index=False)

    def agrees(text: str, theirs: str) -> bool:
        macro = json.loads(text)["averages"]["macro"]["f1"]["value"]
        return close(macro, json.loads(theirs)["macro avg"]["f1-score"])

    peer = Peer("pandas, scikit-learn", script(READ + OF_CLASSES, file), 1, agrees)
    return Job(
        f"report as JSON, {ROWS:,} classes",
        ours("report", file),
        [peer, first_release(3, same_errors, "report", file)],
    )


def class_score_job(file: Path) -> Job:
    random, actual = np.random.default_rng(1), np.arange(1000)
    weights = random.random((1000, 1000)) + np.eye(1000) * random.random(1000)
    frame = pd.DataFrame(weights / weights.sum(axis=1, keepdims=True)).add_prefix("p_")
    frame.assign(actual=actual).to_csv(file, index=False)

    def agrees(text: str, theirs: str) -> bool:
        return close(json.loads(text)["scores"]["roc_auc"]["value"], float(theirs))

    peer = Peer("pandas, scikit-learn", script(READ + OF_CLASS_SCORES, file), 5, agrees)
    name = "report, class scores of 1,000 rows by 1,000 classes"
    return Job(name, ours("report", file, "--class-scores=p_"), [peer])


def cluster_job(file: Path) -> Job:
    actual, predicted = predictions(3_000_000, 2)
    columns = {"actual": actual, "predicted": predicted, "patient": np.arange(len(actual)) // 3}
    pd.DataFrame(columns).to_csv(file, index=False)

    def agrees(text: str, theirs: str) -> bool:
        accuracy = json.loads(text)["overall"]["accuracy"]
        return np.allclose([accuracy["low"], accuracy["high"]], numbers(theirs), rtol=0, atol=1e-5)

    peer = Peer("pandas, scikit-learn, statsmodels", script(READ + OF_CLUSTERS, file), 2, agrees)
    arguments = "report", file, "--cluster=patient"
    peers = [peer, first_release(5, same_errors, *arguments)]
    return Job("report, 1,000,000 clusters of 3 rows", ours(*arguments), peers)


def jobs() -> Iterator[Job]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "rows.csv"
        yield from group_jobs(file)
        yield from (model_job(file, models) for models in (20, 50))
        yield class_job(file)
        yield class_score_job(file)
        yield cluster_job(file)
