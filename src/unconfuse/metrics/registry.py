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

from unconfuse.errors import InputError, joined, quoted
from unconfuse.tally.arrays import Array

Formula = TypeVar("Formula", bound=Callable[..., Any])
#: What a formula takes: one class's `Outcomes`, a `SparseTable`, one score's `Scores`, the view
#: of a score for each class, the `Outcomes` of each row's set of labels, or a detector's boxes.
MetricScope = Literal["class", "overall", "score", "class_scores", "sets", "boxes"]
Better = Literal["higher", "lower"] | None

INFINITY = float("inf")
#: Why a standard error, a p value or a number of rows has no interval.
OF_THE_SAMPLE = "it describes this sample, and estimates nothing"

# A module is imported only when a name is not among those before it.
_MODULES = ("core", "scores", "low_fpr", "multilabel", "boxes", "catalogue")
_SECTION = re.compile(r"^\s*(Formula|Undefined|Misleads|Example|Source):", re.MULTILINE)


class Share(NamedTuple):
    """A proportion. Both parts are sums of cells, so intervals can count the rows behind them."""

    part: Array
    whole: Array


class Ratio(NamedTuple):
    """The two-by-two table of a ratio. A row with no answer is in neither predicted column."""

    #: From `Outcomes`: the hits and the rest of the numerator's rate, then of the denominator's.
    counts: Callable[[Any], tuple[Array, ...]]
    of_odds: bool = False


class Metric(NamedTuple):
    name: str
    title: str
    scope: MetricScope
    formula: Callable[..., Any]
    aliases: tuple[str, ...] = ()
    bounds: tuple[float, float] = (0, 1)
    #: None where the metric describes the data or the model without judging it.
    better: Better = "higher"
    #: Whether it stays the same when all counts are multiplied by one number.
    scale_free: bool = True
    #: Whether it depends on the order of the classes.
    ordinal: bool = False
    #: Whether it takes the weight for a number of independent rows, as a standard error does.
    needs_rows: bool = False
    #: Whether it prices each error, and so waits for the user's costs.
    needs_costs: bool = False
    #: Whether it takes a score for the probability of the positive class.
    needs_probabilities: bool = False
    #: How a metric of one score extends to a score for each class: it judges "each" class against
    #: the rest, takes their "sum", or judges the score of the "actual" or the "predicted" class.
    for_classes: Literal["each", "sum", "actual", "predicted"] = "each"
    #: Why it has no interval, if it never has one.
    no_interval: str | None = None
    #: Why an average of it over more than two classes has no interval, by kind of average.
    no_average_interval: Mapping[str, str] = {}
    #: How many actual rows, or clusters, a class must have for it to get an interval.
    least_rows: int = 0
    #: Whether it has no corner or peak, and ignores empty cells. Others get wider intervals.
    smooth: bool = False
    #: For a ratio of rates or of odds, which is compared on the log scale: the counts behind it.
    ratio: Ratio | None = None
    #: For a share of all the rows: whether it counts the "right" or the "wrong" ones.
    share_of_rows: Literal["right", "wrong"] | None = None
    #: What other tools call it, by tool.
    peers: Mapping[str, str] = {}

    @property
    def is_of_matrix(self) -> bool:
        return self.scope in ("class", "overall")

    @property
    def is_of_scores(self) -> bool:
        return self.scope in ("score", "class_scores")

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


def _register(
    scope: MetricScope, title: str, facts: dict[str, Any]
) -> Callable[[Formula], Formula]:
    def add(formula: Formula) -> Formula:
        metric = Metric(formula.__name__, title, scope, formula, **facts)
        _METRICS[metric.name] = metric
        for alias in (metric.name, *metric.aliases):
            if _BY_ALIAS.setdefault(canonical(alias), metric) is not metric:
                raise ValueError(f"two metrics answer to {alias!r}")
        return formula

    return add


def per_class(title: str, **facts: Any) -> Callable[[Formula], Formula]:
    """Registers a function of one class's `Outcomes`. `facts` are fields of `Metric`."""
    return _register("class", title, facts)


def overall(title: str, **facts: Any) -> Callable[[Formula], Formula]:
    """Registers a function of a whole `SparseTable`. `facts` are fields of `Metric`."""
    return _register("overall", title, facts)


def of_scores(title: str, **facts: Any) -> Callable[[Formula], Formula]:
    """Registers a function of one score's `Scores`. `facts` are fields of `Metric`."""
    return _register("score", title, facts)


def of_class_scores(title: str, **facts: Any) -> Callable[[Formula], Formula]:
    """Registers a function of a `View` that has a score for each class."""
    return _register("class_scores", title, facts)


def of_label_sets(title: str, **facts: Any) -> Callable[[Formula], Formula]:
    """Registers a function that gives each row's value from the `Outcomes` of its labels."""
    return _register("sets", title, facts)


def of_boxes(title: str, **facts: Any) -> Callable[[Formula], Formula]:
    """Registers a function of each class's average precision at each of COCO's IoUs."""
    return _register("boxes", title, facts)


def canonical(name: str) -> str:
    """A metric's name in one spelling."""
    return re.sub(r"(?<=\w)[ -](?=\w)", "_", name.strip().casefold())


def all_metrics() -> list[Metric]:
    for module in _MODULES:
        importlib.import_module(f"unconfuse.metrics.{module}")
    # In the order of the modules, whichever of them happened to be imported first.
    return sorted(
        _METRICS.values(), key=lambda one: _MODULES.index(one.formula.__module__.split(".")[2])
    )


def matrix_metrics() -> list[Metric]:
    return [metric for metric in all_metrics() if metric.is_of_matrix]


def usual_score_metrics() -> list[Metric]:
    """Those that every report on scores holds: all that need no parameter."""
    importlib.import_module("unconfuse.metrics.scores")
    return [one for one in _METRICS.values() if one.scope == "score" and not one.parameters]


def lookup(name: str) -> Metric:
    """The metric with this name or alias."""
    if name in _BY_ALIAS:
        return _BY_ALIAS[name]
    wanted = canonical(str(name))
    for module in _MODULES:
        importlib.import_module(f"unconfuse.metrics.{module}")
        if wanted in _BY_ALIAS:
            return _BY_ALIAS[wanted]
    from difflib import get_close_matches

    near = get_close_matches(wanted, _BY_ALIAS, n=3)
    guess = f"Did you mean {joined(near, 'or')}? " if near else ""
    raise InputError(
        f"There is no metric {quoted(name)}.", f"{guess}`unconfuse explain` lists them all."
    )
