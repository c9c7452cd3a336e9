"""Requirements such as `recall[dog].low>=0.9`, which gate a job."""

import operator
import re
from collections.abc import Iterator
from typing import NamedTuple

from unconfuse.errors import InputError, counted, either, quoted
from unconfuse.inference.estimate import NAN, Estimate
from unconfuse.inference.gaps import SMALL
from unconfuse.inference.intervals import intervals
from unconfuse.metrics.query import AVERAGES, Query, ask, refuse_unpriced
from unconfuse.metrics.registry import SCORE_FIGURES
from unconfuse.metrics.table import Table
from unconfuse.summary.groups import gaps_in, rates_in
from unconfuse.summary.model import Check
from unconfuse.summary.projection import projected_figure
from unconfuse.summary.scores import score_figures, summarise_class_scores, top_k_figure
from unconfuse.summary.settings import Named, Settings
from unconfuse.summary.words import exact_percent, group_title
from unconfuse.tally.labels import Text
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.table import SCORE
from unconfuse.tally.view import View

#: Rounding in a formula must not decide whether a limit is met.
SLACK = 1e-12

_FORM = re.compile(
    r"\s*(?:(?P<across>gap|diff)\.)?(?:(?P<average>macro|weighted|micro|samples)\.)?"
    r"(?P<name>[^\[\]<>]+?)(?:\[(?P<label>.*)\])?(?:\.(?P<end>low|high))?"
    r"\s*(?P<sign>[<>]=?|==)\s*(?P<limit>[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(?P<percent>%?)\s*"
)
_SIGNS = {
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
    "==": operator.eq,
}
SAME_AT_ANY_PREVALENCE = ("recall", "specificity", "fpr", "fnr", "informedness", "roc_auc")
_TOP_K = re.compile(r"top_?([1-9]\d*)(?:_accuracy)?")


class Requirement(NamedTuple):
    text: str
    #: "gap" between groups, "diff" between models, or None.
    across: str | None
    average: str | None
    name: str
    label: Text | None
    end: str | None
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
        label = None if match["label"] is None else Text(match["label"])
        limit = float(match["limit"]) / (100 if match["percent"] else 1)
        across, average, name, end, sign = match.group("across", "average", "name", "end", "sign")
        return cls(text.strip(), across, average, name.strip(), label, end, sign, limit)

    def check(self, subject: str, estimate: Estimate) -> Check:
        value = float(getattr(estimate, self.end or "value"))
        near = abs(value - self.limit) <= SLACK * abs(self.limit)
        is_met = _SIGNS[self.sign](self.limit if near else value, self.limit)
        return Check(self.text, subject, value, is_met, estimate.reason if value != value else None)

    def query(self, view: View, settings: Settings) -> tuple[View, Query]:
        """The view to ask, which costs may make finer, and what to ask of it."""
        named = Named.parse(self.name)
        if not view.predicted:
            raise InputError(
                f"{quoted(self.text)} needs predictions, and there are only scores.",
                "Give a threshold.",
            )
        is_cost = named.metric.name == "expected_cost" and self.label is None and not self.average
        if is_cost and settings.costs:
            return settings.costs.priced(view)
        refuse_unpriced(named.metric)
        self.refuse_always_met(*named.metric.bounds)
        return view, ask(
            view.classes, named.metric.name, self.label, self.average, named.parameters
        )

    def refuse_always_met(self, low: float, high: float) -> None:
        """A limit beyond a metric's range, such as 10 for 10%, would pass every model."""
        if self.across:
            low, high = low - high, high - low
        is_one_percent = self.sign == "<=" and self.limit == high == 1 and not self.across
        if (
            is_one_percent
            or (self.limit > high and "<" in self.sign)
            or (self.limit < low and ">" in self.sign)
        ):
            raise InputError(
                f"{quoted(self.text)} can never fail: the figure lies from {low:g} to {high:g}.",
                "For 1% write 0.01 or 1%.",
            )


