"""Makes the pictures in docs/images, from data that the project may ship.

The cancer predictions are breast_cancer.csv (see make_breast_cancer.py). The digits are Optical
Recognition of Handwritten Digits by E. Alpaydin and C. Kaynak (UCI Machine Learning Repository,
CC BY 4.0), as scikit-learn ships it. Each prediction comes from a model that did not see that row.
"""

from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid

import unconfuse as uc

HERE = Path(__file__).resolve().parent
IMAGES = HERE.parent / "docs" / "images"
CANCER = HERE / "breast_cancer.csv"


def save(name: str, result, kind: str | None = None) -> None:
    path = IMAGES / f"{name}.png"
    result.report().save(path, plot=kind)
    shrink(path)


def shrink(path: Path) -> None:
    # A palette makes the file a third of the size.
    with Image.open(path) as image:
        small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    small.save(path, optimize=True)


IMAGES.mkdir(exist_ok=True)
scores = uc.sweep("actual", "probability", data=CANCER)
save("cancer", uc.confusion_matrix("actual", "predicted", data=CANCER))
save("thresholds", scores.choose(min_recall=0.95))
save("roc", scores.choose(min_recall=0.95), "roc")

names = {"benign": "no cancer", "malignant": "cancer"}
test = uc.confusion_matrix("actual", "predicted", data=CANCER, names=names)
ax = test.plot()
ax.set_title(
    f"The test finds {test.tp} cancers, misses {test.fn},\nand raises {test.fp} false alarms"
)
ax.figure.savefig(IMAGES / "readme.png", dpi=200, bbox_inches="tight")
shrink(IMAGES / "readme.png")

pixels, digit = load_digits(return_X_y=True)
pixels = pixels[:, pixels.std(axis=0) > 1]
centroid, bayes = (
    cross_val_predict(model, pixels, digit) for model in (NearestCentroid(), GaussianNB())
)
save("digits", uc.confusion_matrix(digit, centroid))
save("classes", uc.confusion_matrix(digit, centroid), "classes")
save("difference", uc.compare(digit, {"centroid": centroid, "Bayes": bayes}))

# A hundred classes: numbers of two digits, read one digit at a time.
pairs = np.random.default_rng(0).integers(len(digit), size=(10_000, 2))
actual, predicted = (digits[pairs] @ (10, 1) for digits in (digit, centroid))
save("blocks", uc.confusion_matrix(actual, predicted, names={n: f"{n:02}" for n in range(100)}))
