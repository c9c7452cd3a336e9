"""The slices that a search found."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self, overload

from unconfuse.analysis.analysis import Analysis
from unconfuse.analysis.settings import Settings
from unconfuse.analysis.slices import Search, Slice
from unconfuse.api.pooling import pooled
from unconfuse.api.results import Result
from unconfuse.errors import InputError, either, listed, quoted
from unconfuse.files.headings import matches
from unconfuse.options import OPTIONS, checked
from unconfuse.output import PathLike
from unconfuse.progress import progress
from unconfuse.tally.ranges import feature_name, is_feature
from unconfuse.tally.tally import Tally

SEARCH_OPTIONS = ("metric", "depth", "min_share")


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
        self._search = {key: options.get(key, OPTIONS[key].default) for key in SEARCH_OPTIONS}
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
