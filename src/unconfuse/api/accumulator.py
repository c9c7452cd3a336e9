"""Counting batch by batch, as in a training loop."""

import sys
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Self

import numpy as np

from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.counting.batches import Batches
from unconfuse.counting.frames import count_request, locate
from unconfuse.counting.ranks import RANK, by_rank, count_ranks
from unconfuse.counting.request import Request
from unconfuse.errors import InputError, quoted
from unconfuse.output import PathLike
from unconfuse.tally.declared import Declared, Missing, declare
from unconfuse.tally.labels import Label
from unconfuse.tally.saved import ROWS, Saved, save_result
from unconfuse.tally.table import ACTUAL, PREDICTED, Key, Measures, Tally, merge

_RANKS = "ranks"


class Accumulator:
    """A confusion matrix that is filled one batch at a time, and keeps no rows.

    It learns the classes as they appear. With `scores=True`, the predictions are a score for each
    class along axis 1, for the classes in `labels` or else for 0, 1, 2 and so on.
    """

    def __init__(
        self,
        *,
        labels: Iterable[Label] | None = None,
        names: Mapping[Any, str] | None = None,
        positive: Any = None,
        negative: Any = None,
        ignore: Any = None,
        background: Any = None,
        missing: Missing | None = None,
        scores: bool = False,
    ) -> None:
        self._declared = declare(
            labels=labels,
            names=names,
            positive=positive,
            negative=negative,
            ignore=ignore,
            background=background,
            missing=missing,
        )
        self._scores = bool(scores)
        self.reset()

    def reset(self) -> None:
        """Forgets every batch, and keeps the options."""
        self._batches = Batches(self._declared)
        self._ranks: Tally | None = None

    def update(
        self, actual: Any, predicted: Any, *, weights: Any = None, counts: Any = None
    ) -> None:
        """Counts a batch of labels, masks or tensors. A batch that is refused changes nothing."""
        plain = weights is None and counts is None and not self._scores
        if plain and self._batches.hold(actual, predicted):
            return
        request = Request(
            {ACTUAL: actual, PREDICTED: predicted}, {}, counts, weights, self._declared
        )
        if self._scores:
            self._update_scores(request)
            return
        tally = count_request(request)
        try:
            self._batches.add(tally)
        except InputError as error:
            raise locate(error, request) from None

    def _update_scores(self, request: Request) -> None:
        tally = count_ranks(request)
        if not len(tally.measures.rows):
            return
        ranks = by_rank(self._batches.add(tally))
        self._ranks = ranks if self._ranks is None else merge([self._ranks, ranks])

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
        if self._ranks is None:
            return float("nan")
        key, mass = self._ranks.keys[RANK], self._ranks.measures.mass
        within = np.array([isinstance(rank, int) and rank <= k for rank in key.labels], bool)
        return float(mass[within[key.codes]].sum() / mass.sum()) if mass.any() else float("nan")

    def merge(self, other: "Accumulator") -> Self:
        """Adds another accumulator's batches to this one, and returns this one."""
        self.__dict__.update(_sum(self, other).__dict__)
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
        settings = {"scores": self._scores, "labels": self._declared.labels}
        save_result(path, "accumulator", self._tallies(), settings)

    @classmethod
    def from_saved(cls, saved: Saved) -> Self:
        declared = saved.tallies[ROWS].declared._replace(labels=saved.settings["labels"])
        restored = cls.__new__(cls)
        restored.__setstate__((declared, saved.settings["scores"], saved.tallies))
        return restored

    def __getstate__(self) -> tuple[Declared, bool, Mapping[str, Tally]]:
        return self._declared, self._scores, self._tallies()

    def __setstate__(self, state: tuple[Declared, bool, Mapping[str, Tally]]) -> None:
        self._declared, self._scores, tallies = state
        self.reset()
        self._batches.add(tallies[ROWS])
        self._ranks = tallies.get(_RANKS)

    def _tallies(self) -> dict[str, Tally]:
        nothing = np.empty(0, np.int64)
        keys = dict.fromkeys((ACTUAL, PREDICTED), Key([], nothing))
        rows = self._batches.tally() or Tally(keys, Measures(nothing), declared=self._declared)
        return {ROWS: rows} if self._ranks is None else {ROWS: rows, _RANKS: self._ranks}

    def __repr__(self) -> str:
        return f"<Accumulator of {int(self._tallies()[ROWS].measures.rows.sum()):,} rows>"


def _sum(*accumulators: Accumulator) -> Accumulator:
    total = Accumulator(scores=accumulators[0]._scores)
    total._declared = accumulators[0]._declared
    for one in accumulators:
        if not isinstance(one, Accumulator) or one._scores != total._scores:
            raise InputError(
                "Only accumulators that agree in scores= can be added.",
                "Add their results instead: first.result() + second.result().",
            )
        total._declared = total._declared.shared_with(one._declared)
    total.reset()
    for one in accumulators:
        tally = one._tallies()[ROWS]
        total._batches.add(tally.declaring(total._declared))
    ranks = [one._ranks for one in accumulators if one._ranks is not None]
    total._ranks = merge(ranks) if ranks else None
    return total
