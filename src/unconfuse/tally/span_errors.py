"""What kind of error each row of aligned spans is."""

import numpy as np

from unconfuse.tally.arrays import Codes
from unconfuse.tally.tally import Key
from unconfuse.tally.view import Classes

#: The detail that says whether a span with no partner overlaps one on the other side.
WRONG_BOUNDARY = "wrong_boundary"
KINDS = ("right", "wrong type", "wrong boundary", "missed", "spurious")


def error_kinds(actual: Codes, predicted: Codes, boundary: Key, classes: Classes) -> Codes:
    """Each row's index in `KINDS`, or the index after them where only another model has a span.

    The kinds are derived from the classes, so they hold after types have been merged.
    """
    is_real, is_found = actual != classes.uncounted, predicted != classes.uncounted
    overlaps = np.array(boundary.labels, bool)[boundary.codes]
    tests = [is_real & (actual == predicted), is_real & is_found, overlaps, is_real, is_found]
    return np.select(tests, range(len(KINDS)), len(KINDS))
