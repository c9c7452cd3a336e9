"""Counting rows that each have a set of labels. Memory follows the labels that are present.

The rows are read twice: first for the labels, whose meaning decides which are found.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce

import numpy as np

from unconfuse.count.arrays.encoders import TooManyLabels
from unconfuse.count.multilabel.columns import Batch, Sets
from unconfuse.count.multilabel.indicators import Indicators
from unconfuse.count.multilabel.marks import FOUND, MISSED, SPURIOUS, Marks, Matrix
from unconfuse.count.multilabel.sequences import refuse_sequences
from unconfuse.errors import Culprit, InputError, counted, listed, option
from unconfuse.tally.arrays import Array, Bools, Codes, sum_by
from unconfuse.tally.clean import CleanLabels
from unconfuse.tally.codings import Overlap
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import MAX_LABELS, Label, Text
from unconfuse.tally.multilabel import (
    ANSWERED,
    SIZES,
    SetTallies,
    merge_sets,
    set_classes,
)
from unconfuse.tally.tally import (
    ACTUAL,
    PREDICTED,
    Key,
    LeftOut,
    Measures,
    Origin,
    Tally,
    refuse_overflow,
)

#: The most different pairs of a missed and a spurious label.
MAX_PAIRS = 20_000_000

# A dense matrix is the quicker while it has no more than this many cells to each one that is set.
_CELLS_A_MARK = 32
_DENSE_PRODUCTS = 1 << 16


def count_sets(
    batches: Callable[[], Iterable[Batch]], declared: Declared, origin: Origin
) -> SetTallies:
    """`batches` gives the rows afresh each time. There is at least one batch."""
    indicators = Indicators(next(iter(batches())), declared, origin)

    def applied(batch: Batch) -> Batch:
        return batch._replace(columns=indicators.applied(batch))

    refuse_sequences(map(applied, batches()), indicators.declared, origin)
    try:
        clean = CleanLabels(_mentions(map(applied, batches()), indicators.declared, origin))
        counter = _Counter(clean)
        whole = reduce(_plus, map(counter.count, map(applied, batches())))
        counter.check(whole)
    except InputError as error:
        rows = (batch.singly() if batch.singly else batch for batch in batches())
        raise _located(error, map(applied, rows)) from None
    notes = (*origin.notes, *indicators.notes, *clean.notes, *_ignoring(clean))
    return whole._replace(
        labels=whole.labels._replace(declared=counter.declared, origin=origin._replace(notes=notes))
    )


def _plus(first: SetTallies, second: SetTallies) -> SetTallies:
    both = merge_sets([first, second])
    _refuse_too_many_pairs(len(both.pairs.measures.rows))
    return both


def _located(error: InputError, batches: Iterable[Batch]) -> InputError:
    if error.culprit is None:
        return error
    name, wanted = error.culprit.key, set(error.culprit.values)
    for batch in batches:
        sets = batch.columns[name]
        guilty = sets.holding([label in wanted for label in sets.members.labels])
        if guilty.any():
            return error.first_at(batch.place(int(guilty.argmax())))
    return error


def _mentions(batches: Iterable[Batch], declared: Declared, origin: Origin) -> Tally:
    """How often each column names each label. The other key of each cell is None."""
    named: dict[str, Counter[Label]] = {ACTUAL: Counter(), PREDICTED: Counter()}
    for batch in batches:
        refuse_overflow(batch.measures.rows)
        for name, (sizes, (labels, codes, _), *_) in batch.columns.items():
            rows = sum_by(codes, batch.measures.rows.repeat(sizes), len(labels))
            named[name].update(dict(zip(labels, rows.tolist(), strict=True)))
            if len(named[name]) > MAX_LABELS:
                raise TooManyLabels().about(origin.describe(name))
    actual, predicted = named.values()
    cells, split = np.arange(len(actual) + len(predicted)), len(actual)
    keys = {
        ACTUAL: Key([*actual, None], np.minimum(cells, split)),
        PREDICTED: Key([*predicted, None], np.where(cells < split, len(cells), cells) - split),
    }
    rows = np.array([*actual.values(), *predicted.values()], np.int64)
    return Tally(keys, Measures(rows), {}, declared, origin)


def _ignoring(clean: CleanLabels) -> Sequence[str]:
    named = {label for column in clean.meanings.values() for label in column}
    notes = {
        "Ignored in every set: {}.": clean.ignored & named,
        "No row has the ignored label {}.": clean.ignored - named,
    }
    return [note.format(listed(sorted(ones, key=str))) for note, ones in notes.items() if ones]


class _Counter:
    """Counts batches, once what every label means is known."""

    def __init__(self, clean: CleanLabels) -> None:
        self._clean = clean
        self._meanings = {
            name: dict(zip(clean.tally.keys[name].labels, column, strict=True))
            for name, column in clean.meanings.items()
        }
        meant = {label: None for column in clean.meanings.values() for label in column}
        self._known = [one for one in meant if one is not None and one not in clean.ignored]
        self._places = dict(zip(self._known, range(len(self._known)), strict=True))
        self._labels = list(map(Text, self._known)) if clean.from_text else self._known
        listed = [one for one in clean.declared.labels if clean.find(one) not in clean.ignored]
        self.declared = clean.declared._replace(labels=tuple(listed))

    def count(self, batch: Batch) -> SetTallies:
        each, labels = batch.measures, self._labels
        meant = {
            name: [self._meanings[name][label] for label in sets.members.labels]
            for name, sets in batch.columns.items()
        }
        unknown, silent = (
            batch.columns[name].holding([label is None for label in meant[name]])
            for name in (ACTUAL, PREDICTED)
        )
        dropped = silent & ~unknown & (self.declared.missing != "wrong")
        stays = ~(unknown | dropped) & (each.rows > 0)
        shape = len(stays), len(labels)
        members = sum(len(sets.members.codes) for sets in batch.columns.values())
        dense = shape[0] * shape[1] <= _CELLS_A_MARK * members
        marks = Marks.of(
            *(
                _matrix(self._cells(batch.columns[name], meant[name], rows), True, shape, dense)
                for name, rows in ((ACTUAL, stays), (PREDICTED, stays & ~silent))
            )
        )
        sizes = marks.by_row()
        keys = {
            name: Key(range(int(size.max(initial=0)) + 1), size[stays])
            for name, size in zip(SIZES, sizes, strict=True)
        }
        keys[ANSWERED] = Key((True, False), silent[stays].view(np.uint8))
        left_out = LeftOut(int(each.rows[unknown].sum()), int(each.rows[dropped].sum()))
        return SetTallies(
            _by_label(marks, each, ~silent, labels)._replace(left_out=left_out),
            Tally(keys, each.take(stays)).compact(),
            _pairs(marks, each, labels, float(sizes[1].astype(float) @ sizes[2])),
        )

    def _cells(self, sets: Sets, meant: Sequence[Label], chosen: Bools) -> tuple[Codes, Codes]:
        places = np.array([self._places.get(label, -1) for label in meant], np.int32)
        rows, codes = sets.rows, places[sets.members.codes]
        kept = chosen[rows] & (codes >= 0)
        return (rows, codes) if kept.all() else (rows[kept], codes[kept])

    def check(self, whole: SetTallies) -> None:
        clean, dropped = self._clean, whole.labels.left_out.missing_predicted
        if dropped and self.declared.missing is None:
            raise InputError(
                f"{counted(dropped, 'row has', 'rows have')} no value for "
                f"{clean.tally.origin.describe(PREDICTED)}. Dropping missing predictions "
                "flatters a model.",
                f"Pass {option('missing', 'wrong')} to count them as errors, or "
                f"{option('missing', 'drop')} to leave them out. An empty list is no label.",
                Culprit(PREDICTED, _missing(self._meanings[PREDICTED])),
            )
        if not len(whole.rows.measures.rows):
            raise InputError("There are no rows to judge.", "Pass at least one row with both sets.")
        meanings = dict(zip(self._labels, self._known, strict=True))
        keys = whole.labels.keys
        kept = {name: list(map(meanings.get, keys[name].labels)) for name in (ACTUAL, PREDICTED)}
        actual, predicted = (Key(kept[name], keys[name].codes) for name in (ACTUAL, PREDICTED))
        is_given = np.array([label is not None for label in predicted.labels], bool)
        rows = whole.labels.measures.rows
        answers = rows * is_given[predicted.codes]
        set_classes(clean, kept, Overlap(actual, predicted, answers, int(rows.sum())))


def _matrix(
    cells: tuple[Codes, Codes], values: Array | int, shape: tuple[int, int], dense: bool
) -> Matrix:
    if dense:
        matrix = np.zeros(shape, np.result_type(values))
        matrix[cells] = values
        return matrix
    from scipy.sparse import csr_array

    return csr_array((np.full(len(cells[0]), values), cells), shape)


def _missing(meanings: Mapping[Label, Label]) -> tuple[Label, ...]:
    return tuple(label for label, meaning in meanings.items() if meaning is None)


def _by_label(marks: Marks, each: Measures, answered: Bools, labels: Sequence[Label]) -> Tally:
    # A row with no answer has only missed labels, which take the place that no outcome has.
    marks = marks._replace(outcomes=marks.outcomes * answered[marks.rows])
    measures = Measures._make(None if one is None else marks.by_label(one).ravel() for one in each)
    size = len(labels)
    outcomes, places = np.indices((FOUND + 1, size)).reshape(2, -1)
    keys = {
        ACTUAL: Key([*labels, None], np.where(outcomes == SPURIOUS, size, places)),
        PREDICTED: Key([*labels, None], np.where(outcomes >= SPURIOUS, places, size)),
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
    sides = [np.count_nonzero(np.bincount(places)) for _, places in (missed, spurious)]
    _refuse_too_many_pairs(min(meetings, int(sides[0]) * int(sides[1])))

    length, size = marks.shape
    dense = max(length, 1) * size * size <= _DENSE_PRODUCTS
    alarms = _matrix(spurious, 1, marks.shape, dense)

    def summed(measure: Array) -> Matrix:
        product = _matrix(missed[::-1], measure[missed[0]], (size, length), dense) @ alarms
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
