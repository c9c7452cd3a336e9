"""What every result can do: report, draw, add up and be saved."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.figures import named_estimate, named_value
from unconfuse.analysis.settings import Settings
from unconfuse.api.keywords import CostTable, Layout, MethodName, Normalize, Texts, takes_options
from unconfuse.api.pooling import pooled
from unconfuse.errors import InputError
from unconfuse.intervals.estimate import Estimate
from unconfuse.metrics.query import Average, FigureName
from unconfuse.option_kinds import one_of
from unconfuse.options import Scope, given
from unconfuse.output import PathLike
from unconfuse.tally.declared import NOTHING_DECLARED, Declared
from unconfuse.tally.labels import Label
from unconfuse.tally.reshaping import settled
from unconfuse.tally.tally import Tally
from unconfuse.tally.view import View
from unconfuse.tally.viewing import view

if TYPE_CHECKING:
    import pandas
    import polars
    from matplotlib.axes import Axes

    from unconfuse.api.reports import Report

_USUAL = Settings()
_COSTS = ("cost_fn", "cost_fp", "costs")


class Result:
    """The counts of some rows, with the options that they were counted under. It never changes."""

    __slots__ = ("_cached_analysis", "_tally", "_view")
    _cached_analysis: Analysis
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
        classes = self._view.classes
        return list(classes.labels[: len(classes.real)])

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
        return self._view.left_out.by_reason()

    def metric(
        self, name: str, label: Label = None, average: Average | None = None, **parameters: Any
    ) -> float:
        """One figure of all the rows, by any name that `require` takes. 0/0 is NaN.

        Args:
            name: Such as "recall", "macro.f1", "recall[dog].low", "log_loss" or "gap.fpr".
                `unconfuse explain` lists the metrics.
            label: The class whose metric it is, if that is not the positive class.
            average: "macro", "weighted" or "micro", in the place of one class.
            **parameters: The metric's own, such as `beta`, or `cost_fn` and `cost_fp`.

        Example:
            >>> import unconfuse as uc
            >>> cm = uc.confusion_matrix(["cat", "cat", "dog"], ["cat", "dog", "dog"])
            >>> cm.metric("macro.recall"), cm.metric("recall[cat]"), cm.metric("ppv", "dog")
            (0.75, 0.5, 0.5)
        """
        analysis, figure = self._asked(name, label, average, parameters)
        return named_value(analysis, figure)

    def interval(
        self,
        name: str,
        label: Label = None,
        average: Average | None = None,
        *,
        level: float = 0.95,
        method: MethodName | None = None,
        **parameters: Any,
    ) -> Estimate:
        """A figure as `Estimate(value, low, high, method)`, whose `reason` explains any NaN.

        Args:
            name: As for `metric`, which also describes `label`, `average` and the parameters.
            level: The confidence level of the interval.
            method: The method of the interval, if it is not the default.

        Example:
            >>> import unconfuse as uc
            >>> found = uc.ConfusionMatrix.from_counts(tp=10, fn=0, fp=1, tn=9).interval("recall")
            >>> found.value, round(found.low, 3)
            (1.0, 0.722)
        """
        analysis, figure = self._asked(name, label, average, parameters, level=level, method=method)
        return named_estimate(analysis, figure)

    def to_flat(self, prefix: str = "", *, metrics: Texts = None) -> dict[str, float]:
        """The figures as plain numbers, under keys that MLflow, TensorBoard and W&B accept.

        A key reads `accuracy`, `macro.f1` or `recall/dog`. Those of a model start with its name,
        and those of a group with `by/` and its name. Other characters in a name become `_`.
        A figure that is undefined is NaN.

        Args:
            prefix: What every key starts with, such as "val/".
            metrics: Metrics to add to the usual ones.

        Example:
            >>> import unconfuse as uc
            >>> flat = uc.confusion_matrix(["cat", "dog"], ["cat", "cat"]).to_flat(prefix="val/")
            >>> flat["val/accuracy"], flat["val/macro.recall"], flat["val/recall/dog"]
            (0.5, 0.5, 0.0)
        """
        from unconfuse.analysis.export import flat_figures

        return {prefix + key: value for key, value in flat_figures(self._asking(metrics=metrics))}

    def class_table(
        self, metrics: Texts = None, *, library: Literal["pandas", "polars"] = "pandas"
    ) -> "pandas.DataFrame | polars.DataFrame":
        """A frame with a row for each class, and a column for each count and metric.

        Args:
            metrics: Metrics to add to the usual ones.
            library: Which kind of frame to make. That of pandas is indexed by the labels.

        Example:
            >>> import unconfuse as uc
            >>> table = uc.confusion_matrix(["cat", "dog"], ["cat", "cat"]).class_table()
            >>> float(table.loc["cat", "precision"])
            0.5
        """
        from unconfuse.analysis.export import class_columns

        columns = class_columns(self._asking(metrics=metrics))
        if one_of("pandas", "polars").parse("library", library) == "polars":
            import polars

            return polars.DataFrame(columns, strict=False)
        import pandas

        return pandas.DataFrame(columns).set_index(
            [key for key in ("model", "label") if key in columns]
        )

    @takes_options()
    def report(
        self,
        *,
        metrics: Texts = None,
        level: float = 0.95,
        method: MethodName | None = None,
        prevalence: float | None = None,
        volume: float | str | None = None,
        cost_fn: float | None = None,
        cost_fp: float | None = None,
        costs: CostTable = None,
        flagged: str | tuple[int, int] | None = None,
        top_k: int | Iterable[int] | None = None,
        reference: Any = None,
        require: Texts = None,
        normalize: Normalize = None,
        layout: Layout = "actual-rows",
        methods: bool = False,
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
        from unconfuse.api.reports import Report

        options = given(locals())
        self._scope.refuse(options)
        return Report(self._analysed(Settings.of(self._defaults() | options)))

    @takes_options()
    def plot(
        self,
        kind: str | None = None,
        ax: "Axes | None" = None,
        *,
        metrics: Texts = None,
        level: float = 0.95,
        method: MethodName | None = None,
        prevalence: float | None = None,
        volume: float | str | None = None,
        cost_fn: float | None = None,
        cost_fp: float | None = None,
        costs: CostTable = None,
        flagged: str | tuple[int, int] | None = None,
        top_k: int | Iterable[int] | None = None,
        reference: Any = None,
        require: Texts = None,
        normalize: Normalize = None,
        layout: Layout = "actual-rows",
        methods: bool = False,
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

    def _analysed(self, settings: Settings) -> Analysis:
        if self._tally.boxes:
            from unconfuse.analysis.boxes import BoxAnalysis

            return BoxAnalysis(self._view, settings)
        return Analysis(self._view, settings)

    def _asking(self, **options: Any) -> Analysis:
        """The analysis that answers `metric` and its like, under some keywords of `report`."""
        if options:
            return self._analysed(Settings.of(options))
        if not hasattr(self, "_cached_analysis"):
            self._cached_analysis = self._analysed(_USUAL)
        return self._cached_analysis

    def _asked(
        self,
        name: str,
        label: Label,
        average: str | None,
        parameters: dict[str, Any],
        **options: Any,
    ) -> tuple[Analysis, FigureName]:
        """The figure that a call means, and the analysis to ask for it."""
        if not isinstance(name, str):
            raise InputError("A figure is asked for by its name.", "Pass one such as 'macro.f1'.")
        figure = FigureName.parse(name)
        if figure.query.metric.needs_costs:
            options |= {key: parameters.pop(key) for key in _COSTS if key in parameters}
        if parameters or average or label is not None:
            figure = figure.refined(label, average, parameters)
        return self._asking(**given(options)) if options else self._asking(), figure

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
        return f"<{type(self).__name__}: {self.n:,} rows, {len(self._view.classes.real):,} classes>"

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()
