"""The classification report, as text or as a dictionary."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from unconfuse.errors import InputError, counted
from unconfuse.sklearn import _warnings as warnings
from unconfuse.sklearn._by_class import THE_THREE, Breakdown, check_zero_division
from unconfuse.sklearn._inputs import (
    ArrayLike,
    as_array,
    bad_argument,
    check_indicators,
    check_switch,
)
from unconfuse.tally.arrays import Array

#: A name, then precision, recall, F1 and support.
ReportLine = tuple[Any, ...]

_HEADINGS = ("precision", "recall", "f1-score", "support")
_ACCURACY = "accuracy"
_COLUMN = 9


def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike = None,
    target_names: ArrayLike = None,
    sample_weight: ArrayLike = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: Any = "warn",
) -> Any:
    """Precision, recall, F1 and support of each class, and their averages."""
    if not (isinstance(digits, Integral) and digits >= 0):
        raise bad_argument("digits", digits, "a whole number, 0 or more")
    check_switch("output_dict", output_dict)
    check_zero_division(zero_division)
    each = Breakdown(y_true, y_pred, sample_weight, labels)
    multilabel = each.targets.is_multilabel
    for name, matrix in zip(("y_true", "y_pred"), each.targets, strict=False):
        if multilabel and isinstance(matrix, np.ndarray):
            check_indicators(matrix, name, also=0)
    found = np.arange(each.targets.actual.shape[1]) if multilabel else each.pairs.labels
    shown = found if each.labels is None else each.labels
    names = _names(shown, target_names, listed=labels is not None)
    support = each.by_class.positives
    columns = [part.tolist() for part in (*each.figures(THE_THREE, None, zero_division), support)]
    classes = list(zip(names, *columns, strict=False))
    averages = [
        (f"{average} avg", *each.figures(THE_THREE, average, zero_division), support.sum().item())
        for average in ("micro", "macro", "weighted", "samples")[: 3 + multilabel]
    ]
    if not multilabel and (shown is found or set(shown.tolist()) >= set(found.tolist())):
        averages[0] = (_ACCURACY, *averages[0][1:])
    if not output_dict:
        return _text(classes, averages, max(map(len, [*names, "weighted avg"])), digits)
    report: dict[Any, Any] = {
        name: dict(zip(_HEADINGS, map(float, figures), strict=True))
        for name, *figures in (*classes, *averages)
    }
    if _ACCURACY in report:
        report[_ACCURACY] = report[_ACCURACY]["precision"]
    return report


def _names(labels: Array, target_names: ArrayLike, *, listed: bool) -> list[Any]:
    if target_names is None:
        return list(map(str, labels))
    size = len(as_array(target_names, "target_names"))
    if size != len(labels):
        if not listed:
            raise InputError(
                f"target_names has {counted(size, 'name')} for "
                f"{counted(len(labels), 'class', 'classes')}.",
                "Pass labels= to say which class each name is for.",
            )
        warnings.warn(warnings.NAMES_DIFFER.format(len(labels), size))
    return list(target_names)


def _text(
    classes: Sequence[ReportLine], averages: Sequence[ReportLine], longest: int, digits: int
) -> str:
    width = max(longest, digits)

    def laid_out(name: str, cells: Sequence[str]) -> str:
        return f"{name.rjust(width)}  {' '.join([cell.rjust(_COLUMN) for cell in cells])}\n"

    def written(line: ReportLine, blanks: int = 0) -> str:
        name, *figures, support = line
        cells = [f"{figure:.{digits}f}" for figure in figures[blanks:]]
        return laid_out(name, [*[""] * blanks, *cells, str(support)])

    body = "".join(map(written, classes))
    foot = "".join(written(line, 2 if line[0] == _ACCURACY else 0) for line in averages)
    return f"{laid_out('', _HEADINGS)}\n{body}\n{foot}"
