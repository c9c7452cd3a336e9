"""One matrix for each site, fold, day or other group."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from unconfuse.analysis.figures import NamedGap, group_gaps
from unconfuse.api.keywords import MethodName
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.results import Result
from unconfuse.intervals.estimate import Estimate
from unconfuse.metrics.query import Average
from unconfuse.tally.labels import Label
from unconfuse.tally.view import View


class _LargestGap(NamedTuple):
    a: Label
    b: Label
    estimate: Estimate


class GroupGap(_LargestGap):
    """Group `b`'s figure minus group `a`'s, as `(a, b, estimate)`."""

    #: The p of this pair alone, and that which allows for every pair, as the interval does.
    p: float
    p_adjusted: float

    @classmethod
    def _of(cls, gap: NamedGap) -> "GroupGap":
        found = cls(gap.a and _key(gap.a), gap.b and _key(gap.b), gap.estimate)
        found.p, found.p_adjusted = gap.p, gap.p_adjusted
        return found


def _key(group: tuple[Label, ...]) -> Label:
    return group[0] if len(group) == 1 else group


class Groups(Result, Mapping[Any, ConfusionMatrix]):
    """Maps each group to its matrix, all on the same labels. Crossed groups are tuples, and
    missing is the group None."""

    __slots__ = ("_cached_parts",)
    _kind = "groups"
    _cached_parts: dict[Label, View]

    @property
    def _parts(self) -> dict[Label, View]:
        if not hasattr(self, "_cached_parts"):
            whole = self._view.without_scores()
            self._cached_parts = {_key(group): part for group, part in whole.by_group()}
        return self._cached_parts

    def __getitem__(self, group: Label) -> ConfusionMatrix:
        return ConfusionMatrix._of_view(self._parts[group], whole=True)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def __contains__(self, group: object) -> bool:
        return group in self._parts

    @property
    def pooled(self) -> ConfusionMatrix:
        """The matrix of all groups' rows together."""
        return ConfusionMatrix._of_view(self._view._replace(groups={}))

    def rates(
        self,
        name: str,
        label: Label = None,
        average: Average | None = None,
        *,
        level: float = 0.95,
        method: MethodName | None = None,
        **parameters: Any,
    ) -> dict[Label, Estimate]:
        """A figure with its interval for each group. It takes what `interval` takes."""
        analysis, figure = self._asked(name, label, average, parameters, level=level, method=method)
        figure.refuse_affixes(name)
        estimates = analysis.group_estimates(analysis.ask(figure)).each()
        return dict(zip(map(_key, self._view.group_codes()[0]), estimates, strict=True))

    def gaps(
        self,
        name: str,
        label: Label = None,
        *,
        reference: Any = None,
        level: float = 0.95,
        method: MethodName | None = None,
    ) -> list[GroupGap]:
        """A figure's gap between the extremes, or each group's against `reference`."""
        options = {"reference": reference, "level": level, "method": method}
        analysis, figure = self._asked(name, label, None, {}, **options)
        figure.refuse_affixes(name, across="gap")
        found = group_gaps(analysis, analysis.ask(figure))
        return list(map(GroupGap._of, found))
