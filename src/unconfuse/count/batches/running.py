"""A running tally. Each batch is checked as it comes, and small ones are counted in bulk."""

from collections.abc import Iterable, Sized
from math import prod
from typing import Any

import numpy as np

from unconfuse.count.arrays.encoders import TooManyLabels
from unconfuse.count.batches.batch_buffer import HELD_ROWS, Held
from unconfuse.count.batches.top_k_ranks import RANK, count_ranks
from unconfuse.count.frames import count_request, locate
from unconfuse.count.request import Request
from unconfuse.errors import InputError, listed, option
from unconfuse.tally.adding import merge
from unconfuse.tally.codings import mixed_types, scores_as_labels
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import MAX_LABELS, Label
from unconfuse.tally.tally import (
    ACTUAL,
    CLUSTER,
    MAX_ROWS,
    PREDICTED,
    SCORE,
    Key,
    Measures,
    Tally,
    refuse_overflow,
)
from unconfuse.tally.view import View
from unconfuse.tally.viewing import view

_SPARE_CELLS = 1 << 18
# What a tally costs beyond its cells, in cells.
_OVERHEAD = 1 << 10


class Batches:
    """The tally of the batches so far. A batch that is refused changes nothing."""

    def __init__(self, declared: Declared, *, scores: bool) -> None:
        self.declared = declared
        self.scores = scores
        self._parts: list[Tally] = []
        self._ranks: list[Tally] = []
        self._cells = 0
        self._rows = 0
        self._classes: set[Label] = set()
        self._has_actual_fractions = False
        self._held = Held(declared, scores=scores)
        is_for_one_score = declared.grid or declared.lower_is_positive
        self._may_hold = not (is_for_one_score or declared.relabel or _has_text(declared.ignore))

    def hold(self, actual: Any, predicted: Any) -> bool:
        """Whether the batch was kept, to be counted later. If not, it is for `count`."""
        return self._may_hold and self._held.add(actual, predicted)

    def count(self, request: Request) -> None:
        tally = self._tally_of(request)
        try:
            self.add(tally)
        except InputError as error:
            raise error if self.scores else locate(error, request) from None

    def add(self, tally: Tally, ranks: Tally | None = None) -> None:
        """Adds a batch's tally, or all that another `Batches` has."""
        self._count_held()
        batch = view(tally, partial=True)
        if len(tally.measures.rows):
            if PREDICTED in tally.keys:
                self._refuse_scores(batch)
            self._refuse_unlike(batch)
            if self.scores and not self._parts:
                # Only now is it known how many classes there are.
                self._held = Held(tally.declared, scores=True)
            self._keep(batch, ranks)

    def _tally_of(self, request: Request) -> Tally:
        if self.scores and self._is_one_score(request):
            keys = dict(request.keys)
            return count_request(request._replace(scores={SCORE: keys.pop(PREDICTED)}, keys=keys))
        return count_ranks(request) if self.scores else count_request(request)

    def _is_one_score(self, request: Request) -> bool:
        """Whether a batch has one score for each actual label, and not one for each class."""
        actual, scores = (_shape(request.keys[name]) for name in (ACTUAL, PREDICTED))
        # An empty batch is judged by its other axes.
        if prod(filter(None, scores)) == prod(filter(None, actual)):
            return True
        if self.declared.grid or self.declared.lower_is_positive:
            raise InputError(
                f"The scores have shape {scores}, and the actual labels {actual}.",
                "With thresholds= or lower_is_positive=, pass one score for each label.",
            )
        return False

    def _count_held(self) -> None:
        if columns := self._held.columns():
            keys = dict(zip((ACTUAL, PREDICTED), columns, strict=True))
            batch = view(self._tally_of(Request(keys, declared=self.declared)), partial=True)
            self._held.clear()
            self._keep(batch)

    def _refuse_scores(self, batch: View) -> None:
        """One batch may lack a class, so fractions pass if any actual label is a fraction too."""
        keys = batch.tally.keys
        fractions = _fractions(keys[PREDICTED].labels).intersection(batch.classes.labels)
        if not fractions or self.declared.labels or self._has_actual_fractions:
            return
        if not _fractions(keys[ACTUAL].labels):
            fault = scores_as_labels(PREDICTED, fractions)
            raise InputError(
                fault.cause,
                f"{fault.remedy} For a score for each class, use uc.Accumulator(scores=True). "
                f"If they are classes, list them in {option('labels')}.",
            )

    def _refuse_unlike(self, batch: View) -> None:
        """Refuses what could not be added to the earlier batches."""
        measures = batch.tally.measures
        if self._parts and (odd := _extras(batch.tally) ^ _extras(self._parts[0])):
            raise InputError(
                f"Some batches have {min(odd)} and others have none.",
                f"Pass {option(min(odd))} with every batch, or with none.",
            )
        if self._parts and self._parts[0].scores.keys() != batch.tally.scores.keys():
            raise InputError(
                "Some batches have one score a row, and others a score for each class.",
                "Pass the same kind in every batch.",
            )
        mine = (self._parts[0].declared if self._parts else self.declared).labels
        if mine and mine != batch.tally.declared.labels:
            raise InputError(
                f"There are scores for the classes {listed(batch.tally.declared.labels)}, but "
                f"other batches had them for {listed(mine)}.",
                "Pass a score for every class in every batch.",
            )
        refuse_overflow(np.array([self._rows, measures.rows.sum()]))
        if new := set(batch.classes.labels) - self._classes:
            if len(self._classes) + len(new) > MAX_LABELS:
                raise TooManyLabels().about("the batches")
            if fault := mixed_types(self._classes | new):
                raise InputError(f"{fault.cause} That is across batches.", fault.remedy)

    def _keep(self, batch: View, ranks: Tally | None = None) -> None:
        tally, classes = batch.tally, batch.classes.labels
        if RANK in tally.keys:
            ranks = Tally({RANK: batch.groups[RANK]}, batch.measures).compact()
            tally = tally._replace(
                keys={name: key for name, key in tally.keys.items() if name != RANK}
            )
            tally = tally.compact()
        if ranks is not None:
            self._ranks.append(ranks)
        self._classes.update(classes)
        self._has_actual_fractions |= bool(_fractions(tally.keys[ACTUAL].labels))
        self._rows += int(tally.measures.rows.sum())
        self._may_hold = (
            self._may_hold
            and tally.measures.weight is None
            and CLUSTER not in tally.keys
            and not tally.scores
            and not _has_text(classes)
            and len(self._classes) <= MAX_LABELS
            and self._rows < MAX_ROWS - HELD_ROWS
        )
        self._parts.append(tally)
        self._cells += len(tally.measures.rows) + _OVERHEAD
        # Merging only when the cells have doubled keeps the cost of each batch flat.
        if self._cells > 2 * len(self._parts[0].measures.rows) + _SPARE_CELLS:
            self._merge()

    def _merge(self) -> None:
        self._parts = [merge(self._parts)]
        self._ranks = [merge(self._ranks)] if self._ranks else []
        self._cells = len(self._parts[0].measures.rows)

    def tallies(self) -> tuple[Tally, Tally]:
        """By actual and predicted, and by `RANK`. The second has rows only with scores."""
        self._count_held()
        if not self._parts:
            return _empty(ACTUAL, PREDICTED).declaring(self.declared), _empty(RANK)
        self._merge()
        return self._parts[0], self._ranks[0] if self._ranks else _empty(RANK)


def _shape(values: Any) -> tuple[int, ...]:
    if hasattr(values, "shape"):
        return tuple(values.shape)
    if not isinstance(values, Sized):
        raise InputError("A batch of scores has no length.", "Pass lists, arrays or tensors.")
    first = values[0] if isinstance(values, list | tuple) and values else 0
    return (len(values), *np.shape(first))


def _empty(*keys: str) -> Tally:
    nothing = np.empty(0, np.int64)
    return Tally(dict.fromkeys(keys, Key([], nothing)), Measures(nothing))


def _extras(tally: Tally) -> set[str]:
    """The keywords that a batch was given, of those that all must have if one does."""
    given = {"weights": tally.measures.weight is not None, "clusters": CLUSTER in tally.keys}
    return {keyword for keyword, is_given in given.items() if is_given}


def _has_text(labels: Iterable[Label]) -> bool:
    return any(issubclass(kind, str) for kind in set(map(type, labels)))


def _fractions(labels: Iterable[Label]) -> set[Label]:
    return {label for label in labels if type(label) is float}
