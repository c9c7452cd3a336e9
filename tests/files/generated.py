"""Made-up tables whose roles are known, beside decoys that tempt a reader."""

import shlex
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

CLASSES = [
    [0, 1],
    [0, 1],
    ["no", "yes"],
    [1, 2, 3],
    ["average", "error", "F1"],
    ["Total", "All", "accuracy", "support"],
]
FIRM_ACTUAL = ["actual", "y_true", "gold_label", "obs", "TrueClass"]
LOOSE_ACTUAL = ["label", "class", "target"]
UNKNOWN_ACTUAL = ["churn", "is_fraud"]
PREDICTED = ["pred", "y_hat", "prediction", "y_pred_xgb", "predicted_label"]
DECOYS = [
    *("gold_member", "wears_hat", "real_estate", "target_market", "class_size", "true_north"),
    *("category", "outcome", "response", "decision", "credit_score", "observed_holiday", "smoker"),
]


class Made(NamedTuple):
    frame: pd.DataFrame
    actual: str
    predicted: str
    #: The right result, by counting.
    cells: dict


def made_table(seed, actual_names):
    """Rows and columns come in any order, or sorted by class. Some tables outrun the sample."""
    random = np.random.default_rng(seed)
    classes = CLASSES[random.integers(len(CLASSES))]
    size = int(random.choice([60, 300, 2500], p=[0.45, 0.45, 0.1]))

    def drawn():
        return random.choice(classes, size)

    actual, predicted = str(random.choice(actual_names)), str(random.choice(PREDICTED))
    truth = drawn()
    columns = {actual: truth, predicted: np.where(random.random(size) < 0.7, truth, drawn())}
    columns |= {str(name): drawn() for name in random.choice(DECOYS, 3, replace=False)}
    columns |= {"id": np.arange(size), "age": random.integers(18, 90, size)}
    frame = pd.DataFrame(columns)[random.permutation(list(columns))]
    if random.random() < 0.4:
        frame = frame.sort_values([actual, predicted])
    pairs = zip(frame[actual].tolist(), frame[predicted].tolist(), strict=True)
    return Made(frame, actual, predicted, dict(Counter(pairs)))


def write_split(frame, folder, seed):
    """Writes up to three files, each with its own order of columns. One may have a single row."""
    random = np.random.default_rng(seed)
    folder.mkdir()
    ends = [[], [1], [len(frame) // 3, len(frame) // 2]][random.integers(3)]
    for at, rows in enumerate(np.split(np.arange(len(frame)), ends)):
        part = frame.iloc[rows][random.permutation(frame.columns)]
        part.to_csv(folder / f"{at}.csv", index=False)
    return folder


def suggested(message):
    """The arguments of each command that an error prints."""
    lines = [line.strip() for line in message.splitlines()]
    return [shlex.split(line)[1:] for line in lines if line.startswith("unconfuse ")]


def cells_of(report):
    return {
        (one["actual"], one["predicted"]): one["count"] for one in report["cells"] if one["count"]
    }
