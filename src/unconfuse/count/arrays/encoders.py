"""Turning blocks of a NumPy array into small codes.

A coder is built from a sample, so that the rows are read only once. When a block holds a value
that the sample lacked, it says so, and `completed` gives a coder that knows them all.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from unconfuse.errors import InputError, option
from unconfuse.tally.arrays import Array, Codes, run_starts
from unconfuse.tally.codings import scores_remedy
from unconfuse.tally.labels import MAX_LABELS, Label, plain
from unconfuse.threads import blocks

BLOCK = 3 << 15
_SAMPLE = 1 << 13
_RUN = 8
_SPREAD = np.linspace(0, 1, _SAMPLE // _RUN)
_WIDEST_RANGE = 1 << 11
_UNSIGNED = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64}
_GOLDEN_RATIO = 0x9E3779B97F4A7C15


class Outgrown(Exception):
    """A block holds a value that its coder has no code for."""


class TooManyLabels(Exception):
    def __init__(self, fractions: bool = False) -> None:
        self.fractions = fractions

    def about(self, column: str) -> InputError:
        if self.fractions:
            return InputError(f"The values of {column} are scores, not labels.", scores_remedy())
        return InputError(
            f"The values of {column} look like ids or free text: there are more than "
            f"{MAX_LABELS:,} different ones, the limit for labels.",
            f"Use the column of labels, or fold them first, as with {option('relabel')}.",
        )


class Coder(Protocol):
    values: Array
    #: Codes lie below this.
    size: int
    order: tuple[Label, ...] | None

    def codes(self, block: slice) -> Codes:
        """The codes of some rows. They may be the user's own array, so they are only read."""

    def labels(self, codes: Codes) -> list[Label]: ...

    def completed(self) -> "Coder": ...


class Coded:
    """A column that is codes already, with their labels."""

    def __init__(
        self, codes: Codes, labels: Sequence[Label], order: tuple[Label, ...] | None = None
    ) -> None:
        self.values = codes
        self.size = max(len(labels), 1)
        self.order = order
        self._labels = labels

    def codes(self, block: slice) -> Codes:
        return self.values[block]

    def labels(self, codes: Codes) -> list[Label]:
        return [self._labels[code] for code in codes.tolist()]

    def completed(self) -> Coder:
        return self


class _Range:
    """Integers that lie close together: the code is the distance from the lowest."""

    order: tuple[Label, ...] | None = None

    def __init__(self, values: Array, low: int, high: int, *, complete: bool) -> None:
        self.values = values
        self.size = high - low + 1
        self.low = low
        self._complete = complete

    def codes(self, block: slice) -> Codes:
        return self._of(self.values[block])

    def _of(self, values: Array) -> Codes:
        if self.low == 0 and self._complete and values.dtype.kind == "i":
            return values
        if not values.dtype.isnative:
            values = values.astype(values.dtype.newbyteorder())
        if self.low:
            values = values - self.low
        # Read as unsigned, whatever lay below the range has wrapped round to above it.
        codes: Codes = values.view(_UNSIGNED[values.itemsize])
        if not self._complete and int(np.maximum.reduce(codes)) >= self.size:
            raise Outgrown
        return codes.view(np.int64) if codes.itemsize == 8 else codes

    def labels(self, codes: Codes) -> list[Label]:
        labels: list[Label] = codes.tolist()
        return [code + self.low for code in codes.tolist()] if self.low else labels

    def completed(self) -> Coder:
        return self if self._complete else _for_integers(self.values, self.values)


class _WholeRange(_Range):
    """Floats that seem to be whole numbers close together, as labels read through floats are."""

    def codes(self, block: slice) -> Codes:
        whole = _whole(self.values[block])
        if whole is None:
            raise Outgrown
        return self._of(whole)

    def completed(self) -> Coder:
        return Lookup(self.values, _sample(self.values), complete=False).completed()


@np.errstate(invalid="ignore")
def _whole(values: Array) -> Array | None:
    whole = values.astype(np.int32)
    return None if np.count_nonzero(whole != values) else whole


class Lookup:
    """Values of any fixed width, found through a hash table and then compared in full."""

    order: tuple[Label, ...] | None = None

    def __init__(self, values: Array, known: Array, *, complete: bool) -> None:
        self.values = values
        self._complete = complete
        self._known, self._words, self._seed = _distinct(known)
        self.size = len(self._known)
        if self.size > MAX_LABELS:
            raise TooManyLabels(_has_fractions(self._known))
        bits = min(2 * self.size.bit_length() + 3, max(self.size.bit_length() + 3, 17), 22)
        self._shift = np.uint64(64 - bits)
        self._table = np.zeros(1 << bits, np.intp if bits <= 17 else np.int32)
        self._table[self._slots(self._words)] = np.arange(self.size)

    def _slots(self, words: Array) -> Codes:
        slots: Codes = words * np.uint64(_GOLDEN_RATIO)
        slots >>= self._shift
        return slots.view(np.int64)

    def _find(self, values: Array) -> tuple[Codes, Array]:
        """The code of each value, and the values that have none."""
        words = _words(values, self._seed)
        codes: Array = self._table.take(self._slots(words))
        differs = self._words.take(codes) != words
        if differs.any():
            missed = differs.nonzero()[0]
            codes[missed] = np.searchsorted(self._words[:-1], words[missed])
            differs[missed] = self._words[codes[missed]] != words[missed]
        if values.dtype.kind in "SU":
            differs = _differing_text(values, self._known.take(codes))
        return codes, values[differs] if differs.any() else values[:0]

    def _blocks(self, span: slice) -> list[slice]:
        return blocks(span, max(1, 8 * BLOCK // max(self.values.itemsize, 8)))

    def of(self, values: Array) -> Codes:
        codes, unknown = self._find(values)
        if len(unknown):
            raise Outgrown
        return codes

    def codes(self, block: slice) -> Codes:
        parts = [self.of(self.values[part]) for part in self._blocks(block)]
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.intp), *parts])

    def labels(self, codes: Codes) -> list[Label]:
        known = self._known[codes]
        if known.dtype.kind in "iuU":
            return list(known.tolist())
        return list(map(plain, known.tolist() if known.dtype == np.float64 else known))

    def completed(self) -> Coder:
        if self._complete:
            return self
        coder, pending, waiting = self, [], 0
        for block in self._blocks(slice(0, len(self.values))):
            pending.append(coder._find(self.values[block])[1])
            waiting += len(pending[-1])
            if waiting > coder.size + _SAMPLE:
                known = np.concatenate([coder._known, *pending], dtype=self.values.dtype)
                coder, pending, waiting = Lookup(self.values, known, complete=False), [], 0
        known = np.concatenate([coder._known, *pending], dtype=self.values.dtype)
        return Lookup(self.values, known, complete=True)


