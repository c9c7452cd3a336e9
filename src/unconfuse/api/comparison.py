"""Several models that answered the same rows."""

from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any, NamedTuple

from unconfuse.api.figures import asked
from unconfuse.api.keywords import Column
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.results import Result
from unconfuse.counting.objects import column_names
from unconfuse.errors import InputError, counted, listed, quoted
from unconfuse.metrics.query import Average, Query
from unconfuse.metrics.registry import SCORE_FIGURES
from unconfuse.tally.labels import Label
from unconfuse.tally.table import Tally, model_key, name_of

if TYPE_CHECKING:
    from unconfuse.api.sweeps import Sweep
    from unconfuse.render.formats import AnySummary
    from unconfuse.summary.settings import Settings

MAX_MODELS = 50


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


def model_columns(given: Any) -> dict[str, Column]:
    """Each model's column by its key in a tally, from a mapping, a frame or a list of names."""
    if hasattr(given, "columns"):
        given = {name: given[name] for name in column_names(given)}
    if not isinstance(given, Mapping):
        if isinstance(given, str) or not all(isinstance(name, str) for name in given):
            raise InputError("The models have no names.", "Pass {'old': a, 'new': b}.")
        given = {name: name for name in given}
    models = {model_key(name): column for name, column in given.items()}
    _refuse_number(len(models))
    return models


def _refuse_number(models: int) -> None:
    if not 2 <= models <= MAX_MODELS:
        raise InputError(
            f"{counted(models, 'model')} cannot be compared.", f"Pass from 2 to {MAX_MODELS}."
        )


class Comparison(Result):
    """The joint counts of the models' answers, which keep the pairing that two matrices lose."""

    __slots__ = ()
    _kind = "comparison"

    def __init__(self, tally: Tally) -> None:
        super().__init__(tally)
        _refuse_number(len(self.names))
        if tally.scores:
            self._view.classes.need_positive("A score")

    @property
    def names(self) -> list[str]:
        """The models' names, in the order in which they were given."""
        return [name_of(key) for key in self._view.model_keys()]

    @property
    def models(self) -> "dict[str, ConfusionMatrix | Sweep]":
        """Each model's own `ConfusionMatrix`, or its `Sweep` where there are only scores."""
        from unconfuse.api.sweeps import Sweep

        view = self._view._replace(groups={})
        kind = ConfusionMatrix if view.predicted else Sweep
        return {name: kind._of_view(view.model(model_key(name))) for name in self.names}

    def difference(
        self,
        name: str = "accuracy",
        label: Label = None,
        average: Average | None = None,
        *,
        a: str | None = None,
        b: str | None = None,
        level: float = 0.95,
        **parameters: Any,
    ) -> Change:
        """Model `b`'s figure minus model `a`'s, with a paired interval and a p value.

        Args:
            name: The metric, by its name or an alias.
            label: The class whose metric it is, if that is not the positive class.
            average: "macro", "weighted" or "micro", in the place of one class.
            a: The earlier model. By default it is the first that is not `b`.
            b: The later model. By default it is the last that is not `a`.
            level: The confidence level of the interval.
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
        return self._changes([pair], name, label, average, level, parameters)[pair]

    def differences(
        self,
        name: str = "accuracy",
        label: Label = None,
        average: Average | None = None,
        *,
        level: float = 0.95,
        **parameters: Any,
    ) -> dict[tuple[str, str], Change]:
        """`b` minus `a` for every pair `(a, b)` of an earlier and a later model."""
        pairs = list(combinations(self.names, 2))
        return self._changes(pairs, name, label, average, level, parameters)

    def _changes(
        self,
        pairs: list[tuple[str, str]],
        name: str,
        label: Label,
        average: Average | None,
        level: float,
        parameters: Mapping[str, Any],
    ) -> dict[tuple[str, str], Change]:
        from unconfuse.inference.estimate import confidence
        from unconfuse.inference.paired import holm
        from unconfuse.summary.comparing import differences_in

        view, figure = self._view, SCORE_FIGURES.get(name.casefold())
        if figure and (label is not None or average or parameters):
            raise InputError(f"{name} takes no label, average or other keyword.", "Leave it out.")
        subject: Query | str
        view, subject = (view, figure) if figure else asked(view, name, label, average, parameters)
        keys = [(model_key(a), model_key(b)) for a, b in pairs]
        found = differences_in(view, keys, subject, confidence(level))
        adjusted = holm([one.p for one in found])
        return {
            pair: Change(*estimate[:3], p, p_adjusted, estimate.method, estimate.reason)
            for pair, (estimate, p, _), p_adjusted in zip(pairs, found, adjusted, strict=True)
        }

    def _summarise(self, settings: "Settings") -> "AnySummary":
        from unconfuse.summary.comparing import summarise_comparison

        return summarise_comparison(self._view, settings)
