"""Makes breast_cancer.csv: real predictions for the demo and the docs.

The data are the Breast Cancer Wisconsin (Diagnostic) set by William Wolberg, Olvi Mangasarian,
Nick Street and W. Street (UCI Machine Learning Repository, CC BY 4.0), as scikit-learn ships it.
The diagnoses are theirs. Each prediction comes from a model that was not trained on that row.
"""

import csv
from pathlib import Path

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# Three of the thirty measurements, so that the model makes errors worth looking at.
FEATURES = ["mean radius", "mean texture", "mean smoothness"]

data = load_breast_cancer()
features = data.data[:, [list(data.feature_names).index(name) for name in FEATURES]]
actual = data.target_names[data.target]
probabilities = cross_val_predict(
    make_pipeline(StandardScaler(), LogisticRegression()),
    features,
    actual == "malignant",
    cv=StratifiedKFold(5, shuffle=True, random_state=0),
    method="predict_proba",
)[:, 1].round(4)

with Path(__file__).with_name("breast_cancer.csv").open("w", newline="") as file:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["actual", "predicted", "probability"])
    for label, probability in zip(actual, probabilities, strict=True):
        writer.writerow([label, "malignant" if probability >= 0.5 else "benign", probability])
