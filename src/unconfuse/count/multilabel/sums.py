"""The sums of cases with sets of labels: by label, by the shape of a row, and by pair of labels."""

from collections.abc import Iterator, Sequence

import numpy as np

from unconfuse.errors import InputError, option
from unconfuse.tally.arrays import Array, Bools, Codes, sorting_order
from unconfuse.tally.cases import Cases
from unconfuse.tally.labels import Label
from unconfuse.tally.marks import FOUND, MISSED, SPURIOUS, MarkMatrix, Marks
from unconfuse.tally.multilabel import (
    ANSWERED,
    SIZES,
    SetTallies,
    SetView,
    merge_sets,
    with_labels,
)
from unconfuse.tally.tally import (
    ACTUAL,
    PREDICTED,
    Key,
    LeftOut,
    Measures,
    Tally,
    is_group,
    is_model,
)

#: The most different pairs of a missed and a spurious label.
MAX_PAIRS = 20_000_000

_DENSE_PRODUCTS = 1 << 16
_SPARE_CELLS = 1 << 18
# What a part costs beyond its cells, in cells.
_OVERHEAD = 1 << 10


def sum_cases(cases: Cases, missing: str | None) -> SetTallies:
    """The tallies of some cases. `missing` says what becomes of those with no prediction."""
    (name, marks), each = next(iter(cases.marks.items())), cases.tally.measures
    silent, (unknown, dropped) = cases.lacks(name), cases.left_out(missing)
    stays, sizes = ~(unknown | dropped), marks.by_row()
    keys = {
        outcome: Key(range(int(size.max(initial=0)) + 1), size[stays])
        for outcome, size in zip(SIZES, sizes, strict=True)
    }
    keys[ANSWERED] = Key((True, False), silent[stays].view(np.uint8))
    left_out = LeftOut(int(each.rows[unknown].sum()), int(each.rows[dropped].sum()))
    return SetTallies(
        _by_label(marks, each, ~silent, cases.labels)._replace(left_out=left_out),
        Tally(keys, each.take(stays)).compact(),
        _pairs(marks, each, cases.labels, float(sizes[1].astype(float) @ sizes[2])),
        cases,
    )


def part_of(whole: SetTallies, cases: Cases) -> SetTallies:
    """The tallies of some of a result's cases, models or groups, under its declarations."""
    declared, origin = whole.labels.declared, whole.labels.origin
    part = sum_cases(cases, declared.missing)
    unmatched = whole.labels.left_out.unmatched_predictions
    left_out = part.labels.left_out._replace(unmatched_predictions=unmatched)
    labels = part.labels._replace(declared=declared, origin=origin, left_out=left_out)
    return part._replace(labels=labels)


def with_only(whole: SetTallies, groups: Sequence[str], models: Sequence[str]) -> SetTallies:
    """With only the group keys, or the models' keys, that are named, if any are."""
    unwanted = [
        name
        for name in whole.keys
        for is_kind, chosen in ((is_group, groups), (is_model, models))
        if is_kind(name) and chosen and name not in chosen
    ]
    if not (unwanted and whole.cases):
        return whole
    cases, origin = whole.cases.without(unwanted), whole.labels.origin
    columns = {part: column for part, column in origin.columns if part not in unwanted}
    if len(models) == 1:
        cases = cases.model(models[0])
        columns = {PREDICTED if part in models else part: one for part, one in columns.items()}
    labels = whole.labels._replace(origin=origin._replace(columns=tuple(columns.items())))
    return part_of(whole._replace(labels=labels), cases)


def part_view(whole: SetView, cases: Cases, left_out: LeftOut | None = None) -> SetView:
    """The view of some of a view's cases, models or groups, on the labels of the whole."""
    part = part_of(whole.tallies, cases)
    labels = with_labels(part.labels, cases.labels)
    return SetView(part._replace(labels=labels._replace(left_out=left_out or labels.left_out)))


def group_views(whole: SetView) -> Iterator[tuple[tuple[Label, ...], SetView]]:
    """Each crossed group with the view of its rows."""
    rows = whole.rows
    groups, codes = rows.group_codes()
    cases, ends = whole.cases.without(list(rows.groups)), np.bincount(codes).cumsum()
    members = np.split(sorting_order(codes, len(groups)), ends[:-1])
    for group, own in zip(groups, members, strict=True):
        yield group, part_view(whole, cases.take(own), rows.left_by_group.get(group, LeftOut()))


