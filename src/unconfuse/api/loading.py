"""Results from files: predictions, tables of counts, and saved results."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import add
from typing import TYPE_CHECKING, Any, NamedTuple

from unconfuse.align import Aligned, aligned
from unconfuse.api.kinds import AnyResult, result_of
from unconfuse.api.matrix import Projection
from unconfuse.api.pooling import pooled
from unconfuse.api.reopening import (
    are_samples,
    refuse_joining,
    refuse_own_sources,
    reopened,
    reopened_sets,
)
from unconfuse.api.sources import refuse_unused
from unconfuse.errors import InputError, option_name
from unconfuse.files.options import ReadOptions
from unconfuse.options import SETS
from unconfuse.output import PathLike
from unconfuse.tally.declared import NOTHING_DECLARED
from unconfuse.tally.saved import ROWS, Saved, is_saved, load_result
from unconfuse.tally.tally import (
    CLASS_SCORES,
    SCORE,
    Tally,
)

if TYPE_CHECKING:
    from unconfuse.api.accumulator import Accumulator
    from unconfuse.api.comparison import Comparison
    from unconfuse.files.reading import Reading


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
        return _unpaired({name: restored(one) for name, one in _saved_models(saved).items()})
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


class Opened(NamedTuple):
    """A result, and the open files that it was read from."""

    result: Any
    #: The files that still have their rows, if all do.
    reading: Aligned | None

    def write_errors(self, path: PathLike) -> None:
        """Writes the misclassified rows."""
        if self.reading is None:
            raise InputError(
                f"{option_name('errors')} needs a file's rows. A saved result has none.",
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
        yield Opened(
            _compare_files(typed, {one: load_result(one) for one in results}, wanted), None
        )
        return
    if aligning := aligned(paths, wanted):
        with aligning as rows:
            try:
                result = result_of(rows.tally, of_score=bool(wanted.scores), options=wanted.options)
            except InputError as error:
                raise rows.locate(error) from None
            yield Opened(result, rows)
        return
    files = expand(paths)
    saved = {file: load_result(file) for file in files if file != "-" and is_saved(file)}
    unsaved = [file for file in files if file not in saved]
    refuse_joining(saved, unsaved, wanted)
    if are_samples(saved, unsaved, wanted):
        yield Opened(_compare_files(files, saved, wanted), None)
    elif not unsaved:
        yield pooled_result(saved, None, wanted, paths)
    else:
        with read_rows(unsaved, wanted, pooled=bool(saved)) as reading:
            if reading.samples:
                yield Opened(_compare_samples(reading), None)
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


def _compare_samples(reading: "Reading") -> "Comparison":
    """The comparison of open files that turned out to have different rows."""
    _refuse_options_of_rows(reading.wanted)
    each = reading.samples.items()
    return _unpaired({name: pooled_result({}, one, one.wanted).result for name, one in each})


def _compare_files(
    files: Sequence[str], saved: Mapping[str, Saved], wanted: ReadOptions
) -> "Comparison":
    """The comparison of files of which some are saved results, and so have no rows to pair."""
    from unconfuse.align.join.models import model_names

    _refuse_options_of_rows(wanted)
    wanted = wanted._replace(purpose="report")
    if len(saved) == len(files) and all(one.kind == "unpaired" for one in saved.values()):
        return reduce(add, (_reopened_models(file, one, wanted) for file, one in saved.items()))
    if wanted.predicted[1:] or wanted.scores[1:]:
        raise InputError(
            "Each file is one model here, and several columns are named.", "Name only one."
        )
    results = {}
    for name, file in zip(model_names(files), files, strict=True):
        if file not in saved:
            with opened([file], wanted) as found:
                results[name] = found.result
        elif saved[file].kind == "unpaired":
            results[name] = _reopened_models(file, saved[file], wanted)
        else:
            own = wanted if len(saved) == len(files) else _for_saved(saved[file], wanted)
            results[name] = pooled_result({file: saved[file]}, None, own, files).result
    return _unpaired(results)


def _refuse_options_of_rows(wanted: ReadOptions) -> None:
    for keyword in ("errors", *wanted.details):
        if keyword in wanted.options:
            raise InputError(
                f"{option_name(keyword)} needs models that answered the same rows, and "
                "these cannot be paired.",
                "Leave it out here, and use it on one model at a time.",
            )


def _for_saved(saved: Saved, wanted: ReadOptions) -> ReadOptions:
    """Without the options that say how to read the rows beside it, since its own were read."""
    tally = saved.tallies.get(ROWS)
    scores = tally.scores if tally else {}
    wanted = wanted._replace(actual=None, counts=None, label_separator=None)
    if saved.kind == "comparison":
        return wanted
    unused = ["class_scores", "logits"] if CLASS_SCORES not in scores else []
    if wanted.options.get("spans"):
        # These turn ids into tags and drop padding, which the saved result has behind it.
        wanted = wanted._replace(declared=wanted.declared._replace(relabel=(), ignore=()))
    if SCORE not in scores and not (tally and tally.boxes):
        wanted = wanted._replace(declared=wanted.declared._replace(threshold=None))
        unused += ["threshold", "lower_is_positive"]
    return wanted._replace(
        predicted=(),
        scores=(SCORE,) if wanted.scores and SCORE in scores else (),
        lower_is_positive=(),
        class_scores=None,
        options={key: one for key, one in wanted.options.items() if key not in unused},
    )


def _reopened_models(file: str, saved: Saved, wanted: ReadOptions) -> "Comparison":
    models = _saved_models(saved).items()
    return _unpaired(
        {name: pooled_result({file: one}, None, wanted, [file]).result for name, one in models}
    )


def _saved_models(saved: Saved) -> dict[str, Saved]:
    """Each model of a saved comparison of different rows, as if it had been saved alone."""
    models = {}
    for number, (name, kind) in enumerate(saved.settings["models"]):
        start = f"{number}/"
        own = {key: one for key, one in saved.tallies.items() if key.startswith(start)}
        models[name] = Saved(kind, {key.removeprefix(start): one for key, one in own.items()}, {})
    return models


def _unpaired(results: Mapping[str, Any]) -> "Comparison":
    from unconfuse.api.unpaired import UnpairedComparison

    return UnpairedComparison(results)
