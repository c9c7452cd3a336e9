"""Rows that each have a set of labels."""

from typing import Any, NamedTuple, Self

from unconfuse.analysis.multilabel import SetAnalysis
from unconfuse.analysis.settings import Settings
from unconfuse.api.results import Result
from unconfuse.metrics.query import Average, class_query
from unconfuse.options import RANK, SETS
from unconfuse.output import PathLike
from unconfuse.tally.labels import Label
from unconfuse.tally.multilabel import SetTallies, merge_sets, view_sets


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


class Multilabel(Result):
    """Each label's two-by-two table, how each row went, and which errors go together.

    A metric is one `label`'s, or an `average`: "micro", "macro", "weighted" or "samples".
    """

    __slots__ = ("_sets", "_tallies")
    _kind = "multilabel"
    _scope = SETS

    def __init__(self, tallies: SetTallies) -> None:
        self._tallies, self._sets = tallies, view_sets(tallies)
        self._tally, self._view = tallies.labels, self._sets.rows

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
        return TwoByTwo(*self._sets.by_label.mass[:4, self._sets.classes.place(label)].tolist())

    def top_confusions(self, n: int = 10) -> list[Swapped]:
        """The missed and spurious labels that most often share a row, with those rows' count."""
        labels, top = self.labels, self._sets.top_pairs(RANK.parse("n", n))
        pairs = zip(*(part.tolist() for part in top[:3]), strict=True)
        return [Swapped(labels[missed], labels[spurious], rows) for missed, spurious, rows in pairs]

    def save(self, path: PathLike) -> None:
        """Writes all the counts, for `uc.load` or for pooling with other results."""
        from unconfuse.tally.saved import save_result

        save_result(path, self._kind, self._tallies._asdict())

    def _analysed(self, settings: Settings) -> SetAnalysis:
        return SetAnalysis(self._sets, settings)

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Multilabel):
            return NotImplemented
        return type(self)(merge_sets([self._tallies, other._tallies]))

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same labels, in the same order, and the same counts."""
        if not isinstance(other, Multilabel):
            return NotImplemented
        return self._sets.says_the_same_as(other._sets)

    __hash__ = Result.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tallies,)

    def __repr__(self) -> str:
        return f"<Multilabel: {self.n:,} rows, {self._view.size:,} labels>"
