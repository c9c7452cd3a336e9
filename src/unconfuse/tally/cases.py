"""The different rows among those that have sets of labels, each with its marks.

Sums for each label cannot tell how the labels of a row go together, nor pair two models' answers.
So the cases are kept too. Their memory follows the labels that they hold.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from unconfuse.tally.arrays import Array, Bools, Codes, combine, distinct
from unconfuse.tally.labels import Label
from unconfuse.tally.marks import FOUND, Marks, RowSums
from unconfuse.tally.tally import ACTUAL, PREDICTED, Key, Measures, Tally, is_prediction

#: The one label of a case's actual and predicted keys, where the set is not missing.
HAS_SET = "a set of labels"
#: The name of the saved tally of cases. That of a prediction's marks is the name of its key.
CASES = "cases"
_CASE, _LABEL, _OUTCOME = "case", "label", "outcome"


def set_key(is_missing: Bools) -> Key:
    """The actual or the predicted key of some cases."""
    return Key((HAS_SET, None), is_missing.view(np.uint8))


class Cases(NamedTuple):
    """A case is a row, or several equal ones. One that is left out has no marks."""

    labels: Sequence[Label]
    #: A cell for each case: whether each of its sets is missing, its groups and its cluster.
    tally: Tally
    #: By the key of the prediction.
    marks: Mapping[str, Marks]

    @property
    def is_plain(self) -> bool:
        """Whether they are of one model, with no groups or clusters."""
        return len(self.tally.keys) == 2

    @property
    def size(self) -> int:
        """What their memory follows: the number of cases and of marks."""
        return len(self.tally.measures.rows) + sum(len(one.rows) for one in self.marks.values())

    def lacks(self, name: str) -> Bools:
        """The cases whose actual set, or one of whose predicted sets, is missing."""
        labels, codes, _ = self.tally.keys[name]
        missing: Bools = np.array([label is None for label in labels], bool)[codes]
        return missing

    def is_wrong(self, name: str) -> Bools:
        """The cases for which a prediction is no exact match."""
        is_wrong, marks = self.lacks(name), self.marks[name]
        is_wrong[marks.rows[marks.outcomes != FOUND]] = True
        return is_wrong

    def left_out(self, missing: str | None) -> tuple[Bools, Bools]:
        """The cases with no actual set, and the others that leave for want of a prediction."""
        unknown = self.lacks(ACTUAL)
        silent = np.logical_or.reduce(list(map(self.lacks, self.marks)))
        return unknown, silent & ~unknown & (missing != "wrong")

    def take(self, chosen: Codes) -> "Cases":
        """Some of the cases."""
        marks = {name: one.take(chosen) for name, one in self.marks.items()}
        return Cases(self.labels, self.tally.take(chosen), marks)

    def without(self, names: Sequence[str]) -> "Cases":
        """Without some groups or models."""
        keys = {name: key for name, key in self.tally.keys.items() if name not in names}
        marks = {name: one for name, one in self.marks.items() if name in keys}
        return Cases(self.labels, self.tally._replace(keys=keys), marks)

    def model(self, name: str) -> "Cases":
        """One of several models, as if it were the only one."""
        tally = self.without(list(self.marks)).tally
        keys = {**tally.keys, PREDICTED: self.tally.keys[name]}
        return Cases(self.labels, tally._replace(keys=keys), {PREDICTED: self.marks[name]})

    def recoded(self, labels: Sequence[Label], moves: Sequence[int]) -> "Cases":
        """With its label `i` as `labels[moves[i]]`."""
        codes = np.array(moves, np.int32)
        marks = {name: one.recoded(codes, len(labels)) for name, one in self.marks.items()}
        return Cases(labels, self.tally, marks)

    def marked_labels(self) -> list[Label]:
        """The labels that some case has or is given."""
        codes = np.concatenate([one.labels for one in self.marks.values()])
        return list(Key(self.labels, codes).pruned().labels)

    def fingerprints(self) -> list[Array]:
        """128 bits for each case, which are equal only where the marks are, in all likelihood."""
        random, shape = np.random.default_rng(0), (FOUND + 1, len(self.labels))
        sums = list(map(RowSums, self.marks.values()))

        def half() -> Array:
            each = [one.of(random.integers(1 << 64, size=shape, dtype=np.uint64)) for one in sums]
            return np.asarray(np.add.reduce(each))

        return [half(), half()]

    def compact(self) -> "Cases":
        """With equal cases made one."""
        keys = list(self.tally.keys.values())
        columns, sizes = [key.codes for key in keys], [len(key.labels) for key in keys]
        for bits in self.fingerprints():
            values, ranks = np.unique(bits, return_inverse=True)
            columns.append(ranks)
            sizes.append(len(values))
        case, holders = distinct(*combine(columns, sizes))
        fewer, measures = self.take(holders), self.tally.measures.summed(case, len(holders))
        return fewer._replace(tally=fewer.tally._replace(measures=measures))

    def as_tallies(self) -> dict[str, Tally]:
        """For saving: the numbered cases, and for each prediction a cell for each mark."""
        labels, tally, marks = self.compact()
        numbers = range(len(tally.measures.rows))
        keys = {_CASE: Key(numbers, np.arange(len(numbers))), **tally.keys}
        tallies = {CASES: tally._replace(keys=keys)}
        for name, one in marks.items():
            keys = {
                _CASE: Key(numbers, one.rows).pruned(),
                _LABEL: Key(labels, one.labels).pruned(),
                _OUTCOME: Key(range(FOUND + 1), one.outcomes).pruned(),
            }
            tallies[name] = Tally(keys, Measures(np.ones(len(one.rows), np.int64)))
        return tallies

    @classmethod
    def from_tallies(cls, tallies: Mapping[str, Tally]) -> "Cases":
        """What `as_tallies` saved. It raises `KeyError` if a part is absent."""
        tally = tallies[CASES].take(values_of(tallies[CASES].keys[_CASE]).argsort())
        keys = {ACTUAL: tally.keys[ACTUAL], **tally.keys}
        del keys[_CASE]
        saved = {name: tallies[name].keys for name in filter(is_prediction, keys)}
        labels, moves = _united([one[_LABEL].labels for one in saved.values()])
        marks = {}
        for (name, one), move in zip(saved.items(), moves, strict=True):
            rows, shape = values_of(one[_CASE]), (len(tally.measures.rows), len(labels))
            columns = rows, move[one[_LABEL].codes], values_of(one[_OUTCOME], np.uint8)
            order = rows.argsort(stable=True)
            marks[name] = Marks(shape, *(column[order] for column in columns))
        return cls(labels, tally._replace(keys=keys), marks)


def values_of(key: Key, kind: type = np.int64) -> Array:
    """Each cell's label, where labels are numbers or truth values."""
    return np.array(key.labels, kind)[key.codes]


