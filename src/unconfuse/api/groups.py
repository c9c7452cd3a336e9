"""One matrix for each site, fold, day or other group."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from unconfuse.api.keywords import Method
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.results import Result
from unconfuse.metrics.query import ask
from unconfuse.tally.labels import Label
from unconfuse.tally.view import View

if TYPE_CHECKING:
    from unconfuse.inference.estimate import Estimate


class GroupGap(NamedTuple):
    """Group `b`'s rate minus group `a`'s."""

    a: Label
    b: Label
    estimate: "Estimate"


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
        self, name: str, label: Label = None, *, level: float = 0.95, method: Method | None = None
    ) -> "dict[Label, Estimate]":
        """A rate with its interval for each group."""
        from unconfuse.inference.estimate import confidence
        from unconfuse.summary.groups import rates_in

        view = self._view
        rates = rates_in(view, ask(view.classes, name, label), confidence(level, method))
        return dict(zip(map(_key, view.group_codes()[0]), rates.each(), strict=True))

    def gaps(
        self,
        name: str,
        label: Label = None,
        *,
        reference: Any = None,
        level: float = 0.95,
        method: Method | None = None,
    ) -> list[GroupGap]:
        """A rate's gap between the extremes, or each group's against `reference`."""
        from unconfuse.inference.estimate import confidence
        from unconfuse.summary.groups import gaps_in

        query = ask(self._view.classes, name, label)
        found = gaps_in(self._view, query, reference, confidence(level, method))
        return [GroupGap(a and _key(a), b and _key(b), estimate) for a, b, estimate in found]
