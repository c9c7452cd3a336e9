"""Whether the probabilities are what happens."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Figures, Heading, Table
from unconfuse.analysis.pictures import Axis, Chart, Guide, Line, Offer
from unconfuse.analysis.reliability import Bin, reliability
from unconfuse.analysis.words import decimal, with_interval
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import usual_score_metrics
from unconfuse.metrics.scores import Scores, why_undefined
from unconfuse.sections.scores import chart_notes, intervals_note, score_figures
from unconfuse.sections.section import Section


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
        if self.analysis.is_group or not self.is_defined or not isinstance(scores, Scores):
            return []
        return reliability(scores, self.settings.confidence)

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
        if self.is_defined or self.asked:
            yield Heading("Calibration: are the probabilities what happens?")
            yield Figures(self.figures)
            if with_bins:
                yield self._table()

    def data(self) -> Iterator[Block]:
        yield Figures(self.figures, "scores")
        yield self._table()

    def pictures(self) -> Iterator[Offer]:
        if self.bins and np.count_nonzero(self.analysis.support) > 1:
            yield Offer("reliability", self._chart, is_on_page=True)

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
            Axis("Predicted probability", 0, end),
            Axis("Observed share of positives", 0, end),
            [Line(predicted, observed, title, "dots", (low, high))],
            [Guide("Perfect calibration", (0, 1), (0, 1))],
            notes=chart_notes(self.analysis, *notes),
        )
