"""Counting batch by batch, as in a training loop."""

import copy
import sys
import threading
from collections.abc import Mapping
from functools import reduce
from typing import TYPE_CHECKING, Any, Never, Self, TypeAlias

import numpy as np

from unconfuse.api.keywords import (
    ColumnLike,
    Labels,
    Missing,
    Order,
    Texts,
    Thresholds,
    Unknown,
    takes_options,
)
from unconfuse.api.matrix import ConfusionMatrix
from unconfuse.api.sources import declared_by
from unconfuse.count.batches.running import Batches
from unconfuse.count.batches.top_k_ranks import RANK
from unconfuse.count.request import Request
from unconfuse.errors import InputError
from unconfuse.option_kinds import RANK as TOP_K
from unconfuse.options import NO_CLASS_SCORES, SETS, given, unexpected
from unconfuse.output import PathLike
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label
from unconfuse.tally.saved import ROWS, Saved, save_result
from unconfuse.tally.tally import ACTUAL, CLUSTER, PREDICTED, SCORE, Tally

if TYPE_CHECKING:
    from unconfuse.api.multilabel import Multilabel
    from unconfuse.api.sweeps import Sweep
    from unconfuse.count.batches.label_sets import SetBatches
    from unconfuse.tally.multilabel import SetTallies

#: The tallies of the batches, by name, or those of sets of labels.
State: TypeAlias = "Mapping[str, Tally] | SetTallies"
_RANKS = "ranks"


class Accumulator:
    """A result that is filled one batch at a time: of labels, of scores or of sets of labels.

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
        multilabel: bool = False,
        thresholds: Thresholds = None,
        lower_is_positive: bool = False,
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
            scores: Whether the predictions are scores: one a row, or one for each class along
                axis 1. Those classes are `labels`, or else 0, 1, 2 and so on.
            multilabel: Whether each row has a set of labels, as for `uc.multilabel`.
            thresholds: Count one score a row on a grid, so that memory does not grow with the
                rows: a list of thresholds, or how many to spread from 0 to 1.
            lower_is_positive: Whether the predictions are one score a row, and a lower score
                means positive.
            logits: Whether those scores are logits. It changes no figure here, since a softmax
                keeps the order of a row's scores.
        """
        options = given(locals())
        if multilabel:
            SETS.refuse(options)
            if scores:
                raise InputError(
                    "With multilabel=True the predictions are labels, not scores.",
                    "Leave out scores=, and cut them in each batch, as with logits >= 0.",
                )
        if thresholds is not None or lower_is_positive or not scores:
            NO_CLASS_SCORES.refuse(options)
        lower = (SCORE,) if options.pop("lower_is_positive", False) else ()
        declared = declared_by(options)._replace(logits=None, lower_is_positive=lower)
        scores = bool(scores or declared.grid or lower)
        if scores and declared.relabel:
            raise InputError(
                "With scores, the classes cannot be folded while they are counted.",
                "Fold the result instead: accumulator.result().relabel(...).",
            )
        self._batches: Batches | SetBatches = (
            _set_batches(declared) if multilabel else Batches(declared, scores=scores)
        )
        self._lock = threading.RLock()

    def reset(self) -> None:
        """Forgets every batch, and keeps the options."""
        with self._lock:
            old = self._batches
            self._batches = (
                Batches(old.declared, scores=old.scores)
                if isinstance(old, Batches)
                else _set_batches(old.declared)
            )

    def update(
        self,
        actual: ColumnLike,
        predicted: ColumnLike,
        *,
        weights: ColumnLike = None,
        counts: ColumnLike = None,
        clusters: ColumnLike = None,
        **unknown: Never,
    ) -> None:
        """Counts a batch of labels, masks or tensors. A batch that is refused changes nothing.

        Args:
            actual: The true labels, masks of them along the first axis, or sets of them.
            predicted: The model's labels in the same shape or, with `scores=True`, its scores.
            weights: A sampling weight for each row. Every batch has them, or none does.
            counts: How many rows each entry stands for.
            clusters: An id for each row, or for each mask. Rows with the same id, in any batch,
                are not taken as independent. Every batch has them, or none does.
        """
        # `takes_options` would add a call to every small batch.
        if unknown:
            raise unexpected(min(unknown), ("weights", "counts", "clusters"), "Accumulator.update")
        with self._lock:
            batches = self._batches
            if weights is counts is clusters is None and batches.hold(actual, predicted):
                return
            keys = {ACTUAL: actual, PREDICTED: predicted}
            if clusters is not None:
                keys[CLUSTER] = clusters
            batches.count(Request(keys, {}, counts, weights, batches.declared))

    def result(self) -> "ConfusionMatrix | Sweep | Multilabel":
        """The result of every batch so far. More batches may follow.

        It is a `ConfusionMatrix`; for one score a row, a `Sweep`; and for sets, a `Multilabel`.
        """
        with self._lock:
            batches = self._batches
            if not isinstance(batches, Batches):
                from unconfuse.api.multilabel import Multilabel

                return Multilabel(batches.checked())
            rows = batches.tallies()[0]
        if rows.scores:
            from unconfuse.api.sweeps import Sweep

            return Sweep(rows)
        return ConfusionMatrix(rows)

    def top_k_accuracy(self, k: int) -> float:
        """The share of rows whose actual class has one of the `k` highest scores."""
        state = self._state()
        if not isinstance(state, Mapping) or _RANKS not in state:
            raise InputError(
                "Top-k accuracy needs a score for each class.",
                "Pass them to the update of uc.Accumulator(scores=True).",
            )
        k = TOP_K.parse("k", k)
        ranks = state[_RANKS]
        key, weight = ranks.keys[RANK], ranks.measures.weight_or_rows
        within = np.array([isinstance(rank, int) and rank <= k for rank in key.labels], bool)
        return (
            float(weight[within[key.codes]].sum() / weight.sum()) if weight.any() else float("nan")
        )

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
        state = self._state()
        if isinstance(state, Mapping):
            save_result(path, "accumulator", state)
        else:
            save_result(path, "multilabel", state.by_name(), {"accumulator": True})

    def __reduce__(self) -> tuple[Any, ...]:
        return resumed, (self._state(),)

    def _state(self) -> "State":
        with self._lock:
            batches = self._batches
            if not isinstance(batches, Batches):
                return batches.tallies()
            rows, ranks = batches.tallies()
        return {ROWS: rows, _RANKS: ranks} if batches.scores and not rows.scores else {ROWS: rows}

    def __repr__(self) -> str:
        state = self._state()
        rows = state[ROWS] if isinstance(state, Mapping) else state.rows
        return f"<Accumulator of {int(rows.measures.rows.sum()):,} rows>"


