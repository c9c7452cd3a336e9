"""Everything that a report on sets of labels says. Labels are places in `classes`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unconfuse.inference.estimate import Estimate
from unconfuse.metrics.table import Outcomes
from unconfuse.summary.model import Basis, Check, Column, Figure, Finding
from unconfuse.tally.arrays import Ints
from unconfuse.tally.view import Classes


class Swap(NamedTuple):
    """A label that was missed, and one that was wrongly predicted in the same rows."""

    missed: int
    spurious: int
    rows: int
    #: Of the missed label's misses.
    share: float


class SetsSummary(NamedTuple):
    basis: Basis
    classes: Classes
    #: Rows that are no exact match.
    errors: int
    support: Ints
    #: Of each label, weighted where there are weights.
    counts: Outcomes
    overall: Mapping[str, Figure]
    by_label: Mapping[str, Column]
    averages: Mapping[str, Mapping[str, Estimate]]
    #: The metrics that pages for people show, in order.
    shown: Sequence[str]
    #: The labels with actual rows, worst first by the metric `ranked_by`.
    worst: Sequence[int]
    ranked_by: str
    swaps: Sequence[Swap]
    findings: Sequence[Finding]
    checks: Sequence[Check]
