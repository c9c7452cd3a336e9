"""The confusion matrix."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack

import numpy as np

from unconfuse.api.figures import Figures
from unconfuse.api.keywords import Column, Declarations, Labels, Options
from unconfuse.api.sources import judged
from unconfuse.errors import InputError, counted, option
from unconfuse.metrics.query import Query, check_parameters, refuse_unpriced
from unconfuse.metrics.registry import lookup
from unconfuse.metrics.table import Table
from unconfuse.tally.arrays import Array
from unconfuse.tally.declared import declare
from unconfuse.tally.labels import Label
from unconfuse.tally.reshaping import relabelled, with_sides
from unconfuse.tally.table import ACTUAL, PREDICTED
from unconfuse.tally.view import View

if TYPE_CHECKING:
    from unconfuse.api.projection import Projection
    from unconfuse.inference.estimate import Confidence, Estimate

Normalize = Literal["actual", "predicted", "all"] | None

#: The most classes of a dense array: 8 GB.
MAX_DENSE_CLASSES = 32_000


class Confused(NamedTuple):
    actual: Label
    #: None for no answer.
    predicted: Label
    count: int  # type: ignore[assignment]


def confusion_matrix(
    actual: Column, predicted: Column, **options: Unpack[Options]
) -> "ConfusionMatrix":
    """The matrix of two columns of labels, or of two named columns of `data`."""
    return judged(ConfusionMatrix, {ACTUAL: actual, PREDICTED: predicted}, {}, options)


class ConfusionMatrix(Figures):
    """Actual classes on the rows and predicted ones on the columns. It is sparse, and adds."""

    __slots__ = ("_cached_table",)
    _kind = "matrix"
    _cached_table: Table

    @staticmethod
    def from_counts(
        *, tp: int, fn: int, fp: int, tn: int, **declarations: Unpack[Declarations]
    ) -> "ConfusionMatrix":
        """The classes are 0 and 1, unless `positive=` and `negative=` name them."""
        from unconfuse.counting.tables import count_outcomes

        return ConfusionMatrix(count_outcomes(tp, fn, fp, tn, declare(**declarations)))

    @staticmethod
    def from_table(
        table: Any,
        rows: Literal["actual", "predicted"] | None = None,
        **declarations: Unpack[Declarations],
    ) -> "ConfusionMatrix":
        """A square of counts. `rows` must say which way it lies; `labels` heads it."""
        from unconfuse.counting.tables import count_table

        return ConfusionMatrix(count_table(table, rows, declare(**declarations)))

    @property
    def _table(self) -> Table:
        table: Table | None = getattr(self, "_cached_table", None)
        if table is None:
            table = self._cached_table = Table.of(self._view)
        return table

    def _value(self, view: View, query: Query) -> float:
        return float(query.on(self._table if view is self._view else Table.of(view)))

    def _estimate(self, view: View, query: Query, confidence: "Confidence") -> "Estimate":
        from unconfuse.inference.intervals import intervals

        return intervals(view.without_scores(), [query], confidence)[0]

    def _cell(self, name: str) -> float:
        positive = self._view.classes.need_positive(name.upper())
        cell: float = getattr(self._table.counts, name)[positive].item()
        return cell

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
                chosen &= codes == view.classes.place(label)
        return int(view.measures.rows[chosen].sum())

    def per_class(self, name: str, **parameters: Any) -> dict[Label, float]:
        """A metric for each class against the rest."""
        metric = lookup(name)
        refuse_unpriced(metric)
        check_parameters(metric, parameters)
        values = Query(metric, parameters=parameters).for_each_class(self._table)
        return dict(zip(self._view.classes.labels, values.tolist(), strict=True))

    def top_confusions(self, n: int = 10) -> list[Confused]:
        """The largest cells off the diagonal, as (actual, predicted, count)."""
        from unconfuse.summary.matrix import cells_of, top_confusions
        from unconfuse.summary.settings import checked_ranks

        labels = (*self._view.classes.labels, None)
        confusions = top_confusions(cells_of(self._view), *checked_ranks("n", n))
        return [Confused(labels[one.actual], labels[one.predicted], one.rows) for one in confusions]

    def to_numpy(self, normalize: Normalize = None) -> Array:
        """A dense array of counts or weights, or of shares of each actual or predicted class or
        of all. Under `missing="wrong"`, rows with no answer lie in one more column."""
        table = self._table
        if table.size > MAX_DENSE_CLASSES:
            raise InputError(
                f"A dense array of {counted(table.size, 'class', 'classes')} is past the limit of "
                f"{MAX_DENSE_CLASSES:,}.",
                "Use top_confusions(), per_class() or report().to_dict()['cells'].",
            )
        return table.dense(normalize)

    def to_pandas(self, normalize: Normalize = None) -> Any:
        """A frame whose index is named actual and whose columns are named predicted."""
        import pandas

        grid, headings = self._headed(normalize)
        return pandas.DataFrame(
            grid,
            pandas.Index(headings[: len(grid)], name=ACTUAL),
            pandas.Index(headings, name=PREDICTED),
        )

    def to_polars(self, normalize: Normalize = None) -> Any:
        """A frame with a column `actual`, then a column `predicted X` for each class X."""
        import polars

        grid, headings = self._headed(normalize)
        columns = {f"{PREDICTED} {one}": grid[:, place] for place, one in enumerate(headings)}
        return polars.DataFrame({ACTUAL: headings[: len(grid)], **columns}, strict=False)

    def _headed(self, normalize: Normalize) -> tuple[Array, list[Label]]:
        grid, classes = self.to_numpy(normalize), self._view.classes
        headings = [classes.names.get(label, label) for label in classes.labels]
        return grid, [*headings, "no answer"][: grid.shape[1]]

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

    def at_prevalence(self, prevalence: float, volume: float | str | None = None) -> "Projection":
        """The same recall and specificity, where this share of the cases is positive."""
        from unconfuse.api.projection import Projection

        return Projection(self._tally, prevalence, volume)
