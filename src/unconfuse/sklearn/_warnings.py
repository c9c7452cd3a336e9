"""Warnings. People filter them by class and by text, so both are the ones they already know."""

import sys
import warnings

ONE_LABEL = (
    "A single label was found in 'y_true' and 'y_pred'. For the confusion matrix to have the "
    "correct shape, use the 'labels' parameter to pass all known labels."
)
UNSEEN_CLASSES = "y_pred contains classes not in y_true"
POS_LABEL_IGNORED = (
    "Note that pos_label (set to {!r}) is ignored when average != 'binary' (got {!r}). "
    "You may use labels=[pos_label] to specify a single positive class."
)
NAMES_DIFFER = "labels size, {}, does not match size of target_names, {}"
ZERO_DIVISION = (
    "{metric} is ill-defined and being set to 0.0 {where} no {lack} {things}. "
    "Use `zero_division` parameter to control this behavior."
)

KAPPA_NO_ROWS = (
    "`y2` contains no labels that are present in both `y1` and `labels`.`cohen_kappa_score` is "
    "undefined and set to the value defined by the `replace_undefined_by` param, which is set "
    "to {}."
)
KAPPA_ONE_LABEL = (
    "`y1`, `y2` and `labels` have only one label in common. `cohen_kappa_score` is undefined and "
    "set to the value defined by the the `replace_undefined_by` param, which is set to {}."
)

_REPLACE = "set to `np.nan`. Use the `replace_undefined_by` param to "
_CONTROL = (
    f"{_REPLACE}control this behavior. To suppress this warning or turn it into an error, "
    "see Python's `warnings` module and `warnings.catch_warnings()`."
)
RATIOS_NO_POSITIVES = (
    "No samples of the positive class are present in `y_true`. `positive_likelihood_ratio` and "
    f"`negative_likelihood_ratio` are both {_CONTROL}"
)
RATIO_NONE_FLAGGED = (
    "No samples were predicted for the positive class and `positive_likelihood_ratio` is "
    + _REPLACE
)
RATIO_NO_FP = f"`positive_likelihood_ratio` is ill-defined and {_REPLACE}"
RATIO_NO_TN = f"`negative_likelihood_ratio` is ill-defined and {_CONTROL}"

ROC_NO_NEGATIVES = "No negative samples in y_true, false positive value should be meaningless"
ROC_NO_POSITIVES = "No positive samples in y_true, true positive value should be meaningless"
AUC_ONE_CLASS = "Only one class is present in y_true. ROC AUC score is not defined in that case."
RECALL_NO_POSITIVES = "No positive class found in y_true, recall is set to one for all thresholds."


class UndefinedMetricWarning(UserWarning):
    """Stands in for scikit-learn's class of this name where that is not installed."""


def warn(text: str, category: type[Warning] = UserWarning) -> None:
    """Warns at the line that called into this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, category, stacklevel=level)


def warn_undefined(text: str) -> None:
    try:
        from sklearn.exceptions import UndefinedMetricWarning as category
    except ImportError:
        category = UndefinedMetricWarning
    warn(text, category)
