"""What a total is, and leaving totals out of counts in long form.

A name only nominates a total. It is one if it holds the sums. If it comes close without holding
them, the run stops. Otherwise it is a class or a group like any other.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from unconfuse.count.tables.headings import kind_of, may_be_total
from unconfuse.errors import InputError, either, listed, option, quoted
from unconfuse.tally.arrays import Array, Bools, combine, distinct, sum_by
from unconfuse.tally.declared import Declared
from unconfuse.tally.labels import Label
from unconfuse.tally.spelling import tidy
from unconfuse.tally.tally import ACTUAL, Key, Origin, Tally, is_prediction

_MOST_TRIED = 8

#: For each key, the labels that may stand for a total.
_Names = dict[str, set[Label]]


class Sums(NamedTuple):
    """Cells that may be totals, each beside what the cells that it would total come to."""

    stated: Array
    sums: Array
    largest: Array
    #: How many of those cells are not zero.
    terms: Array

    @staticmethod
    def joined(parts: Sequence["Sums"]) -> "Sums":
        """The cells of several lines, which are judged together."""
        return Sums(*map(np.concatenate, zip(*parts, strict=True)))

    def _matches(self) -> Bools:
        # Weights are floats, whose sums depend on their order.
        matches: Bools = np.isclose(self.stated, self.sums, rtol=1e-12, atol=0)
        return matches

    def add_up(self) -> bool:
        """Whether each holds its sum. One number that is only repeated shows nothing."""
        is_shown = (self.terms > 1).any() or len(set(self.stated.tolist()) - {0}) > 1
        return bool(is_shown and self._matches().all())

    def nearly_add_up(self) -> bool:
        """Whether they may be totals with a mistake: none is too small, or most are right."""
        matches = self._matches()[self.sums > 0]
        are_large = bool((self.stated >= self.largest).all())
        if (self.terms > 1).any():
            return are_large or 2 * int(matches.sum()) > len(matches)
        # Beside only one other class, any class may be the larger in a cell or two.
        return (len(matches) > 1 and bool(matches.all())) or (len(matches) > 2 and are_large)


def declared_classes(declared: Declared) -> set[str]:
    """The labels that the user has called classes, and that are therefore no totals."""
    return {tidy(label) for label in declared.labels}


def doubtful_line(cause: str, classes: Collection[Label]) -> InputError:
    """For a line that may be a class or not. `classes` are all of them, if it is one."""
    names = list(dict.fromkeys(label for label in classes if label not in (None, "")))
    texts = list(map(str, names))
    if any(set(text) & {",", '"'} for text in texts):
        flags = " ".join(option("labels", text) for text in texts)
    else:
        flags = option("labels", ",".join(texts))
    typed = either(command=flags, python=option("labels", names))
    return InputError(cause, f"Correct or delete it. If it is a class, pass {typed}")


def named_as_totals(labels: Iterable[Label]) -> set[Label]:
    """The labels, such as `Total` and `All sites`, whose rows may hold sums."""
    texts = (one for one in labels if isinstance(one, str) and one and not one.isdigit())
    return {text for text in texts if may_be_total(text)}


def without_totals(tally: Tally, source: str) -> Tally:
    """A tally of counts in long form, without the rows that only hold the sums of others."""
    for names in _choices(tally):
        is_total, sums = _sums(tally, names)
        if sums.add_up():
            _refuse_class_as_grand_total(tally, is_total, source)
            titles = listed(sorted({str(one or "(empty)") for one in set().union(*names.values())}))
            note = f"Passed over {titles} in {source}, as totals of the other rows."
            origin = tally.origin.plus(Origin(notes=(note,)))
            tally = tally.take(~is_total)._replace(origin=origin)
            break
    _refuse_wrong_totals(tally, source)
    return tally


def _refuse_class_as_grand_total(tally: Tally, is_total: Bools, source: str) -> None:
    """One row of `All` predicted as `All` may be a class with no errors, as large as the rest."""
    if np.count_nonzero(is_total) > 1:
        return
    keys = [key for name, key in tally.keys.items() if _is_of_classes(name)]
    label, *others = {key.labels[key.codes[is_total][0]] for key in keys}
    if not others and named_as_totals([label]) and "total" not in str(label).casefold():
        raise doubtful_line(
            f"The row of {quoted(label)} in {source} counts as many cases as all the other rows "
            "together, so it may be their total or a class with no errors.",
            [label for key in keys for label in key.labels],
        )


def _is_of_classes(key: str) -> bool:
    return key == ACTUAL or is_prediction(key)


def _nominated(tally: Tally) -> list[tuple[Label, list[str]]]:
    """Each label that may be a total, with its keys. A class and a site may both be `All`."""
    protected = declared_classes(tally.declared)
    classes: dict[Label, list[str]] = {}
    groups: list[tuple[Label, list[str]]] = []
    for name, key in tally.keys.items():
        for label in named_as_totals(key.labels):
            if not _is_of_classes(name):
                groups.append((label, [name]))
            elif tidy(label) not in protected:
                classes.setdefault(label, []).append(name)
    named = sorted(
        [*classes.items(), *groups], key=lambda one: (kind_of(str(one[0])) != "total", str(one))
    )
    return named[:_MOST_TRIED]


def _choices(tally: Tally) -> Iterator[_Names]:
    """The sets of labels that may be totals together, largest first."""
    nominated = _nominated(tally)
    # SQL's ROLLUP leaves the group empty in a total.
    if empty := [
        n for n, key in tally.keys.items() if not _is_of_classes(n) and None in key.labels
    ]:
        nominated.append((None, empty))
    for size in range(len(nominated), 0, -1):
        for chosen in combinations(nominated, size):
            yield {key: {label for label, keys in chosen if key in keys} for key in tally.keys}


def _refuse_wrong_totals(tally: Tally, source: str) -> None:
    for names in _choices(tally):
        labels = set().union(*names.values())
        if any(label is None or kind_of(str(label)) != "total" for label in labels):
            continue
        if _sums(tally, names)[1].nearly_add_up():
            cause = (
                f"{quoted(min(labels, key=str))} in {source} looks like a total, but does not "
                "hold the sums of the other rows. If a total shares its name with a class or a "
                "group, rename the total."
            )
            if any(names[key] for key in names if not _is_of_classes(key)):
                raise InputError(cause, "Correct or delete its rows. If it is a group, rename it.")
            keys = [key for name, key in tally.keys.items() if _is_of_classes(name)]
            raise doubtful_line(cause, [label for key in keys for label in key.labels])


def _holding(key: Key, labels: set[Label]) -> Bools:
    return np.array([label in labels for label in key.labels], bool)[key.codes]


def _sums(tally: Tally, names: _Names) -> tuple[Bools, Sums]:
    """The cells that bear one of the names, and what the others come to."""
    keys = tally.keys.items()
    is_total: Bools = np.logical_or.reduce([_holding(key, names[name]) for name, key in keys])
    # Beside a total's name, an empty cell stands for every label too.
    spans = np.column_stack([_holding(key, {*names[name], None}) for name, key in keys])
    return is_total, Sums.joined(
        [
            _sums_over(tally, span, is_total & (spans == span).all(axis=1), ~is_total)
            for span in np.unique(spans[is_total], axis=0)
        ]
    )


def _sums_over(tally: Tally, span: Bools, totals: Bools, others: Bools) -> Sums:
    """The totals beside the sums of the other cells, over the keys that `span` marks."""
    rows = tally.measures.weight_or_rows
    columns, sizes = [np.zeros(len(rows), np.int64)], [1]
    for key, is_summed in zip(tally.keys.values(), span, strict=True):
        if not is_summed:
            columns.append(key.codes.astype(np.int64))
            sizes.append(len(key.labels))
    part, holders = distinct(*combine(columns, sizes))
    sums = sum_by(part[others], rows[others], len(holders))
    largest = np.zeros(len(holders), rows.dtype)
    np.maximum.at(largest, part[others], rows[others])
    terms = np.bincount(part[others], minlength=len(holders))
    return Sums(rows[totals], *(one[part[totals]] for one in (sums, largest, terms)))
