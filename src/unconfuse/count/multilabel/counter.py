"""Counting rows that each have a set of labels. Memory follows the labels that are present.

The rows are read twice: first for the labels, whose meaning decides which are found.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np

from unconfuse.count.arrays.encoders import TooManyLabels
from unconfuse.count.multilabel.columns import Batch, Sets
from unconfuse.count.multilabel.indicators import Indicators, refuse_sequences
from unconfuse.count.multilabel.sums import RunningSum, matrix_of, sum_cases
from unconfuse.errors import Culprit, InputError, counted, listed, option
from unconfuse.tally.arrays import Bools, Codes, sum_by
from unconfuse.tally.cases import Cases, set_key
from unconfuse.tally.clean import CleanLabels
from unconfuse.tally.codings import Overlap
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import MAX_LABELS, Label, Text
from unconfuse.tally.marks import MarkMatrix, Marks
from unconfuse.tally.multilabel import SetTallies, cleaned, set_classes
from unconfuse.tally.tally import ACTUAL, PREDICTED, Key, Measures, Origin, Tally, refuse_overflow

# A dense matrix is the quicker while it has no more than this many cells to each one that is set.
_CELLS_A_MARK = 32
_SPARE_CELLS = 1 << 21


class SetCounter:
    """Learns what the labels mean, and then counts the rows.

    `batches` gives the rows afresh each time, and there is at least one batch. Rows that are only
    `partial`, as an accumulator's are, are spared the checks of the whole.
    """

    def __init__(
        self,
        batches: Callable[[], Iterable[Batch]],
        declared: Declared,
        origin: Origin,
        *,
        partial: bool = False,
        after_sets: bool = False,
    ) -> None:
        self._batches, self._is_partial = batches, partial
        self._latest: tuple[Batch, Batch] | None = None
        self._indicators = Indicators(next(iter(batches())), declared, origin, after_sets)
        declared = self._indicators.declared
        refuse_sequences(map(self._applied, batches()), declared, origin)
        with self._locating():
            self._clean = clean = CleanLabels(
                _mentions(map(self._applied, batches()), declared, origin)
            )
        self._meanings = {
            name: dict(zip(clean.tally.keys[name].labels, column, strict=True))
            for name, column in clean.meanings.items()
        }
        meant = {label: None for column in clean.meanings.values() for label in column}
        #: What the labels of the cases mean.
        self.known = [one for one in meant if one is not None and one not in clean.ignored]
        self._indices = dict(zip(self.known, range(len(self.known)), strict=True))
        self._labels = list(map(Text, self.known)) if clean.from_text else self.known
        kept = [one for one in declared.labels if clean.find(one) not in clean.ignored]
        self._declared = declared._replace(labels=tuple(kept))

    def count(self) -> SetTallies:
        """The tallies of all the rows."""
        running, clean, silent = RunningSum(_SPARE_CELLS), self._clean, Counter[str]()
        with self._locating():
            for batch in self._batches():
                cases = self.cases_of(batch)
                rows = cases.tally.measures.rows
                if self._declared.missing is None:
                    judged = rows * ~cases.lacks(ACTUAL)
                    silent.update({name: int(judged @ cases.lacks(name)) for name in cases.marks})
                cases = cases if rows.all() else cases.take(rows.nonzero()[0])
                running.add(sum_cases(self._answered_alike(cases), self._declared.missing))
            whole = running.total()
            self._refuse_missing(silent)
            if not (self._is_partial or len(whole.rows.measures.rows)):
                raise InputError(
                    "There are no rows to judge.", "Pass at least one row with both sets."
                )
            if self._declared.labels or not self._is_partial:
                self._check(whole)
        notes = [*self._indicators.notes, *clean.notes, *_ignoring(clean, self._is_partial)]
        if self._is_partial:
            notes = [note for note in notes if not note.endswith("matched no label.")]
        origin = clean.tally.origin._replace(notes=(*clean.tally.origin.notes, *notes))
        return whole._replace(labels=whole.labels._replace(declared=self._declared, origin=origin))

    def cases_of(self, batch: Batch) -> Cases:
        """A case for each row of a batch."""
        columns, each = self._applied(batch).columns, batch.measures
        meant = {
            name: [self._meanings[name][label] for label in sets.members.labels]
            for name, sets in columns.items()
        }
        lacks = {
            name: sets.holding([label is None for label in meant[name]])
            for name, sets in columns.items()
        }
        keys = {name: set_key(missing) for name, missing in lacks.items()}
        stays = ~lacks.pop(ACTUAL) & (each.rows > 0)
        if self._declared.missing != "wrong":
            stays &= ~np.logical_or.reduce(list(lacks.values()))
        shape = len(stays), len(self._labels)
        members = sum(len(sets.members.codes) for sets in columns.values())
        dense = shape[0] * shape[1] <= _CELLS_A_MARK * members

        def matrix(name: str, rows: Bools) -> MarkMatrix:
            return matrix_of(self._cells(columns[name], meant[name], rows), True, shape, dense)

        actual = matrix(ACTUAL, stays)
        marks = {name: Marks.of(actual, matrix(name, stays & ~one)) for name, one in lacks.items()}
        return Cases(self._labels, Tally({**keys, **batch.keys}, each), marks)

    def _answered_alike(self, cases: Cases) -> Cases:
        """A row that leaves for want of one model's answer leaves for every model."""
        if len(cases.marks) == 1 or self._declared.missing == "wrong":
            return cases
        leaves = set_key(cases.left_out(self._declared.missing)[1])
        keys = {**cases.tally.keys, **dict.fromkeys(cases.marks, leaves)}
        return cases._replace(tally=cases.tally._replace(keys=keys))

    def _applied(self, batch: Batch) -> Batch:
        # Rows in memory are one batch, which each pass asks for again.
        if not self._latest or self._latest[0] is not batch:
            self._latest = batch, batch._replace(columns=self._indicators.applied(batch))
        return self._latest[1]

    def _cells(self, sets: Sets, meant: Sequence[Label], chosen: Bools) -> tuple[Codes, Codes]:
        indices = np.array([self._indices.get(label, -1) for label in meant], np.int32)
        rows, codes = sets.rows, indices[sets.members.codes]
        kept = chosen[rows] & (codes >= 0)
        return (rows, codes) if kept.all() else (rows[kept], codes[kept])

    def _refuse_missing(self, silent: Counter[str]) -> None:
        for name, rows in (+silent).items():
            spellings = (
                label for label, meaning in self._meanings[name].items() if meaning is None
            )
            raise InputError(
                f"{counted(rows, 'row has', 'rows have')} no value for "
                f"{self._clean.tally.origin.describe(name)}. Dropping missing predictions "
                "flatters a model.",
                f"Pass {option('missing', 'wrong')} to count them as errors, or "
                f"{option('missing', 'drop')} to leave them out. An empty list is no label.",
                Culprit(name, tuple(spellings)),
            )

    def _check(self, whole: SetTallies) -> None:
        names, cases = [name for name in self._meanings if name != ACTUAL], whole.cases
        tallies = {names[0]: whole.labels}
        for name in names[1:]:
            assert cases is not None
            tallies[name] = sum_cases(cases.model(name), self._declared.missing).labels
        meanings = dict(zip(self._labels, self.known, strict=True))
        _check_classes(self._clean, tallies, meanings)

    @contextmanager
    def _locating(self) -> Iterator[None]:
        """Gives an error the first row at fault."""
        try:
            yield
        except InputError as error:
            rows = (batch.singly() if batch.singly else batch for batch in self._batches())
            raise _located(error, map(self._applied, rows)) from None


