"""Small charts on the unit square, which the page draws as SVG."""

from collections.abc import Mapping, Sequence

from unconfuse.render.page.parts import Chart, Line, Point
from unconfuse.summary.model import Bin, Curve, ScoreSummary

_DIAGONAL = (0.0, 0.0), (1.0, 1.0)


def _points(curve: Curve, x: str, y: str) -> list[Point]:
    pairs = zip(*(curve.metrics[name].round(4).tolist() for name in (x, y)), strict=True)
    return [(x, y) if x == x and y == y else None for x, y in pairs]


def curve_points(curve: Curve) -> tuple[list[Point], list[Point]]:
    """Where each threshold lies in each of `curve_charts`."""
    return _points(curve, "fpr", "recall"), _points(curve, "recall", "precision")


def curve_charts(models: Mapping[str, ScoreSummary]) -> list[Chart]:
    """ROC and precision-recall, with a line for each model."""
    rocs, precisions = [], []
    for name, scores in models.items():
        roc, precision = curve_points(scores.curve())
        rocs.append(Line([(0.0, 0.0), *roc], name))
        precisions.append(Line(_steps(precision), name))
    prevalence = round(next(iter(models.values())).prevalence, 4)
    chance = Line([(0.0, prevalence), (1.0, prevalence)], "chance")
    return [
        Chart("ROC curve", "False positive rate", "Recall", rocs, Line(_DIAGONAL, "chance")),
        Chart("Precision-recall", "Recall", "Precision", precisions, chance),
    ]


def _steps(points: Sequence[Point]) -> list[Point]:
    """A straight line between two precisions would promise what no threshold gives."""
    steps: list[Point] = []
    reached = 0.0
    for recall, precision in filter(None, points):
        steps += [(reached, precision), (recall, precision)]
        reached = recall
    return steps


def reliability_chart(bins: Sequence[Bin]) -> Chart:
    dots = [
        (one.predicted, one.observed.value, one.observed.low, one.observed.high) for one in bins
    ]
    ideal = Line(_DIAGONAL, "perfectly reliable")
    return Chart("Reliability", "Predicted probability", "Observed share", [], ideal, dots)