def coder_for(values: Array) -> Coder:
    """A coder for a flat array of booleans, numbers, dates or fixed-width text."""
    kind, length = values.dtype.kind, len(values)
    if not length:
        return Coded(np.empty(0, np.intp), [])
    if kind == "b":
        return Coded(values, (False, True))
    sample = values if length <= 4 * _SAMPLE else _sample(values)
    if kind in "iu":
        return _for_integers(values, sample)
    if kind == "f" and (whole := _whole(sample)) is not None:
        known = _for_integers(whole, whole)
        if sample is values:
            return known
        if isinstance(known, _Range):
            return _WholeRange(values, known.low, known.low + known.size - 1, complete=False)
    coder = Lookup(values, sample, complete=sample is values)
    if coder.size > 0.9 * _SAMPLE and _has_fractions(sample):
        raise TooManyLabels(fractions=True)
    return coder


def _sample(values: Array) -> Array:
    """Short runs from all over, which cost fewer cache misses than as many single rows."""
    starts = (_SPREAD * (len(values) - _RUN)).astype(np.intp)
    sample: Array = values[(np.arange(_RUN)[:, None] + starts).T.ravel()]
    return sample


def _for_integers(values: Array, sample: Array) -> Coder:
    if len(sample) <= BLOCK:
        low, high = sample.item(sample.argmin()), sample.item(sample.argmax())
    else:
        low, high = int(sample.min()), int(sample.max())
    if 0 < low <= (high - low) // 4 + 1:
        low = 0
    complete = sample is values
    width = high - low
    # A wide range is still best where the labels fill it, as the ids of many classes do.
    if width < _WIDEST_RANGE or (width < MAX_LABELS and _fill(values) * 16 > min(width, _SAMPLE)):
        if not complete and width > _SAMPLE // 8:
            # The sample has most likely missed the outermost labels.
            return _for_integers(values, values)
        return _Range(values, low, high, complete=complete)
    if complete and len(values) > 4 * _SAMPLE:
        return Lookup(values, values[:_SAMPLE], complete=False).completed()
    return Lookup(values, sample, complete=complete)


def _fill(values: Array) -> int:
    sample = values if len(values) <= _SAMPLE else _sample(values)
    return int(np.count_nonzero(run_starts(np.sort(sample))))


def _has_fractions(values: Array) -> bool:
    return values.dtype.kind == "f" and bool((np.modf(values)[0] > 0).any())


def _distinct(values: Array) -> tuple[Array, Array, int]:
    """The distinct values and their words, in the words' order, with the seed that gave them."""
    seed = 1
    while True:
        words = _words(values, seed)
        order = words.argsort()
        starts = run_starts(words[order])
        known = values[order[starts]]
        text = values.dtype.kind in "SU"
        if not (text and _differing_text(values[order], known[starts.cumsum() - 1]).any()):
            return known, words[order[starts]], seed
        seed += 2


def _pieces(text: Array) -> Array:
    """Fixed-width text as a row of integers for each value."""
    width = next(width for width in (8, 4, 2, 1) if text.itemsize % width == 0)
    return np.ascontiguousarray(text).view(_UNSIGNED[width]).reshape(len(text), -1)


def _differing_text(first: Array, second: Array) -> Array:
    differs: Array = _pieces(first) != _pieces(second)
    return np.asarray(differs.any(axis=1)) if differs.any() else np.zeros(len(first), bool)


def _words(values: Array, seed: int) -> Array:
    """64 bits for each value: its own, or a hash of text."""
    if values.dtype.kind not in "SU":
        return values.view(_UNSIGNED[values.itemsize]).astype(np.uint64, copy=False)
    pieces = _pieces(values)
    factors = np.arange(1, pieces.shape[1] + 1, dtype=np.uint64)
    factors *= np.uint64(_GOLDEN_RATIO * seed % (1 << 64))
    factors ^= factors >> np.uint64(29)
    factors *= np.uint64(_GOLDEN_RATIO)
    factors |= np.uint64(1)
    if pieces.itemsize == 8 and seed > 1:
        # Differences in the top bits of wide pieces can cancel whatever the factors are.
        pieces = pieces ^ (pieces >> np.uint64(32))
    words: Array = np.einsum("ij,j->i", pieces, factors)
    return words
