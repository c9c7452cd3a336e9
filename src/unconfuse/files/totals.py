"""Rows of a long table of counts that only hold the sums of other rows."""

from collections.abc import Iterable

import numpy as np

from unconfuse.errors import listed
from unconfuse.files.headings import TOTALS, is_named
from unconfuse.tally.arrays import Bools, combine, distinct, sum_by
from unconfuse.tally.labels import Label
from unconfuse.tally.table import Key, Origin, Tally

_LONGEST = 30


def named_as_totals(labels: Iterable[Label]) -> set[Label]:
    short = (one for one in labels if isinstance(one, str) and 0 < len(one.strip()) < _LONGEST)
    return {label for label in short if not label[0].isdigit() and is_named(label, TOTALS)}


def without_totals(tally: Tally, file: str) -> Tally:
    """A label such as `Total` or `All` is a class or a group, unless it holds the sums."""
    keys = list(tally.keys.values())
    names = named_as_totals(label for key in keys for label in key.labels)
    if not names or tally.scores:
        return tally
    is_total = np.logical_or.reduce([_holding(key, names) for key in keys])
    # Beside a total's name, an empty cell stands for every label too.
    spans = np.column_stack([_holding(key, {*names, None}) for key in keys])
    for span in np.unique(spans[is_total], axis=0):
        if not _are_sums(tally, span, is_total & (spans == span).all(axis=1), ~is_total):
            return tally
    note = f"Passed over {listed(sorted(map(str, names)))} in {file}, as totals of the other rows."
    return tally.take(~is_total)._replace(origin=tally.origin.plus(Origin(notes=(note,))))


def _holding(key: Key, labels: set[Label]) -> Bools:
    return np.array([label in labels for label in key.labels], bool)[key.codes]


def _are_sums(tally: Tally, span: Bools, totals: Bools, others: Bools) -> bool:
    """Whether each total is the sum of the other cells, over the keys that `span` marks."""
    rows = tally.measures.rows
    columns, sizes = [np.zeros(len(rows), np.int64)], [1]
    for key, is_summed in zip(tally.keys.values(), span, strict=True):
        if not is_summed:
            columns.append(key.codes.astype(np.int64))
            sizes.append(len(key.labels))
    part, holders = distinct(*combine(columns, sizes))
    sums = sum_by(part[others], rows[others], len(holders))[part[totals]]
    # Two classes may well have as many rows each, so a sum needs several terms.
    terms = np.bincount(part[others], minlength=len(holders))[part[totals]]
    return bool((sums == rows[totals]).all() and terms.max() > 1)
