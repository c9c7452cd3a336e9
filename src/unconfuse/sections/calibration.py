"""Whether the probabilities are what happens."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Figures, Heading, Paragraph, Table
from unconfuse.analysis.pictures import Chart, ChartAxis, Guide, Line, Offer
from unconfuse.analysis.reliability import Bin, reliability
from unconfuse.analysis.words import decimal, with_interval
from unconfuse.intervals.distributions import normal_critical
from unconfuse.intervals.estimate import SMALL, Estimate
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import usual_score_metrics
from unconfuse.metrics.scores import Scores, why_undefined
from unconfuse.sections.scores import chart_notes, intervals_note, score_figures
from unconfuse.sections.section import Finding, Section

#: A slope nearer to 1, or an intercept nearer to 0, does little harm however sure it is.
_LEAST_TILT, _LEAST_SHIFT = 0.1, 0.2
_OF_CONFIDENCE = (
    "The calibration error, slope, intercept and bins set the highest probability of each row "
    "against whether its answer is right."
)


class Calibration(Section):
    draws: ClassVar = {"reliability": "probabilities, and rows of both classes"}

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.asked = [query for query in analysis.asked if query.metric.needs_probabilities]
        usual = [Query(metric) for metric in usual_score_metrics() if metric.needs_probabilities]
        self.figures = score_figures(analysis, [*usual, *self.asked])
        self.is_defined = not why_undefined(Query.parse("brier").metric, analysis.scores)

    @cached_property
    def bins(self) -> list[Bin]:
        scores = self.analysis.scores
        if self.analysis.is_group or not self.is_defined:
            return []
        judged = scores if isinstance(scores, Scores) else Scores.summing_up(scores, "predicted")
        return reliability(judged, self.settings.confidence)

    @property
    def is_of_confidence(self) -> bool:
        """Among many classes, what is calibrated is the chance that the answer is right."""
        return self.view.size > 2

    def _table(self) -> Table:
        bins = self.bins
        columns = [
            Column(
                "probability",
                [f"{decimal(one.lowest)} to {decimal(one.highest)}" for one in bins],
                field="name",
            ),
            Column("rows", [one.rows for one in bins], "amount", "n"),
            Column("predicted", [one.predicted for one in bins], "decimal", "predicted"),
            Column("observed", [one.observed for one in bins], "interval", "observed"),
        ]
        return Table(columns, "scores/reliability")

    def blocks(self) -> Iterator[Block]:
        return self._shown(with_bins=self.analysis.is_about_scores)

    def in_full(self) -> Iterator[Block]:
        return self._shown(with_bins=True)

    def _shown(self, *, with_bins: bool) -> Iterator[Block]:
        if (self.is_defined and self.classes.has_truth) or self.asked:
            yield Heading("Calibration: are the probabilities what happens?")
            yield Figures(self.figures)
            if with_bins:
                yield self._table()
            if self.is_defined and self.is_of_confidence:
                yield Paragraph(_OF_CONFIDENCE, "quiet")

    def data(self) -> Iterator[Block]:
        yield Figures(self.figures, "scores")
        yield self._table()

    def methods(self) -> Iterator[str]:
        if any(isinstance(block, Figures) for block in self.blocks()):
            yield (
                "The calibration slope and intercept come from logistic regression on the logit "
                "of the probability (Cox 1958)."
            )

    def findings(self) -> Iterator[Finding]:
        rarest = (
            min(self.analysis.errors, self.view.n - self.analysis.errors)
            if self.is_of_confidence
            else self.analysis.support.min()
        )
        if self.analysis.is_group or rarest < SMALL or not self.classes.has_truth:
            return
        slope, intercept = (
            self.figures[f"calibration_{key}"].estimate for key in ("slope", "intercept")
        )
        if self._is_clearly_off(slope, 1, _LEAST_TILT) and slope.value > 0:
            code, how = (
                ("overconfident", "confident") if slope.value < 1 else ("underconfident", "timid")
            )
            yield Finding(
                code,
                f"The probabilities are too {how}: the calibration slope is "
                f"{with_interval(slope)}, where 1 is right. Recalibrate them before you read "
                "them as risks.",
            )
        elif self._is_clearly_off(intercept, 0, _LEAST_SHIFT):
            code, how = (
                ("probabilities_too_high", "high")
                if intercept.value < 0
                else ("probabilities_too_low", "low")
            )
            if self.is_of_confidence:
                code, how = (
                    ("overconfident", "confident")
                    if intercept.value < 0
                    else ("underconfident", "timid")
                )
            yield Finding(
                code,
                f"The probabilities are too {how} on the whole: the calibration intercept is "
                f"{with_interval(intercept, signed=True)}, where 0 is right.",
            )

    def _is_clearly_off(self, estimate: Estimate, ideal: float, least: float) -> bool:
        """Whether it lies far enough from the ideal to matter, and three standard errors away."""
        error = (estimate.high - estimate.low) / 2 / normal_critical(self.settings.confidence.level)
        return abs(estimate.value - ideal) > 3 * error and abs(estimate.value - ideal) > least

    def pictures(self) -> Iterator[Offer]:
        if self.bins and np.count_nonzero(self.analysis.support) > 1:
            yield Offer("reliability", self._chart, is_on_page=self.classes.has_truth)

    def _chart(self) -> Chart:
        predicted = np.array([one.predicted for one in self.bins])
        observed, low, high = np.array([one.observed[:3] for one in self.bins]).T
        # Rare events would huddle in a corner.
        reach = np.nanmax([*predicted, *observed, *high])
        end = 1.1 * reach if 0 < reach < 0.5 else 1
        title = f"Brier score {with_interval(self.figures['brier'].estimate)}"
        notes = intervals_note(self.analysis), "A point is a bin of rows of like probability."
        return Chart(
            "Reliability",
            ChartAxis("Predicted probability", 0, end),
            ChartAxis(
                "Share answered rightly"
                if self.is_of_confidence
                else "Observed share of positives",
                0,
                end,
            ),
            [Line(predicted, observed, title, "dots", (low, high))],
            [Guide("Perfect calibration", (0, 1), (0, 1))],
            notes=chart_notes(self.analysis, *notes) if self.analysis.has_one_score else notes,
        )
