"""Telling indicator rows and sequences from lists of labels, and naming indicators' columns."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from unconfuse.count.multilabel.columns import Batch, Sets
from unconfuse.errors import InputError, counted, either, listed, option, option_name
from unconfuse.tally.arrays import Bools
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label, Text, known_pair
from unconfuse.tally.spelling import Finder, is_numeral, number_in, tidy
from unconfuse.tally.tally import ACTUAL, Key, Origin

#: Present, absent and unknown.
_MOST_MARKS = 3
# The tags of the schemes IOB, IOBES and BILOU, and the padding of Hugging Face's trainers.
_TAG = re.compile(r"[BIOESLU]|[BIESLU][-_].+|-100")
_OPENING_TAG = re.compile(r"[BI][-_].+")


class Indicators:
    """What the first batch shows. Every column of an indicator matrix is a label."""

    def __init__(self, first: Batch, declared: Declared, origin: Origin, after_sets: bool) -> None:
        """`after_sets`: earlier rows had lists of labels."""
        self._origin = origin
        lists = {
            name: _as_indicators(sets)
            for name, sets in first.columns.items()
            if sets.columns is None and sets.has_positions
        }
        is_alike = all(lists.values()) and all(one.has_positions for one in first.columns.values())
        # [0, 1] may be a set, but a longer list of only 0 and 1 would repeat its labels.
        found = {
            name: sets
            for name, sets in lists.items()
            if sets and (len(sets.columns or ()) > 2 or (is_alike and not after_sets))
        }
        _refuse_near_misses(first, found, declared, origin)
        self.notes = tuple(
            f"The lists of 0 and 1 in {origin.describe(name)} were read as indicators."
            for name in found
        )
        self._heads = {
            name: self._named(name, list(sets.columns), declared)
            for name, sets in {**first.columns, **found}.items()
            if sets.columns is not None
        }
        self.declared = self._listing(declared) if self._heads else declared

    def _named(self, name: str, head: list[Label], declared: Declared) -> list[Label]:
        """`labels` names the columns that have only numbers."""
        if not declared.labels or head != list(range(len(head))):
            return head
        if len(declared.labels) != len(head):
            raise InputError(
                f"{self._origin.describe(name)} has {counted(len(head), 'indicator')} in a row, "
                f"but {option_name('labels')} lists {len(declared.labels):,}.",
                "List the label of each, in order.",
            )
        return list(declared.labels)

    def _listing(self, declared: Declared) -> Declared:
        head, *others = self._heads.values()
        if other := next((one for one in others if set(one) != set(head)), None):
            raise InputError(
                f"The two indicator matrices differ in their columns: {listed(head)} against "
                f"{listed(other)}.",
                "Give both the same ones.",
            )
        if declared.labels and list(declared.labels) != head:
            return declared
        find = Finder(head, from_text=False)
        moves = {find(old): new for old, new in declared.relabel}
        return declared._replace(labels=tuple({moves.get(one, one): None for one in head}))

    def applied(self, batch: Batch) -> Mapping[str, Sets]:
        columns = dict(batch.columns)
        for name, head in self._heads.items():
            sets = columns[name] if columns[name].columns is not None else None
            sets = sets or _as_indicators(columns[name], len(head))
            if sets is None:
                raise InputError(
                    f"The first rows of {self._origin.describe(name)} are {len(head):,} "
                    f"indicators each, but not all the rows from that {batch.location(0)} on.",
                    "Write every row in the same way.",
                )
            columns[name] = sets._replace(members=Key([*head, None], sets.members.codes).pruned())
        return columns


def _refuse_near_misses(
    first: Batch, found: Mapping[str, Sets], declared: Declared, origin: Origin
) -> None:
    """Read as sets, rows of -1 and 1 or of scores would give a result that means nothing."""
    lists = {
        name: sets
        for name, sets in first.columns.items()
        if sets.columns is None and name not in found
    }
    for name, sets in lists.items() if len(lists) < len(first.columns) else ():
        if any(isinstance(_value(label), float) for label in sets.members.labels):
            raise InputError(
                f"{origin.describe(name)} holds scores, and the other column indicators.",
                "Cut the scores first, as with scores >= 0.5.",
            )
    widths = set(map(_width_of_marks, lists.values()))
    are_alike = len(lists) == len(first.columns) and len(widths) == 1
    if are_alike and 0 not in widths and not declared.labels:
        values = {label for sets in lists.values() for label in sets.members.labels} - {None}
        raise InputError(
            f"The rows repeat {listed(sorted(values, key=str))} as indicators do, but indicators "
            "are the numbers 0 and 1, in rows of one length.",
            f"Write them so, or list these in {option('labels')} if they are labels.",
        )


def _width_of_marks(sets: Sets) -> int:
    """The length of most rows, if those hold a few values over and over; else 0."""
    labels, codes = sets.members.labels, sets.members.codes
    if not (sets.has_positions and 1 < len(labels) <= _MOST_MARKS):
        return 0
    marks = set(labels) - {None}
    if not (all(map(is_numeral, marks)) or known_pair(marks)):
        return 0
    width = int(np.bincount(sets.sizes).argmax())
    held = np.zeros((len(sets.sizes), len(labels)), bool)
    held[sets.rows, codes] = True
    repeats = (held.sum(axis=1) < width) | (set(map(_value, labels)) == {-1, 1} and width > 1)
    return width if 2 * np.count_nonzero(repeats & (sets.sizes == width)) >= len(held) else 0


def _value(label: Label) -> Label:
    return number_in(tidy(label)) if isinstance(label, Text) else label


def _as_indicators(sets: Sets, width: int = 0) -> Sets | None:
    """If the lists all have one length, and hold only 0 and 1."""
    labels, codes = sets.members.labels, sets.members.codes
    values = list(map(_value, labels))
    pairs = zip(values, labels, strict=True)
    if any(value not in (0, 1) and label is not None for value, label in pairs):
        return None
    widths = sets.sizes[~sets.holding([label is None for label in labels])]
    width = width or int(widths.max(initial=0))
    if width < 2 or (widths != width).any():
        return None
    rows = sets.rows
    indices = np.arange(len(rows)) - (sets.sizes.cumsum() - sets.sizes)[rows]
    indices[np.array([label is None for label in labels], bool)[codes]] = width
    kept = np.array([value != 0 for value in values], bool)[codes]
    sizes = np.bincount(rows[kept], minlength=len(sets.sizes))
    return Sets(sizes, Key([*range(width), None], indices[kept]), range(width))


def refuse_sequences(batches: Iterable[Batch], declared: Declared, origin: Origin) -> None:
    """Read as sets, sequences would be right with every label in the wrong place.

    Two of three signs show them: both lists of every row have one length, a list repeats a label,
    and the labels are tags such as B-PER.
    """
    paired, are_tags, opens = True, True, False
    rows, repeating, lengths = 0, 0, set()
    for batch in batches:
        actual = batch.columns[ACTUAL]
        predicted = next(sets for name, sets in batch.columns.items() if name != ACTUAL)
        if actual.columns is not None or not (actual.has_positions and predicted.has_positions):
            return
        absent = _is_missing(actual) | _is_missing(predicted)
        paired = paired and bool((absent | (actual.sizes == predicted.sizes)).all())
        labels = [str(label) for label in actual.members.labels if label is not None]
        are_tags = are_tags and all(map(_TAG.fullmatch, labels))
        if not (paired or are_tags):
            return
        opens = opens or any(map(_OPENING_TAG.fullmatch, labels))
        rows, repeating = rows + len(absent), repeating + _rows_that_repeat(actual)
        lengths.update(np.unique(actual.sizes[~absent]).tolist())
    are_tags = are_tags and opens
    # Sets of one fixed size are paired too, and a few of them may name a label twice.
    repeats = repeating > (0 if len(lengths) > 1 or are_tags else rows / 2)
    if (are_tags and (paired or repeats)) or (paired and repeats and not declared.labels):
        raise InputError(
            f"The lists in {origin.describe(ACTUAL)} are sequences with a label for each token, "
            "not sets: read as sets, labels in the wrong places would count as right.",
            either(command="Pass --spans", python="Use uc.spans(actual, predicted)")
            + " to judge tagged spans, or give each token a row of its own.",
        )


def _is_missing(sets: Sets) -> Bools:
    return sets.holding([label is None for label in sets.members.labels])


def _rows_that_repeat(sets: Sets) -> int:
    members = np.sort(sets.rows * len(sets.members.labels) + sets.members.codes)
    return len(np.unique(sets.rows[1:][members[1:] == members[:-1]]))