def check_model(view: View, settings: Settings) -> list[Check]:
    checks: list[Check] = []
    parts = [(group_title(group), part) for group, part in view.by_group()] if view.groups else []
    where = (
        "" if settings.prevalence is None else f"at {exact_percent(settings.prevalence)} prevalence"
    )
    for requirement in map(Requirement.parse, settings.require):
        if requirement.across == "diff":
            raise InputError(
                f"{quoted(requirement.text)} is about two models.", "Use it when comparing them."
            )
        if requirement.across == "gap":
            checks += _check_gaps(requirement, view, settings)
        else:
            place = "" if _is_of_scores(requirement) else where
            for subject, part in parts or [("", view)]:
                estimate = _estimate(requirement, part, settings)
                checks.append(requirement.check(f"{subject} {place}".strip(), estimate))
        # A group whose every row was left out has no value, and so cannot pass.
        vanished = view.left_by_group.keys() - set(view.group_codes()[0]) if parts else ()
        checks += [
            requirement.check(
                group_title(group), Estimate(NAN, reason="all its rows were left out")
            )
            for group in sorted(vanished, key=group_title)
            if view.left_by_group[group].missing_predicted
        ]
    return checks


def _is_of_scores(requirement: Requirement) -> bool:
    return requirement.name.casefold() in SCORE_FIGURES or bool(_TOP_K.fullmatch(requirement.name))


def _estimate(requirement: Requirement, view: View, settings: Settings) -> Estimate:
    if _is_of_scores(requirement):
        return _score_estimate(requirement, view, settings)
    priced, query = requirement.query(view, settings)
    if settings.prevalence is not None:
        return projected_figure(priced, query, settings)
    if requirement.end is None and (value := float(query.on(Table.of(priced)))) == value:
        return Estimate(value)
    return intervals(priced, [query], settings.confidence)[0]


def _score_estimate(requirement: Requirement, view: View, settings: Settings) -> Estimate:
    name, top_k = SCORE_FIGURES.get(requirement.name.casefold()), _TOP_K.fullmatch(requirement.name)
    plain = requirement.label is None and requirement.average is None
    requirement.refuse_always_met(0, 1)
    if settings.prevalence is not None and name not in SAME_AT_ANY_PREVALENCE:
        raise InputError(
            f"{quoted(requirement.text)} is about these rows, not another prevalence.",
            "Check the two in separate runs.",
        )
    if SCORE in view.scores:
        if name and plain:
            return score_figures(view, Ranking.of(view), settings.confidence)[name].estimate
    elif view.scores and top_k and plain:
        return top_k_figure(view, int(top_k[1]), settings.confidence).estimate
    elif view.scores and name == "roc_auc" and requirement.average in (None, *AVERAGES[:2]):
        areas = summarise_class_scores(view, settings)
        if requirement.label is not None:
            return areas.roc_auc.estimates.at(view.classes.place(requirement.label))
        return areas.figures["weighted_" * (requirement.average == "weighted") + name].estimate
    raise InputError(
        f"{quoted(requirement.text)} cannot be checked on these columns.",
        "roc_auc, average_precision and brier need a score; top_K_accuracy, macro.roc_auc and "
        "roc_auc[class] need a score for each class.",
    )


def _check_gaps(requirement: Requirement, view: View, settings: Settings) -> Iterator[Check]:
    if not view.groups:
        raise InputError(
            f"{quoted(requirement.text)} is about groups, and there are none.",
            either(command="Name their column with --by.", python="Use uc.by_group."),
        )
    if _is_of_scores(requirement):
        raise InputError(
            f"There is no gap in {requirement.name}.",
            f"Require it of every group instead, as in '{requirement.name}>=0.8'.",
        )
    priced, query = requirement.query(view, settings)
    if settings.prevalence is not None and query.metric.name not in SAME_AT_ANY_PREVALENCE:
        raise InputError(
            f"{quoted(requirement.text)} is about each group's own rows, not another prevalence.",
            "Check the two in separate runs.",
        )
    rows = rates_in(priced, query, settings.confidence).rows
    small = 0 if rows is None else int(((rows > 0) & (rows < SMALL)).sum())
    spared = [f"{counted(small, 'group')} under {SMALL} rows not compared"] * bool(small)
    found = gaps_in(priced, query, settings.reference, settings.confidence, requirement.end)
    for a, b, gap in found:
        # A limit on a gap bounds its size, whichever group is ahead.
        nearest, furthest = max(gap.low, -gap.high, 0), max(gap.high, -gap.low)
        size = Estimate(abs(gap.value), nearest, furthest, gap.method, gap.reason)
        pair = " against ".join(group_title(one) for one in (b, a) if one)
        yield requirement.check("; ".join(filter(None, [pair, *spared])), size)
