"""`uc.slices`: the rows on which a model does worse than elsewhere."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Self, overload

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.slices import Search, Slice
from unconfuse.api.keywords import Column, Labels, Missing, Order, Texts, Unknown, takes_options
from unconfuse.api.pooling import pooled
from unconfuse.api.results import Result
from unconfuse.api.sources import are_paths, named_columns, path_list, read_options, request_of
from unconfuse.count.arrays.columns import as_column
from unconfuse.count.arrays.objects import column_names
from unconfuse.count.frames import (
    count_request,
    first_labels,
    first_rows,
    frame_names,
    is_lazy,
    locate,
    with_origin,
)
from unconfuse.count.request import Request
from unconfuse.errors import InputError, either, listed, quoted
from unconfuse.files.columns.features import chosen_features
from unconfuse.files.columns.headings import WIDE, is_count, matches
from unconfuse.options import OPTIONS, checked, given
from unconfuse.output import PathLike
from unconfuse.progress import progress
from unconfuse.tally.labels import Label
from unconfuse.tally.ranges import as_numbers, digits_for, feature_key, feature_name, is_feature
from unconfuse.tally.tally import ACTUAL, PREDICTED, Origin, Tally

_SEARCH = ("metric", "depth", "min_share")


class Slices(Result, Sequence[Slice]):
    """The slices that are worse than chance explains, worst first. It is empty if there is none.

    Each has `conditions`, `n`, `value`, `low`, `high`, `elsewhere`, `share_of_errors` and
    `p_adjusted`. Printing one gives its conditions in words.
    """

    __slots__ = ("_search",)
    _kind = "slices"

    def __init__(self, tally: Tally, options: Mapping[str, Any] = {}) -> None:
        if not any(map(is_feature, tally.keys)):
            raise InputError(
                "There is no feature to search for slices.",
                "Read a file that has a row for each case, with columns that describe it.",
            )
        if isinstance(named := options.get("features"), list | tuple):
            tally = _with_only(tally, named)
        super().__init__(tally)
        self._search = {key: options.get(key, OPTIONS[key].default) for key in _SEARCH}
        checked(self._search)
        if self._asking().is_comparison:
            raise InputError(
                "Slices are sought for one model, and there are several.",
                either(command="Name one with --predicted.", python="Name one."),
            )
        # An option that cannot be met is an error now, and not when a slice is asked for.
        with progress("Searching slices"):
            len(self)

    @property
    def _slices(self) -> list[Slice]:
        return self._asking().once(Search).slices

    @overload
    def __getitem__(self, index: int) -> Slice: ...
    @overload
    def __getitem__(self, index: slice) -> list[Slice]: ...
    def __getitem__(self, index: int | slice) -> Slice | list[Slice]:
        return self._slices[index]

    def __iter__(self) -> Iterator[Slice]:
        return iter(self._slices)

    def __len__(self) -> int:
        return len(self._slices)

    def _analysed(self, settings: Settings) -> Analysis:
        options = {**settings.options, **self._search}
        analysis = Analysis(self._view, settings._replace(options=options))
        usual = getattr(self, "_cached_analysis", None)
        if usual and usual.settings.confidence == settings.confidence:
            analysis.remember(Search, usual.once(Search))
        return analysis

    def _write_rows(self, reading: Any, path: PathLike) -> None:
        search = self._asking().once(Search)
        rules = [(str(one), list(map(search.as_counted, one.conditions))) for one in self]
        reading.write_errors(self._view, path, rules)

    def _saved_settings(self) -> Mapping[str, Any]:
        return self._search

    def __add__(self, other: Self) -> Self:
        if not isinstance(other, Slices):
            return NotImplemented
        if self._search != other._search:
            raise InputError(
                "These slices were sought in different ways.",
                "Give both the same metric, depth and min_share.",
            )
        return type(self)(pooled([self._tally, other._tally], of_score=False), self._search)

    def __eq__(self, other: object) -> bool:
        """Whether both hold the same rows, and were searched in the same way."""
        if not isinstance(other, Slices):
            return NotImplemented
        return self._search == other._search and super().__eq__(other)

    __hash__ = Result.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._tally, self._search)

    def __repr__(self) -> str:
        return f"<Slices: {len(self)} found in {self.n:,} rows>"


def _with_only(tally: Tally, named: Sequence[str]) -> Tally:
    """With only the features that are named, of those that a saved result may hold."""
    held = {feature_name(key): key for key in tally.keys if is_feature(key)}
    kept = {key for name, key in held.items() if any(matches(one, [name]) for one in named)}
    passed = " ".join(tally.origin.notes)
    if absent := [
        one for one in named if not matches(one, list(held)) and quoted(one) not in passed
    ]:
        raise InputError(f"There is no feature {listed(absent)}.", f"They are {listed(held, 20)}.")
    keys = {name: key for name, key in tally.keys.items() if name in kept or not is_feature(name)}
    if len(keys) == len(tally.keys):
        return tally
    columns = tuple(one for one in tally.origin.columns if one[0] in keys or not is_feature(one[0]))
    return tally._replace(keys=keys, origin=tally.origin._replace(columns=columns)).compact()


@takes_options()
def slices(
    actual: Column,
    predicted: Column,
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
    counts: Column = None,
    weights: Column = None,
    clusters: Column = None,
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
    search = checked({key: options[key] for key in _SEARCH if key in options})
    keys = {ACTUAL: actual, PREDICTED: predicted}
    if are_paths(data):
        return _from_files(keys, options)
    request = _with_features(request_of(keys, {}, options), features, data, depth)
    origin = request.origin
    if data is None:
        tally = count_request(request)
    else:
        from unconfuse.api.frame_counts import count_frame

        request, tally = count_frame(request, data)
    try:
        return Slices(tally._replace(origin=tally.origin.plus(origin)), search)
    except InputError as error:
        raise locate(error, request, data) from None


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
