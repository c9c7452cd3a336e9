"""A tally as it is judged: cleaned, with every label key coded by one list of classes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import repeat
from typing import NamedTuple

import numpy as np

from unconfuse.errors import InputError, listed, option, quoted
from unconfuse.tally.arrays import (
    Array,
    Bools,
    Codes,
    Floats,
    combine,
    distinct,
    run_starts,
    sorting_order,
)
from unconfuse.tally.labels import NOTHING, Label, Ordering, plain
from unconfuse.tally.spelling import Finder
from unconfuse.tally.tally import (
    CLUSTER,
    PREDICTED,
    SCORE,
    Key,
    LeftOut,
    Measures,
    Tally,
    is_model,
    name_of,
)


class RawAnswer(NamedTuple):
    """An answer in free text, and the label that was found in it, if any."""

    text: str
    label: Label
    rows: int


class Classes(NamedTuple):
    """The classes of a view, in order, with their names and roles."""

    labels: tuple[Label, ...]
    ordering: Ordering
    #: The index of the positive class. There is one only where there are two classes.
    positive: int | None = None
    #: Places of the ignored and background classes, which join no average.
    aside: tuple[int, ...] = ()
    names: Mapping[Label, str] = {}
    #: Whether the labels were read from text, so that "1" may name the class 1.
    from_text: bool = False
    #: What to call the column of rows with no answer.
    no_answer: str = "no answer"
    #: The unknown answers, and the labels that only stand for a whole side.
    unknown: Set[Label] = frozenset()
    #: The class whose right answers, the true negatives, were not counted.
    uncounted: int | None = None
    #: False where the actual labels are only another test's, so that no answer is right or wrong.
    has_truth: bool = True

    @property
    def has_nothing(self) -> bool:
        """Whether the last label is `NOTHING`, which has a row and a column but is no class."""
        return self.uncounted is not None and self.labels[-1] is NOTHING

    @property
    def real(self) -> range:
        """The indices of the classes proper."""
        return range(len(self.labels) - self.has_nothing)

    def title(self, index: int) -> str:
        """What to call a class, as an actual one."""
        label = self.labels[index]
        return "spurious" if label is NOTHING else self.names.get(label) or str(label)

    def answer_title(self, index: int) -> str:
        """What to call a column of the matrix, which may be that of no answer."""
        if index == len(self.labels):
            return self.no_answer
        return "missed" if self.labels[index] is NOTHING else self.title(index)

    def index_of(self, value: Label) -> int:
        """The index of the class that a user's value names."""
        if isinstance(value, list | set | dict):
            raise InputError(f"{quoted(value)} is not one class.", "Name them one at a time.")
        label = plain(value)
        if label not in self.labels:
            label = Finder(self.labels, from_text=self.from_text)(label)
        if label not in self.labels:
            label = next((named for named, name in self.names.items() if name == value), label)
        if label not in self.labels:
            raise InputError(
                f"There is no class {quoted(value)}.", f"The classes are {listed(self.labels, 12)}."
            )
        return self.labels.index(label)

    def need_positive(self, purpose: str) -> int:
        """The index of the positive class, or an error that says what needs one."""
        if self.has_nothing:
            raise InputError(
                f"{purpose} needs a positive class, and entities and boxes have none.",
                "Leave it out.",
            )
        if self.positive is None:
            raise InputError(
                f"{purpose} needs a positive class, and the classes are {listed(self.labels)}.",
                f"Name it with {option('positive')}, or the other with {option('negative')}.",
            )
        return self.positive


