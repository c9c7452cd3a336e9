"""Rows of a file that only hold the sums of other rows."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from unconfuse.errors import InputError, listed
from unconfuse.files.headings import TOTALS, words
from unconfuse.tally.arrays import Bools, combine, distinct, sum_by
from unconfuse.tally.labels import Label
from unconfuse.tally.table import ACTUAL, Key, Origin, Tally, is_prediction

_LONGEST = 30
_MOST_NAMES = 6
_FEWEST_SUMMED = 5
# A name only nominates a row, and its sums decide.
_WORDS = TOTALS | {"subtotal", "subtotals", "pooled", "combined"}


def named_as_totals(labels: Iterable[Label]) -> set[Label]:
    short = (one for one in labels if isinstance(one, str) and 0 < len(one) < _LONGEST)
    return {one for one in short if not one.isdigit() and not _WORDS.isdisjoint(words(one))}


def without_totals(tally: Tally, file: str) -> Tally:
    """A label such as `Total` or `All` is a class or a group, unless it holds the sums."""
    keys = tally.keys
    names = named_as_totals(label for key in keys.values() for label in key.labels)
    ordered: list[Label] = sorted(names, key=lambda name: (len(str(name)), str(name)))[:_MOST_NAMES]
    # SQL's ROLLUP leaves the group empty in a total.
    groups = [key for name, key in keys.items() if name != ACTUAL and not is_prediction(name)]
    ordered += [None] * any(None in key.labels for key in groups)
    for size in range(len(ordered), 0, -1):
        for chosen in combinations(ordered, size):
            if (is_total := _totals(tally, set(chosen))) is not None:
                titles = listed([name or "(empty)" for name in chosen])
                note = f"Passed over {titles} in {file}, as totals of the other rows."
                return tally.take(~is_total)._replace(
                    origin=tally.origin.plus(Origin(notes=(note,)))
                )
    return tally


def refuse_sums_as_labels(tally: Tally, file: str) -> None:
    """Under columns of 0 and 1, a spreadsheet's line of sums would be two more classes."""
    for name, key in tally.keys.items():
        if name != ACTUAL and not is_prediction(name):
            continue
        if len(key.labels) != 3:
            return
        sizes = sum_by(key.codes, tally.measures.rows, 3).tolist()
        rows = dict(zip(key.labels, sizes, strict=True))
        if "0" not in rows or rows.get("1", 0) < _FEWEST_SUMMED or rows.get(str(rows["1"])) != 1:
            return
    raise InputError(
        f"One row of {file} holds the sums of its columns of 0 and 1, and is no case.",
        "Delete that row.",
    )


def _totals(tally: Tally, names: set[Label]) -> Bools | None:
    """The cells that bear one of the names, if each holds a sum of the others."""
    keys = tally.keys.values()
    is_total: Bools = np.logical_or.reduce([_holding(key, names) for key in keys])
    # Beside a total's name, an empty cell stands for every label too.
    spans = np.column_stack([_holding(key, {*names, None}) for key in keys])
    for span in np.unique(spans[is_total], axis=0):
        if not _are_sums(tally, span, is_total & (spans == span).all(axis=1), ~is_total):
            return None
    return is_total


def _holding(key: Key, labels: set[Label]) -> Bools:
    return np.array([label in labels for label in key.labels], bool)[key.codes]


def _are_sums(tally: Tally, span: Bools, totals: Bools, others: Bools) -> bool:
    """Whether each total is the sum of the other cells, over the keys that `span` marks."""
    rows = tally.measures.mass
    columns, sizes = [np.zeros(len(rows), np.int64)], [1]
    for key, is_summed in zip(tally.keys.values(), span, strict=True):
        if not is_summed:
            columns.append(key.codes.astype(np.int64))
            sizes.append(len(key.labels))
    part, holders = distinct(*combine(columns, sizes))
    sums = sum_by(part[others], rows[others], len(holders))[part[totals]]
    # Two classes may well have as many rows each, so a sum needs several terms.
    terms = np.bincount(part[others], minlength=len(holders))[part[totals]]
    return bool(np.allclose(sums, rows[totals], rtol=1e-12, atol=0) and terms.max() > 1)
