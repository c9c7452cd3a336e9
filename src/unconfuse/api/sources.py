"""From a public function's columns and keywords to a result, wherever the rows are."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from unconfuse.api.keywords import Options
from unconfuse.counting.frames import count_request, locate
from unconfuse.counting.objects import column_names
from unconfuse.counting.request import Request
from unconfuse.errors import InputError, quoted, unexpected
from unconfuse.tally.declared import declare
from unconfuse.tally.table import (
    ACTUAL,
    CLASS_SCORES,
    CLUSTER,
    GROUP,
    MODEL,
    PREDICTED,
    SCORE,
    Tally,
    is_prediction,
)

Made = TypeVar("Made")
_PATH = (str, os.PathLike)
_OF_FILES = ("sheet", "encoding")


def judged(
    make: Callable[[Tally], Made],
    keys: dict[str, Any],
    scores: Mapping[str, Any],
    options: Mapping[str, Any],
    **of_scores: Any,
) -> Made:
    """What `make` makes of the columns' tally. Its errors gain the first row at fault."""
    data, request = None, Request(keys, scores)
    if options or of_scores:
        check_keywords(options, Options)
        rest = dict(options)
        data, counts, weights, clusters = (
            rest.pop(keyword, None) for keyword in ("data", "counts", "weights", "clusters")
        )
        of_file: dict[str, Any] = {key: rest.pop(key, None) for key in ("sheet", "encoding")}
        if clusters is not None:
            keys = keys | {CLUSTER: clusters}
        request = Request(keys, scores, counts, weights, declare(**rest, **of_scores))
        if are_paths(data):
            return _from_files(make, data, request, of_file)
        if unused := [keyword for keyword in _OF_FILES if options.get(keyword)]:
            raise InputError(
                f"{unused[0]}= is for reading a file, and these columns are not in one.",
                "Leave it out, or pass the file as data=.",
            )
    tally = count_request(request, data)
    try:
        return make(tally)
    except InputError as error:
        raise locate(error, request, data) from None


def check_keywords(given: Mapping[str, Any], known: type) -> None:
    if unknown := given.keys() - known.__annotations__.keys():
        raise unexpected(min(unknown))


def are_paths(data: Any) -> bool:
    several = isinstance(data, list | tuple) and all(isinstance(one, _PATH) for one in data)
    return several or isinstance(data, _PATH)


def _from_files(
    make: Callable[[Tally], Made], paths: Any, request: Request, of_file: Mapping[str, Any]
) -> Made:
    from unconfuse.files.reading import read_files
    from unconfuse.files.wanted import Wanted

    columns = request.columns()
    for part, name in columns.items():
        if not isinstance(name, str) and part != CLASS_SCORES:
            raise InputError(
                f"With a file as data=, {part} must be a column's name.",
                "Pass names, or read the file into a frame first.",
            )
    scores = [name for part, name in request.scores.items() if part != CLASS_SCORES]
    models = {MODEL + name: part for part, name in columns.items() if part.startswith(MODEL)}
    wanted = Wanted(
        purpose="compare" if models else "threshold" if SCORE in columns else "report",
        actual=columns[ACTUAL],
        predicted=tuple(name for part, name in request.keys.items() if is_prediction(part)),
        scores=tuple(scores),
        class_scores=tuple(columns[CLASS_SCORES]) if CLASS_SCORES in columns else None,
        lower_is_positive=tuple(columns[part] for part in request.declared.lower_is_positive),
        counts=request.counts,
        weights=request.weights,
        clusters=columns.get(CLUSTER),
        groups=tuple(name for part, name in columns.items() if part.startswith(GROUP)),
        declared=request.declared._replace(lower_is_positive=()),
        **of_file,
    )
    with read_files([paths] if isinstance(paths, _PATH) else paths, wanted) as reading:
        tally = renamed(reading.tally, models)
        if PREDICTED in request.keys:
            tally = without_unasked_score(tally)
        try:
            return make(tally)
        except InputError as error:
            raise reading.locate(error) from None


def renamed(tally: Tally, names: Mapping[str, str]) -> Tally:
    """With some keys or scores under other names."""
    lower = tuple(names.get(name, name) for name in tally.declared.lower_is_positive)
    columns = tuple((names.get(part, part), column) for part, column in tally.origin.columns)
    return tally._replace(
        keys={names.get(name, name): key for name, key in tally.keys.items()},
        scores={names.get(name, name): score for name, score in tally.scores.items()},
        declared=tally.declared._replace(lower_is_positive=lower),
        origin=tally.origin._replace(columns=columns),
    )


def without_unasked_score(tally: Tally) -> Tally:
    """Without a score that only came along with the predictions."""
    if SCORE not in tally.scores or PREDICTED not in tally.keys:
        return tally
    if tally.declared.threshold is not None:
        return tally
    return tally._replace(
        scores={},
        declared=tally.declared._replace(lower_is_positive=(), grid=()),
        origin=tally.origin.without(SCORE),
    ).compact()


def group_keys(groups: Any, data: Any) -> dict[str, Any]:
    """One column, a mapping of names to columns, a frame of them or, with `data`, their names."""
    if groups is None:
        return {}
    if hasattr(groups, "columns"):
        groups = {name: groups[name] for name in column_names(groups)}
    if isinstance(groups, Mapping):
        if not groups:
            raise InputError(f"groups is {quoted(groups)}.", "Pass at least one column.")
        return {f"{GROUP}{name}": column for name, column in groups.items()}
    if data is not None and isinstance(groups, str | list | tuple):
        names: Iterable[Any] = [groups] if isinstance(groups, str) else groups
        return {f"{GROUP}{name}": name for name in names}
    name = getattr(groups, "name", None)
    return {GROUP + (name if isinstance(name, str) and name else "group"): groups}
