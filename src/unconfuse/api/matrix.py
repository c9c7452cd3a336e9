"""The confusion matrix, and its projection to another prevalence."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.cells import Cells
from unconfuse.api.keywords import (
    Labels,
    Missing,
    Normalize,
    Order,
    RowsHold,
    Texts,
    Unknown,
    takes_options,
)
from unconfuse.api.results import Result
from unconfuse.api.sources import declared_by
from unconfuse.errors import InputError, counted, option
from unconfuse.intervals.estimate import Estimate
from unconfuse.metrics.query import Average, Query, class_query
from unconfuse.option_kinds import RANK
from unconfuse.options import checked, given
from unconfuse.tally.arrays import Array
from unconfuse.tally.declared import declare
from unconfuse.tally.labels import Label
from unconfuse.tally.reshaping import relabelled, with_sides
from unconfuse.tally.tally import ACTUAL, PREDICTED, Tally

if TYPE_CHECKING:
    import pandas
    import polars

#: The most classes of a dense array: 8 GB.
MAX_DENSE_CLASSES = 32_000


class MatrixMetrics(Result):
    """A class metric is the positive class's, unless `label` or `average` says otherwise.

    0/0 is NaN, and `interval(...).reason` says why.
    """

    __slots__ = ()

    def accuracy(self) -> float:
        """The share of rows that is answered rightly."""
        return self.metric("accuracy")

    def error_rate(self) -> float:
        """The share of rows that is not answered rightly."""
        return self.metric("error_rate")

    def balanced_accuracy(self) -> float:
        """The mean of the classes' recalls."""
        return self.metric("balanced_accuracy")

    def mcc(self) -> float:
        """Matthews' correlation between the actual and the predicted classes, from -1 to 1."""
        return self.metric("mcc")

    def kappa(self) -> float:
        """Cohen's kappa: how far the agreement goes beyond chance, up to 1."""
        return self.metric("kappa")

    def precision(self, label: Label = None, average: Average | None = None) -> float:
        """The share of positive answers that is right, also called PPV: TP / (TP + FP)."""
        return self.metric("precision", label, average)

    def recall(self, label: Label = None, average: Average | None = None) -> float:
        """The share of positive cases that is found, also called sensitivity: TP / (TP + FN)."""
        return self.metric("recall", label, average)

    def f1(self, label: Label = None, average: Average | None = None) -> float:
        """The harmonic mean of precision and recall."""
        return self.metric("f1", label, average)

    def fbeta(self, beta: float, label: Label = None, average: Average | None = None) -> float:
        """The harmonic mean in which recall matters `beta` times as much as precision."""
        return self.metric("fbeta", label, average, beta=beta)

    def specificity(self, label: Label = None, average: Average | None = None) -> float:
        """The share of negative cases that is answered as negative: TN / (TN + FP)."""
        return self.metric("specificity", label, average)

    def npv(self, label: Label = None, average: Average | None = None) -> float:
        """The share of negative answers that is right: TN / (TN + FN)."""
        return self.metric("npv", label, average)

    def fpr(self, label: Label = None, average: Average | None = None) -> float:
        """The share of negative cases that is flagged, the Type I error rate: FP / (FP + TN)."""
        return self.metric("fpr", label, average)

    def fnr(self, label: Label = None, average: Average | None = None) -> float:
        """The share of positive cases that is missed, the Type II error rate: FN / (FN + TP)."""
        return self.metric("fnr", label, average)


class Confused(NamedTuple):
    """A cell off the diagonal, with its number of rows."""

    actual: Label
    #: None for no answer.
    predicted: Label
    count: int  # type: ignore[assignment]


