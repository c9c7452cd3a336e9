"""Holding copies of small batches, which cost far less to count together.

A batch is held only if no check could refuse it, so that errors never come late.
"""

import sys
from typing import Any

import numpy as np

from unconfuse.tally.arrays import Bools
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import MAX_LABELS

HELD_ROWS = 1 << 19
# What a copy costs beyond its values, in rows.
_HEADER = 16
# A batch of more values is quicker to count than to copy.
_LARGEST = 1 << 16
_INTEGERS = ("bool", "uint8", "int8", "int16", "int32", "int64")
_FLOATS = ("float32", "float64")


class Held:
    """Arrays or tensors, all of the same two types and on the same device.

    With `scores`, a prediction is a row with a score for each declared label.
    """

    def __init__(self, declared: Declared, *, scores: bool = False) -> None:
        self._allowed = _Allowed(declared) if declared.labels else None
        self._row = (len(declared.labels),) if scores else ()
        self._kind: tuple[Any, Any, Any] = (None, None, None)
        self.clear()

    def clear(self) -> None:
        self._actual: list[Any] = []
        self._predicted: list[Any] = []
        # Labels on the host are counted while they still fit the cache.
        self._room = HELD_ROWS if self._row or self._kind[2] else HELD_ROWS // 4

    def add(self, actual: Any, predicted: Any) -> bool:
        """Whether the batch was taken. It is not while there is no room, or others differ."""
        device = None
        if type(actual) is not np.ndarray or type(predicted) is not np.ndarray:
            torch = sys.modules.get("torch")
            if not (torch and type(actual) is type(predicted) is torch.Tensor):
                return False
            if actual.is_cpu:
                try:
                    predicted = predicted.detach() if self._row else predicted
                    actual, predicted = actual.numpy(), predicted.numpy()
                except (TypeError, RuntimeError):  # Such as bfloat16, or with gradients.
                    return False
            # Looking for undeclared labels would make the host wait for the device anyway.
            elif self._allowed or (device := actual.device) != predicted.device:
                return False
        shape, kind = actual.shape, (actual.dtype, predicted.dtype, device)
        if len(shape) != 1 or shape + self._row != predicted.shape:
            return False
        size = predicted.size if self._row else shape[0]
        if not 0 < size <= _LARGEST or size > self._room:
            return False
        if kind != self._kind and not self._switch_to(kind):
            return False
        if self._allowed and not self._is_good(self._allowed, actual, predicted):
            return False
        self._actual.append(actual.tobytes() if device is None else actual.clone())
        self._predicted.append(predicted.tobytes() if device is None else predicted.clone())
        self._room -= size + _HEADER
        return True

    def _switch_to(self, kind: tuple[Any, Any, Any]) -> bool:
        actual, predicted = (str(one).removeprefix("torch.") for one in kind[:2])
        fits = actual in _INTEGERS and predicted in (_FLOATS if self._row else _INTEGERS)
        if fits and not self._actual:
            self._kind = kind
            self.clear()
        return self._kind is kind

    def _is_good(self, allowed: "_Allowed", actual: Any, predicted: Any) -> bool:
        if self._row:
            return allowed.holds(actual) and not np.count_nonzero(predicted != predicted)
        return allowed.holds(actual) and allowed.holds(predicted)

    def columns(self) -> list[Any]:
        """The actual labels and the predictions, or nothing if none are held."""
        if not self._actual:
            return []
        *types, device = self._kind
        return [
            np.frombuffer(b"".join(copies), kind).reshape(-1, *row)
            if device is None
            else sys.modules["torch"].cat(copies)
            for copies, kind, row in zip(
                (self._actual, self._predicted), types, ((), self._row), strict=True
            )
        ]


class _Allowed:
    """The integers that are declared as labels or ignored, as far as a small table reaches."""

    def __init__(self, declared: Declared) -> None:
        known = [int(one) for one in (*declared.labels, *declared.ignore) if isinstance(one, int)]
        known = [label for label in known if abs(label) <= MAX_LABELS]
        self._below = min(known, default=0) - 1
        # Whatever lies outside the table is clipped to one of its two ends, which are false.
        self._table: Bools = np.zeros(max(known, default=0) - self._below + 2, bool)
        self._table[np.array(known, np.intp) - self._below] = True

    def holds(self, values: Any) -> bool:
        indices = np.subtract(values, self._below, dtype=np.int64)
        return bool(np.count_nonzero(self._table.take(indices, mode="clip")) == len(indices))
