"""What to count: which column plays which part."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from unconfuse.tally.declared import NOTHING_DECLARED, Declared
from unconfuse.tally.tally import Origin

COUNTS = "counts"
WEIGHTS = "weights"


class Request(NamedTuple):
    """Each value is a column's values or, where there is a frame or a file, its name."""

    #: By the name that the tally will give the key or score: `ACTUAL`, `GROUP + "site"`, ...
    keys: Mapping[str, Any]
    #: `CLASS_SCORES` is a rows-by-classes array, or a list of column names.
    scores: Mapping[str, Any] = {}
    counts: Any = None
    weights: Any = None
    declared: Declared = NOTHING_DECLARED
    origin: Origin = Origin()
    #: The keys whose numbers an engine may shorten, each with its significant digits.
    digits: Mapping[str, int] = {}

    def columns(self) -> dict[str, Any]:
        """Every column, by its part."""
        columns = {**self.keys, **self.scores}
        if self.counts is not None:
            columns[COUNTS] = self.counts
        if self.weights is not None:
            columns[WEIGHTS] = self.weights
        return columns
