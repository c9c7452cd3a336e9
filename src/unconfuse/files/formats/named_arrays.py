"""Arrays by name, as a JSON object or an .npz file has them: columns of cases, or a matrix."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from unconfuse.count.tables.headings import axes
from unconfuse.errors import InputError, joined, option_name, quoted
from unconfuse.files import headings
from unconfuse.files.formats.delimited import Delimited
from unconfuse.files.formats.source import RawFile
from unconfuse.files.options import ReadOptions
from unconfuse.files.table import FileTable

_NAMES_OF_CLASSES = {"label", "labels", "class", "classes", "names", "categories"}
_NAMES_OF_AXES = {"rows", "columns", "cols", "index"}


def _are_named(names: Iterable[str], wanted: ReadOptions) -> list[str]:
    asked = {headings.folded(name.partition("[")[0]) for name in wanted.judged_columns()}
    asked.update(map(headings.folded, wanted.class_scores or ()))
    return [name for name in names if headings.folded(name) in asked]


def with_a_role(names: Iterable[str], wanted: ReadOptions) -> list[str]:
    """The names that the user gave, or else those that state a role. `labels` states none."""
    names = list(names)
    return _are_named(names, wanted) or [
        name
        for name in names
        if headings.predicted_rank(name) == 2 or headings.is_firm_actual(name, names)
    ]


def holds_cases(names: Sequence[str], wanted: ReadOptions) -> bool:
    """Whether some array is named as a column of cases, so that a square is no matrix."""
    return bool(with_a_role(names, wanted)) or any(
        headings.is_score(name) and not headings.is_metric(name) for name in names
    )


def case_columns(lengths: Mapping[str, int], source: RawFile) -> list[str]:
    """The arrays that have a value for each case. Others hold such things as the classes."""
    judged = with_a_role(lengths, source.wanted)
    sizes = {lengths[name] for name in judged} or {max(lengths.values(), default=0)}
    if len(sizes) > 1:
        each = [f"{quoted(name)} has {lengths[name]:,}" for name in judged[:8]]
        raise InputError(
            f"The arrays in {source.name} differ in their number of values: {joined(each)}.",
            f"Name two of one length with {option_name('actual')} and "
            f"{option_name('predicted')}, or save them again with a value for each case.",
        )
    return [name for name, length in lengths.items() if length in sizes]


def square_table(
    source: RawFile, rows: Sequence[Sequence[Any]], labels: Sequence[Any] = (), corner: str = ""
) -> FileTable:
    """A square of numbers as the same table that a CSV file of it would give."""
    if labels:
        rows = [
            [corner, *labels],
            *([label, *row] for label, row in zip(labels, rows, strict=True)),
        ]
    copy = source.engine.scratch_csv(rows)
    return Delimited(source.engine, source.name, copy, (), ",")


def classes_beside(size: int, lists: Mapping[str, Sequence[Any]], source: RawFile) -> list[Any]:
    """The classes of a square, from the lists beside it that are named as classes."""
    named = {
        name: list(values)
        for name, values in lists.items()
        if not _NAMES_OF_CLASSES.isdisjoint(headings.words(name)[-1:])
        or (len(values) == size and (name in _NAMES_OF_AXES or axes(name)))
    }
    # Beside the classes' names, a list of their numbers adds nothing.
    numbers = list(map(str, range(size)))
    named = {name: one for name, one in named.items() if list(map(str, one)) != numbers}
    if not named:
        return []
    labels, *others = named.values()
    if len(set(labels)) != size or len(labels) != size or any(one != labels for one in others):
        raise InputError(
            f"In {source.name}, the matrix has {size:,} classes, but they are not given once each, "
            f"in one order, by {joined(list(map(quoted, named)))}.",
            "Keep one list, with the class of each row.",
        )
    return labels
