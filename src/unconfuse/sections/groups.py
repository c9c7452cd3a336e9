"""Groups side by side, and the gaps between them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import ClassVar

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import (
    Block,
    Column,
    Facts,
    Figures,
    Heading,
    Paragraph,
    Record,
    Records,
    Table,
)
from unconfuse.analysis.figures import reference_index
from unconfuse.analysis.pictures import Forest, Offer, Panel, drawn_rows
from unconfuse.analysis.scorecard import MetricValue, MetricValues, group_scorecards, scorecard
from unconfuse.analysis.words import (
    brief,
    decimal,
    exact_percent,
    group_title,
    positive_note,
    with_interval,
)
from unconfuse.errors import option
from unconfuse.intervals.gaps import SMALL, Gap, gaps
from unconfuse.metrics.query import Query
from unconfuse.sections import data_of
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.arrays import Bools, sum_by
from unconfuse.tally.tally import name_of

_RATES = ("recall", "fpr", "precision", "positive_rate")


class ByGroup(Section):
    draws: ClassVar = {"groups": "groups"}

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.groups, codes = self.view.group_codes()
        self.columns = [name_of(key) for key in self.view.groups]
        self.rows = sum_by(codes, self.view.measures.rows, len(self.groups))
        self.reference = reference_index(analysis, self.groups)
        queries = self._rate_queries()
        self.rates = {
            query.key: MetricValues(
                analysis.title(query),
                analysis.group_estimates(query),
                query.metric.better == "lower",
            )
            for query in queries
        }
        self.pooled = dict(zip(self.rates, analysis.estimates(queries), strict=True))
        self.gaps: list[tuple[str, Gap]] = [
            (query.key, gap)
            for query in filter(analysis.is_rate, queries)
            for gap in gaps(
                self.rates[query.key].estimates, self.reference, self.settings.confidence
            )
        ]

    def _rate_queries(self) -> list[Query]:
        analysis, positive = self.analysis, self.classes.positive
        if not analysis.has_predictions:
            return [Query.parse("roc_auc")]
        if positive is None:
            return list(filter(None, [analysis.summing_up(Query.parse(analysis.compared[0][0]))]))
        return [Query.parse(name).at(positive) for name in _RATES]

    def _further_queries(self) -> list[Query]:
        """The figures that each listed group shows beside its rates."""
        analysis, positive = self.analysis, self.classes.positive
        asked = list(analysis.asked)
        if not asked and analysis.has_predictions and positive is None:
            asked.append(Query.parse("f1"))
        if self.settings.costs:
            asked.append(Query.parse("expected_cost"))
        queries = filter(None, map(analysis.summing_up, asked))
        return list({one.key: one for one in queries if one.key not in self.rates}.values())

    def _is_small(self, rate: MetricValues) -> Bools:
        rows = rate.estimates.rows
        return np.zeros(len(self.groups), bool) if rows is None else rows < SMALL

    @cached_property
    def worst(self) -> list[int]:
        lead = next(iter(self.rates.values()))
        is_small = self._is_small(lead)
        return [*lead.worst_first(~is_small), *lead.worst_first(is_small)]

    def _title(self, shown: int) -> str:
        lead, size = next(iter(self.rates.values())).title, len(self.groups)
        return f"{shown:,} worst of {size:,} groups by {lead}"

    def blocks(self) -> Iterator[Block]:
        size, name, top = len(self.groups), " / ".join(self.columns), self.settings.top
        places = list(range(size)) if self.settings.lists_all(size) else self.worst[:top]
        heading = f"By {name}" if len(places) == size else f"By {name}: the {self._title(top)}"
        yield Heading(f"{heading}, with {exact_percent(self.settings.confidence.level)} intervals")
        columns = [
            Column(name, [*(group_title(self.groups[place]) for place in places), "all, pooled"]),
            Column("rows", [*self.rows[places].tolist(), self.view.n], "amount"),
        ]
        for key, rate in self.rates.items():
            is_small = (self._is_small(rate) & ~np.isnan(rate.estimates.value))[places]
            values = [*map(rate.estimates.at, places), self.pooled[key]]
            columns.append(
                Column(rate.title, values, "figure", starred=is_small.nonzero()[0].tolist())
            )
        if further := self._further_queries():
            parts = [*(self.analysis.groups[self.groups[place]] for place in places), self.analysis]
            by_query = zip(*(part.estimates(further) for part in parts), strict=True)
            for query, estimates in zip(further, by_query, strict=True):
                columns.append(Column(self.analysis.title(query), estimates, "figure"))
        yield Table(columns, strong=[len(places)])
        if any(column.starred for column in columns):
            yield Paragraph(f"* Rests on fewer than {SMALL} rows: too small to say much.", "quiet")
        if len(places) < size:
            yield Paragraph(
                f"For more groups pass {option('top', size)}, or use CSV or JSON.", "quiet"
            )
        if self.gaps:
            yield from self._shown_gaps()

    def _shown_gaps(self) -> Iterator[Block]:
        shown: list[tuple[str, Gap]] = []
        for metric in self.rates:
            own = [one for one in self.gaps if one[0] == metric]
            if len(own) > self.settings.top:
                own.sort(key=lambda one: -abs(one[1].estimate.value))
            shown += own[: self.settings.top]
        if self.reference is None:
            yield Heading("Gaps between the extremes")
        else:
            widest = "The widest gaps" if len(shown) < len(self.gaps) else "Gaps"
            yield Heading(f"{widest} against {group_title(self.groups[self.reference])}")
        yield self._gap_table(shown)
        yield Paragraph("The intervals allow for every pair that could have been picked.", "quiet")

    def _gap_table(self, rows: Sequence[tuple[str, Gap]]) -> Table:
        a, b = (
            [None if place is None else self.groups[place] for place in side]
            for side in ([gap.a for _, gap in rows], [gap.b for _, gap in rows])
        )
        lowest, highest = ([group_title(one or ()) for one in side] for side in (a, b))
        pairs = [
            f"{high} minus {low}" if low else "" for low, high in zip(lowest, highest, strict=True)
        ]
        is_between = self.reference is None
        columns = [
            Column("", [self.rates[metric].title for metric, _ in rows]),
            Column("highest" if is_between else "group", highest),
            Column("lowest" if is_between else None, lowest),
            Column(None, [metric for metric, _ in rows], key="metric", field="metric"),
            Column(None, pairs, field="group"),
            Column(None, a, "label", "a"),
            Column(None, b, "label", "b"),
            Column("gap", [gap.estimate for _, gap in rows], "gap", ""),
        ]
        return Table(columns, "gaps", "gap")

    def data(self) -> Iterator[Block]:
        yield Facts({"by": self.columns})
        yield Records(self._reports(), "groups")
        yield self._gap_table(self.gaps)

    def _reports(self) -> Iterator[Record]:
        rates = [
            (key, rate.estimates.each(), self._is_small(rate).tolist())
            for key, rate in self.rates.items()
        ]
        cards = group_scorecards(self.analysis)
        for place, (group, part) in enumerate(self.analysis.groups.items()):
            if card := next(cards, None):
                part.remember(scorecard, card)
            figures = {key: MetricValue("", estimates[place]) for key, estimates, _ in rates}
            marks = (Facts({"small": small[place]}, f"rates/{key}", "") for key, _, small in rates)
            blocks = chain(
                [Facts({"group": group})], data_of(part), [Figures(figures, "rates")], marks
            )
            yield Record({"group": group_title(group)}, blocks)
            part.forget()

    def findings(self) -> Iterator[Finding]:
        # Groups that differ in prevalence differ in the share flagged even under a perfect model.
        for metric in [key for key in self.rates if key != "positive_rate"]:
            own = (gap for key, gap in self.gaps if key == metric)
            clear = [gap for gap in own if gap.estimate.low > 0 or gap.estimate.high < 0]
            gap = max(clear, key=lambda gap: abs(gap.estimate.value), default=None)
            if gap and gap.a is not None and gap.b is not None:
                title, estimates, _ = self.rates[metric]
                a, b = (
                    f"{decimal(estimates.value[place])} for {group_title(self.groups[place])}"
                    for place in (gap.a, gap.b)
                )
                yield Finding(
                    "group_gap",
                    f"{title} differs between groups by more than chance explains: {b}, against "
                    f"{a}, a gap of {with_interval(gap.estimate, signed=True)}.",
                )

    def pictures(self) -> Iterator[Offer]:
        yield Offer("groups", self._forest, rank=5)

    def _forest(self) -> Forest:
        size, name = len(self.groups), brief(" / ".join(self.columns))
        places = drawn_rows(size, self.worst, self.settings.top)
        panels = [
            Panel(
                rate.title,
                list(map(rate.estimates.at, places)),
                self.pooled[key],
                self._is_small(rate)[places].tolist(),
            )
            for key, rate in self.rates.items()
        ]
        notes = [positive_note(self.classes), "Dashed: all groups pooled."]
        if any(any(one.is_small) for one in panels):
            notes.append(f"Hollow: rests on fewer than {SMALL} rows.")
        title = f"By {name}" if len(places) == size else f"The {self._title(len(places))}"
        names = [group_title(self.groups[place]) for place in places]
        return Forest(title, name, names, self.rows[places], panels, notes)
