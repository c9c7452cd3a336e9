"""What the model would do in a population where another share of the cases is positive."""

import math
from collections.abc import Iterator

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Column, Facts, Figures, Heading, Paragraph, Table
from unconfuse.analysis.prevalence import expected_cases, projected_estimates
from unconfuse.analysis.scorecard import MetricValue
from unconfuse.analysis.words import class_word, decimal, exact_percent, percent
from unconfuse.errors import counted
from unconfuse.metrics.query import Query
from unconfuse.sections.section import Section

_SHOWN = ("precision", "npv", "accuracy", "f1", "expected_cost")
_HELD = (
    *("precision", "npv", "accuracy", "f1", "mcc", "kappa"),
    *("recall", "specificity", "fpr", "fnr", "error_rate", "balanced_accuracy"),
)
_CASES = {"tp": "Caught", "fn": "Missed", "fp": "False alarms"}


class AtPrevalence(Section):
    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        settings = self.settings
        assert settings.prevalence is not None
        self.prevalence, positive = settings.prevalence, self.classes.need_positive("A prevalence")
        asked = [one for one in analysis.asked if one.metric.is_of_matrix and one.metric.scale_free]
        usual = map(Query.parse, (*_HELD, "expected_cost") if settings.costs else _HELD)
        queries = {
            query.key: query.at(positive) if query.metric.scope == "class" else query
            for query in (*usual, *asked)
        }
        estimates = projected_estimates(analysis, list(queries.values()))
        self.figures = {
            key: MetricValue(analysis.title(query), estimate)
            for (key, query), estimate in zip(queries.items(), estimates, strict=True)
        }
        self.expected = analysis.once(expected_cases) if settings.volume else {}
        #: With costs: the cheapest class to answer always, and what that costs a row.
        self.best_constant: tuple[int, float] | None = None
        if settings.costs:
            shares = (1 - self.prevalence, self.prevalence)[:: 1 if positive else -1]
            always = shares @ settings.costs.prices(self.classes).grid
            self.best_constant = int(always.argmin()), float(always.min())

    def sentence(self) -> str:
        """What an alarm is worth at the real prevalence, in cases if their number is known."""
        yes = class_word(self.classes, self.classes.need_positive("A prevalence"))
        precision, lowest, *_ = self.figures["precision"].estimate
        if not precision > 0:
            worth = (
                "no alarm is real" if precision == 0 else "it is not known what an alarm is worth"
            )
        elif precision == 1 and lowest < 1:
            worth = (
                f"no false alarm was seen, yet as few as {percent(lowest)} of alarms may be real"
            )
        elif precision < 0.4:
            worth = f"1 alarm in {round(1 / precision):,} is real"
        else:
            worth = f"{percent(precision)} of alarms are real"
        volume = self.settings.volume
        if volume is None or any(math.isnan(one.value) for one in self.expected.values()):
            return f"Where {exact_percent(self.prevalence)} of cases are {yes}, {worth}."
        tp, fn, fp = (round(self.expected[cell].value) for cell in _CASES)
        return (
            f"Of {volume.size:,} {volume.unit}, expect {counted(fp, 'false alarm')} for "
            f"{counted(tp, f'{yes} case')} caught and {fn:,} missed: {worth}."
        )

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"At a prevalence of {exact_percent(self.prevalence)}")
        yield Paragraph(self.sentence())
        is_diagnostic = "diagnostic" in self.settings.metrics
        asked = [] if is_diagnostic else [query.key for query in self.analysis.asked]
        shown = {key: self.figures[key] for key in (*_SHOWN, *asked) if key in self.figures}
        for key in shown.keys() & {"precision", "npv"}:
            title = f"{shown[key].title} at {exact_percent(self.prevalence)}"
            shown[key] = shown[key]._replace(title=title)
        yield Figures(shown, section="projection", with_methods=is_diagnostic)
        if self.best_constant:
            best, cost = self.best_constant
            yield Paragraph(
                f"The best constant answer at this prevalence, always "
                f"{class_word(self.classes, best)}, would cost {decimal(cost)} a row."
            )
        if volume := self.settings.volume:
            names = Column(f"of {volume.size:,} {volume.unit}", list(_CASES.values()))
            yield Table(
                [names, Column("expected", [self.expected[cell] for cell in _CASES], "cases")]
            )

    def methods(self) -> Iterator[str]:
        yield f"Bayes' rule projects figures to a prevalence of {exact_percent(self.prevalence)}."

    def data(self) -> Iterator[Block]:
        facts: dict[str, object] = {"prevalence": self.prevalence}
        if self.best_constant:
            best, cost = self.best_constant
            facts |= {"best_constant": self.classes.labels[best], "constant_cost": cost}
        if volume := self.settings.volume:
            facts["volume"] = volume.size
            cases = {cell: MetricValue("", one) for cell, one in self.expected.items()}
            yield Figures(cases, "projection/expected", "projection")
        yield Facts(facts, "projection")
        yield Figures(self.figures, "projection/metrics", "projection")
