"""Rows of a few indicators repeat, so each different row need be judged only once."""

from collections.abc import Sequence

import numpy as np

from unconfuse.count.arrays.encoders import Coder, Outgrown
from unconfuse.count.arrays.kernels import count_cells
from unconfuse.tally.arrays import Array, Codes
from unconfuse.tally.labels import Label
from unconfuse.tally.tally import Measures

# Both matrices' bits must fit in one code.
_WIDEST = 31
_FEWEST_ROWS = 500


class _Bits:
    """A row's code has a bit for each of its indicators."""

    order: tuple[Label, ...] | None = None

    def __init__(self, values: Array) -> None:
        self.values = values
        self.size: int = 1 << values.shape[1]

    def codes(self, block: slice) -> Codes:
        values = self.values[block]
        ones = values if values.dtype == bool else values == 1
        if ones is not values and np.count_nonzero(ones) < np.count_nonzero(values != 0):
            raise Outgrown
        # Packing is several times quicker on one long row than on many short ones.
        rows = np.zeros((len(ones), max(8, 1 << (ones.shape[1] - 1).bit_length())), bool)
        rows[:, : ones.shape[1]] = ones
        return np.packbits(rows, bitorder="little").view(f"<u{rows.shape[1] // 8}")

    def labels(self, codes: Codes) -> list[Label]:
        return list(codes.tolist())

    def completed(self) -> Coder:
        return self

    def rows(self, codes: Codes) -> Array:
        return (codes[:, None] >> np.arange(self.values.shape[1]) & 1).astype(bool)


def distinct_rows(
    columns: Sequence[object], counts: Array | None, weights: Array | None
) -> tuple[list[Array], Measures] | None:
    """Of two narrow matrices of only 0 and 1, with the measures of each pair of rows."""
    coders = [_Bits(one) for one in columns if isinstance(one, np.ndarray) and _packs(one)]
    if len(coders) < 2:
        return None
    try:
        cells, measures = count_cells(coders, counts, weights)
    except Outgrown:
        return None
    first, second = coders
    left, right = np.divmod(cells.astype(np.int64), second.size)
    return [first.rows(left), second.rows(right)], measures


def _packs(matrix: Array) -> bool:
    narrow = matrix.ndim == 2 and 0 < matrix.shape[1] <= _WIDEST
    return narrow and matrix.dtype.kind in "biuf" and len(matrix) >= _FEWEST_ROWS
