"""Rows that each have a set of labels."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from unconfuse.analysis.multilabel import SetAnalysis
from unconfuse.analysis.settings import Settings
from unconfuse.api.comparison import Change, Comparison
from unconfuse.api.groups import Groups
from unconfuse.api.keywords import MethodName
from unconfuse.api.results import Result
from unconfuse.api.sources import request_of
from unconfuse.count.multilabel.columns import read_request
from unconfuse.count.multilabel.counter import SetCounter
from unconfuse.count.multilabel.sums import part_of
from unconfuse.errors import InputError
from unconfuse.metrics.query import Average, class_query
from unconfuse.option_kinds import RANK
from unconfuse.options import SETS
from unconfuse.output import PathLike
from unconfuse.tally.cases import Cases
from unconfuse.tally.labels import Label
from unconfuse.tally.multilabel import SetTallies, SetView, merge_sets
from unconfuse.tally.tally import LeftOut, is_group, is_model, model_key


class TwoByTwo(NamedTuple):
    """One label's four counts. They are ints, unless the rows are weighted."""

    tp: float
    fn: float
    fp: float
    tn: float


class Swapped(NamedTuple):
    """A label that was missed and one that was wrongly given, and the rows that have both."""

    missed: Label
    spurious: Label
    count: int  # type: ignore[assignment]


class _OfSets(Result):
    """What every result of sets of labels shares."""

    _scope = SETS

    def __init__(self, tallies: SetTallies) -> None:
        self._tallies, self._sets = tallies, SetView(tallies)
        self._tally, self._view = tallies.labels, self._sets.rows

    def save(self, path: PathLike) -> None:
        """Writes all the counts, for `uc.load` or for pooling with other results."""
        from unconfuse.tally.saved import save_result

        save_result(path, "multilabel", self._tallies.by_name())

    def _analysed(self, settings: Settings) -> SetAnalysis:
        return SetAnalysis(self._sets, settings)

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, _OfSets) or type(other) is not type(self):
            return NotImplemented
        return type(self)(merge_sets([self._tallies, other._tallies]))

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same labels, in the same order, and the same counts."""
        if not isinstance(other, _OfSets) or type(other) is not type(self):
            return NotImplemented
        return self._sets.says_the_same_as(other._sets)

    __hash__ = Result.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tallies,)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n:,} rows, {self._view.size:,} labels>"

    def _part(self, cases: Cases, left_out: LeftOut | None = None) -> "Multilabel":
        """One group's or one model's result, on the labels of the whole."""
        part = part_of(self._tallies, cases)
        labels = part.labels._replace(
            declared=part.labels.declared._replace(labels=tuple(self.labels)),
            left_out=left_out or part.labels.left_out,
        )
        return Multilabel(part._replace(labels=labels))


class Multilabel(_OfSets):
    """Each label's two-by-two table, how each row went, and which errors go together.

    A metric is one `label`'s, or an `average`: "micro", "macro", "weighted" or "samples".
    """

    _kind = "multilabel"

    def hamming_loss(self) -> float:
        """The share of all (row, label) decisions that is wrong."""
        return self.metric("hamming_loss")

    def exact_match(self) -> float:
        """The share of rows whose predicted set is the actual one."""
        return self.metric("exact_match")

    def precision(self, label: Label = None, average: Average | None = None) -> float:
        """Of the rows that are given a label, the share that has it."""
        return self.metric("precision", label, average)

    def recall(self, label: Label = None, average: Average | None = None) -> float:
        """Of the rows that have a label, the share that is given it."""
        return self.metric("recall", label, average)

    def f1(self, label: Label = None, average: Average | None = None) -> float:
        """The harmonic mean of precision and recall."""
        return self.metric("f1", label, average)

    def jaccard(self, label: Label = None, average: Average | None = None) -> float:
        """The overlap of the actual and the predicted, as a share of their union."""
        return self.metric("jaccard", label, average)

    def per_class(self, name: str, **parameters: Any) -> dict[Label, float]:
        """A metric for each label."""
        values = self._asking().class_values(class_query(name, parameters))
        return dict(zip(self.labels, values.tolist(), strict=True))

    def table(self, label: Label) -> TwoByTwo:
        """One label's (tp, fn, fp, tn)."""
        return TwoByTwo(
            *self._sets.by_label.weight_or_rows[:4, self._sets.classes.index_of(label)].tolist()
        )

    def top_confusions(self, n: int = 10) -> list[Swapped]:
        """The missed and spurious labels that most often share a row, with those rows' count."""
        labels, top = self.labels, self._sets.top_pairs(RANK.parse("n", n))
        pairs = zip(*(part.tolist() for part in top[:3]), strict=True)
        return [Swapped(labels[missed], labels[spurious], rows) for missed, spurious, rows in pairs]


class MultilabelGroups(_OfSets, Groups):
    """Maps each group to its `Multilabel`, all on the same labels."""

    _kind = "multilabel"

    def __getitem__(self, group: Label) -> Multilabel:  # type: ignore[override]
        left_out, sets = self._parts[group].left_out, self._sets
        members = (self._view.group_codes()[1] == list(self).index(group)).nonzero()[0]
        return self._part(sets.cases.without(list(self._view.groups)).take(members), left_out)

    @property
    def pooled(self) -> Multilabel:  # type: ignore[override]
        """The result of all groups' rows together."""
        return self._part(self._sets.all_cases.without(list(self._view.groups)))


class MultilabelComparison(_OfSets, Comparison):
    """Several models' sets of labels for the same rows."""

    @property
    def models(self) -> dict[str, Multilabel]:  # type: ignore[override]
        """Each model's own `Multilabel`."""
        cases = self._sets.all_cases.without(list(self._view.groups))
        return {name: self._part(cases.model(model_key(name))) for name in self.names}

    def difference(
        self,
        name: str = "exact_match",
        label: Label = None,
        average: Average | None = None,
        *,
        a: str | None = None,
        b: str | None = None,
        level: float = 0.95,
        method: MethodName | None = None,
        **parameters: Any,
    ) -> Change:
        """As `Comparison.difference`. By default it is that in the share of exact matches."""
        return super().difference(
            name, label, average, a=a, b=b, level=level, method=method, **parameters
        )

    def differences(
        self,
        name: str = "exact_match",
        label: Label = None,
        average: Average | None = None,
        *,
        level: float = 0.95,
        method: MethodName | None = None,
        **parameters: Any,
    ) -> dict[tuple[str, str], Change]:
        """As `Comparison.differences`. By default they are those in the share of exact matches."""
        return super().differences(name, label, average, level=level, method=method, **parameters)


SetResult = Multilabel | MultilabelGroups | MultilabelComparison


def result_of_sets(tallies: SetTallies) -> SetResult:
    """The kind of result that the counted columns make."""
    if any(map(is_model, tallies.keys)):
        return MultilabelComparison(tallies)
    return MultilabelGroups(tallies) if any(map(is_group, tallies.keys)) else Multilabel(tallies)


def count_multilabel(keys: dict[str, Any], options: Mapping[str, Any]) -> SetResult:
    """The result for columns that are in memory or in a lazy frame."""
    if "errors" in options:
        raise InputError("errors= writes the rows of a file.", "Pass the file's path as data=.")
    request = request_of(keys, {}, options)
    batch, origin = read_request(request, options.get("data"), options.get("label_separator"))
    return result_of_sets(SetCounter(lambda: [batch], request.declared, origin).count())
