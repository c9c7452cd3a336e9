"""Seeded random calls, small enough that empty classes, ties and 0/0 are common."""

import inspect
import os

import numpy as np
import pytest
from support import need

import unconfuse.sklearn

pandas, polars, sparse = need("pandas"), need("polars"), need("scipy.sparse")
sides = need("adapter.sides")

ROUNDS = int(os.environ.get("ADAPTER_ROUNDS", "150"))
ALPHABETS = (
    [0, 1],
    [0, 1],
    [-1, 1],
    [False, True],
    [0.0, 1.0],
    ["no", "yes"],
    [0, 1, 2],
    [1, 2, 5, 40],
    [-3.0, 0.0, 7.0],
    [1, 2**40, 2**62],
    ["a", "B", "é", "accuracy"],
)
COLUMNS = (
    list,
    tuple,
    np.array,
    np.array,
    pandas.Series,
    polars.Series,
    lambda values: np.array(values)[:, None],
    lambda values: pandas.Series(values, dtype="category"),
    lambda values: pandas.Series(values).convert_dtypes(),
    lambda values: pandas.DataFrame({"y": values}),
)
MATRICES = (
    np.array,
    np.array,
    np.ndarray.tolist,
    np.asfortranarray,
    pandas.DataFrame,
    sparse.csr_matrix,
    sparse.csc_array,
    sparse.coo_array,
)
CHOICES = {
    "adjusted": (False, True),
    "average": ("binary", "micro", "macro", "weighted", "samples", None),
    "beta": (0, 0.5, 1, 2.0, np.inf),
    "digits": (0, 2, 5, 14),
    "drop_intermediate": (False, True),
    "max_fpr": (None, None, None, 1, 0.5, 0.1),
    "multi_class": ("raise", "ovr", "ovr", "ovo"),
    "output_dict": (False, True),
    "replace_undefined_by": (np.nan, 1.0, 0.0, {"LR+": np.inf, "LR-": 0.0}),
    "samplewise": (False, True),
    "warn_for": (("precision",), ["recall", "f-score"]),
    "weights": (None, "linear", "quadratic"),
    "zero_division": ("warn", 0, 1.0, np.nan),
}


class Case:
    """Random arguments for one function."""

    def __init__(self, name, seed):
        self.random = np.random.default_rng(seed)
        self.name = name
        self.parameters = inspect.signature(sides.THEIRS[name]).parameters
        self.rows = self.pick((1, 2, 3, 5, 8, 13, 60))
        self.multilabel = self.random.random() < 0.25
        self.classes = (
            list(range(self.pick((2, 3, 5)))) if self.multilabel else self.pick(ALPHABETS)
        )

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def target(self):
        if self.multilabel:
            marked = self.random.random((self.rows, len(self.classes))) < self.pick((0, 0.3, 0.6))
            return self.pick(MATRICES)(marked.astype(self.pick((int, bool, float, np.uint8))))
        used = self.classes[: self.pick((1, 9, 9, 9, 9, 9))]
        return self.pick(COLUMNS)([self.pick(used) for _ in range(self.rows)])

    def scores(self):
        wide = self.multilabel or (len(self.classes) > 2 and self.random.random() < 0.7)
        shape = (self.rows, len(self.classes)) if wide else self.rows
        scores = self.random.integers(1, self.pick((3, 10, 10**6)), shape)
        if wide:
            return scores / scores.sum(axis=1, keepdims=True)
        return self.pick((scores, scores / 7 - 1, scores.astype(np.float32), list(scores > 1)))

    def weights(self):
        whole = self.random.integers(0, 4, self.rows)
        # Eighths add up exactly in any order, so the text of a support can be compared.
        return self.pick((whole, whole.tolist(), whole / 8, whole + 0.125))

    def option(self, keyword):
        spare = "z" if isinstance(self.classes[0], str) else 9
        if keyword == "labels":
            labels = [*self.classes, spare][: len(self.classes) + self.pick((0, 0, 1))]
            if self.random.random() < 0.5:
                self.random.shuffle(labels)
            return labels[: self.pick((1, 2, 9, 9))]
        if keyword == "target_names":
            return [f"class named {label}" for label in self.classes]
        if keyword == "pos_label":
            return self.pick((*self.classes, *self.classes, spare, None))
        if keyword == "normalize":
            matrix = self.name == "confusion_matrix"
            return self.pick(("true", "pred", "all") if matrix else (False, True))
        return self.weights() if keyword == "sample_weight" else self.pick(CHOICES[keyword])

    def call(self):
        args = self.target(), self.scores() if "y_score" in self.parameters else self.target()
        kwargs = {
            keyword: self.option(keyword)
            for keyword, parameter in list(self.parameters.items())[2:]
            if parameter.default is parameter.empty
            or self.random.random() < (0.8 if keyword in ("average", "multi_class") else 0.4)
        }
        return args, kwargs


@pytest.mark.parametrize("name", unconfuse.sklearn.__all__)
def test_random_calls_agree(name):
    differences, answered = [], 0
    for seed in range(ROUNDS):
        args, kwargs = Case(name, seed).call()
        theirs = sides.outcome(sides.THEIRS[name], args, kwargs)
        answered += theirs.error is None
        if found := sides.difference(name, args, kwargs, theirs):
            differences.append(f"seed {seed}, {kwargs!r:.200}: {found}")
    assert not differences, f"{len(differences)} calls differ:\n" + "\n".join(differences[:5])
    assert answered > ROUNDS // 8
