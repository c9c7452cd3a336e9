"""From a public function's columns and keywords to a result, wherever the rows are."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from unconfuse.count.arrays.objects import column_names
from unconfuse.count.frames import count_request, locate
from unconfuse.count.grid import grid_of
from unconfuse.count.request import Request
from unconfuse.errors import InputError, quoted
from unconfuse.files.options import Purpose, ReadOptions
from unconfuse.option_kinds import NEW_LABELS, NEW_NAMES
from unconfuse.options import CLASS_SCORED, IN_MEMORY, NO_CLASS_SCORES, NO_SCORES, OPTIONS, checked
from unconfuse.output import PathLike
from unconfuse.tally.declared import KEYWORDS, Declared, declare
from unconfuse.tally.tally import (
    ACTUAL,
    CLASS_SCORES,
    CLUSTER,
    PREDICTED,
    SCORE,
    Tally,
    group_key,
    is_detail,
    is_group,
    is_model,
    is_prediction,
    model_key,
    name_of,
)

Built = TypeVar("Built")
_PATH = (str, os.PathLike)
_COLUMNS = {ACTUAL, PREDICTED}


def build_result(
    build: Callable[[Tally], Built],
    keys: dict[str, Any],
    scores: Mapping[str, Any],
    options: Mapping[str, Any],
    lower_is_positive: tuple[str, ...] = (),
) -> Built:
    """Counts the columns and builds the result. Its errors gain the first row at fault.

    `keys`, `scores` and `lower_is_positive` use the names that the tally will give the columns.
    """
    data = options.get("data")
    if options.keys() <= _COLUMNS:
        request = Request(keys, scores)
    elif are_paths(data):
        return _from_files(build, keys, scores, options, lower_is_positive)
    else:
        request = request_of(keys, scores, options, lower_is_positive)
    return counted_result(build, request, data)


def counted_result(build: Callable[[Tally], Built], request: Request, data: Any) -> Built:
    """The result of columns that are in memory, or in the frame `data`."""
    if data is None:
        tally = count_request(request)
    else:
        from unconfuse.api.frame_counts import count_frame

        request, tally = count_frame(request, data)
    if request.counts is not None and not tally.scores:
        from unconfuse.count.tables.totals import without_totals

        tally = without_totals(tally, "the data")
    try:
        return build(tally)
    except InputError as error:
        raise locate(error, request, data) from None


def request_of(
    keys: dict[str, Any],
    scores: Mapping[str, Any],
    options: Mapping[str, Any],
    lower_is_positive: tuple[str, ...] = (),
) -> Request:
    """What to count, for columns that are in memory or in a lazy frame."""
    IN_MEMORY.refuse(options)
    if CLASS_SCORES not in scores:
        NO_CLASS_SCORES.refuse(options)
    if options.get("clusters") is not None:
        keys = keys | {CLUSTER: options["clusters"]}
    declared = declared_by(options)
    if lower_is_positive:
        declared = declared._replace(lower_is_positive=lower_is_positive)
    return Request(keys, scores, options.get("counts"), options.get("weights"), declared)


def declared_by(options: Mapping[str, Any]) -> Declared:
    """Those of the options that are saved with a tally."""
    fields = {keyword: value for keyword, value in options.items() if keyword in KEYWORDS}
    if "thresholds" in options:
        fields["grid"] = grid_of(options["thresholds"])
    # It was checked with the options that it needs, which are not among these.
    strict = fields.pop("strict", False)
    return declare(**fields)._replace(strict=True) if strict else declare(**fields)


def with_maps_read(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options, with each map of labels that is a file's path read from that file."""
    read = dict(options)
    for keyword, value in options.items():
        if OPTIONS[keyword].kind in (NEW_LABELS, NEW_NAMES) and isinstance(value, _PATH):
            from unconfuse.files.label_maps import read_pairs

            read[keyword] = dict(read_pairs(value, options.get("encoding")))
    return read


