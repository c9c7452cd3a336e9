"""How far the delta method can be trusted for a metric. A new one gets the most caution."""

from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import Metric

OF_THE_SAMPLE = "it describes this sample, and estimates nothing"
RARE_CLASS = "it is divided by the class's share, which so few rows overstate"

# Smooth functions of the right answers and the margins.
_SMOOTH = frozenset(
    {
        *("precision", "recall", "specificity", "npv", "fpr", "fnr", "accuracy", "error_rate"),
        *("f1", "fbeta", "f2", "f05", "jaccard", "balanced_accuracy", "expected_cost", "errors"),
        *("lr_positive", "lr_negative", "dor", "informedness", "markedness", "mcc"),
        *("kappa", "linear_kappa", "quadratic_kappa", "scott_pi", "krippendorff_alpha"),
        *("gwet_ac1", "bennett_s", "pabak", "fdr", "false_omission_rate", "class_accuracy"),
        *("g_mean", "one_point_auc", "fowlkes_mallows", "success_index", "precision_recall_mean"),
    }
)
#: Ratios of odds or of rates, which have score intervals and are compared as ratios.
RATIOS = ("lr_positive", "lr_negative", "dor")
_SIZES = frozenset({"total", "mean_class_size", "chi_squared_df"})
# In simulations with more than two classes, their intervals held the truth too seldom.
_FAILING_AVERAGES = {
    ("macro", "detection_rate"): "it falls with the number of classes, and a sample may miss some",
    ("weighted", "overlap_coefficient"): "the greater of two rates is too high in small classes",
}
_LEAST_ROWS = {"lift": 5, "information_score": 5}


def is_smooth(metric: Metric) -> bool:
    """Whether it has no corner or peak, and ignores empty cells."""
    return metric.name in _SMOOTH


def average_fault(query: Query) -> str | None:
    """Why an average over more than two classes can have no interval."""
    return _FAILING_AVERAGES.get((str(query.average), query.metric.name))


def least_rows(metric: Metric) -> int:
    """How many actual rows, or clusters, a class must have for the metric to get an interval."""
    return _LEAST_ROWS.get(metric.name, 0)


def is_of_the_sample(metric: Metric) -> bool:
    """As a standard error, a p value or the number of rows is."""
    return metric.name in _SIZES or (metric.needs_rows and metric.better is None)