def _set_batches(declared: Declared) -> "SetBatches":
    from unconfuse.count.batches.label_sets import SetBatches

    return SetBatches(declared)


def loaded(saved: Saved) -> Accumulator:
    """The accumulator that wrote a saved result."""
    if saved.kind == "multilabel":
        from unconfuse.tally.multilabel import SetTallies

        return resumed(SetTallies.named(saved.tallies))
    return resumed(saved.tallies)


def resumed(*states: State) -> Accumulator:
    """An accumulator that has seen the batches of some others, given by their tallies."""
    of_rows = [state for state in states if isinstance(state, Mapping)]
    of_sets = [state for state in states if not isinstance(state, Mapping)]
    scored = {_RANKS in state or bool(state[ROWS].scores) for state in of_rows}
    if of_rows and of_sets:
        raise InputError(
            "An accumulator with multilabel=True cannot be added to one without.",
            "Judge them apart.",
        )
    if len(scored) > 1:
        raise InputError(
            "An accumulator with scores=True cannot be added to one without.",
            "Add their results instead: first.result() + second.result().",
        )
    tallies = [state[ROWS] for state in of_rows] + [state.labels for state in of_sets]
    declared = reduce(Declared.shared_with, [tally.declared for tally in tallies])
    total = Accumulator()
    if of_sets:
        total._batches = sets = _set_batches(declared)
        for part in of_sets:
            sets.add(part)
        return total
    total._batches = batches = Batches(declared, scores=scored.pop())
    for state in of_rows:
        # Ranks among different classes do not add, so each keeps its own list for the check.
        shared = declared._replace(labels=()) if _RANKS in state else declared
        batches.add(state[ROWS].declaring(shared), state.get(_RANKS))
    return total


def _sum(*accumulators: Accumulator) -> Accumulator:
    return resumed(*(one._state() for one in accumulators))
