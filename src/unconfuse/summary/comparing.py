"""The report on several models that answered the same rows."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from unconfuse.errors import InputError, quoted
from unconfuse.inference.areas import score_differences
from unconfuse.inference.estimate import NAN, Confidence, Difference, Estimate
from unconfuse.inference.paired import Models, class_differences, holm, pair_differences
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import SCORE_FIGURES, lookup
from unconfuse.summary.building import basis_of, summarise
from unconfuse.summary.matrix import asked_metrics
from unconfuse.summary.model import (
    Check,
    ClassChange,
    ComparisonSummary,
    Finding,
    Group,
    Pair,
)
from unconfuse.summary.requirements import SAME_AT_ANY_PREVALENCE, Requirement
from unconfuse.summary.scores import NOT_PROBABILITIES, TITLES
from unconfuse.summary.settings import Named, Settings
from unconfuse.summary.verdicts import unranked, verdict_of
from unconfuse.summary.words import group_title
from unconfuse.tally.arrays import sum_by
from unconfuse.tally.table import MODEL
from unconfuse.tally.view import View

_OF_POSITIVE = ("recall", "specificity", "precision", "f1")
_NO_POSITIVE = Difference(Estimate(NAN, reason="there is no positive class"))

_InGroups = list[tuple[Group, int, Difference]]


def summarise_comparison(view: View, settings: Settings) -> ComparisonSummary:
    requirements = list(map(Requirement.parse, settings.require))
    each = settings._replace(
        require=tuple(one.text for one in requirements if one.across != "diff")
    )
    models = {key: summarise(view.model(key), each) for key in view.model_keys()}
    queries, titles, lower = _compared(view, settings)
    if settings.prevalence is not None:
        # A ranking by anything else could turn round at that prevalence.
        titles = {key: titles[key] for key in titles if key in SAME_AT_ANY_PREVALENCE}
        titles = titles or {key: queries[key].metric.title for key in ("recall", "specificity")}
    found = _all_differences(view, list(combinations(models, 2)), queries, settings)
    lead = next(iter(titles))
    groups = _group_differences(view, list(found), queries.get(lead, lead), settings)
    pairs = _adjusted(
        [_pair(view, two, found[two], groups[two], settings.confidence) for two in found]
    )
    unasked_brier = view.scores and next(iter(titles)) != "brier"
    if unasked_brier and all(pair.differences["brier"].estimate.reason for pair in pairs):
        titles.pop("brier", None)
    level = settings.confidence.level
    pairs = [pair._replace(verdict=verdict_of(pair, titles, lower, level)) for pair in pairs]
    named = {key.removeprefix(MODEL): summary for key, summary in models.items()}
    pairs = [pair._replace(verdict=pair.verdict + unranked(pair, named)) for pair in pairs]
    checks = [
        check._replace(subject=", ".join(filter(None, (name, check.subject))))
        for name, summary in named.items()
        for check in summary.checks
    ]
    for requirement in requirements:
        if requirement.across == "diff":
            checks += _check_differences(requirement, view, settings)
    return ComparisonSummary(
        basis=basis_of(view, settings),
        classes=view.classes,
        models=named,
        titles=titles,
        figures={
            name: {key: summary.figures()[key].estimate for key in titles}
            for name, summary in named.items()
        },
        pairs=pairs,
        findings=[
            Finding(finding.code, f"{name}: {finding.text}")
            for name, summary in named.items()
            for finding in summary.findings
            if finding.code in ("no_better_than_majority", "auc_below_half", "no_answers")
        ]
        + [one for one in next(iter(named.values())).findings if one.code == "few_rows"],
        checks=checks,
    )


def _compared(view: View, settings: Settings) -> tuple[dict[str, Query], dict[str, str], set[str]]:
    """The matrix figures to compare; the titles of those shown; those where less is better."""
    asked_of_scores = [SCORE_FIGURES.get(name.casefold()) for name in settings.metrics]
    if "average_precision" in asked_of_scores:
        raise InputError("Average precision has no paired test.", "Compare roc_auc or brier.")
    of_scores = ("brier", "roc_auc") if asked_of_scores[:1] == ["brier"] else ("roc_auc", "brier")
    titles = {name: TITLES[name] for name in of_scores} if view.scores else {}
    if not view.predicted:
        return {}, titles, {"brier"}
    positive = view.classes.positive
    queries: dict[str, Query] = {}
    words: dict[str, str] = {}

    def add(named: Named, *, averaged: bool = False) -> str:
        of_class = named.metric.scope == "class"
        if of_class and (averaged or positive is None):
            if named.metric.worst is None:
                view.classes.need_positive(named.key)
            key = f"macro.{named.key}"
            queries[key], words[key] = named.query(average="macro"), f"Macro {named.title}"
            return key
        queries[named.key] = named.query(positive if of_class else None)
        words[named.key] = named.title
        return named.key

    usual = [add(Named.parse("accuracy"))]
    if positive is not None:
        usual += [add(Named.parse(name)) for name in _OF_POSITIVE]
    rest = [add(Named.parse(name), averaged=True) for name in ("f1", "balanced_accuracy", "mcc")]
    names = [name for name in settings.metrics if name.casefold() not in SCORE_FIGURES]
    asked = [
        add(named)
        for named in asked_metrics(view, names)
        if "all" not in names
        or (named.metric.better and named.metric.worst is not None)
        or (named.metric.better and named.metric.scope == "overall")
    ]
    shown = asked or usual + (rest if positive is None else rest[-1:])
    if settings.costs:
        queries["expected_cost"], words["expected_cost"] = (
            settings.costs.priced(view)[1],
            "Expected cost",
        )
        shown.insert(len(asked), "expected_cost")
    titles = (
        {key: words[key] for key in shown} | titles
        if asked
        else titles | {key: words[key] for key in shown}
    )
    return (
        queries,
        titles,
        {"brier", *(key for key in queries if queries[key].metric.better == "lower")},
    )


def differences_in(
    view: View, pairs: Sequence[Models], figure: Query | str, confidence: Confidence
) -> list[Difference]:
    """Each pair's difference in a matrix's figure, or in a score's by its name."""
    if isinstance(figure, Query) and view.predicted:
        found = pair_differences(view, pairs, [figure], confidence)
        return [found[pair][0] for pair in pairs]
    if view.scores and figure in ("roc_auc", "brier"):
        return [_of_scores(view, pair, confidence)[str(figure)] for pair in pairs]
    raise InputError(
        "These models cannot be compared in that.",
        "Predictions differ in a matrix's metrics, and scores in roc_auc or brier.",
    )