def read_options(
    options: Mapping[str, Any], purpose: Purpose | None = None, command: str = ""
) -> ReadOptions:
    """What to read from files, by the keywords of `uc.read`. Several models imply `compare`."""
    options = checked(with_maps_read(options))
    get = options.get
    predicted, scores = _names(get("predicted")), _names(get("score"))
    if get("lower_is_positive") is True and not scores:
        raise InputError("lower_is_positive=True names no score.", "Name its column with score=.")
    lower = scores if get("lower_is_positive") is True else _names(get("lower_is_positive"))
    scores += tuple(name for name in lower if name not in scores)
    if max(len(set(scores)), len(set(predicted))) > 1:
        if purpose not in (None, "compare"):
            raise InputError(
                f"`unconfuse {purpose}` judges one model, and several are named.",
                "Run it once for each, or use `unconfuse compare`.",
            )
        purpose = "compare"
    if purpose is None and get("model") is not None:
        purpose = "compare"
    return ReadOptions(
        purpose=purpose or "report",
        actual=get("actual"),
        predicted=predicted,
        scores=scores,
        class_scores=_names(get("class_scores")) if get("class_scores") else None,
        lower_is_positive=lower,
        counts=get("counts"),
        weights=get("weights"),
        clusters=get("clusters"),
        groups=tuple(dict.fromkeys(_names(get("groups")))),
        label_separator=get("label_separator"),
        sheet=get("sheet"),
        encoding=get("encoding"),
        rows=get("rows"),
        declared=declared_by(options),
        command=command,
        options=options,
    )


def _names(given: bool | str | Iterable[str] | None) -> tuple[str, ...]:
    if given is None or isinstance(given, bool):
        return ()
    return (given,) if isinstance(given, str) else tuple(given)


def refuse_unused(options: Mapping[str, Any], tally: Tally) -> None:
    """Refuses the options for a kind of score that the files turned out not to give."""
    if not (tally.scores or tally.boxes):
        NO_SCORES.refuse(options)
    (CLASS_SCORED if CLASS_SCORES in tally.scores else NO_CLASS_SCORES).refuse(options)


def are_paths(data: Any) -> bool:
    """Whether `data` is a file's path, or a list of them."""
    several = isinstance(data, list | tuple) and all(isinstance(one, _PATH) for one in data)
    return several or isinstance(data, _PATH)


def path_list(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """One path or several, as a list."""
    return [paths] if isinstance(paths, _PATH) else list(paths)


def named_columns(
    keys: Mapping[str, Any], scores: Mapping[str, Any], options: Mapping[str, Any]
) -> dict[str, Any]:
    """The keywords of `uc.read` for a function's columns, which are names in the file `data`."""
    measures = {key: options.get(key) for key in ("counts", "weights", "clusters")}
    details = {name_of(part): name for part, name in keys.items() if is_detail(part)}
    for part, name in {**keys, **scores, **measures}.items():
        is_optional = part == CLASS_SCORES or (part in measures and name is None)
        if not (isinstance(name, str) or is_optional):
            raise InputError(
                f"With a file as data=, {part} must be a column's name.",
                "Pass names, or read the file into a frame first.",
            )
    return {
        **options,
        **details,
        "actual": keys[ACTUAL],
        "predicted": [name for part, name in keys.items() if is_prediction(part)] or None,
        "score": [name for part, name in scores.items() if part != CLASS_SCORES] or None,
        "class_scores": list(scores[CLASS_SCORES]) if CLASS_SCORES in scores else None,
        "groups": [name for part, name in keys.items() if is_group(part)] or None,
    }


def _from_files(
    build: Callable[[Tally], Built],
    keys: Mapping[str, Any],
    scores: Mapping[str, Any],
    options: Mapping[str, Any],
    lower_is_positive: tuple[str, ...],
) -> Built:
    from unconfuse.files.reading import read_files

    named = named_columns(keys, scores, options)
    named["lower_is_positive"] = [scores[part] for part in lower_is_positive] or None
    columns = {**keys, **scores}
    models = {model_key(name): part for part, name in columns.items() if is_model(part)}
    wanted = read_options(named, "compare" if models else "threshold" if SCORE in scores else None)
    with read_files(path_list(options["data"]), wanted) as reading:
        tally = renamed(reading.tally, models)
        refuse_unused(options, tally)
        if PREDICTED in keys:
            tally = without_unasked_score(tally)
        try:
            return build(tally)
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
        return {group_key(name): column for name, column in groups.items()}
    if data is not None and isinstance(groups, str | list | tuple):
        names: Iterable[Any] = [groups] if isinstance(groups, str) else groups
        return {group_key(name): name for name in names}
    name = getattr(groups, "name", None)
    return {group_key(name if isinstance(name, str) and name else "group"): groups}
