"""Net benefit: whether acting on the probabilities does more good than harm."""

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import numpy as np

from unconfuse.analysis.blocks import Block, Column, Heading, Table
from unconfuse.analysis.pictures import Chart, ChartAxis, Guide, Line, Offer
from unconfuse.metrics.query import Query
from unconfuse.metrics.scores import net_gain, why_undefined
from unconfuse.sections.scores import ScoreQuality, chart_notes
from unconfuse.sections.section import Section
from unconfuse.tally.arrays import Floats

_THRESHOLDS = np.arange(1, 100) / 100
_SHOWN = (0.05, 0.1, 0.2, 0.3, 0.5)
_MEANING = "true positives a row, less the false ones at the threshold's odds"


class NetBenefit(Section):
    draws: ClassVar = {"net-benefit": "probabilities, and rows of both classes"}

    @cached_property
    def is_defined(self) -> bool:
        metric = Query.parse("net_benefit").metric
        return not (self.analysis.is_group or why_undefined(metric, self.analysis.scores))

    def _benefits(self, thresholds: Floats) -> tuple[Floats, Floats]:
        """Of the model, and of flagging everyone, which takes in the rows that have no score."""
        ranking = self.analysis.once(ScoreQuality).ranking
        cuts, totals = (
            ranking.at(thresholds),
            np.array([ranking.positives.total, ranking.negatives.total]),
        )
        with np.errstate(invalid="ignore"):
            model, everyone = (
                net_gain(cuts.tp, cuts.fp, thresholds),
                net_gain(totals[0], totals[1], thresholds),
            )
            return model / totals.sum(), everyone / totals.sum()

    def _table(self, thresholds: Floats) -> Table:
        model, everyone = self._benefits(thresholds)
        columns = [
            Column("threshold", thresholds, "threshold", "threshold", "name"),
            Column("the model", model, "decimal", "model"),
            Column("flag everyone", everyone, "decimal", "flag_all"),
        ]
        return Table(columns, "scores/net_benefit")

    def blocks(self) -> Iterator[Block]:
        if self.analysis.is_about_scores:
            yield from self.in_full()

    def in_full(self) -> Iterator[Block]:
        if self.is_defined and self.classes.has_truth:
            yield Heading(f"Net benefit: {_MEANING}")
            yield self._table(np.array(_SHOWN))

    def data(self) -> Iterator[Block]:
        yield self._table(_THRESHOLDS if self.is_defined else _THRESHOLDS[:0])

    def pictures(self) -> Iterator[Offer]:
        if self.is_defined and self.analysis.once(ScoreQuality).has_both_sides:
            yield Offer("net-benefit", self._chart, is_on_page=self.classes.has_truth)

    def _chart(self) -> Chart:
        model, everyone = self._benefits(_THRESHOLDS)
        # No model can gain more than the prevalence, while losses have no floor.
        most = self.analysis.once(ScoreQuality).prevalence
        return Chart(
            "Net benefit",
            ChartAxis("Threshold probability"),
            ChartAxis("Net benefit", -0.15 * most, 1.1 * most),
            [Line(_THRESHOLDS, model, "The model")],
            [Guide("Flag everyone", _THRESHOLDS, everyone), Guide("Flag nobody", y=[0])],
            notes=chart_notes(self.analysis, f"Net benefit is {_MEANING}."),
            is_wide=True,
        )
