"""Results from files: predictions, tables of counts, and saved results."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from unconfuse.align import Aligned, aligned
from unconfuse.api.matrix import ConfusionMatrix, Projection
from unconfuse.api.pooling import pooled
from unconfuse.api.reopening import (
    are_samples,
    refuse_joining,
    refuse_own_sources,
    reopened,
    reopened_sets,
)
from unconfuse.api.sources import refuse_unused
from unconfuse.errors import InputError, option
from unconfuse.files.options import ReadOptions
from unconfuse.options import SETS
from unconfuse.output import PathLike
from unconfuse.tally.declared import NOTHING_DECLARED
from unconfuse.tally.ranges import is_feature
from unconfuse.tally.saved import ROWS, Saved, is_saved, load_result
from unconfuse.tally.tally import CLASS_SCORES, PREDICTED, Tally, detail_key, is_group, is_model

# Each kind of result is imported when it is made, so that the command starts quickly.
if TYPE_CHECKING:
    from unconfuse.api.accumulator import Accumulator
    from unconfuse.api.comparison import Comparison
    from unconfuse.api.groups import Groups
    from unconfuse.api.multilabel import SetResult
    from unconfuse.api.slicing import Slices
    from unconfuse.api.sweeps import Sweep
    from unconfuse.files.reading import Reading

AnyResult: TypeAlias = (
    "ConfusionMatrix | Groups | Sweep | Comparison | SetResult | Projection | Slices"
)


def load(path: PathLike) -> "AnyResult | Accumulator":
    """The result or accumulator that was saved, of the kind that it had. Loading runs no code.

    Args:
        path: A file that `result.save` or the command's `--save` wrote.

    Example:
        >>> import unconfuse as uc
        >>> cm = uc.confusion_matrix([1, 1, 0], [1, 0, 0])
        >>> cm.save("counts.json")
        >>> uc.load("counts.json") == cm
        True
    """
    saved = load_result(path)
    if saved.kind == "accumulator" or saved.settings.get("accumulator"):
        from unconfuse.api.accumulator import loaded

        return loaded(saved)
    return restored(saved)


def restored(saved: Saved) -> AnyResult:
    """The result of a saved file's tallies and settings."""
    if saved.kind == "unpaired":
        from unconfuse.api.unpaired import UnpairedComparison, saved_models

        return UnpairedComparison(
            {name: restored(one) for name, one in saved_models(saved).items()}
        )
    if saved.kind == "multilabel":
        from unconfuse.api.multilabel import result_of_sets
        from unconfuse.tally.multilabel import SetTallies

        return result_of_sets(SetTallies.named(saved.tallies))
    tally = saved.tallies[ROWS]
    if saved.kind == "projection":
        return Projection(tally, **saved.settings)
    if saved.kind == "choice" and tally.boxes:
        from unconfuse.api.boxes import BoxChoice

        return BoxChoice(tally, saved.settings)
    if saved.kind == "choice":
        from unconfuse.api.sweeps import Choice

        return Choice(tally, saved.settings)
    return result_of(tally, of_score=saved.kind == "sweep", options=saved.settings)


def result_of(
    tally: Tally, *, of_score: bool = False, options: Mapping[str, Any] = {}
) -> AnyResult:
    """The kind of result that a tally's keys make. `of_score`: the score was asked for."""
    if options.get("features") or any(map(is_feature, tally.keys)):
        from unconfuse.api.slicing import Slices

        return Slices(tally, options)
    if any(map(is_model, (*tally.keys, *tally.scores))):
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
    if any(map(is_group, tally.keys)):
        from unconfuse.api.groups import Groups

        return Groups(tally)
    if tally.boxes:
        from unconfuse.api.boxes import BoxMatrix

        return BoxMatrix(tally)
    if not tally.keys.keys().isdisjoint(map(detail_key, ("time", "event"))):
        from unconfuse.api.over_time import OverTime

        return OverTime(tally)
    return ConfusionMatrix(tally)


class Opened(NamedTuple):
    """A result, and the open files that it was read from."""

    result: Any
    #: The files that still have their rows, if all do.
    reading: Aligned | None

    def write_errors(self, path: PathLike) -> None:
        """Writes the misclassified rows."""
        if self.reading is None:
            raise InputError(
                f"{option('errors').rstrip('=')} needs a file's rows. A saved result has none.",
                "Read the predictions themselves.",
            )
        if self.result._kind == "slices":
            self.result._write_rows(self.reading, path)
        else:
            self.reading.write_errors(self.result._view, path)


