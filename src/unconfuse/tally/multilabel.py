"""The tallies of rows that each have a set of labels, and their view.

Whether a label was found depends on what it means, so spellings, the map and ignored labels are
settled before these are counted. Order, names and spellings across sums are settled on viewing.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unconfuse.errors import InputError, joined, option
from unconfuse.tally.adding import merge
from unconfuse.tally.arrays import Array, Bools, Codes, Floats, Ints, combine, distinct, sum_by
from unconfuse.tally.cases import CASES, Cases, stacked_cases, values_of
from unconfuse.tally.classes import classes_of, with_names
from unconfuse.tally.clean import CleanLabels
from unconfuse.tally.codings import Overlap, check_codings
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, Text
from unconfuse.tally.tally import ACTUAL, PREDICTED, Measures, Tally
from unconfuse.tally.view import Classes, View
from unconfuse.tally.viewing import coded, view

ANSWERED = "answered"
#: How many labels of a row have each outcome.
SIZES = ("found", "missed", "spurious")
#: Past this size, a sum gives up the cases that only the intervals of its averages would use.
MOST_PLAIN_CASES = 5_000_000

_OF_GROUPS = ("na", "no_na", "exact_labels", "missing")
_KEYS = {
    "labels": {ACTUAL, PREDICTED, ANSWERED},
    "rows": {*SIZES, ANSWERED},
    "pairs": {ACTUAL, PREDICTED},
}


class SetTallies(NamedTuple):
    """Everything that is counted of rows with sets of labels.

    The three tallies are of all groups together, and of the first model if there are several.
    """

    #: By (actual, predicted, answered): (l, l) is found, (l, None) missed and (None, l) spurious.
    #: It holds the declarations, the origin and the rows left out.
    labels: Tally
    #: By the three sizes, and answered.
    rows: Tally
    #: By (actual, predicted): a missed label and a spurious one of the same row.
    pairs: Tally
    cases: Cases | None = None

    @property
    def keys(self) -> list[str]:
        """The columns that were counted: the sets, and any groups and clusters."""
        return list(self.cases.tally.keys) if self.cases else [ACTUAL, PREDICTED]

    def by_name(self) -> dict[str, Tally]:
        """For saving."""
        return dict(zip(_KEYS, self[:3], strict=True)) | (
            self.cases.as_tallies() if self.cases else {}
        )

    @classmethod
    def named(cls, tallies: Mapping[str, Tally]) -> "SetTallies":
        """From a saved result."""
        with suppress(KeyError):
            if all(set(tallies[name].keys) == keys for name, keys in _KEYS.items()):
                labels, rows, pairs = (tallies[name] for name in _KEYS)
                cases = Cases.from_tallies(tallies) if CASES in tallies else None
                return cls(labels, rows, pairs, cases)
        raise InputError(
            "The saved result lacks a tally of its sets of labels.", "Count its rows again."
        )


def merge_sets(parts: Sequence[SetTallies], spare: int = 0) -> SetTallies:
    """The tallies of all their rows. Equal cases stay apart while their size is within `spare`."""
    first = parts[0]
    if len(parts) == 1:
        return first
    for other in parts:
        refuse_unlike_sets(first, other)
    labels, rows, pairs = (merge(same) for same in zip(*(part[:3] for part in parts), strict=True))
    kept = [part.cases for part in parts if part.cases]
    cases = stacked_cases(kept) if len(kept) == len(parts) else None
    if cases and cases.size > spare:
        cases = cases.compact()
    if cases and cases.is_plain and cases.size > MOST_PLAIN_CASES:
        cases = None
    return SetTallies(labels, rows, pairs, cases)


def refuse_unlike_sets(first: SetTallies, other: SetTallies) -> None:
    """Results add only if they have the same models, groups and clusters."""
    if set(first.keys) != set(other.keys):
        raise InputError(
            f"These results cannot be added: one holds {joined(sorted(first.keys))}, "
            f"and another holds {joined(sorted(other.keys))}.",
            "Count both with the same columns.",
        )


def with_labels(tally: Tally, labels: Sequence[Label]) -> Tally:
    """A tally by labels that also names some which have no cell, so that its view lists them."""
    key = tally.keys[PREDICTED]
    longer = key._replace(labels=list(dict.fromkeys([*key.labels, *labels])))
    return tally._replace(keys={**tally.keys, PREDICTED: longer})


def cleaned(labels: Tally) -> CleanLabels:
    """The meanings of a tally by labels, without the steps that were taken while counting."""
    settled = labels.declared._replace(relabel=(), ignore=(), na=(), no_na=True)
    return CleanLabels(labels._replace(declared=settled))


class Pairs(NamedTuple):
    """Each missed label with a spurious one of the same row."""

    missed: Codes
    spurious: Codes
    measures: Measures


class SetView:
    """Rows with sets of labels, as they are judged."""

    def __init__(self, tallies: SetTallies) -> None:
        labels, rows, _, cases = self.tallies = tallies
        if cases and len(cases.marks) > 1:
            labels = with_labels(labels, cases.marked_labels())
        clean = cleaned(labels)
        named = with_names(coded(clean, set_classes(clean, clean.meanings)), clean)
        self._clean, self.classes = clean, named.classes
        #: How many labels a row of each cell of `rows` has found, missed and spurious.
        self.sizes: Ints = np.array([values_of(rows.keys[name]) for name in SIZES])
        self.answered: Bools = values_of(rows.keys[ANSWERED], bool)
        #: Each measure as (TP, FN, FP, TN, unanswered) by labels.
        self.by_label = Measures._make(
            None if own is None or every is None else _outcomes(named, own, every, self.answered)
            for own, every in zip(labels.measures, rows.measures, strict=True)
        )
        is_wrong = self.sizes[1:].any(axis=0) | ~self.answered
        #: A cell for each shape of row or, with groups, clusters or several models, for each case.
        #: Its prediction is 0 for an exact match, and else 1.
        self.rows: View = named._replace(
            actual=np.zeros(len(is_wrong), np.intp),
            predicted={PREDICTED: is_wrong.astype(np.intp)},
            measures=rows.measures,
            tally=tallies.labels,
        )
        if cases and not cases.is_plain:
            self._split_into_cases()

    def _split_into_cases(self) -> None:
        name, marks = next(iter(self.cases.marks.items()))
        self.rows, self.sizes = self.case_rows, np.array(marks.by_row())
        self.answered = ~self.cases.lacks(name)

    @cached_property
    def by_case(self) -> "SetView":
        """The same view, with a cell for each case."""
        same = copy(self)
        same._split_into_cases()
        return same

    @cached_property
    def _indices(self) -> dict[Label, int]:
        """The index of each label as it was counted."""
        index = {label: at for at, label in enumerate(self.classes.labels)}
        return {
            label: index[meaning]
            for name, meanings in self._clean.meanings.items()
            for label, meaning in zip(self._clean.tally.keys[name].labels, meanings, strict=True)
            if meaning in index
        }

    @cached_property
    def pairs(self) -> Pairs:
        """Two spellings from different parts of a sum may have become one label."""
        tally, size = self.tallies.pairs, self.rows.size
        missed, spurious = (
            np.array([self._indices[label] for label in key.labels], np.intp)[key.codes]
            for key in (tally.keys[ACTUAL], tally.keys[PREDICTED])
        )
        cells, holders = distinct(*combine([missed, spurious], [size, size]))
        return Pairs(missed[holders], spurious[holders], tally.measures.summed(cells, len(holders)))

    @cached_property
    def all_cases(self) -> Cases:
        """With those that are left out. Their labels are the classes."""
        cases, classes = self.tallies.cases, self.classes
        assert cases is not None
        labels = list(map(Text, classes.labels)) if classes.from_text else classes.labels
        # A label that is no class has no marks.
        return cases.recoded(labels, [self._indices.get(label, 0) for label in cases.labels])

    @cached_property
    def cases(self) -> Cases:
        """Those that are judged."""
        cases = self.all_cases
        leaves = np.logical_or(*cases.left_out(self.tallies.labels.declared.missing))
        return cases.take((~leaves).nonzero()[0]) if leaves.any() else cases

    @cached_property
    def case_rows(self) -> View:
        """As `rows`, with a cell for each of `cases`."""
        labels, cases = self.tallies.labels, self.cases
        own = {name: getattr(labels.declared, name) for name in _OF_GROUPS}
        tally = self.all_cases.tally._replace(declared=Declared(**own), origin=labels.origin)
        keyed = view(tally, partial=True)
        return self.rows._replace(
            actual=np.zeros(len(keyed.actual), np.intp),
            predicted={name: cases.is_wrong(name).astype(np.intp) for name in cases.marks},
            measures=keyed.measures,
            groups=keyed.groups,
            cluster=keyed.cluster,
            left_by_group=keyed.left_by_group,
        )

    @property
    def present(self) -> Bools:
        """The labels that some row has or is given. Only these join an average."""
        return np.asarray(self.by_label.rows[:3].any(axis=0))

    def top_pairs(self, most: int) -> tuple[Codes, Codes, Ints, Floats]:
        """The commonest (missed, spurious) pairs, their rows, and their share of those misses."""
        missed, spurious, measures = self.pairs
        top = np.argsort(-measures.weight_or_rows, kind="stable")[:most]
        with np.errstate(invalid="ignore"):
            shares = measures.weight_or_rows[top] / self.by_label.weight_or_rows[1, missed[top]]
        return missed[top], spurious[top], measures.rows[top], shares

    def says_the_same_as(self, other: "SetView") -> bool:
        """Whether both hold the same labels and counts."""
        mine, theirs = self.rows, other.rows
        if (mine.classes.labels, mine.left_out) != (theirs.classes.labels, theirs.left_out):
            return False
        if len(self.tallies.keys) > 2 or len(other.tallies.keys) > 2:
            return self._fingerprinted().says_the_same_as(other._fingerprinted())
        return all(map(np.array_equal, self._contents(), other._contents()))

    def _fingerprinted(self) -> View:
        if self.tallies.cases is None:
            return self.rows
        halves = enumerate(self.cases.fingerprints())
        return self.case_rows._replace(scores={str(at): bits * 1.0 for at, bits in halves})

    def _contents(self) -> list[Array]:
        order = np.lexsort([*self.sizes, self.answered])
        sums = self.by_label, self.rows.measures.take(order), self.pairs.measures
        return [
            *(self.sizes[:, order], self.answered[order], self.pairs.missed, self.pairs.spurious),
            *(one.rows for one in sums),
            # Sums of weights differ in their last digits with the order of the rows.
            *(one.weight_or_rows.astype(np.float32) for one in sums),
        ]


def set_classes(
    clean: CleanLabels, kept: Mapping[str, Sequence[Label]], cells: Mapping[str, Overlap] = {}
) -> Classes:
    """The classes, given the labels that each column keeps. With `cells`, codings are checked."""
    seen = {name: dict.fromkeys(labels) for name, labels in kept.items()}
    for labels in seen.values():
        for unwanted in (None, *clean.ignored):
            labels.pop(unwanted, None)
    classes, is_listed = classes_of(clean, seen)
    if cells and not is_listed:
        check_codings(clean, seen, cells.__getitem__)
    classes = classes._replace(positive=None)
    if not clean.declared.labels:
        # A lone label, unlike a lone class, implies no partner.
        found = set().union(*seen.values())
        classes = classes._replace(labels=tuple(one for one in classes.labels if one in found))
    if not classes.labels:
        raise InputError(
            "No row that is left has a label, actual or predicted.",
            f"Check the columns, or list the labels in {option('labels')}.",
        )
    return classes


def _outcomes(cells: View, own: Array, every: Array, answered: Bools) -> Array:
    """One measure of each label's outcomes, from that of its own cells and of every row."""
    actual, predicted, size = cells.actual, cells.predicted[PREDICTED], cells.size
    silent = ~values_of(cells.tally.keys[ANSWERED], bool)
    kind = np.where(silent, 3, (actual != predicted) * (2 - (predicted == size)))
    sums = sum_by(kind * size + np.minimum(actual, predicted), own, 4 * size).reshape(4, size)
    tp, fn, fp, unanswered = sums
    wholes = np.array([[every[answered].sum()], [every[~answered].sum()]])
    rest = wholes - [tp + fn + fp, unanswered]
    if rest.dtype.kind == "f":
        # What is left of a sum of weights by rounding is no row.
        rest[rest < wholes * 1e-12] = 0
    return np.array([tp, fn + unanswered, fp, *rest])
