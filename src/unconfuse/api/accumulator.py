"""Counting batch by batch, as in a training loop."""

import copy
import sys
import threading
from collections.abc import Mapping
from functools import reduce
from typing import Any, Self

import numpy as np

from unconfuse.api.keywords import Column, Labels, Missing, Order, Texts, Unknown, takes_options
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.sources import declared_by
from unconfuse.count.batches.running import Batches
from unconfuse.count.batches.top_k_ranks import RANK
from unconfuse.count.request import Request
from unconfuse.errors import InputError
from unconfuse.options import NO_CLASS_SCORES, given
from unconfuse.options import RANK as TOP_K
from unconfuse.output import PathLike
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label
from unconfuse.tally.saved import ROWS, save_result
from unconfuse.tally.tally import ACTUAL, CLUSTER, PREDICTED, Tally

_RANKS = "ranks"


class Accumulator:
    """A confusion matrix that is filled one batch at a time, and keeps no rows.

    It learns the classes as they appear. Accumulators add, and several threads may share one.

    Example:
        >>> import unconfuse as uc
        >>> accumulator = uc.Accumulator(ignore=-100)
        >>> accumulator.update([0, 1, -100], [0, 1, 1])
        >>> accumulator.update([1, 2], [2, 2])
        >>> accumulator.result().accuracy()
        0.75
    """

    @takes_options()
    def __init__(
        self,
        *,
        scores: bool = False,
        labels: Order = None,
        names: Mapping[Any, str] | None = None,
        relabel: Mapping[Any, Label] | None = None,
        positive: Labels = None,
        negative: Labels = None,
        ignore: Labels = None,
        background: Labels = None,
        missing: Missing = None,
        unknown: Unknown = None,
        na: Texts = None,
        no_na: bool = False,
        merge_lookalikes: bool = False,
        exact_labels: bool = False,
        extract: bool = False,
        extract_pattern: str | None = None,
        logits: bool | None = None,
    ) -> None:
        """An accumulator that has seen no batch.

        Args:
            scores: Whether the predictions are a score for each class, along axis 1. The classes
                are those of `labels`, or else 0, 1, 2 and so on.
            logits: Whether those scores are logits. It changes no figure here, since a softmax
                keeps the order of a row's scores.
        """
        options = given(locals())
        if not scores:
            NO_CLASS_SCORES.refuse(options)
        declared = declared_by(options)._replace(logits=None)
        if scores and declared.relabel:
            raise InputError(
                "With scores=True each class has a column, so they cannot be folded yet.",
                "Fold the result instead: accumulator.result().relabel(...).",
            )
        self._batches = Batches(declared, scores=bool(scores))
        self._lock = threading.RLock()

    def reset(self) -> None:
        """Forgets every batch, and keeps the options."""
        with self._lock:
            self._batches = Batches(self._batches.declared, scores=self._batches.scores)

    def update(
        self,
        actual: Column,
        predicted: Column,
        *,
        weights: Column = None,
        counts: Column = None,
        clusters: Column = None,
    ) -> None:
        """Counts a batch of labels, masks or tensors. A batch that is refused changes nothing.

        Args:
            actual: The true labels, or masks of them along the first axis.
            predicted: The model's labels in the same shape or, with `scores=True`, its scores.
            weights: A sampling weight for each row. Every batch has them, or none does.
            counts: How many rows each entry stands for.
            clusters: An id for each row, or for each mask. Rows with the same id, in any batch,
                are not taken as independent. Every batch has them, or none does.
        """
        is_plain = weights is None and counts is None and clusters is None
        with self._lock:
            batches = self._batches
            if is_plain and batches.hold(actual, predicted):
                return
            keys = {ACTUAL: actual, PREDICTED: predicted}
            if clusters is not None:
                keys[CLUSTER] = clusters
            batches.count(Request(keys, {}, counts, weights, batches.declared))

    def result(self) -> ConfusionMatrix:
        """The matrix of every batch so far. More batches may follow."""
        return ConfusionMatrix(self._tallies()[ROWS])

    def top_k_accuracy(self, k: int) -> float:
        """The share of rows whose actual class has one of the `k` highest scores."""
        if not self._batches.scores:
            raise InputError(
                "Top-k accuracy needs a score for each class.",
                "Pass them to the update of uc.Accumulator(scores=True).",
            )
        k = TOP_K.parse("k", k)
        ranks = self._tallies()[_RANKS]
        key, mass = ranks.keys[RANK], ranks.measures.mass
        within = np.array([isinstance(rank, int) and rank <= k for rank in key.labels], bool)
        return float(mass[within[key.codes]].sum() / mass.sum()) if mass.any() else float("nan")

    def merge(self, other: "Accumulator") -> Self:
        """Adds another accumulator's batches to this one, and returns this one."""
        # The other is copied first, so that no thread ever holds two accumulators' locks.
        theirs = copy.copy(other)
        with self._lock:
            self._batches = (self + theirs)._batches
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
        with self._lock:
            rows, ranks = self._batches.tallies()
        return {ROWS: rows, _RANKS: ranks} if self._batches.scores else {ROWS: rows}

    def __repr__(self) -> str:
        return f"<Accumulator of {int(self._tallies()[ROWS].measures.rows.sum()):,} rows>"


def resumed(*states: Mapping[str, Tally]) -> Accumulator:
    """An accumulator that has seen the batches of some others, given by their tallies."""
    if any(state.keys() != states[0].keys() for state in states):
        raise InputError(
            "An accumulator with scores=True cannot be added to one without.",
            "Add their results instead: first.result() + second.result().",
        )
    declared = reduce(Declared.shared_with, [state[ROWS].declared for state in states])
    total = Accumulator()
    total._batches = Batches(declared, scores=_RANKS in states[0])
    # Ranks among different classes do not add, so each keeps its own list for the check.
    shared = declared._replace(labels=()) if total._batches.scores else declared
    for state in states:
        total._batches.add(state[ROWS].declaring(shared), state.get(_RANKS))
    return total


def _sum(*accumulators: Accumulator) -> Accumulator:
    return resumed(*(one._tallies() for one in accumulators))
