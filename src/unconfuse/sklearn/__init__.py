"""scikit-learn's classification metrics, by its own conventions, counted by unconfuse.

from unconfuse.sklearn import accuracy_score, classification_report, confusion_matrix
"""

from unconfuse.sklearn._agreement import (
    accuracy_score,
    balanced_accuracy_score,
    class_likelihood_ratios,
    cohen_kappa_score,
    confusion_matrix,
    hamming_loss,
    matthews_corrcoef,
    zero_one_loss,
)
from unconfuse.sklearn._areas import average_precision_score, roc_auc_score
from unconfuse.sklearn._by_class import (
    f1_score,
    fbeta_score,
    jaccard_score,
    multilabel_confusion_matrix,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)
from unconfuse.sklearn._curves import precision_recall_curve, roc_curve
from unconfuse.sklearn._report import classification_report

__all__ = [
    "accuracy_score",
    "average_precision_score",
    "balanced_accuracy_score",
    "class_likelihood_ratios",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "jaccard_score",
    "matthews_corrcoef",
    "multilabel_confusion_matrix",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "zero_one_loss",
]
