"""How well scores rank the rows, before any threshold is chosen."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from math import prod
from typing import ClassVar

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Figures, Heading, Paragraph
from unconfuse.analysis.curves import Curve, curve_at, spread_thresholds
from unconfuse.analysis.pictures import Chart, ChartAxis, Guide, Line, Offer, Point
from unconfuse.analysis.scorecard import MetricValue, metric_values
from unconfuse.analysis.words import (
    brief,
    class_title,
    decimal,
    exact_percent,
    in_sentence,
    percent,
    threshold_label,
    with_interval,
)
from unconfuse.errors import counted, either, option
from unconfuse.metrics.query import FigureName, Query
from unconfuse.metrics.registry import usual_score_metrics
from unconfuse.metrics.scores import Scores
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.ranking import Ranking

_NEEDS = "one score for each row, and rows of both classes"
_ENDS, _TINY_FPR = np.array([0.0, 1.0]), 0.01
_AGAINST_THRESHOLD = ("recall", "specificity", "precision", "f1")


def score_figures(analysis: Analysis, queries: list[Query]) -> dict[str, MetricValue]:
    """Each metric's one figure, which for a score for each class may be its macro average."""
    return metric_values(analysis, [analysis.ask(FigureName(query)) for query in queries])


def chart_notes(analysis: Analysis, *notes: str) -> list[str]:
    """What every chart of one score says under it."""
    classes = analysis.classes
    positive = classes.need_positive("A score")
    rows = counted(analysis.view.n, "weighted row" if analysis.is_weighted else "row")
    name = brief(class_title(classes, positive))
    return [f"Positive class: {name} ({analysis.support[positive]:,} of {rows}).", *notes]


def intervals_note(analysis: Analysis) -> str:
    return f"With {exact_percent(analysis.settings.confidence.level)} intervals."


def _upright(title: str, threshold: float) -> Guide:
    return Guide(f"{title} {threshold_label(threshold)}", [threshold])


