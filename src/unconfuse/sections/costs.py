"""What the errors cost, and which of them cost most."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from unconfuse.analysis.analysis import Analysis, needs_predictions
from unconfuse.analysis.blocks import Block, Column, Facts, Figures, Heading, Paragraph, Table
from unconfuse.analysis.cells import Cells, Confusions
from unconfuse.analysis.pictures import MOST_ROWS, Bars, Chart, ChartAxis, Guide, Offer
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.analysis.words import (
    amount,
    brief,
    class_title,
    class_word,
    decimal,
    exact_percent,
    percent,
)
from unconfuse.metrics.query import Query
from unconfuse.sections.matrix import confusion_columns
from unconfuse.sections.prevalence import AtPrevalence
from unconfuse.sections.scores import ScoreQuality
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.arrays import sum_by


class ErrorCosts(Section):
    draws: ClassVar = {"cost": "one model's errors and their costs"}

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        if not analysis.has_predictions:
            raise needs_predictions("A cost")
        analysis.need_true_negatives("A cost")
        query = Query.parse("expected_cost")
        self.expected = analysis.estimate(query)
        view, query = analysis.priced(query)
        prices, cells = query.parameters["costs"], Cells.of(view)
        spent = prices.of(cells.actual, cells.predicted) * cells.weight_or_rows
        with np.errstate(invalid="ignore"):
            constant = (
                sum_by(cells.actual, cells.weight_or_rows, view.size)
                @ prices.grid
                / cells.weight_or_rows.sum()
            )
        #: The classes that were priced, which are finer than the report's if those were folded.
        self.priced = view.classes
        self.total, self.dearest = float(spent.sum()), cells.confusions(self.settings.top, spent)
        self.best, self.least = int(constant.argmin()), float(constant.min())

    def blocks(self) -> Iterator[Block]:
        yield Heading(
            "Costs at these rows' own prevalence" if self.settings.prevalence else "Costs"
        )
        yield Figures(
            {"expected_cost": MetricValue("Expected cost a row", self.expected)}, "overall"
        )
        yield Paragraph(
            f"These rows cost {amount(self.total)} in all. The best constant answer, always "
            f"{class_word(self.priced, self.best)}, would cost {decimal(self.least)} a row."
        )
        best = self.priced.labels[self.best]
        yield Facts(
            {"total": self.total, "best_constant": best, "constant_cost": self.least}, "costs"
        )
        costs = Column("cost", self.dearest.amount, "amount", "cost")
        parts = Column("of all cost", self.dearest.part, "percent")
        yield Table([*confusion_columns(self.priced, self.dearest), costs, parts], "costs/dearest")

    def findings(self) -> Iterator[Finding]:
        cost, best, least, where = self.expected, self.best, self.least, ""
        if prevalence := self.settings.prevalence:
            projection = self.analysis.once(AtPrevalence)
            assert projection.best_constant
            cost, (best, least) = (
                projection.figures["expected_cost"].estimate,
                projection.best_constant,
            )
            where = f" and {exact_percent(prevalence)} prevalence"
        if cost.value >= least:
            yield Finding(
                "no_cheaper_than_constant",
                f"At {decimal(cost.value)} a row{where}, the model costs no less than always "
                f"answering {class_word(self.priced, best)} ({decimal(least)}).",
            )

    def pictures(self) -> Iterator[Offer]:
        scores = self.analysis.once(ScoreQuality) if self.analysis.has_one_score else None
        if scores and scores.has_both_sides and "expected_cost" in scores.curve.metrics:
            yield Offer("cost", lambda: self._chart(scores))
        elif len(self.dearest.rows):
            yield Offer("cost", self._bars)

    def _chart(self, scores: ScoreQuality) -> Chart:
        lowest = min(0, np.nan_to_num(scores.curve.metrics["expected_cost"]).min())
        axis = ChartAxis("Expected cost a row", lowest, None)
        chart = scores.against_threshold("Cost against threshold", axis, {"expected_cost": "Cost"})
        if prevalence := self.settings.prevalence:
            return chart._replace(title=f"{chart.title}, at {exact_percent(prevalence)} prevalence")
        answer = brief(class_title(self.priced, self.best))
        constant = Guide(f"Always {answer}: {decimal(self.least)}", y=[self.least])
        return chart._replace(guides=[*chart.guides, constant])

    def _bars(self) -> Bars:
        top = Confusions._make(part[:MOST_ROWS].tolist() for part in self.dearest)
        return Bars(
            "The dearest confusions",
            self.priced,
            list(top.actual),
            list(top.predicted),
            list(top.amount),
            "Cost",
            [
                f"{amount(cost)} ({percent(part)})"
                for cost, part in zip(top.amount, top.part, strict=True)
            ],
            ["Beside a bar: cost and share of all cost."],
        )
