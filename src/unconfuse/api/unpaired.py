"""Several models that were judged on different rows."""

from collections.abc import Mapping
from functools import partial
from typing import Any, Self

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.unpaired import Sample, UnpairedAnalysis
from unconfuse.api.comparison import Comparison
from unconfuse.api.kinds import result_of
from unconfuse.api.multilabel import SetResult
from unconfuse.api.results import Result
from unconfuse.errors import InputError, either, joined, listed, option, option_name
from unconfuse.options import SETS
from unconfuse.output import PathLike
from unconfuse.tally.models import on_shared_classes, refuse_number_of_models
from unconfuse.tally.saved import ROWS, save_result
from unconfuse.tally.tally import Tally
from unconfuse.tally.view import View


class UnpairedComparison(Comparison):
    """Results of different rows, compared as independent samples."""

    __slots__ = ("_results", "_samples")
    _kind = "unpaired"

    def __init__(self, results: Mapping[str, Result]) -> None:
        self._results = {str(name): _one_model(name, one) for name, one in results.items()}
        refuse_number_of_models(len(self._results))
        self._samples = _samples(self._results)
        self._view = self._asking().view
        self._tally = self._view.tally

    @property
    def paired(self) -> bool:
        """False, since the models did not answer the same rows."""
        return False

    @property
    def models(self) -> dict[str, Any]:
        """Each model's own result."""
        return dict(self._results)

    def save(self, path: PathLike) -> None:
        """Writes every model's counts, for `uc.load`."""
        tallies = {
            f"{number}/{name}": tally
            for number, result in enumerate(self._results.values())
            for name, tally in _tallies(result).items()
        }
        models = [
            (name, "multilabel" if _has_sets(one) else one._kind)
            for name, one in self._results.items()
        ]
        save_result(path, self._kind, tallies, {"models": models})

    def _analysed(self, settings: Settings) -> Analysis:
        if any(map(_has_sets, self._results.values())):
            SETS.refuse(settings.options)
        return UnpairedAnalysis(self._samples, settings)

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, UnpairedComparison):
            return NotImplemented
        if self.names != other.names:
            raise InputError(
                f"One comparison is of {listed(self.names)}, and another of {listed(other.names)}.",
                "Add only comparisons of the same models.",
            )
        return type(self)({name: one + other._results[name] for name, one in self._results.items()})

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same results under the same names, in the same order."""
        if not isinstance(other, UnpairedComparison):
            return NotImplemented
        return list(self._results.items()) == list(other._results.items())

    __hash__ = Result.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._results,)


def compare_results(results: Mapping[str, Result], options: Mapping[str, Any]) -> Comparison:
    """What `uc.compare` makes of a mapping of results. `options` are all its arguments."""
    if others := options.keys() - {"actual"}:
        raise InputError(
            f"{option(min(others))} does not apply to results, whose rows are counted already.",
            "Pass it when you count each of them.",
        )
    return UnpairedComparison(results)


def _has_sets(result: Result) -> bool:
    return isinstance(result, SetResult)


def _tallies(result: Any) -> Mapping[str, Tally]:
    return result._tallies.by_name() if _has_sets(result) else {ROWS: result._tally}


def _one_model(name: object, result: Any) -> Any:
    """The result without any goal or search of its own, which a comparison does not use."""
    if not isinstance(result, Result):
        raise InputError(
            f"The model {listed([name])} is a {type(result).__name__}, not a result.",
            "Pass results such as uc.read and uc.load give, or the actual labels and then the "
            "models' predictions.",
        )
    if isinstance(result, Comparison):
        raise InputError(
            f"{name} is itself a comparison, of {listed(result.names)}.",
            either(
                command=f"Pick one of its models with {option('predicted')} or {option('score')}.",
                python="Pick one from its .models.",
            ),
        )
    if result._kind == "projection":
        raise InputError(
            f"{name} is projected to another prevalence.",
            f"Compare the matrices, and pass {option_name('prevalence')} to the report.",
        )
    if result._kind in ("choice", "slices"):
        return result_of(result._tally)
    return result


def _samples(results: Mapping[str, Any]) -> dict[str, Sample]:
    of_sets = [name for name, result in results.items() if _has_sets(result)]
    if not of_sets:
        views = on_shared_classes({name: result._view for name, result in results.items()})
        return {name: partial(_analysis_of, view) for name, view in views.items()}
    if len(of_sets) < len(results):
        raise InputError(
            f"Only some of the models have sets of labels: {joined(of_sets)}.", "Judge them apart."
        )
    labels = list(dict.fromkeys(label for result in results.values() for label in result.labels))
    return {name: _with_labels(result, labels)._analysed for name, result in results.items()}


def _analysis_of(view: View, settings: Settings) -> Analysis:
    if view.tally.boxes:
        from unconfuse.analysis.boxes import BoxAnalysis

        return BoxAnalysis(view, settings)
    return Analysis(view, settings)


def _with_labels(result: Any, labels: list[Any]) -> Any:
    """Sets of labels with a table for each of these, in this order."""
    if result.labels == labels:
        return result
    tallies = result._tallies
    declared = tallies.labels.declared._replace(labels=tuple(labels))
    return type(result)(tallies._replace(labels=tallies.labels._replace(declared=declared)))
