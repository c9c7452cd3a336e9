"""The figures of each period, and when they changed."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cached_property
from itertools import groupby
from typing import ClassVar

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Facts, Heading, Paragraph, Table
from unconfuse.analysis.pictures import MANY, Chart, ChartAxis, Guide, Line, Offer
from unconfuse.analysis.timeline import Step, Timeline
from unconfuse.analysis.words import (
    amount,
    decimal,
    error_word,
    exact_percent,
    in_sentence,
    positive_note,
    with_interval,
)
from unconfuse.errors import InputError, counted, joined, option, option_name
from unconfuse.intervals.changes import FEWEST_TESTED
from unconfuse.metrics.query import Query
from unconfuse.sections.section import Finding, Section
from unconfuse.tally.arrays import Floats
from unconfuse.tally.times import period_starts

_MOST_FINDINGS = 4
_MOST_NAMED = 4
_MOST_LINES = 4
_MOST_COLUMNS = 5
_MOST_DOTS = 120
_TICKS = 4


class ByPeriod(Section):
    draws: ClassVar = {"time": "the time of each row"}

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        if "time" not in self.view.details:
            raise InputError(
                f"{option_name('every')} needs the time of each row.",
                f"Name its column with {option_name('time')}.",
            )
        self.timeline = analysis.once(Timeline)
        self.every, self.size = self.timeline.every, len(self.timeline.starts)

    def _when(self, start: datetime) -> str:
        """A period as people name it."""
        text = start.isoformat(" ")
        return text[: {"hour": 16, "month": 7}.get(self.every, 10)]

    def _iso(self, start: datetime) -> str:
        return (start if self.every == "hour" else start.date()).isoformat()

    def title(self, query: Query, name: str = "") -> str:
        if name == "standardised_accuracy":
            return f"{self.analysis.title(query)} at a fixed mix of classes"
        title = self.analysis.title(query)
        if query.class_index in (None, self.classes.positive):
            return title
        return f"{title} of {self.classes.title(query.class_index or 0)}"

    @cached_property
    def shown(self) -> list[str]:
        """The keys of the figures that people are shown."""
        usual = ["accuracy"] if self.classes.positive is None else ["accuracy", "recall", "fpr"]
        return list(dict.fromkeys(map(self.timeline.name, self.timeline.asked))) or usual

    @cached_property
    def listed(self) -> slice:
        """The periods that people are shown: all, or the latest of a long series."""
        top = self.settings.top
        return slice(0 if self.size <= max(top, MANY) else self.size - top, self.size)

    def table(self, opening: str, figures: Sequence[Column]) -> Iterator[Block]:
        """Some figures of the listed periods, under a heading."""
        timeline, every, listed = self.timeline, self.every, self.listed
        last = f": the last {self.size - listed.start:,} of {self.size:,}" if listed.start else ""
        level = exact_percent(self.settings.confidence.level)
        yield Heading(f"{opening} {every}{last}, with {level} intervals")
        names = list(map(self._when, timeline.starts[listed]))
        periods = Column("week of" if every == "week" else every, names)
        yield Table([periods, Column("rows", timeline.rows[listed], "amount"), *figures])

    def blocks(self) -> Iterator[Block]:
        timeline = self.timeline
        if not self.size:
            return
        figures = [
            Column(
                self.title(timeline.queries[key]), timeline.rate(key).take(self.listed), "figure"
            )
            for key in self.shown
        ]
        for first in range(0, len(figures), _MOST_COLUMNS):
            yield from self.table("By", figures[first : first + _MOST_COLUMNS])
        if self.listed.start:
            yield from self._worst()
        yield Paragraph(" ".join(self.notes()), "quiet")
        if self.classes.has_truth and (per_day := self._per_day()):
            days, alarms, false = (_rounded(per_day[key]) for key in per_day)
            by = "By weight, the" if self.analysis.is_weighted else "The"
            yield Paragraph(
                f"{by} model raises {alarms} alarms a day, {false} of them false, over {days} "
                f"day{'' if days == '1' else 's'} with rows."
            )
        yield from self._change_blocks()

    def _worst(self) -> Iterator[Block]:
        """A short outage may be neither among the last periods nor long enough to be a change."""
        timeline, rates = self.timeline, self.timeline.rate("accuracy")
        if np.isnan(rates.high).all():
            return
        at = int(np.nanargmin(rates.high))
        yield Paragraph(
            f"The worst {self.every}, by the high end of its {self.settings.word('accuracy')}, is "
            f"{self._when(timeline.starts[at])}: {with_interval(rates.at(at))} in "
            f"{counted(int(timeline.rows[at]), 'row')}."
        )

    def notes(self) -> Iterator[str]:
        timeline, runs = self.timeline, f"runs of {error_word(self.classes)}s"
        if timeline.sees_noise:
            days = ", and for days that differ" if timeline.has_days else ""
            yield f"The intervals allow for {runs}{days}."
        else:
            yield f"There is too little time to see {runs}, so the intervals assume none."
        if timeline.clock.is_utc:
            yield "Times are in UTC."
        if empty := timeline.empty_periods:
            yield f"There are no rows for {counted(empty, self.every)} in between."
        if timeline.untimed:
            yield f"In no period, for want of a time: {counted(timeline.untimed, 'row')}."
        if self.view.groups:
            yield "These are all groups pooled; CSV and JSON also hold each group's periods."
        if self.listed.start:
            yield f"For every {self.every} pass {option('top', self.size)}, or use CSV or JSON."

    def _per_day(self) -> dict[str, float]:
        if self.classes.positive is None or not self.size:
            return {}
        # Rows with no time are counted too, since their alarms were raised on one of these days.
        days, counts = self.timeline.clock.days(), self.analysis.counts.take(self.classes.positive)
        return {
            "days": days,
            "alarms_per_day": float(counts.flagged / days),
            "false_alarms_per_day": float(counts.fp / days),
        }

    def _change_blocks(self) -> Iterator[Block]:
        timeline = self.timeline
        if not timeline.is_tested:
            yield Paragraph(
                "There is too little time to look for changes, which takes two periods and "
                f"{FEWEST_TESTED} {'hours' if self.every == 'hour' else 'days'} with rows."
            )
        elif not timeline.changes:
            yield Paragraph("No figure changed by more than chance explains.")
        else:
            most, size = max(self.settings.top, MANY), len(timeline.changes)
            yield Heading("Changes" + (f": the last {most:,} of {size:,}" if size > most else ""))
            yield self._change_table(timeline.changes[-most:])
            note = "Each value is of the whole stretch between two changes."
            if not timeline.has_days:
                note += " With so few days, a change may be no more than one day unlike the next."
            yield Paragraph(note, "quiet")

    def _change_table(self, pairs: Sequence[tuple[Query, Step]]) -> Table:
        changes = [change for _, change in pairs]
        columns = [
            Column("from", [self._when(one.start) for one in changes]),
            Column(None, [self._iso(one.start) for one in changes], "label", "start"),
            Column(None, [f"{self._iso(one.start)} {one.metric}" for one in changes], field="name"),
            Column("figure", [self.title(query, one.metric) for query, one in pairs]),
            Column(None, [one.metric for one in changes], "label", "metric"),
            Column("before", [one.before for one in changes], "decimal", "before"),
            Column("after", [one.after for one in changes], "decimal", "after"),
            Column("what moved", [one.cause for one in changes], key="cause", field="reason"),
        ]
        return Table(columns, "changes")

    def data(self) -> Iterator[Block]:
        timeline = self.timeline
        facts = {"every": self.every, "utc": timeline.clock.is_utc, "untimed": timeline.untimed}
        yield Facts(facts | self._per_day(), "time")
        columns = [
            Column(None, list(map(self._iso, timeline.starts)), key="start", field="name"),
            Column(None, timeline.rows, "amount", "n"),
        ]
        if self.size and self.classes.positive is not None:
            alarms = zip(timeline.alarms(), ("alarms", "false_alarms"), strict=True)
            columns += (Column(None, counts, "amount", key) for counts, key in alarms)
        for key in timeline.queries if self.size else ():
            columns.append(Column(None, timeline.rate(key), "figure", f"rates/{key}"))
        yield Table(columns, "periods")
        yield self._change_table(timeline.changes)

    def findings(self) -> Iterator[Finding]:
        by_start = [
            list(same) for _, same in groupby(self.timeline.changes, lambda one: one[1].start)
        ]

        def weight(at: int) -> tuple[bool, bool, float]:
            changes = [change for _, change in by_start[at]]
            tested = [one for one in changes if one.cause == "model"]
            is_overall = any(one.metric == "accuracy" for one in tested)
            return bool(tested), is_overall, max(abs(one.after - one.before) for one in changes)

        for at in sorted(sorted(range(len(by_start)), key=weight)[-_MOST_FINDINGS:]):
            yield self._finding(by_start[at])

    def _finding(self, pairs: Sequence[tuple[Query, Step]]) -> Finding:
        when = self._when(pairs[0][1].start)
        when = {"hour": "At", "day": "On", "week": "In the week of", "month": "In"}[
            self.every
        ] + f" {when}"
        steps = [
            f"{in_sentence(self.title(query, one.metric))} "
            f"{'rose' if one.after > one.before else 'fell'} "
            f"from {decimal(one.before)} to {decimal(one.after)}"
            for query, one in pairs[:_MOST_NAMED]
        ]
        causes = {change.cause for _, change in pairs}
        if "model" not in causes:
            return Finding(
                "prevalence_change",
                f"{when}, {joined(steps)}. Only the prevalence moved: no change shows in how the "
                "model treats each class.",
            )
        also = "The prevalence moved too, but does" if len(causes) > 1 else "The prevalence does"
        return Finding("model_change", f"{when}, {joined(steps)}. {also} not explain this.")

    def methods(self) -> Iterator[str]:
        if self.timeline.is_tested:
            of_class = "recall of" if self.classes.has_truth else "agreement in"
            yield (
                "Changes were sought by the segment neighbourhood search (Auger and Lawrence 1989) "
                f"in the {of_class} each class, the indirectly standardised "
                f"{self.settings.word('error_rate')} and the prevalence. Each had to pass a "
                "quasi-likelihood test that allowed for overdispersion (Williams 1982), for "
                "autocorrelation, and for the rates and dates that were tried (Bonferroni)."
            )

    def pictures(self) -> Iterator[Offer]:
        if self.size:
            yield Offer("time", self._chart, rank=6, is_on_page=True)

    def _chart(self) -> Chart:
        timeline = self.timeline
        days = timeline.start_hours / 24
        # A line breaks where periods have no rows.
        longest = {"hour": 1 / 24, "day": 1, "week": 7, "month": 31}[self.every]
        gaps = (np.diff(days) > 1.01 * longest).nonzero()[0] + 1

        def broken(values: Floats) -> Floats:
            return np.insert(values, gaps, np.nan)

        lines, is_dotted = [], self.size <= _MOST_DOTS or 2 * len(gaps) > self.size
        # Several lines of so many periods would hide each other.
        keys = self.shown[: _MOST_LINES if self.size <= _MOST_DOTS else 1]
        for key in keys:
            value, low, high = map(broken, timeline.rate(key)[:3])
            line = Line(np.insert(days, gaps, days[gaps]), value, self.title(timeline.queries[key]))
            lines.append(line._replace(style="dots", interval=(low, high)) if is_dotted else line)
        are_shares = all(timeline.queries[key].metric.bounds == (0, 1) for key in keys)
        ticks, ends = self._ticks(days), (0, 1) if are_shares else (None, None)
        level = exact_percent(self.settings.confidence.level)
        return Chart(
            f"By {self.every}",
            ChartAxis(
                self.every.capitalize() + (", in UTC" if timeline.clock.is_utc else ""),
                days[0] - longest / 2,
                days[-1] + longest / 2,
                ticks=ticks,
            ),
            ChartAxis(lines[0].title if len(lines) == 1 else "Value", *ends),
            lines,
            self._marks(days - longest / 2),
            notes=[positive_note(self.classes), f"Bars: {level} intervals." if is_dotted else ""],
            is_wide=True,
            legend="beside",
            is_long=True,
        )

    def _marks(self, positions: Floats) -> list[Guide]:
        """An upright line at each change. Models that share a chart do not share their changes."""
        timeline = self.timeline
        changed = {change.start for _, change in timeline.changes if timeline.models == 1}
        marked = positions[[start in changed for start in timeline.starts]].tolist()
        return [Guide("" if order else "A change", [x]) for order, x in enumerate(marked)]

    def _ticks(self, days: Floats) -> list[tuple[float, str]]:
        """At the starts of a few periods that lie about evenly, and clear of both ends."""
        count = _TICKS - 1 if self.every == "hour" else _TICKS
        wanted = days[0] + (days[-1] - days[0]) * (np.arange(count) + 0.5) / count
        hours = np.unique(period_starts(np.rint(wanted * 24).astype(np.int64), self.every))
        names = map(self._when, self.timeline.clock.moments(hours))
        return list(zip((hours / 24).tolist(), names, strict=True))


def _rounded(value: float) -> str:
    return amount(round(value) if value >= 100 else value)