class RunningSum:
    """The sum of many batches' tallies. To save time, it may keep `spare` cells unsummed."""

    def __init__(self, spare: int = 0) -> None:
        self._spare = spare
        self.parts: list[SetTallies] = []
        self._cells = self._merged = 0

    def add(self, part: SetTallies) -> None:
        if self.parts and self.parts[0].cases is None:
            part = part._replace(cases=None)
        self.parts.append(part)
        self._cells += _cells(part)
        # Merging only when the cells have doubled keeps the cost of each batch flat.
        if self._cells > 2 * self._merged + max(self._spare, _SPARE_CELLS):
            self.total()

    def total(self) -> SetTallies:
        whole = merge_sets(self.parts, self._spare)
        _refuse_too_many_pairs(len(whole.pairs.measures.rows))
        self.parts = [whole]
        self._cells = self._merged = _cells(whole)
        return whole


def _cells(part: SetTallies) -> int:
    sums = sum(len(tally.measures.rows) for tally in part[:3])
    return _OVERHEAD + sums + (part.cases.size if part.cases else 0)


def matrix_of(
    cells: tuple[Codes, Codes], values: Array | int, shape: tuple[int, int], dense: bool
) -> MarkMatrix:
    if dense:
        matrix = np.zeros(shape, np.result_type(values))
        matrix[cells] = values
        return matrix
    from scipy.sparse import csr_array

    return csr_array((np.full(len(cells[0]), values), cells), shape)


def _by_label(marks: Marks, each: Measures, answered: Bools, labels: Sequence[Label]) -> Tally:
    # A row with no answer has only missed labels, which take the place that no outcome has.
    marks = marks._replace(outcomes=marks.outcomes * answered[marks.rows])
    measures = Measures._make(None if one is None else marks.by_label(one).ravel() for one in each)
    size = len(labels)
    outcomes, indices = np.indices((FOUND + 1, size)).reshape(2, -1)
    keys = {
        ACTUAL: Key([*labels, None], np.where(outcomes == SPURIOUS, size, indices)),
        PREDICTED: Key([*labels, None], np.where(outcomes >= SPURIOUS, indices, size)),
        ANSWERED: Key((False, True), np.minimum(outcomes, 1)),
    }
    return Tally(keys, measures).compact()


def _refuse_too_many_pairs(pairs: float) -> None:
    if pairs > MAX_PAIRS:
        raise InputError(
            f"Missed and spurious labels could meet in more than {MAX_PAIRS:,} different pairs, "
            "the limit.",
            f"Fold the labels with {option('relabel')}, or keep fewer predictions in a row.",
        )


def _pairs(marks: Marks, each: Measures, labels: Sequence[Label], meetings: float) -> Tally:
    """`meetings`: how many pairs there are in all the rows, counting repeats."""
    missed, spurious = (
        (marks.rows[side], marks.labels[side])
        for side in ((marks.outcomes == outcome).nonzero()[0] for outcome in (MISSED, SPURIOUS))
    )
    sides = [np.count_nonzero(np.bincount(indices)) for _, indices in (missed, spurious)]
    _refuse_too_many_pairs(min(meetings, int(sides[0]) * int(sides[1])))

    length, size = marks.shape
    dense = max(length, 1) * size * size <= _DENSE_PRODUCTS
    alarms = matrix_of(spurious, 1, marks.shape, dense)

    def summed(measure: Array) -> MarkMatrix:
        product = matrix_of(missed[::-1], measure[missed[0]], (size, length), dense) @ alarms
        return product if dense else product.sorted_indices()

    rows = summed(each.rows)
    cells = rows.nonzero()
    counts = rows[cells] if dense else rows.data[rows.data != 0]
    # A product leaves out the pairs of no weight, so each is looked up by the pairs that have rows.
    weights = [
        summed(one)[cells] if len(counts) else np.zeros(0) for one in each[1:] if one is not None
    ]
    keys = {ACTUAL: Key(labels, cells[0]).pruned(), PREDICTED: Key(labels, cells[1]).pruned()}
    return Tally(keys, Measures(counts, *weights))
