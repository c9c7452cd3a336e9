"""The one list of metrics. The command's choices, `explain` and the docs' table all read it.

@per_class("Recall", aliases=("sensitivity",), bounds=(0, 1), better="higher")
def recall(c: Outcomes) -> Share:
    '''Of the cases that are positive, what share does the model find?

    Formula: TP / (TP + FN)
    Undefined: no row is actually of this class
    '''
    return Share(c.tp, c.positives)
"""

import importlib
import re
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple, TypeVar

from unconfuse.errors import InputError, either, joined, quoted
from unconfuse.tally.arrays import Array

Formula = TypeVar("Formula", bound=Callable[..., Any])
Scope = Literal["class", "overall"]
Better = Literal["higher", "lower"] | None

INFINITY = float("inf")

# The catalogue is imported only when a name is not among the core metrics.
_MODULES = ("unconfuse.metrics.core", "unconfuse.metrics.costs", "unconfuse.metrics.catalogue")
#: Figures of a score, which no one matrix has, by their aliases.
SCORE_FIGURES = {
    "roc_auc": "roc_auc",
    "auc": "roc_auc",
    "auroc": "roc_auc",
    "average_precision": "average_precision",
    "ap": "average_precision",
    "brier": "brier",
    "brier_score": "brier",
}
_SECTION = re.compile(r"^\s*(Formula|Undefined|Misleads|Example|Source):", re.MULTILINE)


class Share(NamedTuple):
    """A proportion. Both parts are sums of cells, so intervals can count the rows behind them."""

    part: Array
    whole: Array


class Metric(NamedTuple):
    name: str
    title: str
    #: A class metric takes `Outcomes`, and an overall one takes a `Table`.
    scope: Scope
    formula: Callable[..., Array | Share]
    aliases: tuple[str, ...] = ()
    bounds: tuple[float, float] = (0, 1)
    #: None where the metric describes the data or the model without judging it.
    better: Better = "higher"
    #: Whether it stays the same when all counts are multiplied by one number.
    scale_free: bool = True
    #: Whether it depends on the order of the classes.
    ordinal: bool = False
    #: Whether it takes the mass for a number of independent rows, as a standard error does.
    needs_rows: bool = False
    #: What other tools call it, by tool.
    peers: Mapping[str, str] = {}

    @property
    def worst(self) -> float | None:
        """What an undefined class counts as in an average; None if there is no average."""
        low, high = self.bounds
        if self.scope != "class" or self.better is None or high - low == INFINITY:
            return None
        return low if self.better == "higher" else high

    @property
    def parameters(self) -> tuple[str, ...]:
        code = self.formula.__code__
        return code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]

    @property
    def notes(self) -> dict[str, str]:
        """The docstring's sections, with its opening under "Question"."""
        parts = ["Question", *_SECTION.split(self.formula.__doc__ or "")]
        return {
            key: " ".join(text.split()) for key, text in zip(parts[::2], parts[1::2], strict=True)
        }


_METRICS: dict[str, Metric] = {}
_BY_ALIAS: dict[str, Metric] = {}


def _register(scope: Scope, title: str, facts: dict[str, Any]) -> Callable[[Formula], Formula]:
    def add(formula: Formula) -> Formula:
        metric = Metric(formula.__name__, title, scope, formula, **facts)
        _METRICS[metric.name] = metric
        for alias in (metric.name, *metric.aliases):
            if _BY_ALIAS.setdefault(_canonical(alias), metric) is not metric:
                raise ValueError(f"two metrics answer to {alias!r}")
        return formula

    return add


def per_class(title: str, **facts: Any) -> Callable[[Formula], Formula]:
    """Registers a function of one class's `Outcomes`. `facts` are fields of `Metric`."""
    return _register("class", title, facts)


def overall(title: str, **facts: Any) -> Callable[[Formula], Formula]:
    """Registers a function of a whole `Table`. `facts` are fields of `Metric`."""
    return _register("overall", title, facts)


def _canonical(name: str) -> str:
    return re.sub(r"(?<=\w)[ -](?=\w)", "_", name.strip().casefold())


def all_metrics() -> list[Metric]:
    for module in _MODULES:
        importlib.import_module(module)
    return list(_METRICS.values())


def lookup(name: str) -> Metric:
    """The metric with this name or alias."""
    if name in _BY_ALIAS:
        return _BY_ALIAS[name]
    wanted = _canonical(str(name))
    for module in _MODULES:
        importlib.import_module(module)
        if wanted in _BY_ALIAS:
            return _BY_ALIAS[wanted]
    if wanted in SCORE_FIGURES:
        raise InputError(
            f"{name} belongs to scores, not to one matrix.",
            either(
                command="Name their column with --score.",
                python="Use uc.sweep; with class scores, its .sweep(label) or .report().",
            ),
        )
    from difflib import get_close_matches

    near = get_close_matches(wanted, _BY_ALIAS, n=3)
    guess = f"Did you mean {joined(near, 'or')}? " if near else ""
    raise InputError(
        f"There is no metric {quoted(name)}.", f"{guess}`unconfuse explain` lists them all."
    )