def refuse_unlike_codings(whole: SetTallies) -> None:
    """For one model's rows that were counted in parts."""
    clean = cleaned(whole.labels)
    meanings = {
        label: meaning
        for name, column in clean.meanings.items()
        for label, meaning in zip(whole.labels.keys[name].labels, column, strict=True)
    }
    _check_classes(clean, {PREDICTED: whole.labels}, meanings)


def _check_classes(
    clean: CleanLabels, tallies: Mapping[str, Tally], meanings: Mapping[Label, Label]
) -> None:
    """Refuses labels that are not listed, or in another coding, in each model's tally by label."""
    kept: dict[str, Sequence[Label]] = {}
    overlaps = {}
    for name, tally in tallies.items():
        actual, predicted = (
            Key(list(map(meanings.get, key.labels)), key.codes)
            for key in (tally.keys[ACTUAL], tally.keys[PREDICTED])
        )
        is_given = np.array([label is not None for label in predicted.labels], bool)
        rows = tally.measures.rows
        answers = rows * is_given[predicted.codes]
        kept |= {ACTUAL: actual.labels, name: predicted.labels}
        overlaps[name] = Overlap(actual, predicted, answers, int(rows.sum()))
    set_classes(clean, kept, overlaps)


def _located(error: InputError, batches: Iterable[Batch]) -> InputError:
    if error.culprit is None:
        return error
    name, wanted = error.culprit.key, set(error.culprit.values)
    for batch in batches:
        sets = batch.columns[name]
        guilty = sets.holding([label in wanted for label in sets.members.labels])
        if guilty.any():
            return error.first_at(batch.location(int(guilty.argmax())))
    return error


def _mentions(batches: Iterable[Batch], declared: Declared, origin: Origin) -> Tally:
    """How often each column names each label. The other keys of each cell are None."""
    named: dict[str, Counter[Label]] = {}
    for batch in batches:
        refuse_overflow(batch.measures.rows)
        for name, (sizes, (labels, codes, _), *_) in batch.columns.items():
            rows = sum_by(codes, batch.measures.rows.repeat(sizes), len(labels))
            named.setdefault(name, Counter()).update(dict(zip(labels, rows.tolist(), strict=True)))
            if len(named[name]) > MAX_LABELS:
                raise TooManyLabels().about(origin.describe(name))
    rows = np.array([count for own in named.values() for count in own.values()], np.int64)
    keys, start = {}, 0
    for name, own in named.items():
        codes = np.full(len(rows), len(own))
        codes[start : start + len(own)] = np.arange(len(own))
        keys[name], start = Key([*own, None], codes), start + len(own)
    return Tally(keys, Measures(rows), {}, declared, origin)


def _ignoring(clean: CleanLabels, partial: bool) -> Sequence[str]:
    named = {label for column in clean.meanings.values() for label in column}
    notes = {
        "Ignored in every set: {}.": clean.ignored & named,
        "No row has the ignored label {}.": set() if partial else clean.ignored - named,
    }
    return [note.format(listed(sorted(ones, key=str))) for note, ones in notes.items() if ones]
