"""Several models that answered the same rows."""

from collections.abc import Callable, Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.figures import named_estimate, named_value
from unconfuse.api.keywords import ColumnLike, MethodName
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.results import Result
from unconfuse.count.arrays.objects import column_names
from unconfuse.errors import InputError, listed, quoted
from unconfuse.intervals.estimate import Estimate
from unconfuse.metrics.query import Average, FigureName
from unconfuse.tally.labels import Label
from unconfuse.tally.models import refuse_number_of_models
from unconfuse.tally.tally import Tally, model_key, name_of

if TYPE_CHECKING:
    from unconfuse.api.sweeps import Sweep

Answer = TypeVar("Answer")


class Change(NamedTuple):
    """Model `b`'s figure minus model `a`'s."""

    value: float
    low: float
    high: float
    p: float
    #: Allowing for all the pairs that were asked for together (Holm).
    p_adjusted: float
    method: str | None
    reason: str | None


def model_columns(given: Any) -> dict[str, ColumnLike]:
    """Each model's column by its key in a tally, from a mapping, a frame or a list of names."""
    if hasattr(given, "columns"):
        given = {name: given[name] for name in column_names(given)}
    if not isinstance(given, Mapping):
        if isinstance(given, str) or not all(isinstance(name, str) for name in given):
            raise InputError("The models have no names.", "Pass {'old': a, 'new': b}.")
        given = {name: name for name in given}
    models = {model_key(name): column for name, column in given.items()}
    refuse_number_of_models(len(models))
    return models


def _of_models(
    ask: Callable[[Analysis, FigureName], Answer], analysis: Analysis, figure: FigureName
) -> Answer | dict[str, Answer]:
    if figure.across == "diff":
        return ask(analysis, figure)
    return {name: ask(model, figure) for name, model in analysis.models.items()}


class Comparison(Result):
    """The joint counts of the models' answers, which keep the pairing that two matrices lose."""

    __slots__ = ()
    _kind = "comparison"

    def __init__(self, tally: Tally) -> None:
        super().__init__(tally)
        refuse_number_of_models(len(self.names))
        if tally.scores:
            self._view.classes.need_positive("A score")

    @property
    def names(self) -> list[str]:
        """The models' names, in the order in which they were given."""
        return [name_of(key) for key in self._view.model_keys()]

    @property
    def paired(self) -> bool:
        """Whether the models answered the same rows. If not, they are compared as two samples."""
        return True

    @property
    def models(self) -> "dict[str, ConfusionMatrix | Sweep]":
        """Each model's own `ConfusionMatrix`, or its `Sweep` where there are only scores."""
        from unconfuse.api.sweeps import Sweep

        view = self._view._replace(groups={})
        kind = ConfusionMatrix if view.predicted else Sweep
        return {name: kind._of_view(view.model(model_key(name)).own_rows()) for name in self.names}

    def metric(  # type: ignore[override]
        self, name: str, label: Label = None, average: Average | None = None, **parameters: Any
    ) -> float | dict[str, float]:
        """Each model's figure by the model's name. "diff.accuracy" is the last minus the first."""
        return _of_models(named_value, *self._asked(name, label, average, parameters))

    def interval(  # type: ignore[override]
        self,
        name: str,
        label: Label = None,
        average: Average | None = None,
        *,
        level: float = 0.95,
        method: MethodName | None = None,
        **parameters: Any,
    ) -> Estimate | dict[str, Estimate]:
        """As `metric`, with each figure's interval."""
        asked = self._asked(name, label, average, parameters, level=level, method=method)
        return _of_models(named_estimate, *asked)

    def difference(
        self,
        name: str = "accuracy",
        label: Label = None,
        average: Average | None = None,
        *,
        a: str | None = None,
        b: str | None = None,
        level: float = 0.95,
        method: MethodName | None = None,
        **parameters: Any,
    ) -> Change:
        """Model `b`'s figure minus model `a`'s, with an interval and a p value.

        Args:
            name: The metric, by its name or an alias.
            label: The class whose metric it is, if that is not the positive class.
            average: "macro", "weighted" or "micro", in the place of one class.
            a: The earlier model. By default it is the first that is not `b`.
            b: The later model. By default it is the last that is not `a`.
            level: The confidence level of the interval.
            method: The method of the interval and the test, if it is not the default.
            **parameters: The metric's own, such as `beta`.
        """
        names = self.names
        a = next(model for model in names if model != b) if a is None else a
        pair = a, next(model for model in reversed(names) if model != a) if b is None else b
        if a == b:
            raise InputError(f"a and b are both {quoted(a)}.", f"Name two of {listed(names)}.")
        for model in pair:
            if model not in names:
                raise InputError(f"There is no model {quoted(model)}.", f"Use {listed(names)}.")
        found = self._changes([pair], name, label, average, parameters, level=level, method=method)
        return found[pair]

    def differences(
        self,
        name: str = "accuracy",
        label: Label = None,
        average: Average | None = None,
        *,
        level: float = 0.95,
        method: MethodName | None = None,
        **parameters: Any,
    ) -> dict[tuple[str, str], Change]:
        """`b` minus `a` for every pair `(a, b)` of an earlier and a later model."""
        pairs = list(combinations(self.names, 2))
        return self._changes(pairs, name, label, average, parameters, level=level, method=method)

    def _changes(
        self,
        pairs: list[tuple[str, str]],
        name: str,
        label: Label,
        average: Average | None,
        parameters: Mapping[str, Any],
        **options: Any,
    ) -> dict[tuple[str, str], Change]:
        from unconfuse.analysis.comparison import adjusted

        analysis, figure = self._asked(name, label, average, dict(parameters), **options)
        figure.refuse_affixes(name, across="diff")
        [found] = analysis.differences(pairs, [analysis.ask(figure)])
        return {
            pair: Change(*estimate[:3], p, p_adjusted, estimate.method, estimate.reason)
            for pair, (estimate, p, p_adjusted) in zip(pairs, adjusted(found), strict=True)
        }
