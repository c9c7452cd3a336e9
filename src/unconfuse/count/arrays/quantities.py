"""Coding a group or a feature that holds quantities, whose numbers may all differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from unconfuse.count.arrays.columns import label_coder
from unconfuse.count.arrays.encoders import Coder, Lookup
from unconfuse.count.written_numbers import missing_numbers
from unconfuse.tally.arrays import Array, Floats
from unconfuse.tally.declared import Declared
from unconfuse.tally.ranges import digits_for, is_named_as_quantity, may_be_ranged, shortened

_SAMPLE = 1000


def key_coder(values: Any, key: str, declared: Declared) -> Coder:
    """A coder for any key's flat column. Many different quantities are shortened first."""
    if may_be_ranged(key, declared) and _may_be_quantities(values, key):
        sample = values[:: len(values) // _SAMPLE + 1]
        if digits := digits_for(key, sample[~np.isin(sample, missing_numbers(declared.na))]):
            short = shortened_unless_missing(values, digits, declared.na)
            return Lookup(short, short[:_SAMPLE], complete=False).completed()
    return label_coder(values, key)


def _may_be_quantities(values: Any, key: str) -> bool:
    kind = values.dtype.kind if type(values) is np.ndarray else "O"
    return kind == "f" or (kind in "iu" and is_named_as_quantity(key))


def shortened_unless_missing(values: Array, digits: int, na: Sequence[str]) -> Floats:
    """The numbers shortened, except those that `na` calls missing."""
    short = shortened(values, digits)
    return np.where(np.isin(values, missing_numbers(na)), values, short) if na else short
