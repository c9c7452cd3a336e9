"""Results from files: predictions, tables of counts, and saved results."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Unpack

from unconfuse.api.keywords import FileOptions
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.pooling import pooled
from unconfuse.api.reopening import refuse_own_sources, reopened
from unconfuse.api.sources import check_keywords
from unconfuse.errors import InputError, option
from unconfuse.output import PathLike
from unconfuse.tally.declared import NOTHING_DECLARED, declare
from unconfuse.tally.saved import ROWS, Saved, is_saved, load_result
from unconfuse.tally.table import (
    CLASS_SCORES,
    GROUP,
    MODEL,
    PREDICTED,
    Tally,
)

if TYPE_CHECKING:
    from unconfuse.files.reading import Reading
    from unconfuse.files.wanted import Wanted

Names = str | Iterable[str] | None


def read(
    paths: PathLike | Iterable[PathLike],
    actual: str | None = None,
    predicted: Names = None,
    *,
    score: Names = None,
    threshold: float | None = None,
    thresholds: int | Iterable[float] | None = None,
    lower_is_positive: bool | Names = False,
    class_scores: bool | Names = False,
    groups: Names = None,
    rows: Literal["actual", "predicted"] | None = None,
    label_separator: str | None = None,
    errors: PathLike | None = None,
    **options: Unpack[FileOptions],
) -> Any:
    """Reads files, globs or folders as the command does, finding the columns that are not named.

    Gives a `ConfusionMatrix`; `Groups` with `groups`; a `Sweep` for a score with no threshold;
    a `Comparison` for several predictions or scores; a `Multilabel` for sets of labels.
    """
    from unconfuse.counting.grid import grid_of
    from unconfuse.files.wanted import Wanted

    check_keywords(options, FileOptions)
    rest: dict[str, Any] = dict(options)
    for keyword in ("names", "relabel"):
        if isinstance(rest.get(keyword), str | os.PathLike):
            from unconfuse.files.side import read_pairs

            rest[keyword] = dict(read_pairs(rest[keyword], options.get("encoding")))
    columns = {
        key: rest.pop(key, None) for key in ("counts", "weights", "clusters", "sheet", "encoding")
    }
    scores, predictions = _names(score), _names(predicted)
    if lower_is_positive is True and not scores:
        raise InputError("lower_is_positive=True names no score.", "Name its column with score=.")
    wanted = Wanted(
        purpose="compare" if max(len(scores), len(predictions)) > 1 else "report",
        actual=actual,
        predicted=predictions,
        scores=scores,
        class_scores=_names(class_scores) if class_scores else None,
        lower_is_positive=scores if lower_is_positive is True else _names(lower_is_positive),
        groups=_names(groups),
        label_separator=label_separator,
        rows=rows,
        declared=declare(**rest, threshold=threshold, grid=grid_of(thresholds)),
        **columns,
    )
    with opened([paths] if isinstance(paths, str | os.PathLike) else list(paths), wanted) as found:
        if errors is not None:
            found.write_errors(errors)
        return found.result


def _names(given: bool | Names) -> tuple[str, ...]:
    if given is None or isinstance(given, bool):
        return ()
    return (given,) if isinstance(given, str) else tuple(given)


def load(path: PathLike) -> Any:
    """The result that was saved. Loading runs no code."""
    saved = load_result(path)
    if saved.kind == "accumulator":
        from unconfuse.api.accumulator import resumed

        return resumed(saved.tallies)
    return restored(saved)


def restored(saved: Saved) -> Any:
    import unconfuse

    if saved.kind == "multilabel":
        from unconfuse.tally.label_sets import SetTallies

        return unconfuse.Multilabel(SetTallies.named(saved.tallies))
    tally = saved.tallies[ROWS]
    if saved.kind == "projection":
        return unconfuse.Projection(tally, **saved.settings)
    if saved.kind == "choice":
        return unconfuse.Choice(tally, saved.settings)
    return result_of(tally, of_score=saved.kind == "sweep")


def result_of(tally: Tally, *, of_score: bool = False) -> Any:
    """The kind of result that a tally's keys make. `of_score`: the score was asked for."""
    if any(name.startswith(MODEL) for name in (*tally.keys, *tally.scores)):
        from unconfuse.api.comparison import Comparison

        return Comparison(tally)
    if CLASS_SCORES in tally.scores:
        from unconfuse.api.class_scores import ClassScores

        if (result := ClassScores(tally))._view.scores:
            return result
    elif (
        tally.scores
        and tally.declared.threshold is None
        and (of_score or PREDICTED not in tally.keys)
    ):
        from unconfuse.api.sweeps import Sweep

        return Sweep(tally)
    if any(name.startswith(GROUP) for name in tally.keys):
        from unconfuse.api.groups import Groups

        return Groups(tally)
    return ConfusionMatrix(tally)


class Opened(NamedTuple):
    result: Any
    #: The files that still have their rows, if all do.
    reading: "Reading | None"

    def write_errors(self, path: PathLike) -> None:
        if self.reading is None:
            raise InputError(
                f"{option('errors').rstrip('=')} needs the rows of a file, with one label each. "
                "A saved result has none.",
                "Read the predictions themselves.",
            )
        self.reading.write_errors(self.result._view, path)


@contextmanager
def opened(paths: Sequence[PathLike], wanted: "Wanted") -> Iterator[Opened]:
    """The pooled result of files of rows, tables of counts and saved results."""
    from unconfuse.files.reading import expand, read_files

    files = expand(paths)
    saved = {file: load_result(file) for file in files if file != "-" and is_saved(file)}
    of_score = bool(wanted.scores or wanted.lower_is_positive or wanted.purpose == "threshold")
    of_score = of_score or (bool(saved) and all(one.kind == "sweep" for one in saved.values()))
    with ExitStack() as stack:
        reading = None
        if unsaved := [file for file in files if file not in saved]:
            reading = stack.enter_context(read_files(unsaved, wanted, pooled=bool(saved)))
        if (reading and reading.is_multilabel) or any(
            one.kind == "multilabel" for one in saved.values()
        ):
            from unconfuse.api.label_sets import pooled_sets

            yield Opened(pooled_sets(saved, reading, wanted), None)
            return
        tallies = [reopened(file, one.tallies[ROWS], wanted) for file, one in saved.items()]
        if reading:
            tallies.append(reading.tally)
            for file in saved.keys() - {os.fspath(path) for path in paths}:
                refuse_own_sources(file, saved[file].tallies[ROWS], reading.tally)
        try:
            tally = pooled(tallies, of_score=of_score) if saved else tallies[0]
            result = result_of(tally, of_score=of_score)
            if len(tallies) == len(saved) == 1:
                result = _with_saved_settings(result, saved[files[0]], tally, wanted)
        except InputError as error:
            raise (reading.locate(error) if reading else error) from None
        yield Opened(result, None if saved else reading)


def _with_saved_settings(result: Any, saved: Saved, tally: Tally, wanted: "Wanted") -> Any:
    """A goal or a prevalence that was saved holds only for the rows and classes it was for."""
    if not saved.settings:
        return result
    if saved.kind == "projection":
        holds = restored(saved).positive == result.positive
    else:
        unchanged = wanted.declared._replace(names=()) == NOTHING_DECLARED
        holds = unchanged and wanted.purpose != "threshold"
    return restored(saved._replace(tallies={ROWS: tally})) if holds else result
