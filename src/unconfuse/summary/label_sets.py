"""Putting a report on sets of labels together."""

from collections.abc import Iterator, Sequence

import numpy as np

from unconfuse.errors import InputError, counted, joined, option, quoted
from unconfuse.inference.gaps import SMALL
from unconfuse.inference.label_sets import label_intervals, set_interval
from unconfuse.metrics.label_sets import (
    EXACT_MATCH,
    OVERALL,
    SET_AVERAGES,
    ask_sets,
    overall_named,
)
from unconfuse.metrics.registry import all_metrics
from unconfuse.metrics.table import Outcomes
from unconfuse.summary.building import basis_of
from unconfuse.summary.matrix import worst_first
from unconfuse.summary.model import Basis, Check, Column, Figure, Finding
from unconfuse.summary.requirements import Requirement
from unconfuse.summary.sets_model import SetsSummary, Swap
from unconfuse.summary.settings import Named, Settings
from unconfuse.summary.words import percent
from unconfuse.tally.arrays import Bools, Ints
from unconfuse.tally.label_sets import SetView
from unconfuse.tally.table import PREDICTED

_ALWAYS = ("precision", "recall", "f1", "specificity", "npv", "fpr", "fnr", "jaccard")
_SHOWN = ("precision", "recall", "f1")


def summarise_sets(view: SetView, settings: Settings) -> SetsSummary:
    confidence, asked = settings.confidence, list(_asked(settings.metrics))
    wanted = {one.key: one for one in (*map(Named.parse, _ALWAYS), *asked)}
    columns = label_intervals(view, [one.query() for one in wanted.values()], confidence)
    by_label = {
        key: Column(one.title, estimates, one.metric.better == "lower")
        for (key, one), estimates in zip(wanted.items(), columns, strict=True)
    }
    each, exact = view.rows.measures, view.rows.predicted[PREDICTED] == 0
    matches = {EXACT_MATCH: (float(each.mass[exact].sum()), float(each.mass.sum()))}
    support = view.by_label.rows[:2].sum(axis=0)
    ranked_by = next((one.key for one in asked if one.metric.worst is not None), "f1")
    return SetsSummary(
        basis=_basis(view, settings),
        classes=view.classes,
        errors=int(each.rows[~exact].sum()),
        support=support,
        counts=Outcomes._make(view.by_label.mass),
        overall={
            name: Figure(title, set_interval(view, name, confidence), matches.get(name))
            for name, title in OVERALL.items()
        },
        by_label=by_label,
        averages={
            average: {
                key: set_interval(view, one.query(average=average), confidence)
                for key, one in wanted.items()
                if one.metric.worst is not None
            }
            for average in SET_AVERAGES
        },
        shown=list(dict.fromkeys(one.key for one in asked)) or _SHOWN,
        worst=worst_first(by_label[ranked_by], support > 0),
        ranked_by=ranked_by,
        swaps=top_swaps(view, settings.top),
        findings=list(_findings(view, support)),
        checks=[_check(Requirement.parse(text), view, settings) for text in settings.require],
    )


def _asked(names: Sequence[str]) -> Iterator[Named]:
    for name in names:
        if name == "all":
            yield from (Named(one) for one in all_metrics() if one.scope == "class")
        elif name == "diagnostic":
            raise InputError(
                "The diagnostic table does not apply to sets of labels.",
                f"Name the metrics, as in {option('metrics', 'recall,specificity,lr+')}.",
            )
        elif not overall_named(name):
            yield Named.parse(name)


def _basis(view: SetView, settings: Settings) -> Basis:
    basis = basis_of(view.rows, settings)
    empty = int(view.rows.measures.rows[view.answered & ~view.sizes.any(axis=0)].sum())
    note = (
        f"{counted(empty, 'row has', 'rows have')} no label on either side: an exact match, which "
        "joins no per-row average of precision, recall or F."
    )
    return basis._replace(notes=[*basis.notes, note]) if empty else basis


def top_swaps(view: SetView, most: int) -> list[Swap]:
    missed, spurious, measures = view.pairs
    top = np.argsort(-measures.mass, kind="stable")[:most]
    with np.errstate(invalid="ignore"):
        shares = measures.mass[top] / view.by_label.mass[1, missed[top]]
    columns = missed[top], spurious[top], measures.rows[top], shares
    return list(map(Swap._make, zip(*(column.tolist() for column in columns), strict=True)))


def _check(requirement: Requirement, view: SetView, settings: Settings) -> Check:
    if requirement.across:
        raise InputError(
            f"{quoted(requirement.text)} is about groups or models, and there is one of each.",
            "Write it as 'micro.f1>=0.8', 'recall[dog]>=0.9' or 'hamming_loss<=0.01'.",
        )
    named = None if overall_named(requirement.name) else Named.parse(requirement.name)
    name, parameters = (named.metric.name, named.parameters) if named else (requirement.name, {})
    query = ask_sets(view, name, requirement.label, requirement.average, parameters)
    return requirement.check("", set_interval(view, query, settings.confidence))


def _findings(view: SetView, support: Ints) -> Iterator[Finding]:
    def some(which: Bools, rows: Ints) -> str:
        places = which.nonzero()[0]
        titles = [view.classes.title(at) for at in places[(-rows[places]).argsort(stable=True)[:3]]]
        more = [f"{len(places) - 3:,} more"] * (len(places) > 3)
        return f"label{'s' * (len(places) > 1)} {joined(titles + more)}"

    tp, _, fp = view.by_label.rows[:3]
    rows, n = view.rows.measures.rows, view.rows.n
    if (never := (support > 0) & (tp + fp == 0)).any():
        yield Finding(
            "never_predicted",
            f"The model never predicts {some(never, support)}. Precision is undefined there, and "
            "counts as 0 in averages.",
        )
    if (unreal := (support == 0) & (fp > 0)).any():
        yield Finding("never_actual", f"The model predicts {some(unreal, fp)}, which no row has.")
    found, missed, spurious = view.sizes
    if blank := int(rows[view.answered & (missed > 0) & (found + spurious == 0)].sum()):
        yield Finding(
            "empty_predictions",
            f"The model gives no label to {counted(blank, 'row')} ({percent(blank / n)}) with "
            "actual labels.",
        )
    if silent := int(rows[~view.answered].sum()):
        yield Finding(
            "no_answers",
            f"{counted(silent, 'row has', 'rows have')} no answer, which counts as wrong for "
            "every label.",
        )
    if (few := (support > 0) & (support < SMALL)).any():
        yield Finding(
            "few_rows", f"Figures are rough for {some(few, -support)}: under {SMALL} actual rows."
        )
