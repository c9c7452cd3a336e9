"""A result under a report's settings: the one place that is asked for any figure.

    analysis = Analysis(view, settings)
    query = analysis.ask(FigureName.parse("macro.f1"))
    analysis.value(query), analysis.estimate(query)

Each group and each model is an analysis of its own. Sets of labels have a subclass.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from unconfuse.analysis.settings import METRIC_SETS, Settings
from unconfuse.analysis.true_negatives import (
    classes_needing,
    needs_true_negatives,
    no_true_negatives,
    undefined_where,
)
from unconfuse.errors import InputError, either, option
from unconfuse.intervals.estimate import Difference, Estimate, Estimates
from unconfuse.metrics.query import AVERAGES, MEANS, FigureName, Query, ask
from unconfuse.metrics.registry import Metric, canonical, matrix_metrics
from unconfuse.metrics.table import Outcomes, SparseTable
from unconfuse.tally.arrays import Bools, Floats, Ints, sum_by
from unconfuse.tally.labels import Label
from unconfuse.tally.ranking import Ranking
from unconfuse.tally.tally import CLASS_SCORES, PREDICTED, SCORE, is_model, model_key, name_of
from unconfuse.tally.view import Classes, View

if TYPE_CHECKING:
    from unconfuse.analysis.thresholds import Chosen
    from unconfuse.intervals.scores import ScoreFigures
    from unconfuse.metrics.scores import Scores

Group = tuple[Label, ...]
#: An earlier and a later model, by name.
Pair = tuple[str, str]
Part = TypeVar("Part")
_LONGEST_HEADING = 24


class Analysis:
    """Of rows that each have one actual class."""

    nouns = ("class", "classes")
    averages: Sequence[str] = AVERAGES
    #: Whether its models, if it has several, answered the same rows.
    is_paired = True
    #: The figures that every report holds, besides those of each class.
    usual: Sequence[str] = ("accuracy", "error_rate", "balanced_accuracy", "mcc", "kappa")
    usual_by_class: Sequence[str] = (
        "precision",
        "recall",
        "f1",
        "specificity",
        "npv",
        "fpr",
        "fnr",
    )

    def __init__(
        self,
        view: View,
        settings: Settings,
        *,
        ranking: Ranking | None = None,
        chosen: "Chosen | None" = None,
        is_group: bool = False,
    ) -> None:
        if "time" in view.details and not is_group:
            from unconfuse.intervals.runs import with_stretches

            view = view.without_stretches()
            view = view if settings.confidence.is_classic else with_stretches(view)
        self.view = view
        self.classes = view.classes if view.tally.declared.unknown != "wrong" else _headed(view)
        if "agreement" in settings.metrics:
            self.classes = self.classes._replace(has_truth=False)
        self.settings = settings
        #: Given where the score is the point, and did not just come along with the predictions.
        self.ranking = ranking
        self.chosen = chosen
        #: One group among many leaves out the longer tables.
        self.is_group = is_group
        self._parts: dict[object, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_parts": {}}

    def under(self, settings: Settings) -> "Analysis":
        """The analysis of the same rows under other settings."""
        return type(self)(self.view, settings)

    def once(self, compute: Callable[[Self], Part]) -> Part:
        """What a function or a section makes of this analysis, computed only the first time."""
        if compute not in self._parts:
            self._parts[compute] = compute(self)
        part: Part = self._parts[compute]
        return part

    def remember(self, compute: Callable[[Self], Part], part: Part) -> None:
        """Takes what `once` would compute, from somewhere that had it more cheaply."""
        self._parts[compute] = part

    def forget(self) -> None:
        """Frees the sections of one group among many, once they are written."""
        self._parts.clear()

    @property
    def compared(self) -> tuple[Sequence[str], Sequence[str]]:
        """What sums a model up, the first above all; and more that is averaged over classes."""
        if self.classes.has_nothing:
            return ("f1", "precision", "recall"), ("f1",)
        return ("accuracy",), ("f1", "balanced_accuracy", "mcc")

    # What there is

    @property
    def has_predictions(self) -> bool:
        """Whether it is of one model that has answers, and not only scores."""
        return PREDICTED in self.view.predicted

    @property
    def has_matrix(self) -> bool:
        return self.has_predictions

    @property
    def has_scores(self) -> bool:
        return SCORE in self.view.scores or CLASS_SCORES in self.view.scores

    @property
    def has_one_score(self) -> bool:
        return SCORE in self.view.scores

    @property
    def is_about_scores(self) -> bool:
        """Whether the scores were asked for, so that their longer tables are worth their room."""
        return (self.ranking is not None and not self.chosen) or CLASS_SCORES in self.view.scores

    @property
    def is_comparison(self) -> bool:
        return is_model(self.view.model_keys()[0])

    @property
    def is_weighted(self) -> bool:
        return self.view.measures.weight is not None

    @cached_property
    def labelled(self) -> View:
        """The view without its scores, whose cells may be as many as the rows."""
        return self.view.without_scores()

    @cached_property
    def matrix(self) -> View:
        return self.labelled.matrix()

    @cached_property
    def table(self) -> SparseTable:
        return SparseTable.of(self.matrix if self.view.scores or self.is_group else self.view)

    @cached_property
    def sampled(self) -> View:
        """The matrix with its clusters, which intervals need."""
        return (
            self.labelled.summed([PREDICTED], clusters=True) if self.view.cluster else self.matrix
        )

    @cached_property
    def scores(self) -> "Scores | View":
        """What metrics of scores judge: one score, or the view of a score for each class."""
        from unconfuse.metrics.scores import Scores

        return Scores(self.view, self.ranking) if SCORE in self.view.scores else self.view

    @cached_property
    def support(self) -> Ints:
        """The rows of each actual class."""
        return sum_by(self.labelled.actual, self.labelled.measures.rows, self.view.size)

    @property
    def counts(self) -> Outcomes:
        """Of each class, weighted where there are weights."""
        return self.table.counts

    def class_counts(self, indices: Sequence[int]) -> dict[str, Any]:
        """Some classes' support, tp, fn, fp and tn. A count that was not made is None."""
        counts = zip(
            ("support", "tp", "fn", "fp", "tn"), (self.support, *self.counts), strict=False
        )
        columns: dict[str, Any] = {key: np.asarray(values)[indices] for key, values in counts}
        if (own := self.classes.uncounted) is not None:
            for key, is_of_own in (("support", True), ("tp", True), ("tn", False)):
                each = zip(indices, columns[key].tolist(), strict=True)
                columns[key] = [None if (at == own) == is_of_own else one for at, one in each]
        return columns

    @property
    def present(self) -> Bools:
        return self.table.present

    @property
    def errors(self) -> int:
        view = self.labelled
        return int(view.measures.rows[view.actual != view.predicted[PREDICTED]].sum())

    @cached_property
    def groups(self) -> dict[Group, Self]:
        settings = self.settings.of_group()
        # A group may lie within one stretch of time, and what stretches share cancels in a gap.
        parts = self.view.without_stretches().by_group()
        return {group: type(self)(part, settings, is_group=True) for group, part in parts}

    @cached_property
    def models(self) -> dict[str, Self]:
        settings = self.settings.of_model()
        return {
            name_of(key): type(self)(self.view.model(key).own_rows(), settings)
            for key in self.view.model_keys()
        }

    # What is asked

    @cached_property
    def asked(self) -> list[Query]:
        """The metrics that the settings name, with `all` and its like spelled out."""
        asked: list[Query] = []
        for name in self.settings.metrics:
            if name == "all":
                asked += map(Query, filter(self._is_among_all, matrix_metrics()))
            elif name in METRIC_SETS:
                self.classes.need_positive(f"The {name} table")
                asked += map(Query.parse, METRIC_SETS[name])
            else:
                asked.append(Query.parse(name))
        asked += (Query.parse(f"top_{k}_accuracy") for k in self.settings.options.get("top_k", ()))
        for query in asked:
            self.check(query.metric)
        return list({query.key: query for query in asked}.values())

    @cached_property
    def asked_means(self) -> list[Query]:
        """The averages that the settings ask for by name, such as miou or macro.f1."""
        means = (*MEANS, "dice") if self.classes.positive is None else MEANS
        named = [("macro", name) for name in self.settings.metrics if canonical(name) in means]
        each = dict.fromkeys([*named, *self.settings.averages])
        return [self.ask(FigureName(Query.parse(name), average=average)) for average, name in each]

    def _is_among_all(self, metric: Metric) -> bool:
        unordered = self.classes.ordering == "alphabetical" and self.view.size > 2
        is_possible = self.view.predicted and not (metric.ordinal and unordered)
        return bool(is_possible) and not metric.needs_costs

    def title(self, query: Query) -> str:
        """What the report calls a figure, in the words of the field that was asked for."""
        return self.settings.title(query)

    def check(self, metric: Metric) -> None:
        """Refuses a metric that these columns cannot give."""
        view = self.view
        if metric.is_of_matrix and not view.predicted:
            raise needs_predictions(metric.name)
        if metric.needs_costs and not self.settings.costs:
            raise InputError(
                "The expected cost needs costs.",
                f"Pass {option('cost_fn')} and {option('cost_fp')}, or {option('costs')}.",
            )
        if metric.scope == "score" and not view.scores:
            raise InputError(
                f"{metric.name} needs scores, and there are only predictions.",
                either(
                    command="Name their column with --score, or with --class-scores those of each "
                    "class.",
                    python="Use uc.sweep.",
                ),
            )
        if metric.scope == "class_scores" and CLASS_SCORES not in view.scores:
            raise InputError(
                f"{metric.name} needs a score for each class.",
                either(command="Pass --class-scores.", python="Give uc.sweep a column for each."),
            )
        if metric.scope == "boxes" and not view.tally.boxes:
            raise InputError(
                f"{metric.name} needs a detector's boxes, and there are none here.",
                either(command="Name the true boxes with --truth.", python="Use uc.boxes."),
            )
        if metric.scope == "sets":
            raise InputError(
                f"{metric.name} is for sets of labels, and each row here has one.",
                "Use error_rate or accuracy.",
            )

    def need_true_negatives(self, purpose: str) -> None:
        if self.classes.uncounted is not None:
            raise InputError(
                f"{purpose} needs the true negatives, and there are none.", "Leave it out."
            )

    def ask(self, name: FigureName) -> Query:
        """The one figure that a name means."""
        query, label, average = name[:3]
        metric = query.metric
        self.check(metric)
        if label is None and self.classes.positive is None:
            average = average or name.otherwise
        if metric.is_of_matrix and not metric.needs_costs:
            return ask(self.classes, query, label, average)
        has_classes = metric.scope == "score" and CLASS_SCORES in self.view.scores
        if has_classes and label is not None and average is None:
            return query.at(self.classes.index_of(label))
        if has_classes and metric.for_classes == "each":
            if label is None and average in (None, "macro", "weighted"):
                return query.at(None, "weighted" if average == "weighted" else "macro")
            raise InputError(
                f"{query.key} is of one class, or their macro or weighted average.", "Pass one."
            )
        if label is not None or average:
            raise InputError(
                f"{query.key} is one figure here, with no class or average.", "Ask for it alone."
            )
        return query

    def summing_up(self, query: Query, *, averaged: bool = False) -> Query | None:
        """A metric's one figure: the positive class's, else its macro average if it has one."""
        metric, positive = query.metric, self.classes.positive
        if metric.is_of_scores:
            return self.ask(FigureName(query))
        if not self.is_by_class(metric):
            return query
        if means := [mean for mean in self.asked_means if mean.key == query.key]:
            return means[0]
        if positive is not None and not averaged:
            return query.at(positive)
        return (
            None
            if metric.worst is None
            else query.at(None, "micro" if self.classes.has_nothing and not averaged else "macro")
        )

    def is_by_class(self, metric: Metric) -> bool:
        """Whether a metric has a value for each class."""
        if metric.scope == "score":
            return CLASS_SCORES in self.view.scores and metric.for_classes == "each"
        return metric.scope == "class"

    # Figures of the rows as they are

    def priced(self, query: Query) -> tuple[View, Query]:
        """The view to put a query to, which costs may make finer, and the query with its prices."""
        costs = self.settings.costs
        if costs and query.metric.needs_costs:
            return costs.priced(self.labelled, query)
        return self.labelled, query

    def value(self, query: Query) -> float:
        if query.metric.is_of_scores:
            from unconfuse.metrics.scores import score_value

            return score_value(self.scores, query)
        if self.classes.uncounted is not None and needs_true_negatives(self.classes, query):
            return np.nan
        if query.metric.needs_costs:
            view, query = self.priced(query)
            return float(query.on(SparseTable.of(view)))
        return float(query.on(self.table))

    def class_values(self, query: Query) -> Floats:
        values = query.for_each_class(self.table)
        if self.classes.uncounted is None:
            return values
        return np.where(classes_needing(self.classes, query), np.nan, values)

    def share(self, query: Query) -> tuple[float, float] | None:
        """For a proportion, its part and its whole."""
        is_known = query.metric.is_of_matrix and not needs_true_negatives(self.classes, query)
        share = query.share(self.table) if is_known else None
        return share and (float(share.part), float(share.whole))

    def estimate(self, query: Query) -> Estimate:
        return self.estimates([query])[0]

    def estimates(self, queries: Sequence[Query]) -> list[Estimate]:
        return self.all_estimates(queries, ())[0]

    def all_estimates(
        self, queries: Sequence[Query], of_classes: Sequence[Query]
    ) -> tuple[list[Estimate], list[Estimates]]:
        """Some figures, and some metrics for every class. Those of the matrix share their work."""
        from unconfuse.intervals.matrix import intervals, matrix_intervals

        confidence = self.settings.confidence

        def alone(query: Query) -> Estimate:
            if query.metric.is_of_scores:
                return self._score_figures.estimate(query)
            if needs_true_negatives(self.classes, query):
                return no_true_negatives(self.classes)
            view, query = self.priced(query)
            return intervals(view, [query], confidence)[0]

        def is_plain(query: Query) -> bool:
            is_own = query.metric.is_of_matrix and not query.metric.needs_costs
            return is_own and not needs_true_negatives(self.classes, query)

        def by_class(query: Query) -> Estimates:
            if query.metric.is_of_scores:
                return self._score_figures.by_class(query)
            if self.classes.uncounted is None:
                return columns.pop(0)
            return undefined_where(
                columns.pop(0), classes_needing(self.classes, query), self.classes
            )

        if of_scores := [query for query in of_classes if query.metric.is_of_scores]:
            self._score_figures.prepare(of_scores)
        plain = list(filter(is_plain, queries))
        plain_of_classes = [query for query in of_classes if query.metric.is_of_matrix]
        figures: list[Estimate] = []
        columns: list[Estimates] = []
        if plain_of_classes:
            figures, columns = matrix_intervals(self.sampled, plain, plain_of_classes, confidence)
        elif plain:
            figures = intervals(self.sampled, plain, confidence)
        return [figures.pop(0) if is_plain(one) else alone(one) for one in queries], [
            *map(by_class, of_classes)
        ]

    @cached_property
    def _score_figures(self) -> "ScoreFigures":
        from unconfuse.intervals.scores import ScoreFigures

        return ScoreFigures(self.scores, self.settings.confidence)

    def group_estimates(self, query: Query) -> Estimates:
        """A figure for every group. Those of the matrix are computed for all groups at once."""
        view, labelled = self.view.without_stretches(), self.labelled.without_stretches()
        confidence = self.settings.confidence
        if self.is_rate(query):
            from unconfuse.intervals.gaps import group_rates

            return group_rates(labelled, query, confidence)
        if query.key == "roc_auc" and self.has_one_score and not view.tally.declared.grid:
            from unconfuse.intervals.areas import group_aucs

            return group_aucs(view, confidence)
        is_plain = query.metric.is_of_matrix and not query.metric.needs_costs
        if self.has_matrix and is_plain and self.classes.uncounted is None:
            from unconfuse.intervals.groups import group_intervals

            [found] = group_intervals(labelled, [query], confidence)
            groups, codes = self.labelled.group_codes()
            return found._replace(rows=sum_by(codes, self.labelled.measures.rows, len(groups)))
        parts = self.groups.values()
        rows = [part.support.min() if self.has_one_score else part.view.n for part in parts]
        return Estimates.of([part.estimate(query) for part in parts])._replace(rows=np.array(rows))

    def is_rate(self, query: Query) -> bool:
        """Whether a figure is a proportion of rows, or follows from one as F1 does."""
        from unconfuse.intervals.proportions import outcome_marks

        if not (self.has_matrix and query.metric.is_of_matrix) or query.metric.needs_costs:
            return False
        if query.average or needs_true_negatives(self.classes, query):
            return False
        return bool(
            query.metric.share_of_rows if query.class_index is None else outcome_marks(query)
        )

    def differences(
        self, pairs: Sequence[Pair], queries: Sequence[Query]
    ) -> list[list[Difference]]:
        """For each query and each pair of models: the later one's figure minus the earlier's."""
        from unconfuse.intervals.paired import pair_differences

        confidence, keys = self.settings.confidence, pair_keys(pairs)
        found: dict[int, list[Difference]] = {}
        by_view: dict[int, tuple[View, dict[int, Query]]] = {}
        for at, query in enumerate(queries):
            if query.metric.is_of_scores:
                from unconfuse.intervals.scores import score_difference

                found[at] = [
                    score_difference(
                        self.models[a].scores, self.models[b].scores, query, confidence
                    )
                    for a, b in pairs
                ]
            elif needs_true_negatives(self.classes, query):
                found[at] = [Difference(no_true_negatives(self.classes))] * len(pairs)
            else:
                view, query = self.priced(query)
                by_view.setdefault(id(view), (view, {}))[1][at] = query
        for view, asked in by_view.values():
            by_pair = pair_differences(view, keys, list(asked.values()), confidence)
            for index, at in enumerate(asked):
                found[at] = [by_pair[key][index] for key in keys]
        return [found[at] for at in range(len(queries))]

    def fixed_and_broken(self, pair: Pair) -> tuple[int, int]:
        """The rows that only the later model gets right, and those that only the earlier does."""
        view = self.labelled
        was, now = (view.predicted[model_key(name)] == view.actual for name in pair)
        return int(view.measures.rows @ (now & ~was)), int(view.measures.rows @ (was & ~now))

    def class_changes(
        self, pairs: Sequence[Pair]
    ) -> dict[Pair, tuple[Ints, Ints, Estimates, Floats]]:
        """For each class: the rows fixed, the rows broken, the change in recall, and its p."""
        from unconfuse.intervals.paired import class_changes

        found = class_changes(self.labelled, pair_keys(pairs), self.settings.confidence)
        return dict(zip(pairs, found.values(), strict=True))


def pair_keys(pairs: Sequence[Pair]) -> list[tuple[str, str]]:
    """Each pair of models by the keys of their predictions."""
    return [(model_key(a), model_key(b)) for a, b in pairs]


def _headed(view: View) -> Classes:
    """With the column of no answers named after what it holds, if that fits a heading."""
    labels = view.no_answer_labels
    heading = ", ".join(map(str, labels))
    fits = labels and None not in labels and len(heading) <= _LONGEST_HEADING
    return view.classes._replace(no_answer=heading) if fits else view.classes


def needs_predictions(what: str) -> InputError:
    return InputError(
        f"{what} needs predictions, and there are only scores.",
        either(
            command="Cut them with --threshold, or choose a threshold with `unconfuse threshold`.",
            python="Cut them with .at(threshold), or choose a threshold with .choose().",
        ),
    )
