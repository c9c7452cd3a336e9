"""The three tallies of rows that each have a set of labels, and their view.

Whether a label was found depends on what it means, so spellings, the map and ignored labels are
settled before these are counted. Order, names and spellings across sums are settled on viewing.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from unconfuse.errors import InputError, option
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, Ints, combine, distinct, sum_by
from unconfuse.tally.classes import classes_of, with_names
from unconfuse.tally.clean import CleanLabels
from unconfuse.tally.codings import Overlap, check_codings
from unconfuse.tally.labels import Label
from unconfuse.tally.tally import ACTUAL, PREDICTED, Key, Measures, Tally, merge
from unconfuse.tally.view import Classes, View
from unconfuse.tally.viewing import coded

ANSWERED = "answered"
#: How many labels of a row have each outcome.
SIZES = ("found", "missed", "spurious")


class SetTallies(NamedTuple):
    """Everything that is counted of rows with sets of labels."""

    #: By (actual, predicted, answered): (l, l) is found, (l, None) missed and (None, l) spurious.
    #: It holds the declarations, the origin and the rows left out.
    labels: Tally
    #: By the three sizes, and answered.
    rows: Tally
    #: By (actual, predicted): a missed label and a spurious one of the same row.
    pairs: Tally

    @classmethod
    def named(cls, tallies: Mapping[str, Tally]) -> "SetTallies":
        """From a saved result."""
        keys = {ACTUAL, PREDICTED, ANSWERED}, {*SIZES, ANSWERED}, {ACTUAL, PREDICTED}
        if {name: set(one.keys) for name, one in tallies.items()} != dict(
            zip(cls._fields, keys, strict=True)
        ):
            raise InputError(
                "The saved result lacks a tally of its sets of labels.", "Count its rows again."
            )
        return cls(**tallies)


def merge_sets(parts: Sequence[SetTallies]) -> SetTallies:
    """The tallies of all their rows."""
    return SetTallies._make(map(merge, zip(*parts, strict=True)))


class Pairs(NamedTuple):
    """Each missed label with a spurious one of the same row."""

    missed: Codes
    spurious: Codes
    measures: Measures


class SetView(NamedTuple):
    """Rows with sets of labels, as they are judged."""

    #: A cell for each shape of row. Its prediction is 0 for an exact match, and else 1.
    rows: View
    #: Each measure as (TP, FN, FP, TN, unanswered) by labels.
    by_label: Measures
    #: How many labels a row of each shape has found, missed and spurious.
    sizes: Ints
    answered: Bools
    pairs: Pairs

    @property
    def classes(self) -> Classes:
        """The labels, in order."""
        return self.rows.classes

    @property
    def present(self) -> Bools:
        """The labels that some row has or is given. Only these join an average."""
        return np.asarray(self.by_label.rows[:3].any(axis=0))

    def top_pairs(self, most: int) -> tuple[Codes, Codes, Ints, Floats]:
        """The commonest (missed, spurious) pairs, their rows, and their share of those misses."""
        missed, spurious, measures = self.pairs
        top = np.argsort(-measures.mass, kind="stable")[:most]
        with np.errstate(invalid="ignore"):
            shares = measures.mass[top] / self.by_label.mass[1, missed[top]]
        return missed[top], spurious[top], measures.rows[top], shares

    def says_the_same_as(self, other: "SetView") -> bool:
        """Whether both hold the same labels and counts."""
        mine, theirs = self.rows, other.rows
        return (mine.classes.labels, mine.left_out) == (
            theirs.classes.labels,
            theirs.left_out,
        ) and all(map(np.array_equal, self._contents(), other._contents()))

    def _contents(self) -> list[Array]:
        order = np.lexsort([*self.sizes, self.answered])
        sums = self.by_label, self.rows.measures.take(order), self.pairs.measures
        return [
            *(self.sizes[:, order], self.answered[order], self.pairs.missed, self.pairs.spurious),
            *(one.rows for one in sums),
            # Sums of weights differ in their last digits with the order of the rows.
            *(one.mass.astype(np.float32) for one in sums),
        ]


def set_classes(
    clean: CleanLabels, kept: Mapping[str, Sequence[Label]], cells: Overlap | None = None
) -> Classes:
    """The classes, given the labels that each column keeps. With `cells`, codings are checked."""
    seen = {name: dict.fromkeys(labels) for name, labels in kept.items()}
    for labels in seen.values():
        for unwanted in (None, *clean.ignored):
            labels.pop(unwanted, None)
    classes, is_listed = classes_of(clean, seen)
    if cells and not is_listed:
        check_codings(clean, seen, lambda _: cells)
    classes = classes._replace(positive=None)
    if not clean.declared.labels:
        # A lone label, unlike a lone class, implies no partner.
        found = seen[ACTUAL] | seen[PREDICTED]
        classes = classes._replace(labels=tuple(one for one in classes.labels if one in found))
    if not classes.labels:
        raise InputError(
            "No row that is left has a label, actual or predicted.",
            f"Check the columns, or list the labels in {option('labels')}.",
        )
    return classes


def view_sets(tallies: SetTallies) -> SetView:
    """The view of rows with sets of labels."""
    labels, rows, pairs = tallies
    settled = labels.declared._replace(relabel=(), ignore=(), na=(), no_na=True)
    clean = CleanLabels(labels._replace(declared=settled))
    named = with_names(coded(clean, set_classes(clean, clean.meanings)), clean)
    size = named.size
    places = dict(zip(named.classes.labels, range(size), strict=True))

    def class_codes(name: str) -> Codes:
        meanings = dict(zip(labels.keys[name].labels, clean.meanings[name], strict=True))
        key = pairs.keys[name]
        return np.array([places[meanings[label]] for label in key.labels], np.intp)[key.codes]

    sizes = np.array([_values(rows.keys[name], np.int64) for name in SIZES])
    answered = _values(rows.keys[ANSWERED], bool)
    is_wrong = sizes[1:].any(axis=0) | ~answered
    shapes = named._replace(
        actual=np.zeros(len(answered), np.intp),
        predicted={PREDICTED: is_wrong.astype(np.intp)},
        measures=rows.measures,
        tally=labels,
    )
    by_label = Measures._make(
        None if own is None or every is None else _outcomes(named, own, every, answered)
        for own, every in zip(labels.measures, rows.measures, strict=True)
    )
    # Two spellings from different parts of a sum may have become one label.
    missed, spurious = class_codes(ACTUAL), class_codes(PREDICTED)
    cells, holders = distinct(*combine([missed, spurious], [size, size]))
    summed = Pairs(missed[holders], spurious[holders], pairs.measures.summed(cells, len(holders)))
    return SetView(shapes, by_label, sizes, answered, summed)


def _values(key: Key, kind: type) -> Array:
    return np.array(key.labels, kind)[key.codes]


def _outcomes(cells: View, own: Array, every: Array, answered: Bools) -> Array:
    """One measure of each label's outcomes, from that of its own cells and of every row."""
    actual, predicted, size = cells.actual, cells.predicted[PREDICTED], cells.size
    silent = ~_values(cells.tally.keys[ANSWERED], bool)
    kind = np.select([silent, actual == predicted, predicted == size], [3, 0, 1], 2)
    sums = sum_by(kind * size + np.minimum(actual, predicted), own, 4 * size).reshape(4, size)
    tp, fn, fp, unanswered = sums
    wholes = np.array([[every[answered].sum()], [every[~answered].sum()]])
    rest = wholes - [tp + fn + fp, unanswered]
    if rest.dtype.kind == "f":
        # What is left of a sum of weights by rounding is no row.
        rest[rest < wholes * 1e-12] = 0
    return np.array([tp, fn + unanswered, fp, *rest])
