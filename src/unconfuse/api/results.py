"""What every result can do: report, draw, add up and be saved."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

from unconfuse.api.keywords import Costs, Layout, Method, Normalize, Texts, takes_options
from unconfuse.api.pooling import pooled
from unconfuse.options import Scope, given
from unconfuse.output import PathLike
from unconfuse.tally.declared import NOTHING_DECLARED, Declared
from unconfuse.tally.labels import Label
from unconfuse.tally.reshaping import settled
from unconfuse.tally.table import Tally
from unconfuse.tally.view import View
from unconfuse.tally.viewing import view

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from unconfuse.api.reports import Report
    from unconfuse.render.formats import AnySummary
    from unconfuse.summary.settings import Settings


class Result:
    """The counts of some rows, with the options that they were counted under. It never changes."""

    __slots__ = ("_tally", "_view")
    #: What a saved file calls this kind of result.
    _kind: ClassVar[str]
    #: Which keywords of `report` apply to this kind of result.
    _scope: ClassVar[Scope] = Scope("any result")

    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._view = view(tally)

    @classmethod
    def _of_view(
        cls, part: View, declared: Declared = NOTHING_DECLARED, *, whole: bool = False
    ) -> Self:
        """A result of cells that have been cleaned already."""
        return cls(settled(part, whole=whole).declaring(declared))

    @property
    def labels(self) -> list[Label]:
        """The classes, in the order of the matrix's rows and columns."""
        return list(self._view.classes.labels)

    @property
    def positive(self) -> Label:
        """The positive class, or None if there is none."""
        classes = self._view.classes
        return None if classes.positive is None else classes.labels[classes.positive]

    @property
    def n(self) -> int:
        """The rows that were judged, whatever their weights."""
        return self._view.n

    @property
    def left_out(self) -> dict[str, int]:
        """The rows that are not in `n`, by reason."""
        return self._view.left_out._asdict()

    @takes_options()
    def report(
        self,
        *,
        metrics: Texts = None,
        level: float = 0.95,
        method: Method | None = None,
        prevalence: float | None = None,
        volume: float | str | None = None,
        cost_fn: float | None = None,
        cost_fp: float | None = None,
        costs: Costs = None,
        top_k: int | Iterable[int] | None = None,
        reference: Any = None,
        require: Texts = None,
        normalize: Normalize = None,
        layout: Layout = "actual-rows",
        top: int = 10,
    ) -> "Report":
        """Findings, metrics and intervals, to print, save or read as a dict.

        Args:
            metrics: The metrics to show: their names, "diagnostic" or "all".
            level: The confidence level of the intervals.
            prevalence: Project the figures onto a population with this share of positives.
            costs: A mapping from (actual, predicted) to a cost. With two classes, `cost_fn` and
                `cost_fp` can stand in for it.
            require: Rules such as "recall>=0.9". The report's `unmet` lists those that fail.

        Example:
            >>> import unconfuse as uc
            >>> cm = uc.ConfusionMatrix.from_counts(tp=90, fn=10, fp=30, tn=870)
            >>> len(cm.report(require=["recall>=0.8", "precision>=0.8"]).unmet)
            1
        """
        from unconfuse.api.reports import Report, settings_of

        options = given(locals())
        self._scope.refuse(options)
        settings, display = settings_of(**(self._defaults() | options))
        return Report(self._summarise(settings), display)

    @takes_options()
    def plot(
        self,
        kind: str | None = None,
        ax: "Axes | None" = None,
        *,
        metrics: Texts = None,
        level: float = 0.95,
        method: Method | None = None,
        prevalence: float | None = None,
        volume: float | str | None = None,
        cost_fn: float | None = None,
        cost_fp: float | None = None,
        costs: Costs = None,
        top_k: int | Iterable[int] | None = None,
        reference: Any = None,
        require: Texts = None,
        normalize: Normalize = None,
        layout: Layout = "actual-rows",
        top: int = 10,
    ) -> "Axes":
        """Draws a picture of the result with Matplotlib.

        Args:
            kind: Such as "matrix", "classes" or "roc". By default, the one that suits the result.
            ax: The axes to draw on. By default, those of a new figure.

        The other keywords are those of `report`.
        """
        return self.report(**given(locals())).plot(kind, ax)

    def save(self, path: PathLike) -> None:
        """Writes the whole tally, for `uc.load` or for pooling with other results."""
        from unconfuse.tally.saved import ROWS, save_result

        save_result(path, self._kind, {ROWS: self._tally}, self._saved_settings())

    def _defaults(self) -> dict[str, Any]:
        """The keywords of `report` that this result has settled."""
        return {}

    def _saved_settings(self) -> Mapping[str, Any]:
        return self._defaults()

    def _summarise(self, settings: "Settings") -> "AnySummary":
        from unconfuse.summary.building import summarise

        return summarise(self._view, settings)

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Result) or type(other) is not type(self):
            return NotImplemented
        return type(self)(pooled([self._tally, other._tally], of_score=self._kind == "sweep"))

    def __radd__(self, other: int) -> Self:
        """`sum` starts from 0."""
        return self if type(other) is int and other == 0 else NotImplemented

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same classes, in the same order, and the same cells."""
        if not isinstance(other, Result) or type(other) is not type(self):
            return NotImplemented
        return self._defaults() == other._defaults() and self._view.says_the_same_as(other._view)

    def __hash__(self) -> int:
        return hash((self._view.classes.labels, self.n))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally,)

    def __str__(self) -> str:
        return str(self.report())

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n:,} rows, {self._view.size:,} classes>"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()
