"""A model's figures week by week, beside NannyML and beside pandas with scikit-learn.

NannyML pins many libraries, so it is timed only in an environment that has it.
"""

from collections.abc import Iterator
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn import metrics

import unconfuse as uc
from benchmarks.harness import Job, Peer, predictions

NAMES = ["accuracy", "precision", "recall", "f1", "specificity"]
ROWS, WEEKS = 1_000_000, 100


def jobs() -> Iterator[Job]:
    actual, predicted = predictions(ROWS, 2)
    seconds = np.arange(ROWS) * (WEEKS * 7 * 86_400) // ROWS
    times = np.datetime64("2024-01-01T00:00:00", "ns") + seconds.astype("m8[s]")
    frame = pd.DataFrame({"actual": actual, "predicted": predicted, "time": times})
    # NannyML asks for a score even where no metric uses one.
    frame["score"] = predicted * 1.0

    def ours():
        result = uc.over_time("actual", "predicted", "time", data=frame, every="week")
        result.changes  # noqa: B018
        return [[period.rates[name].value for name in NAMES] for period in result.periods]

    def by_hand():
        weeks = frame.groupby(frame["time"].dt.to_period("W"))
        return [
            [
                *(getattr(metrics, f"{name}_score")(*pair) for name in NAMES[:-1]),
                metrics.recall_score(*pair, pos_label=0),
            ]
            for pair in ((week["actual"], week["predicted"]) for _, week in weeks)
        ]

    def nannyml():
        from nannyml import PerformanceCalculator, disable_usage_logging

        disable_usage_logging()
        calculator = PerformanceCalculator(
            metrics=NAMES,
            y_true="actual",
            y_pred="predicted",
            y_pred_proba="score",
            timestamp_column_name="time",
            problem_type="classification_binary",
            chunk_period="W",
        )
        # It takes its thresholds from the first ten weeks.
        found = calculator.fit(frame[: ROWS // 10]).calculate(frame)
        table = found.filter(period="analysis").to_df()
        return table[[(name, "value") for name in NAMES]].to_numpy()

    peers = [Peer("pandas with scikit-learn", by_hand, 10)]
    if find_spec("nannyml"):
        peers.append(Peer("NannyML", nannyml, 20))
    yield Job("1M rows in 100 weeks, five metrics, with changes", ours, peers)