def stacked_cases(parts: Sequence[Cases]) -> Cases:
    """The cases of each part, one part after another. All have the same keys."""
    labels, moves = _united([part.labels for part in parts])
    *starts, length = accumulate((len(part.tally.measures.rows) for part in parts), initial=0)
    marks = {}
    for name in parts[0].marks:
        each = (part.marks[name] for part in parts)
        columns = [
            (one.rows + start, move[one.labels], one.outcomes)
            for one, start, move in zip(each, starts, moves, strict=True)
        ]
        marks[name] = Marks((length, len(labels)), *map(np.concatenate, zip(*columns, strict=True)))
    keys = {}
    for name, first in parts[0].tally.keys.items():
        same = [part.tally.keys[name] for part in parts]
        values, moves = _united([key.labels for key in same])
        codes = [move[key.codes] for key, move in zip(same, moves, strict=True)]
        keys[name] = Key(values, np.concatenate(codes), first.order)
    measures = Measures.stacked([part.tally.measures for part in parts])
    return Cases(labels, Tally(keys, measures), marks)


def _united(lists: Sequence[Sequence[Label]]) -> tuple[list[Label], list[Codes]]:
    """The labels of all the lists, and the indices of each list's among them."""
    indices = {label: at for at, label in enumerate(dict.fromkeys(chain(*lists)))}
    return list(indices), [np.fromiter(map(indices.get, one), np.int32, len(one)) for one in lists]
