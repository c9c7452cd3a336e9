"""Groups side by side, and the gaps between them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from unconfuse.analysis.figures import gaps_between, has_gaps, reference_index
from unconfuse.analysis.pictures import Forest, Offer, Panel, drawn_rows
from unconfuse.analysis.scorecard import MetricValue, MetricValues, group_scorecards, scorecard
from unconfuse.analysis.settings import METRIC_SETS
from unconfuse.analysis.words import (
    brief,
    decimal,
    exact_percent,
    group_title,
    positive_note,
    with_interval,
)
from unconfuse.errors import option
from unconfuse.intervals.distributions import normal_critical
from unconfuse.intervals.estimate import SMALL, Difference, Estimates
from unconfuse.intervals.gaps import Gap
from unconfuse.intervals.proportions import outcome_marks, rests_on_actual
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
        chosen = self._summed_up(map(Query.parse, self._named))
        #: The figures that are computed for every group. A chosen one ranks them.
        self.queries = {query.full_key: query for query in (*chosen, *self._rate_queries())}
        self.rates = {key: self._of_groups(query) for key, query in self.queries.items()}
        ranking = next((query for query in chosen if query.metric.better), None)
        self.lead = (ranking or self._rate_queries()[0]).full_key
        pooled = analysis.estimates(list(self.queries.values()))
        self.pooled = dict(zip(self.rates, pooled, strict=True))
        self.gaps: list[tuple[str, Gap]] = [
            (key, gap)
            for key, query in self.queries.items()
            if has_gaps(query)
            for gap in gaps_between(analysis, query, self.rates[key].estimates, self.reference)
        ]

    @property
    def _named(self) -> list[str]:
        """The metrics that were asked for one by one."""
        return [name for name in self.settings.metrics if name not in ("all", *METRIC_SETS)]

    def _summed_up(self, queries: Iterable[Query]) -> list[Query]:
        return list(filter(None, map(self.analysis.summing_up, queries)))

    def _of_groups(self, query: Query) -> MetricValues:
        title, estimates = self.analysis.title(query), self.analysis.group_estimates(query)
        return MetricValues(title, estimates, query.metric.better == "lower")

    def _rate_queries(self) -> list[Query]:
        analysis, positive = self.analysis, self.classes.positive
        names = ["roc_auc"] if analysis.has_one_score or not analysis.has_predictions else []
        if analysis.has_predictions:
            overall = [analysis.compared[0][0] if analysis.has_matrix else "exact_match"]
            rates = _RATES if self.classes.has_truth else ("recall", "specificity")
            names = [*(overall if positive is None else rates), *names]
        return self._summed_up(map(Query.parse, names))

    def _further_queries(self) -> list[Query]:
        """The figures that each listed group shows beside its rates."""
        analysis, positive = self.analysis, self.classes.positive
        asked = list(analysis.asked)
        if not asked and analysis.has_predictions and positive is None:
            asked.append(Query.parse("f1"))
        if self.settings.costs:
            asked.append(Query.parse("expected_cost"))
        queries = {query.full_key: query for query in self._summed_up(asked)}
        return [query for key, query in queries.items() if key not in self.rates]

    def _is_small(self, rate: MetricValues) -> Bools:
        rows = rate.estimates.rows
        return np.zeros(len(self.groups), bool) if rows is None else rows < SMALL

    @cached_property
    def worst(self) -> list[int]:
        """A small group is ranked by the best value that it may have, among so many groups."""
        lead, level = self.rates[self.lead], self.settings.confidence.level
        sign = -1 if lead.lower_is_better else 1
        value, pooled = sign * lead.estimates.value, sign * self.pooled[self.lead].value
        best = sign * (lead.estimates.low if lead.lower_is_better else lead.estimates.high)
        wider = normal_critical(1 - (1 - level) / len(self.groups)) / normal_critical(level)
        with np.errstate(invalid="ignore"):
            at_best = value + wider * (best - value)
        is_small = self._is_small(lead)
        is_unclear = np.isnan(value) | (is_small & ~(at_best < pooled))
        keys = np.where(is_unclear, best, np.where(is_small, at_best, value))
        order: list[int] = np.lexsort((-self.rows, keys, is_unclear)).tolist()
        return order

    def _title(self, shown: int) -> str:
        return f"{shown:,} worst of {len(self.groups):,} groups by {self.rates[self.lead].title}"

    def blocks(self) -> Iterator[Block]:
        size, name, top = len(self.groups), " / ".join(self.columns), self.settings.top
        indices = list(range(size)) if self.settings.lists_all(size) else self.worst[:top]
        heading = f"By {name}" if len(indices) == size else f"By {name}: the {self._title(top)}"
        yield Heading(f"{heading}, with {exact_percent(self.settings.confidence.level)} intervals")
        columns = [
            Column(name, [*(group_title(self.groups[index]) for index in indices), "all, pooled"]),
            Column("rows", [*self.rows[indices].tolist(), self.view.n], "amount"),
        ]
        for key, rate in self.rates.items():
            is_small = (self._is_small(rate) & ~np.isnan(rate.estimates.value))[indices]
            values = [*map(rate.estimates.at, indices), self.pooled[key]]
            columns.append(
                Column(rate.title, values, "figure", starred=is_small.nonzero()[0].tolist())
            )
        of_every_group = dict(self.rates)
        if further := self._further_queries():
            parts = [
                *(self.analysis.groups[self.groups[index]] for index in indices),
                self.analysis,
            ]
            by_query = zip(*(part.estimates(further) for part in parts), strict=True)
            for query, estimates in zip(further, by_query, strict=True):
                columns.append(Column(title := self.analysis.title(query), estimates, "figure"))
                if len(indices) == size:
                    of_every_group[query.full_key] = MetricValues(
                        title, Estimates.of(estimates[:-1])
                    )
        yield Table(columns, strong=[len(indices)])
        if any(column.starred for column in columns):
            yield Paragraph(f"* Rests on fewer than {SMALL} rows: too small to say much.", "quiet")
        if len(indices) < size:
            yield Paragraph(
                f"For more groups pass {option('top', size)}, or use CSV or JSON.", "quiet"
            )
        if size > 1:
            yield Heading("Over the groups, each counted once")
            yield _spread_table(of_every_group)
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
        yield Paragraph(
            "Each interval and p allows for every pair that could have been picked.", "quiet"
        )

    def _gap_table(self, rows: Sequence[tuple[str, Gap]]) -> Table:
        a, b = (
            [None if index is None else self.groups[index] for index in side]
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
            Column("gap", [Difference(*gap[2:]) for _, gap in rows], "difference", ""),
        ]
        return Table(columns, "gaps", "gap")

    def data(self) -> Iterator[Block]:
        yield Facts({"by": self.columns})
        yield Records(self._reports(), "groups")
        further = {query.full_key: self._of_groups(query) for query in self._further_queries()}
        yield _spread_table(self.rates | further)
        yield self._gap_table(self.gaps)

    def _reports(self) -> Iterator[Record]:
        rates = [
            (key, rate.estimates.each(), self._is_small(rate).tolist())
            for key, rate in self.rates.items()
        ]
        cards = group_scorecards(self.analysis)
        for index, (group, part) in enumerate(self.analysis.groups.items()):
            if card := next(cards, None):
                part.remember(scorecard, card)
            figures = {key: MetricValue("", estimates[index]) for key, estimates, _ in rates}
            marks = (Facts({"small": small[index]}, f"rates/{key}", "") for key, _, small in rates)
            blocks = chain(
                [Facts({"group": group})], data_of(part), [Figures(figures, "rates")], marks
            )
            yield Record({"group": group_title(group)}, blocks)
            part.forget()

    def findings(self) -> Iterator[Finding]:
        # Groups that differ in prevalence differ in the share flagged even under a perfect model.
        for metric, query in self.queries.items():
            own = self._telling_gaps(metric) if query.metric.better else []
            clear = [gap for gap in own if gap.estimate.low > 0 or gap.estimate.high < 0]
            gap = max(clear, key=lambda gap: abs(gap.estimate.value), default=None)
            if gap and gap.a is not None and gap.b is not None:
                title, estimates, _ = self.rates[metric]
                a, b = (
                    f"{decimal(estimates.value[index])} for {group_title(self.groups[index])}"
                    for index in (gap.a, gap.b)
                )
                yield Finding(
                    "group_gap",
                    f"{title} differs between groups by more than chance explains: {b}, against "
                    f"{a}, a gap of {with_interval(gap.estimate, signed=True)}.",
                )

    def methods(self) -> Iterator[str]:
        if self.gaps:
            yield (
                "The intervals and p values of gaps between groups were adjusted for every pair "
                "that could have been shown (Bonferroni)."
            )
        yield "The mean and the sample standard deviation over groups count each group once."

    def _telling_gaps(self, key: str) -> list[Gap]:
        """Without the groups whose figure follows from their having only one actual class."""
        query, estimates = self.queries[key], self.rates[key].estimates
        found = [gap for metric, gap in self.gaps if metric == key]
        if not found or not self.analysis.has_matrix or _rests_on_actual(query):
            return found
        if not self._has_one_class.any():
            return found
        mixed = estimates._replace(value=np.where(self._has_one_class, np.nan, estimates.value))
        return gaps_between(self.analysis, query, mixed, self.reference)

    @cached_property
    def _has_one_class(self) -> Bools:
        view = self.analysis.labelled
        codes, some_class = view.group_codes()[1], np.zeros(len(self.groups), np.intp)
        some_class[codes] = view.actual
        others: Bools = np.bincount(codes, view.actual != some_class[codes], len(some_class)) == 0
        return others

    def pictures(self) -> Iterator[Offer]:
        yield Offer("groups", self._forest, rank=5)

    def _forest(self) -> Forest:
        size, name = len(self.groups), brief(" / ".join(self.columns))
        indices = drawn_rows(size, self.worst, self.settings.top)
        panels = [
            Panel(
                rate.title,
                list(map(rate.estimates.at, indices)),
                self.pooled[key],
                self._is_small(rate)[indices].tolist(),
            )
            for key, rate in self.rates.items()
        ]
        notes = [positive_note(self.classes), "Dashed: all groups pooled."]
        if any(any(one.is_small) for one in panels):
            notes.append(f"Hollow: rests on fewer than {SMALL} rows.")
        title = f"By {name}" if len(indices) == size else f"The {self._title(len(indices))}"
        names = [group_title(self.groups[index]) for index in indices]
        return Forest(title, name, names, self.rows[indices], panels, notes)


def _rests_on_actual(query: Query) -> bool:
    """Whether it is a share of rows that the model has no part in choosing, as recall is."""
    if query.metric.scope != "class":
        return bool(query.metric.share_of_rows) or query.metric.is_of_scores
    marks = outcome_marks(query)
    return not query.average and marks is not None and rests_on_actual(marks)


def _spread_table(figures: Mapping[str, MetricValues]) -> Table:
    """Each figure's mean and sample standard deviation, over the groups in which it is defined."""
    each = [one.estimates.value[~np.isnan(one.estimates.value)] for one in figures.values()]
    with np.errstate(invalid="ignore"):
        means = [float(values.mean()) if len(values) else np.nan for values in each]
        deviations = [float(values.std(ddof=1)) if len(values) > 1 else np.nan for values in each]
    columns = [
        Column("", [one.title for one in figures.values()]),
        Column(None, list(figures), key="metric", field="name"),
        Column("mean", means, "decimal", "mean"),
        Column("standard deviation", deviations, "decimal", "sd"),
        Column("groups", list(map(len, each)), "amount", "groups"),
    ]
    return Table(columns, "over_groups")
