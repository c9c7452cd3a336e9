"""Rows that each have a set of labels."""

import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypedDict, Unpack

from unconfuse.api.keywords import Column, Judging, Labels, Method, Pricing
from unconfuse.api.results import Result
from unconfuse.api.sources import are_paths
from unconfuse.counting.request import Request
from unconfuse.errors import InputError, either, option, quoted
from unconfuse.metrics.label_sets import (
    EXACT_MATCH,
    HAMMING_LOSS,
    SetAverage,
    ask_sets,
    for_labels,
    value_of,
)
from unconfuse.metrics.query import Query, check_parameters
from unconfuse.metrics.registry import lookup
from unconfuse.output import PathLike
from unconfuse.tally.declared import declare
from unconfuse.tally.label_sets import SetTallies, merge_sets, refuse_unusable, view_sets
from unconfuse.tally.labels import Label
from unconfuse.tally.table import ACTUAL, PREDICTED, Source

if TYPE_CHECKING:
    from unconfuse.api.reports import Report
    from unconfuse.files.reading import Reading
    from unconfuse.files.wanted import Wanted
    from unconfuse.inference.estimate import Estimate
    from unconfuse.summary.sets_model import SetsSummary
    from unconfuse.summary.settings import Settings
    from unconfuse.tally.saved import Saved

_NOT_READ = ("groups", "clusters", "score", "lower_is_positive", "class_scores", "rows")
_NOT_JUDGED = (*Pricing.__annotations__, "top_k", "reference", "normalize", "layout")


class SetOptions(TypedDict, total=False):
    data: Any
    labels: Iterable[Label] | None
    names: Mapping[Any, str] | None
    ignore: Labels
    relabel: Mapping[Any, Label] | None
    missing: Literal["drop", "wrong"] | None
    counts: Column
    weights: Column
    label_separator: str | None
    na: str | Iterable[str] | None
    no_na: bool
    merge_lookalikes: bool
    exact_labels: bool
    sheet: str | None
    encoding: str | None


class TwoByTwo(NamedTuple):
    """Ints, unless weighted."""

    tp: float
    fn: float
    fp: float
    tn: float


class Swapped(NamedTuple):
    missed: Label
    spurious: Label
    count: int  # type: ignore[assignment]


def multilabel(actual: Column, predicted: Column, **options: Unpack[SetOptions]) -> "Multilabel":
    """The result of two columns of sets of labels, or of two indicator matrices."""
    from unconfuse.counting.label_sets import count_sets
    from unconfuse.counting.set_columns import read_request

    rest: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    refuse_unusable(rest, "clusters", "groups")
    data = rest.pop("data", None)
    if are_paths(data):
        return _from_files(data, actual, predicted, rest)
    counts, weights, separator = (
        rest.pop(key, None) for key in ("counts", "weights", "label_separator")
    )
    request = Request({ACTUAL: actual, PREDICTED: predicted}, {}, counts, weights, declare(**rest))
    batch, origin = read_request(request, data, separator)
    return Multilabel(count_sets(lambda: [batch], request.declared, origin))


def pooled_sets(
    saved: Mapping[str, "Saved"], reading: "Reading | None", wanted: "Wanted"
) -> "Multilabel":
    """Of saved results and of files, at least one of which has sets of labels."""
    from unconfuse.files.label_sets import read_sets

    if wanted.purpose != "report":
        raise InputError(
            "Sets of labels are judged for one model, by its predictions.",
            either(command="Use `unconfuse report`.", python="Name one predicted column."),
        )
    refuse_unusable(wanted._asdict() | {"score": wanted.scores}, *_NOT_READ)
    if any(one.kind != Multilabel._kind for one in saved.values()) or (
        reading and not reading.is_multilabel
    ):
        raise InputError(
            "Results with sets of labels cannot be pooled with ones that have one label a row.",
            "Judge them apart.",
        )
    parts = [_restated(file, one, wanted) for file, one in saved.items()]
    if reading:
        parts.append(read_sets(reading, wanted.label_separator))
    return Multilabel(merge_sets(parts))


def _restated(file: str, saved: "Saved", wanted: "Wanted") -> SetTallies:
    """A saved result in the order, and with the names, that are asked for now."""
    tallies = SetTallies.named(saved.tallies)
    tally = tallies.labels
    declared = tally.declared.updated(wanted.declared)
    changed = [
        field
        for field, now, then in zip(declared._fields, declared, tally.declared, strict=True)
        if now != then and field not in ("labels", "names")
    ]
    columns = dict(tally.origin.columns)
    changed += [
        part
        for part in ("counts", "weights")
        if getattr(wanted, part) not in (None, "", columns.get(part))
    ]
    if changed:
        raise InputError(
            f"{quoted(file)} is a saved result, whose sets of labels were counted without this "
            f"{option(changed[0]).rstrip('=')}.",
            "Count its rows again, and save that.",
        )
    rows = int(tallies.rows.measures.rows.sum()) + sum(tally.left_out)
    origin = tally.origin._replace(files=(Source(file, rows, os.path.abspath(file)),))
    return tallies._replace(labels=tally._replace(declared=declared, origin=origin))