def _of_scores(view: View, pair: Models, confidence: Confidence) -> dict[str, Difference]:
    return {"brier": Difference(NOT_PROBABILITIES)} | score_differences(view, *pair, confidence)


def _all_differences(
    view: View, pairs: Sequence[Models], queries: Mapping[str, Query], settings: Settings
) -> dict[Models, dict[str, Difference]]:
    """Each pair's differences in some matrix figures and, with scores, in theirs."""
    confidence = settings.confidence
    found: dict[Models, dict[str, Difference]] = {pair: {} for pair in pairs}
    plain = {key: query for key, query in queries.items() if key != "expected_cost"}
    if plain:
        for pair, mine in pair_differences(view, pairs, [*plain.values()], confidence).items():
            found[pair].update(zip(plain, mine, strict=True))
    if len(plain) < len(queries) and settings.costs:
        priced, cost = settings.costs.priced(view)
        for pair, one in zip(pairs, differences_in(priced, pairs, cost, confidence), strict=True):
            found[pair]["expected_cost"] = one
    if view.scores:
        for pair in pairs:
            found[pair] |= _of_scores(view, pair, confidence)
    return found


def _group_differences(
    view: View, pairs: Sequence[Models], figure: Query | str, settings: Settings
) -> dict[Models, _InGroups]:
    if not view.groups:
        return {pair: [] for pair in pairs}
    if settings.costs and isinstance(figure, Query) and figure.metric.name == "expected_cost":
        view, figure = settings.costs.priced(view)
    parts = [
        (group, part.n, differences_in(part, pairs, figure, settings.confidence))
        for group, part in view.by_group()
    ]
    found = {}
    for at, pair in enumerate(pairs):
        adjusted = holm([each[at].p for _, _, each in parts])
        found[pair] = [
            (group, n, each[at]._replace(p_adjusted=p))
            for (group, n, each), p in zip(parts, adjusted, strict=True)
        ]
    return found


