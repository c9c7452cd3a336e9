"""Several models: which figures are compared, and how each pair differs."""

from collections.abc import Mapping
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from unconfuse.analysis.analysis import Analysis, Pair, pair_keys
from unconfuse.intervals.estimate import NAN, Difference, Estimate, Estimates
from unconfuse.intervals.paired import holm, pair_ratios
from unconfuse.metrics.query import Query
from unconfuse.tally.arrays import Floats, Ints

if TYPE_CHECKING:
    from unconfuse.analysis.unpaired import UnpairedAnalysis

_OF_POSITIVE = ("recall", "specificity", "precision", "f1")
_NO_POSITIVE = Difference(Estimate(NAN, reason="there is no positive class"))


class ClassChanges(NamedTuple):
    """The classes in which a pair of models differ, most changed first."""

    indices: Ints
    #: The rows that only the later model gets right, or only the earlier. Unpaired, they are None.
    fixed: Ints | list[None]
    broken: Ints | list[None]
    recall: list[Difference]


def adjusted(differences: list[Difference]) -> list[Difference]:
    """With p values that allow for all of them (Holm)."""
    each = zip(differences, holm([one.p for one in differences]), strict=True)
    return [Difference(one.estimate, one.p, p) for one, p in each]


class Compared:
    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.is_paired = analysis.is_paired
        self.pairs: list[Pair] = list(combinations(analysis.models, 2))
        held, shown = self._choose()
        self._held = {query.full_key: query for query in (*held, *shown)}
        #: The figures that people are shown. The first leads the verdicts.
        self.shown = {query.full_key: query for query in shown}
        self.lead_key, self.lead = next(iter(self.shown.items()))

    def _choose(self) -> tuple[list[Query], list[Query]]:
        """The figures that data formats hold, and those that are shown."""
        analysis, settings = self.analysis, self.analysis.settings
        positive = analysis.classes.positive

        def parsed(*names: str, averaged: bool = False) -> list[Query]:
            found = (analysis.summing_up(Query.parse(name), averaged=averaged) for name in names)
            return list(filter(None, found))

        usual: list[Query] = []
        more: list[Query] = []
        if analysis.view.scores:
            more += parsed("roc_auc", "brier")
            models = analysis.models.values()
            usual += more[:1] if any(np.isnan(one.value(more[1])) for one in models) else more
        if analysis.view.predicted:
            own, rest = analysis.compared
            usual += parsed(*own, *(_OF_POSITIVE if positive is not None else ()))
            more += parsed(*rest, averaged=True)
            usual += parsed(*(rest if positive is None else rest[-1:]), averaged=True)
        asked = []
        for query in analysis.asked:
            # A figure that judges nothing, such as the prevalence, is compared only if it is named.
            is_named = query.metric.better or query.key in settings.metrics
            if (one := analysis.summing_up(query)) and is_named:
                asked.append(one)
            elif query.key in settings.metrics:
                analysis.classes.need_positive(query.key)
        costs = parsed("expected_cost") if settings.costs else []
        of_scores = [query for query in usual if query.metric.is_of_scores]
        rest_shown = [] if asked else usual[len(of_scores) :]
        shown = [*asked, *costs, *of_scores] if asked else [*of_scores, *costs, *rest_shown]
        if not (self.is_paired or asked):
            # A result may hold a score that only came along with its predictions.
            shown = [*costs, *rest_shown, *of_scores]
        if settings.prevalence is not None:
            from unconfuse.intervals.projection import is_unmoved

            # A ranking by anything else could turn round at that prevalence.
            steady = list(filter(is_unmoved, shown))
            return [*usual, *more, *shown], steady or parsed("recall", "specificity")
        return [*usual, *more], shown

    def _by_pair(self, queries: Mapping[str, Query]) -> dict[Pair, dict[str, Difference]]:
        found = map(adjusted, self.analysis.differences(self.pairs, list(queries.values())))
        by_pair = zip(self.pairs, zip(*found, strict=True), strict=True)
        return {pair: dict(zip(queries, own, strict=True)) for pair, own in by_pair}

    @cached_property
    def differences(self) -> dict[Pair, dict[str, Difference]]:
        found = self._by_pair(self._held)
        if self.analysis.view.predicted and self.analysis.classes.positive is None:
            return {
                pair: own | dict.fromkeys(_OF_POSITIVE, _NO_POSITIVE) for pair, own in found.items()
            }
        return found

    def standing(self, pair: Pair, key: str | None = None) -> int:
        """1 where the later model is clearly better in a figure, -1 where clearly worse, else 0."""
        estimate, _, p = self.differences[pair][key := key or self.lead_key]
        if not (estimate.low > 0 or estimate.high < 0):
            return 0
        if p >= 1 - self.analysis.settings.confidence.level:
            return 0
        return 1 if (estimate.value < 0) == (self.shown[key].metric.better == "lower") else -1

    @cached_property
    def ratios(self) -> dict[str, dict[Pair, Estimate]]:
        """For likelihood and odds ratios: the later model's divided by the earlier's."""
        analysis = self.analysis
        if not self.is_paired or analysis.classes.uncounted is not None:
            return {}
        keys = pair_keys(self.pairs)
        found = {
            key: pair_ratios(analysis.labelled, keys, query, analysis.settings.confidence)
            for key, query in self.shown.items()
            if query.metric.ratio and query.class_index is not None
        }
        return {key: dict(zip(self.pairs, one.values(), strict=True)) for key, one in found.items()}

    @cached_property
    def group_differences(self) -> dict[Pair, list[Difference]]:
        """Each pair's difference in the leading figure within each group."""
        parts = self.analysis.groups.values() if self.analysis.view.groups else ()
        found = [part.differences(self.pairs, [self.lead])[0] for part in parts]
        return {pair: adjusted([one[at] for one in found]) for at, pair in enumerate(self.pairs)}

    @cached_property
    def _changes(self) -> dict[Pair, tuple[Ints, Ints, Estimates, Floats]]:
        return self.analysis.class_changes(self.pairs)

    def class_changes(self, pair: Pair) -> ClassChanges:
        if not self.is_paired:
            recall = adjusted(cast("UnpairedAnalysis", self.analysis).recall_changes(pair))
            sizes = np.nan_to_num(
                [abs(recall[at].estimate.value) for at in self.analysis.classes.real]
            )
            indices = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
            unknown = [None] * len(indices)
            return ClassChanges(indices, unknown, unknown, [recall[at] for at in indices.tolist()])
        fixed, broken, estimates, p = self._changes[pair]
        changed = (fixed + broken)[self.analysis.classes.real].nonzero()[0]
        changed = changed[np.argsort(-np.abs(fixed - broken)[changed], kind="stable")]
        # The classes that changed most are picked from all, so their p values allow for all.
        allowed = holm(p.tolist())
        differences = [
            Difference(estimates.at(at), float(p[at]), allowed[at]) for at in changed.tolist()
        ]
        return ClassChanges(changed, fixed[changed], broken[changed], differences)