def _from_files(paths: Any, actual: Any, predicted: Any, options: dict[str, Any]) -> "Multilabel":
    from unconfuse.api.loading import read

    names = actual, predicted, options.get("counts", ""), options.get("weights", "")
    if not all(isinstance(name, str) for name in names):
        raise InputError(
            "With a file as data=, each column is given by its name.",
            "Pass names, or read the file into a frame first.",
        )
    result = read(paths, actual, predicted, **options)
    if not isinstance(result, Multilabel):
        raise InputError(
            "These columns hold one value in a row, not a list of labels.",
            f"If the text holds several, part it with {option('label_separator', ';')}.",
        )
    return result


class Multilabel(Result):
    """Each label's two-by-two table, how each row went, and which errors go together.

    A metric is one `label`'s, or an `average`: "micro", "macro", "weighted" or "samples".
    """

    __slots__ = ("_sets", "_tallies")
    _kind = "multilabel"

    def __init__(self, tallies: SetTallies) -> None:
        self._tallies, self._sets = tallies, view_sets(tallies)
        self._tally, self._view = tallies.labels, self._sets.rows

    def metric(
        self, name: str, label: Label = None, average: SetAverage | None = None, **parameters: Any
    ) -> float:
        """`hamming_loss`, `exact_match`, or any metric that `unconfuse explain` lists."""
        return value_of(self._sets, ask_sets(self._sets, name, label, average, parameters))

    def interval(
        self,
        name: str,
        label: Label = None,
        average: SetAverage | None = None,
        *,
        level: float = 0.95,
        method: Method | None = None,
        **parameters: Any,
    ) -> "Estimate":
        """A metric as `Estimate(value, low, high, method)`. Without an interval, see `.reason`."""
        from unconfuse.inference.estimate import confidence
        from unconfuse.inference.label_sets import set_interval

        query = ask_sets(self._sets, name, label, average, parameters)
        return set_interval(self._sets, query, confidence(level, method))

    def hamming_loss(self) -> float:
        """The share of all (row, label) decisions that is wrong."""
        return self.metric(HAMMING_LOSS)

    def exact_match(self) -> float:
        """The share of rows whose predicted set is the actual one."""
        return self.metric(EXACT_MATCH)

    def precision(self, label: Label = None, average: SetAverage | None = None) -> float:
        return self.metric("precision", label, average)

    def recall(self, label: Label = None, average: SetAverage | None = None) -> float:
        return self.metric("recall", label, average)

    def f1(self, label: Label = None, average: SetAverage | None = None) -> float:
        return self.metric("f1", label, average)

    def jaccard(self, label: Label = None, average: SetAverage | None = None) -> float:
        return self.metric("jaccard", label, average)

    def per_class(self, name: str, **parameters: Any) -> dict[Label, float]:
        """A metric for each label."""
        metric = lookup(name)
        check_parameters(metric, parameters)
        values = for_labels(self._sets, Query(metric, parameters=parameters))
        return dict(zip(self.labels, values.tolist(), strict=True))

    def table(self, label: Label) -> TwoByTwo:
        """One label's (tp, fn, fp, tn)."""
        return TwoByTwo(*self._sets.by_label.mass[:4, self._sets.classes.place(label)].tolist())

    def top_confusions(self, n: int = 10) -> list[Swapped]:
        """The missed and spurious labels that most often share a row, with those rows' count."""
        from unconfuse.summary.label_sets import top_swaps
        from unconfuse.summary.settings import checked_ranks

        labels, swaps = self.labels, top_swaps(self._sets, *checked_ranks("n", n))
        return [Swapped(labels[one.missed], labels[one.spurious], one.rows) for one in swaps]

    def report(self, **judging: Unpack[Judging]) -> "Report":
        """Takes `metrics`, `level`, `method`, `require` and `top`."""
        refuse_unusable(judging, *_NOT_JUDGED)
        return super().report(**judging)

    def save(self, path: PathLike) -> None:
        from unconfuse.tally.saved import save_result

        save_result(path, self._kind, self._tallies._asdict())

    def _summarise(self, settings: "Settings") -> "SetsSummary":
        from unconfuse.summary.label_sets import summarise_sets

        return summarise_sets(self._sets, settings)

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
