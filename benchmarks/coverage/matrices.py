"""Trials of the intervals that come from labels: one model, two models, and groups."""

import numpy as np
from scipy.sparse import csr_array

from benchmarks.coverage.populations import table_of
from benchmarks.coverage.trials import Trial
from unconfuse.inference.estimate import Confidence
from unconfuse.inference.gaps import gaps, group_rates
from unconfuse.inference.intervals import intervals
from unconfuse.inference.paired import pair_differences
from unconfuse.inference.projection import projected
from unconfuse.metrics.costs import Prices
from unconfuse.metrics.query import Query
from unconfuse.metrics.registry import lookup
from unconfuse.tally.table import GROUP, MODEL, PREDICTED

PREVALENCE = 0.01
RATES = "precision recall f1 specificity npv"


def asked(kind, names, place=None, average=None, **parameters):
    """Queries by their kind and their name."""
    words = "" if place is None else f"[{place}]"
    return {
        (kind, f"{average or ''} {name}{words}".strip()): Query(
            lookup(name), place, average, parameters
        )
        for name in names.split()
    }


def prices(size):
    """Missing the last class costs twenty times what any other error does."""
    grid = 1 - np.eye(size)
    grid[-1] *= 20
    return Prices(grid)


def resampled_table(sample, predicted, mass, rows=slice(None)):
    size = sample.source.size
    cells, codes = np.unique((sample.actual * size + predicted)[rows], return_inverse=True)
    members = csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
    return table_of(size, cells // size, cells % size, members @ mass[rows])


def figures_of(queries, table):
    return np.array([query.on(table) for query in queries.values()])


class OneModel(Trial):
    def __init__(self, source, design):
        super().__init__(source, design)
        self.queries = self.asks(source.size)
        self.keys = list(self.queries)
        self.truths = figures_of(self.queries, self.seen_as(source.table(design)))

    def asks(self, size):
        queries = asked("Proportions", "accuracy")
        for place in {0, size // 2, size - 1}:
            queries |= asked("Proportions", "precision recall specificity npv", place)
            queries |= asked("F1 of a class", "f1", place)
            queries |= asked("Likelihood and odds ratios", "lr+ lr- dor", place)
        return (
            queries
            | asked("MCC, kappa, informedness", "informedness mcc", size - 1)
            | asked("MCC, kappa, informedness", "mcc kappa")
            | asked("Macro averages", "balanced_accuracy")
            | asked("Macro averages", RATES, average="macro")
            | asked("Weighted and micro averages", RATES, average="weighted")
            | asked("Weighted and micro averages", "f1", average="micro")
            | asked("Expected cost", "expected_cost", costs=prices(size))
        )

    def seen_as(self, table):
        return table

    def draw(self, sample):
        return sample.answers(self.source)

    def ours(self, sample, predicted, keys):
        view = sample.view({PREDICTED: predicted})
        found = intervals(view, [self.queries[key] for key in keys], Confidence())
        return dict(zip(keys, found, strict=True))

    def resampled(self, sample, predicted, mass):
        table = resampled_table(sample, predicted, mass)
        return figures_of(self.queries, self.seen_as(table))


class Projected(OneModel):
    two_classes_only = True

    def asks(self, size):
        kind = "At another prevalence"
        return (
            asked(kind, "precision npv f1", 1)
            | asked(kind, "accuracy mcc kappa")
            | asked(kind, "expected_cost", costs=prices(size))
        )

    def seen_as(self, table):
        shares = table.along(np.array([1 - PREVALENCE, PREVALENCE]))
        with np.errstate(divide="ignore", invalid="ignore"):
            return table.with_mass(table.mass * (shares / table.outcomes.positives)[table.actual])

    def ours(self, sample, predicted, keys):
        view = sample.view({PREDICTED: predicted})
        found = projected(view, PREVALENCE, [self.queries[key] for key in keys], Confidence())
        return dict(zip(keys, found, strict=True))


class TwoModels(Trial):
    """The second model copies the first, except in some rows, where it makes half the errors."""

    own = 0.5
    kind = "Two models"

    def __init__(self, source, design):
        super().__init__(source, design)
        last = source.size - 1
        self.queries = (
            asked(f"{self.kind}: proportions", "accuracy")
            | asked(f"{self.kind}: proportions", "recall specificity", last)
            | asked(f"{self.kind}: other metrics", "precision f1", last)
            | asked(f"{self.kind}: other metrics", "mcc balanced_accuracy")
            | asked(f"{self.kind}: other metrics", "f1", average="macro")
        )
        self.keys = list(self.queries)
        first, better = source.table(design), source.improved().table(design)
        second = first.with_mass(first.mass * (1 - self.own) + better.mass * self.own)
        self.truths = figures_of(self.queries, second) - figures_of(self.queries, first)

    def draw(self, sample):
        first, better = sample.answers(self.source), sample.answers(self.source.improved())
        return first, np.where(sample.luck() < self.own, better, first)

    def ours(self, sample, answers, keys):
        names = MODEL + "a", MODEL + "b"
        view = sample.view(dict(zip(names, answers, strict=True)))
        queries = [self.queries[key] for key in keys]
        found = pair_differences(view, [names], queries, Confidence())[names]
        return {key: one.estimate for key, one in zip(keys, found, strict=True)}

    def resampled(self, sample, answers, mass):
        first, second = (
            figures_of(self.queries, resampled_table(sample, one, mass)) for one in answers
        )
        return second - first


class SimilarModels(TwoModels):
    own = 0.08
    designs = ("plain",)
    kind = "Two nearly equal models"


class Groups(Trial):
    """Ten groups that do not differ, each of the scenario's rows. The true gap is 0."""

    two_classes_only = True
    groups = 10

    def __init__(self, source, design):
        super().__init__(source, design)
        self.queries = asked("Gap between extremes", "recall fpr precision positive_rate", 1)
        self.keys = list(self.queries)
        self.truths = np.zeros(len(self.keys))
        self.pairs = []

    def draw(self, sample):
        units = np.arange(sample.rows) if sample.cluster is None else sample.cluster
        return sample.answers(self.source), units % self.groups

    def ours(self, sample, drawn, keys):
        view = sample.view({PREDICTED: drawn[0], GROUP + "site": drawn[1]})
        rates = group_rates(view, [self.queries[key] for key in keys], Confidence())
        self.pairs = [gaps(rate, None, Confidence())[0] for rate in rates]
        return {key: pair.estimate for key, pair in zip(keys, self.pairs, strict=True)}

    def resampled(self, sample, drawn, mass):
        predicted, group = drawn

        def rate(query, place):
            if place is None:
                return np.full(mass.shape[1], np.nan)
            return query.on(resampled_table(sample, predicted, mass, group == place))

        pairs = zip(self.queries.values(), self.pairs, strict=True)
        return np.array([rate(query, gap.b) - rate(query, gap.a) for query, gap in pairs])