def _pair(
    view: View,
    models: Models,
    found: dict[str, Difference],
    groups: _InGroups,
    confidence: Confidence,
) -> Pair:
    a, b = models
    fixed = broken = None
    changes: list[ClassChange] = []
    if view.predicted:
        found |= {name: _NO_POSITIVE for name in _OF_POSITIVE if name not in found}
        changes = _class_changes(view, a, b, confidence)
        fixed, broken = sum(one.fixed for one in changes), sum(one.broken for one in changes)
    return Pair(
        a.removeprefix(MODEL), b.removeprefix(MODEL), found, fixed, broken, changes, groups, ""
    )


def _class_changes(view: View, a: str, b: str, confidence: Confidence) -> list[ClassChange]:
    was, now = (view.predicted[name] == view.actual for name in (a, b))
    rows = view.measures.rows
    support, fixed, broken = (
        sum_by(view.actual, rows * chosen, view.size) for chosen in (True, now & ~was, was & ~now)
    )
    estimates, p = class_differences(view, a, b, Query(lookup("recall")), confidence)
    changed = (fixed + broken).nonzero()[0]
    changed = changed[np.argsort(-np.abs(fixed - broken)[changed], kind="stable")].tolist()
    # The classes that changed most are picked from all, so their p values allow for all.
    adjusted = holm(p.tolist())
    return [
        ClassChange(
            place,
            int(support[place]),
            int(fixed[place]),
            int(broken[place]),
            Difference(estimates.at(place), float(p[place]), adjusted[place]),
        )
        for place in changed
    ]


def _adjusted(pairs: Sequence[Pair]) -> list[Pair]:
    adjusted = {
        key: holm([pair.differences[key].p for pair in pairs]) for key in pairs[0].differences
    }
    return [
        pair._replace(
            differences={
                key: difference._replace(p_adjusted=adjusted[key][place])
                for key, difference in pair.differences.items()
            }
        )
        for place, pair in enumerate(pairs)
    ]


def _check_differences(requirement: Requirement, view: View, settings: Settings) -> Iterator[Check]:
    """Each later model against the first."""
    if settings.prevalence is not None:
        raise InputError(
            f"{quoted(requirement.text)} is about these rows, not another prevalence.",
            "Check the two in separate runs.",
        )
    first, *later = view.model_keys()
    figure: Query | str | None = SCORE_FIGURES.get(requirement.name.casefold())
    if figure:
        requirement.refuse_always_met(0, 1)
    if figure is None:
        view, figure = requirement.query(view, settings)
    elif requirement.label is not None or requirement.average:
        raise InputError(f"{quoted(requirement.text)} is not understood.", f"Write diff.{figure}.")
    for model in later:
        pair = f"{model.removeprefix(MODEL)} minus {first.removeprefix(MODEL)}"
        for group, part in view.by_group() if view.groups else [((), view)]:
            [difference] = differences_in(part, [(first, model)], figure, settings.confidence)
            subject = f"{pair}, {group_title(group)}" if group else pair
            yield requirement.check(subject, difference.estimate)