class View(NamedTuple):
    """Cells coded by their index in `classes`. The index after the last class is no answer."""

    classes: Classes
    actual: Codes
    #: By key name: `PREDICTED`, or one for each model.
    predicted: Mapping[str, Codes]
    measures: Measures
    #: The tally that this is a view of, for its declarations and origin.
    tally: Tally
    left_out: LeftOut = LeftOut()
    scores: Mapping[str, Floats] = {}
    groups: Mapping[str, Key] = {}
    cluster: Key | None = None
    notes: tuple[str, ...] = ()
    #: The same cells before `positive` or `negative` folded several classes into one.
    unfolded: "View | None" = None
    #: Whether it has one prediction, and its cells are distinct and in (actual, predicted) order.
    is_matrix: bool = False
    #: The rows that left, by group.
    left_by_group: Mapping[tuple[Label, ...], LeftOut] = {}
    #: For each prediction key, the rows of each label that is no actual label and is not declared.
    unknown_by_model: Mapping[str, Mapping[Label, int]] = {}
    #: For each prediction key of free text, its commonest answers.
    raw_answers: Mapping[str, Sequence[RawAnswer]] = {}
    #: Why figures that compare one class's score across rows, such as its AUC, must wait.
    unsettled: str | None = None
    #: Further keys by their names, such as "time", with their labels as they came.
    details: Mapping[str, Key] = {}

    @property
    def unknown_answers(self) -> tuple[tuple[Label, int], ...]:
        """Each unknown answer with its rows, commonest first. Several models' rows are summed."""
        rows: Counter[Label] = Counter()
        for answers in self.unknown_by_model.values():
            rows.update(answers)
        return tuple(sorted(rows.items(), key=lambda pair: (-pair[1], str(pair[0]))))

    @property
    def no_answer_labels(self) -> tuple[Label, ...]:
        """What the no-answer column holds: unknown answers, then None for any other rows."""
        named = self.unknown_answers if self.tally.declared.unknown == "wrong" else ()
        rows = sum(
            int(self.measures.rows[codes == self.size].sum()) for codes in self.predicted.values()
        )
        labels = tuple(label for label, _ in named)
        return (*labels, None) if rows > sum(count for _, count in named) else labels

    @property
    def has_stretches(self) -> bool:
        """Whether its clusters are stretches of time, and not the user's own."""
        return bool(self.cluster) and "time" in self.details and CLUSTER not in self.tally.keys

    def clustered_by(self, cluster: Key | None) -> "View":
        """The same cells with other clusters, or none."""
        fine = self.unfolded and self.unfolded._replace(cluster=cluster)
        return self._replace(cluster=cluster, unfolded=fine)

    def without_stretches(self) -> "View":
        """With no clusters but the user's own."""
        return self.clustered_by(None) if self.has_stretches else self

    @property
    def n(self) -> int:
        """The number of rows."""
        return int(self.measures.rows.sum())

    @property
    def size(self) -> int:
        """The number of classes."""
        return len(self.classes.labels)

    def take(self, cells: Array | slice) -> "View":
        """Some of the cells, on the same classes."""
        return self._replace(
            actual=self.actual[cells],
            predicted={name: codes[cells] for name, codes in self.predicted.items()},
            measures=self.measures.take(cells),
            scores={name: score[cells] for name, score in self.scores.items()},
            groups={
                name: key._replace(codes=key.codes[cells]) for name, key in self.groups.items()
            },
            cluster=self.cluster and Key(self.cluster.labels, self.cluster.codes[cells]),
            unfolded=self.unfolded and self.unfolded.take(cells),
            details={name: Key(key.labels, key.codes[cells]) for name, key in self.details.items()},
        )

    def summed(self, models: Sequence[str], *, clusters: bool = False) -> "View":
        """Keyed by actual and these predictions alone, with the cluster first if it is kept."""
        cluster = self.cluster if clusters else None
        columns = [self.actual, *(self.predicted[name] for name in models)]
        sizes = [self.size + 1] * len(columns)
        if cluster:
            columns, sizes = [cluster.codes, *columns], [len(cluster.labels), *sizes]
        cell, holders = distinct(*combine(columns, sizes))
        return View(
            self.classes,
            self.actual[holders].astype(np.intp),
            {name: self.predicted[name][holders].astype(np.intp) for name in models},
            self.measures.summed(cell, len(holders)),
            self.tally,
            self.left_out,
            cluster=cluster and cluster.take(holders),
            notes=self.notes,
            is_matrix=len(models) == 1 and not cluster,
            unknown_by_model={
                name: answers for name, answers in self.unknown_by_model.items() if name in models
            },
        )

    def matrix(self) -> "View":
        """One cell for each (actual, predicted) pair that occurs, in that order."""
        return self if self.is_matrix else self.without_scores().summed([PREDICTED])

    def without_scores(self) -> "View":
        """With neighbouring cells that differ only in score made one. Sorted scores leave few."""
        if not self.scores:
            return self
        starts = np.zeros(len(self.actual), bool)
        for part in filter(None, (self, self.unfolded)):
            keys = [*part.groups.values(), *part.details.values(), *filter(None, [part.cluster])]
            for codes in (part.actual, *part.predicted.values(), *(key.codes for key in keys)):
                starts |= run_starts(codes)
        indices = starts.nonzero()[0]
        measures = Measures._make(
            None if part is None else np.add.reduceat(part, indices) for part in self.measures
        )

        def runs(part: View) -> View:
            return part._replace(scores={}, unfolded=None).take(indices)._replace(measures=measures)

        return runs(self)._replace(unfolded=self.unfolded and runs(self.unfolded))

    def model_keys(self) -> list[str]:
        """The key of each model, whether it has predictions or a score."""
        return list(dict.fromkeys([*self.predicted, *self.scores]))

    def model(self, name: str) -> "View":
        """One of several models, as if it were the only one."""
        declared = self.tally.declared
        lower = (SCORE,) if name in declared.lower_is_positive else ()
        declared = declared._replace(
            lower_is_positive=lower,
            threshold=declared.threshold_of(name_of(name)),
            own_thresholds=(),
        )
        boxes = self.tally.boxes and self.tally.boxes.of_model(name)
        return self._replace(
            predicted={PREDICTED: self.predicted[name]} if name in self.predicted else {},
            scores={SCORE: self.scores[name]} if name in self.scores else {},
            tally=self.tally._replace(declared=declared, boxes=boxes),
            unfolded=self.unfolded and self.unfolded.model(name),
            is_matrix=False,
            unknown_by_model={PREDICTED: self.unknown_by_model.get(name, {})},
            raw_answers={},
            # A detail of one model has that model's key after its name.
            details={own.removesuffix(f" {name}"): key for own, key in self.details.items()},
        )

    def own_rows(self) -> "View":
        """One model's view without the spans or boxes that only another model found."""
        if not self.classes.has_nothing:
            return self
        nothing = self.classes.uncounted
        return self.take((self.actual != nothing) | (self.predicted[PREDICTED] != nothing))

    def cut(self, threshold: float, own: tuple[tuple[str, float], ...] = ()) -> "View":
        """With each score's prediction at a threshold, or at its own, in the place of any other."""
        positive = self.classes.need_positive("A threshold")
        declared = self.tally.declared._replace(threshold=threshold, own_thresholds=own)
        names = [name_of(key) for key in self.scores if is_model(key)]
        if own and set(names) != set(dict(own)):
            raise InputError(
                f"There are thresholds for {listed(dict(own))}, and "
                + (f"the scores are {listed(names)}." if names else "only one score."),
                "Give one threshold with no name, or one for each score that is compared.",
            )
        for cut in dict(own).values() or [threshold]:
            if declared.grid and cut not in declared.grid:
                nearest = min(declared.grid, key=lambda point: abs(point - cut))
                raise InputError(
                    f"The scores were counted on a grid, and {cut!r} is not on it.",
                    f"The nearest threshold with exact counts is {nearest!r}.",
                )
        predicted = {}
        for name, score in self.scores.items():
            cut = dict(own).get(name_of(name), threshold)
            lower = name in declared.lower_is_positive
            flagged = score <= cut if lower else score >= cut
            codes = (flagged if positive else ~flagged).astype(np.int8)
            if declared.missing == "wrong":
                codes[np.isnan(score)] = 2
            predicted[PREDICTED if name == SCORE else name] = codes
        return self._replace(
            predicted=predicted,
            tally=self.tally._replace(declared=declared),
            unfolded=self.unfolded and self.unfolded._replace(predicted={}),
            is_matrix=False,
            unknown_by_model={},
        )

    def group_codes(self) -> tuple[list[tuple[Label, ...]], Codes]:
        """The crossed groups that occur, in order, and each cell's index among them."""
        keys = list(self.groups.values())
        codes, holders = distinct(
            *combine([key.codes for key in keys], [len(key.labels) for key in keys])
        )
        columns = [map(key.labels.__getitem__, key.codes[holders].tolist()) for key in keys]
        return list(zip(*columns, strict=True)), codes

    def by_group(self) -> Iterator[tuple[tuple[Label, ...], "View"]]:
        """Each crossed group with the view of its rows, on the classes of the whole."""
        groups, codes = self.group_codes()
        ungrouped = self._replace(groups={}, left_by_group={}, unknown_by_model={}, raw_answers={})
        ordered = ungrouped.take(sorting_order(codes, len(groups)))
        ends = np.bincount(codes, minlength=len(groups)).cumsum().tolist()
        tallies: Iterator[Tally] = repeat(self.tally)
        if self.tally.boxes:
            from unconfuse.tally.boxes import group_tallies

            tallies = group_tallies(self.tally, list(self.groups), groups)
        for group, start, end, tally in zip(groups, [0, *ends], ends, tallies, strict=False):
            part = ordered.take(slice(start, end))._replace(tally=tally)
            yield group, part._replace(left_out=self.left_by_group.get(group, LeftOut()), notes=())

    def present(self) -> Bools:
        """Which classes have rows on either side."""
        present = np.zeros(self.size + 1, bool)
        present[self.actual] = True
        for codes in self.predicted.values():
            present[codes] = True
        return present[:-1]

    def says_the_same_as(self, other: "View") -> bool:
        """Whether both hold the same classes and cells, in whatever order the cells lie."""

        def outline(view: View) -> tuple[object, ...]:
            classes = view.classes
            parts = list(view.predicted), list(view.scores), list(view.groups), list(view.details)
            return classes.labels, classes.positive, classes.aside, view.left_out, parts

        if outline(self) != outline(other) or self.n != other.n:
            return False
        mine, theirs = self._sorted_cells(), other._sorted_cells()
        return len(mine) == len(theirs) and all(
            np.array_equal(one, same, equal_nan=one.dtype.kind == "f")
            for one, same in zip(mine, theirs, strict=True)
        )

    def _sorted_cells(self) -> list[Array]:
        keys = [*self.groups.values(), *self.details.values(), *filter(None, [self.cluster])]
        columns: list[Array] = [self.actual, *self.predicted.values()]
        columns += [np.array(list(map(str, key.labels)))[key.codes] for key in keys]
        columns += [part for score in self.scores.values() for part in np.atleast_2d(score.T)]
        order = np.lexsort(columns)
        starts = np.logical_or.reduce([run_starts(column[order]) for column in columns])
        measures = self.measures.take(order).summed(starts.cumsum() - 1, int(starts.sum()))
        # Sums of weights differ in their last digits with the order of the rows.
        weights = [] if measures.weight is None else [measures.weight.astype(np.float32)]
        return [*(column[order[starts]] for column in columns), measures.rows, *weights]
