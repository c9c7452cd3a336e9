"""How far draws can be trusted for a metric. A new metric is treated with the most caution."""

from unconfuse.metrics.registry import Metric

OF_THE_SAMPLE = "it describes this sample, and estimates nothing"

# Smooth functions of the right answers and the margins.
_STURDY = frozenset(
    {
        *("precision", "recall", "specificity", "npv", "fpr", "fnr", "accuracy", "error_rate"),
        *("f1", "fbeta", "f2", "f05", "jaccard", "balanced_accuracy", "expected_cost", "errors"),
        *("lr_positive", "lr_negative", "dor", "informedness", "markedness", "mcc"),
        *("kappa", "linear_kappa", "quadratic_kappa", "scott_pi", "krippendorff_alpha"),
        *("gwet_ac1", "bennett_s", "pabak", "fdr", "false_omission_rate", "class_accuracy"),
        *("g_mean", "one_point_auc", "fowlkes_mallows", "success_index", "precision_recall_mean"),
    }
)
_SIZES = frozenset({"total", "mean_class_size", "chi_squared_df"})


def is_sturdy(metric: Metric) -> bool:
    """Whether it has no corner or peak for draws to stop short of, and ignores empty cells."""
    return metric.name in _STURDY


def is_of_the_sample(metric: Metric) -> bool:
    """As a standard error, a p value or the number of rows is."""
    return metric.name in _SIZES or (metric.needs_rows and metric.better is None)
