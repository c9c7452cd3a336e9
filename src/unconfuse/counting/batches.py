"""A running tally. Each batch is checked as it comes, and small ones are counted in bulk."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from unconfuse.counting.coders import TooManyLabels
from unconfuse.counting.frames import count_request
from unconfuse.counting.request import Request
from unconfuse.errors import InputError, listed, option
from unconfuse.tally.arrays import Bools
from unconfuse.tally.codings import Column, mismatch, mixed_types
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import MAX_LABELS, Label
from unconfuse.tally.table import ACTUAL, MAX_ROWS, PREDICTED, Tally, merge, refuse_overflow
from unconfuse.tally.view import View
from unconfuse.tally.viewing import view

_HELD_ROWS = 1 << 19
#: What an array's own header costs, in rows.
_HEADER = 32
#: A longer batch is quicker to count than to copy.
_LONGEST_HELD = 1 << 16
_SPARE_CELLS = 1 << 18
_PLAIN_TYPES = frozenset(map(np.dtype, ("?", "u1", "u2", "u4", "i1", "i2", "i4", "i8")))


class Batches:
    """The tally of the batches so far. A batch that is refused changes nothing."""

    def __init__(self, declared: Declared) -> None:
        self.declared = declared
        self._parts: list[Tally] = []
        self._cells = 0
        self._rows = 0
        self._classes: set[Label] = set()
        self._has_actual_fractions = False
        # Copies of integer batches, all of one kind, that are known to be good.
        self._actual: list[Any] = []
        self._predicted: list[Any] = []
        self._kind: object = None
        self._room = _HELD_ROWS
        self._may_hold = not (declared.relabel or _has_text(declared.ignore))
        self._allowed = _Allowed(declared) if declared.labels else None

    def hold(self, actual: Any, predicted: Any) -> bool:
        """Keeps a copy of a small batch of integers that no check could refuse, if it is one."""
        if not self._may_hold:
            return False
        if type(actual) is not np.ndarray or type(predicted) is not np.ndarray:
            torch = sys.modules.get("torch")
            if not (
                torch and _is_plain_tensor(actual, torch) and _is_plain_tensor(predicted, torch)
            ):
                return False
            if not (actual.is_cpu and predicted.is_cpu):
                # Checking against declared labels would make the host wait for the device anyway.
                fits = actual.device == predicted.device and self._allowed is None
                return fits and self._hold(actual, predicted, torch.Tensor.clone)
            actual, predicted = actual.numpy(), predicted.numpy()
        if actual.dtype not in _PLAIN_TYPES or predicted.dtype not in _PLAIN_TYPES:
            return False
        if self._allowed and not (self._allowed.holds(actual) and self._allowed.holds(predicted)):
            return False
        return self._hold(actual, predicted, np.ndarray.copy)

    def _hold(self, actual: Any, predicted: Any, copy: Any) -> bool:
        shape = actual.shape
        if len(shape) != 1 or shape != predicted.shape or not 0 < shape[0] <= _LONGEST_HELD:
            return False
        kind = (actual.dtype, predicted.dtype, actual.device)
        if kind != self._kind or shape[0] > self._room:
            self._count_held()
            self._kind = kind
        copies = copy(actual), copy(predicted)
        self._actual.append(copies[0])
        self._predicted.append(copies[1])
        self._room -= shape[0] + _HEADER
        return True

    def _count_held(self) -> None:
        if not self._actual:
            return
        on_host = isinstance(self._actual[0], np.ndarray)
        join = np.concatenate if on_host else sys.modules["torch"].cat
        keys = {ACTUAL: join(self._actual), PREDICTED: join(self._predicted)}
        tally = count_request(Request(keys, declared=self.declared))
        self._actual, self._predicted, self._room = [], [], _HELD_ROWS
        self._keep(view(tally, partial=True))

    def add(self, tally: Tally) -> View:
        """Adds a tally by actual and predicted, summed over any other key. Gives its view."""
        self._count_held()
        batch = view(tally, partial=True)
        if len(tally.measures.rows):
            self._refuse_scores(batch)
            self._refuse_unlike(batch)
            self._keep(batch)
        return batch

    def _refuse_scores(self, batch: View) -> None:
        """One batch may lack a class, so fractions pass if any actual label is a fraction too."""
        keys = batch.tally.keys
        fractions = _fractions(keys[PREDICTED].labels).intersection(batch.classes.labels)
        if not fractions or self.declared.labels or self._has_actual_fractions:
            return
        if not _fractions(keys[ACTUAL].labels):
            actual = Column(ACTUAL, set(keys[ACTUAL].labels))
            if fault := mismatch(actual, Column(PREDICTED, fractions), 0, folded=False):
                raise InputError(
                    fault.cause,
                    f"{fault.remedy} For a score for each class, use uc.Accumulator(scores=True). "
                    f"If they are classes, list them in {option('labels')}.",
                )

    def _refuse_unlike(self, batch: View) -> None:
        """Refuses what could not be added to the earlier batches."""
        measures = batch.tally.measures
        if self._parts and (measures.weight is None) != (self._parts[0].measures.weight is None):
            raise InputError(
                "Some batches have weights and others have none.",
                f"Pass {option('weights')} with every batch, or with none.",
            )
        if self._parts and (mine := self._parts[0].declared.labels) != batch.tally.declared.labels:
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

    def _keep(self, batch: View) -> None:
        tally, classes = batch.tally, batch.classes.labels
        if len(tally.keys) > 2:
            tally = tally._replace(keys={name: tally.keys[name] for name in (ACTUAL, PREDICTED)})
            tally = tally.compact()
        self._classes.update(classes)
        self._has_actual_fractions |= bool(_fractions(tally.keys[ACTUAL].labels))
        self._rows += int(tally.measures.rows.sum())
        self._may_hold = (
            self._may_hold
            and tally.measures.weight is None
            and not _has_text(classes)
            and len(self._classes) <= MAX_LABELS
            and self._rows < MAX_ROWS - 2 * _HELD_ROWS
        )
        self._parts.append(tally)
        self._cells += len(tally.measures.rows) + 32 * _HEADER
        # Merging only when the cells have doubled keeps the cost of each batch flat.
        if self._cells > 2 * len(self._parts[0].measures.rows) + _SPARE_CELLS:
            self._merge()

    def _merge(self) -> None:
        self._parts = [merge(self._parts)]
        self._cells = len(self._parts[0].measures.rows)

    def tally(self) -> Tally | None:
        """None before the first row."""
        self._count_held()
        if not self._parts:
            return None
        self._merge()
        return self._parts[0]


class _Allowed:
    """The integers that are declared as labels or ignored, where a table of them is small."""

    def __init__(self, declared: Declared) -> None:
        known = [int(one) for one in (*declared.labels, *declared.ignore) if isinstance(one, int)]
        known = [label for label in known if abs(label) <= MAX_LABELS]
        self._below = min(known, default=0) - 1
        # Whatever lies outside the table is clipped to one of its two ends, which are false.
        self._table: Bools = np.zeros(max(known, default=0) - self._below + 2, bool)
        self._table[np.array(known, np.intp) - self._below] = True

    def holds(self, values: Any) -> bool:
        if values.ndim != 1 or len(values) > _LONGEST_HELD:
            return False
        places = np.subtract(values, self._below, dtype=np.int64)
        return bool(np.count_nonzero(self._table.take(places, mode="clip")) == len(places))


def _is_plain_tensor(values: Any, torch: Any) -> bool:
    return type(values) is torch.Tensor and values.dtype in (
        torch.int64,
        torch.bool,
        torch.int32,
        torch.uint8,
        torch.int16,
        torch.int8,
    )


def _has_text(labels: Iterable[Label]) -> bool:
    return any(issubclass(kind, str) for kind in set(map(type, labels)))


def _fractions(labels: Iterable[Label]) -> set[Label]:
    return {label for label in labels if type(label) is float}
