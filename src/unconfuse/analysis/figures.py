"""What a figure's name comes to. Requirements, `metric` and `interval` all take the same names."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from unconfuse.analysis.analysis import Analysis, Group
from unconfuse.analysis.words import group_title
from unconfuse.errors import InputError, either, listed, option, option_name, quoted
from unconfuse.intervals.estimate import Estimate, Estimates
from unconfuse.metrics.query import FigureName, Query
from unconfuse.tally.labels import plain
from unconfuse.tally.spelling import Finder

if TYPE_CHECKING:
    from unconfuse.intervals.gaps import Gap


class NamedGap(NamedTuple):
    """Group `b`'s figure minus group `a`'s. Where no two can be compared, one is None."""

    a: Group | None
    b: Group | None
    estimate: Estimate
    p: float
    p_adjusted: float

    @property
    def size(self) -> Estimate:
        """How wide the gap is, whichever group is ahead."""
        value, low, high, method = gap = self.estimate
        return Estimate(abs(value), max(low, -high, 0), max(high, -low), method, gap.reason)


def own_estimate(analysis: Analysis, query: Query, *, with_interval: bool = True) -> Estimate:
    """One model's figure, at the settings' prevalence if there is one."""
    if analysis.settings.prevalence is not None:
        if query.metric.is_of_matrix:
            from unconfuse.analysis.prevalence import projected_estimate

            return projected_estimate(analysis, query)
        refuse_prevalence(analysis, query)
    if not with_interval and not math.isnan(value := analysis.value(query)):
        return Estimate(value)
    return analysis.estimate(query)


def refuse_prevalence(analysis: Analysis, query: Query) -> None:
    """For a figure that is only known of the rows as they are."""
    if analysis.settings.prevalence is None:
        return
    from unconfuse.intervals.projection import is_unmoved

    if not is_unmoved(query):
        raise InputError(
            f"That figure of {query.full_key} is about these rows, not another prevalence.",
            "Check the two in separate runs.",
        )


def group_gaps(analysis: Analysis, query: Query, end: str | None = None) -> list[NamedGap]:
    """The gap between the extremes, or each group's from the settings' reference."""
    if not analysis.view.groups:
        raise needs_groups("A gap is between groups")
    if not has_gaps(query):
        why = query.metric.no_interval or "it grows with their sizes"
        raise InputError(
            f"Groups have no gap in {query.key}: {why}.",
            "Use a metric such as recall, fpr, precision, accuracy or mcc.",
        )
    groups, estimates = analysis.view.group_codes()[0], analysis.group_estimates(query)
    found = gaps_between(analysis, query, estimates, reference_index(analysis, groups), end)
    return [
        NamedGap(
            None if a is None else groups[a],
            None if b is None else groups[b],
            estimate,
            p,
            adjusted,
        )
        for a, b, estimate, p, adjusted in found
    ]


def has_gaps(query: Query) -> bool:
    """Whether groups of any sizes can be compared in a metric."""
    return query.metric.scale_free and not query.metric.no_interval


def gaps_between(
    analysis: Analysis,
    query: Query,
    estimates: Estimates,
    reference: int | None,
    end: str | None = None,
) -> "list[Gap]":
    """The gaps in a figure that every group has, with the groups as their indices."""
    from unconfuse.intervals.gaps import gaps, with_errors

    confidence, (least, most) = analysis.settings.confidence, query.metric.bounds
    if estimates.wilson is None and estimates.errors is None:
        estimates = with_errors(estimates, confidence.level)
    return gaps(estimates, reference, confidence, end, most - least)


def needs_groups(claim: str) -> InputError:
    return InputError(
        f"{claim}, and there are none.",
        either(command="Name their column with --by.", python="Use uc.by_group."),
    )


def reference_index(analysis: Analysis, groups: Sequence[Group]) -> int | None:
    """Which group the settings name: by a value, by one for each column, or by its title."""
    reference, view = analysis.settings.reference, analysis.view
    if reference is None:
        return None
    titles = [group_title(group) for group in groups]
    if isinstance(reference, str) and reference in titles:
        return titles.index(reference)
    values = reference if isinstance(reference, tuple | list) else (reference,)
    if isinstance(reference, str) and len(view.groups) > 1:
        values = tuple(map(type(reference), reference.split(",")))
    wanted = tuple(
        Finder(key.labels, from_text=view.classes.from_text)(plain(value))
        for key, value in zip(view.groups.values(), values, strict=False)
    )
    if len(values) != len(view.groups) or wanted not in groups:
        raise InputError(
            f"{option_name('reference')} names {quoted(reference)}, which is no group.",
            f"The groups are {listed(titles, 12)}.",
        )
    return groups.index(wanted)


def needs_models(analysis: Analysis) -> None:
    if not analysis.is_comparison:
        raise InputError(
            "A name that starts with diff. is about two models.", "Use it when comparing them."
        )


def named_estimate(analysis: Analysis, name: FigureName, *, with_interval: bool = True) -> Estimate:
    """One figure of all the rows. A gap is the widest, and a difference is last minus first."""
    if name.across == "diff":
        needs_models(analysis)
        first, *_, last = analysis.models
        return analysis.differences([(first, last)], [analysis.ask(name)])[0][0].estimate
    query = analysis.ask(name)
    refuse_undefined(analysis, query)
    if name.across == "gap":
        refuse_prevalence(analysis, query)
        sizes = [gap.size for gap in group_gaps(analysis, query, name.end)]
        return max(sizes, key=lambda size: getattr(size, name.end or "value"))
    return own_estimate(analysis, query, with_interval=with_interval or bool(name.end))


def named_value(analysis: Analysis, name: FigureName) -> float:
    is_plain = name.query.metric.is_of_matrix and analysis.settings.prevalence is None
    if is_plain and not (name.across or name.end):
        return analysis.value(analysis.ask(name))
    return float(getattr(named_estimate(analysis, name, with_interval=False), name.end or "value"))


def refuse_undefined(analysis: Analysis, query: Query, what: str = "") -> None:
    """For a figure that is asked for alone, of scores that are not of the kind that it takes."""
    if not query.metric.is_of_scores:
        return
    from unconfuse.metrics.scores import why_undefined

    if reason := why_undefined(query.metric, analysis.scores):
        remedy = "Pass probabilities from 0 to 1, with no grid."
        if not query.metric.needs_probabilities:
            remedy = f"Pass {option('thresholds')} that span them."
        raise InputError(
            f"There is no {what or query.key}: {reason}.", "" if analysis.view.unsettled else remedy
        )