@contextmanager
def opened(paths: Sequence[PathLike], wanted: ReadOptions) -> Iterator[Opened]:
    """The pooled result of files of rows, tables of counts and saved results."""
    from unconfuse.align.join import read_rows
    from unconfuse.files.reading import expand

    typed = [os.fspath(path) for path in paths]
    results = [path for path in typed if os.path.isfile(path) and is_saved(path)]
    rest = [path for path in typed if path not in results]
    if results and rest and aligned(rest, wanted):
        if wanted.purpose != "compare":
            raise InputError(
                f"{results[0]} is a saved result, and cannot be read together with files of "
                "spans, boxes or masks.",
                "Save the result of those files too, and name only the saved results.",
            )
        from unconfuse.api.unpaired import compare_files

        yield Opened(compare_files(typed, {one: load_result(one) for one in results}, wanted), None)
        return
    if aligning := aligned(paths, wanted):
        with aligning as rows:
            try:
                result = result_of(rows.tally, of_score=bool(wanted.scores), options=wanted.options)
            except InputError as error:
                raise rows.locate(error) from None
            if wanted.options.get("errors_by") == "confidence" and result._view.classes.has_nothing:
                raise InputError(
                    f"{option('errors_by', 'confidence')} does not apply to entities or boxes.",
                    "Leave it out.",
                )
            yield Opened(result, rows)
        return
    files = expand(paths)
    saved = {file: load_result(file) for file in files if file != "-" and is_saved(file)}
    unsaved = [file for file in files if file not in saved]
    refuse_joining(saved, unsaved, wanted)
    if are_samples(saved, unsaved, wanted):
        from unconfuse.api.unpaired import compare_files

        yield Opened(compare_files(files, saved, wanted), None)
    elif not unsaved:
        yield pooled_result(saved, None, wanted, paths)
    else:
        with read_rows(unsaved, wanted, pooled=bool(saved)) as reading:
            if reading.samples:
                from unconfuse.api.unpaired import compare_samples

                yield Opened(compare_samples(reading), None)
            else:
                yield pooled_result(saved, reading, wanted, paths)


def pooled_result(
    saved: Mapping[str, Saved],
    reading: "Reading | None",
    wanted: ReadOptions,
    paths: Sequence[PathLike] = (),
) -> Opened:
    """The sum of saved results and open files. `paths` are as the user typed them."""
    of_score = bool(wanted.scores or wanted.lower_is_positive or wanted.purpose == "threshold")
    of_score = of_score or (bool(saved) and all(one.kind == "sweep" for one in saved.values()))
    if (reading and reading.is_multilabel) or any(
        one.kind == "multilabel" for one in saved.values()
    ):
        return _pooled_sets(saved, reading, wanted)
    tallies = [reopened(file, one.tallies[ROWS], wanted) for file, one in saved.items()]
    if reading:
        tallies.append(reading.tally)
        for file in saved.keys() - {os.fspath(path) for path in paths}:
            refuse_own_sources(file, saved[file].tallies[ROWS], reading.tally)
    try:
        tally = pooled(tallies, of_score=of_score) if saved else tallies[0]
        refuse_unused(wanted.options, tally)
        searches = [one.settings for one in saved.values() if one.kind == "slices"]
        options = {**(searches[0] if searches else {}), **wanted.options}
        result = result_of(tally, of_score=of_score, options=options)
        if len(tallies) == len(saved) == 1 and not searches:
            result = _with_saved_settings(result, next(iter(saved.values())), tally, wanted)
    except InputError as error:
        raise (reading.locate(error) if reading else error) from None
    return Opened(result, None if saved else reading)


def _pooled_sets(
    saved: Mapping[str, Saved], reading: "Reading | None", wanted: ReadOptions
) -> Opened:
    """The sum of saved results and of files, at least one of which has sets of labels."""
    from unconfuse.api.multilabel import result_of_sets
    from unconfuse.files.multilabel import SetReading
    from unconfuse.tally.multilabel import SetTallies, merge_sets

    purpose = "slices" if wanted.options.get("features") else wanted.purpose
    if purpose not in ("report", "compare"):
        raise InputError(
            f"`unconfuse {purpose}` does not apply to sets of labels.",
            "Use `unconfuse report`.",
        )
    SETS.refuse(wanted.options)
    if any(one.kind != "multilabel" for one in saved.values()) or (
        reading and not reading.is_multilabel
    ):
        raise InputError(
            "Results with sets of labels cannot be pooled with ones that have one label a row.",
            "Judge them apart.",
        )
    parts = [
        reopened_sets(file, SetTallies.named(one.tallies), wanted) for file, one in saved.items()
    ]
    if reading is None:
        return Opened(result_of_sets(merge_sets(parts)), None)
    rows = SetReading(reading, wanted.label_separator)
    try:
        return Opened(result_of_sets(merge_sets([*parts, rows.tallies])), None if saved else rows)
    except InputError as error:
        raise rows.locate(error) from None


def _with_saved_settings(
    result: AnyResult, saved: Saved, tally: Tally, wanted: ReadOptions
) -> AnyResult:
    """A goal or a prevalence that was saved holds only for the rows and classes it was for."""
    if not saved.settings:
        return result
    if saved.kind == "projection":
        holds = restored(saved).positive == result.positive
    else:
        unchanged = wanted.declared._replace(names=()) == NOTHING_DECLARED
        holds = unchanged and wanted.purpose != "threshold"
    return restored(saved._replace(tallies={ROWS: tally})) if holds else result
