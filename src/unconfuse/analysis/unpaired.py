"""The analysis of models that were judged on different rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, reduce
from math import isnan
from typing import Any

import numpy as np

from unconfuse.analysis.analysis import Analysis, Group, Pair
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.words import stretch_notes
from unconfuse.errors import counted, joined
from unconfuse.intervals.areas import sample_aucs
from unconfuse.intervals.estimate import NAN, Difference, Estimate, Estimates
from unconfuse.intervals.gaps import unpaired_differences
from unconfuse.metrics.query import FigureName, Query
from unconfuse.metrics.registry import Metric
from unconfuse.tally.arrays import Ints
from unconfuse.tally.tally import Key, LeftOut, Measures, Origin, model_key
from unconfuse.tally.view import View

#: One model's rows, which give their analysis under any settings.
Sample = Callable[[Settings], Analysis]
_NO_ROWS = Estimate(NAN, reason="there are no such rows")


class UnpairedAnalysis(Analysis):
    """Each model has its own analysis, on the same classes. The first answers for what they are."""

    is_paired = False

    def __init__(self, samples: Mapping[str, Sample], settings: Settings) -> None:
        self._samples = samples
        of_model = settings.of_model()
        models: dict[str, Any] = {name: make(of_model) for name, make in samples.items()}
        self.models = models
        self._first: Analysis = next(iter(models.values()))
        self.nouns, self.averages = self._first.nouns, self._first.averages
        super().__init__(_all_rows(self.models), settings)

    @property
    def compared(self) -> tuple[Sequence[str], Sequence[str]]:
        return self._first.compared

    @cached_property
    def support(self) -> Ints:
        return np.asarray(sum(model.support for model in self.models.values()))

    @cached_property
    def asked(self) -> list[Query]:
        return self._first.asked

    def check(self, metric: Metric) -> None:
        self._first.check(metric)

    def ask(self, name: FigureName) -> Query:
        return self._first.ask(name)

    def summing_up(self, query: Query, *, averaged: bool = False) -> Query | None:
        return self._first.summing_up(query, averaged=averaged)

    @cached_property
    def groups(self) -> dict[Group, Any]:
        """A group that one model lacks is listed too, so that a requirement cannot pass on it."""
        settings = self.settings.of_group()
        own = {name: model.groups for name, model in self.models.items()}
        kind = type(self._first) if self._first.view.tally.boxes else Analysis
        empty = kind(self._first.view._replace(groups={}).take(slice(0)), settings)
        return {
            group: UnpairedAnalysis(
                {name: parts.get(group, empty).under for name, parts in own.items()},
                settings,
            )
            for group in self.view.group_codes()[0]
        }

    @cached_property
    def _uncorrected(self) -> dict[str, Analysis]:
        """Newcombe's interval is built from Wilson's plain ones, unless others are asked for."""
        confidence = self.settings.confidence
        plain = confidence._replace(method=confidence.method or "wilson")
        settings = self.settings._replace(confidence=plain, require=())
        return {name: make(settings) for name, make in self._samples.items()}

    def differences(
        self, pairs: Sequence[Pair], queries: Sequence[Query]
    ) -> list[list[Difference]]:
        found = {}
        for name in {name for pair in pairs for name in pair}:
            model = self._uncorrected[name]
            found[name] = model.estimates(queries) if model.view.n else [_NO_ROWS] * len(queries)
        return [
            [self._difference((a, b), query, found[a][at], found[b][at]) for a, b in pairs]
            for at, query in enumerate(queries)
        ]

    def _difference(self, pair: Pair, query: Query, a: Estimate, b: Estimate) -> Difference:
        confidence, (least, most) = self.settings.confidence, query.metric.bounds
        figures, models = Estimates.of([a, b]), [self.models[name] for name in pair]
        has_areas = all(one.has_one_score for one in models) and not isnan(a.low + b.low)
        if query.key == "roc_auc" and has_areas:
            figures = sample_aucs([one.view for one in models], confidence)
        first, second = np.arange(2)[:, None]
        return unpaired_differences(figures, first, second, confidence.level, most - least)[0]

    @cached_property
    def _recalls(self) -> dict[str, Estimates]:
        recall = [Query.parse("recall")]
        each = self._uncorrected.items()
        return {name: model.all_estimates((), recall)[1][0] for name, model in each}

    def recall_changes(self, pair: Pair) -> list[Difference]:
        """For each class, the later model's recall minus the earlier one's."""
        both = Estimates.joined([self._recalls[name] for name in pair])
        before, after = np.arange(len(both.value)).reshape(2, -1)
        return unpaired_differences(both, before, after, self.settings.confidence.level)


def _all_rows(models: Mapping[str, Analysis]) -> View:
    """One model's cells after another's, for the sections that say what was counted.

    Its predictions and scores only name the models. Their figures come from their own views.
    """
    views = [model.labelled for model in models.values()]
    first, keys = next(iter(models.values())).view, list(map(model_key, models))
    actual = np.concatenate([view.actual for view in views])
    unused = np.zeros(len(actual))
    measures = [view.measures for view in views]
    if any(one.weight is None for one in measures):
        measures = [Measures(one.rows) for one in measures]
    sizes = joined([f"{counted(model.view.n, 'row')} for {name}" for name, model in models.items()])
    origin = reduce(Origin.plus, (view.tally.origin for view in views))
    notes = [note for view in views for note in view.notes]
    notes += _differences_in_counting(models)
    groups = first.groups if len({tuple(view.groups) for view in views}) == 1 else {}
    return View(
        first.classes,
        actual,
        dict.fromkeys(keys if first.predicted else (), actual),
        Measures.stacked(measures),
        first.tally._replace(
            origin=origin, boxes=None, declared=first.tally.declared._replace(grid=())
        ),
        reduce(LeftOut.plus, (view.left_out for view in views)),
        dict.fromkeys(keys if first.scores else (), unused),
        {name: Key.stacked([view.groups[name] for view in views]) for name in groups},
        notes=(*dict.fromkeys(notes), f"The comparison is unpaired, with {sizes}."),
        unknown_by_model={
            key: dict(view.unknown_answers) for key, view in zip(keys, views, strict=True)
        },
    )


def _differences_in_counting(models: Mapping[str, Analysis]) -> Iterator[str]:
    """Notes on what may fairly differ between the models, and yet moves their figures."""
    tallies = {name: model.view.tally for name, model in models.items()}
    every = {
        name: tally.boxes.threshold if tally.boxes else tally.declared.threshold
        for name, tally in tallies.items()
    }
    if len(set(every.values())) > 1:
        each = [f"{cut:g} for {name}" for name, cut in every.items() if cut is not None]
        yield f"The models are not cut at one threshold: it is {joined(each)}."
    if 0 < len(weighted := [name for name in models if models[name].is_weighted]) < len(models):
        yield f"Only the rows of {joined(weighted)} have weights, so the samples may be unlike."
    for name, model in models.items():
        yield from (f"{name}: {note}" for note in stretch_notes(model.view, model.classes))
