"""Requirements such as `recall[dog].low>=0.9`, which gate a job."""

import math
import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.blocks import Block, Bullets, Column, Heading, Table
from unconfuse.analysis.figures import group_gaps, needs_models, own_estimate, refuse_prevalence
from unconfuse.analysis.settings import ALWAYS_LISTED
from unconfuse.analysis.words import exact_percent, group_title
from unconfuse.errors import InputError, counted, either, quoted
from unconfuse.intervals.estimate import NAN, SMALL, Estimate
from unconfuse.metrics.query import SLACK, FigureName
from unconfuse.sections.section import Section

_FORM = re.compile(
    r"(?P<name>[^\[\]<>]+?(?:\[.*\])?(?:\.low|\.high)?)\s*(?P<sign>[<>]=?|==)\s*"
    r"(?P<limit>[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(?P<percent>%?)\s*"
)
_SIGNS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
}


class Check(NamedTuple):
    """A requirement, and whether it holds. `reason` says why a value is undefined."""

    requirement: str
    #: The group, model or pair that it was checked on, or "".
    subject: str
    value: float
    is_met: bool
    reason: str | None = None

    def __str__(self) -> str:
        subject = f" ({self.subject})" if self.subject else ""
        value = f"undefined: {self.reason}" if math.isnan(self.value) else f"{self.value:.6g}"
        return f"{'met' if self.is_met else 'NOT MET'}: {self.requirement}{subject} is {value}"


class Requirement(NamedTuple):
    text: str
    name: FigureName
    sign: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        match = _FORM.fullmatch(text)
        if match is None:
            raise InputError(
                f"The requirement {quoted(text)} is not understood.",
                "Write it as 'recall>=0.9', 'recall[dog].low>=0.9', 'macro.f1>=0.8' or "
                "'gap.fpr<=0.1'" + either(command=", in quotes for the shell.", python="."),
            )
        limit = float(match["limit"]) / (100 if match["percent"] else 1)
        requirement = cls(text.strip(), FigureName.parse(match["name"]), match["sign"], limit)
        requirement._refuse_always_met()
        return requirement

    def _refuse_always_met(self) -> None:
        """A limit beyond a metric's range, such as 10 for 10%, would pass every model."""
        (low, high), across = self.name.query.metric.bounds, self.name.across
        if across:
            low, high = low - high, high - low
        is_one_percent = self.sign == "<=" and self.limit == high == 1 and not across
        is_beyond = (self.limit > high and "<" in self.sign) or (
            self.limit < low and ">" in self.sign
        )
        if is_one_percent or is_beyond:
            raise InputError(
                f"{quoted(self.text)} can never fail: the figure lies from {low:g} to {high:g}.",
                "For 1% write 0.01 or 1%.",
            )

    def check(self, subject: str, estimate: Estimate) -> Check:
        value = float(getattr(estimate, self.name.end or "value"))
        near = abs(value - self.limit) <= SLACK * abs(self.limit)
        is_met = _SIGNS[self.sign](self.limit if near else value, self.limit)
        return Check(
            self.text, subject, value, is_met, estimate.reason if math.isnan(value) else None
        )


class Requirements(Section):
    is_urgent = True

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis)
        self.checks: list[Check] = []
        for name, model in analysis.models.items() if analysis.is_comparison else ():
            for check in model.once(Requirements).checks:
                subject = ", ".join(filter(None, (name, check.subject)))
                self.checks.append(check._replace(subject=subject))
        for requirement in map(Requirement.parse, self.settings.require):
            if requirement.name.across == "diff":
                found = self._differences(requirement.name)
            elif analysis.is_comparison:
                continue
            else:
                found = self._figures(requirement.name)
            self.checks += (requirement.check(subject, estimate) for subject, estimate in found)

    def _parts(self) -> dict[str, Analysis]:
        """A requirement must hold for every group."""
        if not self.view.groups:
            return {"": self.analysis}
        return {group_title(group): part for group, part in self.analysis.groups.items()}

    def _figures(self, name: FigureName) -> Iterator[tuple[str, Estimate]]:
        query, prevalence = self.analysis.ask(name), self.settings.prevalence
        if name.across == "gap":
            refuse_prevalence(self.analysis, query)
            gaps, rows = (
                group_gaps(self.analysis, query, name.end),
                self.analysis.group_estimates(query).rows,
            )
            small = 0 if rows is None else int(((rows > 0) & (rows < SMALL)).sum())
            note = (
                f"{counted(small, 'group')} under {SMALL} rows compared only where a gap is clear"
            )
            for gap in gaps:
                pair = " against ".join(group_title(one) for one in (gap.b, gap.a) if one)
                yield "; ".join(filter(None, (pair, note if small else ""))), gap.size
        else:
            is_projected = prevalence and query.metric.is_of_matrix
            where = f"at {exact_percent(prevalence or 0)} prevalence" if is_projected else ""
            for title, part in self._parts().items():
                estimate = own_estimate(part, query, with_interval=bool(name.end))
                yield f"{title} {where}".strip(), estimate
        # A group whose every row was left out has no value, and so cannot pass.
        left = self.view.left_by_group
        for group in (
            sorted(left.keys() - self.view.group_codes()[0], key=group_title) if left else ()
        ):
            if left[group].missing_predicted:
                yield group_title(group), Estimate(NAN, reason="all its rows were left out")

    def _differences(self, name: FigureName) -> Iterator[tuple[str, Estimate]]:
        """Each later model against the first."""
        needs_models(self.analysis)
        query = self.analysis.ask(name)
        refuse_prevalence(self.analysis, query)
        first, *later = self.analysis.models
        for model in later:
            for title, part in self._parts().items():
                [[difference]] = part.differences([(first, model)], [query])
                yield (
                    ", ".join(filter(None, (f"{model} minus {first}", title))),
                    difference.estimate,
                )

    def blocks(self) -> Iterator[Block]:
        checks, unmet = self.checks, [check for check in self.checks if not check.is_met]
        outcome = f"{len(unmet):,} of {len(checks):,} not met" if unmet else "all met"
        yield Heading(f"Requirements: {outcome}")
        if shown := checks if len(checks) <= ALWAYS_LISTED else unmet:
            yield Bullets(list(map(str, shown)))

    def data(self) -> Iterator[Block]:
        texts, subjects, values, are_met, reasons = zip(*self.checks, strict=True)
        outcomes = [one.reason or ("met" if one.is_met else "not met") for one in self.checks]
        columns = [
            Column(None, texts, key="requirement", field="metric"),
            Column(None, subjects, key="subject", field="group"),
            Column(None, values, "decimal", "value", "value"),
            Column(None, are_met, "label", "met", "reason"),
            Column(None, reasons, key="reason", field="reason"),
            Column(None, outcomes, field="reason"),
        ]
        yield Table(columns, "requirements", "requirement")