class ScoreQuality(Section):
    draws: ClassVar = {
        "roc": _NEEDS,
        "precision-recall": _NEEDS,
        "thresholds": "one model's scores, and rows of both classes",
    }

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        asked = [one for one in analysis.asked if one.metric.is_of_scores]
        names = []
        if self.view.size > 2 and not any(one.metric.scope == "class_scores" for one in asked):
            names = ["top_5_accuracy" if self.view.size > 5 else "top_2_accuracy"]
        queries = [*map(Query.parse, names), *map(Query, usual_score_metrics()), *asked]
        self.figures = score_figures(
            analysis, [one for one in queries if not one.metric.needs_probabilities]
        )
        if not analysis.has_one_score:
            weighted = metric_values(analysis, [Query.parse("roc_auc").at(None, "weighted")])
            self.figures["weighted_roc_auc"] = weighted["roc_auc"]

    @property
    def ranking(self) -> Ranking:
        assert isinstance(self.analysis.scores, Scores)
        return self.analysis.scores.ranking

    @property
    def prevalence(self) -> float:
        positives, negatives = self.ranking.positives.total, self.ranking.negatives.total
        return positives / (positives + negatives) if positives + negatives else np.nan

    @property
    def has_both_sides(self) -> bool:
        return self.analysis.has_one_score and 0 < self.prevalence < 1

    @cached_property
    def curve(self) -> Curve:
        """At most 500 thresholds, with the report's own among them."""
        thresholds = spread_thresholds(self.ranking, self.view.tally.declared.threshold)
        return curve_at(self.view, self.ranking, thresholds, self.settings)

    def blocks(self) -> Iterator[Block]:
        is_one = self.analysis.has_one_score
        yield Heading("The score, over all thresholds" if is_one else "The scores of the classes")
        yield Figures(self.figures, "scores")
        if not self.analysis.has_predictions:
            yield Paragraph(
                "For a matrix, "
                + either(
                    command="cut it with --threshold, or choose one with `unconfuse threshold`.",
                    python="cut the score with at(threshold), or pick a threshold with choose().",
                ),
                "quiet",
            )

    def data(self) -> Iterator[Block]:
        yield Figures(self.figures, "scores")
        if top := {key: one for key, one in self.figures.items() if key.startswith("top")}:
            yield Figures(top, "overall")

    def findings(self) -> Iterator[Finding]:
        if self.analysis.has_one_score and (area := self.figures["roc_auc"].estimate.value) < 0.5:
            positives, negatives = self.ranking.positives, self.ranking.negatives
            scored = prod(side.from_top[0] / side.total for side in (positives, negatives))
            if area >= scored / 2:
                yield Finding(
                    "auc_below_half",
                    f"ROC AUC is {decimal(area)}, under the 0.5 of chance, because rows with no "
                    "score count as wrongly ranked. Among the other rows it is "
                    f"{decimal(area / scored) if scored else 'undefined'}.",
                )
                return
            is_turned = self.ranking.sign < 0
            hint = (
                "higher scores mean positive, leave out"
                if is_turned
                else "lower scores mean positive, pass"
            )
            yield Finding(
                "auc_below_half",
                f"ROC AUC is {decimal(area)}, under the 0.5 of chance: the score ranks the classes "
                f"the wrong way round. Check the positive class; if {hint} "
                f"{option('lower_is_positive', True)}.",
            )

    def pictures(self) -> Iterator[Offer]:
        if self.has_both_sides:
            has_truth = self.classes.has_truth
            yield Offer("roc", self.roc, rank=2, is_on_page=has_truth)
            yield Offer("precision-recall", self.precision_recall, is_on_page=has_truth)
            yield Offer("thresholds", self._thresholds, rank=9 if self.analysis.chosen else 0)

    def _title(self, key: str) -> str:
        return self.analysis.title(Query.parse(key))

    def roc(self) -> Chart:
        fpr, recall = (np.append(0, self.curve.metrics[key]) for key in ("fpr", "recall"))
        points, across, chance = (
            self._own_point("fpr", "recall"),
            ChartAxis("False positive rate"),
            _ENDS,
        )
        if points and 0 < points[0].x.value < _TINY_FPR:
            # On a plain axis the point, and all that is near it, would lie on the left edge.
            least = 10 ** np.floor(np.log10(points[0].x.value) - 1)
            across, chance = across._replace(low=least, is_log=True), np.geomspace(least, 1)
            fpr = np.maximum(fpr, least)
        return Chart(
            "ROC curve",
            across,
            ChartAxis(f"True positive rate ({in_sentence(self._title('recall'))})"),
            [Line(fpr, recall, f"AUC {with_interval(self.figures['roc_auc'].estimate)}")],
            [Guide("Chance", chance, chance)],
            points,
            chart_notes(self.analysis, intervals_note(self.analysis)),
            legend="best" if across.is_log else "lower right",
        )

    def precision_recall(self) -> Chart:
        metrics = self.curve.metrics

        def steps(key: str, title: str) -> Line:
            # Precision holds until recall moves: a straight line between points would flatter it.
            precision = np.append(metrics[key][:1], metrics[key])
            return Line(np.append(0, metrics["recall"]), precision, title, "steps-pre")

        lines = [
            steps("precision", f"AP {with_interval(self.figures['average_precision'].estimate)}")
        ]
        if prevalence := self.settings.prevalence:
            lines.append(steps("projected_precision", f"At {exact_percent(prevalence)} prevalence"))
        recall, precision = self._title("recall"), self._title("precision")
        return Chart(
            f"{precision} and {in_sentence(recall)}",
            ChartAxis(recall),
            ChartAxis(precision),
            lines,
            [
                Guide(
                    f"Chance: {percent(self.prevalence)} are positive",
                    (0, 1),
                    [self.prevalence] * 2,
                )
            ],
            self._own_point("recall", "precision"),
            chart_notes(self.analysis, intervals_note(self.analysis)),
        )

    def _own_point(self, *keys: str) -> list[Point]:
        """Where the report's own matrix lies."""
        if not self.analysis.has_predictions:
            return []
        x, y = self.analysis.estimates([Query.parse(key).at(self.classes.positive) for key in keys])
        threshold = self.view.tally.declared.threshold
        name = "The predictions" if threshold is None else f"Threshold {threshold_label(threshold)}"
        across, up = (in_sentence(self._title(key)) for key in keys)
        return [Point(x, y, f"{name}: {across} {decimal(x.value)}, {up} {decimal(y.value)}")]

    def _thresholds(self) -> Chart:
        keys = _AGAINST_THRESHOLD[: None if self.classes.has_truth else 2]
        titles = {key: self._title(key) for key in keys}
        if prevalence := self.settings.prevalence:
            titles["projected_precision"] = (
                f"{self._title('precision')} at {exact_percent(prevalence)}"
            )
        chart = self.against_threshold("Metrics against threshold", ChartAxis("Value"), titles)
        return chart._replace(legend="beside")

    def against_threshold(self, title: str, axis: ChartAxis, titles: Mapping[str, str]) -> Chart:
        """Some of the curve's metrics, each with its value at the report's own threshold."""
        curve, threshold, chosen = (
            self.curve,
            self.view.tally.declared.threshold,
            self.analysis.chosen,
        )
        own = np.flatnonzero(curve.thresholds == threshold).tolist()
        lines = []
        for key, name in titles.items():
            values = curve.metrics[key]
            legend = " ".join([name, *(decimal(values[at]) for at in own)])
            lines.append(Line(curve.thresholds, values, legend, "steps-post", marked=own))
        guides = [] if threshold is None else [_upright("Threshold", threshold)]
        note = ""
        if chosen and (rule_in := chosen.rule_in):
            guides = [
                _upright("Rule-in threshold", rule_in.threshold),
                _upright("Rule-out threshold", chosen.threshold),
            ]
            note = "The legend's values are at the rule-out threshold."
            note += " A goal was not met." * (not (chosen.is_met and rule_in.is_met))
        elif chosen and chosen.is_met:
            note = f"Chosen for {chosen.goal}, on these same rows."
        elif chosen:
            note = f"Goal not met: {chosen.goal}. The nearest threshold is shown."
        side = "below" if self.ranking.sign < 0 else "above"
        return Chart(
            title,
            ChartAxis(f"Threshold (a score at or {side} it is positive)", None, None),
            axis,
            lines,
            guides,
            notes=chart_notes(self.analysis, note),
            is_wide=True,
        )