class ConfusionMatrix(MatrixMetrics):
    """Actual classes on the rows and predicted ones on the columns. It is sparse, and adds."""

    __slots__ = ()
    _kind = "matrix"

    @staticmethod
    @takes_options()
    def from_counts(
        *,
        tp: int,
        fn: int,
        fp: int,
        tn: int | None = None,
        labels: Order = None,
        names: Mapping[Any, str] | None = None,
        relabel: Mapping[Any, Label] | None = None,
        positive: Labels = None,
        negative: Labels = None,
        ignore: Labels = None,
        background: Labels = None,
        missing: Missing = None,
        unknown: Unknown = None,
    ) -> "ConfusionMatrix":
        """The matrix of four counts.

        Args:
            tp: True positives.
            fn: False negatives: misses, Type II errors.
            fp: False positives: false alarms, Type I errors.
            tn: True negatives. Without them, the figures that need them are undefined.
            positive: The label of the positive class, if it is not 1.
            negative: The label of the negative class, if it is not 0.

        Example:
            >>> import unconfuse as uc
            >>> uc.ConfusionMatrix.from_counts(tp=90, fn=10, fp=30, tn=870).precision()
            0.75
        """
        from unconfuse.count.tables.squares import count_outcomes

        return ConfusionMatrix(count_outcomes(tp, fn, fp, tn, declared_by(given(locals()))))

    @staticmethod
    @takes_options()
    def from_table(
        table: Any,
        rows: RowsHold = None,
        *,
        counts: bool = False,
        labels: Order = None,
        names: Mapping[Any, str] | None = None,
        relabel: Mapping[Any, Label] | None = None,
        positive: Labels = None,
        negative: Labels = None,
        ignore: Labels = None,
        background: Labels = None,
        missing: Missing = None,
        unknown: Unknown = None,
        na: Texts = None,
        no_na: bool = False,
        merge_lookalikes: bool = False,
        exact_labels: bool = False,
    ) -> "ConfusionMatrix":
        """The matrix of a square of counts.

        Args:
            table: Nested lists, an array, or a frame whose headings are the classes.
            rows: "actual" or "predicted": what the table's rows stand for. It is required.
            counts: Say that the table holds counts, though each row adds up to about 100.
            labels: The classes of the rows and columns, for a table that has no headings.

        Example:
            >>> import unconfuse as uc
            >>> cm = uc.ConfusionMatrix.from_table([[8, 2], [1, 9]], "actual", labels=["a", "b"])
            >>> cm.recall("a")
            0.8
        """
        from unconfuse.count.tables.squares import count_table

        return ConfusionMatrix(
            count_table(table, rows, declared_by(given(locals())), counts=counts)
        )

    def _cell(self, name: str) -> float:
        positive = self._view.classes.need_positive(name.upper())
        cell: float = getattr(self._asking().counts, name)[positive].item()
        return np.nan if name == "tn" and self._view.classes.uncounted is not None else cell

    @property
    def tp(self) -> float:
        """Positive cases that were found. Like the other three, an int unless weighted."""
        return self._cell("tp")

    @property
    def fn(self) -> float:
        """Misses: Type II errors."""
        return self._cell("fn")

    @property
    def fp(self) -> float:
        """False alarms: Type I errors."""
        return self._cell("fp")

    @property
    def tn(self) -> float:
        """Negative cases that were answered as negative."""
        return self._cell("tn")

    @property
    def errors(self) -> int:
        """The rows with a wrong answer, whatever their weights."""
        view = self._view
        return int(view.measures.rows[view.actual != view.predicted[PREDICTED]].sum())

    def count(self, actual: Label = None, predicted: Label = None) -> int:
        """The rows of one cell or, given one label, of a whole row or column."""
        view = self._view.matrix()
        chosen = np.ones(len(view.actual), bool)
        for label, codes in ((actual, view.actual), (predicted, view.predicted[PREDICTED])):
            if label is not None:
                chosen &= codes == view.classes.index_of(label)
        return int(view.measures.rows[chosen].sum())

    def per_class(self, name: str, **parameters: Any) -> dict[Label, float]:
        """A metric for each class against the rest."""
        analysis, metric = self._asking(), Query.parse(name).metric
        if not metric.is_of_matrix and analysis.is_by_class(metric):
            return {label: self.metric(name, label=label, **parameters) for label in self.labels}
        values = analysis.class_values(class_query(name, parameters))
        return dict(zip(self.labels, values.tolist(), strict=False))

    def top_confusions(self, n: int = 10) -> list[Confused]:
        """The largest cells off the diagonal, as (actual, predicted, count)."""
        labels = (*self.labels, None, None)
        top = Cells.of(self._view).confusions(RANK.parse("n", n))
        cells = zip(*(part.tolist() for part in top[:3]), strict=True)
        return [Confused(labels[actual], labels[answer], rows) for actual, answer, rows in cells]

    def to_numpy(self, normalize: Normalize = None) -> Array:
        """A dense array of counts or weights, or of shares of each actual or predicted class or
        of all. Under `missing="wrong"`, rows with no answer lie in one more column. True
        negatives that were not counted are NaN, and so are the shares that need them."""
        table = self._asking().table
        if table.size > MAX_DENSE_CLASSES:
            raise InputError(
                f"A dense array of {counted(table.size, 'class', 'classes')} is past the limit of "
                f"{MAX_DENSE_CLASSES:,}.",
                "Use top_confusions(), per_class() or report().to_dict()['cells'].",
            )
        return table.dense(normalize)

    def to_pandas(self, normalize: Normalize = None) -> "pandas.DataFrame":
        """A frame whose index is named actual and whose columns are named predicted."""
        import pandas

        grid, rows, columns = self._headed(normalize)
        return pandas.DataFrame(
            grid, pandas.Index(rows, name=ACTUAL), pandas.Index(columns, name=PREDICTED)
        )

    def to_polars(self, normalize: Normalize = None) -> "polars.DataFrame":
        """A frame with a column `actual`, then a column `predicted X` for each class X."""
        import polars

        grid, rows, headings = self._headed(normalize)
        columns = {f"{PREDICTED} {one}": grid[:, index] for index, one in enumerate(headings)}
        return polars.DataFrame({ACTUAL: rows, **columns}, strict=False)

    def _headed(self, normalize: Normalize) -> tuple[Array, list[Label], list[Label]]:
        grid, classes = self.to_numpy(normalize), self._asking().classes
        real = [classes.names.get(label, label) for label in self.labels]
        rows, columns = (
            [*real, *map(title, range(len(real), size))]
            for title, size in zip((classes.title, classes.answer_title), grid.shape, strict=True)
        )
        return grid, rows, columns

    def relabel(self, mapping: Mapping[Any, Label]) -> "ConfusionMatrix":
        """With labels replaced in both columns. Classes that get one label become one."""
        return ConfusionMatrix(relabelled(self._view, declare(relabel=mapping)))

    def binary(self, positive: Labels = None, negative: Labels = None) -> "ConfusionMatrix":
        """Two classes: those named, and all the others."""
        sides = declare(positive=positive, negative=negative)
        if not (sides.positive or sides.negative):
            raise InputError(
                "No side is named.", f"Pass {option('positive')} or {option('negative')}."
            )
        return ConfusionMatrix(with_sides(self._view, sides))

    def true_rate(self, *, flagged: int, of: int, level: float = 0.95) -> Estimate:
        """The true share of positives among unlabelled cases, corrected for this model's errors.

        Args:
            flagged: How many of the unlabelled cases the model calls positive.
            of: How many there are.
            level: The confidence level of the interval, which allows for both samples.

        Example:
            >>> import unconfuse as uc
            >>> judge = uc.ConfusionMatrix.from_counts(tp=90, fn=10, fp=30, tn=70)
            >>> round(judge.true_rate(flagged=1200, of=2000).value, 6)
            0.5
        """
        from unconfuse.sections.true_rate import TrueRate

        return TrueRate(self._asking(flagged=(flagged, of), level=level)).estimate

    def at_prevalence(self, prevalence: float, volume: float | str | None = None) -> "Projection":
        """The matrix with the same recall and specificity in a population of another make-up.

        Args:
            prevalence: The share of the real cases that is positive.
            volume: How many real cases there are, such as 1000000 or "1M connections".

        Example:
            >>> import unconfuse as uc
            >>> screen = uc.ConfusionMatrix.from_counts(tp=90, fn=10, fp=10, tn=90)
            >>> round(screen.at_prevalence(0.1).precision(), 6)
            0.5
        """
        return Projection(self._tally, prevalence, volume)


class Projection(MatrixMetrics):
    """What `cm.at_prevalence` gives. Its intervals still rest on the rows that were counted."""

    __slots__ = ("_prevalence", "_volume")
    _kind = "projection"

    def __init__(self, tally: Tally, prevalence: float, volume: float | str | None = None) -> None:
        super().__init__(tally)
        self._view.classes.need_positive("A prevalence")
        checked({"prevalence": prevalence, "volume": volume})
        self._prevalence = float(prevalence)
        self._volume = None if volume is None else str(volume)

    @property
    def prevalence(self) -> float:
        """The share of the population that is positive."""
        return self._prevalence

    def _asking(self, **options: Any) -> Analysis:
        return super()._asking(**self._defaults(), **options)

    def _defaults(self) -> dict[str, Any]:
        return {"prevalence": self._prevalence, "volume": self._volume}

    def __add__(self, other: Self) -> Self:
        raise InputError("A projection is read-only.", "Add the matrices, then project their sum.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally, self._prevalence, self._volume)
