"""`uc.slices`: the rows on which a model does worse than elsewhere."""

from collections.abc import Hashable, Mapping
from typing import Any

from unconfuse.api.keywords import ColumnLike, Labels, Missing, Order, Texts, Unknown, takes_options
from unconfuse.api.slices import SEARCH_OPTIONS, Slices
from unconfuse.api.sources import (
    are_paths,
    counted_result,
    named_columns,
    path_list,
    read_options,
    request_of,
)
from unconfuse.count.arrays.columns import as_column
from unconfuse.count.arrays.objects import column_names
from unconfuse.count.frames import (
    first_labels,
    first_rows,
    frame_names,
    is_lazy,
    with_origin,
)
from unconfuse.count.request import Request
from unconfuse.errors import InputError, listed
from unconfuse.files.columns.features import chosen_features
from unconfuse.files.headings import WIDE, is_count
from unconfuse.options import checked, given
from unconfuse.tally.labels import Label
from unconfuse.tally.ranges import as_numbers, digits_for, feature_key
from unconfuse.tally.tally import ACTUAL, PREDICTED, Origin, Tally


@takes_options()
def slices(
    actual: ColumnLike,
    predicted: ColumnLike,
    features: Any = None,
    *,
    metric: str | None = None,
    depth: int = 3,
    min_share: float = 0.005,
    data: Any = None,
    labels: Order = None,
    names: Mapping[Any, str] | None = None,
    relabel: Mapping[Any, Label] | None = None,
    positive: Labels = None,
    negative: Labels = None,
    ignore: Labels = None,
    background: Labels = None,
    missing: Missing = None,
    unknown: Unknown = None,
    extract: bool = False,
    extract_pattern: str | None = None,
    counts: ColumnLike = None,
    weights: ColumnLike = None,
    clusters: ColumnLike = None,
    na: Texts = None,
    no_na: bool = False,
    merge_lookalikes: bool = False,
    exact_labels: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Slices:
    """Finds the rows, described by a few features, on which a model does worse than elsewhere.

    It allows for the whole search, so on noise it finds nothing at least 95% of the time.

    Args:
        actual: The true labels.
        predicted: The predicted labels.
        features: A frame, a mapping from names to columns, or a rows-by-features array. With
            `data` it is a list of names, or None for all the other columns.
        metric: The rate that a slice is worse in, such as "fpr" or "recall[dog]". By default it
            is the error rate.

    The other keywords are those of `confusion_matrix`.

    Example:
        >>> import unconfuse as uc
        >>> site = ["north"] * 100 + ["south"] * 100
        >>> predicted = [1] * 95 + [0] * 5 + [1] * 60 + [0] * 40
        >>> worst = uc.slices([1] * 200, predicted, {"site": site})[0]
        >>> str(worst), worst.n, worst.value, worst.elsewhere
        ('site = south', 100, 0.4, 0.05)
    """
    options = given(locals())
    search = checked({key: options[key] for key in SEARCH_OPTIONS if key in options})
    keys = {ACTUAL: actual, PREDICTED: predicted}
    if are_paths(data):
        return _from_files(keys, options)
    request = _with_features(request_of(keys, {}, options), features, data, depth)

    def build(tally: Tally) -> Slices:
        return Slices(tally._replace(origin=tally.origin.plus(request.origin)), search)

    return counted_result(build, request, data)


def _from_files(keys: Mapping[str, Any], options: Mapping[str, Any]) -> Slices:
    from unconfuse.api.loading import opened

    named = given(named_columns(keys, {}, options))
    features = named.get("features", True)
    if features is not True and not _are_names(features):
        raise InputError(
            "With a file as data=, features must be columns' names.",
            "Pass names, or read the file into a frame first.",
        )
    named["features"] = [features] if isinstance(features, str) else features
    with opened(path_list(named.pop("data")), read_options(named)) as found:
        result: Slices = found.result
        return result


def _are_names(features: Any) -> bool:
    is_list = isinstance(features, list | tuple) or type(features).__name__ == "Index"
    return isinstance(features, str) or (is_list and all(isinstance(f, Hashable) for f in features))


def _with_features(request: Request, features: Any, data: Any, depth: int) -> Request:
    """The request with a key for each column that is a feature, and notes on the others."""
    columns, are_named = _columns(request, features, data)
    # A column that may be a count is left for counting to settle, as it is for a matrix.
    may_count = features is None and request.counts is None and len(frame_names(data)) < WIDE
    counts = [name for name in columns if may_count and is_count(name, surely=True)]
    columns = {name: column for name, column in columns.items() if name not in counts}
    keys = {feature_key(name): column for name, column in columns.items()}
    every = request._replace(keys={**request.keys, **keys})
    values = dict(every.keys)
    if data is not None:
        names = frame_names(data)
        named = dict(with_origin(every, names, lazy=is_lazy(data)).origin.columns)
        rows = first_rows(data, names) if is_lazy(data) else data
        values |= {part: rows[every.keys[part]] for part in values.keys() & named.keys()}
    samples = {part: first_labels(one, every.origin.describe(part)) for part, one in values.items()}
    chosen, notes = chosen_features(
        {name: samples[feature_key(name)] for name in columns},
        {part: samples[part] or () for part in (ACTUAL, PREDICTED)},
        actual_name=request.keys[ACTUAL] if isinstance(request.keys[ACTUAL], str) else ACTUAL,
        are_named=are_named,
        from_text=False,
        depth=depth,
    )
    if counts:
        notes.append(f"Passed over {listed(counts)} as a feature: it is named as a count.")
    keys = {key: keys[key] for key in map(feature_key, chosen)}
    digits = {key: digits_for(key, as_numbers(samples[key] or (), from_text=False)) for key in keys}
    return request._replace(
        keys={**request.keys, **keys}, digits=given(digits), origin=Origin(notes=tuple(notes))
    )


def _columns(request: Request, features: Any, data: Any) -> tuple[dict[str, Any], bool]:
    """Each column that may be a feature by its name, and whether the user named each one."""
    if features is None and data is None:
        raise InputError("There are no features.", "Pass a frame of them, or pass data=.")
    if features is None:
        used = [name for name in request.columns().values() if isinstance(name, Hashable)]
        return {str(name): name for name in frame_names(data) if name not in used}, False
    if data is not None and _are_names(features):
        names = [features] if isinstance(features, str) else features
        return {str(name): name for name in names}, True
    if is_lazy(features):
        raise InputError(
            "The features are a lazy frame, whose rows have no order to pair them by.",
            "Pass one frame as data=, and name its columns.",
        )
    if hasattr(features, "columns"):
        return {str(name): features[name] for name in column_names(features)}, False
    if isinstance(features, Mapping):
        return {str(name): column for name, column in features.items()}, False
    values = as_column(features, "features")
    if getattr(values, "ndim", 1) == 2:
        return {f"x{at}": column for at, column in enumerate(values.T)}, True
    return {str(getattr(features, "name", None) or "feature"): features}, True
