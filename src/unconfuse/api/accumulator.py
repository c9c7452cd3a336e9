"""Counting batch by batch, as in a training loop."""

import sys
from collections.abc import Mapping
from functools import reduce
from numbers import Integral
from typing import Any, Self, Unpack

import numpy as np

from unconfuse.api.keywords import Column, Declarations
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.counting.batches import Batches
from unconfuse.counting.frames import count_request, locate
from unconfuse.counting.ranks import RANK, by_rank, count_ranks
from unconfuse.counting.request import Request
from unconfuse.errors import InputError, quoted
from unconfuse.output import PathLike
from unconfuse.tally.declared import Declared, declare
from unconfuse.tally.saved import ROWS, save_result
from unconfuse.tally.table import ACTUAL, PREDICTED, Key, Measures, Tally, merge

_RANKS = "ranks"


class Accumulator:
    """A confusion matrix that is filled one batch at a time, and keeps no rows.

    It learns the classes as they appear. With `scores=True`, the predictions are a score for each
    class along axis 1, for the classes in `labels` or else for 0, 1, 2 and so on.
    """

    def __init__(self, *, scores: bool = False, **declarations: Unpack[Declarations]) -> None:
        self._declared = declare(**declarations)
        self._scores = bool(scores)
        if self._scores and self._declared.relabel:
            raise InputError(
                "With scores=True each class has a column, so they cannot be folded yet.",
                "Fold the result instead: accumulator.result().relabel(...).",
            )
        self.reset()

    def reset(self) -> None:
        """Forgets every batch, and keeps the options."""
        self._batches = Batches(self._declared)
        self._ranks = _empty(RANK)

    def update(
        self, actual: Column, predicted: Column, *, weights: Column = None, counts: Column = None
    ) -> None:
        """Counts a batch of labels, masks or tensors. A batch that is refused changes nothing."""
        plain = weights is None and counts is None and not self._scores
        if plain and self._batches.hold(actual, predicted):
            return
        request = Request(
            {ACTUAL: actual, PREDICTED: predicted}, {}, counts, weights, self._declared
        )
        if self._scores:
            self._add_ranks(by_rank(self._batches.add(count_ranks(request))))
            return
        tally = count_request(request)
        try:
            self._batches.add(tally)
        except InputError as error:
            raise locate(error, request) from None

    def _add_ranks(self, ranks: Tally) -> None:
        self._ranks = merge(
            [one for one in (self._ranks, ranks) if len(one.measures.rows)] or [ranks]
        )

    def result(self) -> ConfusionMatrix:
        """The matrix of every batch so far. More batches may follow."""
        return ConfusionMatrix(self._tallies()[ROWS])

    def top_k_accuracy(self, k: int) -> float:
        """The share of rows whose actual class has one of the `k` highest scores."""
        if not self._scores:
            raise InputError(
                "Top-k accuracy needs a score for each class.",
                "Pass them to the update of uc.Accumulator(scores=True).",
            )
        if not isinstance(k, Integral) or k < 1:
            raise InputError(f"k cannot be {quoted(k)}.", "Pass a whole number, 1 or more.")
        key, mass = self._ranks.keys[RANK], self._ranks.measures.mass
        within = np.array([isinstance(rank, int) and rank <= k for rank in key.labels], bool)
        return float(mass[within[key.codes]].sum() / mass.sum()) if mass.any() else float("nan")

    def merge(self, other: "Accumulator") -> Self:
        """Adds another accumulator's batches to this one, and returns this one."""
        self.__dict__.update((self + other).__dict__)
        return self

    def __add__(self, other: "Accumulator") -> "Accumulator":
        return _sum(self, other) if isinstance(other, Accumulator) else NotImplemented

    def __radd__(self, other: int) -> "Accumulator":
        """So that `sum` can start from 0."""
        return _sum(self) if isinstance(other, int) and other == 0 else NotImplemented

    def pooled(self, group: Any = None) -> "Accumulator":
        """The sum over the ranks of a `torch.distributed` group, each of which must call this.

        This accumulator stays as it is. In a lone process the sum is a copy.
        """
        distributed = sys.modules.get("torch.distributed")
        if not (distributed and distributed.is_available() and distributed.is_initialized()):
            return _sum(self)
        everyone: list[Any] = [None] * distributed.get_world_size(group)
        distributed.all_gather_object(everyone, self, group=group)
        return _sum(*everyone)

    def save(self, path: PathLike) -> None:
        """Writes a saved result, from which `uc.load` gives an accumulator that can go on."""
        save_result(path, "accumulator", self._tallies())

    def __reduce__(self) -> tuple[Any, ...]:
        return resumed, (self._tallies(),)

    def _tallies(self) -> dict[str, Tally]:
        rows = self._batches.tally() or _empty(ACTUAL, PREDICTED).declaring(self._declared)
        return {ROWS: rows, _RANKS: self._ranks} if self._scores else {ROWS: rows}

    def __repr__(self) -> str:
        return f"<Accumulator of {int(self._tallies()[ROWS].measures.rows.sum()):,} rows>"


def resumed(*states: Mapping[str, Tally]) -> Accumulator:
    """An accumulator that has seen the batches of some others, given by their tallies."""
    total = Accumulator(scores=_RANKS in states[0])
    if any(state.keys() != states[0].keys() for state in states):
        raise InputError(
            "An accumulator with scores=True cannot be added to one without.",
            "Add their results instead: first.result() + second.result().",
        )
    total._declared = reduce(Declared.shared_with, [state[ROWS].declared for state in states])
    total.reset()
    # Ranks among different numbers of classes do not add, so their lists stay as they are.
    shared = total._declared._replace(labels=()) if total._scores else total._declared
    for state in states:
        total._batches.add(state[ROWS].declaring(shared))
        if total._scores:
            total._add_ranks(state[_RANKS])
    return total


def _sum(*accumulators: Accumulator) -> Accumulator:
    return resumed(*(one._tallies() for one in accumulators))


def _empty(*keys: str) -> Tally:
    nothing = np.empty(0, np.int64)
    return Tally(dict.fromkeys(keys, Key([], nothing)), Measures(nothing))
