"""From labels to a PNG file, beside scikit-learn's display at the same resolution."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay

import unconfuse as uc
from benchmarks.harness import DATA, Job, Peer, imagenet, predictions
from unconfuse.render.plots import DOTS_AN_INCH


def _job(name: str, folder: str, actual: np.ndarray, predicted: np.ndarray, names=None) -> Job:
    path, has_text = Path(folder, "matrix.png"), names is None

    def ours() -> uc.ConfusionMatrix:
        matrix = uc.confusion_matrix(actual, predicted, names=names)
        matrix.report().save(path)
        return matrix

    def theirs() -> np.ndarray:
        figure = Figure()
        display = ConfusionMatrixDisplay.from_predictions(
            actual, predicted, include_values=has_text, ax=figure.subplots()
        )
        figure.savefig(path, dpi=DOTS_AN_INCH)
        return display.confusion_matrix

    def agrees(matrix: uc.ConfusionMatrix, counts: np.ndarray) -> bool:
        return np.array_equal(matrix.to_numpy(), counts)

    peer = "ConfusionMatrixDisplay" + ", no cell text" * (not has_text)
    return Job(name, ours, [Peer(peer, theirs, 2, agrees)])


def jobs() -> Iterator[Job]:
    with tempfile.TemporaryDirectory() as folder:
        for classes in (2, 5, 10, 30):
            yield _job(f"PNG of {classes} classes", folder, *predictions(10_000, classes))
        if DATA.exists():
            yield _job("ImageNet's PNG", folder, *imagenet())
